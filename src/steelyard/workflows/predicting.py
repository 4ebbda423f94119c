"""`steelyard predict`."""

from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain

import polars as pl

from steelyard.errors import speaking
from steelyard.model.file import as_model
from steelyard.model.model import Model
from steelyard.phrase import Lang, Phrase, counted, quoted
from steelyard.recipe import DateOrder, DecimalMark
from steelyard.report.display import figure, printable
from steelyard.results.commands import PredictSummary
from steelyard.results.values import Progress, no_progress
from steelyard.search.executor import in_order, local_threads
from steelyard.tables.inputs import read_by_schema
from steelyard.tables.reader import Data, path_of, read_batches
from steelyard.tables.typed import ColumnReader
from steelyard.workflows.options import PathLike, require_between
from steelyard.workflows.result import Result
from steelyard.workflows.table_output import EachBatch, and_wrote, table_output

_BATCH_ROWS, _BATCH_CELLS = 20_000, 2_000_000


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


def predict(
    model: Model | PathLike,
    data: Data,
    *,
    out: PathLike | None = None,
    each_batch: EachBatch | None = None,
    jobs: int | None = None,
    force: bool = False,
    encoding: str | None = None,
    sheet: str | None = None,
    decimal: DecimalMark | None = None,
    dates: DateOrder | None = None,
    lang: Lang = "en",
    progress: Progress = no_progress,
) -> PredictResult:
    """The input's columns, then `prediction`, then `proba_<class>`: one row for each row."""
    with speaking(lang), ExitStack() as stack:
        require_between("jobs", jobs, 1, 1024)
        progress(Phrase("Reading", "读取"), 0, 0)
        loaded = as_model(model)
        sources = [path_of(data), path_of(model)]
        output = stack.enter_context(table_output(out, each_batch, force=force, inputs=sources))
        workers = stack.enter_context(local_threads(jobs))
        rows = max(min(_BATCH_ROWS, _BATCH_CELLS // len((*loaded.classes, *loaded.columns))), 1)
        batches = read_batches(
            data, encoding=encoding, sheet=sheet, expected=loaded.inputs, rows=rows
        )
        first = ColumnReader(next(batches), decimal, dates)
        readers = chain([first], map(first.following, batches))
        work = ((each.table, read_by_schema(each, loaded.columns)) for each in readers)
        surprises = None
        for table, (predicted, proba, more) in in_order(workers, loaded, Model.answer, work):
            output.add(table, loaded.columns_for(table, predicted, proba))
            surprises = surprises + more if surprises else more
            progress(Phrase("Predicting", "预测"), output.rows, 0)
    summary = PredictSummary(
        task=loaded.task,
        rows=output.rows,
        positive=loaded.decision.positive_label,
        classes=list(loaded.classes) or None,
        threshold=loaded.decision.threshold,
        source=table.source,
        added_columns=output.added,
        out=None if out is None else str(out),
        findings=[*table.findings, *first.findings, *(surprises or more).findings(loaded.profiles)],
    )
    return PredictResult(summary, lang, output.table)
