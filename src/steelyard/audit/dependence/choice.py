"""Choosing the split: by subject, by time, by both, or at random."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache, reduce

import numpy as np

from steelyard.audit.dependence.groups import (
    FEWEST_GROUPS,
    Grouping,
    groupings,
    is_given_away,
    within,
)
from steelyard.audit.dependence.likeness import Outcomes
from steelyard.audit.dependence.oversampling import oversampled
from steelyard.audit.dependence.timelines import Timeline, clocks_among, is_ordered, timelines
from steelyard.audit.dependence.trial import Gap, Trials, units_of
from steelyard.audit.leaks import find_leaks
from steelyard.audit.near_copies import joined_by
from steelyard.core.arrays import Bools, Ints
from steelyard.core.parallel import Threads
from steelyard.core.recipe import Column
from steelyard.core.tasks import Regression
from steelyard.features.prepared import Texts
from steelyard.metrics.predictions import Predictions
from steelyard.schema.measured import Measured
from steelyard.search.problem import Problem

FEWEST_ROWS = 100  # on fewer, no gap between two splits stands out from luck
_MOST_TRIED = 2  # of each sort of candidate, since each costs a dozen quick fits
_SURE = 3  # standard errors, which allows for trying several candidates
_SURE_OF_MUCH = 2  # for a loss that doubles, since a short table can show no more
# The gaps in the squared loss that are worth a stricter split: its ratio for an amount, and its
# rise as a share of guessing's for classes. The first is 10% of RMSE, or about 0.015 of accuracy.
# The second, 18% or 0.035, is for groups that lie scattered in any numbers: new rows may well
# have those too, as new books have known authors.
_WORSE = (1.21, 1.4)
_OF_GUESSING = (0.04, 0.1)
_LEAST_RATIO = 1.15  # less is within what two random splits differ by
# Larger groups may be places or products that new rows will have too. They are taken for subjects
# only if most of the model's lead over guessing comes from recognizing them, and if they decide
# most of the target; or much of it, if they look gathered one by one.
_MOST_OF_THE_SKILL = 0.5
_MOST_OF_THE_TARGET = 0.5
_MUCH_OF_THE_TARGET = 0.4
_NEARLY_ALL = 0.9  # as alike as neighbours must be for a date alone to pass for a leak
_DOUBTFUL = 2  # a drift usually gives several times this ratio
_DOUBTFUL_FOR_CLASSES = 1.5  # whose loss is bounded


@dataclass(frozen=True)
class Dependence:
    """What the audit found. With no `rows`, it did not run."""

    rows: int = 0
    columns: Sequence[str] = ()
    made: Bools | None = None  # the oversampled rows; the rest is of the other rows
    groupings: Sequence[Grouping] = ()
    groups: Ints | None = None
    timeline: Timeline | None = None
    recurring: Sequence[Grouping] = ()  # they matter, but look like categories
    random: Predictions | None = None  # the quick model's, under the random split

    def useless(self, columns: Sequence[Column]) -> set[str]:
        """Return the columns that only name subjects. A category that may recur stays."""
        categories = {each.name for each in columns if each.kind == "category"}
        labels = [each for each in self.groupings if each.is_label]
        return {g.columns[0] for g in labels if not g.may_recur or g.columns[0] not in categories}


def find_dependence(
    problem: Problem, columns: Sequence[Measured], kept: Collection[str], threads: Threads
) -> Dependence:
    """Look for oversampled rows, subjects and a timeline, whatever the user has split by."""
    if len(problem) < FEWEST_ROWS or not columns:
        return Dependence()
    is_open = problem.target.groups is None and problem.target.times is None
    problem = replace(problem, target=replace(problem.target, groups=None, times=None))
    found, made = (
        Dependence(len(problem), [each.name for each in columns]),
        oversampled(columns, problem.target),
    )
    whole, real = problem, np.flatnonzero(~made)
    if made.any():
        problem, columns = problem.take(real), [each.take(real) for each in columns]
        found = replace(found, made=made)

    @cache
    def without_leaks() -> Problem:
        """With a leak among its inputs, the quick model would be perfect under any split."""
        return find_leaks(problem, kept, threads).removed_from(problem)

    if len(problem) >= FEWEST_ROWS:
        found = _Search(problem, columns, without_leaks, threads).run(found)
    if made.any() or (is_open and (found.groups is not None or found.timeline)):
        flattered = replace(without_leaks(), target=whole.target)
        is_small = not made.any() and all(each.is_small for each in found.groupings)
        random = Trials(flattered, threads).at_random(found.groups if is_small else None)
        found = replace(found, random=random)
    return found


def _joined(a: Ints, b: Ints) -> Ints:
    """Number the sets of rows that either grouping links."""
    first = int(a.max()) + 1
    return joined_by(first + int(b.max()) + 1, a, first + b)[a]


class _Search:
    def __init__(
        self,
        problem: Problem,
        columns: Sequence[Measured],
        clean: Callable[[], Problem],
        threads: Threads,
    ) -> None:
        self.target, self.columns, self.clean, self.threads = (
            problem.target,
            columns,
            clean,
            threads,
        )
        self.inputs = [each for each in columns if each.name in problem.names]
        numbers = [c.numbers for c in self.inputs if c.kind == "number" and c.numbers is not None]
        self.outcomes = Outcomes(self.target, numbers)
        self.clocks = clocks_among(columns, self.outcomes)
        self.texts = {
            name: [each.texts[row] for row in self.target.rows.tolist()]
            for name, each in problem.prepared.items()
            if isinstance(each, Texts)
        }
        self.copies = units_of(self.target)
        self.chosen: list[Grouping] = []
        self.recurring: list[Grouping] = []

    def run(self, found: Dependence) -> Dependence:
        # New subjects alone make later rows harder, so small groups are settled before time. A
        # drift alone makes months or shops look like subjects, so large ones are settled after it.
        candidates = groupings(self.columns, self.texts, self.outcomes, units_of(self.target))
        large = [each for each in candidates if not each.is_small or self._is_panel(each)]
        self._try([each for each in candidates if each not in large])
        if not (timeline := self._timeline(large[0].groups if large else None)):
            self._try(large)
        return replace(
            found,
            groupings=self.chosen,
            groups=self.target.groups,
            timeline=timeline,
            recurring=self.recurring,
        )

    def _are_subjects(self, grouping: Grouping, gap: Gap) -> bool:
        """Decide on groups that may recur. Those of a panel are known to."""
        least = _MUCH_OF_THE_TARGET if grouping.is_collected else _MOST_OF_THE_TARGET
        is_telling = grouping.likeness.correlation >= least and gap.of_skill >= _MOST_OF_THE_SKILL
        return is_telling and len(grouping.sizes) >= FEWEST_GROUPS and not self._is_panel(grouping)

    def _is_panel(self, grouping: Grouping) -> bool:
        return not grouping.is_closed and any(c.is_panel_of(grouping.groups) for c in self.clocks)

    def _trials(self) -> Trials:
        labels = [each.columns[0] for each in self.chosen if each.is_label]
        return Trials(replace(self.clean().without(labels), target=self.target), self.threads)

    def _try(self, candidates: Sequence[Grouping]) -> None:
        tried: list[Grouping] = []
        for each in candidates:
            together = units_of(self.target)
            if not self.outcomes.between(*within(each.groups, together)).may_flatter:
                continue
            if any(other.lies_within(each) and each.lies_within(other) for other in tried):
                continue
            is_used = each.is_label and any(c.name in each.columns for c in self.inputs)
            told = is_used and each.is_closed
            if not told and not is_given_away(each, self.inputs, together):
                # Only its name tells a group, so the model is true to rows of the known ones.
                is_decisive = each.likeness.correlation >= _MOST_OF_THE_TARGET
                self.recurring += [each] * (is_used and is_decisive and each.has_few_rows)
                continue
            if len(tried) == _MOST_TRIED:
                continue
            chosen = [*(other for other in self.chosen if not other.lies_within(each)), each]
            groups = reduce(_joined, (other.groups for other in chosen), self.copies)
            trials, without = self._trials(), each.columns if each.is_label else ()
            is_chained = np.bincount(groups).max() > max(len(groups) / 2, each.sizes.max())
            if is_chained or not trials.problem.without(without).columns:
                continue
            tried.append(each)
            gap = trials.by_groups(groups, small=each.is_small, without=without, told=told)
            # A slower model may gain more than the quick one from misses that a group shares.
            is_shared = each.is_closed and gap.shared >= _MOST_OF_THE_TARGET and gap.z > 1
            if not is_shared and not self._is_material(gap, is_scattered=not each.is_collected):
                continue
            if not each.may_recur or self._are_subjects(each, gap):
                self.chosen, self.target = chosen, replace(self.target, groups=groups)
            elif each.is_label:
                self.recurring.append(each)

    def _timeline(self, panel: Ints | None) -> Timeline | None:
        candidates = timelines(
            self.clocks, self.columns, self.target, self.outcomes, units_of(self.target), panel
        )
        for each in candidates[:_MOST_TRIED]:
            # No input tells a model where a row stands in the file, so it may gain little from a
            # row's neighbours. Its score on later rows is still another one.
            if not each.columns and each.likeness.correlation >= _MOST_OF_THE_TARGET:
                return each
            if any(
                c.name in each.columns and c.name not in self.clean().names for c in self.inputs
            ):
                # It gives the target away. So does the date of a slow drift, between its rows.
                in_order = self.target.codes[np.argsort(each.times, kind="stable")]
                if each.likeness.correlation >= _NEARLY_ALL and not is_ordered(in_order):
                    return each
                continue
            either = each.follows_the_file and not each.is_coarse
            gap = self._trials().by_time(each.times, either=either)
            if gap and self._is_drift(each, gap):
                return each
        return None

    def _is_drift(self, timeline: Timeline, gap: Gap) -> bool:
        """Decide on a timeline. A year, or a date in no order, may be an amount like any other.

        That costs something to extrapolate too. A date that differs among a subject's rows is none.
        """
        a, b = within(units_of(self.target), self.copies)
        # A few rows that happen to be alike, in a table of single ones, are no course of visits.
        is_repeated = len(np.union1d(a, b)) > len(self.target.rows) / 2
        is_observed = is_repeated and np.mean(timeline.times[a] != timeline.times[b]) > 0.5
        if not is_observed and (timeline.is_coarse or timeline.is_scattered):
            is_mild = bool(self.target.task.classes) and not timeline.is_coarse
            is_wide = gap.ratio >= (_DOUBTFUL_FOR_CLASSES if is_mild else _DOUBTFUL)
            return is_wide and self._is_material(gap, is_scattered=True)
        # Where neighbours are this alike the drift is certain, however few the later rows.
        is_certain = timeline.likeness.correlation >= _MUCH_OF_THE_TARGET
        return (is_certain and gap.ratio >= _LEAST_RATIO) or self._is_material(gap)

    def _is_material(self, gap: Gap, *, is_scattered: bool = False) -> bool:
        is_sure = gap.z >= (_SURE_OF_MUCH if gap.ratio >= 2 else _SURE)
        if isinstance(self.target.task, Regression):
            return is_sure and gap.ratio >= _WORSE[is_scattered]
        is_wide = gap.ratio >= _LEAST_RATIO and gap.of_guessing >= _OF_GUESSING[is_scattered]
        return is_sure and is_wide
