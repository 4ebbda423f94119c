"""Splitting: the rows to learn from and those to test on, with copies kept together."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from steelyard.audit.copies import find_copies, with_copies
from steelyard.core.arrays import Ints, concatenated
from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, option, remedy
from steelyard.core.tasks import Classification
from steelyard.features.prepared import Segmenter, prepare
from steelyard.metrics.arraylike import refuse_unknown
from steelyard.metrics.predictions import Predictions
from steelyard.metrics.table import METRICS
from steelyard.schema.columns import ColumnReader
from steelyard.schema.inputs import read_by_schema
from steelyard.schema.labels import match_labels
from steelyard.schema.target import Target, groups_in, read_labels
from steelyard.search.problem import Problem
from steelyard.splits.schemes import held_out
from steelyard.training.dataset import Dataset

# Below this design effect, copies are too few to be worth giving up the closed-form intervals.
_NEGLIGIBLE_COPIES = 1.02


@dataclass(frozen=True)
class Holdout:
    """A test file's rows are numbered after the table's, so that both are prepared together."""

    values: Mapping[str, pl.Series]
    whole: Problem  # all of the table's labelled rows
    pairs: list[tuple[Problem, Target]]  # training and test rows; several if nested
    test_file: ColumnReader | None = None
    seen: Target | None = None  # the test file's copies of training rows, which are scored apart

    @cached_property
    def test(self) -> Target:
        by_row = ("rows", "values", "groups", "times", "copies")
        return concatenated([test for _, test in self.pairs], by_row)

    def predictions(self, predict: Callable[[Problem, Target], Predictions]) -> Predictions:
        """Predict each pair's test rows from its training rows, and join the answers.

        Their intervals resample whole groups, or whole families of copies, if there are several.
        """
        groups, copies = self.test.groups, self.test.copies
        if groups is None and copies is not None:
            sizes = np.unique(copies, return_counts=True)[1]
            groups = copies if (sizes**2).sum() > _NEGLIGIBLE_COPIES * sizes.sum() else None
        parts = [predict(*pair) for pair in self.pairs]
        rows = concatenated(parts, ("truth", "predicted", "proba", "scores"))
        return replace(rows, groups=groups if groups is not None and np.ptp(groups) else None)


def problem_of(
    dataset: Dataset, values: Mapping[str, pl.Series], copies: Ints | None, segment: Segmenter
) -> Problem:
    """Prepare the columns, and mark the copies among the labelled rows."""
    recipe, columns = dataset.recipe, dataset.inputs.columns
    target, metric = with_copies(dataset.target, copies), METRICS[str(recipe.metric)]
    return Problem(columns, prepare(columns, values, segment), target, metric, recipe.seed or 0)


def hold_out(dataset: Dataset, test_file: ColumnReader | None, segment: Segmenter) -> Holdout:
    columns, values, test_option = dataset.inputs.columns, dataset.inputs.values, remedy("test")
    if test_file is not None:
        more = read_by_schema(test_file, columns)
        values = {name: pl.concat([values[name], more[name]]) for name in values}
    elif name := dataset.recipe.tested_on:
        raise InputError(
            Phrase(f"This recipe was tested on {name}.", f"这份配方是在 {name} 上测试的。"),
            hint=Phrase(
                f"Give {test_option} again, or delete tested_on.",
                f"请再次给出 {test_option}，或删去 tested_on。",
            ),
        )
    copies = find_copies(columns, values)
    whole = problem_of(dataset, values, copies, segment)
    if test_file is None:
        folds = held_out(whole.target, dataset.recipe.split, whole.seed)
        pairs = [(whole.take(f.training), whole.target.take(f.validation)) for f in folds]
        return Holdout(values, whole, pairs)

    test = _test_target(dataset, test_file)
    test = replace(test, rows=test.rows + len(dataset.table))
    if copies is None:
        return Holdout(values, whole, [(whole, test)], test_file)
    test = replace(test, copies=copies[test.rows])
    is_seen = np.isin(copies[test.rows], copies[whole.target.rows])
    if is_seen.all():
        name = test_file.table.source.name
        raise InputError(
            Phrase(f"Every row of {name} is also a training row.", f"{name} 的每一行都是训练行。"),
            hint=Phrase(
                f"Give {test_option} rows that the model will not see.",
                f"请给 {test_option} 提供模型见不到的行。",
            ),
        )
    seen = test.take(np.flatnonzero(is_seen)) if is_seen.any() else None
    return Holdout(values, whole, [(whole, test.take(np.flatnonzero(~is_seen)))], test_file, seen)


def _test_target(dataset: Dataset, reader: ColumnReader) -> Target:
    """Read a test file's target, with the training file's classes."""
    target, split = dataset.target, dataset.recipe.split
    if split.outer_folds:
        raise InputError(
            Phrase(
                f"{option('test')} and outer_folds are two ways to test; choose one.",
                f"{option('test')} 和 outer_folds 是两种测试方式，请任选其一。",
            )
        )
    test = read_labels(reader, target.name, target.task.name)
    truth = test.values
    if isinstance(target.task, Classification):
        truth = np.array(match_labels(test.task.classes, target.task.classes))[test.values]
        label = test.task.classes[test.values[truth.argmin()]]
        place = reader.table.place(test.name, test.rows)
        refuse_unknown(place, truth < 0, label, list(target.task.classes))
    grouped = split.group is not None and split.group in reader.table.cells.columns
    groups = groups_in(reader, split.group or "", test.rows) if grouped else None
    return replace(target, rows=test.rows, values=truth, groups=groups, times=None)
