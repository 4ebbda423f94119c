"""Seeded hold-out and K-fold splits that keep each stratum's share."""

from dataclasses import dataclass

import numpy as np

from steelyard.core.arrays import Bools, Ints, Keys


@dataclass(frozen=True)
class Fold:
    training: Ints
    validation: Ints

    @classmethod
    def of(cls, held: Bools) -> "Fold":
        return cls(np.flatnonzero(~held), np.flatnonzero(held))


def train_test_split(strata: Ints, share: float, draws: Keys) -> Fold:
    """Test each stratum's rows with the lowest draws, and at least one if it has three."""
    sizes = np.bincount(strata)
    # Rounding the running total keeps both the whole and each stratum within one row.
    quotas = np.diff(np.floor(np.cumsum(sizes) * share + 0.5), prepend=0)
    # The smallest strata keep their chance, since new rows will be of such classes too.
    quotas = np.where(sizes > 2, quotas.clip(1, sizes - 2), quotas)
    place = np.arange(len(strata)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    tested = np.empty(len(strata), dtype=bool)
    tested[np.lexsort((draws, strata))] = place < np.repeat(quotas, sizes)
    return Fold.of(tested)


def k_fold(strata: Ints, folds: int, seed: int) -> list[Fold]:
    """Deal the rows out like cards, one stratum after another."""
    dealt = np.empty(len(strata), dtype=np.int64)
    order = np.lexsort((np.random.default_rng([seed, 1]).permutation(len(strata)), strata))
    dealt[order] = np.arange(len(strata)) % folds
    return [Fold.of(dealt == at) for at in range(folds)]
