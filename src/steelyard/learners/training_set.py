"""What a learner is given, and how a library's outputs map to the task's."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from steelyard.core.arrays import Bools, Floats, Ints, Matrix, Targets, as_sparse
from steelyard.core.concurrency.deadline import Deadline
from steelyard.core.tasks import ABSENT, YES_OR_NO, Multilabel, Task
from steelyard.core.values import Progress, no_progress
from steelyard.language.encoders.bert import Bert
from steelyard.learners.predictors import Linear, dense

_MOST_DENSE_CELLS = 40_000_000  # with their working copies, about a gigabyte
_ROWS_TO_TELL = 5000  # whether a feature takes more than two values
_LEAST_GAIN = 0.001  # of the loss; less is not worth half as much work again
_ROWS_TO_TRUST = 2000  # on fewer watched rows, an early rise of the loss is often luck


@dataclass(frozen=True)
class LongFit:
    """What a fit of many minutes is given. On a cluster's worker it has none of it."""

    progress: Progress = no_progress
    folder: Path | None = None  # for its state, so that it can go on after a kill
    cores: int = 1

    def __reduce__(self) -> tuple[Any, ...]:
        return LongFit, ()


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
    deadline: Deadline = field(default_factory=Deadline)
    encoder: Bert | None = None  # if the features are its tokens
    long_fit: LongFit = field(default_factory=LongFit)
    weights: Floats | None = None  # of the rows, with a mean of about 1
    firsts: Mapping[str, int] = field(default_factory=dict)  # each column's first feature
    dates: Collection[str] = ()  # the columns whose first feature is days

    @property
    def width(self) -> int:
        return self.matrix.shape[1]

    @cached_property
    def sparse(self) -> Matrix:
        return as_sparse(self.matrix)

    @property
    def row_weights(self) -> Floats:
        return np.ones(len(self.targets)) if self.weights is None else self.weights

    @property
    def density(self) -> float:
        is_array = isinstance(self.matrix, np.ndarray)
        entries = np.count_nonzero(self.matrix) if is_array else self.matrix.nnz
        return entries / (len(self.targets) * self.width)

    @cached_property
    def numbers(self) -> Ints:
        """The features that take more than two values, apart from terms."""
        is_open = ~self.is_text
        for labels in self.categories.values():
            is_open[labels] = False
        places = np.flatnonzero(is_open)
        some = dense(self.matrix[:: len(self.targets) // _ROWS_TO_TELL + 1][:, places])
        return places[((some > some.min(axis=0)) & (some < some.max(axis=0))).any(axis=0)]

    def take(self, part: Ints) -> "TrainingSet":
        weights = None if self.weights is None else self.weights[part]
        return replace(self, matrix=self.matrix[part], targets=self.targets[part], weights=weights)

    def sample(self, most: int) -> "TrainingSet":
        """Draw rows so that each stratum keeps its share, and has one row at least."""
        if len(self.targets) <= most:
            return self
        return self.take(self.spread(most))

    def for_dense(self, features: int) -> "TrainingSet":
        """Draw only as many rows as there is the memory for, with so many dense features each."""
        return self.sample(_MOST_DENSE_CELLS // max(features, 1))

    def spread(self, most: int) -> Ints:
        """Return the places of the rows of `sample`."""
        strata = self.task.strata(self.targets)
        order = np.lexsort([np.random.default_rng(self.seed).random(len(strata)), strata])
        sizes = np.bincount(strata)
        turns = (np.arange(len(order)) - (sizes.cumsum() - sizes)[strata[order]]) / sizes[
            strata[order]
        ]
        return np.sort(order[np.argsort(turns, kind="stable")[:most]])

    def with_features(self, kept: Ints) -> "TrainingSet":
        """Keep only these features, which are in order."""
        places = {
            name: np.flatnonzero(np.isin(kept, places)) for name, places in self.categories.items()
        }
        return replace(
            self,
            matrix=self.matrix[:, kept],
            is_text=self.is_text[kept],
            categories=places,
            firsts={},
            zeros=None if self.zeros is None else self.zeros[kept],
            watched=self.watched and (self.watched[0][:, kept], self.watched[1]),
        )

    def has_stopped_gaining(self, losses: Sequence[float], *, is_early: bool) -> bool:
        """Return whether the latest of the losses on the watched rows shows no gain."""
        if not self.watched or len(losses) < 2:
            return False
        may_be_luck = is_early and len(self.watched[1]) < _ROWS_TO_TRUST
        return not may_be_luck and losses[-1] > min(losses[:-1]) * (1 - _LEAST_GAIN)

    @property
    def classifies(self) -> bool:
        return bool(self.task.classes)

    @property
    def has_tags(self) -> bool:
        return isinstance(self.task, Multilabel)

    @cached_property
    def present(self) -> Ints:
        """The classes that occur, or the tags that vary. A fold may lack a rare one."""
        if self.has_tags:
            return np.flatnonzero(self.targets.any(axis=0) & ~self.targets.all(axis=0))
        return np.unique(self.targets)

    @property
    def scored(self) -> Ints:
        """The classes that a library gives a score for: of two, only the second."""
        return self.present[1:] if len(self.present) <= 2 and not self.has_tags else self.present

    @property
    def one_vs_rest(self) -> Bools:
        """For each class that is scored, whether each row belongs to it."""
        return self.marks(self.targets)

    def marks(self, targets: Targets) -> Bools:
        """Return the same for any rows' targets."""
        return targets[:, self.scored] if self.has_tags else targets[:, None] == self.scored

    def tag_by_tag(self, fit: Callable[["TrainingSet"], list[Linear]]) -> list[Linear]:
        """Fit each tag as a yes or no, for a library that takes one label a row."""
        by_tag = [
            fit(replace(self, task=YES_OR_NO, targets=is_class * 1))
            for is_class in self.one_vs_rest.T
        ]
        return [
            Linear(
                *self.to_outputs(
                    np.hstack([m.weights for m in predictors]),
                    np.hstack([m.bias for m in predictors]),
                )
            )
            for predictors in zip(*by_tag, strict=True)
        ]

    @property
    def tag_logits(self) -> Floats:
        """The log-odds of each tag that is scored."""
        shares = np.average(self.one_vs_rest, axis=0, weights=self.weights).clip(1e-12, 1 - 1e-12)
        return np.log(shares / (1 - shares))

    @property
    def standardized(self) -> tuple[Floats, float, float]:
        """A regression's targets in deviations from their mean, with that mean and deviation."""
        mean = float(self.targets.mean())
        deviation = float(self.targets.std()) or 1.0
        return (self.targets - mean) / deviation, mean, deviation

    def outputs(self, fitted: int) -> tuple[Ints, Floats]:
        """Return the output that each of a library's `fitted` scores feeds, and each one's bias."""
        if self.task.outputs == 1:
            return np.zeros(1, dtype=np.int64), np.zeros(1)
        bias = np.full(self.task.outputs, ABSENT)
        if self.has_tags:
            bias[self.targets.all(axis=0)] = -ABSENT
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
        if self.has_tags:
            _, bias = self.to_outputs(np.zeros((0, len(self.scored))), self.tag_logits)
        elif self.classifies:
            logits = np.full(len(self.task.classes), ABSENT)
            logits[self.present] = np.log(np.bincount(self.targets, self.weights)[self.present])
            bias = self.task.scores_of(logits)
        elif median:
            method: Any = "linear" if self.weights is None else "inverted_cdf"
            bias = np.quantile(self.targets, [0.5], weights=self.weights, method=method)
        else:
            bias = np.average(self.targets, weights=self.weights, keepdims=True)
        return Linear(np.zeros((self.width, len(bias))), bias)
