"""One learner's run on one fold: all that a worker is asked to do, and all that it answers."""

import threading
from dataclasses import dataclass, replace
from math import inf
from time import monotonic
from typing import Any

from steelyard.core.arrays import Floats, Matrix
from steelyard.core.errors import InputError
from steelyard.core.recipe import Settings
from steelyard.features.pipeline import FeatureSpec
from steelyard.learners.catalog import LEARNERS
from steelyard.learners.predictors import Network
from steelyard.learners.training_set import TrainingSet
from steelyard.search.problem import Problem
from steelyard.splits.stratified import Fold


@dataclass(frozen=True)
class FoldTask:
    learner: str
    variants: list[Settings]
    spec: FeatureSpec
    place: int  # of the fold
    watches: bool  # whether it may stop when its loss on the validation rows stops falling


@dataclass(frozen=True)
class FoldResult:
    raw: list[Floats]  # on the validation rows, for each variant that was reached
    losses: tuple[float, ...] = ()
    seconds: float = 0
    failure: str | None = None


class _FoldData:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.built: tuple[TrainingSet, Matrix] | None = None


class FoldRunner:
    """What each worker holds. A fold's features are built once for the tasks that share them."""

    def __init__(self, problem: Problem, folds: list[Fold]) -> None:
        self.problem, self.folds = problem, folds
        self._lock = threading.Lock()
        self._latest: tuple[int, dict[FeatureSpec, _FoldData]] = (-1, {})

    def __reduce__(self) -> tuple[Any, ...]:
        return FoldRunner, (self.problem, self.folds)

    def fit(self, task: FoldTask, seconds_left: float = inf) -> FoldResult:
        started = monotonic()
        try:
            rows, unseen = self._features(task.place, task.spec)
            if task.watches:
                truth = self.problem.target.values[self.folds[task.place].validation]
                rows = replace(rows, watched=(unseen, truth))
            rows = replace(rows, deadline=started + seconds_left)
            predictors = LEARNERS[task.learner].fit(rows, task.variants)
            raw = [predictor.apply(unseen) for predictor in predictors]
        except (InputError, MemoryError):
            raise
        except Exception as error:  # any one learner's trouble must not end the run
            return FoldResult([], (), monotonic() - started, f"{type(error).__name__}: {error}")
        losses = next((each.losses for each in predictors if isinstance(each, Network)), ())
        return FoldResult(raw, losses, monotonic() - started)

    def _features(self, place: int, spec: FeatureSpec) -> tuple[TrainingSet, Matrix]:
        with self._lock:
            # Tasks come fold by fold, so an earlier fold's features are of no more use.
            if self._latest[0] != place:
                self._latest = (place, {})
            data = self._latest[1].setdefault(spec, _FoldData())
        with data.lock:
            if data.built is None:
                problem, fold = self.problem, self.folds[place]
                features, rows = problem.take(fold.training).training_set(spec)
                unseen = features.apply(problem.prepared, problem.target.rows[fold.validation])
                data.built = rows, unseen
            return data.built
