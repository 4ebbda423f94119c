"""Auditing: the labelled rows as they are to be split, with their copies, subjects and times."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from steelyard.audit.checks import CheckResult
from steelyard.audit.copies import with_copies
from steelyard.audit.dependence.choice import Dependence, find_dependence
from steelyard.audit.dependence.findings import check_dependence, recurring_categories
from steelyard.core.arrays import Ints
from steelyard.core.findings import Finding
from steelyard.core.parallel import Threads
from steelyard.core.recipe import Split
from steelyard.core.tasks import Classification
from steelyard.features.prepared import Segmenter, prepare
from steelyard.metrics.table import METRICS
from steelyard.search.problem import Problem
from steelyard.splits.schemes import for_few_groups
from steelyard.training.dataset import Dataset, with_keys


@dataclass(frozen=True)
class Audited:
    whole: Problem  # all the labelled rows, but for any that were oversampled
    split: Split  # as it is to be carried out, which may be nested where the recipe's is not
    found: Dependence  # only if the split follows it
    checks: list[CheckResult]
    notes: list[Finding]


def audited_problem(
    dataset: Dataset,
    values: Mapping[str, pl.Series],
    copies: Ints | None,
    segment: Segmenter,
    threads: Threads,
    *,
    is_split: bool = True,
) -> Audited:
    """Look for dependence and, unless a test file or the user decides the split, follow it."""
    problem, split, kept = (
        problem_of(dataset, values, copies, segment),
        dataset.recipe.split,
        dataset.recipe.keep,
    )
    problem = replace(problem, target=with_keys(dataset, problem.target))
    found = find_dependence(problem, dataset.measured, kept, threads)
    follows, classifies = (
        is_split and split.scheme == "auto",
        isinstance(problem.task, Classification),
    )
    checks = check_dependence(found, split, applied=follows, classifies=classifies)
    whole = _following(found, problem, kept) if follows else problem
    split = for_few_groups(whole.target, split) if is_split else split
    return Audited(
        whole, split, found if follows else Dependence(), checks, recurring_categories(found)
    )


def problem_of(
    dataset: Dataset, values: Mapping[str, pl.Series], copies: Ints | None, segment: Segmenter
) -> Problem:
    """Prepare the columns, and mark the copies among the labelled rows."""
    recipe, columns = dataset.recipe, dataset.inputs.columns
    target = with_copies(dataset.target, copies)
    metric = METRICS[recipe.metric or target.task.default_metric()]
    return Problem(columns, prepare(columns, values, segment), target, metric, recipe.seed or 0)


def _following(found: Dependence, problem: Problem, kept: Collection[str]) -> Problem:
    """Leave out the made rows and the subjects' names, and mark the groups and the times."""
    if found.made is not None:
        problem = problem.take(np.flatnonzero(~found.made))
    if found.groups is not None:
        problem = replace(problem, target=replace(problem.target, groups=found.groups))
    if found.timeline:
        problem = replace(problem, target=replace(problem.target, times=found.timeline.times))
    return problem.without(found.useless(problem.columns) - set(kept))
