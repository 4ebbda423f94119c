"""`steelyard predict`."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain
from typing import Any, Unpack

import numpy as np
import polars as pl

from steelyard.core.display import figure, printable
from steelyard.core.findings import Finding
from steelyard.core.keywords import CellOptions, ReadOptions, public
from steelyard.core.messages import Lang, Phrase, counted, quoted
from steelyard.core.options import PathLike, require_between
from steelyard.core.parallel import in_order
from steelyard.core.result import Result
from steelyard.core.values import Progress, no_progress, to_json_form
from steelyard.core.workers import workers_for
from steelyard.features.categories import OneHot, TargetMeans
from steelyard.io.frames import of_records
from steelyard.io.output import EachBatch, and_wrote, table_output
from steelyard.io.reader import Data, path_of, read_batches
from steelyard.io.table import Source, Table
from steelyard.model.file import as_model
from steelyard.model.model import Model
from steelyard.prediction.result import PredictSummary
from steelyard.schema.columns import ColumnReader
from steelyard.schema.inputs import read_by_schema

_BATCH_ROWS, _BATCH_CELLS = 20_000, 2_000_000
_LABELS_OFFERED = 200


@dataclass(frozen=True, repr=False)
class PredictResult(Result[PredictSummary]):
    predictions: pl.DataFrame | None  # unless the rows went to `out` or `each_batch`

    def to_dict(self) -> dict[str, object]:
        form = super().to_dict()
        if self.predictions is not None:
            added = len(self.summary.added_columns)
            form["predictions"] = pl.DataFrame(self.predictions.get_columns()[-added:]).to_dicts()
        return form

    def to_text(self) -> str:
        found = self.summary
        text = Phrase(f"Predicted {counted(found.rows, 'row')}.", f"已预测 {found.rows:,} 行。")
        if found.positive is not None:
            label, threshold = quoted(found.positive), figure(found.threshold)
            text += Phrase(
                f"The positive class is {label}, from probability {threshold} up.",
                f"正类为 {label}，阈值 {threshold}。",
            )
        return printable(and_wrote(text, found.out).say(self.lang))


@public
def predict(
    model: Model | PathLike,
    data: Data,
    *,
    out: PathLike | None = None,
    each_batch: EachBatch | None = None,
    jobs: int | None = None,
    cluster: Any = None,
    force: bool = False,
    lang: Lang = "en",
    progress: Progress = no_progress,
    **reading: Unpack[ReadOptions],
) -> PredictResult:
    """The input's columns, then `prediction`, then `proba_<class>`: one row for each row."""
    with ExitStack() as stack:
        require_between("jobs", jobs, 1, 1024)
        progress(Phrase("Reading", "读取"), 0, 0)
        loaded = as_model(model)
        sources = [path_of(data), path_of(model)]
        output = stack.enter_context(table_output(out, each_batch, force=force, inputs=sources))
        workers = stack.enter_context(workers_for(cluster, jobs))
        rows = max(min(_BATCH_ROWS, _BATCH_CELLS // len((*loaded.classes, *loaded.columns))), 1)
        batches = read_batches(data, reading, expected=loaded.inputs, rows=rows)
        first = ColumnReader(next(batches), reading)
        readers = chain([first], map(first.following, batches))
        work = ((each.table, read_by_schema(each, loaded.columns)) for each in readers)
        surprises = None
        for table, (predicted, proba, more) in in_order(workers, loaded, Model.answer, work):
            output.add(table, loaded.columns_for(table, predicted, proba))
            surprises = surprises + more if surprises else more
            progress(Phrase("Predicting", "预测"), output.rows, 0)
    findings = [*table.findings, *first.findings, *(surprises or more).findings(loaded.profiles)]
    summary = _summary(loaded, table.source, output.rows, output.added, out, findings)
    return PredictResult(summary, lang, output.table)


def predict_rows(
    model: Model,
    rows: Sequence[Mapping[str, Any]],
    *,
    lang: Lang = "en",
    **reading: Unpack[CellOptions],
) -> dict[str, Any]:
    """The `--json` form of `predict` for a few records, with no threads and no batches."""
    numbers = np.arange(1, len(rows) + 1)
    table = Table(of_records(rows, "rows"), Source("rows", "json"), numbers)
    reader = ColumnReader(table, reading)
    predicted, proba, surprises = model.answer(read_by_schema(reader, model.columns))
    added = model.columns_for(table, predicted, proba)
    names, findings = [each.name for each in added], surprises.findings(model.profiles)
    summary = _summary(model, table.source, len(rows), names, None, reader.findings + findings)
    records = [
        dict(zip(names, row, strict=True))
        for row in zip(*(c.to_list() for c in added), strict=True)
    ]
    return to_json_form(summary, lang) | {"predictions": records}


def _summary(
    model: Model,
    source: Source,
    rows: int,
    added: list[str],
    out: PathLike | None,
    findings: list[Finding],
) -> PredictSummary:
    return PredictSummary(
        task=model.task,
        rows=rows,
        positive=model.decision.positive_label,
        classes=list(model.classes) or None,
        threshold=model.decision.threshold,
        source=source,
        added_columns=added,
        out=None if out is None else str(out),
        findings=findings,
    )


def describe_model(model: Model) -> dict[str, Any]:
    """What a form for one row needs to know."""
    steps = (step for each in model.pipelines for step in each.features.steps)
    labels = {step.column: step.known for step in steps if isinstance(step, OneHot | TargetMeans)}
    columns = [
        {
            "name": each.name,
            "kind": each.kind,
            "labels": [*filter(None, labels.get(each.name, ()))][:_LABELS_OFFERED],
        }
        for each in model.columns
    ]
    classes = list(model.classes) or None
    return {"target": model.target, "task": model.task, "classes": classes, "columns": columns}
