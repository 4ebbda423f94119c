"""Months, quarters and weeks. They are read as categories, but they have an order."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from steelyard.core.arrays import Floats
from steelyard.schema.written.dates import dates_if_any

_YEAR, _PART = r"(?<year>(?:19|20)[0-9]{2})", r"(?<part>[0-9]{1,2})"
_BETWEEN = "(?:[-/._ 年]{1,2}|[-/._ 年]?[QWMHqwmh第])"  # with another letter, it is a code
_NUMBERED = (
    rf"^{_YEAR}{_BETWEEN}{_PART}[^0-9]{{0,2}}$",  # 2024-07, 2024年7月, 2024Q3, 2024-W27
    rf"^[QW]?{_PART}[^0-9]{_YEAR}$",  # 07/2024, Q3 2024
    rf"^Q(?<part>[1-4]){_YEAR}$",
)
# Excel shows a month as Jul-24, and R as 2024 Jul.
_NAMED = ("%b-%y", "%b %y", "%b-%Y", "%b %Y", "%B %Y", "%Y %b", "%Y-%b", "%Y %B")
_MAY_HAVE_A_YEAR = re.compile("(?:19|20)[0-9]{2}|[A-Za-z]{3}[- ][0-9]{2}$")
_LABELS_TRIED = 20  # which rule out nearly every column at once


def as_periods(labels: pl.Series) -> pl.Series | None:
    """Return each label as 100 times its year plus its part, or None if any is no period."""
    first = labels.drop_nulls().head(_LABELS_TRIED)
    if first.is_empty() or not all(map(_MAY_HAVE_A_YEAR.search, first)):
        return None
    for some in (first, labels):
        periods = periods_if_any(some)
        if periods.count() < some.count():
            return None
    return periods


def periods_if_any(labels: pl.Series) -> pl.Series:
    """Return the same numbers, with a null for each label that is no period."""
    periods = pl.repeat(None, len(labels), dtype=pl.Float64, eager=True)
    for reading in _readings(labels):
        periods = periods.fill_null(reading)
        if periods.count() == labels.count():
            break
    return periods


def periods_of_dates(labels: Sequence[str], periods: Floats, parts_a_year: int) -> Floats:
    """Fill the gaps in the labels' `periods` where a spreadsheet has made 2024-07 a date."""
    gaps = [at for at in np.flatnonzero(np.isnan(periods)).tolist() if labels[at][:4].isdigit()]
    if not gaps:
        return periods
    days = dates_if_any(pl.Series([labels[at] for at in gaps])).dt
    years = days.iso_year() if parts_a_year > 12 else days.year()
    parts = {4: days.quarter, 12: days.month}.get(parts_a_year, days.week)()
    filled = periods.copy()
    filled[gaps] = (years.cast(pl.Float64) * 100 + parts).to_numpy()
    return filled


def _readings(labels: pl.Series) -> Iterator[pl.Series]:
    for pattern in _NUMBERED:
        parts = labels.str.extract_groups(pattern).struct.unnest().cast(pl.Float64)
        yield parts["year"] * 100 + parts["part"]
    for form in _NAMED:
        days = ("1 " + labels).str.to_date(f"%d {form}", strict=False)
        yield days.dt.year().cast(pl.Float64) * 100 + days.dt.month()
