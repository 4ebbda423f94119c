"""One label for each item, from its ratings."""

import numpy as np
from scipy import sparse
from scipy.special import softmax

from steelyard.core.arrays import Floats, Ints
from steelyard.metrics.raters.agreement import Ratings

TIE = -1
# This bounds the time where the estimates converge slowly.
_MOST_ROUNDS = 200
# So that one rater's never having made some mistake does not make that mistake impossible.
_PRIOR_RATINGS = 0.01


def votes(ratings: Ratings) -> Floats:
    """Return the count of each label for each item, in the shape (items, labels)."""
    size = len(ratings.per_item) * ratings.labels
    counts = np.bincount(ratings.item * ratings.labels + ratings.label, minlength=size)
    return counts.reshape(-1, ratings.labels).astype(np.float64)


def leaders(support: Floats) -> Ints:
    """Return each item's best supported label, or TIE."""
    alone = np.isclose(support, support.max(axis=1, keepdims=True), 1e-9, 0).sum(axis=1) == 1
    return np.where(alone, support.argmax(axis=1), TIE)


def dawid_skene(ratings: Ratings) -> Floats:
    """Return each label's probability, given every rater's own errors (Dawid and Skene 1979)."""
    raters = int(ratings.rater.max()) + 1
    labels = ratings.labels
    # Only the (rater, label) pairs that occur: a crowd has thousands of raters.
    answers, answer = np.unique(ratings.rater * labels + ratings.label, return_inverse=True)
    gave = sparse.csr_array((np.ones(len(answer)), (ratings.item, answer)))
    whose = answers // labels
    rated = sparse.csr_array(
        (np.ones(len(answer)), (ratings.rater, ratings.item)), shape=(raters, gave.shape[0])
    )
    truth = votes(ratings) / ratings.per_item[:, None]
    for _ in range(_MOST_ROUNDS):
        given = (gave.T @ truth + _PRIOR_RATINGS) / (rated @ truth + labels * _PRIOR_RATINGS)[whose]
        log_odds = gave @ np.log(given) + np.log(truth.sum(axis=0) + _PRIOR_RATINGS)
        truth, before = softmax(log_odds, axis=1), truth
        if np.abs(truth - before).max() < 1e-7:
            break
    return truth
