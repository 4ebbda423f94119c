"""Splits that predict later rows from earlier ones."""

import numpy as np

from steelyard.core.arrays import Bools, Floats, Ints
from steelyard.splits.grouped import Groups
from steelyard.splits.stratified import Fold

# Where groups last through time, half of them give their later rows and half their earlier ones.
_HELD_SHARE = 0.5


def periods(times: Floats, shares: Floats) -> Ints:
    """Return each row's period. Rows of one moment stay together, and never predict each other."""
    moments, moment, rows = np.unique(times, return_inverse=True, return_counts=True)
    middles = (rows.cumsum() - rows / 2) / len(times)
    period = np.searchsorted(shares, middles)
    if len(moments) > 1:
        period[0] = 0
        period[-1] = len(shares)
    return period[moment]


def later_from_earlier(earlier: Bools, later: Bools, groups: Groups | None) -> Fold:
    """Predict the later rows from the earlier ones and, with groups, from other groups only.

    Groups that begin in the later period cost nothing to hold out. Any others lose their earlier
    rows, so only as many are added as it takes to hold out half of the later rows.
    """
    if groups is None:
        return Fold(np.flatnonzero(earlier), np.flatnonzero(later))
    before, after = (np.bincount(groups.of_row, side) for side in (earlier, later))
    order = np.lexsort((groups.draws, before > 0))
    is_needed = after[order].cumsum() - after[order] < _HELD_SHARE * after.sum()
    held = np.zeros(len(order), dtype=bool)
    held[order] = (after[order] > 0) & (is_needed | (before[order] == 0))
    held = held[groups.of_row]
    return Fold(np.flatnonzero(earlier & ~held), np.flatnonzero(later & held))
