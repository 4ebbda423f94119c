"""Calibration, learned from scores on rows that the predictor had not seen."""

import numpy as np
import scipy

from steelyard.core.arrays import Bools, Floats, Ints
from steelyard.core.tasks import ABSENT, Binary
from steelyard.schema.target import Target

_MOST_SCORES = 150_000  # a few parameters need no more
_FEWEST_ROWS = 2000
_LEAST_SCALE = 1e-3  # above zero, so that a useless model still ranks the rows
_PRIOR_VARIANCE = 4  # weak: a few dozen rows outweigh it
# A linear model's logit is unbounded, so one wild input would otherwise outweigh every other row.
_WORST_MISS = 10  # times the usual lead of a row's top logit over its next
_WORST_MISS_RANGE = (30, 1000)  # in logits; an ordinary miss is smaller than the first
_HOPELESS = 100  # times the worst miss, which `ABSENT` exceeds even when it is scaled


def some_rows(target: Target, seed: int) -> Ints:
    """Return enough of the rows to fit a few parameters to."""
    most = max(_MOST_SCORES // (target.task.outputs + 1), _FEWEST_ROWS)
    return np.sort(np.random.default_rng(seed).permutation(len(target.rows))[:most])


def is_learned(scores: Floats) -> Bools:
    """Mark the scores that are real, and not those of a class that the fold lacked."""
    return np.abs(scores) < -ABSENT / 1000


def calibrate(target: Target, scores: Floats) -> tuple[float, float]:
    """Return Platt's scale and shift for two classes, and a temperature alone for more."""
    known = scores[is_learned(scores)]
    weights = target.relative_weights
    if not len(known):
        return 1.0, 0.0
    # A heavily penalized model's scores vary little, around any value. The prior must not see that.
    unit = float(np.clip(known.std(), _LEAST_SCALE, 1))
    centre = 0.0
    usual = 0.0
    if isinstance(target.task, Binary):
        centre = float(known.mean())
        [usual] = np.diff(np.log(np.bincount(target.values, weights, 2) + 1))
    [scale], shift = fit_scales(target, (scores[None] - centre) / unit + usual)
    return float(scale / unit), float(shift + scale * (usual - centre / unit))


def fit_scales(target: Target, scores: Floats, pull: float = 0) -> tuple[Floats, float]:
    """Return the weights, none negative, and the shift that give some scores the least log loss.

    `pull` is a penalty on the weights' differences.
    """
    prior = np.full(len(scores), 1 / len(scores))
    target, scores = _without_extremes(target, target.task.logits(scores))
    truth = target.values
    binary = isinstance(target.task, Binary)
    row_weights = np.ones(len(truth)) if (weights := target.relative_weights) is None else weights
    # The shift is one more predictor, which always votes for the second of two classes.
    shifted = np.broadcast_to(np.arange(scores.shape[2]) * float(binary), scores.shape[1:])
    scores = np.concatenate([scores, shifted[None]])
    own = (scores[:, np.arange(len(truth)), truth] * row_weights).sum(axis=1)
    start = np.r_[prior, 0]

    def loss(point: Floats) -> tuple[float, Floats]:
        logits = np.tensordot(point, scores, 1)
        top = logits.max(axis=1, keepdims=True)
        odds = np.exp(logits - top)
        totals = odds.sum(axis=1, keepdims=True)
        # A weak prior keeps the weights finite when no row is misjudged.
        moved = point - start
        apart = np.r_[point[:-1] - point[:-1].mean(), 0]
        slope = moved / _PRIOR_VARIANCE + pull * apart
        value = ((np.log(totals) + top)[:, 0] * row_weights).sum() - own @ point + slope @ moved / 2
        return float(value), np.tensordot(
            scores, odds / totals * row_weights[:, None], 2
        ) - own + slope

    bounds = [(_LEAST_SCALE, None)] * len(prior) + [(None, None)]
    best = scipy.optimize.minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return best[:-1], float(best[-1])


def _without_extremes(target: Target, logits: Floats) -> tuple[Target, Floats]:
    """Limit how far the true class trails, and drop the rows where it has no chance with anyone.

    Such a row's class is one that its fold never saw, and says nothing of how sure to be.
    """
    logits = logits - logits.max(axis=2, keepdims=True)
    truth = target.values
    leads = -np.median(np.partition(logits, -2, axis=2)[:, :, -2], axis=1, keepdims=True)
    worst, rows = np.clip(_WORST_MISS * leads, *_WORST_MISS_RANGE), np.arange(len(truth))
    own = logits[:, rows, truth]
    logits[:, rows, truth] = np.maximum(own, -worst)
    learnable = (own > -_HOPELESS * worst).any(axis=0)
    return target.take(np.flatnonzero(learnable)), logits[:, learnable]
