"""The log link, for amounts whose causes multiply, as those of a price do."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from steelyard.learners.predictors import Exponential, Predictor
from steelyard.learners.training_set import TrainingSet

_ROWS_FOR_FACTOR = 5000


def with_log_link(
    rows: TrainingSet, fit: Callable[[TrainingSet], Sequence[Any]]
) -> list[Predictor]:
    """Fit the logarithms. Undone, those give a typical amount, so a factor restores the mean."""
    positive = rows.targets[rows.targets > 0]
    some = rows.sample(_ROWS_FOR_FACTOR)
    if rows.classifies or rows.targets.mean() <= 0:
        raise ValueError("link = 'log' needs positive amounts")
    # The rows that join for the refit may hold a zero, though those that chose the link had none.
    logs = np.log(rows.targets.clip(positive.min()))

    def of_amounts(of_logs: Any) -> Exponential:
        typical = Exponential(of_logs, 1.0, float(logs.max()))
        total = some.row_weights @ typical.apply(some.matrix)[:, 0]
        return Exponential(of_logs, float(some.row_weights @ some.targets / total), typical.ceiling)

    return [*map(of_amounts, fit(replace(rows, targets=logs)))]
