"""The baseline, which ignores every input."""

import numpy as np

from steelyard.learners.predictors import ABSENT, Linear
from steelyard.learners.training_set import TrainingSet


def fit_guess(rows: TrainingSet, *, answer: str) -> Linear:
    """Answers with the classes' shares, or with the mean or the median."""
    if not rows.classes:
        bias = np.array([np.median(rows.targets) if answer == "median" else rows.targets.mean()])
    else:
        bias = np.full(rows.classes, ABSENT)
        bias[rows.present] = np.log(np.bincount(rows.targets)[rows.present])
        bias = np.diff(bias) if rows.classes == 2 else bias
    return Linear(np.zeros((rows.width, len(bias))), bias)
