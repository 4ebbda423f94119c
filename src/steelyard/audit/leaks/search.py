"""The search for leaks. It looks only at the rows that it is given."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from steelyard.audit.evidence import (
    ENOUGH,
    FEWEST,
    HALF,
    MANY,
    MOST,
    MOST_TRIED,
    NEARLY_ALL,
    NEGLIGIBLE,
    SOME,
    TIMES,
)
from steelyard.audit.leaks.columns import is_recoding, skill_alone, values_of
from steelyard.audit.leaks.formulas import computing_sets
from steelyard.audit.leaks.labels import listing_columns, written_labels
from steelyard.audit.leaks.pairs import Pair, telling_pairs
from steelyard.audit.leaks.records import Record, as_record
from steelyard.audit.leaks.result import Leaks
from steelyard.audit.leaks.separation import youden
from steelyard.audit.leaks.spelled_out import spelling_columns
from steelyard.audit.leaks.tags import tags_nearly_given
from steelyard.audit.probe import PROBE_ROWS, probe
from steelyard.core.concurrency.parallel import Threads
from steelyard.core.recipe import Split
from steelyard.core.tasks import Multilabel
from steelyard.features.prepared import Categories
from steelyard.metrics.predictions import Predictions
from steelyard.metrics.table import METRICS
from steelyard.search.problem import Problem
from steelyard.splits.schemes import validation_folds
from steelyard.tasks.catalog import behaviour_of


def find_leaks(problem: Problem, kept: Collection[str], threads: Threads) -> Leaks:
    """Find the labels to mask and then, with those hidden, the columns to leave out."""
    is_amount = not problem.task.classes
    problem = problem.sample(PROBE_ROWS).with_sides
    has_words = not is_amount and any(column.kind == "text" for column in problem.columns)
    if len(problem) < ENOUGH or (len(problem.columns) < 2 and not has_words):
        return Leaks()
    metric = METRICS["rmse" if is_amount else "balanced_accuracy"]
    problem = replace(problem, metric=metric)
    written = {} if is_amount else written_labels(problem, threads)
    found = Leaks(len(problem), problem.names)
    if len(problem.columns) > 1:
        masks = {name: labels.phrases for name, labels in written.items()}
        search = _leaking_tags if isinstance(problem.task, Multilabel) else _leaking_columns
        found = search(problem.masked(masks), kept, threads)
    return replace(
        found,
        masked={n: labels for n, labels in written.items() if n not in {*kept, *found.left_out}},
        kept=[name for name in dict.fromkeys(kept) if name in {*written, *found.kept}],
    )


def _leaking_tags(problem: Problem, kept: Collection[str], threads: Threads) -> Leaks:
    """A column leaks if it gives any one tag away, or if it lists the tags."""
    listing = listing_columns(problem)
    rest = problem.without(listing)
    by_tag = [
        _leaking_columns(tag_problem, kept, threads)
        for tag_problem in (tags_nearly_given(rest) if len(rest.columns) > 1 else ())
    ]
    leaks = {*listing, *(name for leaks in by_tag for name in (*leaks.left_out, *leaks.kept))}
    suspects = {name for leaks in by_tag for name in leaks.suspects}
    if leaks >= {*problem.names}:  # nothing would be left to learn from
        leaks, suspects = set(), leaks - {*kept}
    return Leaks(
        len(problem),
        problem.names,
        [name for name in problem.names if name in leaks and name not in kept],
        [name for name in problem.names if name in suspects - leaks],
        [name for name in problem.names if name in leaks and name in kept],
    )


def _leaking_columns(problem: Problem, kept: Collection[str], threads: Threads) -> Leaks:
    return _Search(problem, kept, threads).run()


class _Search:
    """Finds the columns that nearly give the target, while the others fall far short.

    They are taken away together, since two leaks would each vouch for the other.
    """

    def __init__(self, problem: Problem, kept: Collection[str], threads: Threads) -> None:
        self.problem = problem
        self.kept = {*kept}
        self.threads = threads
        self.is_amount = not problem.task.classes
        self.values = {name: values_of(problem, name) for name in problem.names}
        self.labels = {n for n in problem.names if isinstance(problem.prepared[n], Categories)}
        folds = validation_folds(problem.target, Split(), problem.seed)
        ahead = self._known_ahead()
        self.alone = {
            name: 0 if name in ahead else skill_alone(problem, column, name in self.labels, folds)
            for name, column in self.values.items()
        }
        # Free text is what a text model is for; only its blanks may be a suspect.
        self.movable = [c.name for c in problem.columns if not c.has_texts and c.name not in ahead]
        self.records = self._records()
        # The nearest value misleads in an amount that marks a class only by being 0 or not.
        for name in self.records.keys() - self.labels:
            self.alone[name] = max(self.alone[name], self.records[name].skill)
        # On few rows an honest column, such as an iris's petal width, comes near by luck.
        self.bar = NEARLY_ALL if len(problem) >= MANY and not self.is_amount else 1 - NEGLIGIBLE
        # If the others fall less short of perfect than this, the task is just easy.
        self.far = max(NEGLIGIBLE, FEWEST / len(problem))
        self._answers: dict[frozenset[str], Predictions | None] = {}

    def run(self) -> Leaks:
        problem, truth = self.problem, self.problem.target.values
        strong = [name for name in self.movable if self.alone[name] >= self.bar]
        error = 1 - max((self.alone[name] for name in strong), default=1)
        others = problem.without(strong)
        pairs = list[Pair]()
        partners = dict[str, list[str]]()
        if self.is_amount:
            numbers = {c.name: self.values[c.name] for c in others.columns if c.kind == "number"}
            for members, derived in computing_sets(numbers, truth):
                strong += derived
                partners[derived[0]] = [name for name in members if name not in derived]
        else:
            pairs = telling_pairs(others)
        proven = [pair for pair in pairs if pair.is_proven]
        gone = [*strong, *(pair.culprit for pair in proven)]
        together = self._independent_records(gone)
        together += self._spelling([*strong, *together])
        gone += together

        leaks = [name for name in strong if is_recoding(self.values[name], truth)]
        is_open = len(leaks) < len(strong) < len(problem.names)
        if is_open and self._shortfall(gone) > max(self.far, TIMES * error):
            leaks = list(strong)
        for pair in proven:
            if self._is_needed(pair, gone, self.far if pair.proof == "exact" else SOME):
                leaks.append(pair.culprit)
                partners[pair.culprit] = [pair.partner]
        leaks = [name for name in problem.names if name in {*leaks, *together}]

        unwanted = [name for name in leaks if name not in self.kept]
        if len(leaks) == len(problem.names):  # nothing would be left to learn from
            return Leaks(len(problem), problem.names, suspects=unwanted)
        staying = {n: [p for p in partners.get(n, ()) if p not in unwanted] for n in unwanted}
        return Leaks(
            len(problem),
            problem.names,
            unwanted,
            self._suspects(strong, leaks),
            [name for name in leaks if name in self.kept],
            partners={name: entries for name, entries in staying.items() if entries},
            suspect_pairs=self._suspect_pairs(pairs, leaks),
        )

    def _known_ahead(self) -> set[str]:
        """Return the columns that tell a row's time, or that never change within a series."""
        target = self.problem.target
        if target.times is None:
            return set()
        order = np.argsort(target.times, kind="stable")
        rising = {name for name, value in self.values.items() if (np.diff(value[order]) >= 0).all()}
        rising |= {*(target.timeline.columns if target.timeline else ())}
        # A series' size may well give an amount. A trait that gives a class is the outcome.
        if target.series is None or not self.is_amount:
            return rising
        _, firsts, series = np.unique(target.series, return_index=True, return_inverse=True)
        fixed = {n for n, column in self.values.items() if (column == column[firsts[series]]).all()}
        return rising | fixed

    def _records(self) -> dict[str, Record]:
        # A label that is seldom met again would seem right in every row.
        names = [n for n in self.movable if n not in self.labels or self.alone[n] >= HALF]
        found = {n: as_record(self.values[n], self.problem.target, n in self.labels) for n in names}
        return {name: record for name, record in found.items() if record.skill >= MOST}

    def _independent_records(self, gone: Collection[str]) -> list[str]:
        """Return the records of the answer that slip in different rows, and so mend each other."""
        records = {name: record for name, record in self.records.items() if name not in gone}
        if len(records) < 2:
            return []
        best = max(records.values(), key=lambda record: record.skill)
        shared = np.all([record.slips for record in records.values()], axis=0)
        if TIMES * shared.sum() > best.slips.sum():
            return []
        return [*records] if self._shortfall([*gone, *records]) > TIMES * (1 - best.skill) else []

    def _spelling(self, gone: Collection[str]) -> list[str]:
        if self.is_amount:
            return []
        rest = {name: self.values[name] for name in self.movable if name not in gone}
        spelling = spelling_columns(self.problem, rest, self.labels)
        return spelling if spelling and self._shortfall([*gone, *spelling]) > HALF else []

    def _suspects(self, strong: Collection[str], leaks: Collection[str]) -> list[str]:
        """Return the columns that stay in, though one or a few of them nearly give the answer."""
        alone = self.alone
        rest = sorted(alone.keys() - {*leaks, *self.kept}, key=lambda name: (-alone[name], name))
        tried = [name for name in rest[:MOST_TRIED] if alone[name] >= MOST]

        def matter(names: list[str], least: float) -> bool:
            least = max(least, 2 * (1 - alone[names[0]]))
            others_remain = len(leaks) + len(names) < len(alone)
            return others_remain and self._shortfall([*leaks, *names]) > least

        if suspects := [name for name in tried if name in strong or matter([name], SOME)]:
            return suspects
        records = [name for name in rest if name in self.records]
        if 1 < len(records) < len(alone) - len(leaks):
            error = 1 - max(self.records[name].skill for name in records)
            if self._shortfall([*leaks, *records]) > max(self.far, error):
                return records
        return tried if len(tried) > 1 and matter(tried, HALF) else []

    def _suspect_pairs(self, pairs: Sequence[Pair], leaks: Collection[str]) -> list[list[str]]:
        unsettled = (p for p in pairs if not {p.culprit, p.partner} & {*leaks, *self.kept})
        return [
            sorted([pair.culprit, pair.partner])
            for pair in islice(unsettled, 1)
            if self._is_needed(pair, [*leaks, pair.culprit, pair.partner], HALF)
        ]

    def _answers_without(self, names: Collection[str]) -> Predictions | None:
        if (key := frozenset(names)) not in self._answers:
            rest = self.problem.without(key)
            self._answers[key] = probe(rest, self.threads).out_of_fold if rest.columns else None
        return self._answers[key]

    def _shortfall(self, names: Collection[str]) -> float:
        """Return how far from perfect a quick model is without these columns."""
        rows = self._answers_without(names)
        return 1 if rows is None else 1 - behaviour_of(self.problem.task).skill(rows)

    def _is_needed(self, pair: Pair, names: Collection[str], least: float) -> bool:
        """Return whether a model without these columns finds the pair's class far less well."""
        rows = self._answers_without(names)
        own = 0 if rows is None else youden(rows.answers == pair.label, rows.truth == pair.label)
        return pair.skill - own > least
