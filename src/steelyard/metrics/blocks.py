"""Sums that are merged from part to part of a long file, kept by block so as to give intervals.

Each row, or group of rows, falls into one of a thousand random blocks, which vary as the rows do.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from steelyard.core.arrays import Floats, Ints
from steelyard.metrics import intervals
from steelyard.metrics.intervals import Interval
from steelyard.metrics.labels import Confusion
from steelyard.metrics.weighting import Resamples, Weighting, ratio

BLOCKS = 1000


@dataclass(frozen=True, kw_only=True)
class ByBlock(Weighting):
    """Its sums have a row for each block."""

    blocks: Ints

    def sum_by(self, keys: Ints, size: int, values: Floats | None = None) -> Floats:
        return (
            super().sum_by(self.blocks * size + keys, BLOCKS * size, values).reshape(BLOCKS, size)
        )

    def sums(self, *values: Floats) -> Floats:
        return np.column_stack(
            [Weighting.sum_by(self, self.blocks, BLOCKS, each) for each in values]
        )


@dataclass(frozen=True)
class BlockBootstrap:
    weights: Floats  # of each block
    seed: int

    @cached_property
    def _filled(self) -> Ints:
        return np.flatnonzero(self.weights)

    @cached_property
    def resamples(self) -> Resamples:
        return Resamples.draw(len(self._filled), self.seed, self.weights[self._filled])

    def of(self, sums: Floats) -> Floats:
        """The totals under each resample."""
        return self.resamples.draws @ sums[self._filled]

    def confusions(self, by_block: Confusion) -> tuple[Confusion, Confusion]:
        """The whole file's, and that of each resample."""
        names = [
            n
            for n in ("correct", "actual", "predicted", "distances")
            if getattr(by_block, n) is not None
        ]
        return (
            replace(by_block, **{n: getattr(by_block, n).sum(axis=0) for n in names}),
            replace(by_block, **{n: self.of(getattr(by_block, n)) for n in names}),  # type: ignore[arg-type]
        )

    def percentile(self, replicates: Floats) -> Interval:
        return intervals.percentile(replicates, self.resamples.stretch, "block-bootstrap")

    def of_mean(self, sums: Floats) -> tuple[float, Interval]:
        mean = float(sums.sum() / self.weights.sum())
        means = ratio(sums, self.weights)[self._filled]
        return mean, intervals.bootstrap_t(means, mean, self.resamples)


def moments(x: Floats, y: Floats, by: ByBlock) -> Floats:
    """Of values that are already near zero, so that their squares lose no digits."""
    return by.sums(np.ones(len(x)), x, y, x * x, y * y, x * y, (x - y) ** 2)


def _spreads(sums: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    _, x, y, xx, yy, xy, misses = np.moveaxis(sums / sums[..., :1], -1, 0)
    # A constant series must have no spread at all, not the rounding error of its mean.
    a, b = (np.where(s - m**2 > 1e-11 * s, s - m**2, 0) for s, m in ((xx, x), (yy, y)))
    return a, b, xy - x * y, misses


def r2_of(sums: Floats) -> Floats:
    spread, _, _, misses = _spreads(sums)
    return 1 - ratio(misses, spread)


def correlation_of(sums: Floats) -> Floats:
    a, b, together, _ = _spreads(sums)
    return np.clip(ratio(together, np.sqrt(a) * np.sqrt(b)), -1, 1)
