"""Whether the targets of two rows are more alike than those of any two."""

from collections.abc import Sequence
from copy import copy
from typing import NamedTuple

import numpy as np

from steelyard.core.arrays import Floats, Ints
from steelyard.core.tasks import Multilabel, Regression
from steelyard.metrics.weighting import ratio
from steelyard.schema.target import Target

_ROWS_TO_FIT = 5000  # a linear fit of a few dozen columns gains nothing from more
_MOST_COLUMNS = 40
_MOST_OUTPUTS = 8  # many classes are projected on this many random directions
_CLIP = 3  # deviations, so that a few wild targets do not decide
_BEYOND_LUCK = 4  # standard errors, since every column is tried
# Of the variance. Neighbours that tell less could not lower a model's error by much.
_LEAST_SHARED = 0.08


class Likeness(NamedTuple):
    correlation: float = 0
    z: float = 0  # its distance from none, in standard errors
    pairs: float = 0  # for each row of the table

    @property
    def is_real(self) -> bool:
        return self.z >= _BEYOND_LUCK

    @property
    def may_flatter(self) -> bool:
        """Whether enough rows are alike enough. A pair brings two rows."""
        return self.is_real and self.correlation * min(2 * self.pairs, 1) >= _LEAST_SHARED


def standardized(values: Floats) -> Floats:
    """Return each column in clipped deviations from its mean, with 0 for a blank."""
    known = ~np.isnan(values)
    values = values.clip(-1e150, 1e150)  # so that squares do not overflow
    count = known.sum(axis=0).clip(min=1)
    centred = np.where(known, values - np.nansum(values, axis=0) / count, 0)
    for _ in range(2):  # the second time without the pull of the wildest values
        centred = ratio(centred, np.sqrt((centred**2).sum(axis=0) / count), 0).clip(-_CLIP, _CLIP)
        centred = np.where(known, centred - centred.sum(axis=0) / count, 0)
    return centred


class Outcomes:
    """The targets, as they are and less what a linear function of the numbers explains.

    Where the numbers explain most of a target, a subject or a drift shows only in what is left.
    """

    def __init__(self, target: Target, numbers: Sequence[Floats]) -> None:
        rng, task = np.random.default_rng(0), target.task
        if task.outputs > _MOST_OUTPUTS:
            ways, values = rng.normal(size=(task.outputs, _MOST_OUTPUTS)), target.values
            encoded = values @ ways if isinstance(task, Multilabel) else ways[values]
        else:
            encoded = task.encode(target.values)[:, -task.outputs :]
        self.raw = (
            standardized(encoded)
            if isinstance(task, Regression)
            else encoded - encoded.mean(axis=0)
        )
        self.residuals, rows = self.raw, rng.permutation(len(encoded))[:_ROWS_TO_FIT]
        if 0 < len(numbers) <= min(_MOST_COLUMNS, len(rows) / 10):
            inputs = standardized(np.column_stack(numbers))
            weights = np.linalg.lstsq(inputs[rows], self.raw[rows], rcond=1e-6)[0]
            self.residuals = self.raw - inputs @ weights

    def within(self, groups: Ints) -> "Outcomes":
        """Return what is left of the targets once each group's mean is taken away."""
        places, sizes = np.unique(groups, return_inverse=True, return_counts=True)[1:]
        centred = copy(self)
        centred.raw, centred.residuals = (
            each
            - (np.column_stack([np.bincount(places, c) for c in each.T]) / sizes[:, None])[places]
            for each in (self.raw, self.residuals)
        )
        return centred

    def between(self, a: Ints, b: Ints) -> Likeness:
        """Return the clearer of the two likenesses between each row of `a` and its row of `b`."""
        found = (likeness(each, a, b) for each in (self.raw, self.residuals))
        return max(found, key=lambda each: each.z)


def likeness(values: Floats, a: Ints, b: Ints) -> Likeness:
    products = (values[a] * values[b]).sum(axis=1)
    if not products.any():
        return Likeness()
    variance = (values**2).sum() / len(values)
    z = products.sum() / np.sqrt((products**2).sum())
    return Likeness(float(products.mean() / variance), float(z), len(a) / len(values))


def neighbours(order_by: np.ndarray, together: Ints) -> tuple[Ints, Ints]:
    """Pair each row with the next in this order, ties shuffled.

    Pairs that every split keeps `together` already are left out: they cannot flatter it.
    """
    shuffled = np.random.default_rng(0).permutation(len(order_by))
    order = shuffled[np.argsort(order_by[shuffled], kind="stable")]
    is_open = together[order[:-1]] != together[order[1:]]
    return order[:-1][is_open], order[1:][is_open]
