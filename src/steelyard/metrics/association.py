"""How closely two series of numbers move together."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from steelyard.core.arrays import Floats
from steelyard.metrics.weighting import Weighting, ratio


def moment_terms(truth: Floats, predicted: Floats, *centres: float) -> Iterator[Floats]:
    """Yield the terms whose means make `Moments`. Centring keeps the squares from losing digits."""
    x, y = truth - centres[0], predicted - centres[1]
    yield from (x, y)
    yield from (a * b for a, b in ((x, x), (y, y), (x, y)))
    yield (errors := truth - predicted) ** 2
    yield errors


@dataclass(frozen=True)
class Moments:
    truth_variance: Floats
    predicted_variance: Floats
    covariance: Floats
    mse: Floats | float = np.nan
    bias: Floats | float = np.nan

    @classmethod
    def of(cls, means: Iterable[Floats], rounding: float = 1e-13) -> "Moments":
        """A variance under `rounding` times the mean square is that of a constant series: zero."""
        x, y, xx, yy, xy, *errors = means
        a, b = (np.where(s - m**2 > rounding * s, s - m**2, 0) for s, m in ((xx, x), (yy, y)))
        return cls(a, b, xy - x * y, *errors)

    @property
    def spread(self) -> Floats:
        return np.sqrt(self.truth_variance) * np.sqrt(self.predicted_variance)


def r2(moments: Moments) -> Floats:
    return 1 - ratio(np.asarray(moments.mse), moments.truth_variance)


def correlation(moments: Moments) -> Floats:
    return np.clip(ratio(moments.covariance, moments.spread), -1, 1)


def concordance(moments: Moments) -> Floats:
    """Return Lin's concordance: closeness to the line of equality, and not just to any line."""
    by_chance = moments.truth_variance + moments.predicted_variance + moments.bias**2
    return np.clip(ratio(2 * moments.covariance, by_chance), -1, 1)


class _Ranks:
    """Midranks as shares of the rows, centred on zero."""

    def __init__(self, values: Floats, rows: Weighting) -> None:
        self.rows = rows
        self.tie = np.unique(values, return_inverse=True)[1]
        shares = rows.sum_by(self.tie, 0)
        self.total = shares.sum()
        self.values = ((shares.cumsum() - shares / 2) / self.total - 0.5)[self.tie]

    def effect_on(self, partner: Floats) -> Floats:
        """Return how a row moves the mean of rank times partner, through the ranks above it."""
        sums = self.rows.sum_by(self.tie, 0, partner) / self.total
        effect = (sums.sum() - sums.cumsum() + sums / 2)[self.tie]
        return effect - self.rows.mean(effect)


class _RankMoments(Moments):
    @property
    def spread(self) -> Floats:
        # A variance that is corrected to first order can come out below zero.
        return np.sqrt(np.maximum(self.truth_variance * self.predicted_variance, 0))


def rank_moments(truth: Floats, predicted: Floats, weighting: Weighting) -> Moments:
    """A resample is not ranked again: each row carries its first-order effect on the ranks."""
    x, y = (_Ranks(values, Weighting(weighting.weights)) for values in (truth, predicted))

    def product(a: _Ranks, b: _Ranks) -> Floats:
        return weighting.mean(a.values * b.values + a.effect_on(b.values) + b.effect_on(a.values))

    return _RankMoments(product(x, x), product(y, y), product(x, y))


def rank_correlation(first: Floats, second: Floats) -> float:
    """Return Spearman's correlation over the rows that have both, or 0 if it is undefined."""
    both = pl.DataFrame({"a": first, "b": second}, nan_to_null=True).drop_nulls()
    return float(both.select(pl.corr("a", "b", method="spearman").fill_nan(0)).item() or 0)
