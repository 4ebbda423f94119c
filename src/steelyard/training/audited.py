"""Auditing: the labelled rows as they are to be split, with their copies, subjects and times."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from msgspec import structs

from steelyard.audit.checks import CheckResult
from steelyard.audit.copies import with_copies
from steelyard.audit.dependence.choice import Dependence, find_dependence
from steelyard.audit.dependence.findings import check_dependence, recurring_categories
from steelyard.audit.dependence.overruled import unheeded
from steelyard.audit.leaks.result import Leaks
from steelyard.audit.leaks.search import find_leaks
from steelyard.core.arrays import Ints
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase
from steelyard.core.parallel import Threads, training_threads
from steelyard.core.recipe import Split
from steelyard.core.tasks import Classification
from steelyard.features.prepared import Segmenter, on_threads, prepare
from steelyard.metrics.table import METRICS
from steelyard.schema.inputs import ColumnSummary
from steelyard.search.effort import EFFORTS
from steelyard.search.lineup import may_fine_tune
from steelyard.search.problem import Problem
from steelyard.splits.schemes import for_few_groups, held_out
from steelyard.training.dataset import Dataset, with_keys


@dataclass(frozen=True)
class Audited:
    whole: Problem  # all the labelled rows, but for any that were oversampled
    at_random: Problem  # the same as they were read, for the figure that stands beside the result
    split: Split  # as it is to be carried out, which may be nested where the recipe's is not
    found: Dependence  # only if the split follows it
    checks: list[CheckResult]
    notes: list[Finding]

    @property
    def findings(self) -> list[Finding]:
        return [*(finding for check in self.checks for finding in check.findings), *self.notes]

    def describe_columns(
        self, columns: Sequence[ColumnSummary], leaks: Leaks
    ) -> list[ColumnSummary]:
        """Mark the columns that the audit left out, each with its reason."""
        subject = Phrase(
            "it only names subjects, and the test's are new", "只是对象的名称，而测试用的是新对象"
        )
        reasons = dict.fromkeys(set(self.at_random.names) - set(self.whole.names), subject)
        reasons |= dict.fromkeys(leaks.left_out, Phrase("it gives the target away", "泄露了答案"))
        return [
            structs.replace(each, used=False, reason=reasons[each.name])
            if each.name in reasons
            else each
            for each in columns
        ]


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
    problem, split = problem_of(dataset, values, copies, segment), dataset.recipe.split
    kept, follows = dataset.recipe.keep, is_split and split.scheme == "auto"
    problem = replace(problem, target=with_keys(dataset, problem.target))
    found = find_dependence(problem.unweighted, dataset.measured, kept, threads)
    told = found
    if split.group or split.time:
        found = Dependence(found.rows, found.columns, found.made, random=found.random)
        if told.groupings or told.timeline:
            real = _following(found, problem, kept).target
            told = unheeded(told, held_out(real, for_few_groups(real, split), problem.seed)[0])
    classifies = isinstance(problem.task, Classification)
    checks = check_dependence(told, split, has_test_file=not is_split, classifies=classifies)
    whole = _following(found, problem, kept) if follows else problem
    if is_split:
        split = for_few_groups(whole.target, split)
    if is_split and not may_fine_tune(whole, dataset.recipe):  # which is too slow to nest
        split = EFFORTS[dataset.recipe.effort].test_split(whole.target, split)
    return Audited(
        whole,
        problem,
        split,
        found if follows else Dependence(),
        checks,
        recurring_categories(found),
    )


def forecast(dataset: Dataset, copies: Ints | None) -> tuple[Audited, Leaks]:
    """Audit the rows, and then the training rows' columns, as a fit would."""
    with training_threads(None) as threads:
        audited = audited_problem(
            dataset, dataset.inputs.values, copies, on_threads(threads.width), threads
        )
        whole = audited.whole
        training = whole.take(held_out(whole.target, audited.split, whole.seed)[0].training)
        return audited, find_leaks(training.unweighted, dataset.recipe.keep, threads)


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
