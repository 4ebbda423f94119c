"""Choosing the split.

Values and names propose subjects and clocks. A proposal matters if the rows that it would keep
together have correlated residuals: under a quick model (`trial`) or, for a clock with regular
periods, under a linear fit (`likeness`). `reaches` takes a share from `evidence` as a correlation.
`_Chooser` applies the rules in order. A split that matters but is not chosen is scored beside
the headline.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from steelyard.audit.copies import joined_with_copies
from steelyard.audit.dependence import names
from steelyard.audit.dependence.clocks import TimeAxis, time_axes, with_series
from steelyard.audit.dependence.likeness import (
    Likeness,
    Outcomes,
    is_sorted,
    neighbours,
    runs_a_value,
)
from steelyard.audit.dependence.oversampling import oversampled
from steelyard.audit.dependence.shared_texts import SharedTexts
from steelyard.audit.dependence.subjects import Grouping, is_series, named_groups, unnamed_groups
from steelyard.audit.dependence.trial import Trials
from steelyard.audit.evidence import FEW, FEWEST_ROWS, HALF, MOST, MOST_TRIED, SOME, TIMES
from steelyard.audit.leaks import find_leaks
from steelyard.core.arrays import Bools, Ints, Targets
from steelyard.core.concurrency.parallel import Threads
from steelyard.features.prepared import Texts
from steelyard.metrics.predictions import Predictions
from steelyard.schema.measured import Measured
from steelyard.schema.target import Target
from steelyard.search.problem import Problem
from steelyard.splits.schemes import blocks_of
from steelyard.splits.stratified import Fold


@dataclass(frozen=True)
class Scheme:
    """What a split keeps together or in order. With nothing, it is random."""

    groups: Grouping | None = None
    time: TimeAxis | None = None
    blocks: bool = False

    def __bool__(self) -> bool:
        return bool(self.groups or self.time or self.blocks)

    @property
    def parts(self) -> list["Scheme"]:
        """A split for each thing that it follows."""
        parts = Scheme(self.groups), Scheme(time=self.time), Scheme(blocks=self.blocks)
        return [part for part in parts if part]

    @property
    def subject_column(self) -> str:
        """The one column that names the groups, if there is one."""
        return self.groups.columns[0] if self.groups and len(self.groups.columns) == 1 else ""

    def marked_on(self, target: Target) -> Target:
        if self.groups:
            target = replace(
                target, groups=self.groups.groups, linked_groups=self.groups.linked_groups
            )
        return self.time.marked_on(target) if self.time else target

    def followed_by(self, test: Fold, *, is_in_blocks: bool) -> "Scheme":
        """Return as much of it as a split of the user's own follows, but for a few rows."""
        groups = self.groups
        time = self.time
        training = test.training
        tested = test.validation
        if groups and np.isin(groups.groups[tested], groups.groups[training]).mean() > SOME:
            groups = None
        if time and np.mean(time.times[tested] < np.quantile(time.times[training], MOST)) > SOME:
            time = None
        # Any other split that keeps neighbours together will do for blocks.
        is_together = is_in_blocks or np.isin(tested + 1, training).mean() < HALF
        return Scheme(groups, time, self.blocks and bool(is_together))

    def without(self, other: "Scheme") -> "Scheme":
        groups, time = None if other.groups else self.groups, None if other.time else self.time
        return Scheme(groups, time, self.blocks and not other.blocks)


@dataclass(frozen=True)
class Dependence:
    """What the audit found. With no `rows`, the table was too short for all but the plainest."""

    rows: int = 0
    columns: Sequence[str] = ()
    is_synthetic: Bools | None = None  # the oversampled rows; the rest is of the other rows
    chosen: Scheme = Scheme()
    others: Sequence[Scheme] = ()  # they matter, but new rows will probably not call for them
    random: Callable[[], Predictions] | None = None  # the quick model's, under the random split


def find_dependence(
    problem: Problem, columns: Sequence[Measured], kept: Collection[str], threads: Threads
) -> Dependence:
    """Look for oversampled rows, subjects, time and order, whatever the user has split by."""
    if not columns:
        return Dependence()
    whole = problem.target.unmarked
    problem = replace(problem, target=whole)
    found = Dependence()
    if len(problem) >= FEWEST_ROWS:
        found = Dependence(len(problem), [column.name for column in columns])
        if (is_synthetic := oversampled(columns, whole)).any():
            real = np.flatnonzero(~is_synthetic)
            problem = problem.take(real)
            columns = [column.take(real) for column in columns]
            found = replace(found, is_synthetic=is_synthetic)

    @cache
    def without_leaks() -> Problem:
        """With a leak among its inputs, the quick model would be perfect under any split."""
        return find_leaks(problem, kept, threads).removed_from(problem)

    chosen, others = _Chooser(problem, columns, without_leaks, threads).run()

    def at_random() -> Predictions:
        subjects = chosen.groups if found.is_synthetic is None else None
        groups = subjects.groups if subjects and subjects.is_small else None
        return Trials(replace(without_leaks(), target=whole), threads).at_random(groups)

    return replace(found, chosen=chosen, others=others, random=at_random)


class _Chooser:
    def __init__(
        self,
        problem: Problem,
        columns: Sequence[Measured],
        without_leaks: Callable[[], Problem],
        threads: Threads,
    ) -> None:
        self.problem = problem
        self.target = problem.target
        self.columns = columns
        self.without_leaks = without_leaks
        self.threads = threads
        self.inputs = [column for column in columns if column.name in problem.names]
        numbers = [c.numbers for c in self.inputs if c.kind == "number" and c.numbers is not None]
        self.outcomes = Outcomes(self.target, numbers)
        self.shared = SharedTexts.find(problem)
        self.units = self.target.units  # the same number for rows that count as one
        # Any rule may add a split for a side score. The weaker ones do so only if none has yet.
        self.others: list[Scheme] = []

    def run(self) -> tuple[Scheme, list[Scheme]]:
        """Return the split to test by, and the others that matter."""
        scheme, others = self._by_rules()
        if not self.shared:
            return scheme, others
        # Last, keep the pairs that share a text together, beside any other groups.
        groups = scheme.groups
        if scheme.blocks and self._blocks_outlast_texts(self.shared.groups):
            groups = Grouping((), blocks_of(self.target), Likeness())
        elif groups and {*groups.columns} & {*self.shared.columns}:
            groups = None
        sides = self.shared.columns
        others = [other for other in others if other.subject_column not in sides]
        return Scheme(self.shared.grouping(groups, self.outcomes), scheme.time), others

    def _blocks_outlast_texts(self, groups: Ints) -> bool:
        """In a file that is sorted by a text, neighbours are alike only for sharing it."""
        return self.outcomes.between(neighbours(groups, self.target.rows)).reaches(SOME)

    def _by_rules(self) -> tuple[Scheme, list[Scheme]]:
        # 1. Series that are measured period by period are forecast: split by time.
        axes = [with_series(axis, self.inputs, self.target) for axis in time_axes(self.columns)]
        periodic = list(filter(self._is_periodic, axes))
        time = next(filter(_has_recurring_series, periodic), None)

        # 2. Keep a subject's rows together, if a column names subjects that will not recur.
        named = named_groups(self.columns, self.outcomes, self.units)
        subjects = [grouping for grouping in named if not grouping.will_recur]
        is_short = len(self.problem) < FEWEST_ROWS
        if time or is_short:  # where a drift, or luck, makes any column look like a subject
            subjects = [s for s in subjects if names.says(s.columns[0], names.PERSON)]
        groups = self._first_that_matters(subjects, SOME)
        if is_short:  # too few rows to test the weaker evidence below
            return Scheme(groups, time), []

        # 3. Split by time if the target drifts, or if the rows are a panel with no subjects.
        time = time or self._drifting(axes, groups)
        panel = next((axis for axis in periodic if not axis.is_counter), None)
        if panel and not time:
            if not groups:
                time = panel
            elif not self.others:  # its subjects may be met again in the next period
                self.others.append(Scheme(time=panel))

        # 4. Look for subjects that no column names. A guess needs stronger evidence.
        if not groups and not time:
            groups = self._first_that_matters(self._unnamed(), HALF)

        # 5. A category that will recur, such as a city, never chooses; it gets a side score.
        if not groups:
            recurring = [g for g in named if g.will_recur and g.columns[0] in self.problem.names]
            if category := self._first_that_matters(recurring, SOME):
                self.others.append(Scheme(category))

        # 6. With neither subjects nor time, use blocks if neighbouring rows are alike.
        return Scheme(groups, time) or Scheme(blocks=self._needs_blocks()), self.others

    def _is_periodic(self, axis: TimeAxis) -> bool:
        """Return whether the rows were gathered period by period, as one series or as many."""
        if not axis.is_regular or (self.target.task.classes and self._sorts_the_target(axis)):
            return False
        pairs = axis.neighbours(self.units)
        return any(self.outcomes.between(pair).reaches(0) for pair in pairs)

    def _drifting(self, axes: Sequence[TimeAxis], subjects: Grouping | None) -> TimeAxis | None:
        """Return the time of rows that were gathered as they came, if the target drifts with it."""
        together = subjects.groups if subjects else self.units
        axes = [replace(axis, series=()) if subjects else axis for axis in axes]
        tried = [
            axis
            for axis in axes
            if not axis.is_counter
            and self.outcomes.between(neighbours(together, axis.times)).reaches(FEW)
            and not self._sorts_the_target(axis)
        ]
        for axis in tried[:MOST_TRIED]:
            shared = self._trials(subjects).along_time(axis.times)
            is_doubtful = subjects or axis.is_bare_year or not is_sorted(axis.times)
            if shared.reaches(HALF if is_doubtful else SOME):
                return axis
            leaks = {*self.problem.names} - {*self.without_leaks().names}
            if shared.reaches(SOME) and leaks.isdisjoint(axis.columns):
                self.others.append(Scheme(time=axis))
                break
        return None

    def _needs_blocks(self) -> bool:
        """Test for autocorrelation in the residuals, in the order of the file."""
        in_order = neighbours(self.units, self.target.rows)
        if not self.outcomes.between(in_order).reaches(SOME) or _is_in_order(self.target.codes):
            return False
        if self._trials().along_the_file().reaches(HALF):
            return True
        # A file that is sorted by a category has that split beside its headline already.
        if not self.others and self._trials().among_groups(blocks_of(self.target)).reaches(SOME):
            self.others.append(Scheme(blocks=True))
        return False

    def _unnamed(self) -> list[Grouping]:
        """Propose groups of rows that agree in several inputs, or in much of a text."""

        def among(problem: Problem) -> list[Grouping]:
            inputs = [column for column in self.inputs if column.name in problem.names]
            texts = {
                name: [column.texts[row] for row in self.target.rows.tolist()]
                for name, column in problem.prepared.items()
                if isinstance(column, Texts)
            }
            return unnamed_groups(inputs, texts, self.outcomes, self.units)

        found = among(self.problem)
        # Rows that agree in a leak have like targets, and are nobody's for that.
        has_leaks = found and self.without_leaks().names != self.problem.names
        return among(self.without_leaks()) if has_leaks else found

    def _first_that_matters(self, groupings: Sequence[Grouping], bar: float) -> Grouping | None:
        """Return the first whose residuals, when it is held out, correlate beyond the bar."""
        for grouping in groupings[:MOST_TRIED]:
            trials = self._trials()
            name = grouping.columns if len(grouping.columns) == 1 else ()
            if trials.problem.without(name).columns:
                groups = joined_with_copies(grouping.groups, self.target.copies)
                shared = trials.among_groups(groups, without=name)
                if shared.reaches(bar):
                    return replace(grouping, groups=groups)
        return None

    def _trials(self, subjects: Grouping | None = None) -> Trials:
        problem = self.without_leaks()
        if subjects:
            problem = replace(problem, target=replace(problem.target, groups=subjects.groups))
            problem = problem.without(subjects.columns)
        return Trials(problem, self.threads)

    def _sorts_the_target(self, axis: TimeAxis) -> bool:
        """Return whether a date gives the answer away, so that the latest rows would be alike."""
        return _is_in_order(self.target.codes[np.argsort(axis.times, kind="stable")])


def _has_recurring_series(axis: TimeAxis) -> bool:
    """It also holds where no column names series, since the table is then one series."""
    moments = len(np.unique(axis.times))
    return all(is_series(column, moments, is_counter=axis.is_counter) for column in axis.series)


def _is_in_order(targets: Targets) -> bool:
    """Return whether targets only rise, only fall, or come one class after another."""
    is_in_runs = runs_a_value(targets) <= TIMES and len(np.unique(targets)) < FEW * len(targets)
    return is_sorted(targets, SOME) or is_in_runs
