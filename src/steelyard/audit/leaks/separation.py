"""How a series of numbers parts one class from the rest, and whether two series are related."""

import numpy as np
from scipy.special import bdtrc

from steelyard.audit.evidence import ENOUGH, FEW, FEWEST, NEGLIGIBLE
from steelyard.core.arrays import Bools, Floats

_WIDE = 1.5  # times a side's own width: bell curves are then over eight deviations apart
# A side's last quarter, over its middle half, is 0.46 long if it is flat and 1.02 if it is a bell.
_STEEP = 0.7
_FEWEST_FOR_A_SHAPE = 60  # rows of a side; a bell of fewer often looks flat
_BANDS = 4  # of each series, so that 100 rows give each cell of their grid six


def youden(called: Bools, actual: Bools) -> float:
    """Return the share of a class that is called, less the share of the rest."""
    if actual.all() or not actual.any():
        return 0.0
    return float(called[actual].mean() - called[~actual].mean())


def best_range(values: Floats, actual: Bools) -> Bools:
    """Return the rows inside, or outside, the range of values that best calls a class."""
    places = np.unique(values, return_inverse=True)[1]
    gains = np.bincount(places, np.where(actual, 1 / actual.sum(), -1 / (~actual).sum()))
    sums = np.r_[0, gains.cumsum()]
    high, low = int(sums.argmax()), int(sums.argmin())
    inside = (places >= min(high, low)) & (places < max(high, low))
    return inside if low < high else ~inside


def is_sharp(distance: Floats, called: Bools, actual: Bools) -> bool:
    """Return whether the rows next to a cut are called as well as those far from it.

    A class that was measured blurs at its boundary. One that was computed there does not.
    """
    for side in (called, ~called):
        wrong = (called != actual)[side]
        away = distance[side]
        near = away <= np.sort(away)[:ENOUGH].max(initial=0)
        if (~near).sum() < FEWEST:
            return False
        errors = int(wrong[near].sum())
        if errors and bdtrc(errors - 1, int(near.sum()), wrong[~near].mean()) < NEGLIGIBLE:
            return False
    return True


def has_margin(low: Floats, high: Floats) -> bool:
    """Return whether two sides are parted by an empty gap far wider than the narrower of them."""
    below, above = (np.quantile(side, [FEW, 1 - FEW]) for side in (low, high))
    gap = above[0] - below[1]
    middle = np.abs(np.r_[low, high] - (above[0] + below[1]) / 2) < gap / 4
    is_wide = gap > _WIDE * min(np.ptp(below), np.ptp(above)) > 0
    return bool(is_wide and middle.mean() <= NEGLIGIBLE)


def has_steep_edges(low: Floats, high: Floats) -> bool:
    """Return whether two sides face each other with cliffs, where measurements would tail off."""
    if min(len(low), len(high)) < _FEWEST_FOR_A_SHAPE:
        return False
    quantiles = (np.quantile(side, [0.02, 0.25, 0.75]) for side in (-low, high))
    return all(near - edge < _STEEP * (far - near) for edge, near, far in quantiles)


def dependence(first: Floats, second: Floats) -> float:
    """Return in standard errors how far two series are related: chi-square on their quartiles."""
    present = np.isfinite(first) & np.isfinite(second)
    if not present.any():
        return 0.0
    grid = np.zeros((_BANDS, _BANDS))
    cuts = np.arange(1, _BANDS) / _BANDS
    a, b = (np.searchsorted(np.quantile(v, cuts), v) for v in (first[present], second[present]))
    np.add.at(grid, (a, b), 1)
    grid = grid[grid.any(axis=1)][:, grid.any(axis=0)]
    expected = np.outer(grid.sum(axis=1), grid.sum(axis=0)) / grid.sum()
    freedom = (grid.shape[0] - 1) * (grid.shape[1] - 1)
    # Fisher's approximation, which unlike a p-value does not run out of digits.
    statistic = ((grid - expected) ** 2 / expected).sum()
    return float(np.sqrt(2 * statistic) - np.sqrt(2 * freedom - 1)) if freedom else 0.0
