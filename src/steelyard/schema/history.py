"""Each series' past values, and the naive forecasts that repeat them.

Guessing over time and the learner `history` both answer from such a table.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated

import numpy as np
from msgspec import Meta, structs

from steelyard.core.arrays import Floats, Ints, Keys, scrambled
from steelyard.core.recipe import Part
from steelyard.metrics.weighting import ratio
from steelyard.schema.calendar import Calendar, usual_step

WINDOWS = (1, 4, 12, 52)  # periods, whose mean is a series' last value or its recent level
BLANK_KEY = -1e18  # a blank among the features that a table is looked up by
_MOST_OLD_VALUES = 20_000  # they only serve rows of the past


@dataclass(frozen=True)
class Timeline:
    """The columns that give the rows' times and their series, and the seasons that may recur."""

    time: tuple[str, ...]
    series: tuple[str, ...] = ()
    cycles: tuple[float, ...] = ()
    calendar: Calendar = field(default_factory=Calendar)

    @classmethod
    def of(cls, time: tuple[str, ...], calendar: Calendar, times: Floats) -> "Timeline":
        return cls(time, (), calendar.cycles(times), calendar)

    @property
    def columns(self) -> tuple[str, ...]:
        return self.time + self.series


def series_keys(columns: Iterable[Keys], rows: int) -> Keys:
    """Return one number for the rows that agree in all these columns' hashes."""
    hashes = (scrambled(column, at) for at, column in enumerate(columns))
    return sum(hashes, np.zeros(rows, dtype=np.uint64))


class History(Part, frozen=True, eq=False, dict=True):
    """A value for each series at each of its moments. The last series stands for any unknown."""

    keys: Keys  # of the known series, in order
    series: Ints  # for each value, in order
    moments: Floats  # likewise, and in order within a series
    values: Floats  # (values, the columns of `Task.encode`)
    cycle: Annotated[float, Meta(ge=0)] = 0.0  # a later moment repeats that of so long before
    step: Annotated[float, Meta(ge=0)] = 0.0  # between moments

    def __post_init__(self) -> None:
        is_flat = self.keys.ndim == self.series.ndim == 1 and self.values.ndim == 2
        fits = is_flat and self.series.shape == self.moments.shape == self.values.shape[:1]
        is_whole = np.array_equal(np.unique(self.series), np.arange(self.keys.size + 1))
        if not (fits and is_whole and (np.diff(self.series) >= 0).all()):
            raise ValueError("each series needs moments, and each moment a value")

    def at(self, keys: Keys, times: Floats) -> Floats:
        """Return each row's series' value at the nearest moment, or whole cycles before it."""
        series = np.searchsorted(self.keys, keys)
        series[np.r_[self.keys, np.uint64(0)][series] != keys] = len(self.keys)
        first, last = self._ends[series], self._ends[series + 1] - 1
        times = np.where(np.isnan(times), self.moments[last], times)
        if self.cycle:
            ahead = (times - self.moments[last] - self.step / 2).clip(min=0)
            earlier = times - self.cycle * np.ceil(ahead / self.cycle)
            # A series that is younger than a cycle repeats its last value.
            times = np.where(earlier >= self.moments[first] - self.step / 2, earlier, times)
        after = np.searchsorted(self._order, self._placed(series, times)).clip(first, last)
        before = np.maximum(after - 1, first)
        is_nearer = times - self.moments[before] <= self.moments[after] - times
        return self.values[np.where(is_nearer, before, after)]

    def thinned(self) -> "History":
        """Keep all that the future needs, and only a sample of a long past."""
        last = self._ends[self.series + 1] - 1
        is_needed = self.moments >= self.moments[last] - self.cycle - self.step
        stride = self.values.size // _MOST_OLD_VALUES + 1
        kept = is_needed | (np.arange(len(last)) % stride == 0)
        return structs.replace(
            self, series=self.series[kept], moments=self.moments[kept], values=self.values[kept]
        )

    @cached_property
    def _ends(self) -> Ints:
        return np.searchsorted(self.series, np.arange(len(self.keys) + 2))

    @cached_property
    def _span(self) -> tuple[float, float]:
        return self.moments.min(), self.moments.max()

    @cached_property
    def _order(self) -> Floats:
        return self._placed(self.series, self.moments)

    def _placed(self, series: Ints, times: Floats) -> Floats:
        """Put all series on one line, one after another, so that one search serves them all."""
        return series + np.interp(times, self._span, (0, 0.5))


class Totals:
    """The outcomes of each series' rows, summed by moment, from which any history is made."""

    def __init__(
        self,
        keys: Keys,
        times: Floats,
        outcomes: Floats,
        weights: Floats | None = None,
        *,
        are_shares: bool,
    ) -> None:
        weights = np.ones(len(keys)) if weights is None else weights / weights.mean()
        self._keys, series = np.unique(keys, return_inverse=True)
        moments, moment = np.unique(times, return_inverse=True)
        # Each row counts for its own series, and for the last, which pools them all.
        own, pooled = (key * len(moments) + moment for key in (series, len(self._keys)))
        cells, cell = np.unique(np.r_[own, pooled], return_inverse=True)
        self._series = cells // len(moments)
        self._moments = moments[cells % len(moments)]
        self._mean = np.average(outcomes, 0, weights)
        self._step = usual_step(moments)
        sums = [
            np.bincount(cell, np.tile(outcome * weights, 2))
            for outcome in (outcomes - self._mean).T
        ]
        self._sums = np.vstack([np.zeros(len(sums)), np.column_stack(sums).cumsum(axis=0)])
        self._rows = np.r_[0, np.bincount(cell, np.tile(weights, 2)).cumsum()]
        # One row's worth of the usual shares keeps a change of class from costing without end.
        self._prior = int(are_shares)

    def history(self, window: int = 1, cycle: float = 0) -> History:
        """Give each moment the mean of the rows in the `window` of moments that it ends."""
        end = np.arange(len(self._series)) + 1
        start = np.maximum(end - window, np.searchsorted(self._series, self._series))
        rows = self._rows[end] - self._rows[start] + self._prior
        values = self._mean + ratio(self._sums[end] - self._sums[start], rows[:, None], 0)
        return History(self._keys, self._series, self._moments, values, cycle, self._step)
