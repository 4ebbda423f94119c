"""`steelyard agree`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack, get_args

import polars as pl

from steelyard.agreement.agree import measure_agreement
from steelyard.agreement.inputs import read_ratings
from steelyard.agreement.result import AgreeSummary
from steelyard.api.reported import Reported
from steelyard.core.errors import require_one_of
from steelyard.core.files.atomic import require_closed
from steelyard.core.files.stale import CONSENSUS_FILES
from steelyard.core.messages import Lang
from steelyard.core.options.checks import Names, PathLike, names, require_seed
from steelyard.core.options.declaring import public
from steelyard.core.options.shared import ReadOptions
from steelyard.core.recipe import BlankMeaning
from steelyard.core.values import RatingTask
from steelyard.extraction.inference import holds_spans
from steelyard.io.reader import Data
from steelyard.io.writer import table_bytes
from steelyard.metrics.raters.agreement import Level
from steelyard.report.agreement import agree_charts, agree_page, agree_text
from steelyard.report.charts.drawing import Chart
from steelyard.schema.columns import ColumnReader
from steelyard.tasks.reading.blank_tags import with_empty_rows

if TYPE_CHECKING:
    from steelyard.api.spans.measuring import SpanAgreeResult


@dataclass(frozen=True, repr=False)
class AgreeResult(Reported[AgreeSummary]):
    # A table for each method. Side by side, either label would give the other away to `fit`.
    consensus: dict[str, pl.DataFrame]

    def draw(self) -> dict[str, Chart]:
        return agree_charts(self.summary, self.lang)

    def to_text(self) -> str:
        return agree_text(self.summary, self.lang)

    def to_html(self) -> str:
        return agree_page(self.summary, self.charts, self.lang)

    def files(self) -> dict[str, bytes]:
        tables = {f"consensus-{method}.csv": table for method, table in self.consensus.items()}
        return super().files() | {name: table_bytes(tables[name], Path(name)) for name in tables}


@public
def agree(
    data: Data,
    *,
    item: str | None = None,
    rater: str | None = None,
    label: str | None = None,
    column: Names = None,
    order: str | Sequence[object] | None = None,
    level: Level | None = None,
    task: RatingTask | None = None,
    separator: str | None = None,
    blank: BlankMeaning | None = None,
    seed: int | None = None,
    out: PathLike | None = None,
    force: bool = False,
    lang: Lang = "en",
    **reading: Unpack[ReadOptions],
) -> "AgreeResult | SpanAgreeResult":
    """Measure how far raters agree, and settle on a label for each item.

    A wide table has a column for each rater. A long table has a row for each rating. The shape and
    the columns that are not named are found from the rows, and asked for if they are in doubt.

    Parameters
    ----------
    data
        A file, a folder of parts or a data frame.
    item
        The column that says which item was rated.
    rater
        In a long table, the column that says who gave the rating.
    label
        In a long table, the column of the ratings.
    column
        In a wide table, the raters' columns. Default: those that hold the same kind of label.
    order
        The labels from lowest to highest.
    level
        "nominal", "ordinal" or "interval": how a near miss counts. Default: inferred.
    task
        "multilabel" if a rating is a set of tags, "extraction" if it marks spans, or
        "multiclass". Default: inferred.
    separator
        The mark between a cell's tags. Inferred if not given.
    blank
        What a blank cell among tags means: "no-tag" or, by default, "unlabelled".
    out
        A folder for the report and the consensus labels.
    **reading
        How to read the table: encoding, sheet, decimal and dates.

    Returns
    -------
    AgreeResult
        Its `metrics` hold each value with a 95% interval, and `consensus` a table of labels for
        each method. It also has `raters`, `pairs`, `categories`, `disputed` and `findings`.

    Examples
    --------
    >>> import polars as pl, steelyard
    >>> table = pl.DataFrame({"Ann": ["a", "a", "b", "b"], "Bo": ["a", "a", "b", "a"]})
    >>> steelyard.agree(table).metrics["cohen_kappa"].value
    0.5
    """
    require_closed(out, "report.html", "report.json", *CONSENSUS_FILES)
    if level is not None:
        require_one_of("level", level, get_args(Level))
    require_one_of("task", task or "multiclass", get_args(RatingTask))
    reader = ColumnReader.open(data, reading)
    layout: dict[str, Any] = {
        "item": item,
        "rater": rater,
        "label": label,
        "columns": names(column),
    }
    layout |= {"separator": separator, "blank": blank}
    rated = names(label) or names(column) or reader.table.cells.columns
    result: AgreeResult | SpanAgreeResult
    if task == "extraction" or (task is None and holds_spans(reader.table, rated)):
        from steelyard.api.spans.measuring import agree_on_spans, refuse_given

        refuse_given(order=order, level=level)
        result = agree_on_spans(reader.table, require_seed(seed), lang, **layout)
    else:
        reader = with_empty_rows(reader, reading) if blank == "no-tag" else reader
        table = read_ratings(
            reader, order=order, level=level, task=task, seed=require_seed(seed), **layout
        )
        summary, consensus = measure_agreement(reader, table)
        result = AgreeResult(summary, lang, [reader.table.path], consensus)
    if out is not None:
        result.save(out, force=force)
    return result
