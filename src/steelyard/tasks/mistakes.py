"""The rows that a model got most wrong, with the cells that a reader needs to see why."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from steelyard.core.arrays import Floats, Ints
from steelyard.core.tasks import Classification
from steelyard.evaluation.results import Mistake
from steelyard.io.cells import as_text
from steelyard.io.table import Table
from steelyard.metrics.predictions import Predictions
from steelyard.schema.target import Target
from steelyard.tasks.catalog import behaviour_of

# Enough rows to show a pattern, and few enough to read.
MISTAKES = 15
# More columns would not fit across the report's page.
CELLS_SHOWN = 5
# A few lines tell what a text is about, and keep the report small.
_CELL_CHARACTERS = 200


def worst_mistakes(
    table: Table, target: Target, rows: Predictions, columns: Sequence[str]
) -> list[Mistake]:
    """Return the widest misses, or the wrong answers that were most sure."""
    return [mistake for _, mistake in sized_mistakes(table, target, rows, columns)]


def sized_mistakes(
    table: Table, target: Target, rows: Predictions, columns: Sequence[str]
) -> list[tuple[float, Mistake]]:
    """Return the worst mistakes as (size, mistake) pairs, by which batches can be merged."""
    if rows.predicted is None:
        return []
    task = target.task
    behaviour = behaviour_of(task)
    wrong = np.flatnonzero(task.errors(rows.truth, rows.predicted))
    sizes = behaviour.mistake_sizes(rows.take(wrong))
    mistakes = []
    for worst in _largest(sizes):
        at = wrong[worst]
        row = int(target.rows[at])
        predicted = rows.predicted[at]
        is_a_class = isinstance(task, Classification) and predicted < rows.classes
        sure = float(rows.proba[at, predicted]) if is_a_class and rows.proba is not None else None
        cells = {name: excerpt(table.column(name), row) for name in columns[:CELLS_SHOWN]}
        number = int(table.row_numbers[row])
        truth = behaviour.shown(rows.truth[at])
        mistakes.append(
            (sizes[worst], Mistake(number, truth, behaviour.shown(predicted), sure, cells))
        )
    return mistakes


def _largest(sizes: Floats) -> Ints:
    """Return the places of the largest, the earlier first among equals, without sorting all."""
    least = np.partition(sizes, -MISTAKES)[-MISTAKES] if len(sizes) > MISTAKES else -np.inf
    places = np.flatnonzero(sizes >= least)
    return places[np.argsort(-sizes[places], kind="stable")[:MISTAKES]]


def excerpt(cells: pl.Series, row: int) -> str:
    cell = as_text(cells.slice(row, 1))[0] or ""
    return cell if len(cell) <= _CELL_CHARACTERS else cell[: _CELL_CHARACTERS - 1] + "…"
