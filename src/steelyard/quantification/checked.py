"""Shares from predictions of every row and people's labels of some: prediction-powered inference.

The predictions are labels, so the estimate is that of post-stratification. It is PPI++'s
(Angelopoulos and others 2023) with the best weight, and needs no normal approximation.
"""

from dataclasses import replace
from math import ceil

import numpy as np

from steelyard.core.arrays import Bools, Floats, Ints
from steelyard.metrics.intervals import wilson_ends
from steelyard.metrics.weighting import Z, ratio
from steelyard.quantification.estimate import ShareEstimate, summing_to_one, variance_within


def with_checked(
    predicted: Floats, is_checked: Bools, truth: Floats, *, is_random: bool
) -> ShareEstimate:
    """`predicted` marks each row's class, and `truth` each checked row's, as (rows, classes).

    Unless the checked rows are a random sample, each answer's rows are only taken to be one.
    """
    if not is_random:
        strata = np.broadcast_to(first_answers(predicted)[:, None], predicted.shape)
        return _stratified(strata, predicted, is_checked, truth)
    both = _stratified(predicted.astype(np.int64), predicted, is_checked, truth)
    alone = ShareEstimate.counted(truth, "checked")
    helps = both.high - both.low < alone.high - alone.low
    low, high, variance = (
        np.where(helps, getattr(both, name), getattr(alone, name))
        for name in ("low", "high", "variance")
    )
    values = summing_to_one(both.values).clip(low, high)
    return replace(both, values=values, low=low, high=high, variance=variance)


def first_answers(predicted: Floats) -> Ints:
    """Return each row's class or first tag, or one past the last if it has none."""
    return np.where(predicted.any(axis=1), predicted.argmax(axis=1), predicted.shape[1])


def _stratified(strata: Ints, predicted: Floats, is_checked: Bools, truth: Floats) -> ShareEstimate:
    """Add up each stratum's Wilson interval, by recovering its variance (Zou and Donner 2008)."""
    weights, checked, hits = _by_stratum(strata, is_checked, truth)
    as_predicted = ratio(_sums(strata, predicted), weights * len(strata), 0)
    shares = np.where(checked, ratio(hits, checked, 0), as_predicted)
    lows, highs = wilson_ends(shares, checked, Z)
    values = (weights * shares).sum(axis=0)
    # The strata's own sizes are a sample too.
    between = Z**2 * (weights * (shares - values) ** 2).sum(axis=0) / len(strata)
    below, above = (
        np.sqrt(((weights * (shares - ends)) ** 2).sum(axis=0) + between) for ends in (lows, highs)
    )
    low, high = (values - below).clip(0, 1), (values + above).clip(0, 1)
    return ShareEstimate("checked", values, low, high, variance_within(low, high))


def _by_stratum(strata: Ints, is_checked: Bools, truth: Floats) -> tuple[Floats, Floats, Floats]:
    """Return (strata, classes): the share of all rows, the checked rows, and those of the class."""
    count = int(strata.max()) + 1
    sizes = _sums(strata, np.ones(strata.shape))
    own = strata[is_checked]
    return sizes / len(strata), _sums(own, np.ones(own.shape), count), _sums(own, truth, count)


def _sums(strata: Ints, values: Floats, count: int | None = None) -> Floats:
    count = count or int(strata.max()) + 1
    columns = zip(strata.T, values.T, strict=True)
    return np.column_stack([np.bincount(own, weights, count) for own, weights in columns])


def rows_to_check(predicted: Floats, is_checked: Bools, truth: Floats, margin: float) -> int | None:
    """Return how many random rows give every class this margin, or None if not even all do."""
    weights, checked, hits = _by_stratum(predicted.astype(np.int64), is_checked, truth)
    shares = (hits + 1) / (checked + 2)
    values = (weights * shares).sum(axis=0)
    within = (weights * shares * (1 - shares)).sum(axis=0)
    between = (weights * (shares - values) ** 2).sum(axis=0)
    room = (margin / Z) ** 2 - between / len(predicted)
    needed = np.where(room > 0, ratio(within, room), np.inf).max()
    return ceil(needed) if needed <= len(predicted) else None
