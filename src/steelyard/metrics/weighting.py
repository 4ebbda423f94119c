"""Sums and means over rows: as they are, or under every resample of a bootstrap at once.

Formulas are written in these sums and keep their leading axis, so one function gives both the
point estimate and its bootstrap.
"""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import scipy

from steelyard.core.arrays import Floats, Ints

# This many leave 25 resamples beyond each end of an interval. More would cost time.
RESAMPLES = 1000
# The normal quantile of a 95% interval.
Z = 1.959963984540054
# The draws of this many blocks take 16 MB, and every sum is multiplied by them.
_MOST_BLOCKS = 2000
# Few enough that their keys stay in the cache.
_ROWS_AT_ONCE = 65_536


@dataclass(frozen=True)
class Weighting:
    weights: Floats | None = None

    def sum_by(self, keys: Ints, size: int, values: Floats | None = None) -> Floats:
        """Return the weighted sum of the values, or of 1, for each of `size` keys."""
        return np.bincount(keys, self._times(values), size).astype(np.float64)

    def mean(self, values: Floats) -> Floats:
        return np.asarray(np.average(values, weights=self.weights))

    def select(self, rows: Ints) -> "Weighting":
        """Return the weighting of entries that each belong to one of these rows."""
        return replace(self, weights=None if self.weights is None else self.weights[rows])

    def _times(self, values: Floats | None) -> Floats | None:
        if values is None or self.weights is None:
            return self.weights if values is None else values
        return values * self.weights


@dataclass(frozen=True, kw_only=True)
class Resamples(Weighting):
    """Blocks drawn with replacement. A block is a row, or a group of rows.

    Past 2,000 of them, they are pooled at random into 2,000 blocks. Those vary just as the rows
    do, so the interval is the same, and costs one pass over the rows however many there are.
    """

    blocks: Ints  # per row
    draws: Floats  # (resamples, blocks): how often each was drawn
    units: int  # the rows, or the groups

    @classmethod
    def draw(
        cls, rows: int, seed: int, weights: Floats | None = None, groups: Ints | None = None
    ) -> "Resamples":
        blocks = None if groups is None else np.unique(groups, return_inverse=True)[1]
        units = rows if blocks is None else int(blocks.max()) + 1
        pools = np.arange(units) if units <= _MOST_BLOCKS else _pools(units, seed)
        blocks = pools if blocks is None else pools[blocks]
        draws = _draws(min(units, _MOST_BLOCKS), seed)
        return cls(weights, blocks=blocks, draws=draws, units=units)

    @property
    def stretch(self) -> float:
        return stretch_for(self.units)

    def by_block(self, values: Floats | None = None) -> Floats:
        return Weighting(self.weights).sum_by(self.blocks, self.draws.shape[1], values)

    def of_blocks(self, sums: Floats) -> Floats:
        # Unlike a matrix product, einsum adds in the same order whatever the thread count.
        return np.einsum("rb,b->r", self.draws, sums)

    def sum_by(self, keys: Ints, size: int, values: Floats | None = None) -> Floats:
        count = self.draws.shape[1]
        values = self._times(values)
        if len(keys) > size * count / 4:
            sums = np.zeros(size * count)
            for start in range(0, len(keys), _ROWS_AT_ONCE):
                own = slice(start, start + _ROWS_AT_ONCE)
                cells = keys[own] * count + self.blocks[own]
                np.add.at(sums, cells, 1.0 if values is None else values[own])
            if values is None:  # counts add up exactly in any order, so on any number of threads
                return (sums.reshape(size, count) @ self.draws.T).T
            table = scipy.sparse.csr_array(sums.reshape(size, count))
        else:
            values = np.ones(len(keys)) if values is None else values
            table = scipy.sparse.csr_array((values, (keys, self.blocks)), shape=(size, count))
        return (table @ self.draws.T).T

    def mean(self, values: Floats) -> Floats:
        return ratio(self.of_blocks(self.by_block(values)), self.of_blocks(self.by_block()))

    def select(self, rows: Ints) -> "Resamples":
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, weights=weights, blocks=self.blocks[rows])


def _pools(units: int, seed: int) -> Ints:
    return np.random.default_rng([seed, 1]).integers(_MOST_BLOCKS, size=units)


@lru_cache(maxsize=4)
def _draws(blocks: int, seed: int) -> Floats:
    picks = np.random.default_rng(seed).integers(blocks, size=(RESAMPLES, blocks))
    counts = np.stack([np.bincount(pick, minlength=blocks) for pick in picks], axis=1)
    return counts.astype(np.float64).T


def stretch_for(units: int) -> float:
    """A bootstrap of few units is too narrow, by about the ratio of Student's t to Z."""
    freedom = max(units - 1, 1)
    return float(scipy.special.stdtrit(freedom, 0.975) / Z * np.sqrt((freedom + 1) / freedom))


def ratio(top: Floats, bottom: Floats, otherwise: float = np.nan) -> Floats:
    """Return top / bottom, and `otherwise` where the bottom is zero."""
    if (np.ndim(top) or np.ndim(bottom)) and np.min(bottom, initial=1) > 0:
        # Dividing under a mask is slow.
        return np.divide(top, bottom, dtype=np.float64, order="C")
    result = np.full(np.broadcast(top, bottom).shape, otherwise, dtype=np.float64)
    return np.divide(top, bottom, out=result, where=np.not_equal(bottom, 0))


def mean_where_defined(values: Floats) -> Floats:
    """Return the mean along the last axis, passing over NaN."""
    return ratio(np.nansum(values, axis=-1), np.sum(~np.isnan(values), axis=-1))
