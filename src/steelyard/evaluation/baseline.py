"""The best that ignoring the inputs achieves, and a model's lead over it.

One fixed baseline would flatter: on balanced classes, always giving one answer has a macro F1 of
0.33, while a coin has 0.5. So each metric gets the best of several ways to guess.
"""

from collections.abc import Mapping
from dataclasses import fields, replace

import numpy as np

from steelyard.core.arrays import Targets
from steelyard.core.messages import Phrase
from steelyard.core.values import Estimate, Undefined
from steelyard.evaluation.results import Guessing, Scores
from steelyard.metrics import intervals
from steelyard.metrics.families import LabelMetric, Metric, RankingMetric
from steelyard.metrics.intervals import Interval
from steelyard.metrics.predictions import Predictions, RandomLabels
from steelyard.metrics.weighting import Weighting

Guesses = dict[Phrase, Predictions]
Best = dict[str, tuple[Phrase, float]]  # by metric: the way to guess, and its score

AVERAGE = Phrase("always answering the average", "总是回答平均值")
MEDIAN = Phrase("always answering the median", "总是回答中位数")
_SHUFFLED = Phrase("the model's own answers, shuffled", "把模型的回答随机打乱")


def compare_with_guessing(
    rows: Predictions,
    known: Targets | None,
    metric: Metric,
    scores: Scores,
    metrics: Mapping[str, Metric],
) -> Guessing | None:
    """The guesses go by the `known` training targets or, if there are none, by the truth."""
    own = scores[metric.name]
    # Rows of one class cannot show a model to be better than always naming it.
    if isinstance(own, Undefined) or not np.ptp(rows.truth):
        return None
    best, guesses = best_guesses(rows, known, metrics)
    strategy, value = best[metric.name]

    interval = _own_lead(metric, own, value)
    # A ranking's own interval allows for its upward bias on noise, which a paired one would not.
    if not isinstance(metric, RankingMetric):
        leads = metric.sign * (metric.replicates(rows) - metric.replicates(guesses[strategy]))
        paired = intervals.percentile(leads, rows.resamples.stretch, "paired-bootstrap")
        # With few rows all resamples can agree, so labels must also pass their own interval.
        if np.isfinite(paired.low):
            interval = min(interval, paired) if isinstance(metric, LabelMetric) else paired
    return lead_over(best, metric, own, interval)


def best_guesses(
    rows: Predictions, known: Targets | None, metrics: Mapping[str, Metric]
) -> tuple[Best, Guesses]:
    weighting = rows.weighting if known is None else Weighting()
    known = rows.truth if known is None else known
    guesses = (_label_guesses if rows.classes else _constants)(rows, known, weighting)
    return {n: _best(each, guesses) for n, each in metrics.items() if not each.lacks(rows)}, guesses


def _own_lead(metric: Metric, own: Estimate, guessed: float) -> Interval:
    low, high = sorted(metric.sign * (end - guessed) for end in (own.low, own.high))
    return Interval(low, high, own.method)


def lead_over(
    best: Best, metric: Metric, own: Estimate, interval: Interval | None = None
) -> Guessing:
    """With no paired interval, the model's own serves."""
    strategy, value = best[metric.name]
    interval = interval or _own_lead(metric, own, value)
    lead = interval.around(metric.sign * (own.value - value), (-np.inf, np.inf))
    return Guessing(strategy, value, lead, {name: found[1] for name, found in best.items()})


def _best(metric: Metric, guesses: Guesses) -> tuple[Phrase, float]:
    if not isinstance(metric, LabelMetric):
        guesses = {how: each for how, each in guesses.items() if not isinstance(each, RandomLabels)}
    if metric.name == "recall" and _SHUFFLED in guesses:
        # Flagging every row finds them all, so the fair guess flags as many as the model does.
        guesses = {_SHUFFLED: guesses[_SHUFFLED]}
    if isinstance(metric, RankingMetric):
        guesses = {Phrase("ranking the rows at random", "随机排序"): next(iter(guesses.values()))}
    # A constant has no correlation with anything, which counts as zero here.
    values = {how: float(np.nan_to_num(metric.measure(each))) for how, each in guesses.items()}
    strategy = max(values, key=lambda how: metric.sign * values[how])
    # Rounding leaves a kappa of 2e-16 where it is exactly zero.
    return strategy, round(values[strategy], 12) if metric.higher_is_better else values[strategy]


def _middle(known: Targets, weighting: Weighting) -> float:
    return np.quantile(known, 0.5, weights=weighting.weights, method="inverted_cdf")


def _constants(rows: Predictions, known: Targets, weighting: Weighting) -> Guesses:
    answers = {AVERAGE: float(weighting.mean(known)), MEDIAN: _middle(known, weighting)}
    return {how: replace(rows, predicted=np.full(len(rows), at)) for how, at in answers.items()}


def _label_guesses(rows: Predictions, known: Targets, weighting: Weighting) -> Guesses:
    counts = weighting.sum_by(known, rows.classes)
    shares = counts / counts.sum()
    blank = replace(rows, proba=np.broadcast_to(shares, (len(rows), rows.classes)), scores=None)
    answers = {
        Phrase("always naming the commonest class", "总是回答最常见的类别"): int(shares.argmax())
    }
    if rows.positive is not None:
        answers[Phrase("always naming the positive class", "总是回答正类")] = rows.positive
    if rows.scale is not None:
        middle = int(_middle(known, weighting))
        answers[Phrase("always naming the middle class", "总是回答居中的类别")] = middle
    guesses = {how: replace(blank, predicted=np.full(len(rows), at)) for how, at in answers.items()}

    blind = {Phrase("drawing classes at random by their shares", "按各类别的比例随机回答"): shares}
    if rows.predicted is not None:
        given = rows.confusion.predicted / rows.confusion.total
        blind[_SHUFFLED] = given
    same = {each.name: getattr(blank, each.name) for each in fields(blank) if each.init}
    return guesses | {how: RandomLabels(**same, shares=drawn) for how, drawn in blind.items()}
