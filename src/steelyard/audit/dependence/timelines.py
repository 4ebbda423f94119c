"""Orders of the rows that may be time: dates, numbers that read as dates, and the file's own."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from steelyard.audit.dependence.fingerprints import shared_by
from steelyard.audit.dependence.likeness import (
    Likeness,
    Outcomes,
    likeness,
    neighbours,
    standardized,
)
from steelyard.core.arrays import Floats, Ints, Targets
from steelyard.schema.measured import Measured
from steelyard.schema.target import Target

_FEWEST_MOMENTS = 4  # three periods to predict, and one to start from
_MOST_BLANK = 0.2  # with more, it is the date of something that may not happen
# From 1990 to 2040, in seconds since 1970 and in a spreadsheet's days.
_EPOCH = (6.3e8, 2.2e9)
_SERIAL = (32_874, 51_136)
_YEARS = (1900, 2100)
_PARTS = ((1, 12), (1, 31), (0, 24), (0, 59))  # month, day, hour and minute
_KNOTS = 6  # straight pieces, which follow an amount's effect but not a random walk
_ROUGH = 0.02  # of the variance; they leave about 0.07 of a random walk's
_SCATTERED = 0.25  # of the steps go each way; of shuffled rows, about half do
_LAST_KEY = 0.8  # of the steps go one way in the last of several columns that a file is sorted by
_SORTED = 0.98  # of the steps between rows go one way, which allows for a few added by hand
_MOST_PHASES = 8  # more values in runs are places or subjects, each with an order of its own
_WITHIN_PHASES = 0.3  # the correlation of neighbours, which shuffled rows do not come near
_LONG_BLOCK = 20  # rows of one class, which shuffled classes reach only if one is rare
_SMOOTH = 1  # the squared step between rows, over the variance; it is 2 for shuffled rows
_EXPORTS = 3  # files that were each sorted, and then joined


@dataclass(frozen=True, eq=False)
class Timeline:
    columns: tuple[str, ...]  # none, for the order of the file
    times: Floats
    is_calendar: bool = False  # its values read as dates, and are not just rising numbers
    is_coarse: bool = False  # only a year, which as often says when a thing was made
    likeness: Likeness = field(default_factory=Likeness)

    @property
    def follows_the_file(self) -> bool:
        return bool(self.columns) and _is_sorted(self.times)

    def is_panel_of(self, groups: Ints) -> bool:
        """Return whether most groups have one row at each moment, as shops have each week."""
        moments = np.unique(self.times, return_inverse=True)[1]
        cells, count = len(np.unique(groups * len(groups) + moments)), len(np.unique(groups))
        return bool(cells >= 0.75 * len(groups) and cells >= count * (moments.max() + 1) / 2)

    @property
    def is_scattered(self) -> bool:
        """Whether the rows are in no order of it, as with dates of birth, even within parts."""
        steps = np.diff(self.times)
        return bool(min(np.mean(steps > 0), np.mean(steps < 0)) >= _SCATTERED)


def clocks_among(columns: Sequence[Measured], outcomes: Outcomes) -> list[Timeline]:
    """Return the columns, and sets of columns, whose values could be moments."""
    return [each for at in range(len(columns)) if (each := _clock(columns, at, outcomes))]


def timelines(
    clocks: Sequence[Timeline],
    columns: Sequence[Measured],
    target: Target,
    outcomes: Outcomes,
    together: Ints,
    panel: Ints | None,
) -> list[Timeline]:
    """Return the orders in which neighbours have like targets, the most alike first.

    `panel` numbers large groups, such as shops, each of which may drift in its own way.
    """
    # Row numbers say no more than the file's order, and a year may be what it was sorted by.
    used = {name for each in clocks if not each.is_coarse for name in each.columns}
    others = [each for each in columns if each.name not in used]
    phases = [c for c in others if c.codes.max() < _MOST_PHASES and _is_in_runs(c.codes)]
    names = {each.name for each in phases}
    is_sorted = _is_sorted_by([each for each in others if each.name not in names], target)
    if phases and not is_sorted:
        # Seasons and versions come in runs, like a sorted file's places, but time goes on in them.
        pairs = neighbours(np.arange(len(together)), together)
        is_sorted = outcomes.within(shared_by(phases)).between(*pairs).correlation < _WITHIN_PHASES
    found = [t for t in clocks if t.is_calendar or not (is_sorted and t.follows_the_file)]
    if not is_sorted and not any(each.follows_the_file for each in found):
        found.append(Timeline((), np.arange(len(together), dtype=np.float64)))

    def along(timeline: Timeline) -> Likeness:
        whole = outcomes.between(*neighbours(timeline.times, together))
        if panel is None or not timeline.columns or whole.may_flatter:
            return whole
        moments = np.unique(timeline.times, return_inverse=True)[1]
        return outcomes.within(panel).between(*neighbours(panel * len(panel) + moments, together))

    found = [replace(each, likeness=along(each)) for each in found]
    found = [each for each in found if each.likeness.may_flatter]
    return sorted(found, key=lambda each: (not each.follows_the_file, -each.likeness.correlation))


def _clock(columns: Sequence[Measured], at: int, outcomes: Outcomes) -> Timeline | None:
    """Read a column as moments, with the columns beside it if it holds years."""
    column = columns[at]
    if (numbers := column.numbers) is None or np.isnan(numbers).mean() > _MOST_BLANK:
        return None
    # A row with no date is taken for an early one, so that it is trained on and never tested.
    names, times = [column.name], np.nan_to_num(numbers, nan=np.nanmin(numbers))
    is_year = column.kind != "date" and _is_within(numbers, *_YEARS)
    is_calendar = is_year or column.kind == "date" or _is_stamp(times)
    if is_year:
        # The month and the day usually stand beside the year, so the nearest columns come first.
        beside = [columns[n] for n in sorted(range(len(columns)), key=lambda n: abs(n - at - 0.4))]
        for low, high in _PARTS:
            fits = (c for c in beside if c.name not in names and _fills(c.numbers, low, high))
            if (part := next(fits, None)) and part.numbers is not None:
                names.append(part.name)
                times = times * 100 + np.nan_to_num(part.numbers)
            else:
                break
    elif not is_calendar and not (_is_steps(times) or _wanders(times, outcomes)):
        return None
    rows, is_coarse = np.unique(times, return_counts=True)[1], is_year and len(names) == 1
    found = Timeline(tuple(names), times, is_calendar, is_coarse)
    # The years of observations run through the file, or have equally many rows each.
    is_observed = not is_coarse or not found.is_scattered or not np.ptp(rows)
    return found if len(rows) >= _FEWEST_MOMENTS and is_observed else None


def _is_within(numbers: Floats, low: float, high: float) -> bool:
    known = numbers[~np.isnan(numbers)]
    return bool(len(known) and low <= known.min() and known.max() <= high and not (known % 1).any())


def _fills(numbers: Floats | None, low: int, high: int) -> bool:
    """Return whether whole numbers spread evenly over this range, as months or days do."""
    if numbers is None or not _is_within(numbers, low, high):
        return False
    rows = np.unique(numbers[~np.isnan(numbers)], return_counts=True)[1]
    return bool(len(rows) > (high - low) / 2 and np.quantile(rows, 0.25) >= rows.max() / 4)


def _is_stamp(times: Floats) -> bool:
    """Return whether numbers read as 2024.5, 202401 or 20240131, or as a count of time."""
    if any(low <= times.min() and times.max() <= high for low, high in (_SERIAL, _YEARS)):
        return True
    for unit in (1, 1e3, 1e6, 1e9):
        if _EPOCH[0] * unit <= times.min() and times.max() <= _EPOCH[1] * unit:
            return True
    for digits in (2, 4, 6, 8, 10):
        years, rest = np.divmod(times, 10.0**digits)
        if _is_within(years, *_YEARS) and _is_within(rest // 10 ** (digits - 2), 1, 12):
            return True
    return False


def _is_steps(times: Floats) -> bool:
    """Return whether the file goes through evenly spaced numbers, with as many rows of each.

    Days 1, 2, 3 do, also when they start again for each shop. An amount that the file was sorted
    by has more rows of its usual values.
    """
    moments, rows = np.unique(times, return_counts=True)
    steps = np.diff(moments)
    if len(moments) < 30 or np.mean(np.isclose(steps, np.median(steps), rtol=0.05)) < 0.9:
        return False
    is_even = np.mean(rows == np.median(rows)) >= 0.9
    return bool(is_even and np.mean(np.diff(times) >= 0) >= 0.95)


def _wanders(times: Floats, outcomes: Outcomes) -> bool:
    """Return whether the file is sorted by numbers along which the target is no smooth curve.

    It is a smooth one of an amount, such as an area. Along the seconds since a start, it wanders.
    """
    if not _is_sorted(times) or np.mean(np.diff(times) != 0) < 0.5:
        return False
    place = np.linspace(0, 1, len(times))
    curves = np.maximum(place[:, None] - np.arange(_KNOTS) / _KNOTS, 0)
    curves = np.c_[curves, np.ones(len(times)), (times - times.mean()) / times.std()]
    rest = outcomes.residuals - curves @ np.linalg.lstsq(curves, outcomes.residuals)[0]
    found = likeness(rest, np.arange(len(rest) - 1), np.arange(1, len(rest)))
    return found.may_flatter and found.correlation * rest.var() > _ROUGH * outcomes.raw.var()


def _is_sorted(values: np.ndarray, share: float = _SORTED) -> bool:
    """Return whether values rise or fall through the file, or through each of a few parts of it."""
    steps = np.sign(np.diff(values))
    steps = steps[(steps != 0) & ~np.isnan(steps)]
    against = min(np.sum(steps > 0), np.sum(steps < 0))
    return bool(len(steps) and against <= (1 - share) * len(steps))


def _is_in_runs(codes: Ints) -> bool:
    """Return whether each value's rows stand together, and more than one value has many."""
    sizes = np.unique(codes, return_counts=True)[1]
    runs = 1 + np.count_nonzero(np.diff(codes))
    return bool(
        runs <= _EXPORTS * len(sizes) and runs < len(codes) / 4 and sizes.max() < 0.9 * len(codes)
    )


def is_ordered(targets: Targets) -> bool:
    """Return whether targets only rise, only fall, or come one class after another."""
    return _is_sorted(targets) or _is_in_runs(np.unique(targets, return_inverse=True)[1])


def _is_in_blocks(columns: Sequence[Measured], labels: Targets) -> bool:
    """Return whether the classes come in long blocks, within which the rows have no order.

    States that last, such as a room being in use, come in blocks too. But their readings drift.
    """
    same = np.flatnonzero(labels[1:] == labels[:-1])
    runs = np.diff(np.flatnonzero(np.r_[True, labels[1:] != labels[:-1], True]))
    if runs[runs >= _LONG_BLOCK].sum() < len(labels) / 5:  # too few to fill a test
        return False
    for each in columns:
        if each.kind == "number" and each.numbers is not None:
            values = standardized(each.numbers[:, None])[:, 0]
            if np.mean((values[same + 1] - values[same]) ** 2) < _SMOOTH * _within(values, labels):
                return False
    return True


def _within(values: Floats, labels: Targets) -> float:
    """Return the variance within the classes."""
    return float(
        pl.DataFrame({"x": values, "y": labels})
        .select((pl.col("x") - pl.col("x").mean().over("y")).pow(2).mean())
        .item()
    )


def _is_sorted_by(columns: Sequence[Measured], target: Target) -> bool:
    """Return whether the file's order is only that of its target or of one of these columns."""
    # Rows of one class that were added at the end would be the whole test.
    codes = target.codes
    is_one_sided = not np.ptp(codes[-len(codes) // 10 :])
    if is_one_sided or is_ordered(codes) or _is_in_blocks(columns, codes):
        return True
    return any(
        _is_in_runs(each.codes)
        or (each.kind == "number" and _is_sorted(each.codes[each.codes >= 0], _LAST_KEY))
        for each in columns
    )
