"""95% intervals: closed forms, and those made from a bootstrap's replicates."""

from typing import Any, NamedTuple

import numpy as np
import scipy

from steelyard.core.arrays import Floats
from steelyard.core.values import Estimate
from steelyard.metrics.weighting import Resamples, Z, ratio

ROUNDING = 1e-13
UNBOUNDED = (-np.inf, np.inf)
_LEAST = 0.025  # of the misses that were seen: the lower end for a count of one (Poisson)


class Interval(NamedTuple):
    low: float
    high: float
    method: str

    def around(self, value: float, bounds: tuple[float, float]) -> Estimate:
        """Return the estimate. Its ends stay within the bounds, and on each side of the value."""
        low, high = max(self.low, bounds[0]), min(self.high, bounds[1])
        ends = np.array([value, min(low, value), max(high, value)], dtype=np.float64)
        if np.isfinite(bounds[1]):  # a share or a correlation, of which so little is only rounding
            ends[np.abs(ends) < ROUNDING] = 0
        value, low, high = ends.tolist()
        return Estimate(value, low, high, self.method)

    def inside(self, value: float, bounds: tuple[float, float], widening: float = 1) -> Estimate:
        """Return the estimate of a score. Rows with one miss rule out a true score without any."""
        low, high = (
            bound if np.isinf(bound) else bound + _LEAST * (value - bound) for bound in bounds
        )
        return self.stretched(value, widening, bounds).around(value, (low, high))

    def stretched(self, centre: float, times: float, bounds: tuple[float, float]) -> "Interval":
        """Reach so many times as far: towards a bound by ratios, so as never to come to it."""

        if times == 1:
            return self

        def moved(end: float, bound: float) -> float:
            if np.isinf(bound) or centre == bound:
                return centre + times * (end - centre)
            return bound + (centre - bound) * max((end - bound) / (centre - bound), 0) ** times

        return Interval(moved(self.low, bounds[0]), moved(self.high, bounds[1]), self.method)


def wilson(share: float, rows: float) -> Interval:
    return Interval(*wilson_ends(share, rows, Z), "wilson")


def wilson_ends(share: Any, rows: Any, z: float) -> tuple[Any, Any]:
    centre = (share * rows + z**2 / 2) / (rows + z**2)
    half = z * np.sqrt(np.maximum(rows * share * (1 - share), 0) + z**2 / 4) / (rows + z**2)
    return centre - half, centre + half


def normal(value: float, error: float, method: str) -> Interval:
    return Interval(value - Z * error, value + Z * error, method)


def of_difference(a: Estimate, b: Estimate) -> Interval:
    """Return the interval of a - b, for estimates from different rows (Zou and Donner 2008)."""
    gap = a.value - b.value
    below = np.hypot(a.value - a.low, b.high - b.value)
    above = np.hypot(a.high - a.value, b.value - b.low)
    return Interval(float(gap - below), float(gap + above), "mover")


def on_logit_scale(value: float, error: float, method: str) -> Interval:
    """Return a normal interval that leans away from 0 and 1, as the estimates do."""
    half = Z * error / (value * (1 - value))
    low, high = scipy.special.expit(scipy.special.logit(value) + np.array([-half, half])).tolist()
    return Interval(low, high, method)


def newcombe(area: float, positives: float, negatives: float) -> Interval:
    """Return the score interval for an AUC (Newcombe 2006), which keeps its width at 0 and 1."""

    def excess(true: float) -> float:
        overlap = (1 - true) / (2 - true) + true / (1 + true)
        variance = true * (1 - true) * (1 + ((positives + negatives) / 2 - 1) * overlap)
        return (area - true) ** 2 - Z**2 * variance / (positives * negatives)

    inside = min(max(area, 1e-15), 1 - 1e-15)
    low = scipy.optimize.brentq(excess, 0, inside) if area > 0 else 0.0
    high = scipy.optimize.brentq(excess, inside, 1) if area < 1 else 1.0
    return Interval(low, high, "newcombe")


def defined(replicates: Floats) -> Floats:
    return replicates[np.isfinite(replicates)]


def spread(replicates: Floats) -> float:
    replicates = defined(replicates)
    return float(replicates.std()) if len(replicates) else 0.0


def percentile(
    replicates: Floats,
    stretch: float = 1,
    method: str = "bootstrap",
    bounds: tuple[float, float] = UNBOUNDED,
) -> Interval:
    if not len(replicates := defined(replicates)):
        return Interval(-np.inf, np.inf, method)
    low, middle, high = np.quantile(replicates, [0.025, 0.5, 0.975])
    return Interval(low, high, method).stretched(middle, stretch, bounds)


def of_blocks(replicates: Floats, resamples: Resamples) -> Interval:
    return percentile(replicates, resamples.stretch, "block-bootstrap")


def bootstrap_t(losses: Floats, centre: float, resamples: Resamples) -> Interval:
    """Return the interval of a mean. Percentiles would fall short where losses are skewed."""
    excess, size = resamples.by_block(losses - centre), resamples.by_block()
    error = np.sqrt((excess**2).sum()) / size.sum()
    total = resamples.of_blocks
    shift = ratio(total(excess), total(size))
    squares = total(excess**2) - 2 * shift * total(excess * size) + shift**2 * total(size**2)
    # A resample of equal losses has no spread, and would stretch the interval without end.
    errors = np.maximum(ratio(np.sqrt(np.abs(squares)), total(size)), error / len(size) ** 0.5)
    low, high, _ = percentile(ratio(shift, errors, otherwise=0))
    return Interval(centre - high * error, centre - low * error, "bootstrap-t")
