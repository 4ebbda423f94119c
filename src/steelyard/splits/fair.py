"""Testing a table in which some rows were labelled because a model found them hard."""

import numpy as np

from steelyard.core.arrays import Bools, Floats, Ints, scrambled
from steelyard.schema.target import Target
from steelyard.splits.stratified import Fold

_TEST_ROWS_WANTED = 64  # for an interval of about ±10 points
_SHARES = (0.2, 0.4)  # of the fair rows; more would leave too few to choose the next ones by


def row_hash(rows: Ints, salt: int = 0) -> Floats:
    """Return a number from 0 to 1 for each of a table's rows, which is the same in every round."""
    return scrambled(rows.astype(np.uint64), salt) / 2.0**64


def is_fair(target: Target) -> Bools:
    return np.ones(len(target.rows), dtype=bool) if target.chosen is None else ~target.chosen


def kept_for_the_test(target: Target) -> Bools:
    """Mark the rows that `suggest` may not learn from. As labels are added, no old row joins them.

    Were it to see one, it would ask for no label near it, and so that row's test would be too hard.
    """
    fair = is_fair(target)
    share = np.clip(_TEST_ROWS_WANTED / max(fair.sum(), 1), *_SHARES)
    return fair & (row_hash(target.rows, 2) < share)


def testing_only(target: Target, tested: Ints, trained: Ints) -> Fold:
    """Also train on every other row that is no copy of a tested one, of its group, or later."""
    is_free = np.ones(len(target.rows), dtype=bool)
    for units in (target.rows, target.groups, target.copies):
        is_free &= units is None or ~np.isin(units, units[tested])
    if target.times is not None:
        is_free &= target.times < target.times[tested].min(initial=np.inf)
    return Fold(np.union1d(trained, np.flatnonzero(is_free)), tested)
