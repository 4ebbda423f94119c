"""`steelyard predict`."""

from dataclasses import dataclass
from typing import Any, Unpack

from msgspec import structs

from steelyard.api.table_result import TableResult, collecting
from steelyard.core.concurrency.workers import workers_for
from steelyard.core.display import printable
from steelyard.core.messages import Lang, Phrase
from steelyard.core.options.checks import PathLike
from steelyard.core.options.declaring import public
from steelyard.core.options.shared import PredictOptions
from steelyard.core.values import Progress, no_progress
from steelyard.io.output import EachBatch, and_wrote
from steelyard.io.reader import Data, path_of
from steelyard.model.file import AnyModel, as_any_model
from steelyard.model.request import Request
from steelyard.prediction.predict import batches_for, predict_tables
from steelyard.prediction.result import PredictSummary
from steelyard.report.explanation import predict_text


@dataclass(frozen=True, repr=False)
class PredictResult(TableResult[PredictSummary]):
    """What `predict` returns."""

    def to_text(self) -> str:
        return printable(and_wrote(predict_text(self.summary), self.summary.out).say(self.lang))


@public
def predict(
    model: AnyModel | PathLike,
    data: Data,
    *,
    out: PathLike | None = None,
    each_batch: EachBatch | None = None,
    jobs: int | None = None,
    cluster: Any = None,
    force: bool = False,
    lang: Lang = "en",
    progress: Progress = no_progress,
    **options: Unpack[PredictOptions],
) -> PredictResult:
    """Add a model's predictions to a table, one row for each row.

    Parameters
    ----------
    model
        A model, or the path of a `model.steelyard`.
    data
        A path, "sample:NAME", or a Polars, pandas or Arrow table with the model's inputs; a
        dict or a list of dicts; or, if the model has one input, a list or a Series.
    out
        A .csv, .tsv, .xlsx, .parquet or .jsonl file to write. The rows are then not kept in
        memory, so the table may be of any length.
    each_batch
        A function to call with the rows, a Polars table at a time, in place of keeping them.
    **options
        What to add, such as `coverage` and `reasons`, and how to read the file.

    Returns
    -------
    PredictResult
        `.predictions` has the table's columns, then `prediction`, then `proba_<class>` for each
        class (or an extractor's fields), and what else was asked for.
        `.to_pandas()` gives the same with the index of
        a pandas table. `.findings` tells of unseen labels and of columns that have drifted.

    Examples
    --------
    >>> model = steelyard.fit("sample:iris", "target").model
    >>> steelyard.predict(model, "sample:iris").added_columns
    ['prediction', 'proba_setosa', 'proba_versicolor', 'proba_virginica']
    """
    progress(Phrase("Reading", "读取"), 0, 0)
    loaded = as_any_model(model)
    sources = [path_of(data), path_of(model)]
    request = Request.of(options, lang)
    stage = Phrase("Predicting", "预测")
    with (
        collecting(data, out, each_batch, progress, stage, force=force, inputs=sources) as rows,
        workers_for(cluster, jobs) as workers,
    ):
        tables = batches_for(loaded, data, options)
        summary = predict_tables(loaded, tables, options, request, rows.emit, workers)
    summary = structs.replace(summary, out=None if out is None else str(out))
    return PredictResult(summary, lang, *TableResult.fields_of(rows))
