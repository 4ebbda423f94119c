"""Telling a header from the titles above it, the units under it, and data."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from steelyard.core.arrays import Bools, Floats, Ints
from steelyard.io.cells import says_no_value, tidy
from steelyard.io.numbers import numbers_if_any
from steelyard.io.table import loosely

_MOST_TITLE_ROWS = 20  # a longer run of sparse rows is more likely data with gaps
_WIDTH_QUANTILE = 0.9  # the width of a full row, unmoved by a few that spill over
_NUMBER_SHARE = 0.9  # a column of numbers may have a few slips
_LABEL_REPEATS = 3  # once or twice below could be the header repeated
_SENTENCE_BYTES = 25  # about eight Chinese characters, which is long for a column's name


class TopRows:
    """The first rows that are not blank, and which of their cells are numbers."""

    def __init__(self, grid: pl.DataFrame, rows: Ints) -> None:
        def by_row(values: pl.Series) -> np.ndarray:
            return values.to_numpy().reshape(grid.width, len(rows)).T

        cells = tidy(pl.concat(list(grid[rows].iter_columns())))
        self.cells = by_row(cells)
        self.filled: Bools = by_row(cells.is_not_null())
        self.valued: Bools = ~by_row(says_no_value(cells))
        self.dashes: Bools = by_row(cells.str.contains(r"^:?-[-+: ]*$").fill_null(False))
        self.numbers: Floats = by_row(numbers_if_any(cells))
        self.numeric: Bools = ~np.isnan(self.numbers)

    def row_with_names(self, expected: Sequence[str]) -> int | None:
        """Return the row with the most of these names. Of two, the fuller is the header."""
        wanted = {loosely(name) for name in expected}
        found = [
            (len(wanted & {loosely(cell or "") for cell in row}), filled.sum())
            for row, filled in zip(self.cells[:_MOST_TITLE_ROWS], self.filled, strict=False)
        ]
        return found.index(max(found)) if max(found)[0] else None

    def _recurs(self, row: int) -> Bools:
        """Return, for each column, whether this row's cell is found again below."""
        return (self.cells[row + 1 :] == self.cells[row]).any(axis=0) & self.valued[row]

    def count_titles(self) -> int:
        """Count the top rows that are at most half full, if a header follows them."""
        counts = self.filled.sum(axis=1)
        width = np.quantile(counts, _WIDTH_QUANTILE, method="higher")
        first = int(np.argmax(counts > width / 2))
        # Data frames are saved with no name over their index.
        if first > _MOST_TITLE_ROWS or (width == 2 and not self.filled[0, 0] and self.filled[1, 0]):
            return 0
        if self._is_fuller_header(first + 1):
            first += 1
        years = (self.numbers[first] >= 1900) & (self.numbers[first] <= 2100)
        reads_as_header = not (self.numeric[first] & ~years).any() and first + 1 < len(counts)
        recurs = self._recurs(first)[self.filled[first]]
        return first if reads_as_header and (recurs.all() or not recurs.any()) else 0

    def _is_fuller_header(self, row: int) -> bool:
        """Return whether a row is all words, over numbers and under a row that ends blank."""
        if row + 2 >= len(self.filled) or self.filled[row - 1, -1] or not self.valued[row].all():
            return False
        columns = self._number_columns(row)
        is_new = not (self.numeric[row].any() or self._recurs(row).any())
        return bool(is_new and columns.any() and self.filled[row + 1 :, -1].mean() > 0.5)

    def is_two_row_header(self, upper: int) -> bool:
        """Return whether this row and the next each name columns that the other lacks."""
        lower = upper + 1
        if upper < 0 or lower + 1 >= len(self.filled) or self.numeric[upper : lower + 1].any():
            return False
        above, below = self.valued[upper], self.valued[lower]
        covers = ((above | below) >= self.filled[lower + 1 :].any(axis=0)).all()
        names_numbers = (self._number_columns(lower) & below & ~above).any()
        return bool(covers and names_numbers and above.sum() > 1 and (above & ~below).any())

    def _number_columns(self, below: int) -> Bools:
        numeric, valued = self.numeric[below + 1 :].sum(0), self.valued[below + 1 :].sum(0)
        return (numeric > 0) & (numeric >= _NUMBER_SHARE * valued)

    def is_data(self, row: int) -> bool:
        """Return whether a row is clearly no header, as when its numbers are like those below."""
        columns = self._number_columns(row) & self.valued[row]
        own, rest = self.numbers[row, columns], self.numbers[row + 1 :, columns]
        if not len(own):
            # A label that recurs below, beside a sentence, names no column.
            again = (self.cells[row + 1 :] == self.cells[row]).sum(axis=0) * self.valued[row]
            lengths = np.array([len((cell or "").encode()) for cell in self.cells[row]])
            is_label = again >= _LABEL_REPEATS
            return bool(is_label.any() and (is_label | (lengths >= _SENTENCE_BYTES)).all())
        if np.isnan(own).any():
            return False
        if len(own) > 2 and len(set(np.diff(own))) == 1 and own[1] > own[0]:
            return False  # 0, 1, 2 or 2021, 2022, 2023 are names
        low, high = np.nanmin(rest, axis=0), np.nanmax(rest, axis=0)
        slack = np.maximum(high - low, 1)
        return bool(np.mean((own >= low - slack) & (own <= high + slack)) > 0.5)

    def is_units(self, row: int) -> bool:
        """Return whether a row has words above several columns of numbers, or only dashes."""
        if row + 1 >= len(self.filled):
            return False
        if (self.dashes[row] == self.filled[row]).all():
            return not (self.dashes[row + 1 :] == self.filled[row + 1 :]).all(axis=1).any()
        if self.numeric[row].any() or self._recurs(row).any():
            return False
        return bool(self.valued[row, self._number_columns(row)].sum() >= 2)
