"""How far past its training range a number may lie before it is likelier a mistake."""

import numpy as np

from steelyard.core.arrays import Bools, Floats
from steelyard.core.recipe import Part

_TAIL_ROWS = 20  # the outermost rows, which give a tail's weight to within about a quarter
_RANGES = 3  # past the end; a slipped decimal point goes further, and fresh rows seldom do
_GROWING_RANGES = 20  # for a column that follows the rows' order, as a counter does
_GROWING = 0.9  # the correlation with the rows' order from which it is taken to follow it
_TAIL_LENGTHS = 4  # a fresh row passes so many 50 times less often than it passes the end
_SHRINKAGE = 4  # the least by which a positive amount must be too small
_NEAR_ZERO = 20  # a column with a value this far below its median may come as near as it likes
_SLIP = 30  # below the median; two slipped places give about 100, and real small values less
_STEPS = 3  # a count that was never below 1 may yet be 0
_ROOM = 0.25  # of the range; fresh rows often pass an end by less
_DECILES = 9
_DECILE_STEPS = 6  # as long as from the median to the ninth decile, in logarithms
_DECILE_FACTOR = 25  # deciles hide the tails, and a real lot can be 15 times the ninth


class Limits(Part, frozen=True):
    """A column's training range, and the values that are far outside it."""

    low: float
    high: float
    floor: float
    ceiling: float
    smallest: float  # of positive values: 0.6 is near to 30 on a line, but not as an area

    @classmethod
    def learn(cls, values: Floats) -> "Limits":
        """Learn from a column's numbers, in the rows' order. A heavier tail gets more room."""
        ordered = np.sort(values)
        smallest = 0.0
        low, high = ordered[0], ordered[-1]
        with np.errstate(all="ignore"):
            grows = len(values) > 2 and abs(np.corrcoef(values, np.arange(len(values)))[0, 1])
            ranges = _GROWING_RANGES if grows > _GROWING else _RANGES
            ceiling, floor = _ceiling(ordered, ranges), -_ceiling(-ordered[::-1], ranges)
            if low >= 0 and ranges == _RANGES:  # an amount has no long tail below
                step = np.diff(np.unique(ordered)).min(initial=high)
                floor = min(low - (high - low) / 2 - _STEPS * step, low / _SHRINKAGE)
            if 0 < (median := ordered[len(ordered) // 2]) < _NEAR_ZERO * low:
                by_tail = low / max(_SHRINKAGE, _tail_factor(1 / ordered[::-1]))
                smallest = min(by_tail, median / _SLIP)
        limits = np.nan_to_num([low, high, floor, ceiling, smallest])  # JSON has no infinity
        return cls(*limits.tolist())

    @classmethod
    def of_deciles(cls, edges: tuple[float, ...]) -> "Limits | None":
        """Make wide limits for a model that holds only deciles, if all differ and are positive.

        `low` and `high` are then the first and the last of them.
        """
        if len(edges) < _DECILES or min(edges) <= 0:
            return None
        spread = min(edges[-1] / edges[_DECILES // 2], _DECILE_FACTOR)
        ceiling = edges[-1] * max(_DECILE_FACTOR, spread**_DECILE_STEPS)
        # Deciles do not tell how near to zero a column comes, so nothing is too small.
        return cls(edges[0], edges[-1], -ceiling, ceiling, 0.0)

    def count_passed(self, values: Floats) -> int:
        """Count the values that are well past the range, though not so far as to be mistakes."""
        room = _ROOM * (self.high - self.low)
        past = values[(values > self.high + room) | (values < self.low - room)]
        return int((~self.exclude(past)).sum())

    def exclude(self, values: Floats) -> Bools:
        is_tiny = (values > 0) & (values < self.smallest)
        return (values > self.ceiling) | (values < self.floor) | is_tiny


def _ceiling(ordered: Floats, ranges: int) -> float:
    """Return a limit of at least twice the highest value, which a later year never reaches."""
    high = ordered[-1]
    by_range = high + max(ranges * (high - ordered[0]), abs(high))
    return float(max(by_range, high * _tail_factor(ordered[ordered > 0])) if high > 0 else by_range)


def _tail_factor(positive: Floats) -> float:
    """Return the multiple of the last of these sorted values that their Pareto tail reaches."""
    logs = np.log(positive[-min(_TAIL_ROWS, len(positive) // 2 + 2) :])
    hill = (logs - logs[0]).sum() / max(len(logs) - 1, 1)
    return float(np.exp(_TAIL_LENGTHS * hill))
