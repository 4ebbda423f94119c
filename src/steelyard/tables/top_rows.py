"""Telling a header from the titles above it, the units under it, and data."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from steelyard.arrays import Bools, Floats, Ints
from steelyard.tables.cells import says_no_value, tidy
from steelyard.tables.numbers import numbers_if_any
from steelyard.tables.table import loosely

_MOST_TITLE_ROWS = 20


class TopRows:
    """The first rows that are not blank, and which of their cells are numbers."""

    def __init__(self, grid: pl.DataFrame, rows: Ints) -> None:
        shape = (grid.width, len(rows))
        cells = tidy(pl.concat(list(grid[rows].iter_columns())))
        self.cells = cells.to_numpy().reshape(shape).T
        self.filled: Bools = cells.is_not_null().to_numpy().reshape(shape).T
        self.valued: Bools = ~says_no_value(cells).to_numpy().reshape(shape).T
        self.dashes: Bools = (cells == "-").fill_null(False).to_numpy().reshape(shape).T
        self.numbers: Floats = numbers_if_any(cells).to_numpy().reshape(shape).T
        self.numeric: Bools = ~np.isnan(self.numbers)

    def row_naming(self, expected: Sequence[str]) -> int | None:
        wanted = {loosely(name) for name in expected}
        found = [
            len(wanted & {loosely(c or "") for c in row}) for row in self.cells[:_MOST_TITLE_ROWS]
        ]
        return int(np.argmax(found)) if any(found) else None

    def _recurs(self, row: int) -> Bools:
        """Per column: whether this row's cell is found again below."""
        return (self.cells[row + 1 :] == self.cells[row]).any(axis=0) & self.valued[row]

    def count_titles(self) -> int:
        """Rows that fill half the table's width at most, above one that reads as a header."""
        counts = self.filled.sum(axis=1)
        width = np.quantile(counts, 0.9, method="higher")
        first = int(np.argmax(counts > width / 2))
        # Data frames are saved with no name over their index.
        if first > _MOST_TITLE_ROWS or (width == 2 and not self.filled[0, 0] and self.filled[1, 0]):
            return 0
        years = (self.numbers[first] >= 1900) & (self.numbers[first] <= 2100)
        reads_as_header = not (self.numeric[first] & ~years).any() and first + 1 < len(counts)
        recurs = self._recurs(first)[self.filled[first]]
        return first if reads_as_header and (recurs.all() or not recurs.any()) else 0

    def _number_columns(self, below: int) -> Bools:
        numeric, valued = self.numeric[below + 1 :].sum(0), self.valued[below + 1 :].sum(0)
        return (numeric > 0) & (numeric >= 0.9 * valued)

    def is_data(self, row: int) -> bool:
        """Clear evidence against a header: every column of numbers has one like them on top."""
        columns = self._number_columns(row) & self.valued[row]
        own, rest = self.numbers[row, columns], self.numbers[row + 1 :, columns]
        if not len(own) or np.isnan(own).any():
            return False
        if len(own) > 2 and len(set(np.diff(own))) == 1 and own[1] > own[0]:
            return False  # 0, 1, 2 or 2021, 2022, 2023 are names
        low, high = np.nanmin(rest, axis=0), np.nanmax(rest, axis=0)
        slack = np.maximum(high - low, 1)
        return bool(np.mean((own >= low - slack) & (own <= high + slack)) > 0.5)

    def is_units(self, row: int) -> bool:
        """A second header row: words above the numbers of several columns, or only dashes."""
        if row + 1 >= len(self.filled):
            return False
        columns = self._number_columns(row)
        if columns.sum() < 2 or self.numeric[row].any() or self._recurs(row).any():
            return False
        only_dashes = (self.dashes[row] == self.filled[row]).all() and not self.filled[row].all()
        return bool(only_dashes or self.valued[row, columns].sum() >= 2)
