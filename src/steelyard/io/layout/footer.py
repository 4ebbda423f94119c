"""Telling what stands below a table from its last rows."""

import re
from functools import cached_property

import numpy as np
import polars as pl

from steelyard.core.arrays import Bools, Ints
from steelyard.io.cells import tidy
from steelyard.io.layout.sample import RowSample, rows_to_sample
from steelyard.io.numbers import numbers_if_any

_MOST_NOTES = 50  # a longer run of rows that look like notes is more likely data
_MOST_AMONG_TEXTS = 3  # more lone texts under a column of texts are rows that await a label
_MOST_BELOW_TOTAL = 8  # room for a few statistics and a signature
_GAP_SHARE = 0.2  # where more rows follow a gap, a gap sets nothing apart
_LONG_CELL_BYTES = 12  # four Chinese characters; a shorter cell stands out nowhere
_STRAY_SHARE = 0.05  # of a column's cells
_NEW_LABELS = 0.2  # of a column's cells; where more are met only once, a new one is no surprise
TOTAL_TOLERANCE = 1e-3  # a total and its parts are often rounded apart
_FEWEST_PARTS = 5  # fewer numbers may add up to the next by chance
_TOTAL = re.compile(r"(?i)(?:grand total|totals?|sum|合 ?计|总 ?计|汇总|總計|合計):?")
_MARKED = re.compile(r"^(?:[#*] |\D{1,24}:)")  # "Source: ...", or a footnote
_STATISTIC = re.compile(
    r"(?i)(?:average|mean|median|min|max|count|平均(?:值|数)?|均值|中位数|最[大小]值):?"
)
_PROGRAMS_LAST_LINE = re.compile(r"```|\(\d+ (?:rows?(?: affected)?|行记录|行受影响)\)|\x1a")


def footer_rows(grid: pl.DataFrame, rows: Ints, widths: Ints | None, seen_whole: bool) -> Ints:
    """Return those of the rows that stand below the table. A file of text gives their `widths`."""
    if len(rows) < 2:
        return rows[:0]
    last = _LastRows(grid, rows, widths, seen_whole)
    return last.rows[last.end_of_table() :]


def programs_last_line(grid: pl.DataFrame, rows: Ints) -> Ints:
    """Return the last of the rows if it is only what a program prints under a table."""
    cells = [cell for row in rows[-1:].tolist() for cell in grid.row(row) if cell]
    return rows[-1:] if _PROGRAMS_LAST_LINE.fullmatch("\n".join(cells)) else rows[:0]


class _LastRows(RowSample):
    def __init__(
        self, grid: pl.DataFrame, rows: Ints, widths: Ints | None, seen_whole: bool
    ) -> None:
        super().__init__(grid, rows[-rows_to_sample(grid) :])
        self._grid = grid
        self._all_rows = rows
        self._seen_whole = seen_whole
        self._widths = np.full(len(self), grid.width) if widths is None else widths[self.rows]

    def end_of_table(self) -> int:
        if self._grid.width == 1:  # whose blank lines are rows, and whose notes are texts
            return int(np.flatnonzero(~self.is_rule).max(initial=0)) + 1
        gaps = 1 + np.flatnonzero((np.diff(self.rows) > 1) | self.is_rule[:-1])
        gaps = gaps if len(gaps) <= max(_GAP_SHARE * len(self), 4) else gaps[:0]
        end = len(self)
        while end > 1:
            start = int(gaps[gaps < end].max(initial=0))
            if start and self._is_table_apart(start, end):
                end = start
            elif self.is_rule[end - 1] or self._is_total(end - 1):
                end -= 1
            elif top := self._total_above(end) or self._summary_above(end) or self._notes(end):
                end = top
            else:
                break
        return end

    def _is_table_apart(self, start: int, end: int) -> bool:
        """Return whether the rows after a gap are a smaller table of their own."""
        above = slice(0, start)
        size = end - start
        words = self.word[start] & ~self.occurs(start, above)
        signs = (words & self.figure_columns(above)).sum()
        is_narrow = size > 1 and self.extents[start:end].max() < np.median(self.extents[above])
        signs += is_narrow or self.extents[start] not in self.extents[above]
        only_words = self.word[above].any(axis=0) & ~self.figure[above].any(axis=0)
        signs += (self.figure[start + 1 : end] & only_words & words).any()
        is_header = 1 < words.sum() == self.counts[start] and signs >= 2
        return bool(is_header and size < len(self._all_rows) - (len(self) - start))

    def _notes(self, end: int) -> int | None:
        """Return the first of the last few lines, if they are short and unlike the table's rows.

        A row that awaits its label is short too, but its cells fit their columns.
        """
        is_full = self.counts[:end] > max(self.full_count / 2, min(self.full_count - 1, 2))
        if not len(body := np.flatnonzero(is_full)):
            return None
        lacks_a_cell = ((self.filled[body].mean(axis=0) > 0.5) > self.filled[:end]).any(axis=1)
        is_short = lacks_a_cell & (~is_full | self._is_signed[:end])
        if not is_short[-_MOST_NOTES:].any():
            return None
        is_foreign = self._foreign_rows(body)[:end]
        is_odd = is_foreign | self._odd_rows(body)[:end]
        # Under a table of two columns, "Prepared by" and a name fill a row.
        may_be_note = is_short | ((self.counts[:end] <= 2) & is_odd)
        is_apart = np.r_[False, (np.diff(self.rows) > 1) | self.is_rule[:-1]]
        first = np.flatnonzero(~may_be_note).max(initial=0) + 1
        for start in range(max(first, end - _MOST_NOTES), end):
            if not is_apart[start] and not (is_short[start] and is_odd[start]):
                continue
            if self.is_rule[start - 1] and (self.counts[start:end] == 1).all():
                return start  # a ruled line ends a table more surely than a blank one
            is_aside = is_apart[start] and end - start <= _MOST_AMONG_TEXTS
            is_sure = is_foreign[start:].any() or (is_aside and is_odd[start:].all())
            if is_sure and is_short[start:].any() and is_odd[start:].mean() >= 0.5:
                return start
        return None

    def _foreign_rows(self, body: Ints) -> Bools:
        """Mark the rows that have a cell which its column cannot hold."""
        is_date = self.figure & ~self.numeric
        is_code = self._matching(r"^[!-~]*\d[!-~]*$")  # N17 may follow 16
        misplaced = self.word & ~is_code & self.figure_columns(body)
        misplaced |= is_date & (is_date[body].mean(axis=0) <= _STRAY_SHARE)
        if self.full_count > 2:
            stands_out = self._is_long(body) | self._matching(_MARKED.pattern)
            misplaced |= (
                self._among_labels(body) & stands_out & ~self.figure.any(axis=1, keepdims=True)
            )
        is_last_line = self._matching(f"^(?:{_PROGRAMS_LAST_LINE.pattern})$").any(axis=1)
        return (misplaced & self._is_new).any(axis=1) | self._is_signed | is_last_line

    def _odd_rows(self, body: Ints) -> Bools:
        """Mark the rows that have no figure, and look like a note or have an unheard-of cell."""
        is_marked = self._matching(_MARKED.pattern)
        odd = is_marked & (is_marked[body].mean(axis=0) <= _STRAY_SHARE)
        odd |= self._among_labels(body) | self._is_long(body)
        odd |= self.word & (self._widths * 2 < np.median(self._widths[body]))[:, None]
        has_figure = (self.figure & self.figure_columns(body)).any(axis=1)
        return (odd & self._is_new).any(axis=1) & ~has_figure

    def _among_labels(self, body: Ints) -> Bools:
        return self.word & (self._is_new[body].mean(axis=0) < _NEW_LABELS)

    def _is_long(self, body: Ints) -> Bools:
        return self.lengths > np.maximum(2 * self.lengths[body].max(axis=0), _LONG_CELL_BYTES)

    @cached_property
    def _is_new(self) -> Bools:
        """Whether each cell has a value that no other row has in its column."""
        cells = self._series.to_frame("cell").with_row_index("at")
        is_unique = pl.len().over("cell", pl.col("at") % self.cells.shape[1]) == 1
        return self.valued & cells.select(is_unique).to_numpy().reshape(self.cells.shape)

    @cached_property
    def _is_signed(self) -> Bools:
        """Whether a row is only such cells as 制表：张三 and 审核：李四, as few rows are."""
        rows = (cells[filled] for cells, filled in zip(self.cells, self.filled, strict=True))
        is_signed = np.array([len(row) > 1 and all(map(_MARKED.match, row)) for row in rows])
        return is_signed & (is_signed.sum() <= _MOST_AMONG_TEXTS)

    @cached_property
    def _series(self) -> pl.Series:
        return pl.Series(self.cells.ravel().tolist(), dtype=pl.String)

    def _matching(self, pattern: str) -> Bools:
        found = self._series.str.contains(pattern).fill_null(False)
        return found.to_numpy().reshape(self.cells.shape)

    def _total_above(self, end: int) -> int | None:
        """Return a total below which there are only lines of text and further statistics."""
        for row in range(end - 1, max(end - _MOST_BELOW_TOTAL, 1), -1):
            if self.counts[row] > 1 and not _STATISTIC.fullmatch(self._opening(row)):
                break
            if self._is_total(row - 1):
                return row - 1
        return None

    def _summary_above(self, end: int) -> int | None:
        """Return the header of a narrower table that follows the last row with no gap."""
        is_other = self.extents[:end] != self.extents[end - 1]
        start = int(np.flatnonzero(is_other).max(initial=-1)) + 1
        if not 1 < end - start <= min(_MOST_BELOW_TOTAL, start):
            return None
        above = slice(0, start)
        names = set(self.cells[start, self.word[start]])
        is_header = len(names) == self.counts[start] and not self.occurs(start, above).any()
        is_narrower = self.extents[start] < self.extents[above].min()
        over_figures = (self.word[start] & self.figure_columns(above)).sum()
        return start if is_header and is_narrower and over_figures > 1 else None

    def _opening(self, row: int) -> str:
        return self.cells[row, self.filled[row].argmax()] or ""

    def _is_total(self, row: int) -> bool:
        above = slice(0, row)
        first = int(self.filled[row].argmax())
        is_named = _TOTAL.fullmatch(self._opening(row)) and not self.occurs(row, above)[first]
        no_headings = self.filled[above][self.counts[above] > (self.full_count > 2)]
        lacks_a_cell = (no_headings.all(axis=0) & ~self.filled[row]).any()
        if is_named and lacks_a_cell:
            return True
        # Under any other name, or none, a total still exceeds all that is above it.
        peaks = self.numbers[row] > np.nan_to_num(self.numbers[above]).max(axis=0)
        is_odd = lacks_a_cell or (self.word[row] & self.figure_columns(above)).any()
        if not is_named and (row < _FEWEST_PARTS or peaks.sum() + is_odd < 2):
            return False
        parts = self._all_rows[: row - len(self)]
        sums = 0
        for place in np.flatnonzero(self.numeric[row] if is_named else peaks).tolist():
            total = float(numbers_if_any(tidy(self._grid.to_series(place).gather(parts))).sum())
            figure = self.numbers[row, place]
            # The last batch's sum is only a part of the file's.
            may_be_part = is_named and not self._seen_whole and figure > total
            sums += bool(total and (may_be_part or np.isclose(total, figure, TOTAL_TOLERANCE)))
        return sums >= (1 if is_named or is_odd else 2)
