"""Which labels stand out from the noise that a model expects.

A good model is surprised by many right labels, since outcomes are partly luck. So a surprise says
nothing, unless there are more of the greatest ones than the lesser ones would lead to.
"""

import numpy as np
import scipy

from steelyard.core.arrays import Bools, Floats, Ints

_BEYOND_LUCK = 1.35  # the rise in log likelihood that luck gives one table in twenty
_LEAST_PROBABILITY = 1e-7
_SHOULDER = (0.75, 0.95)  # the quantiles of the misses from which their tail is carried on
_FALSE_ALARMS = 0.01  # of tables, on either side
_MOST_CELLS = 200_000  # three parameters need no more


def likely_slips(truth: Ints, proba: Floats, shares: Floats) -> Bools:
    """Mark the labels that are likelier slips than outcomes. `shares` are the classes', by row.

    Each label is taken to be drawn by the model's probabilities, made sharper, or else to be a slip
    that ignores the row. If slips explain the labels no better than none do, there are none.
    """
    logs = np.log(np.stack([proba, shares]).clip(_LEAST_PROBABILITY))
    slips = np.sqrt(shares) / np.sqrt(shares).sum(axis=1, keepdims=True)
    every = np.arange(len(truth))
    some = every[:: proba.size // _MOST_CELLS + 1]

    def chances(point: Floats, rows: Ints) -> tuple[Floats, Floats]:
        """Return the chance of each label as an outcome, and as a slip."""
        rate = scipy.special.expit(point[2])
        own = (np.arange(len(rows)), truth[rows])
        drawn = scipy.special.log_softmax(np.tensordot(point[:2], logs[:, rows], 1), axis=1)[own]
        return (1 - rate) * np.exp(drawn), rate * slips[rows][own]

    def fitted(sharpness: float, odds: tuple[float, float]) -> tuple[float, Floats]:
        def loss(point: Floats) -> float:
            return float(-np.log(np.add(*chances(point, some))).sum())

        best = scipy.optimize.minimize(
            loss, [sharpness, 0, np.mean(odds)], bounds=[(0, 10), (-10, 10), odds]
        )
        return best.fun, best.x

    (without, _), (with_slips, point) = fitted(1, (-30, -30)), fitted(1.5, (-10, 0))
    as_outcome, as_slip = chances(point, every)
    return (as_slip > as_outcome) & (without - with_slips > _BEYOND_LUCK)


def times_the_limit(misses: Floats) -> Floats:
    """Return each signed miss over the largest that luck would give so many rows, on its side.

    The tail is carried on as an exponential one, which is heavier than a normal one.
    """
    times = np.zeros(len(misses))
    for side in (misses, -misses):
        near, far = np.quantile(side, _SHOULDER)
        rare, rarer = 1 - np.array(_SHOULDER)
        limit = far + (far - near) * np.log(rarer * len(side) / _FALSE_ALARMS) / np.log(
            rare / rarer
        )
        if limit > 0:
            times = np.maximum(times, side / limit)
    return times
