"""Testing: the winner's scores on the test rows, and the figures that stand beside them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from msgspec import structs

from steelyard.audit.probe import PROBE_ROWS, probe
from steelyard.core.concurrency.parallel import Threads
from steelyard.core.values import Estimate
from steelyard.evaluation.baseline import compare_with_guessing
from steelyard.evaluation.naive import naive_forecasts
from steelyard.evaluation.periods import Period, score_ahead
from steelyard.evaluation.results import Guessing, Scores
from steelyard.evaluation.scores import estimate_all
from steelyard.metrics.predictions import Predictions
from steelyard.metrics.table import metrics_for
from steelyard.model.model import Model
from steelyard.schema.target import Target
from steelyard.search.problem import Problem
from steelyard.search.winner import SearchResult
from steelyard.splits.fair import is_fair, kept_for_the_test
from steelyard.tasks.catalog import behaviour_of
from steelyard.training.audited import Audited
from steelyard.training.coverage import RowOutcomes, acceptances, range_coverages, threshold_outcome
from steelyard.training.holdout import Holdout
from steelyard.training.other_splits import other_splits
from steelyard.training.result import (
    Acceptance,
    OtherSplit,
    RangeCoverage,
    SideScores,
    ThresholdOutcome,
)
from steelyard.training.selection import Selection


@dataclass(frozen=True)
class Evaluation:
    predictions: Predictions
    resampled: Predictions  # the same, in blocks of time if the split is by time
    scores: Scores
    guessing: Guessing | None
    with_leaks: SideScores | None  # a quick model's, that is given the columns left out
    seen_in_training: SideScores | None
    other_splits: list[OtherSplit]
    ranges: list[RangeCoverage]
    acceptance: list[Acceptance]
    decision: ThresholdOutcome | None


def evaluate(
    audited: Audited,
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

    metric = training.metric
    metrics = metrics_for(scope)
    resampled = rows
    if holdout.test.times is None or holdout.test_file:
        scores = _allowing_for_suggestions(estimate_all(rows, scope), holdout, rows)
        guesses = behaviour_of(rows.task).guesses(rows, training.target)
        if holdout.test.times is not None:
            guesses |= naive_forecasts(rows, holdout.test, training.target)
        guessing = compare_with_guessing(rows, guesses, metric, scores, metrics)
    else:
        turns = [(fold.test, fold.training.target) for fold in holdout.folds]
        latest = _period(rows, holdout.test, turns[0][1], turns)
        periods = [*_earlier_periods(selection.found), latest]
        scores, guessing = score_ahead(periods, metric, metrics)
        resampled = latest.blocked or rows
    with_leaks = partial(quick_model, threads=threads)
    goal = selection.found.validation.goal
    return Evaluation(
        rows,
        resampled,
        scores,
        guessing,
        side(holdout.predictions(with_leaks)) if selection.leaks.were_removed else None,
        side(training.predictions(model, holdout.seen)) if holdout.seen else None,
        other_splits(audited, selection, scores, threads),
        range_coverages(outcomes, resampled),
        acceptances(outcomes, resampled, selection.found),
        threshold_outcome(goal, outcomes, resampled, selection.found) if goal else None,
    )


def _allowing_for_suggestions(scores: Scores, holdout: Holdout, rows: Predictions) -> Scores:
    """Let each interval's good end reach as far as on the rows that `suggest` never looked at.

    It asked for no label near the others, which makes them harder than new rows will be.
    """
    whole = holdout.whole.target
    scope = rows.task.scope
    if holdout.tests_the_winner or is_fair(whole).all():
        return scores
    is_kept = np.isin(holdout.test.rows, whole.rows[kept_for_the_test(whole)])
    kept = estimate_all(rows.take(np.flatnonzero(is_kept)), scope)
    scores = dict(scores)
    for name, metric in metrics_for(scope).items():
        if isinstance(own := scores[name], Estimate) and isinstance(other := kept[name], Estimate):
            high, low = {"high": max(own.high, other.high)}, {"low": min(own.low, other.low)}
            scores[name] = structs.replace(own, **(high if metric.higher_is_better else low))
    return scores


def quick_model(problem: Problem, test: Target, threads: Threads) -> Predictions:
    some = problem.sample(PROBE_ROWS)
    return some.predictions(probe(some, threads).train(some, threads), test)


def _period(
    rows: Predictions, tested: Target, known: Target, turns: Sequence[tuple[Target, Target]] = ()
) -> Period:
    return Period(rows, tested, known, behaviour_of(rows.task).guesses(rows, known), turns)


def _earlier_periods(found: SearchResult) -> list[Period]:
    """Return the winner's folds, which a split by time puts in order."""
    folds, target = found.folds[: found.winner.folds], found.problem.target
    ends = np.cumsum([len(fold.validation) for fold in folds])
    return [
        _period(
            found.out_of_fold.take(np.arange(end - len(fold.validation), end)),
            target.take(fold.validation),
            target.take(fold.training),
        )
        for fold, end in zip(folds, ends, strict=True)
    ]
