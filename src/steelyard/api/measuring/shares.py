"""`steelyard shares`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

import polars as pl
from msgspec import structs

from steelyard.api.reported import Reported
from steelyard.core.errors import InputError, not_together
from steelyard.core.files.atomic import require_closed
from steelyard.core.messages import Lang, Phrase, option
from steelyard.core.options.checks import PathLike, require_share
from steelyard.core.options.declaring import public
from steelyard.core.options.shared import ReadOptions
from steelyard.core.values import Progress, TimeUnit, no_progress
from steelyard.io.reader import Data, path_of
from steelyard.io.writer import table_bytes
from steelyard.model.file import AnyModel, as_model
from steelyard.quantification.inputs import from_column, from_model
from steelyard.quantification.measure import measure_shares
from steelyard.quantification.result import SharesSummary
from steelyard.report.charts.drawing import Chart
from steelyard.report.charts.shares import shares_charts
from steelyard.report.shares import shares_page, shares_text
from steelyard.schema.columns import ColumnReader
from steelyard.splits.slices import slices_of

_TABLE = "shares.csv"


@dataclass(frozen=True, repr=False)
class SharesResult(Reported[SharesSummary]):
    """What `shares` returns."""

    @property
    def table(self) -> pl.DataFrame:
        """A row for each of `shares`."""
        rows = [structs.asdict(share) for share in self.summary.shares]
        return pl.DataFrame(rows, schema_overrides={"by": pl.String})

    def draw(self) -> dict[str, Chart]:
        return shares_charts(self.summary, self.lang)

    def to_text(self) -> str:
        return shares_text(self.summary, self.lang)

    def to_html(self) -> str:
        return shares_page(self.summary, self.charts, self.lang)

    def files(self) -> dict[str, bytes]:
        return super().files() | {_TABLE: table_bytes(self.table, Path(_TABLE))}


@public
def shares(
    data: Data,
    *,
    model: AnyModel | PathLike | None = None,
    pred: str | None = None,
    truth: str | None = None,
    by: str | None = None,
    period: TimeUnit | None = None,
    margin: float = 0.05,
    separator: str | None = None,
    out: PathLike | None = None,
    jobs: int | None = None,
    force: bool = False,
    lang: Lang = "en",
    progress: Progress = no_progress,
    **reading: Unpack[ReadOptions],
) -> SharesResult:
    """Give each class's or tag's true share of the rows, corrected for the predictions' mistakes.

    Parameters
    ----------
    data
        A path, "sample:NAME", or a Polars, pandas or Arrow table.
    model
        A model of classes or tags, or its file, to run on the rows.
    pred
        In place of a model: the column of anyone's predicted labels.
    truth
        A column of people's labels, filled in for some rows that were drawn at random.
    by
        A column of dates or categories. Each slice gets its shares, and its change from the last.
    period
        "day", "week", "month", "quarter" or "year", for a column of dates. Default: the shortest
        that has enough rows.
    margin
        The margin for which it says how many more rows to check.
    separator
        The mark between a cell's tags. Inferred if not given.
    out
        A folder for the report and `shares.csv`.
    **reading
        How to read the table.

    Returns
    -------
    SharesResult
        `.shares` has each `label`, `by`, `value`, `low`, `high` and `counted`, the uncorrected
        share; `.table` has the same. It also has `.changes`, `.more_to_check` and `.findings`.

    Examples
    --------
    >>> guesses = ["bad"] * 40 + ["good"] * 60
    >>> checked = ["bad", None, "good", None] * 10 + ["good", None] * 30
    >>> found = steelyard.shares({"guess": guesses, "label": checked}, pred="guess", truth="label")
    >>> [(share.label, share.counted, round(share.value, 2)) for share in found.shares]
    [('bad', 0.4, 0.2), ('good', 0.6, 0.8)]
    """
    _check_options(model, pred, by, period)
    require_share("margin", margin, ends="()")
    require_closed(out, "report.html", "report.json", _TABLE)
    progress(Phrase("Reading", "读取"), 0, 0)
    loaded = None if model is None else as_model(model)
    named = [*filter(None, (pred, truth, by)), *(loaded.inputs if loaded else ())]
    reader = ColumnReader.open(loaded.as_table(data) if loaded else data, reading, named)
    slices = None if by is None else slices_of(reader, by, period)
    if loaded:
        observed = from_model(reader, loaded, truth, jobs, progress)
    else:
        observed = from_column(reader, str(pred), truth, separator)
    summary = measure_shares(reader.table, observed, slices, float(margin))
    findings = [*summary.findings, *reader.table.findings, *reader.all_findings]
    inputs = [path_of(data), path_of(model)]
    result = SharesResult(structs.replace(summary, findings=findings), lang, inputs)
    if out is not None:
        result.save(out, force=force)
    return result


def _check_options(model: object, pred: str | None, by: str | None, period: str | None) -> None:
    first, second = option("model"), option("pred")
    if model is not None and pred is not None:
        raise InputError(not_together(first, second))
    if model is None and pred is None:
        raise InputError(Phrase(f"Give {first} or {second}.", f"请给出 {first} 或 {second}。"))
    if period is not None and by is None:
        first, second = option("period"), option("by")
        raise InputError(Phrase(f"{first} needs {second}.", f"{first} 需要 {second}。"))
