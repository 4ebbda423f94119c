"""The sheet of rows to label. It is read back, so its columns and its reasons must not change."""

from collections.abc import Sequence
from typing import Literal

import polars as pl

from steelyard.core.arrays import Ints
from steelyard.core.messages import Lang, Phrase
from steelyard.io.table import Table, free_names

Why = Literal["uncertain", "uncovered", "random"]

REASONS: dict[Why, Phrase] = {
    "uncertain": Phrase("the model is unsure", "模型拿不准"),
    "uncovered": Phrase("unlike any labelled row", "与已标注的行都不像"),
    "random": Phrase("random, for a fair test", "随机抽取，用于公正的测试"),
}


def own_columns(table: Table) -> list[str]:
    """Return the names of `row`, `suggested` and `why` beside this table's columns."""
    return free_names(["row", "suggested", "why"], table.cells.columns)


def sheet_of(
    table: Table, target: str, rows: Ints, guesses: pl.Series, reasons: Sequence[Why], lang: Lang
) -> pl.DataFrame:
    """The empty label column comes last of the cells, so that the guess stands beside it."""
    row, suggested, why = own_columns(table)
    cells = [each.gather(rows) for each in table.cells if each.name != target]
    return pl.DataFrame(
        [
            pl.Series(row, table.row_numbers[rows]),
            *cells,
            pl.Series(target, [None] * len(rows), pl.String),
            guesses.alias(suggested),
            pl.Series(why, [REASONS[each].say(lang) for each in reasons], pl.String),
        ]
    )
