"""The columns that tell the time, and the series that are recorded along it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from steelyard.audit.dependence import names
from steelyard.audit.dependence.likeness import Pairs, distinct_pairs, is_sorted, neighbours
from steelyard.audit.dependence.names import says
from steelyard.audit.evidence import ENOUGH, HALF, MOST
from steelyard.audit.leaks.records import as_record
from steelyard.core.arrays import Floats, Ints, Keys
from steelyard.core.tasks import Multilabel
from steelyard.schema.calendar import PARTS, YEARS, Calendar, is_within, usual_step
from steelyard.schema.history import Timeline, series_keys
from steelyard.schema.measured import Measured
from steelyard.schema.target import Target

_FEWEST_MOMENTS = 4  # three periods to predict, and one to start from
_PART_NAMES = (names.MONTH, names.DAY, names.HOUR, names.MINUTE)
_COUNTERS = (names.YEAR, names.PART_OF_A_YEAR, names.MONTH, names.DAY, names.HOUR, names.PERIOD)


@dataclass(frozen=True, eq=False)
class TimeAxis:
    """Each row's time and series."""

    columns: tuple[str, ...]
    calendar: Calendar
    times: Floats
    series: tuple[Measured, ...] = ()

    @property
    def keys(self) -> Keys:
        return series_keys((column.hashes for column in self.series), len(self.times))

    @property
    def is_counter(self) -> bool:
        """Whether it may only count visits, or the days of a trial, from each subject's start."""
        return self.calendar.form == "count" and not says(self.columns[0], names.YEAR)

    @property
    def is_bare_year(self) -> bool:
        """Whether it may say when a thing was made, as well as when its row was recorded."""
        is_year = self.calendar.form in ("years", "count") and len(self.columns) == 1
        return is_year and usual_step(self.times) >= (self.calendar.form == "years") * 365

    @property
    def is_regular(self) -> bool:
        """Whether each series has one row in period after period."""
        steps = np.diff(np.unique(self.times))
        is_even = np.mean(np.round(steps / np.median(steps)) == 1) > HALF
        cells = distinct_pairs(self.keys, self.times)
        return bool(is_even and cells >= MOST * len(self.times))

    def neighbours(self, together: Ints) -> Iterator[Pairs]:
        """Pair each row with its series' next, and then with that of a season later."""
        yield neighbours(together, self.times, self.keys)
        step = usual_step(self.times)
        for cycle in self.calendar.cycles(self.times):
            phases = np.round((self.times - self.times.min()) / step) % round(cycle / step)
            yield neighbours(together, self.times, self.keys + phases.astype(np.uint64))

    def marked_on(self, target: Target) -> Target:
        timeline = target.timeline or Timeline.of(self.columns, self.calendar, self.times)
        timeline = replace(timeline, series=tuple(column.name for column in self.series))
        return replace(target, times=self.times, series=self.keys, timeline=timeline)


def time_axes(columns: Sequence[Measured]) -> list[TimeAxis]:
    """Return every reading of the columns as time. Those that the file follows come first."""
    readings = filter(None, (_read_as_time(columns, at) for at in range(len(columns))))
    found = [axis for axis in readings if len(np.unique(axis.times)) >= _FEWEST_MOMENTS]

    def rank(axis: TimeAxis) -> tuple[bool, bool, int, int]:
        moments = len(np.unique(axis.times))
        return axis.is_counter, not is_sorted(axis.times), -moments, len(axis.columns)

    return sorted(found, key=rank)


def with_series(axis: TimeAxis, inputs: Sequence[Measured], target: Target) -> TimeAxis:
    """Add the columns that part the rows of a moment, and whose values recur in the next."""
    moments = np.unique(axis.times, return_inverse=True)[1]
    cells = moments.max() + 1
    if cells >= MOST * len(moments):  # one series, so no column need be judged
        return axis
    labels = [c for c in inputs if c.name not in axis.columns and _may_name_series(c, target)]
    # A word is a plainer name for a series than its number.
    labels.sort(
        key=lambda column: (not says(column.name, names.RECURRING), column.is_code, column.name)
    )
    while cells < MOST * len(moments):
        wider = [replace(axis, series=(*axis.series, label)) for label in labels]
        counts = [_cells_if_recurring(axis.keys, moments) for axis in wider]
        if MOST * max(counts, default=0) < cells:
            break
        axis = wider[int(np.argmax(counts))]
        cells = max(counts)
    if axis.is_regular:
        return axis
    # Among rows that came as they happened, any flag parts those of a day.
    return replace(axis, series=tuple(c for c in axis.series if says(c.name, names.RECURRING)))


def _may_name_series(column: Measured, target: Target) -> bool:
    if column.kind == "date" or column.has_fractions or says(column.name, names.YEAR):
        return False
    if column.distinct > ENOUGH or says(column.name, names.RECURRING):
        return True
    values = column.codes.astype(np.float64) if column.numbers is None else column.numbers
    return isinstance(target.task, Multilabel) or as_record(values, target, True).skill < MOST


def with_its_series(target: Target, inputs: Sequence[Measured]) -> Target:
    """Mark the series along a time that the user has named."""
    if target.times is None or target.timeline is None:
        return target
    axis = TimeAxis(target.timeline.time, target.timeline.calendar, target.times)
    return with_series(axis, inputs, target).marked_on(target)


def _cells_if_recurring(keys: Keys, moments: Ints) -> int:
    """Count the pairs of a series and a moment, if series last, and have rows while they do."""
    moment = pl.col("moment")
    series = (
        pl.DataFrame({"key": keys, "moment": moments})
        .group_by("key")
        .agg(cells=moment.n_unique(), span=moment.max() - moment.min() + 1)
    )
    cells, span = int(series["cells"].sum()), int(series["span"].sum())
    return cells * (cells >= HALF * span and cells >= (_FEWEST_MOMENTS - 1) * len(series))


def _read_as_time(columns: Sequence[Measured], at: int) -> TimeAxis | None:
    column = columns[at]
    if column.numbers is None or np.mean(column.codes >= 0) < MOST:
        return None  # it is the date of something that may not happen
    if says(column.name, names.ORIGIN):
        return None
    if column.days is not None:
        used = [column]
        calendar = Calendar()
        times = column.days
    else:
        is_year = is_within(column.numbers, *YEARS) or says(column.name, names.YEAR)
        used = [column, *(_parts_beside(columns, at) if is_year else ())]
        numbers = np.column_stack([column.numbers for column in used if column.numbers is not None])
        calendar = Calendar.of(numbers)
        if not says(column.name, *_COUNTERS) and (
            calendar.form == "count" or says(column.name, names.CODE)
        ):
            return None
        times = calendar.days(numbers)
    # A row with no date is taken for an early one, so that it is trained on and never tested.
    times = np.nan_to_num(times, nan=np.nanmin(times))
    return TimeAxis(tuple(column.name for column in used), calendar, times)


def _parts_beside(columns: Sequence[Measured], at: int) -> Iterator[Measured]:
    """Yield a year's month, day, hour and minute as far as they go, or another part of it."""
    nearest = sorted(range(len(columns)), key=lambda n: (abs(n - at), n < at))[1:]
    left = [columns[n] for n in nearest if columns[n].kind == "number"]
    is_named = says(columns[at].name, names.YEAR)
    others = [c for c in left if says(c.name, names.PART_OF_A_YEAR) and _is_within(c, 1, 366)]
    for meaning, (first, last) in zip(_PART_NAMES, PARTS, strict=False):
        fitting = [c for c in left if _is_within(c, first, last)]
        named = [c for c in fitting if says(c.name, meaning)]
        if meaning is names.MONTH and not named and others:
            yield others[0]
            return
        # Of "day" and "day of month", the first may be the day of the week.
        filling = [c for c in (named if is_named else fitting) if _fills(c, last - first)]
        part = next(iter(filling or named), None)
        if part is None:
            return
        left.remove(part)
        yield part


def _is_within(column: Measured, first: int, last: int) -> bool:
    return column.numbers is not None and is_within(column.numbers, first, last)


def _fills(column: Measured, span: int) -> bool:
    """Return whether a column spreads evenly over so many numbers, and is not named otherwise."""
    rows = np.bincount(column.codes[column.codes >= 0])
    is_even = len(rows) >= span and np.median(rows) >= HALF * rows.max()
    return bool(is_even and not says(column.name, names.RECURRING, names.PERSON, names.CODE))
