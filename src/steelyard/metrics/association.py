"""How closely two series of numbers move together."""

import numpy as np

from steelyard.arrays import Floats
from steelyard.metrics.weighted import mean, ratio, sum_by


def _deviations(values: Floats, weights: Floats | None) -> Floats:
    deviations = values - mean(values, weights)[..., None]
    # A constant series must have no spread at all, not the rounding error of its mean.
    return np.where(np.abs(deviations) > 1e-14 * np.abs(values), deviations, 0)


def r2(truth: Floats, predicted: Floats, weights: Floats | None) -> Floats:
    spread = mean(_deviations(truth, weights) ** 2, weights)
    return 1 - ratio(mean((truth - predicted) ** 2, weights), spread)


def pearson(truth: Floats, predicted: Floats, weights: Floats | None) -> Floats:
    x, y = _deviations(truth, weights), _deviations(predicted, weights)
    spread = np.sqrt(mean(x * x, weights)) * np.sqrt(mean(y * y, weights))
    return np.clip(ratio(mean(x * y, weights), spread), -1, 1)


def _midranks(values: Floats, weights: Floats | None) -> Floats:
    distinct, tie = np.unique(values, return_inverse=True)
    counts = sum_by(tie, len(distinct), weights)
    return (counts.cumsum(axis=-1) - counts / 2)[..., tie]


def spearman(truth: Floats, predicted: Floats, weights: Floats | None) -> Floats:
    return pearson(_midranks(truth, weights), _midranks(predicted, weights), weights)


def quadratic_kappa(truth: Floats, predicted: Floats, weights: Floats | None) -> Floats:
    """Cohen's kappa with squared distances on the classes' own scale."""
    x, y = _deviations(truth, weights), _deviations(predicted, weights)
    offset = mean(truth, weights) - mean(predicted, weights)
    by_chance = mean(x * x + y * y, weights) + offset**2
    return 1 - ratio(mean((truth - predicted) ** 2, weights), by_chance)
