"""Numbers, dates and periods: fill the blanks, then scale."""

from math import frexp
from typing import Annotated, ClassVar

import numpy as np
import scipy
from msgspec import Meta

from steelyard.core.arrays import Floats, Ints
from steelyard.core.recipe import Steps
from steelyard.core.values import Kind
from steelyard.features.prepared import Categories
from steelyard.features.step import Step
from steelyard.schema.calendar import parts_a_year
from steelyard.schema.history import BLANK_KEY
from steelyard.schema.written.periods import periods_of_dates

_PARTS = ("days", "month", "day", "weekday", "hour")
_MONTHS = 12
_WEEKDAYS = 7
_KNOTS = 100  # percentiles


class ScaledNumber(Step, frozen=True, eq=False, tag="scaled-number"):
    """A blank becomes the median, and is flagged if the training rows had blanks too."""

    reads: ClassVar[Kind] = "number"
    median: float
    flags_blanks: bool
    # (x - origin) / unit; or 1 above a threshold; or a line through (value, score) knots.
    origin: float = 0.0
    unit: float = 1.0
    above: float | None = None
    knots: tuple[tuple[float, float], ...] = ()
    ends: tuple[float, float] | None = None  # past which it stays as it is there

    def __post_init__(self) -> None:
        if not self.unit > 0:
            raise ValueError("the unit must be positive")

    @classmethod
    def learn(cls, column: str, values: Floats, rows: Ints, steps: Steps) -> "ScaledNumber":
        if steps.encode == "hash":  # the number is only a key, and a blank is not the median's
            return cls(column, BLANK_KEY, False)
        values = values[rows]
        blank = np.isnan(values)
        median = 0.0 if blank.all() else float(np.median(values[~blank]))
        filled = np.where(blank, median, values)
        common = (column, median, bool(blank.any()))
        # A constant column has no span to divide by, and is left at 0 or the low end of the range.
        span = float(np.ptp(filled))
        if steps.scale == "standard":
            # A power of two changes no digit, and keeps the squares of huge numbers finite.
            size = 2.0 ** (frexp(span)[1] - 1)
            deviation = span and size * float((filled / size).std())
            return cls(*common, float(filled.mean()), deviation or 1.0)
        if steps.scale == "min-max":
            unit = (span or 1.0) / (steps.range[1] - steps.range[0] or 1.0)
            return cls(*common, float(filled.min()) - steps.range[0] * unit, unit)
        if steps.scale == "rank":
            return cls(*common, knots=_normal_scores(filled))
        return cls(*common, above=steps.above if steps.scale == "binarize" else None)

    @property
    def width(self) -> int:
        return 1 + self.flags_blanks

    def names(self, prepared: Floats) -> list[str]:
        return [self.column, f"{self.column} is blank"][: self.width]

    def apply(self, prepared: Floats, rows: Ints) -> Floats:
        values = prepared[rows] if self.ends is None else prepared[rows].clip(*self.ends)
        blank = np.isnan(values)
        values = (np.where(blank, self.median, values) - self.origin) / self.unit
        if self.above is not None:
            values = (values > self.above).astype(np.float64)
        elif self.knots:
            values = np.interp(values, *np.array(self.knots).T)
        return np.column_stack([values, blank])[:, : self.width]


def _normal_scores(values: Floats) -> tuple[tuple[float, float], ...]:
    """Return (value, score) knots that map the values to a normal distribution."""
    ordered = np.sort(values)
    knots = np.unique(ordered[np.linspace(0, len(ordered) - 1, _KNOTS).astype(int)])
    ranks = ordered.searchsorted(knots) + ordered.searchsorted(knots, "right")
    scores = scipy.special.ndtri(ranks / (2 * len(ordered)))
    return tuple(zip(knots.tolist(), scores.tolist(), strict=True))


class Excess(Step, frozen=True, eq=False, tag="excess"):
    """How far a number is below a range, and how far above it, in lengths of that range."""

    reads: ClassVar[Kind] = "number"
    work: ClassVar[float] = 20
    low: float
    high: float

    def __post_init__(self) -> None:
        if not self.low < self.high:
            raise ValueError("the range must have a length")

    @property
    def width(self) -> int:
        return 2

    def names(self, prepared: Floats) -> list[str]:
        return [f"{self.column} below its range", f"{self.column} above its range"]

    def apply(self, prepared: Floats, rows: Ints) -> Floats:
        values = prepared[rows]
        past = np.column_stack([self.low - values, values - self.high])
        return np.fmax(past, 0) / (self.high - self.low)


class DateParts(Step, frozen=True, eq=False, tag="date-parts"):
    """Elapsed days, month, day, weekday and hour as numbers; month and weekday also one-hot."""

    reads: ClassVar[Kind] = "date"
    parts: tuple[ScaledNumber, ...]

    def __post_init__(self) -> None:
        if len(self.parts) != len(_PARTS):
            raise ValueError("a date has five parts")

    @classmethod
    def learn(cls, column: str, parts: Floats, rows: Ints, steps: Steps) -> "DateParts":
        named = zip(_PARTS, parts.T, strict=True)
        return cls(
            column, tuple(ScaledNumber.learn(f"{column}: {n}", p, rows, steps) for n, p in named)
        )

    @property
    def width(self) -> int:
        return sum(part.width for part in self.parts) + _MONTHS + _WEEKDAYS

    def names(self, prepared: Floats) -> list[str]:
        return [
            *(name for part in self.parts for name in part.names(prepared)),
            *(f"{self.column}: month={n + 1}" for n in range(_MONTHS)),
            *(f"{self.column}: weekday={n + 1}" for n in range(_WEEKDAYS)),
        ]

    def apply(self, prepared: Floats, rows: Ints) -> Floats:
        blocks = [step.apply(part, rows) for step, part in zip(self.parts, prepared.T, strict=True)]
        _, month, _, weekday, _ = prepared[rows].T
        for values, count in ((month, _MONTHS), (weekday, _WEEKDAYS)):
            blocks.append(values[:, None] == np.arange(1, count + 1))
        return np.hstack(blocks)


class PeriodParts(Step, frozen=True, eq=False, tag="period-parts"):
    """Months, quarters or weeks as years with a fraction, and their part of the year one-hot.

    As labels alone, the periods to come would all be unknown.
    """

    reads: ClassVar[Kind] = "category"
    years: ScaledNumber
    parts_a_year: Annotated[int, Meta(ge=1, le=366)]

    @classmethod
    def learn(cls, column: str, labels: Categories, rows: Ints, steps: Steps) -> "PeriodParts":
        count = parts_a_year(labels.periods % 100)
        years = _years(labels.periods, count)
        return cls(
            column, ScaledNumber.learn(f"{column}: year", years, labels.codes[rows], steps), count
        )

    @property
    def width(self) -> int:
        return self.years.width + self.parts_a_year

    def names(self, prepared: Categories) -> list[str]:
        parts = (f"{self.column}: part={n + 1}" for n in range(self.parts_a_year))
        return [*self.years.names(prepared.periods), *parts]

    def apply(self, prepared: Categories, rows: Ints) -> Floats:
        periods = periods_of_dates(prepared.distinct, prepared.periods, self.parts_a_year)
        codes = prepared.codes[rows]
        years = self.years.apply(_years(periods, self.parts_a_year), codes)
        return np.hstack([years, periods[codes, None] % 100 == np.arange(self.parts_a_year) + 1])


def _years(periods: Floats, parts_a_year: int) -> Floats:
    return periods // 100 + (periods % 100 - 1) / parts_a_year
