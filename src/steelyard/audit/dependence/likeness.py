"""Whether the targets of two rows are more alike than those of any two."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from steelyard.audit.evidence import FEW, FEWEST, SURE
from steelyard.audit.probe import PROBE_ROWS
from steelyard.core.arrays import Floats, Ints, Targets
from steelyard.core.tasks import Multilabel
from steelyard.metrics.weighting import ratio
from steelyard.schema.target import Target

MOST_DIMENSIONS = 10  # of outcomes or of points; more are projected on this many directions

Pairs = tuple[Ints, Ints]


class Likeness(NamedTuple):
    correlation: float = 0
    z: float = 0  # its distance from none, in standard errors
    paired: float = 0  # the share of the rows that are in a pair

    def reaches(self, share: float) -> bool:
        """Return whether pairs surely have this share of all the rows' variance in common."""
        return self.z >= SURE and self.correlation * self.paired >= share


def standardized(values: Floats) -> Floats:
    """Return each column in deviations from its mean, with 0 for a blank and no wild values."""
    known = ~np.isnan(values)
    values = values.clip(-1e150, 1e150)  # so that squares do not overflow
    count = known.sum(axis=0).clip(min=1)
    centred = np.where(known, values - np.nansum(values, axis=0) / count, 0)
    for _ in range(2):  # the second time without the pull of the wildest values
        centred = ratio(centred, np.sqrt((centred**2).sum(axis=0) / count), 0).clip(-SURE, SURE)
        centred = np.where(known, centred - centred.sum(axis=0) / count, 0)
    return centred


class Outcomes:
    """The targets, as they are and less what a linear function of the numbers explains.

    Where the numbers explain most of a target, a subject or a drift shows only in what is left.
    """

    def __init__(self, target: Target, numbers: Sequence[Floats]) -> None:
        rng = np.random.default_rng(0)
        task = target.task
        if task.outputs > MOST_DIMENSIONS:
            ways = rng.normal(size=(task.outputs, MOST_DIMENSIONS))
            values = target.values
            encoded = values @ ways if isinstance(task, Multilabel) else ways[values]
        else:
            encoded = task.encode(target.values)[:, -task.outputs :]
        if not task.classes:  # by rank, so that a long tail hides nothing
            encoded = pl.Series(target.values).rank().to_numpy()[:, None]
        self.raw = encoded - encoded.mean(axis=0)
        self.residuals = self.raw
        rows = rng.permutation(len(encoded))[:PROBE_ROWS]
        if 0 < len(numbers) <= len(rows) / FEWEST:
            inputs = standardized(np.column_stack(numbers))
            weights = np.linalg.lstsq(inputs[rows], self.raw[rows], rcond=1e-6)[0]
            self.residuals = self.raw - inputs @ weights

    def between(self, pairs: Pairs) -> Likeness:
        """Return the clearer of the two likenesses."""
        found = (likeness(outcomes, pairs) for outcomes in (self.raw, self.residuals))
        return max(found, key=lambda likeness: likeness.z)


def likeness(values: Floats, pairs: Pairs) -> Likeness:
    a, b = pairs
    products = (values[a] * values[b]).sum(axis=1)
    if not products.any():
        return Likeness()
    variance = (values**2).sum() / len(values)
    z = products.sum() / np.sqrt((products**2).sum())
    paired = min(2 * len(a) / len(values), 1)
    return Likeness(float(products.mean() / variance), float(z), paired)


def neighbours(together: Ints, order_by: np.ndarray, within: np.ndarray | None = None) -> Pairs:
    """Pair each row with the next in this order, ties shuffled, and only `within` a group.

    Pairs that every split keeps `together` already are left out: they cannot flatter it.
    """
    order = np.random.default_rng(0).permutation(len(order_by))
    for keys in (order_by,) if within is None or within is order_by else (order_by, within):
        order = order[np.argsort(keys[order], kind="stable")]
    a, b = order[:-1], order[1:]
    is_open = (together[a] != together[b]) & (within is None or within[a] == within[b])
    return a[is_open], b[is_open]


def in_groups(together: Ints, groups: np.ndarray) -> Pairs:
    return neighbours(together, groups, groups)


def is_sorted(values: Targets, share: float = FEW) -> bool:
    """Return whether values rise or fall through the file, or through each of a few parts of it."""
    steps = np.diff(values)
    rises, falls = np.sum(steps > 0), np.sum(steps < 0)
    return bool(min(rises, falls) <= share * (rises + falls))


def distinct_pairs(first: np.ndarray, second: np.ndarray) -> int:
    return pl.DataFrame({"first": first, "second": second}).n_unique()


def runs_a_value(values: Targets) -> float:
    """Return in how many runs of rows a value stands, on average."""
    return (1 + np.count_nonzero(np.diff(values))) / len(np.unique(values))
