"""Weights for a blend, learned from its members' scores on rows that they had not seen."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from steelyard.core.arrays import Floats
from steelyard.schema.target import Target
from steelyard.search.problem import Problem
from steelyard.tasks.calibration import some_rows
from steelyard.tasks.catalog import behaviour_of

_LEAST_SHARE = 0.04  # a smaller one hardly moves the score, and costs a whole fit
_YIELDING = 4  # so that a period with a tenth more RMSE costs a blend half its weight
_EASIEST = 1e-3  # of the usual loss, so that a period without error does not decide alone


def blend_weights(rows: Problem, scores: Floats) -> Floats:
    """Return shares that sum to 1, for calibrated scores of the shape (members, rows, outputs)."""
    some = some_rows(rows.target, rows.seed)
    shares = np.ones(len(scores))
    target = rows.target.take(some)
    scores = scores[:, some]
    behaviour = behaviour_of(target.task)
    while True:
        kept = np.flatnonzero(shares)
        weights = behaviour.blend_weights(target, scores[kept]) if len(kept) > 1 else np.ones(1)
        shares[kept] = weights / weights.sum()
        if shares[kept].min() >= min(_LEAST_SHARE, shares.max()):
            return shares
        shares[shares < min(_LEAST_SHARE, shares.max())] = 0


def blend_weights_ahead(
    rows: Problem, scores: Floats, periods: Sequence[int], naive: Sequence[int]
) -> Floats:
    """Return shares for validation periods of these sizes, among whose members some are `naive`.

    A period's rows share their luck, so each period counts alike however hard it was. For each
    one in which the blend trails the best naive forecast, it yields weight to that.
    """
    target = rows.target
    period = np.repeat(np.arange(len(periods)), periods)

    def by_period(member_scores: Floats) -> Floats:
        return np.bincount(period, row_losses(target, member_scores)) / periods

    losses = np.array([by_period(member_scores) for member_scores in scores])
    least = losses.min(axis=0).clip(min=_EASIEST * losses.mean(axis=1).min() or 1)
    weights = (1 if target.weights is None else target.weights) / least[period]
    evened = replace(target, weights=weights / weights.mean())
    shares = blend_weights(replace(rows, target=evened), scores)
    if not naive:
        return shares
    best = min(naive, key=lambda at: losses[at].mean())
    blended = by_period(np.tensordot(shares, scores, 1))
    trails = blended > losses[best]
    kept = np.prod(losses[best, trails] / blended[trails]) ** _YIELDING
    shares *= kept
    shares[best] += 1 - kept
    shares[shares < min(_LEAST_SHARE, shares.max())] = 0
    return shares / shares.sum()


def row_losses(target: Target, scores: Floats) -> Floats:
    """Return each row's squared error or log loss, times its weight."""
    losses = behaviour_of(target.task).losses(target.values, scores)
    return losses if (weights := target.relative_weights) is None else losses * weights
