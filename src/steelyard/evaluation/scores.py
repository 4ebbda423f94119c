"""Every metric that suits a task, with its interval, and the lead over guessing."""

from concurrent.futures import Executor
from dataclasses import replace

import numpy as np

from steelyard.arrays import Targets
from steelyard.metrics import intervals
from steelyard.metrics.families import LabelMetric, Metric, RankingMetric, Scope, lead_replicates
from steelyard.metrics.predictions import Predictions, RandomLabels
from steelyard.metrics.table import metrics_for
from steelyard.phrase import Phrase
from steelyard.results.evaluation import Guessing, Scores
from steelyard.results.values import Estimate, Undefined


def estimate_all(rows: Predictions, scope: Scope, seed: int, executor: Executor) -> Scores:
    metrics = metrics_for(scope)
    estimates = executor.map(lambda metric: metric.estimate(rows, seed), metrics.values())
    scores = dict(zip(metrics, estimates, strict=True))
    if scope in ("multiclass", "ordered"):
        scores["ks"] = Undefined(Phrase("KS compares exactly two classes", "KS 只适用于两个类别"))
    return scores


def compare_with_guessing(
    rows: Predictions, known: Targets, metric: Metric, scores: Scores, scope: Scope, seed: int
) -> Guessing | None:
    """The lead over the best way to guess from the `known` training targets alone.

    One fixed baseline would flatter: on balanced classes, always giving one answer has a macro
    F1 of 0.33, while a coin has 0.5.
    """
    guesses = _label_guesses(rows, known) if rows.proba is not None else _constants(rows, known)
    best = {name: _best_guess(each, guesses) for name, each in metrics_for(scope).items()}
    strategy, value = best[metric.name]
    own = scores[metric.name]
    if isinstance(own, Undefined):
        return None
    lead = metric.sign * (own.value - value)
    replicates = np.empty(0)
    # A ranking's own interval already allows for its upward bias on noise.
    if not isinstance(metric, RankingMetric):
        replicates = lead_replicates(metric, rows, guesses[strategy], seed, intervals.RESAMPLES)
    low, high, method = intervals.percentile(replicates, "paired-bootstrap")
    # With few rows the resamples can all agree, so a label metric must also pass its own interval.
    if not len(replicates) or isinstance(metric, LabelMetric):
        ends = sorted(metric.sign * (end - value) for end in (own.low, own.high))
        if not len(replicates) or ends[0] < low:
            (low, high), method = ends, own.method
    estimate = Estimate(lead, min(low, lead), max(high, lead), method)
    return Guessing(strategy, value, estimate, {name: found[1] for name, found in best.items()})


def _best_guess(metric: Metric, guesses: dict[Phrase, Predictions]) -> tuple[Phrase, float]:
    # A constant has no correlation with anything, which counts as zero here.
    values = {
        strategy: _without_dust(metric, float(np.nan_to_num(metric.measure(guess))))
        for strategy, guess in guesses.items()
        if isinstance(metric, LabelMetric) or not isinstance(guess, RandomLabels)
    }
    strategy = max(values, key=lambda each: metric.sign * values[each])
    return strategy, values[strategy]


def _without_dust(metric: Metric, value: float) -> float:
    """Rounding leaves a kappa of 2e-16 where it is exactly zero."""
    return round(value, 12) if metric.higher_is_better else value


def _constants(rows: Predictions, known: Targets) -> dict[Phrase, Predictions]:
    answers = {
        Phrase("always answering the average", "总是回答平均值"): known.mean(),
        Phrase("always answering the median", "总是回答中位数"): np.median(known),
    }
    return {
        strategy: replace(rows, predicted=np.full(len(rows), answer))
        for strategy, answer in answers.items()
    }


def _label_guesses(rows: Predictions, known: Targets) -> dict[Phrase, Predictions]:
    shares = np.bincount(known, minlength=rows.classes) / len(known)
    proba = np.broadcast_to(shares, (len(rows), rows.classes))
    answers = {Phrase("always naming the commonest class", "总是回答最常见的类别"): shares.argmax()}
    if rows.positive is not None:
        answers[Phrase("always naming the positive class", "总是回答正类")] = np.int64(
            rows.positive
        )
    if rows.scale is not None:
        middle = np.sort(known)[len(known) // 2]
        answers[Phrase("always naming the middle class", "总是回答居中的类别")] = middle
    guesses = {
        strategy: replace(rows, predicted=np.full(len(rows), answer), proba=proba)
        for strategy, answer in answers.items()
    }
    blind = {
        Phrase("drawing classes at random by their shares", "按各类别的比例随机回答"): shares,
        Phrase("the model's own answers, shuffled", "把模型的回答随机打乱"): (
            np.bincount(rows.predicted, minlength=rows.classes) / len(rows)
        ),
    }
    for strategy, drawn in blind.items():
        guesses[strategy] = RandomLabels(
            rows.truth, rows.predicted, proba, rows.positive, rows.scale, shares=drawn
        )
    return guesses
