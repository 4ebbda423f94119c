"""Sets of columns that compute the target, as a sum, a product or a ratio of sums."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from steelyard.audit.evidence import FEW, MOST, MOST_TRIED, NEGLIGIBLE, SOME, SURE
from steelyard.audit.leaks.separation import dependence
from steelyard.core.arrays import Floats
from steelyard.metrics.association import rank_correlation

_MOST_COLUMNS = 60  # each is tried as the divisor of all the others
_MOST_ROWS = 1500  # an exact formula shows on few rows: these are 25 for each column
_MOST_UNEXPLAINED = 0.005  # of the variance, however coarsely a column is rounded
_EXACT = 1e-5  # of a standard deviation: the misses of numbers kept in single precision
# Rounding to a step leaves misses of 0.29 of it, spread evenly up to a half.
_MOST_MISS = 0.4
_LEAST_MISS = 0.24
_WIDEST_MISS = 0.56


@dataclass(frozen=True)
class _Form:
    """Terms whose weighted sum may be the goal, or with `logs` its logarithm."""

    terms: Mapping[str, Floats]
    logs: bool = False
    divisors: tuple[str, ...] = ()  # every term was divided by their total


@dataclass(frozen=True)
class _Formula:
    form: _Form
    weights: Mapping[str, float]
    misses: Floats  # in the goal's own units, without the strays

    @property
    def miss(self) -> float:
        freedom = len(self.misses) - len(self.weights) - 1
        return float(np.sqrt((self.misses**2).sum() / freedom))

    @property
    def members(self) -> list[str]:
        return sorted({*self.weights, *self.form.divisors})


def computing_sets(
    numbers: Mapping[str, Floats], target: Floats
) -> Iterator[tuple[list[str], list[str]]]:
    """Yield each set that gives the target to the last digit, and those of it that have to go."""
    rows = np.linspace(0, len(target) - 1, min(len(target), _MOST_ROWS)).astype(int)
    columns = {name: numbers[name][rows] for name in sorted(numbers)}
    y = target[rows]
    blanks = {name: np.isnan(column).mean() for name, column in columns.items()}
    full = {name: column for name, column in columns.items() if blanks[name] < FEW}
    partial = {name: column for name, column in columns.items() if FEW <= blanks[name] < 0.9}
    # A column with more blanks is tried beside the full ones, on the rows that have it.
    for extra in [None, *_most_related(partial, y, MOST_TRIED)]:
        known = np.ones(len(y), dtype=bool) if extra is None else ~np.isnan(partial[extra])
        most = min(_MOST_COLUMNS, int(known.sum()) // 5) - (extra is not None)
        names = sorted([*_most_related(full, y, most), *filter(None, [extra])])
        while len(names) >= 2 and np.ptp(y[known]):
            with np.errstate(all="ignore"):
                found = _computing_set({name: columns[name][known] for name in names}, y[known])
            if not found:
                break
            yield found
            names = [name for name in names if name not in found[1]]
            full = {name: column for name, column in full.items() if name not in found[1]}


def _most_related(columns: Mapping[str, Floats], y: Floats, most: int) -> list[str]:
    if len(columns) <= most:
        return list(columns)
    ranked = sorted(columns, key=lambda name: -abs(rank_correlation(columns[name], y)))
    return ranked[: max(most, 0)]


def _computing_set(columns: dict[str, Floats], y: Floats) -> tuple[list[str], list[str]] | None:
    for formula in _close_formulas(columns, y):
        members = {name: columns[name] for name in formula.members}
        derived = [name for name in members if _was_rounded_from(name, members, y)]
        if derived:
            return formula.members, [max(derived, key=lambda name: _digits(members[name]))]
        if formula.miss <= max(_MOST_MISS * _rounding(formula, members, y), _EXACT * y.std()):
            return formula.members, _fewest_to_go(formula, members, y)
    return None


def _rounding(formula: _Formula, members: dict[str, Floats], y: Floats) -> float:
    """Return the target's step and, in a plain product or ratio, what its factors' steps add."""
    is_plain = formula.form.logs and np.allclose(np.abs([*formula.weights.values()]), 1, 0.01)
    added = [np.nanmedian(_step(member) * y / member) for member in members.values() if is_plain]
    return float(np.linalg.norm([_step(y), *added]))


def _was_rounded_from(name: str, members: dict[str, Floats], y: Floats) -> bool:
    """Return whether the target and the rest give a column with just the misses of its rounding.

    A column that they give far more closely than that was not made from them.
    """
    rest = {other: member for other, member in members.items() if other != name} | {name: y}
    step = _step(members[name])
    return any(
        formula.miss >= _LEAST_MISS * step and np.abs(formula.misses).max() <= _WIDEST_MISS * step
        for formula in _close_formulas(rest, members[name])
    )


def _fewest_to_go(formula: _Formula, members: dict[str, Floats], y: Floats) -> list[str]:
    """Choose among columns of which rounding singles out none."""
    weights, form = formula.weights, formula.form
    is_sum = not form.logs and not form.divisors
    telling = {name: abs(rank_correlation(member, y)) for name, member in members.items()}
    if len(form.divisors) < 2 and not (is_sum and min(weights.values()) > 0):

        def seems_derived(name: str) -> tuple[float, bool, float, float]:
            """Rank by the finest step, then a total or a numerator, then the most digits."""
            step = _step(members[name])
            finest = -step if is_sum else not step
            return finest, weights.get(name, 0) > 0, _digits(members[name]), telling[name]

        return [max(members, key=seems_derived)]
    # The target is their total or their mean. Parts that vary together were counted along with it.
    order = sorted(members, key=lambda name: -telling[name])
    if any(dependence(a, b) > SURE for a, b in combinations(members.values(), 2)):
        return order
    for count in range(1, len(order)):
        rest = _fit(_Form({name: members[name] for name in order[count:]}), y)
        if rest is None or rest.miss**2 > (1 - MOST) * y.var():
            return order[:count]
    return order[:-1] or order


def _step(values: Floats) -> float:
    """Return the power of ten that a column is rounded to, or 0."""
    values = values[np.isfinite(values)]
    steps = (10.0**power for power in range(6, -7, -1) if 10.0**power <= np.abs(values).max())
    return next((s for s in steps if np.allclose(values / s, (values / s).round(), 0, 1e-4)), 0)


def _digits(values: Floats) -> float:
    step = _step(values)
    return float(np.nanstd(values) / step) if step else np.inf


def _close_formulas(columns: dict[str, Floats], y: Floats) -> Iterator[_Formula]:
    """Yield the formulas that nearly give a goal, each with the fewest terms that it needs."""
    deviation = np.nanstd(y)
    for form in _forms(columns, y):
        formula = _fit(form, y)
        if formula is None or not formula.miss <= _MOST_UNEXPLAINED**0.5 * deviation:
            continue
        allowed = max((1 + SOME) * formula.miss, _EXACT * deviation)
        for name in reversed(list(form.terms)):
            terms = {weight: form.terms[weight] for weight in formula.weights if weight != name}
            fewer = _fit(_Form(terms, form.logs, form.divisors), y)
            formula = fewer if fewer and fewer.miss <= allowed else formula
        yield formula


def _forms(columns: dict[str, Floats], y: Floats) -> Iterator[_Form]:
    yield _Form(columns)
    positive = {name: column for name, column in columns.items() if np.mean(column > 0) > 0.9}
    if np.mean(y > 0) > 0.9:
        yield _Form({name: np.log(column) for name, column in positive.items()}, logs=True)
    if len(counts := _counts_behind(columns, y)) > 1:
        total = np.sum([columns[name] for name in counts], axis=0)
        yield _Form({name: columns[name] / total for name in counts}, divisors=counts)
    for divisor, values in positive.items():
        terms = {name: column / values for name, column in columns.items() if name != divisor}
        yield _Form(terms, divisors=(divisor,))


def _counts_behind(columns: dict[str, Floats], y: Floats) -> tuple[str, ...]:
    """Return the columns that would be the counts, if the goal were a mean of counted votes.

    The goal times their total is then a sum of them, so the total is a least singular vector.
    """
    names = [
        name for name, column in columns.items() if np.nanmin(column) >= 0 < np.nanmedian(column)
    ]
    if len(names) < 2:
        return ()
    table = np.column_stack([columns[name] for name in names])
    usable = np.isfinite(table).all(axis=1) & np.isfinite(y) & table.any(axis=1)
    table = table[usable]
    y = y[usable]
    if len(y) < 5 * len(names):
        return ()
    scales = table.mean(axis=0).clip(min=1e-300)
    table = table / scales
    table /= table.sum(axis=1, keepdims=True)  # or the few largest rows would decide
    while True:
        basis, sizes, axes = np.linalg.svd(table, full_matrices=False)
        if sizes[-1] > _EXACT * sizes[0]:
            break
        # A column that is the total of others has the largest weight, and would stand in for them.
        total = int(np.abs(axes[-1]).argmax())
        table, scales = np.delete(table, total, axis=1), np.delete(scales, total)
        del names[total]
    scaled = (y - y.mean())[:, None] * basis
    least = np.linalg.svd(scaled - basis @ (basis.T @ scaled), full_matrices=False)[2][-1]
    shares = axes.T @ (least / sizes)
    weights = shares / scales
    weights /= weights[np.abs(shares).argmax()]
    return tuple(name for name, weight in zip(names, weights, strict=True) if abs(weight - 1) < 0.5)


def _fit(form: _Form, y: Floats) -> _Formula | None:
    """Fit by least squares, and again without the strays if the fit is promising."""
    goal = np.log(y) if form.logs else y
    table = np.column_stack([*form.terms.values(), np.ones(len(y))])
    usable = np.isfinite(table).all(axis=1) & np.isfinite(goal)
    if not form.terms or usable.sum() < max(len(y) / 2, 5 * len(form.terms)):
        return None
    # A difference of logs, times the goal, is a difference in the goal's own units.
    size = y[usable] if form.logs else np.ones(usable.sum())
    table, goal = table[usable] * size[:, None], goal[usable] * size
    scales = np.abs(table).max(axis=0).clip(min=1e-300)
    table /= scales
    rows = np.arange(len(goal))
    for _ in range(3):
        weights = np.linalg.lstsq(table[rows], goal[rows])[0]
        misses = goal - table @ weights
        if np.median(np.abs(misses)) > SOME * y[usable].std():
            break
        rows = np.argsort(np.abs(misses), kind="stable")[: len(goal) - int(NEGLIGIBLE * len(goal))]
    return _Formula(
        form, dict(zip(form.terms, (weights / scales).tolist(), strict=False)), misses[rows]
    )
