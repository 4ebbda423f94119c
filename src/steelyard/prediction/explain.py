"""`explain`: the effects on every row of a table, or one row in full."""

from collections.abc import Iterator

import numpy as np
from msgspec import structs

from steelyard.core.concurrency.parallel import THIS_THREAD, Workers
from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase
from steelyard.core.options.shared import CellOptions
from steelyard.io.table import Table
from steelyard.model.answers import Answered, Rows
from steelyard.model.explanation.explainer import Explanation
from steelyard.model.explanation.reasons import reasons_for
from steelyard.model.model import Model
from steelyard.model.request import Request
from steelyard.prediction.predict import Emit, predict_tables
from steelyard.prediction.result import (
    Effect,
    ExplainedText,
    ExplainSummary,
    RowExplanation,
    Segment,
)

_REASONS = 3


def explain_tables(
    model: Model,
    tables: Iterator[Table],
    reading: CellOptions,
    request: Request,
    emit: Emit,
    workers: Workers = THIS_THREAD,
) -> ExplainSummary:
    """Call `emit` as `predict_tables` does. Of a lone row, the summary holds the explanation."""
    sums = np.zeros(len(model.names))
    count = 0
    first = list[RowExplanation]()

    def watch(rows: Rows, found: Answered) -> None:
        nonlocal sums, count
        assert found.explanation is not None
        if not count and len(rows.table) == 1:
            first.append(_in_full(model, rows, found, found.explanation))
        sums, count = sums + np.abs(found.explanation.effects).sum(axis=0), count + len(rows.table)

    summary = predict_tables(model, tables, reading, request, emit, workers, watch)
    order = np.argsort(-sums, kind="stable")
    effects = [column for column in summary.added_columns if column.startswith("effect_")]
    return ExplainSummary(
        **structs.asdict(summary),
        exact=model.explainer.columns.is_exact,
        effect_columns=dict(zip(model.names, effects, strict=True)),
        mean_effects={model.names[at]: float(sums[at] / count) for at in order},
        explanation=first[0] if count == 1 else None,
    )


def only_row(tables: Iterator[Table], row: int) -> Iterator[Table]:
    """Yield the row of this number, as a spreadsheet shows it."""
    numbers = []
    for table in tables:
        if len(places := np.flatnonzero(table.row_numbers == row)):
            yield table.take(places)
            return
        numbers += table.row_numbers[[0, -1]].tolist()
    name = table.source.name
    low = numbers[0]
    high = numbers[-1]
    raise InputError(
        Phrase(f"{name} has no data in row {row}.", f"{name} 的第 {row} 行没有数据。"),
        hint=Phrase(
            f"Rows are numbered as a spreadsheet shows them: here, from {low:,} to {high:,}.",
            f"行号与电子表格中显示的一致：这里是第 {low:,} 到 {high:,} 行。",
        ),
    )


def _in_full(model: Model, rows: Rows, found: Answered, explanation: Explanation) -> RowExplanation:
    cells = rows.written(model.columns)
    predicted = found.output.task.labels(found.output.predicted)[0]
    effects = map(
        Effect, cells, (cell[0] for cell in cells.values()), explanation.effects[0].tolist()
    )
    return RowExplanation(
        row=int(rows.table.row_numbers[0]),
        target=model.target,
        prediction=str(predicted) if model.classes else float(predicted),
        explained=model.classes[explanation.explained[0]] if model.classes else None,
        baseline=float(explanation.baseline[0]),
        answer=float(explanation.answer[0]),
        effects=sorted(effects, key=lambda effect: -abs(effect.effect)),
        texts=[
            ExplainedText(
                name,
                _segments(explanation, name),
                explanation.words(name, 0, 1),
                explanation.words(name, 0, -1),
            )
            for name in explanation.pieces
        ],
        reasons=next(reasons_for(model, explanation, cells, _REASONS)),
    )


def _segments(found: Explanation, column: str) -> list[Segment]:
    text = found.texts[column][0]
    segments = []
    done = 0
    for piece in found.pieces[column][0]:
        segments += [Segment(text[done : piece.start], None)]
        segments += [Segment(text[piece.start : (done := piece.end)], piece.effect)]
    return [segment for segment in (*segments, Segment(text[done:], None)) if segment.text]
