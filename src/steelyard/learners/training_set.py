"""What a learner is given."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from math import inf

import numpy as np

from steelyard.core.arrays import Bools, Floats, Ints, Matrix, Targets
from steelyard.learners.predictors import ABSENT

_DENSE_ABOVE = 0.15


@dataclass(frozen=True)
class TrainingSet:
    matrix: Matrix
    targets: Targets
    classes: int  # 0 for a regression
    is_text: Bools  # per feature
    seed: int
    # Each category column's one-of-K features.
    categories: Mapping[str, Ints] = field(default_factory=dict)
    # Rows on which a learner may watch its loss, only to tell when more rounds are pointless.
    watched: tuple[Matrix, Targets] | None = None
    deadline: float = inf  # on the clock of time.monotonic

    @property
    def width(self) -> int:
        return self.matrix.shape[1]

    @property
    def in_faster_form(self) -> Matrix:
        dense = self.matrix.nnz > _DENSE_ABOVE * np.prod(self.matrix.shape)
        return self.matrix.toarray() if dense else self.matrix

    @cached_property
    def present(self) -> Ints:
        """The classes that occur. A fold may lack a rare one."""
        return np.unique(self.targets)

    @property
    def against_the_rest(self) -> Bools:
        """For each class that is scored, whether each row belongs to it."""
        scored = self.present[1:] if len(self.present) == 2 else self.present
        return self.targets[:, None] == scored

    @property
    def standardized(self) -> tuple[Floats, float, float]:
        """A regression's targets in deviations from their mean, with that mean and deviation."""
        mean, deviation = float(self.targets.mean()), float(self.targets.std()) or 1.0
        return (self.targets - mean) / deviation, mean, deviation

    def outputs(self, fitted: int) -> tuple[Ints, Floats]:
        """The output that each of a library's `fitted` scores feeds, and every output's bias."""
        if self.classes <= 2:
            return np.zeros(1, dtype=np.int64), np.zeros(1)
        bias = np.full(self.classes, ABSENT)
        bias[self.present] = 0
        # Given two classes, a library scores only the second.
        return self.present[-fitted:], bias

    def spread(self, weights: np.ndarray, offsets: np.ndarray | float) -> tuple[Floats, Floats]:
        """A library's weights, a column a score, and its offsets, as those of our outputs."""
        outputs, bias = self.outputs(weights.shape[1])
        bias[outputs] += offsets
        spread = np.zeros((len(weights), len(bias)))
        spread[:, outputs] = weights
        return spread, bias
