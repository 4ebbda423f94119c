"""Finding the numbers that stand for a missing value, such as -200 or 999. It knows no table.

A code recurs at one end of its column, with an empty gap between it and the rest. A cap or a top
code has the rest running up to it, and zero is never a code.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import polars as pl

from steelyard.core.arrays import Floats, Ints

_END_VALUES = 50  # kept at each end, which holds a scale of 0 to 100 whole
_SAMPLE_ROWS = 5000  # few enough to sort at once, and enough to leave little outside their ends
_MOST_OUTSIDE = 7  # values at one end; surveys have up to five codes, and two may be slips
_MOST_SLIPS = 2  # lone values that may lie outside the rest without hiding a code
_ROWS_A_SLIP = 10  # of a code, so that a thin tail is not passed off as slips
_FEWEST_ROWS = 3  # two equal extremes are common in a file with copied rows
_FEWEST_PLAIN_ROWS = 5  # of a number that does not look made up, which has only this to show
_FEWEST_OTHER_ROWS = 5  # fewer say nothing of where a column's values lie
_FEW_VALUES = 10  # among fewer, every value recurs, so that recurring is no evidence
_FULL_SCALE = 0.9  # of its steps in use; a small sample may skip one
_SKEW = 3  # the mean is this many times nearer to one end; an even spread gives 1
# Gaps, as multiples of the range of the other values.
_GAP = 1  # for a number that looks made up; a column that is not skewed leaves no such gap
_PLAIN_GAP = 5  # for any other, which may be a fixed fee beside varying ones
_LONG_TAIL = 10  # times either; a top code stands up to about 6 ranges past a sampled tail
_MODE_GAP = 100  # for the commonest value beside two or three others: 999, but not 99
_SHARED_GAP = 0.25  # for another column's code, so that 9 counts after a scale of 1 to 7
_SPIKE = 5  # times the rows of each neighbouring value, which chance alone seldom gives
_ABRUPT_ROWS = 7  # where so many rows are expected, none are found once in a thousand times
_REPEATED_DIGIT = re.compile(r"9+\.?9*|9+[5-8]|77|88|([1-8])\1{2,}")
_ROUND = re.compile(r"[1-9]0*")


@dataclass(frozen=True)
class ValueCounts:
    """A column's distinct numbers, in order, and the rows of each."""

    values: Floats
    rows: Ints

    @classmethod
    def of(cls, numbers: Floats) -> "ValueCounts":
        return cls(*np.unique(numbers[np.isfinite(numbers)], return_counts=True))

    @classmethod
    def ends_of(cls, numbers: Floats) -> "ValueCounts":
        """Return `of(numbers).ends()` without sorting a long column, which is slow."""
        if len(numbers) <= _SAMPLE_ROWS:
            return cls.of(numbers).ends()
        sample, inner = cls.of(numbers[:: len(numbers) // _SAMPLE_ROWS]).values, cls.of(numbers[:0])
        if len(sample) > 2 * _END_VALUES:
            low, high = sample[_END_VALUES], sample[-_END_VALUES - 1]
            is_inner = (numbers >= low) & (numbers <= high)
            rows = np.count_nonzero(is_inner)
            mean = np.clip((numbers[is_inner] / rows).sum(), low, high)
            inner = cls(np.array([mean]), np.array([rows]))
            numbers = numbers[~is_inner]
        values, counts = pl.Series(numbers[np.isfinite(numbers)]).value_counts()
        return inner + cls(values.to_numpy(), counts.to_numpy())

    def ends(self) -> "ValueCounts":
        """Put all but the outermost values together, at their mean. Codes are found from this."""
        if len(self.values) <= 2 * _END_VALUES + 1:
            return self
        low, inner, high = np.split(self.values, [_END_VALUES, -_END_VALUES])
        below, within, above = np.split(self.rows, [_END_VALUES, -_END_VALUES])
        mean = np.clip((inner * (within / within.sum())).sum(), inner[0], inner[-1])
        return ValueCounts(np.r_[low, mean, high], np.r_[below, within.sum(), above])

    def __add__(self, other: "ValueCounts") -> "ValueCounts":
        """Return the ends of two batches together, which are those of all their rows."""
        values, places = np.unique(np.r_[self.values, other.values], return_inverse=True)
        rows = np.bincount(places, np.r_[self.rows, other.rows]).astype(np.int64)
        return ValueCounts(values, rows).ends()


@np.errstate(over="ignore", invalid="ignore")
def find_codes(columns: Mapping[str, Floats]) -> dict[str, tuple[float, ...]]:
    """Return each column's codes. One that some column shows needs less evidence in others."""
    own = {name: codes_among(ValueCounts.ends_of(numbers)) for name, numbers in columns.items()}
    known = sorted({code for codes in own.values() for code in codes})
    return {
        name: tuple(sorted([*own[name], *_shared_codes(numbers, own[name], known)]))
        for name, numbers in columns.items()
    }


def _digits(value: float) -> str:
    return f"{abs(value):.12g}"


def _has_repeated_digit(value: float) -> bool:
    return bool(_REPEATED_DIGIT.fullmatch(_digits(value)))


def _looks_made_up(value: float) -> bool:
    """Return whether it is like 999, -200 or 65535. A positive round number is ordinary."""
    fills_its_bytes = value + 1 in (2**8, 2**15, 2**16, 2**31, 2**32)
    is_round = value < 0 and bool(_ROUND.fullmatch(_digits(value)))
    return is_round or fills_its_bytes or _has_repeated_digit(value)


class _Rest(ValueCounts):
    """A column without the values that may be codes."""

    def gap(self, value: float) -> float:
        """Return how far outside the value lies, as a multiple of the range."""
        low, high = self.values[0], self.values[-1]
        return float(max(low - value, value - high) / (high - low))

    @cached_property
    def has_few_values(self) -> bool:
        return len(self.values) < _FEW_VALUES and self.rows.mean() >= 2

    @cached_property
    def is_scale(self) -> bool:
        """Whether it goes up in steps of one or a half, as ratings and small counts do."""
        step = np.diff(self.values).min()
        steps = np.ptp(self.values) / step + 1
        return step in (0.5, 1) and len(self.values) >= _FULL_SCALE * steps

    @cached_property
    def ends_in_nines(self) -> bool:
        """Whether these are like a shop's prices, among which 999 is one more."""
        return sum(_digits(value).endswith("9") for value in self.values) > len(self.values) / 2

    def trails_towards(self, value: float) -> bool:
        """Return whether a long tail points to the value, so that it may be the tail's top code."""
        mean = np.average(self.values, weights=self.rows)
        below, above = mean - self.values[0], self.values[-1] - mean
        return bool(above > _SKEW * below if value > mean else below > _SKEW * above)

    def is_wrong_sign(self, value: float, rows: int) -> bool:
        """Return whether it is negative beside amounts that are not, and is not their next step."""
        if not value < 0 <= self.values[0]:
            return False
        first = self.values[0]
        step = self.values[1] - self.values[0]
        is_many = len(self.values) >= _FEW_VALUES
        # A thin tail may skip zero by chance, and a short scale does not.
        if not (step == -value if first == 0 else is_many and first == 1 == -value):
            return True
        # Had the column run on below zero, it would have thinned out, and not stopped abruptly.
        expected = rows * min(rows / self.rows[0], 1)
        return value == -1 and is_many and expected >= _ABRUPT_ROWS


@np.errstate(over="ignore", invalid="ignore")  # a code may be the largest of floats
def codes_among(column: ValueCounts) -> tuple[float, ...]:
    """Return the most values that can be cut from a column's two ends, such that all are codes."""
    pairs = list(zip(column.values.tolist(), column.rows.tolist(), strict=True))
    lows, highs = _cuts(pairs[:_MOST_OUTSIDE]), _cuts(pairs[: -_MOST_OUTSIDE - 1 : -1])
    found: list[float] = []
    for (start, low), (cut, high) in product(lows, highs):
        if len(low) + len(high) > len(found) and (end := len(pairs) - cut) - start >= 2:
            rest = _Rest(column.values[start:end], column.rows[start:end])
            if all(_are_codes(end, rest) for end in (low, high) if end):
                found = [*low, *high]
    return tuple(sorted(found))


def _cuts(outermost: list[tuple[float, int]]) -> Iterator[tuple[int, dict[float, int]]]:
    """Yield each number of values that may be cut from an end, and the rows of its candidates."""
    yield 0, {}
    made_up = {value for value, _ in outermost if _looks_made_up(value)}
    for cut in range(1, len(outermost) + 1):
        outside = dict(outermost[:cut])
        anchors = made_up & outside.keys()
        # 7 and 8 go with 9.
        codes = {v: n for v, n in outside.items() if v and {v, v + 1, v + 2} & anchors}
        codes = codes or {v: n for v, n in outside.items() if v and n >= _FEWEST_PLAIN_ROWS}
        rows = sum(codes.values())
        slips = sum(outside.values()) - rows
        is_one_family = bool(anchors) or len(codes) == 1
        if is_one_family and slips <= min(_MOST_SLIPS, rows / _ROWS_A_SLIP):
            yield cut, codes


def _are_codes(codes: dict[float, int], rest: _Rest) -> bool:
    """Return whether these values, all from one end, stand far enough from the rest."""
    nearest = min(codes, key=rest.gap)
    rows = max(codes.values())
    gap = rest.gap(nearest)
    is_negative = max(codes) < 0 <= rest.values[0]
    is_made_up = any(map(_looks_made_up, codes)) and (nearest < 0 or not rest.ends_in_nines)
    is_mirrored = sorted(-code for code in codes) == rest.values.tolist()  # as in -2, -1, 1, 2
    if is_mirrored or rest.rows.sum() < _FEWEST_OTHER_ROWS:
        return False
    if rows < _FEWEST_ROWS:
        return rows > 1 and is_made_up and gap >= _LONG_TAIL * _GAP
    if rest.has_few_values:
        is_off_a_scale = rest.is_scale and (len(rest.values) > 3 or gap >= _MODE_GAP)
        may_be_mode = is_off_a_scale or (is_negative and gap >= _LONG_TAIL * _GAP)
        if not is_made_up or (rows >= rest.rows.max() and not may_be_mode):
            return False
        if not rest.is_scale:  # such as doses, terms or sizes, which may leap
            is_a_word = nearest == -1 or _has_repeated_digit(nearest)
            return is_a_word and (
                gap >= _LONG_TAIL * _GAP or rest.is_wrong_sign(nearest, min(codes.values()))
            )
    if is_made_up and rest.is_wrong_sign(nearest, min(codes.values())):
        return True
    # Where a city's population is in each of its rows, the largest recurs only as the others do.
    if not is_made_up and not rest.is_scale and rows < _FEWEST_ROWS * np.median(rest.rows):
        return False
    needed = _GAP if is_made_up or is_negative else _PLAIN_GAP
    if rest.is_scale:  # 8 counts by the 9 behind it, if it is well clear of the last step
        return bool(gap * np.ptp(rest.values) > 2 and max(map(rest.gap, codes)) >= needed)
    return gap >= needed * (_LONG_TAIL if rest.trails_towards(nearest) else 1)


def _shared_codes(numbers: Floats, own: tuple[float, ...], known: list[float]) -> Iterator[float]:
    """Yield other columns' codes that stand out in this one too, if less far."""
    if not any((numbers == code).any() for code in known if code not in own):
        return
    column = ValueCounts.of(numbers)
    if (~(is_known := np.isin(column.values, known))).sum() < 2:
        return
    others = ValueCounts(column.values[~is_known], column.rows[~is_known])
    rest = _Rest(**vars(others.ends()))
    for value, rows in zip(column.values[is_known].tolist(), column.rows[is_known], strict=True):
        gap = rest.gap(value)
        at = int(np.searchsorted(others.values, value))
        if gap < 0:
            beside = others.rows[max(at - _FEW_VALUES, 0) : at + _FEW_VALUES]
            is_code = len(rest.values) > _END_VALUES and rows >= _SPIKE * beside.max()
        elif value < 0 <= rest.values[0]:
            # -1 belongs with 0, 1 and 2, and a count that may fall below zero has a few.
            is_next_step = rest.values[0] - value <= 1
            is_code = not is_next_step or (len(rest.values) > 3 and rows >= _FEWEST_PLAIN_ROWS)
        else:
            is_next_step = gap * np.ptp(rest.values) <= 1
            is_code = not is_next_step and gap >= (_SHARED_GAP if rows > 1 else _GAP)
        if is_code and value not in own and (value < 0 or not rest.ends_in_nines):
            yield value
