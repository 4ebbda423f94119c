"""The one path from tables to predictions, for a file of any length and for a few records."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, Unpack

import numpy as np
import polars as pl

from steelyard.core.keywords import CellOptions, ReadOptions
from steelyard.core.messages import Lang
from steelyard.core.parallel import THIS_THREAD, Workers, in_order
from steelyard.core.values import to_json_form
from steelyard.io.frames import of_records
from steelyard.io.reader import Data, read_batches
from steelyard.io.table import Source, Table
from steelyard.model.drift import DriftReport
from steelyard.model.model import Model
from steelyard.prediction.result import PredictSummary
from steelyard.schema.columns import ColumnReader

_BATCH_ROWS = 20_000  # enough to hide what a batch costs to start
_BATCH_CELLS = 2_000_000  # of inputs and probabilities; it bounds the memory of a wide table
_BATCH_WORK = 2e9  # so that a short file with an encoder still fills every core
_FEWEST_ROWS = 100  # of such a batch
_LABELS_OFFERED = 200  # a longer drop-down is of no use


def batches_for(model: Model, data: Data, reading: ReadOptions) -> Iterator[Table]:
    rows = min(_BATCH_ROWS, _BATCH_CELLS // (len(model.classes) + len(model.columns)))
    rows = min(rows, max(int(_BATCH_WORK / model.work), _FEWEST_ROWS))
    return read_batches(data, reading, expected=model.inputs, rows=max(rows, 1))


def predict_tables(
    model: Model,
    tables: Iterator[Table],
    reading: CellOptions,
    emit: Callable[[Table, list[pl.Series]], None],
    workers: Workers = THIS_THREAD,
) -> PredictSummary:
    """Call `emit` with each batch and the columns to add to it, in order."""
    first = ColumnReader(next(tables), reading)
    readers = chain([first], map(first.following, tables))
    work = ((each.table, model.read(each)) for each in readers)
    rows, drift = 0, DriftReport()
    for table, output in in_order(workers, model, Model.run, work):
        added = output.require_finite(table).columns(beside=table.cells.columns)
        emit(table, added)
        rows, drift = rows + len(table), drift + output.drift.numbered(table.row_numbers)
    return PredictSummary(
        task=model.task,
        rows=rows,
        positive=model.decision.task.positive_label,
        classes=list(model.classes) or None,
        threshold=model.decision.threshold,
        source=table.source,
        added_columns=[column.name for column in added],
        out=None,
        findings=[*table.findings, *first.all_findings, *drift.findings()],
    )


def predict_rows(
    model: Model, rows: Sequence[Mapping[str, Any]], lang: Lang, **reading: Unpack[CellOptions]
) -> dict[str, Any]:
    """Return the JSON form of `predict` for a few records."""
    table = Table(of_records(rows, "rows"), Source("rows", "json"), np.arange(1, len(rows) + 1))
    added: list[pl.Series] = []
    summary = predict_tables(model, iter([table]), reading, lambda _, new: added.extend(new))
    return to_json_form(summary, lang) | {"predictions": records_of(added)}


def records_of(columns: Sequence[pl.Series]) -> list[dict[str, Any]]:
    names, values = [each.name for each in columns], [each.to_list() for each in columns]
    return [dict(zip(names, row, strict=True)) for row in zip(*values, strict=True)]


def describe_model(model: Model) -> dict[str, Any]:
    """Return what a form for one row needs to know."""
    known = model.known_labels
    columns = [
        {
            "name": each.name,
            "kind": each.kind,
            "labels": [*filter(None, known.get(each.name, ()))][:_LABELS_OFFERED],
        }
        for each in model.columns
    ]
    classes = list(model.classes) or None
    return {"target": model.target, "task": model.task, "classes": classes, "columns": columns}
