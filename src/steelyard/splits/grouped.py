"""Splits that keep each group's rows together."""

import heapq

import numpy as np
import scipy

from steelyard.core.arrays import Bools, Ints, Keys, scrambled
from steelyard.core.tasks import Task
from steelyard.schema.target import Target
from steelyard.splits.stratified import Fold


class Groups:
    """The groups of some rows, each with a size, a stratum and a random draw."""

    def __init__(self, target: Target, task: Task, draws: Keys) -> None:
        assert target.groups is not None
        _, self.of_row, self.sizes = np.unique(
            target.groups, return_inverse=True, return_counts=True
        )
        # The least of its rows' draws seldom changes when a row is added. Scrambled, it no longer
        # favours large groups.
        least = np.full(len(self.sizes), np.iinfo(np.uint64).max, dtype=np.uint64)
        np.minimum.at(least, self.of_row, draws)
        self.draws = scrambled(least)
        self._classes = None
        if task.classes:
            self._classes = task.strata(target.values)
            counts = scipy.sparse.csr_array((np.ones(len(draws)), (self.of_row, self._classes)))
            # A group goes with the class that it holds most of, for the class's size. Rounded to a
            # power of two, that size stays the same when a few rows are added.
            sizes = np.exp2(np.log2(counts.sum(axis=0).clip(min=1)).round())
            self.strata = np.asarray((counts / sizes).tocsr().argmax(axis=1)).ravel()
        else:
            sums = np.bincount(self.of_row, target.task.codes(target.values))
            self.strata = task.strata(sums / self.sizes)

    def held_out(self, share: float) -> Bools:
        """Mark the rows of whole groups that make up about this share."""
        if self._large(share).any():
            held = self._dealt([1 - share, share]) > 0
        else:
            held = np.zeros(len(self.sizes), dtype=bool)
            owed = 0.0
            order = np.lexsort((self.draws, self.strata))
            for part in np.split(order, np.flatnonzero(np.diff(self.strata[order])) + 1):
                sizes = self.sizes[part]
                owed += share * sizes.sum()
                held[part] = sizes.cumsum() - sizes / 2 <= owed
                owed -= sizes[held[part]].sum()
        # As with single rows, a class is held out if two of its groups are left to train on.
        for label in () if self._classes is None else np.unique(self._classes):
            holders = np.unique(self.of_row[self._classes == label])
            if len(holders) >= 3 and len(np.unique(held[holders])) == 1:
                held[holders[self.sizes[holders].argmin()]] ^= True
        return held[self.of_row]

    def folds(self, count: int) -> list[Fold]:
        dealt = self._dealt([1 / count] * count)[self.of_row]
        return [Fold.of(dealt == at) for at in range(count)]

    def _large(self, share: float) -> Bools:
        """Mark the groups that are large enough to upset a part of this share."""
        return self.sizes > share * len(self.of_row) / 4

    def _dealt(self, shares: list[float]) -> Ints:
        """Give each group, one stratum after another, to the part furthest behind its share."""
        # Only the large ones go first: else the test would get all the small ones.
        large = np.where(self._large(min(shares)), -self.sizes, 0)
        parts = np.empty(len(self.sizes), dtype=np.int64)
        filled = [(0.0, at) for at in range(len(shares))]
        for group in np.lexsort((self.draws, self.strata, large)):
            level, part = filled[0]
            parts[group] = part
            heapq.heapreplace(filled, (level + self.sizes[group] / shares[part], part))
        return parts
