"""Times such as 59:59 beside 1:00:00, whose first number counts minutes and not hours."""

import polars as pl

from steelyard.core.recipe import Clock
from steelyard.io.numbers import clock_parts

_HOURS_ALIKE = 0.8  # of the short cells; as h:mm, they open with the hours of the long ones


def clock_evidence(valued: pl.Series) -> Clock | None:
    """Return "m:ss" for a stopwatch's mixture, "h:mm:ss" if all have seconds, or else None."""
    parts = clock_parts(valued.filter(valued.str.contains(":", literal=True))).drop_nulls("hours")
    short = parts.filter(_is_short())["hours"]
    long = parts.filter(~_is_short())
    if long.is_empty() or short.is_empty():
        return None if long.is_empty() else "h:mm:ss"
    # A stopwatch leaves out only an hour of 0, and is seldom stopped on the minute.
    may_be_luck = len(long) == parts["seconds"].count() == 1
    if (short >= 60).any() or not (may_be_luck or long["seconds"].sum()):
        return None
    hours = long["hours"].to_numpy()
    is_alike = short.is_between(hours.min() - 1, hours.max() + 1).to_numpy()
    is_time_of_day = hours.min() > 1 and not (short > 24).any()
    return None if is_time_of_day or is_alike.mean() >= _HOURS_ALIKE else "m:ss"


def as_seconds(tidied: pl.Series) -> pl.Series:
    """Parse m:ss and h:mm:ss as seconds, with null for any other cell."""
    opening = 60 * pl.col("hours") + pl.col("minutes")
    seconds = pl.when(_is_short()).then(opening).otherwise(60 * opening + pl.col("seconds"))
    return clock_parts(tidied).select(seconds).to_series()


def _is_short() -> pl.Expr:
    # Excel saves 59:59 again as 59:59:00.
    return pl.col("seconds").is_null() | ((pl.col("hours") >= 24) & (pl.col("seconds") == 0))
