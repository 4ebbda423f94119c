"""The columns' effects on the score of one member of an ensemble."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from steelyard.core.arrays import Bools, Floats, Ints, Matrix
from steelyard.features.pipeline import Features
from steelyard.learners.predictors import Predictor, Trees
from steelyard.model.explanation import shapley
from steelyard.model.explanation.hybrids import Hybrids, finished, owners_of

if TYPE_CHECKING:
    from steelyard.model.explanation.trees import TreeEffects

_CELLS_AT_ONCE = 250_000  # of hybrid rows; more would leave the cache
_WORK_A_CELL = 3  # of mixing a hybrid row
_WORK_A_STEP = 150


@dataclass(frozen=True, eq=False)
class MemberEffects:
    """A predictor, its weight in the calibrated score, and the background rows' features."""

    features: Features
    predictor: Predictor
    weight: float
    background: Matrix
    places: Ints  # of its columns, among the ensemble's players

    @property
    def is_sum_of_trees(self) -> bool:
        trees = self.predictor
        return isinstance(trees, Trees) and trees.floor is None and not self.features.after

    @property
    def work(self) -> float:
        """About the nanoseconds that one row takes against one reference."""
        cells = Hybrids(self.features, self.background, self.background).cells_a_row
        return 2 * len(self.places) * (self.predictor.work + _WORK_A_CELL * cells + _WORK_A_STEP)

    def gains(self, matrix: Matrix, references: Ints, orders: Ints) -> Floats:
        """Return (rows, references, 2, its columns, outputs), along orders of all the players."""
        hybrids = Hybrids(self.features, matrix, self.background)
        shape = orders.shape[:2]
        own_orders = orders.argsort(axis=2)[:, :, self.places].argsort(axis=2)
        rows, turns, ways = np.indices((matrix.shape[0], *shape)).reshape(3, -1)
        others = references[turns]
        step = max(_CELLS_AT_ONCE // max(hybrids.cells_a_row, 1) // 64, 1) * 64

        def value(walks: Ints, is_own: Bools) -> Floats:
            parts = (slice(at, at + step) for at in range(0, len(walks), step))
            mixed = (hybrids.mixed(rows[walks[p]], others[walks[p]], is_own[p]) for p in parts)
            return self.weight * np.concatenate([*map(self.predictor.apply, mixed)])

        differs = hybrids.differs(rows[::2], others[::2]).repeat(2, axis=0)
        ends = self._starts[others], self._scores(matrix)[rows]
        gains = shapley.walked(value, differs, own_orders[turns, ways], ends)
        return gains.reshape(matrix.shape[0], *shape, *gains.shape[1:])

    def of_trees(self, matrix: Matrix) -> Floats:
        """Return a sum of trees' exact (rows, its columns, outputs), against all the background."""
        return self.weight * self._tree_effects.effects(matrix)

    @cached_property
    def _tree_effects(self) -> "TreeEffects":
        from steelyard.model.explanation.trees import TreeEffects  # which brings Numba with it

        assert isinstance(self.predictor, Trees)
        owners = owners_of(self.features)
        return TreeEffects.of(self.predictor, owners, len(self.places), self.background)

    @cached_property
    def _starts(self) -> Floats:
        return self._scores(self.background)

    def _scores(self, matrix: Matrix) -> Floats:
        return self.weight * self.predictor.apply(finished(self.features, matrix))
