"""The one path from tables to predictions, for a file of any length and for a few records."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict
from itertools import chain
from typing import Any, TypeAlias, Unpack

import numpy as np
import polars as pl

from steelyard.core.arrays import Ints
from steelyard.core.concurrency.parallel import THIS_THREAD, Workers
from steelyard.core.findings import Finding
from steelyard.core.messages import Lang, Phrase, option
from steelyard.core.options.shared import CellOptions, PredictOptions, ReadOptions
from steelyard.core.recipe import Column, sides_beside
from steelyard.core.values import to_json_form
from steelyard.io.frames import of_records
from steelyard.io.numbers import scale_of
from steelyard.io.reader import Data, read_batches
from steelyard.io.table import Source, Table
from steelyard.model.answers import Answered, Rows
from steelyard.model.extractor import Extractor, threshold_asked
from steelyard.model.file import AnyModel
from steelyard.model.limits import Limits
from steelyard.model.model import Model
from steelyard.model.request import Request
from steelyard.model.stream import AnswerStream
from steelyard.prediction.result import PredictSummary
from steelyard.schema.columns import ColumnReader

_BATCH_ROWS = 20_000  # enough to hide what a batch costs to start
_BATCH_CELLS = 2_000_000  # of inputs and probabilities; it bounds the memory of a wide table
_BATCH_WORK = 2e9  # so that a short file with an encoder still fills every core
_FEWEST_ROWS = 100  # of such a batch
_BATCH_TEXTS = 5000  # of an extractor, which divides them among the cores by their lengths
_LABELS_OFFERED = 200  # a longer drop-down is of no use


Emit: TypeAlias = Callable[[Table, list[pl.Series]], None]


def batches_for(model: AnyModel, data: Data, reading: ReadOptions) -> Iterator[Table]:
    if isinstance(model, Extractor):
        return read_batches(model.as_table(data), reading, expected=model.inputs, rows=_BATCH_TEXTS)
    rows = min(_BATCH_ROWS, _BATCH_CELLS // (len(model.classes) + len(model.columns)))
    rows = min(rows, max(int(_BATCH_WORK / model.work), _FEWEST_ROWS))
    return read_batches(model.as_table(data), reading, expected=model.inputs, rows=max(rows, 1))


def predict_tables(
    model: AnyModel,
    tables: Iterator[Table],
    reading: CellOptions,
    request: Request,
    emit: Emit,
    workers: Workers = THIS_THREAD,
    watch: Callable[[Rows, Answered], None] = lambda rows, found: None,
) -> PredictSummary:
    """Call `emit` with each batch and the columns to add to it, in order."""
    if isinstance(model, Extractor):
        return _extract(model, tables, threshold_asked(asdict(request)), emit, workers)
    stream = model.stream(request, workers)
    first = ColumnReader(next(tables), reading)
    for rows, found, added in stream.of(chain([first], map(first.following, tables))):
        emit(table := rows.table, added)
        watch(rows, found)
    threshold = model.decision.tuning.threshold if request.threshold is None else request.threshold
    return PredictSummary(
        task=model.task,
        rows=stream.rows,
        positive=model.decision.task.positive_label,
        classes=list(model.classes) or None,
        threshold=threshold,
        source=table.source,
        added_columns=[column.name for column in added],
        out=None,
        findings=[
            *table.findings,
            *first.all_findings,
            *stream.drift.findings(),
            *_moved(model, stream),
        ],
        coverage=request.coverage,
        top=request.top and min(request.top, stream.rows),
        overruled=stream.overruled,
        note=model.decision.why_overruled(request.threshold) if stream.overruled else None,
        counts=dict(zip(model.classes, stream.counts.tolist(), strict=True)) or None,
    )


def _moved(model: Model, stream: AnswerStream) -> list[Finding]:
    if not (model.out_of_fold and model.out_of_fold.has_moved(stream.counts, stream.rows)):
        return []
    shares = option("command", "shares")
    message = Phrase(
        "The mix of answers differs from the training rows', so counting them understates the "
        f"change. For the true shares, use {shares}.",
        f"各类答案的比例与训练行不同，直接计数会低估这种变化。要得到真实的占比，请使用 {shares}。",
    )
    return [Finding("mix-moved", message)]


def _extract(
    model: Extractor, tables: Iterator[Table], threshold: float | None, emit: Emit, workers: Workers
) -> PredictSummary:
    rows = 0
    for table in tables:
        emit(table, added := model.added_to(table, workers, threshold))
        rows += len(table)
    return PredictSummary(
        task=model.task,
        rows=rows,
        positive=None,
        classes=list(model.classes),
        threshold=model.decision.threshold if threshold is None else threshold,
        source=table.source,
        added_columns=[column.name for column in added],
        out=None,
        findings=list(table.findings),
    )


def predict_rows(
    model: AnyModel,
    rows: Sequence[Mapping[str, Any]],
    lang: Lang,
    **options: Unpack[PredictOptions],
) -> dict[str, Any]:
    """Return the JSON form of `predict` for a few records. Ranked ones have their `row`."""
    table = Table(of_records(rows, "rows"), Source("rows", "json"), np.arange(1, len(rows) + 1))
    request = Request.of(options, lang)
    records = list[dict[str, Any]]()

    def emit(table: Table, added: list[pl.Series]) -> None:
        records.extend(records_of(added, table.row_numbers if request.top else None))

    summary = predict_tables(model, iter([table]), options, request, emit)
    return to_json_form(summary, lang) | {"predictions": records}


def records_of(columns: Sequence[pl.Series], numbers: Ints | None) -> list[dict[str, Any]]:
    columns = columns if numbers is None else [pl.Series("row", numbers), *columns]
    names, values = [column.name for column in columns], [column.to_list() for column in columns]
    return [dict(zip(names, row, strict=True)) for row in zip(*values, strict=True)]


def describe_model(model: AnyModel) -> dict[str, Any]:
    """Return what a form for one row needs to know."""
    if isinstance(model, Extractor):
        return {
            "target": model.target,
            "task": model.task,
            "classes": list(model.classes),
            "columns": [_described(Column(model.text, "text"), (), None)],
            "threshold": model.decision.threshold,
            "ranges": False,
        }
    known = model.known_labels
    limits = {profile.column: profile.limits for profile in model.profiles}
    read = [*sides_beside(model.columns), *(column for column in model.columns if not column.of)]
    columns = [_described(c, known.get(c.name, ()), limits.get(c.name)) for c in read]
    classes = list(model.classes) or None
    return {
        "target": model.target,
        "task": model.task,
        "classes": classes,
        "columns": columns,
        "pairs": [list(pair.sources) for pair in model.pairs],
        "separator": model.decision.task.separator,
        "multiple": model.multiple,
        "scale": scale_of(model.multiple or ""),
        "positive": model.decision.task.positive_label,
        "threshold": model.decision.tuning.threshold,
        "ranges": model.ranges is not None,
    }


def _described(column: Column, labels: Sequence[str], limits: Limits | None) -> dict[str, Any]:
    """A number that is typed in its `unit` is to be multiplied by `scale`."""
    sign = (
        "" if column.multiple is None or column.multiple in (column.unit or "") else column.multiple
    )
    return {
        "name": column.name,
        "kind": column.kind,
        "optional": column.optional,
        "labels": [*filter(None, labels)][:_LABELS_OFFERED],
        "unit": sign + (column.unit or "") or None,
        "scale": scale_of(sign),
        "clock": column.clock,
        "low": limits and limits.low,
        "high": limits and limits.high,
    }
