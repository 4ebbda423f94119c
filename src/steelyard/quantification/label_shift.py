"""Shares from known mistakes, where the mix of classes may have changed but each class has not."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from steelyard.core.arrays import Floats
from steelyard.metrics.weighting import Z, ratio
from steelyard.quantification.estimate import ShareEstimate, summing_to_one

_MOST_STEPS = 500
_TOLERANCE = 1e-5
_MOST_ROWS = 20_000  # for EM's weights, which need not be exact
_LEAST_PROBABILITY = 1e-6
_RIDGE = 1e-6  # lets a useless model give an interval from 0 to 1, and no error
_FEWEST_A_CLASS = 5  # reference rows; any that a class lacks are taken to be answered rightly
_BINS = 6
_CHANGED = 0.15  # of the rows; a refitted model's own probabilities move by a third of that
_FALSE_ALARMS = 0.001


@dataclass(frozen=True)
class Reference:
    """Rows whose class is known, with what was predicted of them. Both are (rows, classes)."""

    predicted: Floats  # probabilities, or 1 for the answer
    truth: Floats
    is_calibrated: bool
    weights: Floats | None = None  # of rows that were drawn unevenly, with a mean of 1

    @cached_property
    def _weighted_truth(self) -> Floats:
        return self.truth if self.weights is None else self.truth * self.weights[:, None]

    @cached_property
    def sizes(self) -> Floats:
        return self._weighted_truth.sum(axis=0)

    def shares_of(self, predicted: Floats) -> ShareEstimate:
        """Find the mix of the classes' mean predictions that gives these rows' mean.

        That is black-box shift estimation (Lipton and others 2018), which holds even if the
        probabilities are off. Moving them first to the mix that EM finds makes it efficient.
        """
        known = self.predicted
        if self.is_calibrated:
            odds = self._odds_for(predicted)
            known, predicted = _reweighted(known, odds), _reweighted(predicted, odds)
        rows, count = predicted.shape
        made_up = (_FEWEST_A_CLASS - self.sizes).clip(min=0)
        means = (known.T @ self._weighted_truth + np.diag(made_up)) / (self.sizes + made_up)
        inverse = np.linalg.solve(means.T @ means + _RIDGE * np.eye(count), means.T)
        raw = inverse @ predicted.mean(axis=0)
        values = summing_to_one(scipy.optimize.nnls(means, predicted.mean(axis=0))[0])

        steepness = (inverse**2).sum(axis=1)
        # Each count has a made-up doubtful row more, as Agresti and Coull's has.
        variance = (predicted @ inverse.T).var(axis=0) / rows + np.diag(inverse) ** 2 / rows**2
        weights = values / self.sizes.clip(min=1)
        deviations = (known - self.truth @ means.T) @ inverse.T
        influence = deviations * (self._weighted_truth @ weights)[:, None]
        unseen = inverse**2 @ weights**2 / 2 + (weights**2).sum() * steepness / 2 / count
        confounded = 1 - np.diag(inverse @ means)  # 0 unless two classes are answered alike
        error = np.sqrt(variance + (influence**2).sum(axis=0) + unseen) + confounded
        low = np.minimum(raw - Z * error, values).clip(0, 1)
        high = np.maximum(np.maximum(raw, 0) + Z * error, values).clip(0, 1)
        return ShareEstimate("adjusted", values, low, high, variance, influence)

    def _odds_for(self, proba: Floats) -> Floats:
        """Return how much commoner each class has become, by EM (Saerens and others 2002)."""
        prior = self.predicted.mean(axis=0).clip(min=_LEAST_PROBABILITY)
        some = proba[:: len(proba) // _MOST_ROWS + 1]
        shares = prior
        for _ in range(_MOST_STEPS):
            # With a few rows of the old mix, no class is ruled out.
            counts = _reweighted(some, shares / prior).sum(axis=0) + len(prior) * prior
            shares, last = counts / counts.sum(), shares
            if np.abs(shares - last).max() < _TOLERANCE:
                break
        return shares / prior

    def misfit(self, proba: Floats, shares: Floats) -> float:
        """Return the share of the rows that no mix of the classes accounts for, if it is clear.

        Texts of another kind leave a model less sure, or surer, than any of its classes does.
        """
        edges = np.unique(np.quantile(_sureness(self.predicted), np.arange(1, _BINS) / _BINS))
        weights = self.truth @ ratio(shares, self.sizes, 0)
        expected, found = (
            np.bincount(edges.searchsorted(_sureness(rows)), own, len(edges) + 1) / own.sum()
            for rows, own in ((self.predicted, weights), (proba, np.ones(len(proba))))
        )
        luck = 1 / len(proba) + (weights**2).sum() / weights.sum() ** 2
        statistic = ratio((found - expected) ** 2, (found + expected) / 2, 0).sum() / luck
        distance = float(np.abs(found - expected).sum() / 2)
        is_clear = len(edges) and scipy.special.chdtrc(len(edges), statistic) < _FALSE_ALARMS
        return distance if is_clear and distance > _CHANGED else 0.0


def _sureness(proba: Floats) -> Floats:
    return proba[:, 1] if proba.shape[1] == 2 else proba.max(axis=1)


def _reweighted(proba: Floats, odds: Floats) -> Floats:
    weighted = proba.clip(min=_LEAST_PROBABILITY) * odds
    return weighted / weighted.sum(axis=1, keepdims=True)
