"""The search for leaks. Only training rows are looked at."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import cache

import numpy as np

from steelyard.audit.leaks.columns import is_recoding, skill_alone, values_of
from steelyard.audit.leaks.formulas import computing_sets
from steelyard.audit.leaks.labels import listing_columns, written_labels
from steelyard.audit.leaks.pairs import Pair, telling_pairs
from steelyard.audit.leaks.result import Leaks
from steelyard.audit.leaks.separation import youden
from steelyard.audit.leaks.tags import tags_nearly_given
from steelyard.audit.probe import PROBE_ROWS, probe, skill
from steelyard.core.parallel import Threads
from steelyard.core.recipe import Split
from steelyard.core.tasks import Multilabel, Regression
from steelyard.features.prepared import Categories
from steelyard.metrics.predictions import Predictions
from steelyard.metrics.table import METRICS
from steelyard.search.problem import Problem
from steelyard.splits.schemes import validation_folds

# A column's skill alone (see `probe.skill`) from which it may be a leak. On few rows an honest
# column, such as an iris's petal width, can come near the lower bar by luck.
_NEAR_PERFECT = 0.98
_NEAR_PERFECT_ON_MANY = 0.94
_MANY_ROWS = 300
_SUSPECT = 0.8  # enough to ask about, and too little to leave a column out
# It is a leak only if the other columns fall this short of perfect: else the task is just easy.
_FAR_SHORT = 0.1
_FAR_SHORT_ON_MANY = 0.03
_TIMES_THE_ERROR = 3  # and miss this many times as much as it does
_HALF_SHORT = 0.45  # several suspects are named together only if the rest get about half way
_WELL_SHORT = 0.25  # for a pair with a margin: a class that others show too is just well apart
_MOST_SUSPECTS = 3  # each costs a probe
_FEWEST_ROWS = 20  # four to validate in each fold


def find_leaks(problem: Problem, kept: Collection[str], threads: Threads) -> Leaks:
    """Find the labels to mask and then, with those hidden, the columns to leave out."""
    is_amount = isinstance(problem.task, Regression)
    has_words = not is_amount and any(each.kind == "text" for each in problem.columns)
    if len(problem) < _FEWEST_ROWS or (len(problem.columns) < 2 and not has_words):
        return Leaks()
    metric = METRICS["rmse" if is_amount else "balanced_accuracy"]
    problem = replace(problem, metric=metric).sample(PROBE_ROWS)
    written = {} if is_amount else written_labels(problem, threads)
    found = Leaks(len(problem), problem.names)
    if len(problem.columns) > 1:
        masks = {name: each.phrases for name, each in written.items()}
        search = _leaking_tags if isinstance(problem.task, Multilabel) else _leaking_columns
        found = search(problem.masked(masks), kept, threads)
    return replace(
        found,
        masked={n: each for n, each in written.items() if n not in {*kept, *found.left_out}},
        kept=[name for name in problem.names if name in kept and name in {*written, *found.kept}],
    )


def _leaking_tags(problem: Problem, kept: Collection[str], threads: Threads) -> Leaks:
    """A column leaks if it gives any one tag away, or if it lists the tags."""
    listing = listing_columns(problem)
    rest = problem.without(listing)
    each = [
        _leaking_columns(own, kept, threads)
        for own in (tags_nearly_given(rest) if len(rest.columns) > 1 else ())
    ]
    leaks = {*listing, *(name for own in each for name in (*own.left_out, *own.kept))}
    suspects = {name for own in each for name in own.suspects}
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
    """Find the columns that nearly give the target, while the others fall far short.

    They are taken away together, since two leaks would each vouch for the other.
    """
    is_amount, truth = isinstance(problem.task, Regression), problem.target.values
    folds = validation_folds(problem.target, Split(), problem.seed)
    values = {name: values_of(problem, name) for name in problem.names}
    is_label = {name: isinstance(problem.prepared[name], Categories) for name in values}
    alone = {
        name: skill_alone(problem, each, is_label[name], folds) for name, each in values.items()
    }
    if (times := problem.target.times) is not None:  # the time of a row is known in advance
        order = np.argsort(times, kind="stable")
        alone |= {name: 0 for name, each in values.items() if (np.diff(each[order]) >= 0).all()}
    # Free text is what a text model is for; only its blanks may be a suspect.
    movable = [each.name for each in problem.columns if each.kind != "text"]
    has_many = len(problem) >= _MANY_ROWS
    far = _FAR_SHORT_ON_MANY if has_many else _FAR_SHORT

    @cache
    def answers_without(names: frozenset[str]) -> Predictions | None:
        rest = problem.without(names)
        return probe(rest, threads).out_of_fold if rest.columns else None

    def shortfall(names: Collection[str]) -> float:
        rows = answers_without(frozenset(names))
        return 1 if rows is None else 1 - skill(problem.task, rows)

    def is_needed(pair: Pair, names: Collection[str], least: float) -> bool:
        """Return whether a model without these columns finds the pair's class far less well."""
        rows = answers_without(frozenset(names))
        own = 0 if rows is None else youden(rows.answers == pair.label, rows.truth == pair.label)
        return pair.skill - own > least

    bar = _NEAR_PERFECT_ON_MANY if has_many and not is_amount else _NEAR_PERFECT
    strong = [name for name in movable if alone[name] >= bar]
    error = 1 - max((alone[name] for name in strong), default=1)
    others, pairs, partners = problem.without(strong), list[Pair](), dict[str, list[str]]()
    if is_amount:
        numbers = {each.name: values[each.name] for each in others.columns if each.kind == "number"}
        for members, derived in computing_sets(numbers, truth):
            strong += derived
            partners[derived[0]] = [name for name in members if name not in derived]
    else:
        pairs = telling_pairs(others)
    proven = [pair for pair in pairs if pair.is_proven]
    gone = [*strong, *(pair.culprit for pair in proven)]
    leaks = [name for name in strong if is_recoding(values[name], truth)]
    if len(leaks) < len(strong) and shortfall(gone) > max(far, _TIMES_THE_ERROR * error):
        leaks = list(strong)
    for pair in proven:
        if is_needed(pair, gone, far if pair.proof == "exact" else _WELL_SHORT):
            leaks.append(pair.culprit)
            partners[pair.culprit] = [pair.partner]
    unwanted = [name for name in values if name in leaks and name not in kept]
    if len(leaks) == len(values):  # nothing would be left to learn from
        return Leaks(len(problem), problem.names, suspects=unwanted)

    doubtful = [p for p in pairs if not {p.culprit, p.partner} & {*leaks, *kept}][:1]
    return Leaks(
        len(problem),
        problem.names,
        unwanted,
        _suspects(alone, strong, leaks, kept, shortfall),
        [name for name in leaks if name in kept],
        partners={
            name: staying
            for name in unwanted
            if (staying := [each for each in partners.get(name, ()) if each not in unwanted])
        },
        suspect_pairs=[
            sorted([pair.culprit, pair.partner])
            for pair in doubtful
            if is_needed(pair, [*leaks, pair.culprit, pair.partner], _HALF_SHORT)
        ],
    )


def _suspects(
    alone: Mapping[str, float],
    strong: list[str],
    leaks: list[str],
    kept: Collection[str],
    shortfall: Callable[[Collection[str]], float],
) -> list[str]:
    """Return the columns that stay in, though one or a few of them nearly give the answer."""
    rest = sorted(set(alone) - {*leaks, *kept}, key=lambda name: (-alone[name], name))
    tried = [name for name in rest[:_MOST_SUSPECTS] if alone[name] >= _SUSPECT]

    def matter(names: list[str], least: float) -> bool:
        others_remain = len(leaks) + len(names) < len(alone)
        return others_remain and shortfall([*leaks, *names]) > max(least, 2 * (1 - alone[names[0]]))

    suspects = [n for n in tried if n in strong or matter([n], _FAR_SHORT)]
    return suspects or (tried if len(tried) > 1 and matter(tried, _HALF_SHORT) else [])
