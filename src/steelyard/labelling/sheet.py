"""The sheet of rows to label. It is read back, so its columns and its reasons must not change."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import polars as pl

from steelyard.core.arrays import Ints
from steelyard.core.messages import Lang, Phrase
from steelyard.io.table import Table, free_names

Why = Literal["uncertain", "uncovered", "random"]

_OWN_COLUMNS = ["row", "suggested", "why"]
REASONS: dict[Why, Phrase] = {
    "uncertain": Phrase("the model is unsure", "模型拿不准"),
    "uncovered": Phrase("unlike any labelled row", "与已标注的行都不像"),
    "random": Phrase("random, for a fair test", "随机抽取，用于公正的测试"),
}


def own_columns(table: Table) -> list[str]:
    """Return the names of `row`, `suggested` and `why` beside this table's columns."""
    return free_names(_OWN_COLUMNS, table.cells.columns)


@dataclass(frozen=True)
class Suggestions:
    """The rows to label next."""

    numbers: Ints  # as a spreadsheet numbers them
    cells: pl.DataFrame  # with the empty label column last, so that the guess stands beside it
    guesses: pl.Series
    reasons: Sequence[Why]

    @classmethod
    def of(
        cls, table: Table, target: str, rows: Ints, guesses: pl.Series, reasons: Sequence[Why]
    ) -> "Suggestions":
        inputs = [column.gather(rows) for column in table.cells if column.name != target]
        cells = pl.DataFrame([*inputs, pl.Series(target, [None] * len(rows), pl.String)])
        return cls(table.row_numbers[rows], cells, guesses, reasons)

    def to_dicts(self, lang: Lang) -> list[dict[str, Any]]:
        return pl.DataFrame(self._own_columns(_OWN_COLUMNS, lang)).to_dicts()

    def to_sheet(self, lang: Lang) -> pl.DataFrame:
        row, *others = self._own_columns(free_names(_OWN_COLUMNS, self.cells.columns), lang)
        return pl.DataFrame([row, *self.cells, *others])

    def _own_columns(self, names: Sequence[str], lang: Lang) -> list[pl.Series]:
        reasons = pl.Series([REASONS[why].say(lang) for why in self.reasons], dtype=pl.String)
        return [*map(pl.Series.alias, (pl.Series(self.numbers), self.guesses, reasons), names)]
