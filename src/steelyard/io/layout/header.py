"""Telling a header from what stands above it, from further headings under it, and from data."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from steelyard.core.arrays import Bools
from steelyard.io.layout.sample import RowSample
from steelyard.io.table import loosely

_MOST_SPARSE_ROWS = 20  # a longer run may be data with gaps, unless a clear header follows it
_MOST_SUBHEADINGS = 4  # survey tools add a row of questions and one of codes; others, units
_LABEL_REPEATS = 3  # once or twice below could be the header repeated
_SENTENCE_BYTES = 25  # about eight Chinese characters, which is long for a column's name
_ROWS_A_LABEL = 5  # where each value has so many rows, one that is met once stands out


class HeaderHints(NamedTuple):
    """What the caller knows of the header."""

    names: Sequence[str] = ()  # some that it should have
    row: int | None = None  # as a spreadsheet numbers it; 0 if there is no header
    every_row: bool = False  # whether a row of empty cells is data too


def column_names(
    upper: Sequence[str | None], lower: Sequence[str | None], expected: Sequence[str]
) -> dict[int, str]:
    """Name the columns by their place. An upper name gives way where it spans several."""
    above, below = (
        {at: name for at, name in enumerate(row) if name and name.strip()} for row in (upper, lower)
    )
    wanted = set(map(loosely, expected))
    for at in above.keys() & below.keys():
        spans = at + 1 in below and at + 1 not in above
        if not spans and loosely(below[at]) not in wanted:
            del below[at]
    return above | below


class TopRows(RowSample):
    """The first rows that are not blank."""

    def find_header(self, expected: Sequence[str]) -> int | None:
        """Return the header's place, or None if the table opens with data."""
        first = self._start_of_table()
        wanted = {loosely(name) for name in expected}
        reach = range(min(first + _MOST_SPARSE_ROWS, len(self)) if wanted else 0)
        found = [len(wanted & {loosely(cell or "") for cell in self.cells[row]}) for row in reach]
        if any(found):  # of rows with as many of the names, the fuller is the header
            first = max(reach, key=lambda row: (found[row], row == first, self.counts[row]))
        elif self._is_data(first):
            return None
        return first + self.is_two_row_header(first)

    def _start_of_table(self) -> int:
        """Return the start of the largest run of rows that lie under one header."""
        starts = [self._count_titles()]
        is_full = self.counts > self.full_count / 2
        is_apart = np.r_[False, (np.diff(self.rows) > 1) | ~is_full[:-1] | self.is_rule[:-1]]
        for row in np.flatnonzero(is_full & (self.word.sum(axis=1) > self.counts / 2)).tolist():
            if row > starts[-1] and self._opens_table(row, starts[-1], bool(is_apart[row])):
                starts.append(row)
        return starts[np.argmax(np.add.reduceat(self.counts, starts))]

    def _count_titles(self) -> int:
        """Count the top rows that are at most half full, if a header follows them."""
        width = self.full_count
        first = int(np.argmax((self.counts > width / 2) & ~self.is_rule))
        # Data frames are saved with no name over their index.
        is_indexed = width == 2 and not self.filled[0, 0] and self.filled[1:2, 0].any()
        if is_indexed or first + 1 == len(self) or not self.could_name_columns(first):
            return 0
        if first > _MOST_SPARSE_ROWS and self.extents[0] >= self.extents[first]:
            return 0
        recurs = self._recurs(first)[self.filled[first]]
        return first if recurs.all() or not recurs.any() or self._words_over_figures(first) else 0

    def _opens_table(self, row: int, start: int, is_apart: bool) -> bool:
        """Return whether a row is a new header, by two signs that data seldom shows together."""
        is_wider = self.extents[row] > self.extents[start:row].max()
        if not (is_wider or is_apart) or row + 2 >= len(self) or not self.could_name_columns(row):
            return False
        names = self.cells[row, self.valued[row]]
        if len(set(names)) < self.counts[row] or self.occurs(row, slice(start, row)).sum() > 1:
            return False
        if self._recurs(row).any() and self._words_over_figures(row) < 2:
            return False
        is_wider &= self.filled[row + 1 :, self.extents[row] - 1].mean() > 0.5
        return int(is_wider) + is_apart + min(self._words_over_figures(row), 2) >= 3 - is_wider

    def _recurs(self, row: int) -> Bools:
        return self.occurs(row, slice(row + 1, None))

    def _data_below(self, row: int) -> slice:
        """Return the rows below this one, less a few at their top that have no number or date."""
        has_figures = self.figure[row + 1 : row + 2 + _MOST_SUBHEADINGS].any(axis=1)
        return slice(row + 1 + int(has_figures.argmax() if has_figures.any() else 0), None)

    def _words_over_figures(self, row: int) -> int:
        return int((self.word[row] & self.figure_columns(self._data_below(row))).sum())

    def is_two_row_header(self, upper: int) -> bool:
        """Return whether this row and the next each name columns that the other lacks."""
        lower = upper + 1
        if upper < 0 or lower + 1 >= len(self):
            return False
        if not self.could_name_columns(upper) or self.figure[lower].any():
            return False
        above = self.valued[upper]
        below = self.valued[lower]
        data = slice(lower + 1, None)
        covers = ((above | below) >= (self.filled[data].mean(axis=0) > 0.5)).all()
        figures, is_full = self.figure_columns(data), self.filled[data].all(axis=0)
        # A survey puts each choice over its own column, and nothing under an id or a date.
        lists_choices = (below & ~above).any() and (figures & is_full & ~self.filled[lower]).any()
        is_heading = (figures & below & ~above).any() or (
            lists_choices and (below & ~self._recurs(lower) & self._label_columns(data)).any()
        )
        return bool(covers and is_heading and above.sum() > 1 and (above & ~below).any())

    def _label_columns(self, rows: slice) -> Bools:
        """Return whether each column has a few words that recur, and no numbers or dates."""
        recur = [len(set(column)) * _ROWS_A_LABEL <= len(column) for column in self.cells[rows].T]
        return np.array(recur) & ~self.figure_columns(rows)

    def _is_data(self, row: int) -> bool:
        """Return whether a row is clearly no header, as when its numbers are like those below."""
        below = slice(row + 1, None)
        columns = self.figure_columns(below) & self.numeric[below].any(axis=0) & self.valued[row]
        own, rest = self.numbers[row, columns], self.numbers[below, columns]
        if not len(own):
            # A label that recurs below, beside a sentence, names no column.
            again = (self.cells[below] == self.cells[row]).sum(axis=0) * self.valued[row]
            is_label = again >= _LABEL_REPEATS
            return bool(
                is_label.any() and (is_label | (self.lengths[row] >= _SENTENCE_BYTES)).all()
            )
        if np.isnan(own).any():
            return False
        if len(own) > 2 and len(set(np.diff(own))) == 1 and own[1] > own[0]:
            return False  # 0, 1, 2 or 2021, 2022, 2023 are names
        if self.could_name_columns(row) and not ((rest > 1800) & (rest < 2200)).any():
            return False  # years, over numbers that are none
        low, high = np.nanmin(rest, axis=0), np.nanmax(rest, axis=0)
        slack = np.maximum(high - low, 1)
        return bool(np.mean((own >= low - slack) & (own <= high + slack)) > 0.5)

    def count_subheadings(self, header: int) -> int:
        """Count the rows under the header that describe the columns: units, questions, a rule."""
        rows = range(header + 1, min(header + 1 + _MOST_SUBHEADINGS, len(self) - 1))
        plain = next((at for at, row in enumerate(rows) if not self._is_subheading(row)), len(rows))
        return max(plain, self._count_named_rows(header))

    def _count_named_rows(self, header: int) -> int:
        """Count rows such as "Unit" and "Series Start", whose names stand over dates or numbers."""
        top = header + 1
        count = int(self.word[top:, 0].argmin()) if top < len(self) else 0
        named, data = slice(top, top + count), slice(top + count, None)
        if count < 2 or self.word[data, 0].any() or len(set(self.cells[named, 0])) < count:
            return 0
        # Rows of data under other names, such as totals or controls, mostly have their figures.
        figures = self.figure_columns(data)[1:]
        is_wordy = ~self.figure[named, 1:].any(axis=1)
        return count if figures.any() and is_wordy.mean() >= 0.5 else 0

    def _is_subheading(self, row: int) -> bool:
        if self.is_rule[row]:
            return not self.is_rule[row + 1]
        data = self._data_below(row)
        if set(self.cells[row, self.filled[row]]) == {"-"} and self.filled.shape[1] > 1:
            return bool(self.valued[data].any(axis=1).all())  # units, of columns that have none
        if self.figure[row].any() or self.occurs(row, data).any():
            return False
        figures = self.figure_columns(data)
        words = self.cells[row, self.word[row] & figures]
        # Beside a name, one word over all the numbers says that it has none, as "absent" does.
        over_figures = len(set(words) if (self.valued[row] & ~figures).any() else words)
        labels = self.valued[row] & self._label_columns(data)
        # A question is far longer than the labels that answer it.
        are_long = self.lengths[row] > 2 * np.median(self.lengths[data], axis=0)
        are_questions = labels.sum() == self.counts[row] > 2 and are_long[labels].all()
        return bool(2 * over_figures + labels.sum() >= 4 or are_questions)
