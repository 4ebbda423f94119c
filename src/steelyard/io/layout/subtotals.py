"""Finding the rows among a table's own that only add up a section of it."""

import numpy as np
import polars as pl

from steelyard.core.arrays import Ints
from steelyard.io.cells import filled_in, tidy
from steelyard.io.layout.footer import TOTAL_TOLERANCE
from steelyard.io.numbers import numbers_if_any

_NAMING_COLUMNS = 2  # a section's name may stand before the word
_MOST_COLUMNS = 50  # a report that people read has fewer
# Excel's own command writes "East Total" and "华东 汇总".
_NAME = r"(?:(?i-u:total)s?|[小合总總] ?[计計]|汇总)[:：]? *$"


def subtotal_rows(grid: pl.DataFrame, rows: Ints) -> Ints:
    """Return the rows that are named as totals and lack a cell, if most are sums of a section.

    A total with every cell filled may be a category, as in a table of men, women and both.
    """
    if grid.width > _MOST_COLUMNS:
        return rows[:0]
    # Only rows with a blank are searched, which spares a clean file the time.
    is_named, has_blank = np.zeros((2, len(rows)), dtype=bool)
    for cells in filter(pl.Series.has_nulls, grid):
        has_blank |= cells.is_null().to_numpy()[rows]
    for cells in grid[rows[has_blank], :_NAMING_COLUMNS] if has_blank.any() else ():
        is_named[has_blank] |= cells.str.contains(_NAME).fill_null(False).to_numpy()
    if not is_named.any():
        return rows[:0]
    filled = np.column_stack([filled_in(grid, at, rows) for at in range(grid.width)])
    usual = filled[~is_named & (filled.sum(axis=1) > 1)].all(axis=0)
    places = np.flatnonzero(is_named & (usual & ~filled).any(axis=1))
    if not len(places):
        return rows[:0]
    is_sum = np.zeros(len(places), dtype=bool)
    for cells in grid:
        numbers = numbers_if_any(tidy(cells.gather(rows))).fill_null(0).to_numpy()
        own = numbers[places]
        running = numbers.cumsum()[places]
        parts = running - own - np.r_[0, running[:-1]]
        is_sum |= (own != 0) & np.isclose(parts, own, TOTAL_TOLERANCE)
    return rows[places] if is_sum.mean() >= 0.5 else rows[:0]
