"""Columns that record the answer, as against those that measure something like it.

A measure is a little off in every row. A record is exactly right in most, and wrong in a few.
"""

from typing import NamedTuple

import numpy as np

from steelyard.core.arrays import Bools, Floats
from steelyard.metrics.predictions import Predictions
from steelyard.schema.target import Target
from steelyard.tasks.catalog import behaviour_of

_ROUNDING = 1e-3  # of a deviation


class Record(NamedTuple):
    skill: float  # for an amount, the share of the rows that it has right
    slips: Bools


def as_record(values: Floats, target: Target, is_label: bool) -> Record:
    """Read a column as the target in other units, or as a mark of each class."""
    if not target.task.classes:
        slips = _off_the_line(values, target.values)
        return Record(1 - float(slips.mean()), slips)
    truth = target.values
    classes = len(target.task.classes)
    marks = np.unique(values, return_inverse=True)[1]
    if not is_label and marks.max() > classes:  # an amount marks a class by being 0, say, or blank
        marks = 1 * (marks == np.bincount(marks).argmax())
    rows = np.bincount(marks * classes + truth, minlength=(marks.max() + 1) * classes)
    shares = rows.reshape(-1, classes) / target.class_rows.clip(min=1)
    answers = shares.argmax(axis=1)[marks]
    return Record(
        behaviour_of(target.task).skill(Predictions(target.task, truth, answers)), answers != truth
    )


def _off_the_line(values: Floats, truth: Floats) -> Bools:
    """Mark the rows that are off the line that most lie on (Theil and Sen's, from random pairs)."""
    order = np.random.default_rng(0).permutation(len(values))
    rises, runs = np.diff(truth[order]), np.diff(values[order])
    usable = np.abs(runs) > 0
    if not usable.any() or not (slope := np.median(rises[usable] / runs[usable])):
        return np.ones(len(values), dtype=bool)
    misses = truth - slope * values
    return ~(np.abs(misses - np.nanmedian(misses)) <= _ROUNDING * truth.std())
