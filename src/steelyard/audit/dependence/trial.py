"""A quick model under a split, to see which rows share its errors."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from steelyard.audit.dependence.likeness import (
    MOST_DIMENSIONS,
    Likeness,
    in_groups,
    likeness,
    neighbours,
    standardized,
)
from steelyard.audit.probe import PROBE_ROWS
from steelyard.core.arrays import Floats, Ints
from steelyard.core.concurrency.parallel import Threads
from steelyard.core.recipe import Grid, Split, Steps
from steelyard.features.pipeline import FeatureSpec
from steelyard.learners.views import TERMS_FOR_TREES
from steelyard.metrics.predictions import Predictions
from steelyard.schema.target import Target
from steelyard.search.problem import Problem
from steelyard.search.running.folds import FoldRunner, FoldTask
from steelyard.search.space.candidates import expand_grids
from steelyard.search.validation import Validation, Validator
from steelyard.splits.schemes import validation_folds
from steelyard.tasks.catalog import behaviour_of

_SPLIT = Split(folds=3)
_TREES = 24  # a forest of full trees remembers rows as well as any model of the search


@dataclass(frozen=True)
class Trials:
    """Runs the quick model on a sample of a problem's rows, which has no leak among its inputs."""

    problem: Problem
    threads: Threads

    def among_groups(self, groups: Ints, without: Collection[str] = ()) -> Likeness:
        """Return how alike a new group's errors are, for a model without these columns."""
        target = self.problem.target
        problem = replace(self.problem, target=replace(target, groups=groups)).without(without)
        tested, errors = self._errors(problem.sample(PROBE_ROWS))
        assert tested.groups is not None
        return likeness(errors, in_groups(target.units[self._places(tested)], tested.groups))

    def along_time(self, times: Floats) -> Likeness:
        """Return how alike successive errors are, when later rows are predicted."""
        problem = replace(self.problem, target=replace(self.problem.target, times=times))
        tested, errors = self._errors(problem.sample(PROBE_ROWS))
        return likeness(errors, neighbours(tested.units, times[self._places(tested)]))

    def along_the_file(self) -> Likeness:
        """Return how alike the errors of neighbouring rows are, under a random split."""
        tested, errors = self._errors(self.problem.sample(PROBE_ROWS))
        return likeness(errors, neighbours(tested.units, tested.rows))

    def at_random(self, groups: Ints | None) -> Predictions:
        """Return the out-of-fold predictions of a random split, on a sample of whole `groups`."""
        grouped = replace(self.problem, target=replace(self.problem.target, groups=groups))
        some = grouped.sample(PROBE_ROWS)
        some = replace(some, target=replace(some.target, groups=None))
        return self._validated(some, Split()).predictions

    def _places(self, some: Target) -> Ints:
        return np.searchsorted(self.problem.target.rows, some.rows)

    def _errors(self, problem: Problem) -> tuple[Target, Floats]:
        found = self._validated(problem, _SPLIT)
        tested, errors = found.problem.target, found.errors
        if not problem.task.classes:
            # With their opposites, so that a bias stays in them.
            errors = standardized(np.r_[errors, -errors])[: len(errors)]
        return tested, errors

    def _validated(self, problem: Problem, split: Split) -> Validation:
        """Return the better learner's out-of-fold scores."""
        problem = problem.by_wording
        folds = validation_folds(problem.target, split, problem.seed)
        candidates = expand_grids(_grids(problem), problem.task, problem.columns, Steps())
        tasks = [
            FoldTask(candidate.learner.name, [candidate.settings], candidate.spec, place)
            for place in range(len(folds))
            for candidate in candidates
        ]
        results = list(self.threads.map(FoldRunner(problem, folds).fit, tasks))
        by_learner = (results[at :: len(candidates)] for at in range(len(candidates)))
        found = (
            Validator(problem, folds).validate(
                np.concatenate([r.raw[0] for r in fold_results]), len(folds)
            )
            for fold_results in by_learner
            if not any(fold_result.failure for fold_result in fold_results)
        )
        return min(found, key=lambda validation: validation.loss)


def _grids(problem: Problem) -> list[Grid]:
    kinds = {column.kind for column in problem.columns}
    task = problem.task
    is_wide = "text" in kinds or task.outputs > MOST_DIMENSIONS
    linear = behaviour_of(task).linear_grid(is_wide=is_wide)
    if kinds == {"text"}:
        return [linear]
    width = min(problem.size(FeatureSpec.of(problem.columns, Steps(), {})).width, TERMS_FOR_TREES)
    share = min(2 / max(width, 1) ** 0.5, 1)  # twice the root, where forests usually take the root
    return [linear, Grid("forest", {"trees": _TREES, "feature_share": share})]
