"""Auditing: the labelled rows as they are to be split, with their copies, subjects and times."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from msgspec import structs

from steelyard.audit.checks import CheckResult
from steelyard.audit.copies import with_copies
from steelyard.audit.dependence.choice import Dependence, Scheme, find_dependence
from steelyard.audit.dependence.clocks import with_its_series
from steelyard.audit.dependence.findings import (
    Decider,
    check_dependence,
    group_name,
    recurring_categories,
    time_name,
)
from steelyard.audit.leaks.result import Leaks
from steelyard.audit.leaks.search import find_leaks
from steelyard.core.arrays import Bools, Ints
from steelyard.core.concurrency.parallel import Threads, training_threads
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase
from steelyard.core.recipe import Split
from steelyard.features.prepared import Segmenter, on_threads, prepare
from steelyard.metrics.predictions import Predictions
from steelyard.metrics.table import METRICS
from steelyard.schema.inputs import ColumnSummary
from steelyard.search.problem import Problem
from steelyard.splits.schemes import for_few_groups, held_out
from steelyard.training.known_subjects import SubjectColumn
from steelyard.training.result import SplitKind
from steelyard.training.setup.dataset import Dataset, with_keys


@dataclass(frozen=True)
class Alternative:
    """A split that matters, but is not the test's."""

    scheme: Scheme
    problem: Problem
    # The audit's own predictions. A winner that was chosen for not remembering rows may do less
    # well under a random split than a search under it would.
    quick_model: Callable[[], Predictions] | None = None

    @property
    def split(self) -> Split:
        return Split(scheme="blocks" if self.scheme.blocks else "auto")

    @property
    def kind(self) -> SplitKind:
        if self.scheme.time or self.scheme.groups:
            return "time" if self.scheme.time else "group"
        return "blocks" if self.scheme.blocks else "random"

    @property
    def by(self) -> str | None:
        return time_name(self.scheme) or group_name(self.scheme)


@dataclass(frozen=True)
class Audited:
    whole: Problem  # all the labelled rows, but for any that were oversampled
    split: Split  # as it is to be carried out, which may be nested where the recipe's is not
    scheme: Scheme  # what the split follows of the audit's findings
    is_chosen: bool  # by the audit, and not by the user
    oversampled_rows: int  # that were left out
    subject: SubjectColumn | None  # the column that names the subjects, and so is no input
    alternatives: list[Alternative]
    checks: list[CheckResult]
    notes: list[Finding]

    @property
    def findings(self) -> list[Finding]:
        return [*(finding for check in self.checks for finding in check.findings), *self.notes]

    @property
    def saved_subject(self) -> SubjectColumn | None:
        """A user who names the group has said that new rows will have other subjects."""
        return self.subject if self.is_chosen else None

    def describe_columns(
        self, columns: Sequence[ColumnSummary], leaks: Leaks
    ) -> list[ColumnSummary]:
        """Mark the columns that the audit left out, each with its reason."""
        reasons = dict.fromkeys(leaks.left_out, Phrase("it gives the target away", "泄露了答案"))
        if subject := self.saved_subject:
            reasons[subject.column.name] = Phrase(
                "it names subjects, and serves only to recognize known ones",
                "它是对象的名称，只用于认出见过的对象",
            )
        return [
            structs.replace(column, used=False, reason=reasons[column.name])
            if column.name in reasons
            else column
            for column in columns
        ]


def audit_rows(
    dataset: Dataset,
    values: Mapping[str, pl.Series],
    copies: Ints | None,
    segment: Segmenter,
    threads: Threads,
    *,
    is_split: bool = True,
) -> Audited:
    """Look for dependence and, unless a test file or the user decides the split, follow it."""
    problem = problem_of(dataset, values, copies, segment)
    recipe = dataset.recipe
    inputs = [column for column in dataset.measured if column.name in problem.names]
    problem = replace(problem, target=with_its_series(with_keys(dataset, problem.target), inputs))
    found = find_dependence(problem.unweighted, dataset.measured, recipe.keep, threads)
    decider = _decider(recipe.split, is_split)
    real = _real(problem, found.is_synthetic)

    whole = problem
    split = recipe.split
    scheme = Scheme()
    subject = None
    if decider == "audit":
        scheme = found.chosen
        whole = _marked(real, scheme)
        split = _with_blocks(split, scheme)
        compared = (side for column in problem.columns for side in column.of or ())
        if (name := scheme.subject_column) in problem.names and name not in {
            *recipe.keep,
            *compared,
        }:
            whole = whole.without([name])
            subject = SubjectColumn.of(dataset, name)
    elif decider == "option":
        test = held_out(real.target, for_few_groups(real.target, split), real.seed)[0]
        whole = real
        scheme = found.chosen.followed_by(test, is_in_blocks=split.scheme == "blocks")
        if split.group and scheme.groups:
            subject = SubjectColumn.of(dataset, dataset.table.find(split.group))
    left_out = len(problem) - len(whole)
    whole = whole.with_weak_apart
    if is_split:
        split = for_few_groups(whole.target, split)

    ignored = found.chosen.without(scheme)
    classifies = problem.task.is_exclusive
    found = replace(found, others=[other for other in found.others if not _is_asked(other, split)])
    return Audited(
        whole,
        split,
        scheme,
        decider == "audit",
        left_out,
        subject,
        _alternatives(problem, found, ignored, bool(scheme or left_out)) if is_split else [],
        check_dependence(found, ignored, decider, classifies=classifies),
        recurring_categories(found.others),
    )


def preview_audit(dataset: Dataset, copies: Ints | None) -> tuple[Audited, Leaks]:
    """Audit the rows, and then the training rows' columns, as a fit would."""
    with training_threads(None) as threads:
        audited = audit_rows(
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


def _decider(split: Split, is_split: bool) -> Decider:
    if not is_split:
        return "test file"
    if split.scheme == "random":
        return "random"
    return "option" if split.group or split.time or split.scheme == "blocks" else "audit"


def _is_asked(scheme: Scheme, split: Split) -> bool:
    if scheme.blocks:
        return split.scheme == "blocks"
    return (group_name(scheme) or time_name(scheme)) in (split.group, split.time)


def _alternatives(
    problem: Problem, found: Dependence, ignored: Scheme, is_strict: bool
) -> list[Alternative]:
    """Return the random split if the test's is stricter, and then the others that matter."""
    problem = replace(problem, target=problem.target.unmarked)
    real = _real(problem, found.is_synthetic)
    stricter = [*ignored.parts, *found.others]
    quick_model = found.random if problem.target.is_weak is None else None
    random = [Alternative(Scheme(), problem.with_weak_apart, quick_model)] if is_strict else []
    return random + [
        Alternative(scheme, _marked(real, scheme).with_weak_apart) for scheme in stricter
    ]


def _real(problem: Problem, is_synthetic: Bools | None) -> Problem:
    return problem if is_synthetic is None else problem.take(np.flatnonzero(~is_synthetic))


def _marked(problem: Problem, scheme: Scheme) -> Problem:
    return replace(problem, target=scheme.marked_on(problem.target))


def _with_blocks(split: Split, scheme: Scheme) -> Split:
    return structs.replace(split, scheme="blocks") if scheme.blocks else split
