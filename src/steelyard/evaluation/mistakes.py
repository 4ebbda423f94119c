"""The rows that a model got most wrong, with the cells that a reader needs to see why."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from steelyard.core.arrays import Floats, Ints
from steelyard.core.tasks import Classification, Multilabel, Regression
from steelyard.evaluation.results import NO_CLASS, Mistake
from steelyard.io.cells import as_text
from steelyard.io.table import Table
from steelyard.metrics import losses
from steelyard.metrics.predictions import Predictions
from steelyard.schema.target import Target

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
    task, names = target.task, [*target.task.classes, NO_CLASS]
    wrong, mistakes = np.flatnonzero(task.errors(rows.truth, rows.predicted)), []
    sizes = _sizes(rows.take(wrong))

    def show(answer: Any) -> str | float:
        if isinstance(task, Multilabel):
            return task.labels(answer[None])[0]
        return float(answer) if isinstance(task, Regression) else names[answer]

    for worst in _largest(sizes):
        at = wrong[worst]
        row, predicted = int(target.rows[at]), rows.predicted[at]
        is_a_class = isinstance(task, Classification) and predicted < rows.classes
        sure = float(rows.proba[at, predicted]) if is_a_class and rows.proba is not None else None
        cells = {name: excerpt(table.column(name), row) for name in columns[:CELLS_SHOWN]}
        number, truth = int(table.row_numbers[row]), show(rows.truth[at])
        mistakes.append((sizes[worst], Mistake(number, truth, show(predicted), sure, cells)))
    return mistakes


def _largest(sizes: Floats) -> Ints:
    """Return the places of the largest, the earlier first among equals, without sorting all."""
    least = np.partition(sizes, -MISTAKES)[-MISTAKES] if len(sizes) > MISTAKES else -np.inf
    places = np.flatnonzero(sizes >= least)
    return places[np.argsort(-sizes[places], kind="stable")[:MISTAKES]]


def _sizes(misses: Predictions) -> Floats:
    if isinstance(misses.task, Multilabel):
        claimed = misses.answers * 1.0 if misses.proba is None else misses.proba
        return (np.abs(claimed - misses.truth) * (misses.answers != misses.truth)).sum(axis=1)
    if not misses.is_ranked:
        return losses.absolute_error(misses)
    each, scores = np.arange(len(misses)), misses.class_scores
    return scores[each, misses.answers.clip(max=misses.classes - 1)] - scores[each, misses.truth]


def excerpt(cells: pl.Series, row: int) -> str:
    cell = as_text(cells.slice(row, 1))[0] or ""
    return cell if len(cell) <= _CELL_CHARACTERS else cell[: _CELL_CHARACTERS - 1] + "…"
