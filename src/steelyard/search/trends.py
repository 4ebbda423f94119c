"""What a model of an amount says past the ends of its training rows' numbers.

Out there trees go flat and kernels sink to the mean. So a blend reads each number only as far as
it was trained, and a line carries on from there. The ranges widen with the distance.
"""

from collections.abc import Mapping, Sequence
from typing import cast

import numpy as np
from msgspec.structs import replace

from steelyard.core.arrays import Floats
from steelyard.features.numbers import Excess, ScaledNumber
from steelyard.features.pipeline import Features
from steelyard.learners.predictors import Linear
from steelyard.metrics.weighting import ratio
from steelyard.model.explanation.hybrids import mixed_scores
from steelyard.model.model import Model
from steelyard.model.pipeline import Pipeline
from steelyard.model.ranges import Ranges
from steelyard.search.problem import Problem

_MOST_COLUMNS = 300  # among more, no one column's slope can be told
_ROWS_TRIED = 16  # at each end and in the middle of a column
_MOST_ROWS_TRIED = 3000
_DOUBT = 0.25  # the share of a line's rise by which it may well be off


def with_trends(model: Model, ranges: Ranges, training: Problem, *, blends: bool) -> Model:
    """Give a model its ranges and, for an amount under a recipe that `blends`, its lines."""
    steps = _excesses(model, training) if ranges.spread else []
    if ranges.spread is None or not 0 < len(steps) <= _MOST_COLUMNS:
        return replace(model, ranges=ranges)
    rises = _rises(model, steps, training)
    features = Features(tuple(steps))

    def line(weights: Floats) -> Pipeline:
        return Pipeline(features, ((1.0, Linear(weights.reshape(-1, 1), np.zeros(1))),))

    spread = replace(ranges.spread, beyond=line(_DOUBT * model.decision.scale * np.abs(rises)))
    model = replace(model, ranges=replace(ranges, spread=spread))
    is_straight = all(
        isinstance(p, Linear) for pipeline in model.pipelines for _, p in pipeline.predictors
    )
    # A timeline's members were chosen for how they do further on.
    if not blends or is_straight or training.target.times is not None:
        return model
    ends = {step.column: (step.low, step.high) for step in steps}
    held = (_held_within(ends, pipeline) for pipeline in model.pipelines)
    return replace(model, pipelines=(*held, line(rises)))


def _excesses(model: Model, training: Problem) -> list[Excess]:
    steps = []
    for name in sorted(column.name for column in model.read_columns if column.kind == "number"):
        values = cast("Floats", training.prepared[name])[training.target.rows]
        if len(values := values[~np.isnan(values)]) and 0 < np.ptp(values) < np.inf:
            steps.append(Excess(name, float(values.min()), float(values.max())))
    return steps


def _rises(model: Model, steps: Sequence[Excess], training: Problem) -> Floats:
    """Return how far each column's line rises over one more range, below it and above it.

    It has the outer half's slope. A slope that fell from the inner half falls as much again.
    """
    low, middle, high = _mean_scores(model, steps, training).T
    outer = np.column_stack([low - middle, high - middle])
    return 2 * outer * ratio(outer, -outer[:, ::-1], otherwise=1).clip(0, 1)


def _mean_scores(model: Model, steps: Sequence[Excess], training: Problem) -> Floats:
    """Return some rows' mean score, with each column in turn at its ends and middle."""
    count = min(_ROWS_TRIED, _MOST_ROWS_TRIED // (3 * len(steps)))
    some = np.random.default_rng(training.seed).choice(training.target.rows, count)
    rows = np.tile(some, 3 * len(steps))
    prepared = model.with_encoders(training.prepared)
    for at, step in enumerate(steps):
        values = cast("Floats", prepared[step.column])[rows].reshape(len(steps), 3, count)
        values[at] = np.linspace(step.low, step.high, 3)[:, None]
        prepared[step.column] = values.ravel()
    own = dict.fromkeys((step.column for step in steps), np.arange(len(rows)))
    scores = [
        mixed_scores(pipeline, prepared, rows, own)
        for pipeline in model.pipelines
        if pipeline.features.columns & own.keys()
    ]
    return np.sum(scores, axis=0).reshape(len(steps), 3, count).mean(axis=2)


def _held_within(ends: Mapping[str, tuple[float, float]], pipeline: Pipeline) -> Pipeline:
    steps = (
        replace(step, ends=ends.get(step.column)) if isinstance(step, ScaledNumber) else step
        for step in pipeline.features.steps
    )
    return replace(pipeline, features=replace(pipeline.features, steps=tuple(steps)))
