"""Weights for a blend, learned from its members' scores on rows that they had not seen."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import nnls

from steelyard.core.arrays import Floats
from steelyard.core.tasks import Multilabel, Regression
from steelyard.schema.target import Target
from steelyard.search.calibration import as_yes_or_no, fit_scales, some_rows
from steelyard.search.problem import Problem

_LEAST_SHARE = 0.04  # a smaller one hardly moves the score, and costs a whole fit
# Shares are drawn towards being equal, about as strongly as by this many rows. Like members would
# otherwise share the weight by luck.
_PULL = 20
_YIELDING = 4  # so that a period with a tenth more RMSE costs a blend half its weight
_EASIEST = 1e-3  # of the usual loss, so that a period without error does not decide alone
_LEAST_PROBABILITY = 1e-7  # so that a class which a fold lacked does not decide the loss


def row_losses(target: Target, scores: Floats) -> Floats:
    """Return each row's squared error or log loss, times its weight."""
    expected, truth, weights = target.task.link(scores), target.values, target.relative_weights
    if isinstance(target.task, Regression):
        losses = (expected[:, 0] - truth) ** 2
    elif isinstance(target.task, Multilabel):
        right = np.where(truth, expected, 1 - expected)
        losses = -np.log(np.maximum(right, _LEAST_PROBABILITY)).sum(axis=1)
    else:
        losses = -np.log(np.maximum(expected[np.arange(len(truth)), truth], _LEAST_PROBABILITY))
    return losses if weights is None else losses * weights


def blend_weights(rows: Problem, scores: Floats) -> Floats:
    """Return shares that sum to 1, for calibrated scores of the shape (members, rows, outputs)."""
    some, shares = some_rows(rows), np.ones(len(scores))
    target, scores = rows.target.take(some), scores[:, some]
    while True:
        kept = np.flatnonzero(shares)
        shares[kept] = _shares(target, scores[kept]) if len(kept) > 1 else 1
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
    target, period = rows.target, np.repeat(np.arange(len(periods)), periods)

    def by_period(own: Floats) -> Floats:
        return np.bincount(period, row_losses(target, own)) / periods

    losses = np.array([by_period(each) for each in scores])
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


def _shares(target: Target, scores: Floats) -> Floats:
    members, truth = len(scores), target.values
    if isinstance(target.task, Regression):
        # With shares that sum to 1, the blend's error is the same blend of the errors.
        errors = scores[:, :, 0].T - truth[:, None]
        if target.weights is not None:
            errors *= np.sqrt(target.weights)[:, None]
        if target.is_like_a_price:  # or else the few dearest rows would price all the cheap ones
            errors /= scores[:, :, 0].clip(truth.min()).mean(axis=0)[:, None]
        lengths = np.linalg.norm(errors, axis=0)
        errors /= lengths.min() or 1
        # Where a few rows make most of the error, it is as if there were only those few.
        rows = 3 / (min((errors[:, lengths.argmin()] ** 4).sum(), 1) or 3 / len(truth))
        pull = np.sqrt(_PULL / rows) * np.eye(members)
        wanted = np.r_[np.zeros(len(truth) + members), 1]
        shares, _ = nnls(np.vstack([errors, pull, np.ones(members)]), wanted)
    else:
        shares, _ = fit_scales(*as_yes_or_no(target, scores), _PULL)
    return shares / shares.sum()
