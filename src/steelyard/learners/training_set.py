"""What a learner is given, and how a library's outputs map to the task's."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from math import inf

import numpy as np

from steelyard.core.arrays import Bools, Floats, Ints, Matrix, Targets, as_sparse
from steelyard.core.tasks import Classification, Task
from steelyard.learners.predictors import ABSENT, Linear


@dataclass(frozen=True)
class TrainingSet:
    """The training rows' features and targets."""

    matrix: Matrix  # CSR or a NumPy array, as the learner's view has it
    targets: Targets
    task: Task
    is_text: Bools  # for each feature
    seed: int
    # Each category column's one-hot features.
    categories: Mapping[str, Ints] = field(default_factory=dict)
    # For each feature that is a number in other units, what a 0 in the table became; else NaN.
    zeros: Floats | None = None
    # Rows on which a learner may watch its loss, only to tell when more rounds are pointless.
    watched: tuple[Matrix, Targets] | None = None
    deadline: float = inf  # on the clock of time.monotonic

    @property
    def width(self) -> int:
        return self.matrix.shape[1]

    @cached_property
    def sparse(self) -> Matrix:
        return as_sparse(self.matrix)

    @property
    def density(self) -> float:
        is_array = isinstance(self.matrix, np.ndarray)
        entries = np.count_nonzero(self.matrix) if is_array else self.matrix.nnz
        return entries / (len(self.targets) * self.width)

    @property
    def classifies(self) -> bool:
        return isinstance(self.task, Classification)

    @cached_property
    def present(self) -> Ints:
        """The classes that occur. A fold may lack a rare one."""
        return np.unique(self.targets)

    @property
    def scored(self) -> Ints:
        """The classes that a library gives a score for: of two, only the second."""
        return self.present[1:] if len(self.present) == 2 else self.present

    @property
    def one_vs_rest(self) -> Bools:
        """For each class that is scored, whether each row belongs to it."""
        return self.targets[:, None] == self.scored

    @property
    def standardized(self) -> tuple[Floats, float, float]:
        """A regression's targets in deviations from their mean, with that mean and deviation."""
        mean, deviation = float(self.targets.mean()), float(self.targets.std()) or 1.0
        return (self.targets - mean) / deviation, mean, deviation

    def outputs(self, fitted: int) -> tuple[Ints, Floats]:
        """Return the output that each of a library's `fitted` scores feeds, and each one's bias."""
        if self.task.outputs == 1:
            return np.zeros(1, dtype=np.int64), np.zeros(1)
        bias = np.full(self.task.outputs, ABSENT)
        bias[self.present] = 0
        return self.present[-fitted:], bias

    def to_outputs(self, weights: np.ndarray, offsets: np.ndarray | float) -> tuple[Floats, Floats]:
        """Return a library's weights (a column a score) and offsets as those of the task's outputs.

        A class that these rows lack gets a bias so low that it is never predicted.
        """
        outputs, bias = self.outputs(weights.shape[1])
        bias[outputs] += offsets
        placed = np.zeros((len(weights), len(bias)))
        placed[:, outputs] = weights
        return placed, bias

    def constant(self, *, median: bool = False) -> Linear:
        """Return the predictor that ignores the features: class shares, a mean or a median."""
        if self.classifies:
            logits = np.full(len(self.task.classes), ABSENT)
            logits[self.present] = np.log(np.bincount(self.targets)[self.present])
            bias = self.task.scores_of(logits)
        else:
            bias = np.array([np.median(self.targets) if median else self.targets.mean()])
        return Linear(np.zeros((self.width, len(bias))), bias)
