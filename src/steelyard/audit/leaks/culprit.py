"""Which of two columns that give a class away was written after the answer."""

from collections.abc import Mapping

import numpy as np

from steelyard.audit.evidence import FEW, SURE
from steelyard.audit.leaks.separation import best_range, dependence, youden
from steelyard.core.arrays import Bools, Floats
from steelyard.metrics.association import rank_correlation

_DIGITS = 9  # of a contrast; beyond them, 0.3 - 0.1 and 0.2 would differ


def difference(first: Floats, second: Floats) -> Floats:
    with np.errstate(all="ignore"):
        gap = first - second
        # Columns of tiny numbers keep as many digits as others do.
        widest = np.fmax.reduce(np.abs(gap), axis=-1, initial=0, keepdims=True)
        unit = np.where(widest > 0, 10 ** np.ceil(np.log10(widest)).clip(max=0), 1)
        return (gap / unit).round(_DIGITS) * unit


def log_ratio(first: Floats, second: Floats) -> Floats:
    """Return the ratio's logarithm. Zero counts as very small, and a negative ratio as blank."""
    with np.errstate(all="ignore"):
        return np.log(first / second).clip(-50, 50).round(_DIGITS)


def contaminated(
    first: str, second: str, columns: Mapping[str, Floats], kind: str, actual: Bools
) -> str:
    """Return the column that the class has acted on, as far as the rows can show."""
    a, b = columns[first], columns[second]
    if kind == "category":
        return first if _mix_differs(a, actual) > _mix_differs(b, actual) else second
    if kind == "number":
        # An outcome is its base, changed by an amount or a factor that owes nothing to the base.
        of_a, of_b = _follows(a, b, actual), _follows(b, a, actual)
        if _is_clear(of_a, of_b):
            return first if of_a > of_b else second
        return first if _tells(a, actual) > _tells(b, actual) else second
    # The gap shows in the date that it was added to: in itself, or in the time since a third.
    origins = [np.zeros(len(a)), *(v for n, v in columns.items() if n not in (first, second))]
    of_a, of_b = (
        max(abs(rank_correlation(column - start, a - b)) for start in origins) * np.sqrt(len(a))
        for column in (a, b)
    )
    after, before = (a > b).sum(), (a < b).sum()
    if _is_clear(of_a, of_b) or min(after, before) > FEW * (after + before):
        return first if of_a > of_b else second
    return first if after > before else second


def _is_clear(first: float, second: float) -> bool:
    """Return whether one column is unrelated to the change between them, and the other is not."""
    return min(first, second) < SURE < abs(first - second)


def _tells(values: Floats, actual: Bools) -> float:
    return youden(best_range(values, actual), actual)


def _mix_differs(codes: Floats, actual: Bools) -> float:
    """Return the total variation between the labels' shares in the class and in the rest."""
    places = np.unique(codes, return_inverse=True)[1]
    weights = np.where(actual, 1 / actual.sum(), -1 / (~actual).sum())
    return float(np.abs(np.bincount(places, weights)).sum() / 2)


def _follows(base: Floats, other: Floats, actual: Bools) -> float:
    """Return how far, within a class, both the difference and the ratio follow a column."""
    return min(
        max(dependence(base[rows], change[rows]) for rows in (actual, ~actual))
        for change in (difference(other, base), log_ratio(other, base))
        if np.isfinite(change).mean() >= np.isfinite(other + base).mean() * 0.9
    )
