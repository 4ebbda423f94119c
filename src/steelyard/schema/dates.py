"""Dates as people write them: 2024-01-05, 2024年1月5日, 5/1/2024, 5 Jan 2024."""

from datetime import datetime

import polars as pl

from steelyard.core.recipe import DateOrder

_TIME = (
    r"(?:[ T]? ?(?<noon>[上下]午)? ?"
    r"(?<hour>\d{1,2})[:时点](?<minute>\d\d)分?(?::?(?<second>\d\d)秒?(?:[.,]\d+)?)?"
    r" ?(?<half>[AaPp][Mm])? ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?)?)?$"
)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_YEAR = r"(?<year>(?:1[6-9]|2[01])\d\d)"
_SHORT_YEAR = r"(?<year>\d{4}|\d\d)"
_NAMED_MONTH = rf"(?<month>(?i:{'|'.join(_MONTHS)}))[a-zA-Z]{{0,6}}\.?"
_UNAMBIGUOUS = (
    rf"^{_YEAR} ?[-/.年] ?(?<month>\d{{1,2}}) ?[-/.月] ?(?<day>\d{{1,2}}) ?[日号]?{_TIME}",
    rf"^{_YEAR}[-/年](?<month>\d{{1,2}})月?(?<day>){_TIME}",
    rf"^(?<day>\d{{1,2}})[ -]{_NAMED_MONTH},?[ -]{_SHORT_YEAR}{_TIME}",
    rf"^{_NAMED_MONTH} (?<day>\d{{1,2}}),? {_YEAR}{_TIME}",
)


def _year_last(first: str, second: str) -> tuple[str, ...]:
    return (
        rf"^(?<{first}>\d{{1,2}})[-/.](?<{second}>\d{{1,2}})[-/.]{_YEAR}{_TIME}",
        # With a short year, only slashes or padding tell a date from a version number.
        rf"^(?<{first}>\d\d)[-.](?<{second}>\d\d)[-.](?<year>\d\d){_TIME}",
        rf"^(?<{first}>\d{{1,2}})/(?<{second}>\d{{1,2}})/(?<year>\d\d){_TIME}",
    )


_YEAR_LAST = {"day-first": _year_last("day", "month"), "month-first": _year_last("month", "day")}
_SHORT_YEAR_FIRST = (rf"^(?<year>\d\d)[-/.](?<month>\d{{1,2}})[-/.](?<day>\d{{1,2}}){_TIME}",)
_ORDERED = {**_YEAR_LAST, "year-first": _SHORT_YEAR_FIRST}


def _datetime_from_parts() -> pl.Expr:
    year, hour = pl.col("year").cast(pl.Int32), pl.col("hour").cast(pl.Int32).fill_null(0)
    # Two-digit years follow POSIX: 69 is 1969, and 68 is 2068.
    century = pl.when(year >= 100).then(0).when(year >= 69).then(1900).otherwise(2000)
    chinese_half = pl.col("noon").replace({"上午": "am", "下午": "pm"})
    half = chinese_half.fill_null(pl.col("half").str.to_lowercase())
    written = pl.format(
        "{}-{}-{} {}:{}:{}",
        year + century,
        pl.col("month").str.to_lowercase().replace(_MONTHS, [str(n) for n in range(1, 13)]),
        pl.col("day").replace("", "1"),
        pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "pm")),
        pl.col("minute").fill_null("0"),
        pl.col("second").fill_null("0"),
    )
    return written.str.to_datetime("%Y-%m-%d %H:%M:%S", time_unit="ms", strict=False)


def _parse(tidied: pl.Series, patterns: tuple[str, ...]) -> pl.Series:
    moments = pl.Series(dtype=pl.Datetime("ms")).extend_constant(None, len(tidied))
    for pattern in patterns:
        if moments.null_count() > tidied.null_count() and tidied.str.contains(pattern).any():
            parts = tidied.str.extract_groups(pattern).struct.unnest()
            moments = moments.fill_null(parts.select(_datetime_from_parts()).to_series())
    return moments


def parse_dates(tidied: pl.Series, order: DateOrder) -> pl.Series:
    """Parse cells as times on the writer's own clock, with null for any that is no date."""
    return _parse(tidied, _UNAMBIGUOUS + _ORDERED[order])


def iso_dates(text: pl.Series) -> pl.Series:
    """Parse only the cells in the first one's ISO form, which is far quicker."""
    joint = str(text.first(ignore_nulls=True))[10:11]
    form = f"%Y-%m-%d{joint}%H:%M:%S" if joint in (" ", "T") else "%Y-%m-%d"
    moments = text.str.to_datetime(form, time_unit="ms", strict=False)
    plausible = moments.is_between(datetime(1600, 1, 1), datetime(2200, 1, 1), closed="left")
    return moments.set(~plausible.fill_null(True), None)


def dates_if_any(tidied: pl.Series) -> pl.Series:
    """Parse each cell in whichever order works, to tell dates from words."""
    return _parse(tidied, sum(_ORDERED.values(), _UNAMBIGUOUS))


def order_evidence(valued: pl.Series) -> DateOrder | None:
    """Return the order under which more cells are dates. 01/02/2024 could be either."""
    day, month = (_parse(valued, patterns).count() for patterns in _YEAR_LAST.values())
    leading = _parse(valued, _SHORT_YEAR_FIRST)
    # 24/01/05 is a date either way, but a table has fewer years than days of the month.
    fewer_years = leading.dt.year().n_unique() < leading.dt.day().n_unique() / 2
    if leading.count() >= max(day, month + 1) and fewer_years:
        return "year-first"
    return None if day == month else "day-first" if day > month else "month-first"


def ambiguous_date(valued: pl.Series) -> str | None:
    """Return the first cell whose value depends on the order, if there is one."""
    day, month = (_parse(valued, patterns) for patterns in _YEAR_LAST.values())
    return next(iter(valued.filter(day != month)), None)
