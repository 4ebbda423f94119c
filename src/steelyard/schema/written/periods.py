"""Months, quarters and weeks. They are read as categories, but they have an order."""

from collections.abc import Iterator

import polars as pl

_YEAR, _PART = r"(?<year>(?:19|20)[0-9]{2})", r"(?<part>[0-9]{1,2})"
_NUMBERED = (
    rf"^{_YEAR}[^0-9]{{1,2}}{_PART}[^0-9]{{0,2}}$",  # 2024-07, 2024年7月, 2024Q3, 2024-W27
    rf"^[QW]?{_PART}[^0-9]{_YEAR}$",  # 07/2024, Q3 2024
)
_NAMED = ("%b-%y", "%b %y", "%b-%Y", "%b %Y", "%B %Y")  # Excel shows a month as Jul-24
_LABELS_TRIED = 20  # which rule out nearly every column at once


def as_periods(labels: pl.Series) -> pl.Series | None:
    """Return each label as 100 times its year plus its part, or None if any is no period."""
    for some in (labels.drop_nulls().head(_LABELS_TRIED), labels):
        found = next((each for each in _readings(some) if each.count() == some.count()), None)
        if found is None:
            return None
    return found


def _readings(labels: pl.Series) -> Iterator[pl.Series]:
    for pattern in _NUMBERED:
        parts = labels.str.extract_groups(pattern).struct.unnest().cast(pl.Float64)
        yield parts["year"] * 100 + parts["part"]
    for form in _NAMED:
        days = ("1 " + labels).str.to_date(f"%d {form}", strict=False)
        yield days.dt.year().cast(pl.Float64) * 100 + days.dt.month()
