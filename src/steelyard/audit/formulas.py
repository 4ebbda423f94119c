"""Sets of columns from which the target was computed: a sum, a product or a ratio of sums."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from steelyard.core.arrays import Floats

_MOST_COLUMNS = 60  # each is tried as the divisor of all the others
_MOST_ROWS = 1500  # an exact formula shows on few rows: these are 25 for each column
_MOST_UNEXPLAINED = 0.005  # of the variance, however coarsely the target is rounded


def computing_set(numbers: Mapping[str, Floats], target: Floats) -> list[str]:
    """Find columns that give the target exactly, up to its rounding. A good fit is not enough."""
    columns = {
        name: each[:_MOST_ROWS] for name, each in numbers.items() if np.isnan(each).mean() < 0.05
    }
    y = target[:_MOST_ROWS]
    if not 2 <= len(columns) <= min(_MOST_COLUMNS, len(y) / 5) or not np.ptp(y):
        return []
    step = next((10.0**-n for n in range(7) if np.allclose(y, y.round(n), 0, 1e-9)), 0)
    # Rounding to a step leaves errors of 0.29 of it.
    allowed = min(max(0.4 * step, 1e-5 * y.std()), _MOST_UNEXPLAINED**0.5 * y.std())
    with np.errstate(all="ignore"):
        for terms, logs, also in _forms(columns, y):
            if used := _exact_terms(terms, y, allowed, logs=logs):
                return [name for name in numbers if name in used or name in also]
    return []


def _forms(
    columns: dict[str, Floats], y: Floats
) -> Iterator[tuple[dict[str, Floats], bool, list[str]]]:
    yield columns, False, []
    positive = {name: each for name, each in columns.items() if np.nanmean(each > 0) > 0.9}
    if np.mean(y > 0) > 0.9:
        yield {name: np.log(each) for name, each in positive.items()}, True, []
    # A mean of counts divides by their own total, as with votes_1 to votes_5.
    families = defaultdict(list)
    for name in columns:
        families[re.sub(r"\d+", "", name)].append(name)
    for family in (names for names in families.values() if len(names) > 1):
        total = np.sum([columns[name] for name in family], axis=0)
        yield {name: columns[name] / total for name in family}, False, family
    for divisor, values in positive.items():
        yield {name: each / values for name, each in columns.items() if name != divisor}, False, []


def _exact_terms(terms: dict[str, Floats], y: Floats, allowed: float, *, logs: bool) -> list[str]:
    """Return the fewest of the terms whose weighted sum is exact, or none."""
    if not terms:
        return []
    goal, table = np.log(y) if logs else y, np.column_stack([*terms.values(), np.ones(len(y))])
    usable = np.isfinite(table).all(axis=1) & np.isfinite(goal)
    if usable.sum() < max(len(y) / 2, 5 * len(terms)):
        return []
    # A difference of logs, times the target, is a difference in the target's own units.
    size = y[usable] if logs else np.ones(usable.sum())
    table, goal = table[usable] * size[:, None], goal[usable] * size
    table /= np.abs(table).max(axis=0).clip(min=1e-300)

    def is_exact(kept: list[int]) -> bool:
        inputs = table[:, [*kept, -1]]
        misses = goal - inputs @ np.linalg.lstsq(inputs, goal)[0]
        return bool(np.sqrt((misses**2).sum() / (len(goal) - len(kept) - 1)) <= allowed)

    kept = list(range(len(terms)))
    if not is_exact(kept):
        return []
    for place in reversed(range(len(terms))):
        fewer = [each for each in kept if each != place]
        kept = fewer if is_exact(fewer) else kept
    return [name for place, name in enumerate(terms) if place in kept]
