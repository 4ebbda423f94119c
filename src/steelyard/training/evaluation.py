"""Testing: the winner's scores on the test rows, and the figures that stand beside them."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from steelyard.audit.dependence.findings import side_by_side
from steelyard.audit.probe import PROBE_ROWS, probe
from steelyard.core.parallel import Threads
from steelyard.core.recipe import Split
from steelyard.evaluation.baseline import compare_with_guessing, guesses_for
from steelyard.evaluation.periods import Period, score_ahead
from steelyard.evaluation.results import Guessing, Scores
from steelyard.evaluation.scores import estimate_all
from steelyard.metrics.predictions import Predictions
from steelyard.metrics.table import metrics_for
from steelyard.model.model import Model
from steelyard.schema.target import Target
from steelyard.search.problem import Problem
from steelyard.search.winner import SearchResult
from steelyard.splits.schemes import held_out
from steelyard.training.audited import Audited
from steelyard.training.holdout import Holdout
from steelyard.training.result import (
    Acceptance,
    RandomSplit,
    RangeCoverage,
    SideScores,
    ThresholdOutcome,
)
from steelyard.training.selection import Selection
from steelyard.training.sureness import RowOutcomes, acceptances, range_coverages, threshold_outcome


@dataclass(frozen=True)
class Evaluation:
    predictions: Predictions
    resampled: Predictions  # the same, in blocks of time if the split is by time
    scores: Scores
    guessing: Guessing | None
    with_leaks: SideScores | None  # a quick model's, that is given the columns left out
    seen_in_training: SideScores | None
    random_split: RandomSplit | None
    ranges: list[RangeCoverage]
    acceptance: list[Acceptance]
    decision: ThresholdOutcome | None


def evaluate(
    holdout: Holdout,
    selection: Selection,
    model: Model,
    rows: Predictions,
    outcomes: RowOutcomes,
    threads: Threads,
) -> Evaluation:
    """Score a model's predictions of the test rows."""
    training, scope = selection.training, selection.training.task.scope

    def side(predictions: Predictions) -> SideScores:
        return SideScores(len(predictions), estimate_all(predictions, scope))

    metric, metrics, resampled = training.metric, metrics_for(scope), rows
    if holdout.test.times is None:
        scores, guesses = estimate_all(rows, scope), guesses_for(rows, training.target)
        guessing = compare_with_guessing(rows, guesses, metric, scores, metrics)
    else:
        latest = Period(rows, holdout.test, holdout.whole.target)
        periods = [*_earlier_periods(selection.found, latest.history), latest]
        scores, guessing = score_ahead(periods, metric, metrics)
        resampled = latest.blocked or rows
    with_leaks, goal = partial(quick_model, threads=threads), model.decision.goal
    return Evaluation(
        rows,
        resampled,
        scores,
        guessing,
        side(holdout.predictions(with_leaks)) if selection.leaks.were_removed else None,
        side(training.predictions(model, holdout.seen)) if holdout.seen else None,
        _random_split(holdout.audited, selection, scores, threads),
        range_coverages(outcomes, resampled),
        acceptances(outcomes, resampled, selection.found),
        threshold_outcome(goal, outcomes, resampled, selection.found) if goal else None,
    )


def _random_split(
    audited: Audited, selection: Selection, tested: Scores, threads: Threads
) -> RandomSplit | None:
    """Score the random split that the audit turned down, as a search under it would have.

    The winner was chosen for not remembering rows, so the audit's quick model may do better there.
    """
    if (quick := audited.found.random) is None:
        return None
    some = selection.leaks.removed_from(audited.at_random).sample(audited.split.search_rows)
    [fold], metric = held_out(some.target, Split(), some.seed), some.metric
    model = replace(selection.found, late=None).train(some.take(fold.training), threads)
    own = some.predictions(model, some.target.take(fold.validation))
    rows = max(
        own, quick, key=lambda each: np.nan_to_num(metric.sign * metric.measure(each), nan=-np.inf)
    )
    comparison = side_by_side(
        audited.found, metric, metric.measure(rows), tested[metric.name].value
    )
    return RandomSplit(len(rows), estimate_all(rows, some.task.scope), comparison)


def quick_model(problem: Problem, test: Target, threads: Threads) -> Predictions:
    some = problem.sample(PROBE_ROWS)
    return some.predictions(probe(some, threads).train(some, threads), test)


def _earlier_periods(found: SearchResult, history: Target) -> list[Period]:
    """Return the winner's folds, which a split by time puts in order."""
    parts = [fold.validation for fold in found.folds[: found.winner.folds]]
    ends = np.cumsum([len(part) for part in parts])
    return [
        Period(
            found.out_of_fold.take(np.arange(end - len(part), end)),
            found.problem.target.take(part),
            history,
        )
        for part, end in zip(parts, ends, strict=True)
    ]
