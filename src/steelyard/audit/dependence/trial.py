"""A quick model under two splits of the same rows, to see whether the stricter one matters."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from steelyard.audit.dependence.groups import within
from steelyard.audit.dependence.likeness import likeness
from steelyard.audit.probe import PROBE_ROWS
from steelyard.core.arrays import Floats, Ints
from steelyard.core.parallel import Threads
from steelyard.core.recipe import Grid, Split, Steps
from steelyard.core.tasks import Regression, Task
from steelyard.features.pipeline import FeatureSpec
from steelyard.learners.views import TERMS_FOR_TREES
from steelyard.metrics.predictions import Predictions
from steelyard.schema.target import Target
from steelyard.search.calibration import calibrated
from steelyard.search.candidates import expand_grids
from steelyard.search.folds import FoldRunner, FoldTask
from steelyard.search.problem import Problem
from steelyard.search.validation import Validator
from steelyard.splits.ordered import periods
from steelyard.splits.schemes import validation_folds
from steelyard.splits.stratified import Fold

_ROWS = 2400  # enough to show a gap of a tenth in the error
_FOLDS = 3
_CUTS = np.array([0.55, 0.7, 0.85])  # three later periods, each with most of the rows before it
# A forest of full trees remembers rows as well as any model that the search could choose.
_FOREST = {"trees": 24, "feature_share": 0.4}
_MOST_FEATURES_TRIED = 16  # at each split of a tree, to bound the time on a wide table
_MOST_OUTPUTS_FOR_LOGISTIC = 10  # past this it takes seconds, and the SVM does not


class Gap(NamedTuple):
    """Each row's squared loss (Brier's, for classes) under both splits, and guessing's mean."""

    easy: Floats
    hard: Floats
    guessing: float
    units: Ints  # rows whose losses rise and fall together
    shared: float = 0  # the correlation of the stricter split's misses within a group

    @property
    def ratio(self) -> float:
        return float(self.hard.mean() / max(self.easy.mean(), 1e-300))

    @property
    def of_guessing(self) -> float:
        """The rise in the loss, as a share of guessing's."""
        return float((self.hard.mean() - self.easy.mean()) / max(self.guessing, 1e-300))

    @property
    def of_skill(self) -> float:
        """The share of the model's lead over guessing that the stricter split takes away."""
        lead = self.guessing - self.easy.mean()
        return float((self.hard.mean() - self.easy.mean()) / lead) if lead > 0 else 0

    @property
    def z(self) -> float:
        rises = self.hard - self.easy
        sums = np.bincount(np.unique(self.units, return_inverse=True)[1], rises - rises.mean())
        return float(rises.sum() / (np.linalg.norm(sums) or 1e-300))


@dataclass(frozen=True)
class Trials:
    """Runs the quick model on a sample of a problem's rows."""

    problem: Problem
    threads: Threads

    def by_groups(
        self, groups: Ints, *, small: bool, without: Collection[str], told: bool = False
    ) -> Gap:
        """Compare the problem's own split with one by these groups, without some columns.

        If `told`, the easier split keeps those columns. The groups must contain any earlier ones.
        """
        problem = self.problem
        grouped = replace(problem, target=replace(problem.target, groups=groups))
        # Small groups are drawn whole. Large ones all keep some rows.
        places = np.searchsorted(
            problem.target.rows, (grouped if small else problem).sample(_ROWS).target.rows
        )
        easy, hard = problem.take(places), grouped.take(places).without(without)
        easy = easy if told else easy.without(without)
        answers = []
        for each in (easy, hard):
            folds = validation_folds(each.target, Split(folds=_FOLDS), each.seed)
            order = np.argsort(np.concatenate([fold.validation for fold in folds]))
            answers.append(self._best(each, folds).take(order))
        units = groups[places] if small else places
        shared = likeness(
            _misses(easy.task, answers[1]), *within(groups[places], units_of(easy.target))
        )
        random, strict = (_losses(easy.task, each) for each in answers)
        return Gap(random, strict, _guessing(easy.target), units, shared.correlation)

    def by_time(self, times: Floats, *, either: bool) -> Gap | None:
        """Predict half of a period's rows, from earlier rows alone and with the other half too.

        Both train on as many rows, so only the time differs. The gap is that of the learner that
        does better with both halves or, if `either`, the wider one.
        """
        problem = replace(self.problem, target=replace(self.problem.target, times=times)).sample(
            _ROWS
        )
        target, rng = problem.target, np.random.default_rng([problem.seed, 1])
        assert target.times is not None
        period, units = periods(target.times, _CUTS), units_of(target)
        in_half = rng.random(units.max() + 1)[units] < 0.5
        easy, hard = [], []
        for at in range(1, len(_CUTS) + 1):
            held = (period == at) & in_half
            is_free = ~np.isin(units, units[held])
            earlier = np.flatnonzero((period < at) & is_free)
            alongside = np.flatnonzero((period == at) & is_free)
            if held.any() and len(earlier) > len(alongside) / 4 + 1:
                kept = rng.permutation(earlier)[min(len(alongside), len(earlier) // 2) :]
                easy.append(Fold(np.sort(np.r_[kept, alongside]), np.flatnonzero(held)))
                hard.append(Fold(earlier, np.flatnonzero(held)))
        if not easy:
            return None
        rows = np.concatenate([fold.validation for fold in easy])
        truth, gaps = target.take(rows), []
        for raws in zip(self._raw(problem, easy), self._raw(problem, hard), strict=True):
            # Calibrated on the later rows, the stricter split would be told how they had drifted.
            decision = calibrated(problem.take(rows), raws[0])
            a, b = (_losses(target.task, decision.apply(raw).against(truth, 0)) for raw in raws)
            gaps.append(Gap(a, b, _guessing(target), units[rows]))
        return max(gaps, key=lambda gap: gap.ratio if either else -gap.easy.mean(), default=None)

    def at_random(self, groups: Ints | None) -> Predictions:
        """Return the out-of-fold predictions of a random split, on a sample of whole `groups`."""
        grouped = replace(self.problem, target=replace(self.problem.target, groups=groups))
        some = grouped.sample(PROBE_ROWS)
        some = replace(some, target=replace(some.target, groups=None))
        return self._best(some, validation_folds(some.target, Split(), some.seed))

    def _best(self, problem: Problem, folds: list[Fold]) -> Predictions:
        validator = Validator(problem, folds)
        found = [validator.validate(raw, len(folds)) for raw in self._raw(problem, folds)]
        return min(found, key=lambda each: each.loss).predictions

    def _raw(self, problem: Problem, folds: list[Fold]) -> list[Floats]:
        """Return each learner's scores of all the folds' validation rows."""
        problem = problem.by_wording
        candidates = expand_grids(_grids(problem), problem.task, problem.columns, Steps())
        runner = FoldRunner(problem, folds)
        tasks = [
            FoldTask(each.learner.name, [each.settings], each.spec, place)
            for place in range(len(folds))
            for each in candidates
        ]
        results = list(self.threads.map(runner.fit, tasks))
        by_learner = (results[at :: len(candidates)] for at in range(len(candidates)))
        return [
            np.concatenate([each.raw[0] for each in own])
            for own in by_learner
            if not any(each.failure for each in own)
        ]


def units_of(target: Target) -> Ints:
    """Number the sets of rows that every split keeps together."""
    return next(each for each in (target.groups, target.copies, target.rows) if each is not None)


def _grids(problem: Problem) -> list[Grid]:
    kinds, task = [column.kind for column in problem.columns], problem.task
    if isinstance(task, Regression):
        linear = Grid("ridge")
    elif "text" in kinds or task.outputs > _MOST_OUTPUTS_FOR_LOGISTIC:
        linear = Grid("linear_svm", {"C": 0.3})
    else:
        linear = Grid("logistic")
    if set(kinds) == {"text"}:
        return [linear]
    width = min(problem.size(FeatureSpec.of(problem.columns, Steps(), {})).width, TERMS_FOR_TREES)
    share = min(max(_FOREST["feature_share"], 3 / width), _MOST_FEATURES_TRIED / width, 1)
    return [linear, Grid("forest", {**_FOREST, "feature_share": share})]


def _misses(task: Task, rows: Predictions) -> Floats:
    return task.encode(rows.truth) - (rows.answers[:, None] if rows.proba is None else rows.proba)


def _losses(task: Task, rows: Predictions) -> Floats:
    return (_misses(task, rows) ** 2).sum(axis=1)


def _guessing(target: Target) -> float:
    return float(target.task.encode(target.values).var(axis=0).sum())
