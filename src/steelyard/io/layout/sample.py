"""Some rows of a grid, and what each of their cells looks like."""

import numpy as np
import polars as pl

from steelyard.core.arrays import Bools, Floats, Ints
from steelyard.io.cells import says_no_value, tidy, unguarded
from steelyard.io.numbers import numbers_if_any

_MOST_ROWS = 300  # a long preamble or footer, and enough more to see what each column holds
_MOST_CELLS = 200_000  # a wide table is judged on fewer rows, to bound the time
_FEWEST_ROWS = 25  # a few titles, the header and some data
_WIDTH_QUANTILE = 0.9  # the width of a full row, unmoved by a few that spill over
_FIGURE_SHARE = 0.9  # a column of numbers or dates may have a few slips
_FIGURES_A_WORD = 8  # distinct; fewer may be grades, beside which a word is one more
_DATE = r"^\d{1,4}[-/.年]\d{1,2}[-/.月]\d"
_RULE = r"^(?:[,;| ]+|[-=_*~+—─━:,;| ]{3,})$"


def rows_to_sample(grid: pl.DataFrame) -> int:
    return int(np.clip(_MOST_CELLS // grid.width, _FEWEST_ROWS, _MOST_ROWS))


class RowSample:
    """Rows that are not blank. Each array has a row for each of them, and the grid's columns."""

    def __init__(self, grid: pl.DataFrame, rows: Ints) -> None:
        def by_row(values: pl.Series) -> np.ndarray:
            return values.to_numpy().reshape(grid.width, len(rows)).T

        cells = unguarded(tidy(pl.concat(list(grid[rows].iter_columns()))))
        self.rows = rows
        self.cells = by_row(cells)
        self.lengths: Ints = by_row(cells.str.len_bytes().fill_null(0))
        self.filled: Bools = self.lengths > 0
        self.valued: Bools = ~by_row(says_no_value(cells))
        self.numbers: Floats = by_row(numbers_if_any(cells))
        self.numeric: Bools = ~np.isnan(self.numbers)
        self.figure: Bools = self.numeric | by_row(cells.str.contains(_DATE).fill_null(False))
        self.word: Bools = self.valued & ~self.figure
        # Ruled lines, and rows of nothing but separators.
        self.is_rule: Bools = by_row(cells.str.contains(_RULE).fill_null(True)).min(axis=1)
        self.counts: Ints = self.filled.sum(axis=1)
        self.extents: Ints = (self.filled * np.arange(1, grid.width + 1)).max(axis=1)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def full_count(self) -> int:
        """The cells that a full row has. Each cell has a vote, so many titles count for little."""
        weights = np.maximum(self.counts, 1)
        return int(
            np.quantile(self.counts, _WIDTH_QUANTILE, weights=weights, method="inverted_cdf")
        )

    def figure_columns(self, rows: slice | Ints) -> Bools:
        """Return whether each column holds numbers or dates in these rows."""
        figures, valued = self.figure[rows].sum(axis=0), self.valued[rows].sum(axis=0)
        found = (figures > 0) & (figures >= _FIGURE_SHARE * valued)
        # A few words among many distinct figures say "none", however many cells have them.
        for place in np.flatnonzero(~found & (figures >= _FIGURES_A_WORD)).tolist():
            cells = self.cells[rows, place]
            words, others = (set(cells[kind[rows, place]]) for kind in (self.word, self.figure))
            found[place] = len(others) >= _FIGURES_A_WORD * len(words)
        return found

    def occurs(self, row: int, others: slice) -> Bools:
        """Return, for each column, whether this row's cell is found in the other rows."""
        return (self.cells[others] == self.cells[row]).any(axis=0) & self.valued[row]

    def could_name_columns(self, row: int) -> bool:
        """Return whether a row has only words and years, as a header does."""
        years = (self.numbers[row] >= 1900) & (self.numbers[row] <= 2100)
        return not (self.figure[row] & ~years).any()
