"""One learner's run on one fold: all that a worker is asked to do, and all that it answers."""

import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from math import inf
from time import monotonic
from typing import Any, NamedTuple, TypeVar

import numpy as np
from msgspec import Struct, structs

from steelyard.core.arrays import Floats, Matrix
from steelyard.core.concurrency.deadline import Deadline
from steelyard.core.errors import InputError
from steelyard.core.recipe import Settings
from steelyard.features.pipeline import Features, FeatureSpec
from steelyard.learners.catalog import LEARNERS
from steelyard.learners.predictors import Derived, FineTuned, Network, Predictor
from steelyard.learners.training_set import TrainingSet
from steelyard.search.problem import Problem
from steelyard.splits.stratified import Fold

_MOST_BYTES_KEPT = 2**25  # of a run's predictors; larger ones are trained again if they are needed

T = TypeVar("T")


@dataclass(frozen=True)
class FoldTask:
    learner: str
    variants: list[Settings]
    spec: FeatureSpec
    place: int  # of the fold
    watches: bool = False  # whether it may stop when its loss on the validation rows stops falling
    keeps: bool = False  # whether its predictors are wanted too
    rows: int | None = None  # of a sample to train on


class Trained(NamedTuple):
    features: Features
    predictors: Sequence[Predictor]  # for each variant that was reached


@dataclass(frozen=True)
class FoldResult:
    raw: list[Floats]  # on the validation rows, for each variant that was reached
    losses: tuple[float, ...] = ()
    seconds: float = 0
    failure: str | None = None
    was_cut: bool = False  # by the deadline
    trained: Trained | None = None


class Once:
    """Works each thing out once, however many threads ask for it."""

    def __init__(self) -> None:
        self._locks: dict[Hashable, threading.Lock] = {}
        self._done: dict[Hashable, Any] = {}

    def get(self, key: Hashable, work: Callable[[], T]) -> T:
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._done:
                self._done[key] = work()
            return self._done[key]


class FoldRunner:
    """What each worker holds. A fold's features are built once for the tasks that share them."""

    def __init__(self, problem: Problem, folds: list[Fold]) -> None:
        self.problem = problem
        self.folds = folds
        self._lock = threading.Lock()
        self._latest = (-1, Once())

    def __reduce__(self) -> tuple[Any, ...]:
        return FoldRunner, (self.problem, self.folds)

    def fit(self, task: FoldTask, seconds_left: float = inf) -> FoldResult:
        started = monotonic()
        deadline = Deadline.after(seconds_left)
        try:
            trained, unseen = self.train(task, deadline)
            raw = [predictor.apply(unseen) for predictor in trained.predictors]
        except (InputError, MemoryError):
            raise
        except Exception as error:  # any one learner's trouble must not end the run
            return FoldResult([], (), monotonic() - started, f"{type(error).__name__}: {error}")
        last = trained.predictors[-1]
        inner = last.inner if isinstance(last, Derived) else last
        return FoldResult(
            raw,
            inner.losses if isinstance(inner, Network | FineTuned) else (),
            monotonic() - started,
            was_cut=deadline.was_reached,
            trained=trained if task.keeps and _is_worth_keeping(trained) else None,
        )

    def train(self, task: FoldTask, deadline: Deadline) -> tuple[Trained, Matrix]:
        """Return what the task learns, and the features of the fold's validation rows."""
        features, rows, unseen = self._features(task.place, task.spec)
        truth = self.problem.target.values[self.folds[task.place].validation]
        rows = replace(rows, watched=(unseen, truth) if task.watches else None, deadline=deadline)
        rows = rows.sample(task.rows) if task.rows else rows
        return Trained(features, LEARNERS[task.learner].fit(rows, task.variants)), unseen

    def _features(self, place: int, spec: FeatureSpec) -> tuple[Features, TrainingSet, Matrix]:
        with self._lock:
            # Tasks come fold by fold, so an earlier fold's features are of no more use.
            if self._latest[0] != place:
                self._latest = (place, Once())
            built, problem, fold = self._latest[1], self.problem, self.folds[place]

        def build() -> tuple[Features, TrainingSet, Matrix]:
            features, rows = problem.take(fold.training).training_set(spec)
            unseen = features.apply(problem.prepared, problem.target.rows[fold.validation])
            return features, rows, unseen

        return built.get(spec, build)


def _is_worth_keeping(trained: Trained) -> bool:
    if isinstance(trained.predictors[-1], FineTuned):  # which would take minutes to train again
        return True
    return (
        sum({id(array): array.nbytes for array in _arrays_in(trained)}.values()) <= _MOST_BYTES_KEPT
    )


def _arrays_in(value: Any) -> Iterator[np.ndarray]:
    if isinstance(value, np.ndarray):
        yield value
    elif isinstance(value, Struct | list | tuple):
        for item in structs.astuple(value) if isinstance(value, Struct) else value:
            yield from () if isinstance(item, str | float) else _arrays_in(item)
