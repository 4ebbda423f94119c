"""The rows that a model got most wrong, with the cells that a reader needs to see why."""

from collections.abc import Sequence

import polars as pl

from steelyard.evaluation.residuals import worst_rows
from steelyard.evaluation.results import NO_CLASS, Mistake
from steelyard.io.cells import as_text
from steelyard.io.table import Table
from steelyard.metrics.predictions import Predictions
from steelyard.schema.target import Target

MISTAKES, CELLS_SHOWN, _CELL_CHARACTERS = 15, 5, 200


def worst_mistakes(
    table: Table, target: Target, rows: Predictions, columns: Sequence[str]
) -> list[Mistake]:
    mistakes, classes = [], target.task.classes
    for at in worst_rows(rows, MISTAKES):
        row, truth, predicted = int(target.rows[at]), rows.truth[at], rows.answers[at]
        mistakes.append(
            Mistake(
                int(table.row_numbers[row]),
                classes[truth] if classes else float(truth),
                [*classes, NO_CLASS][predicted] if classes else float(predicted),
                None
                if rows.proba is None or predicted == len(classes)
                else float(rows.proba[at, predicted]),
                {name: excerpt(table.column(name), row) for name in columns[:CELLS_SHOWN]},
            )
        )
    return mistakes


def excerpt(cells: pl.Series, row: int) -> str:
    cell = as_text(cells.slice(row, 1))[0] or ""
    return cell if len(cell) <= _CELL_CHARACTERS else cell[: _CELL_CHARACTERS - 1] + "…"
