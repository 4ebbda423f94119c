"""`steelyard predict`."""

from dataclasses import dataclass
from typing import Any, Unpack

import polars as pl
from msgspec import structs

from steelyard.core.display import figure, printable
from steelyard.core.keywords import ReadOptions, public
from steelyard.core.messages import Lang, Phrase, counted, quoted
from steelyard.core.options import PathLike
from steelyard.core.result import Result
from steelyard.core.values import Progress, no_progress
from steelyard.core.workers import workers_for
from steelyard.io.output import EachBatch, and_wrote, table_output
from steelyard.io.reader import Data, path_of
from steelyard.io.table import Table
from steelyard.model.file import as_model
from steelyard.model.model import Model
from steelyard.prediction.predict import batches_for, predict_tables, records_of
from steelyard.prediction.result import PredictSummary


@dataclass(frozen=True, repr=False)
class PredictResult(Result[PredictSummary]):
    """What `predict` returns."""

    predictions: pl.DataFrame | None  # unless the rows went to `out` or `each_batch`

    def to_dict(self) -> dict[str, object]:
        form = super().to_dict()
        if self.predictions is not None:
            added = len(self.summary.added_columns)
            form["predictions"] = records_of(self.predictions.get_columns()[-added:])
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
    """Add a model's predictions to a table, one row for each row.

    Parameters
    ----------
    model
        A model, or the path of a `model.steelyard`.
    data
        A path, "sample:NAME", or a Polars, pandas or Arrow table with the model's inputs.
    out
        A .csv, .tsv, .xlsx, .parquet or .jsonl file to write. The rows are then not kept in
        memory, so the table may be of any length.
    each_batch
        A function to call with the rows, a Polars table at a time, in place of keeping them.
    **reading
        How to read the file: `encoding` and the like.

    Returns
    -------
    PredictResult
        `.predictions` has the table's columns, then `prediction`, then `proba_<class>` for each
        class. `.findings` tells of labels that the model never saw and columns that have drifted.

    Examples
    --------
    >>> model = steelyard.fit("sample:iris", "target").model
    >>> steelyard.predict(model, "sample:iris").added_columns
    ['prediction', 'proba_setosa', 'proba_versicolor', 'proba_virginica']
    """
    progress(Phrase("Reading", "读取"), 0, 0)
    loaded, sources = as_model(model), [path_of(data), path_of(model)]
    with (
        table_output(out, each_batch, force=force, inputs=sources) as output,
        workers_for(cluster, jobs) as workers,
    ):

        def emit(table: Table, added: list[pl.Series]) -> None:
            output.add(table, added)
            progress(Phrase("Predicting", "预测"), output.rows, 0)

        summary = predict_tables(loaded, batches_for(loaded, data, reading), reading, emit, workers)
    summary = structs.replace(summary, out=None if out is None else str(out))
    return PredictResult(summary, lang, output.table)
