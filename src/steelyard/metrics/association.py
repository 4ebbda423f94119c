"""How closely two series of numbers move together."""

import numpy as np

from steelyard.core.arrays import Floats
from steelyard.metrics.weighting import Weighting, ratio


def _variance(centred: Floats, weighting: Weighting) -> Floats:
    square = weighting.mean(centred**2)
    variance = square - weighting.mean(centred) ** 2
    # A constant series must have no spread at all, not the rounding error of its mean.
    return np.where(variance > 1e-13 * square, variance, 0)


def _centred(values: Floats) -> Floats:
    return values - values.mean()


def _covariance(x: Floats, y: Floats, weighting: Weighting) -> Floats:
    return weighting.mean(x * y) - weighting.mean(x) * weighting.mean(y)


def r2(truth: Floats, predicted: Floats, weighting: Weighting) -> Floats:
    misses = weighting.mean((truth - predicted) ** 2)
    return 1 - ratio(misses, _variance(_centred(truth), weighting))


def pearson(truth: Floats, predicted: Floats, weighting: Weighting) -> Floats:
    x, y = _centred(truth), _centred(predicted)
    spread = np.sqrt(_variance(x, weighting)) * np.sqrt(_variance(y, weighting))
    return np.clip(ratio(_covariance(x, y, weighting), spread), -1, 1)


def concordance(truth: Floats, predicted: Floats, weighting: Weighting) -> Floats:
    """Lin's: closeness to the line of equality, and not just to any line."""
    x, y = _centred(truth), _centred(predicted)
    offset = weighting.mean(truth - predicted)
    by_chance = _variance(x, weighting) + _variance(y, weighting) + offset**2
    return np.clip(ratio(2 * _covariance(x, y, weighting), by_chance), -1, 1)


class _Ranks:
    """Midranks as shares of the rows, centred on zero."""

    def __init__(self, values: Floats, rows: Weighting) -> None:
        self.rows, self.tie = rows, np.unique(values, return_inverse=True)[1]
        shares = rows.sum_by(self.tie, 0)
        self.total = shares.sum()
        self.values = ((shares.cumsum() - shares / 2) / self.total - 0.5)[self.tie]

    def effect_on(self, partner: Floats) -> Floats:
        """How a row moves the mean of rank times partner, by raising the ranks above its own."""
        sums = self.rows.sum_by(self.tie, 0, partner) / self.total
        effect = (sums.sum() - sums.cumsum() + sums / 2)[self.tie]
        return effect - self.rows.mean(effect)


def spearman(truth: Floats, predicted: Floats, weighting: Weighting) -> Floats:
    """A resample is not ranked again: each row carries its first-order effect on the ranks."""
    x, y = (_Ranks(values, Weighting(weighting.weights)) for values in (truth, predicted))

    def product(a: _Ranks, b: _Ranks) -> Floats:
        return weighting.mean(a.values * b.values + a.effect_on(b.values) + b.effect_on(a.values))

    spread = np.sqrt(np.maximum(product(x, x) * product(y, y), 0))
    return np.clip(ratio(product(x, y), spread), -1, 1)
