"""`steelyard explain`."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Unpack

from msgspec import structs

from steelyard.api.reported import in_a_frame
from steelyard.api.table_result import TableResult, collecting
from steelyard.core.concurrency.workers import workers_for
from steelyard.core.errors import InputError
from steelyard.core.files.atomic import require_closed, write_files
from steelyard.core.messages import Lang, Phrase, remedy
from steelyard.core.options.checks import PathLike, require_between
from steelyard.core.options.declaring import public
from steelyard.core.options.shared import PredictOptions
from steelyard.core.values import Progress, no_progress
from steelyard.io.output import EachBatch
from steelyard.io.reader import Data, path_of
from steelyard.model.file import as_model
from steelyard.model.model import Model
from steelyard.model.request import Request
from steelyard.prediction.explain import explain_tables, only_row
from steelyard.prediction.predict import batches_for
from steelyard.prediction.result import ExplainSummary
from steelyard.report.charts.drawing import Chart
from steelyard.report.charts.effects import explain_charts
from steelyard.report.explanation import explain_page, explain_text

_LAST_ROW = 10**12


@dataclass(frozen=True, repr=False)
class ExplainResult(TableResult[ExplainSummary]):
    """What `explain` returns. In a notebook it shows its page."""

    @cached_property
    def charts(self) -> dict[str, Chart]:
        return explain_charts(self.summary, self.lang)

    def to_text(self) -> str:
        return explain_text(self.summary, self.lang)

    def to_html(self) -> str:
        """Return a page that needs no network: one row's waterfall, or the first rows of many."""
        return explain_page(
            self.summary, self.predictions, self.row_numbers, self.charts, self.lang
        )

    def _repr_html_(self) -> str:
        return in_a_frame(self.to_html())


@public
def explain(
    model: Model | PathLike,
    data: Data,
    *,
    row: int | None = None,
    out: PathLike | None = None,
    each_batch: EachBatch | None = None,
    jobs: int | None = None,
    cluster: Any = None,
    force: bool = False,
    lang: Lang = "en",
    progress: Progress = no_progress,
    **options: Unpack[PredictOptions],
) -> ExplainResult:
    """Give each column's effect on each row's answer, and the words of a text that push each way.

    An effect shows what the model relies on. It is not a cause.

    Parameters
    ----------
    model
        A model, or the path of a `model.steelyard`.
    data
        Anything that `predict` takes.
    row
        Explain only this row, numbered as a spreadsheet shows it. A data frame's first is 1.
    out
        A table to write, as in `predict`; or, with `row`, an .html page.
    each_batch
        A function to call with the rows, a Polars table at a time, in place of keeping them.
    **options
        What else to add, as in `predict`, and how to read the file.

    Returns
    -------
    ExplainResult
        `.predictions` has what `predict` gives, then `baseline`, and `effect_<column>` for each
        input. They add up to the amount, or to the probability of the positive or predicted class.
        It also has `.to_pandas()`, `.to_html()` and, for one row, `.explanation`.

    Examples
    --------
    >>> model = steelyard.fit("sample:diabetes", "target", effort="quick").model
    >>> found = steelyard.explain(model, "sample:diabetes", row=1).explanation
    >>> round(found.baseline + sum(each.effect for each in found.effects) - found.answer, 6) == 0
    True
    """
    require_between("row", row, 0, _LAST_ROW)
    page = Path(out).expanduser() if out and Path(out).suffix.lower() in (".html", ".htm") else None
    if page and row is None:
        which = remedy("row")
        raise InputError(
            Phrase("A page shows one row.", "一个网页只解释一行。"),
            hint=Phrase(
                f"Choose it with {which}, or write a table such as .csv or .xlsx.",
                f"请用 {which} 指定，或写成 .csv、.xlsx 等表格。",
            ),
        )
    if page:
        require_closed(page.parent, page.name)
    progress(Phrase("Reading", "读取"), 0, 0)
    loaded = as_model(model)
    sources = [path_of(data), path_of(model)]
    request = Request.of(options, lang, effects=True)
    stage = Phrase("Explaining", "解释")
    tables = batches_for(loaded, data, options)
    with (
        collecting(
            data, None if page else out, each_batch, progress, stage, force=force, inputs=sources
        ) as rows,
        workers_for(cluster, jobs) as workers,
    ):
        tables = tables if row is None else only_row(tables, row)
        summary = explain_tables(loaded, tables, options, request, rows.emit, workers)
    summary = structs.replace(summary, out=None if out is None else str(out))
    result = ExplainResult(summary, lang, *TableResult.fields_of(rows))
    if page:
        write_files(
            page.parent, {page.name: result.to_html().encode()}, force=force, inputs=sources
        )
    return result
