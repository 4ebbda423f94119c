"""What a learner is given."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from steelyard.arrays import Bools, Floats, Ints, Matrix, Targets
from steelyard.learners.predictors import ABSENT


@dataclass(frozen=True)
class TrainingSet:
    matrix: Matrix
    targets: Targets
    classes: int  # 0 for a regression
    is_text: Bools  # per feature
    seed: int

    @property
    def width(self) -> int:
        return self.matrix.shape[1]

    @cached_property
    def present(self) -> Ints:
        """The classes that occur. A fold may lack a rare one."""
        return np.unique(self.targets)

    def outputs(self, fitted: int) -> tuple[Ints, Floats]:
        """The output that each of a library's `fitted` scores feeds, and every output's bias."""
        if self.classes <= 2:
            return np.zeros(1, dtype=np.int64), np.zeros(1)
        bias = np.full(self.classes, ABSENT)
        bias[self.present] = 0
        # Given two classes, a library scores only the second.
        return self.present[-fitted:], bias
