"""`steelyard predict`."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from steelyard.errors import speaking
from steelyard.model.file import load_model
from steelyard.model.model import Model
from steelyard.phrase import Lang, Phrase, counted, quoted
from steelyard.recipe import DateOrder, DecimalMark
from steelyard.report.display import figure, printable
from steelyard.results.commands import PredictSummary
from steelyard.results.values import Progress
from steelyard.tables.atomic import require_writable, write_files
from steelyard.tables.reader import Data, read_table
from steelyard.tables.typed import ColumnReader
from steelyard.tables.writer import csv_text, output_form, table_bytes
from steelyard.workflows.options import PathLike, no_progress
from steelyard.workflows.result import Result


@dataclass(frozen=True, repr=False)
class PredictResult(Result[PredictSummary]):
    predictions: pl.DataFrame

    def to_dict(self) -> dict[str, object]:
        form = super().to_dict()
        if self.summary.out is None:
            added = len(self.summary.added_columns)
            form["predictions"] = pl.DataFrame(self.predictions.get_columns()[-added:]).to_dicts()
        return form

    def to_csv(self) -> str:
        return csv_text(self.predictions)

    def to_text(self) -> str:
        found = self.summary
        text = Phrase(f"Predicted {counted(found.rows, 'row')}.", f"已预测 {found.rows:,} 行。")
        if found.positive is not None:
            label, threshold = quoted(found.positive), figure(found.threshold)
            text += Phrase(
                f"The positive class is {label}, from probability {threshold} up.",
                f"正类为 {label}，阈值 {threshold}。",
            )
        if found.out:
            text += Phrase(f"Wrote {found.out}", f"已写出 {found.out}")
        return printable(text.say(self.lang))


def predict(
    model: Model | PathLike,
    data: Data,
    *,
    out: PathLike | None = None,
    force: bool = False,
    encoding: str | None = None,
    sheet: str | None = None,
    decimal: DecimalMark | None = None,
    dates: DateOrder | None = None,
    lang: Lang = "en",
    progress: Progress = no_progress,
) -> PredictResult:
    """The input's columns, then `prediction`, then `proba_<class>`: one row for each row."""
    with speaking(lang):
        path = None if out is None else Path(out).expanduser()
        progress(Phrase("Reading", "读取"), 0, 0)
        loaded = model if isinstance(model, Model) else load_model(model)
        table = read_table(data, encoding=encoding, sheet=sheet, expected=loaded.inputs)
        sources = [table.path, None if isinstance(model, Model) else Path(model).expanduser()]
        if path:
            output_form(path)
            require_writable([path], force=force, inputs=sources)

        progress(Phrase("Predicting", "预测"), 0, 0)
        reader = ColumnReader(table, decimal, dates)
        predictions = loaded.predict_table(reader)
        if path:
            progress(Phrase("Writing", "写出"), 0, 0)
            content = table_bytes(predictions, path, table.untyped)
            write_files({path: content}, force=force, inputs=sources)
    summary = PredictSummary(
        task=loaded.task,
        rows=len(table),
        positive=loaded.decision.positive_label,
        classes=list(loaded.classes) or None,
        threshold=loaded.decision.threshold,
        source=table.source,
        added_columns=predictions.columns[table.cells.width :],
        out=None if path is None else str(path),
        findings=[*table.findings, *reader.findings],
    )
    return PredictResult(summary, lang, predictions)
