"""Rows by the values of one column: its labels or, for dates, their days, weeks or months."""

import re
from dataclasses import dataclass
from typing import get_args

import numpy as np
import polars as pl

from steelyard.core.arrays import Ints
from steelyard.core.errors import InputError, require_one_of
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, counted, option, quoted
from steelyard.core.values import TimeUnit
from steelyard.schema.columns import ColumnReader
from steelyard.schema.labels import joined_spellings, numbered, places_in
from steelyard.schema.written.periods import as_periods

MOST_SLICES = 500
_FEWEST_ROWS = 30  # in a period on average; with fewer, a share is known only to within 18 points
_MOST_PERIODS = 30  # that are chosen; a chart shows no more
_LENGTHS = {"day": "1d", "week": "1w", "month": "1mo", "quarter": "1q", "year": "1y"}
_FORMS = {"month": "%Y-%m", "quarter": "%YQ%q", "year": "%Y"}
_NUMBERED = r"^(\D*)(\d+)(\D*)$"  # such as 3, W3 or 第3周
_UNIT = (
    r"(?i)(?:^|[^a-z])(?:[wmq]|wk|week|month|quarter|year|day|period)(?:[^a-z]|$)|[周月天日季年期]"
)
_YEAR_ENDS = (12, 52, 53)


@dataclass(frozen=True)
class Slices:
    column: str
    labels: list[str]  # in their order; a week goes by its Monday
    codes: Ints  # -1 for a blank
    is_ordered: bool  # whether each follows the last, as periods do
    unit: TimeUnit | None = None  # of a column of dates


def slices_of(reader: ColumnReader, name: str, unit: TimeUnit | None = None) -> Slices:
    """Slice by a column. Dates go by the `unit`, or else the shortest that has enough rows."""
    name = reader.table.find(name)
    if unit is not None:
        require_one_of("period", unit, get_args(TimeUnit))
    if reader.kind_of(name) == "date":
        found = _by_date(name, reader.read(reader.describe(name, "date")), unit)
    elif unit is None:
        found = _by_label(name, reader.cells(name))
    else:
        period = option("period")
        raise InputError(
            Phrase(
                f"{period} needs a column of dates, and {quoted(name)} is none.",
                f"{period} 需要日期列，而 {quoted(name)} 不是。",
            )
        )
    if not 0 < len(found.labels) <= MOST_SLICES:
        count = len(found.labels)
        raise InputError(
            Phrase(
                f"{quoted(name)} gives {count:,} slices, and 1 to {MOST_SLICES} are allowed.",
                f"按 {quoted(name)} 会分成 {count:,} 组，而允许的是 1 到 {MOST_SLICES} 组。",
            ),
            Phrase("Name a column of categories or dates.", "请指定类别列或日期列。"),
        )
    if rows := int((found.codes < 0).sum()):
        message = Phrase(
            f"{quoted(name)} is blank in {counted(rows, 'row')}, which count only overall.",
            f"有 {rows:,} 行的 {quoted(name)} 为空，它们只计入总体的占比。",
        )
        reader.note(Finding("blank-slices", message, (name,)))
    return found


def _by_date(name: str, moments: pl.Series, unit: TimeUnit | None) -> Slices:
    most = np.clip(moments.count() / _FEWEST_ROWS, 2, _MOST_PERIODS)
    for tried in [unit] if unit else get_args(TimeUnit):
        starts = moments.dt.truncate(_LENGTHS[tried])
        distinct = starts.drop_nulls().unique().sort()
        if len(distinct) <= most:
            break
    labels = distinct.dt.to_string(_FORMS.get(tried, "%Y-%m-%d")).to_list()
    return Slices(name, labels, places_in(distinct, starts), True, tried)


def _by_label(name: str, cells: pl.Series) -> Slices:
    labels, codes = joined_spellings(*numbered(cells))
    written = pl.Series(labels, dtype=pl.String)
    keys = as_periods(written) if labels else None
    is_ordered = keys is not None
    if keys is None:
        keys = written.str.extract(_NUMBERED, 2).cast(pl.Float64)
        # Bare numbers may be those of shops, so the labels or the column must name a period.
        names_period = written.str.contains(_UNIT).all() or re.search(_UNIT, name)
        if is_ordered := bool(labels and names_period and not keys.has_nulls()):
            keys = _over_new_year(keys)
    # Words such as "last week" and "this week" stay in the order of the file.
    firsts = np.unique(codes[codes >= 0], return_index=True)[1]
    order = np.lexsort((firsts, keys.fill_null(np.inf).to_numpy()))
    places = np.r_[order.argsort(), -1]
    return Slices(name, written.gather(order).to_list(), places[codes], is_ordered)


def _over_new_year(numbers: pl.Series) -> pl.Series:
    """Put weeks 1 and 2 after weeks 51 and 52, if most of a year lies between them."""
    ordered = np.sort(numbers.to_numpy())
    last, gaps = ordered[-1], np.diff(ordered, append=ordered[-1])
    if ordered[0] != 1 or last not in _YEAR_ENDS or gaps.max() <= last / 2:
        return numbers
    return numbers + last * (numbers <= ordered[gaps.argmax()]).cast(pl.Float64)
