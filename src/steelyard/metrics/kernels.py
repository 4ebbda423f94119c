"""Compiled passes for millions of rows. Their results do not depend on the thread count."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from steelyard.core.arrays import Bools, Floats, Ints, Targets
from steelyard.core.compiled import compiled

# The table of this many labels squared takes 512 kB, so it stays in the processor's cache.
_SMALL_LABELS = 256


def ranking_areas(is_positive: Bools, scores: Floats) -> tuple[float, float, float]:
    """Return ROC AUC, average precision and KS: split by class, sort the values, merge once."""
    with ThreadPoolExecutor(2) as pool:
        positives, negatives = pool.map(
            lambda side: _sorted(is_positive, scores, side), (True, False)
        )
    return _merge(positives, negatives)


def _sorted(is_positive: Bools, scores: Floats, side: bool) -> Floats:
    count = np.count_nonzero(is_positive)
    # NumPy, unlike Numba, asks the system for huge pages, which are much quicker to fill.
    room = np.empty((count if side else len(scores) - count) + 1)
    _gather(is_positive, scores, side, room)
    room[:-1].sort()
    return room[:-1]


@compiled()
def _gather(is_positive: Bools, scores: Floats, side: bool, room: Floats) -> None:
    found = 0
    for row in range(len(scores)):
        # Writing every score and advancing only past ours leaves no branch to mispredict.
        room[found] = scores[row]
        found += is_positive[row] == side


@compiled()
def _merge(positives: Floats, negatives: Floats) -> tuple[float, float, float]:
    p, n = len(positives), len(negatives)
    twice_ordered = 0
    precisions = 0.0
    widest = 0
    lower_positives = lower_negatives = 0
    while lower_positives < p:
        score = positives[lower_positives]
        next_positive = lower_positives + 1
        while next_positive < p and positives[next_positive] == score:
            next_positive += 1
        while lower_negatives < n and negatives[lower_negatives] < score:
            lower_negatives += 1
        next_negative = lower_negatives
        while next_negative < n and negatives[next_negative] == score:
            next_negative += 1
        tied, hits = next_positive - lower_positives, p - lower_positives
        twice_ordered += tied * (lower_negatives + next_negative)
        precisions += tied * hits / (hits + n - lower_negatives)
        below = abs(lower_negatives * p - lower_positives * n)
        widest = max(widest, below, abs(next_negative * p - next_positive * n))
        lower_positives = next_positive
        lower_negatives = next_negative
    return twice_ordered / (2 * p * n), precisions / p, widest / (p * n)


def count_small_labels(truth: Targets, guess: Targets) -> Ints | None:
    """Return the confusion matrix of integer labels from 0 to 255, or None if there are others."""
    half = len(truth) // 2
    with ThreadPoolExecutor(2) as pool:
        parts = pool.map(lambda at: _count_pairs(truth[at], guess[at]), np.s_[:half, half:])
        counts = np.sum(list(parts), axis=0)
    return counts if counts.sum() == len(truth) else None


@compiled()
def _count_pairs(truth: Targets, guess: Targets) -> Ints:
    counts = np.zeros((_SMALL_LABELS, _SMALL_LABELS), dtype=np.int64)
    for row in range(len(truth)):
        actual, predicted = np.uint64(truth[row]), np.uint64(guess[row])
        if (actual | predicted) >= _SMALL_LABELS:
            break
        counts[actual, predicted] += 1
    return counts
