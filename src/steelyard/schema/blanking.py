"""Blanking the cells that hold a code for a missing value, and reporting them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

from steelyard.core.findings import Finding, Severity
from steelyard.core.messages import Phrase, counted, listed, option, quoted
from steelyard.core.recipe import Codes, Column
from steelyard.schema.labels import as_labels

_COLUMNS_NAMED = 10  # the finding's `columns` has them all


def without_words(cells: pl.Series, codes: Sequence[float | str]) -> pl.Series:
    """Blank the cells that are spelled as one of the codes."""
    if not codes:
        return cells
    labels = as_labels(pl.Series([str(code) for code in codes])).drop_nulls().to_list()
    return _without(cells, as_labels(cells).is_in(labels))


def without_numbers(values: pl.Series, codes: Codes) -> pl.Series:
    """Blank the numbers that equal one of the codes, however they were spelled."""
    if not values.dtype.is_float():
        return values
    numbers = values.to_numpy()
    for code in codes:
        if not isinstance(code, str) and (is_code := numbers == code).any():
            values = _without(values, pl.Series(is_code))
    return values


def _without(cells: pl.Series, is_code: pl.Series) -> pl.Series:
    return cells.clear(len(cells)).zip_with(is_code.fill_null(False), cells)


@dataclass
class CodeTally:
    """The cells that held a code, in all the columns and batches of one table."""

    targets: set[str] = field(default_factory=set)
    _codes: dict[str, Codes] = field(default_factory=dict)
    _cells: dict[str, dict[int, int]] = field(default_factory=lambda: defaultdict(dict))

    def add(self, column: Column, first_row: int, cells: int) -> None:
        """Count a batch, which is known by its first row, so that a second reading adds nothing."""
        self._codes[column.name] = column.missing or ()
        self._cells[column.name][first_row] = cells

    def findings(self, source: str) -> list[Finding]:
        if not self._codes:
            return []
        names = sorted(self._codes, key=lambda name: (name not in self.targets, name))
        codes = dict.fromkeys(code for name in names for code in self._codes[name])
        values = ", ".join(quoted(code) if isinstance(code, str) else str(code) for code in codes)
        cells = sum(sum(counts.values()) for counts in self._cells.values())
        columns = listed(names, _COLUMNS_NAMED)
        none = option("missing", "none")
        message = Phrase(
            f"Took {values} to mean a missing value, in {counted(cells, 'cell')} of {source}: "
            f"{columns}. To read such values as they stand, add {none}.",
            f"已把 {values} 当作缺失值代码，涉及 {source} 的 {cells:,} 个单元格：{columns}。"
            f"如果它们是真实的取值，请加上 {none}。",
        )
        severity: Severity = "warning" if names[0] in self.targets else "note"
        return [Finding("missing-codes", message, tuple(names), severity)]
