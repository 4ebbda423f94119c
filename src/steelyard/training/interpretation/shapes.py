"""How the answer moves with each important column, and a linear model's coefficients."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any

import numpy as np

from steelyard.core.arrays import Floats
from steelyard.core.recipe import Column
from steelyard.core.tasks import ABSENT
from steelyard.features.numbers import ScaledNumber
from steelyard.features.prepared import Categories
from steelyard.learners.predictors import Linear
from steelyard.model.model import Model
from steelyard.search.problem import Problem
from steelyard.training.result import Coefficient, ColumnImportance, ColumnShape, ShapeLine

_MOST_SHAPES = 6
_SHARES = np.linspace(0.02, 0.98, 13)  # further out, there are too few rows to trust the model
_MOST_LABELS = 10
_MOST_LINES = 5
_MOST_COEFFICIENTS = 2000


def column_shapes(
    model: Model, rows: Problem, importance: Sequence[ColumnImportance]
) -> list[ColumnShape]:
    """Return the partial dependence on the columns that matter most."""
    columns = {column.name: column for column in model.read_columns if not column.has_texts}
    names = (
        [column.name for column in importance if column.loss > 0]
        if model.inputs[1:]
        else model.inputs
    )
    chosen = [columns[name] for name in names if name in columns][:_MOST_SHAPES]
    return [shape for column in chosen if (shape := _shape(model, rows, column))]


def _shape(model: Model, rows: Problem, column: Column) -> ColumnShape | None:
    prepared: Any = rows.prepared[column.name]
    if isinstance(prepared, Categories):
        sizes = np.bincount(prepared.codes[rows.target.rows])
        commonest = np.argsort(-sizes, kind="stable")[:_MOST_LABELS]
        cells: list[Any] = [prepared.distinct[at] for at in commonest if sizes[at] > 1]
    else:
        numbers = prepared.reshape(len(prepared), -1)[rows.target.rows, 0]
        cells = np.unique(numbers := numbers[~np.isnan(numbers)]).tolist()
        if len(cells) > len(_SHARES):
            cells = np.unique(np.quantile(numbers, _SHARES, method="nearest")).tolist()
    if len(cells) < 2:
        return None
    answers = model.explainer.columns.shape(column, cells)
    task = model.decision.task
    drawn = np.sort(np.argsort(-np.ptp(answers, axis=0), kind="stable")[:_MOST_LINES])
    drawn = drawn if task.positive is None else np.array([task.positive])
    if column.kind == "category":
        order = np.argsort(-answers[:, drawn[0]], kind="stable")
        cells = [cells[at] for at in order]
        answers = answers[order]
    elif column.kind == "date":
        start = datetime(1970, 1, 1)
        cells = [f"{(start + timedelta(cell)).isoformat(timespec='seconds')}Z" for cell in cells]
    lines = [
        ShapeLine(task.classes[at] if task.classes else None, answers[:, at].tolist())
        for at in drawn
    ]
    return ColumnShape(column.name, column.kind, cells, lines)


def coefficients(model: Model, rows: Problem) -> list[Coefficient]:
    """Return those of a lone linear model, in its columns' own units. Texts' are left out."""
    (pipeline, *others), decision = model.pipelines, model.decision
    (share, linear), *more = pipeline.predictors
    if others or more or pipeline.features.after or not isinstance(linear, Linear):
        return []
    # A binary score is the second class's.
    sign = -1 if decision.task.positive == 0 else 1
    weights = sign * decision.scale * share * linear.weights
    found = list[tuple[float, str, str, Floats]]()
    intercept = sign * decision.calibrate(share * linear.bias.clip(ABSENT / 1000))
    for step, span in pipeline.features.spans():
        if step.reads not in ("text", "pair"):
            own = weights[span].copy()
            for at, number in _lines(step):
                own[at] /= number.unit
                intercept = intercept - own[at] * number.origin
            prepared: Any = rows.prepared[step.column]
            sizes = np.abs(weights[span]).max(axis=1, initial=0)
            found += zip(sizes, step.names(prepared), [step.column] * step.width, own, strict=True)
    if not any(pair[0] for pair in found):
        return []
    found.sort(key=lambda pair: -pair[0])
    listed = [Coefficient(column, name, values.tolist()) for _, name, column, values in found]
    return [Coefficient(None, None, intercept.tolist()), *listed[:_MOST_COEFFICIENTS]]


def _lines(step: Any) -> Iterator[tuple[int, ScaledNumber]]:
    """Yield the place of each feature of a step that is a number in other units."""
    at = 0
    for part in getattr(step, "parts", [step]):
        if isinstance(part, ScaledNumber) and part.above is None and not part.knots:
            yield at, part
        at += part.width
