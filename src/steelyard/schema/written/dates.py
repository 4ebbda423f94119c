"""Dates as people write them: 2024-01-05, 2024年1月5日, 5/1/2024, 5 Jan 2024."""

from datetime import datetime

import polars as pl

from steelyard.core.recipe import DateOrder

_TIME = (
    r"(?:[ T]? ?(?<noon>[上下]午)? ?"
    r"(?<hour>\d{1,2})[:时点](?<minute>\d\d)分?(?::?(?<second>\d\d)秒?(?:[.,]\d+)?)?"
    r" ?(?<half>[AaPp][Mm])? ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?)?)?$"
)
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_YEAR = r"(?<year>(?:1[6-9]|2[01])\d\d)"
_SHORT_YEAR = r"(?<year>\d{4}|\d\d)"
_NAMED_MONTH = rf"(?<month>(?i:{'|'.join(MONTHS)}))[a-zA-Z]{{0,6}}\.?"
_UNAMBIGUOUS = (
    rf"^{_YEAR} ?[-/.年] ?(?<month>\d{{1,2}}) ?[-/.月] ?(?<day>\d{{1,2}}) ?[日号]?{_TIME}",
    rf"^{_YEAR}[-/年](?<month>\d{{1,2}})月?(?<day>){_TIME}",
    rf"^(?<day>\d{{1,2}})[ -]{_NAMED_MONTH},?[ -]{_SHORT_YEAR}{_TIME}",
    rf"^{_NAMED_MONTH} (?<day>\d{{1,2}}),? {_YEAR}{_TIME}",
)
_WEEKDAY = r"(?:(?i:mon|tue|wed|thu|fri|sat|sun)[a-zA-Z]{0,6}\.?|(?:星期|周|週)[一二三四五六日天])"
_DAY = r"(?:0[1-9]|[12]\d|3[01])"
_COMPACT = rf"^((?:19|20)\d\d)(0[1-9]|1[0-2])({_DAY})"
# Each rewrites a form as one that the patterns here know.
_REWRITES = (
    (rf"^{_WEEKDAY},? ?| ?\(?{_WEEKDAY}\)?", ""),
    (r"(\d)(?:st|nd|rd|th)\b", "${1}"),
    (r"(\d)(?:,| at) (\d{1,2}:)", "${1} ${2}"),
    (r"(\d{1,2}:\d\d(?::\d\d)?) ?([上下]午)", "${2}${1}"),
    (r" \([^()]*\)$| (?:[A-Z]{1,2}[SD]T|CET)\b", ""),  # a zone's name, which may mean several
    (r" ?(?:GMT|UTC) ?([+-])(\d)((?::\d\d)?)$", " ${1}0${2}${3}"),
    (r" ?(?:GMT|UTC) ?([+-]\d\d(?::?\d\d)?)$", " ${1}"),
    (r" ?GMT$", " UTC"),
    (r"^([a-zA-Z]{3} \d{1,2}) (\d\d:\S+(?: \S+)?) (\d{4})$", "${1} ${3} ${2}"),
    (r"^([a-zA-Z]{3,9})\.?(?:[-/]|,? )(\d{4})$|^([a-zA-Z]{3})-(\d\d)$", "1 ${1}${3} ${2}${4}"),
    (r"^(\d{4})[-/ ]([a-zA-Z]{3,9})\.?$", "1 ${2} ${1}"),
    (r"^(\d{4})[-/ ]([a-zA-Z]{3,9})\.?[-/ ](\d{1,2})($| )", "${3} ${2} ${1}${4}"),
    (r"^(\d{1,2})[-/](\d{4})$", "${2}-${1}"),
    (rf"{_COMPACT}[T ]?([0-2]\d)([0-5]\d)([0-5]\d)(Z?)$", "${1}-${2}-${3} ${4}:${5}:${6}${7}"),
    (rf"{_COMPACT}([01]\d|2[0-3])([0-5]\d)$", "${1}-${2}-${3} ${4}:${5}"),
    (rf"{_COMPACT}([01]\d|2[0-3])$", "${1}-${2}-${3} ${4}:00"),
    (rf"{_COMPACT}($| )", "${1}-${2}-${3}${4}"),
)
_OFFSET = r":\d\d(?:[.,]\d+)? ?(?:[AaPp][Mm])? ?(?:(?<utc>Z|UTC)|(?<h>[+-]\d\d):?(?<m>\d\d)?)$"
_SERIAL_ORIGIN = datetime(1899, 12, 30)
_SERIALS = (10_000, 73_050)  # 1927 to 2099; a smaller number may be a year, or a count
_EPOCH_SECONDS = (1e8, 4.1e9)  # 1973 to 2099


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
    year = pl.col("year").cast(pl.Int32)
    hour = pl.col("hour").cast(pl.Int32).fill_null(0)
    # Two-digit years follow POSIX: 69 is 1969, and 68 is 2068.
    century = pl.when(year >= 100).then(0).when(year >= 69).then(1900).otherwise(2000)
    chinese_half = pl.col("noon").replace({"上午": "am", "下午": "pm"})
    half = chinese_half.fill_null(pl.col("half").str.to_lowercase())
    written = pl.format(
        "{}-{}-{} {}:{}:{}",
        year + century,
        pl.col("month").str.to_lowercase().replace(MONTHS, [str(n) for n in range(1, 13)]),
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


def in_known_forms(tidied: pl.Series) -> pl.Series:
    """Rewrite dates with a weekday, GMT+8, no day or no marks, for the functions below."""
    rewritten = pl.first()
    for pattern, value in _REWRITES:
        rewritten = rewritten.str.replace(pattern, value)
    return tidied.to_frame().select(rewritten).to_series()


def are_compact(valued: pl.Series) -> bool:
    """Return whether all these numbers are dates without marks, such as 20240105."""
    looks_so = valued.str.contains(rf"{_COMPACT}(?:\d{{6}})?$").all()
    return looks_so and not dates_if_any(valued).has_nulls()


def offsets(tidied: pl.Series) -> pl.Series:
    """Return the minutes by which each cell says that it is ahead of UTC, or null."""
    utc, hours, minutes = tidied.str.extract_groups(_OFFSET).struct.unnest()
    sign = 1 - 2 * hours.str.starts_with("-").cast(pl.Int64)
    ahead = 60 * hours.cast(pl.Int64) + sign * minutes.cast(pl.Int64).fill_null(0)
    return ahead.set(utc.is_not_null(), 0)


def from_serials(tidied: pl.Series) -> pl.Series:
    """Parse the count of days by which Excel stores a date, such as 45322."""
    days = tidied.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    seconds = (days.set(~days.is_between(*_SERIALS).fill_null(False), None) * 86_400).round()
    return (seconds.cast(pl.Int64) * 1000).cast(pl.Duration("ms")) + _SERIAL_ORIGIN


def are_epochs(valued: pl.Series) -> bool:
    """Return whether most cells are Unix time, and not dates with their hour, as 2301011230 is."""
    may_be_dates = valued.str.contains(rf"^(?:\d\d){{1,2}}(?:0[1-9]|1[0-2]){_DAY}[0-2]\d(?:\d\d)?$")
    return from_epochs(valued).count() > len(valued) / 2 and not may_be_dates.all()


def from_epochs(tidied: pl.Series) -> pl.Series:
    """Parse Unix time as UTC. Its size tells seconds from milli-, micro- and nanoseconds."""
    ticks = pl.first().cast(pl.Float64, strict=False)
    (low, high) = _EPOCH_SECONDS
    readings = (
        pl.when((ticks / unit).is_between(low, high)).then(ticks / unit * 1000)
        for unit in (1, 1e3, 1e6, 1e9)
    )
    moments = pl.coalesce(readings).round().cast(pl.Int64).cast(pl.Datetime("ms"))
    return tidied.to_frame().select(moments).to_series()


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
    patterns = sum(_ORDERED.values(), _UNAMBIGUOUS)
    moments = _parse(tidied, patterns)
    if not (moments.is_null() & tidied.str.contains(r"\d\d")).any():
        return moments
    return moments.fill_null(_parse(in_known_forms(tidied), patterns))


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
