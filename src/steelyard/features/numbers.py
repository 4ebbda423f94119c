"""Numbers and dates: fill the blanks, then scale."""

import numpy as np
from scipy import sparse

from steelyard.arrays import Floats, Ints, Matrix
from steelyard.features.step import Step

_MONTHS, _WEEKDAYS = 12, 7


class ScaledNumber(Step, frozen=True, eq=False, tag="scaled-number"):
    """A blank becomes the median, and is flagged if the training rows had blanks too."""

    median: float
    mean: float
    deviation: float
    flags_blanks: bool

    def __post_init__(self) -> None:
        if not self.deviation > 0:
            raise ValueError("the deviation must be positive")

    @classmethod
    def learn(cls, column: str, values: Floats, rows: Ints) -> "ScaledNumber":
        values = values[rows]
        blank = np.isnan(values)
        median = 0.0 if blank.all() else float(np.median(values[~blank]))
        filled = np.where(blank, median, values)
        deviation = float(filled.std()) if np.ptp(filled) > 0 else 0.0
        return cls(column, median, float(filled.mean()), deviation or 1.0, bool(blank.any()))

    @property
    def width(self) -> int:
        return 1 + self.flags_blanks

    def apply(self, prepared: Floats, rows: Ints) -> Matrix:
        values = prepared[rows]
        blank = np.isnan(values)
        scaled = (np.where(blank, self.median, values) - self.mean) / self.deviation
        return sparse.csr_array(np.column_stack([scaled, blank])[:, : self.width])


class DateParts(Step, frozen=True, eq=False, tag="date-parts"):
    """Elapsed days, month, day, weekday and hour as numbers; month and weekday also one-of-K."""

    parts: tuple[ScaledNumber, ScaledNumber, ScaledNumber, ScaledNumber, ScaledNumber]

    @classmethod
    def learn(cls, column: str, parts: Floats, rows: Ints) -> "DateParts":
        days, month, day, weekday, hour = (ScaledNumber.learn(column, p, rows) for p in parts.T)
        return cls(column, (days, month, day, weekday, hour))

    @property
    def width(self) -> int:
        return sum(part.width for part in self.parts) + _MONTHS + _WEEKDAYS

    def apply(self, prepared: Floats, rows: Ints) -> Matrix:
        blocks = [step.apply(part, rows) for step, part in zip(self.parts, prepared.T, strict=True)]
        _, month, _, weekday, _ = prepared[rows].T
        for values, count in ((month, _MONTHS), (weekday, _WEEKDAYS)):
            flags = values[:, None] == np.arange(1, count + 1)
            blocks.append(sparse.csr_array(flags, dtype=np.float64))
        return sparse.hstack(blocks, format="csr")
