"""Telling totals and notes below a table from its last rows."""

import numpy as np
import polars as pl

from steelyard.core.arrays import Ints
from steelyard.io.cells import filled_in, tidy
from steelyard.io.numbers import numbers_if_any

_NEAR_ROWS = 2000  # enough to see what a column holds, without reading all of a long one
_MOST_FOOTER_ROWS = 50  # a longer run of rows that look like notes is more likely data
_MOST_BELOW_TOTAL = 8  # room for a few statistics and a signature
_SHORT_CELL_BYTES = 12  # four Chinese characters: a label, among which a note stands out
_NUMBER_SHARE = 0.9  # a column of numbers may have a few gaps and slips
_TOTAL_TOLERANCE = 1e-3  # a total and its parts are often rounded apart
_TOTAL = r"(?i)^(?:grand total|totals?|sum|合 ?计|总 ?计|汇总|總計|合計):?$"
_FOOTNOTE = r"(?i)^(?:(?:notes?|sources?|注|备注|说明|数据来源|来源|制表人?) ?\d?:|[#*] )"
_STATISTIC = r"(?i)^(?:average|mean|median|min|max|count|平均(?:值|数)?|均值|中位数|最[大小]值):?$"
_PROGRAMS_LAST_LINE = r"^(?:```|\(\d+ (?:rows?(?: affected)?|行记录|行受影响)\)|\x1a)$"


def footer_rows(grid: pl.DataFrame, rows: Ints, seen_whole: bool) -> Ints:
    end, least = len(rows), max(len(rows) - _MOST_FOOTER_ROWS, 1)
    while end > least and grid.width > 1:
        if not _is_footer(grid, int(rows[end - 1]), rows[: end - 1], seen_whole):
            break
        end -= 1
    # Below a total, whatever is a mere line of text or one more statistic goes with it.
    for at in range(end - 1, max(end - _MOST_BELOW_TOTAL, least, 1), -1):
        cells = _tidy_row(grid, rows[at]).drop_nulls()
        if grid.width == 1 or not (len(cells) == 1 or cells[:1].str.contains(_STATISTIC).any()):
            break
        if _is_total(grid, int(rows[at - 1]), rows[: at - 1], seen_whole):
            return rows[at - 1 :]
    return rows[end:]


def _tidy_row(grid: pl.DataFrame, row: int) -> pl.Series:
    return tidy(pl.Series(grid.row(row), dtype=pl.String))


def _is_footer(grid: pl.DataFrame, row: int, above: Ints, seen_whole: bool) -> bool:
    cells = _tidy_row(grid, row)
    places = np.flatnonzero(cells.is_not_null().to_numpy())
    opening, near = cells.gather(places[:1]), above[-_NEAR_ROWS:]
    if len(places) == 1 and opening.str.contains(_PROGRAMS_LAST_LINE).any():
        return True
    if len(places) == 1 and opening.str.contains(_FOOTNOTE).any():
        # Under a column of texts, "备注：..." is one more text, unless a gap sets it apart.
        column = grid.to_series(places[0]).gather(near)
        lengths = column.str.len_bytes().fill_null(0).to_numpy()
        filled = sum(filled_in(grid, place, near).mean() for place in range(grid.width))
        under_labels = lengths.mean() < _SHORT_CELL_BYTES and filled > 2
        under_numbers = numbers_if_any(tidy(column)).count() > _NUMBER_SHARE * len(near)
        return bool(row > above[-1] + 1 or under_labels or under_numbers)
    return _is_total(grid, row, above, seen_whole)


def _is_total(grid: pl.DataFrame, row: int, above: Ints, seen_whole: bool) -> bool:
    cells = _tidy_row(grid, row)
    places = np.flatnonzero(cells.is_not_null().to_numpy())
    opening = cells.gather(places[:1])
    if not opening.str.contains(_TOTAL).any():
        return False
    if (tidy(grid.to_series(places[0]).gather(above)) == opening[0]).any():
        return False
    if any(cell is None and filled_in(grid, at, above).all() for at, cell in enumerate(cells)):
        return True
    for column, figure in zip(grid, numbers_if_any(cells), strict=True):
        total = 0 if figure is None else float(numbers_if_any(tidy(column.gather(above))).sum())
        # The last batch's sum is only a part of the file's.
        may_be_part = total and not seen_whole and figure > total
        if may_be_part or (total and np.isclose(total, figure, rtol=_TOTAL_TOLERANCE)):
            return True
    return False
