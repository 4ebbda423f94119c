"""Seeded hold-out and K-fold splits that keep each stratum's share."""

from dataclasses import dataclass

import numpy as np

from steelyard.core.arrays import Ints


@dataclass(frozen=True)
class Fold:
    training: Ints
    validation: Ints


def _shuffled_within(strata: Ints, rng: np.random.Generator) -> Ints:
    return np.lexsort((rng.permutation(len(strata)), strata))


def train_test_split(strata: Ints, share: float, seed: int) -> tuple[Ints, Ints]:
    """Return training and test rows. A stratum is tested only if two rows are left to train on."""
    sizes = np.bincount(strata)
    # Rounding the running total keeps both the whole and each stratum within one row.
    quotas = np.diff(np.floor(np.cumsum(sizes) * share + 0.5), prepend=0)
    quotas = np.minimum(np.maximum(quotas, 1), np.maximum(sizes - 2, 0))
    order = _shuffled_within(strata, np.random.default_rng([seed, 0]))
    place = np.arange(len(strata)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    tested = place < np.repeat(quotas, sizes)
    return np.sort(order[~tested]), np.sort(order[tested])


def k_fold(strata: Ints, folds: int, seed: int) -> list[Fold]:
    """Deal the rows out like cards, one stratum after another."""
    dealt = np.empty(len(strata), dtype=np.int64)
    order = _shuffled_within(strata, np.random.default_rng([seed, 1]))
    dealt[order] = np.arange(len(strata)) % folds
    return folds_of(dealt, folds)


def folds_of(dealt: Ints, folds: int) -> list[Fold]:
    return [Fold(np.flatnonzero(dealt != at), np.flatnonzero(dealt == at)) for at in range(folds)]
