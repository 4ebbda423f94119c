"""The ways in which numbers tell the time, and the seasons that then recur."""

from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from steelyard.core.arrays import Floats
from steelyard.core.recipe import Part

DAYS_A_YEAR = 365.2425
SECONDS_A_DAY = 86_400
YEARS = (1700, 2100)
PARTS = ((1, 12), (1, 31), (0, 24), (0, 59), (0, 59))  # month, day, hour, minute and second
# From 1990 to 2040, in seconds since 1970 and in a spreadsheet's days.
_EPOCH = (6.3e8, 2.2e9)
_SERIAL = (32_874, 51_136)
_PARTS_A_YEAR = (4, 12, 53, 366)  # quarters, months, weeks and days
_COUNTED_CYCLES = (4.0, 7.0, 12.0, 24.0, 52.0)  # of periods that are only numbered


class Calendar(Part, frozen=True, omit_defaults=True):
    """How one or more columns of numbers give days. Only the days between two of them matter.

    `years` may be followed by a part of the year, or by month, day, hour and minute. `digits` has
    those in one number, as in 202407. A `count` is of periods of unknown length.
    """

    form: Literal["days", "years", "digits", "count"] = "days"
    a_day: Annotated[float, Meta(gt=0)] = 1.0  # of the days' units, such as seconds
    parts_a_year: Annotated[int, Meta(ge=1)] = 12
    pairs: Annotated[int, Meta(ge=1, le=5)] = 1  # of digits after the year

    @classmethod
    def of(cls, numbers: Floats) -> "Calendar":
        """Tell the form from the range of the numbers, which have the shape (rows, columns)."""
        low, high = np.nanmin(numbers[:, 0]), np.nanmax(numbers[:, 0])
        if numbers.shape[1] > 1:
            return cls("years", parts_a_year=parts_a_year(numbers[:, 1]))
        if YEARS[0] <= low and high <= YEARS[1]:
            return cls("years")
        if _SERIAL[0] <= low and high <= _SERIAL[1]:
            return cls()
        for pairs in range(1, 6):
            parts = _digits(numbers[np.isfinite(numbers)], pairs).T
            ranges = (YEARS, (1, 53)) if pairs == 1 else (YEARS, *PARTS)
            if all(is_within(part, *ends) for part, ends in zip(parts, ranges, strict=False)):
                return cls("digits", parts_a_year=parts_a_year(parts[1]), pairs=pairs)
        for unit in (1, 1e3, 1e6, 1e9):
            if _EPOCH[0] * unit <= low and high <= _EPOCH[1] * unit:
                return cls(a_day=SECONDS_A_DAY * unit)
        return cls("count")

    def days(self, numbers: Floats) -> Floats:
        if self.form in ("days", "count"):
            return numbers[:, 0] / self.a_day
        parts = _digits(numbers[:, 0], self.pairs) if self.form == "digits" else numbers
        years, *smaller = parts.T
        if len(smaller) < 2:
            return DAYS_A_YEAR * (years + (smaller[0] - 1 if smaller else 0) / self.parts_a_year)
        months = (12 * (years - 1970) + smaller[0] - 1).clip(-1e6, 1e6)
        firsts = np.nan_to_num(months).astype("datetime64[M]").astype("datetime64[D]")
        shares = zip(smaller[1:], (1, 24, 24 * 60, SECONDS_A_DAY), strict=False)
        days = firsts.astype(np.float64) + sum(share / a_day for share, a_day in shares)
        return np.where(np.isnan(months), np.nan, days)

    def cycles(self, days: Floats) -> tuple[float, ...]:
        """Return the lengths of the seasons that these days are frequent and long enough for."""
        step = usual_step(days)
        # Fifty-two weeks earlier is the same day of the week.
        natural = (1.0, 7.0, 364.0 if step <= 7 else DAYS_A_YEAR)
        lengths = _COUNTED_CYCLES if self.form == "count" else natural
        return tuple(
            length for length in lengths if 1.5 * step < length <= np.ptp(days) + 1.5 * step
        )


def are_year_and_parts(numbers: Floats) -> bool:
    """Return whether columns are a year and one part of it, or a year, month, day and so on."""
    ranges = ((0, YEARS[1]), *([(0, _PARTS_A_YEAR[-1])] if numbers.shape[1] == 2 else PARTS))
    fits = (is_within(column, *ends) for column, ends in zip(numbers.T, ranges, strict=False))
    is_year = numbers[:, 0].max() > PARTS[1][1] or numbers[:, 0].min() > PARTS[0][1]
    return bool(is_year and numbers.shape[1] <= len(ranges) and all(fits))


def days_of_periods(periods: Floats) -> Floats:
    """Return the days of periods that are given as 100 times the year plus its part."""
    return Calendar("digits", parts_a_year=parts_a_year(periods % 100)).days(periods[:, None])


def parts_a_year(parts: Floats) -> int:
    return next((count for count in _PARTS_A_YEAR if np.nanmax(parts) <= count), _PARTS_A_YEAR[-1])


def usual_step(times: Floats) -> float:
    steps = np.diff(np.unique(times))
    return float(np.median(steps)) if len(steps) else 0.0


def is_within(numbers: Floats, low: float, high: float) -> bool:
    """Return whether these are whole numbers in a range, but for any blanks."""
    known = numbers[~np.isnan(numbers)]
    return bool(len(known) and low <= known.min() and known.max() <= high and not (known % 1).any())


def _digits(numbers: Floats, pairs: int) -> Floats:
    """Part 20240131 into 2024, 1 and 31."""
    parts = []
    for _ in range(pairs):
        numbers, last = np.divmod(numbers, 100)
        parts.append(last)
    return np.column_stack([numbers, *reversed(parts)])
