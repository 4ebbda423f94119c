"""The best that ignoring the inputs achieves, and a model's lead over it.

One fixed baseline would flatter: on balanced classes, always giving one answer has a macro F1 of
0.33, while a coin has 0.5. So each metric gets the best of several ways to guess.
"""

from collections.abc import Mapping
from dataclasses import fields, replace

import numpy as np

from steelyard.core.arrays import Targets
from steelyard.core.messages import Phrase
from steelyard.core.tasks import Regression
from steelyard.core.values import Undefined
from steelyard.evaluation.results import Guessing, Scores
from steelyard.metrics import intervals
from steelyard.metrics.families import AssociationMetric, LabelMetric, Metric, RankingMetric
from steelyard.metrics.intervals import Interval
from steelyard.metrics.predictions import Predictions, RandomLabels, Sample

_Guesses = dict[Phrase, Sample]

_AVERAGE = Phrase("always answering the average", "总是回答平均值")
_MEDIAN = Phrase("always answering the median", "总是回答中位数")
_SHUFFLED = Phrase("the model's own answers, shuffled", "把模型的回答随机打乱")


def compare_with_guessing(
    rows: Sample,
    known: Targets | None,
    metric: Metric,
    scores: Scores,
    metrics: Mapping[str, Metric],
) -> Guessing | None:
    """The guesses go by the `known` training targets or, if there are none, by the truth."""
    own, task = scores[metric.name], rows.form.task
    # Rows of one class cannot show a model to be better than always naming it.
    extremes = [(part.truth.min(), part.truth.max()) for part in rows.parts()]
    if isinstance(own, Undefined) or not np.ptp(extremes):
        return None
    training = rows if known is None else Predictions(task, known, None)
    if isinstance(task, Regression):
        guesses = _constant_guesses(rows, training)
    else:
        guesses = _label_guesses(rows.collapsed, training.collapsed)
    best = {
        name: _best(each, guesses) for name, each in metrics.items() if not each.lacks(rows.form)
    }
    strategy, value = best[metric.name]

    low, high = sorted(metric.sign * (end - value) for end in (own.low, own.high))
    interval = Interval(low, high, own.method)
    # A ranking's own interval allows for its upward bias on noise, which a paired one would not.
    if isinstance(rows, Predictions) and not isinstance(metric, RankingMetric):
        leads = metric.sign * (metric.replicates(rows) - metric.replicates(guesses[strategy]))
        paired = intervals.percentile(leads, rows.resamples.stretch, "paired-bootstrap")
        # With few rows all resamples can agree, so labels must also pass their own interval.
        if np.isfinite(paired.low):
            interval = min(interval, paired) if isinstance(metric, LabelMetric) else paired
    lead = interval.around(metric.sign * (own.value - value), (-np.inf, np.inf))
    return Guessing(strategy, value, lead, {name: score for name, (_, score) in best.items()})


def _best(metric: Metric, guesses: _Guesses) -> tuple[Phrase, float]:
    """Return the best way to guess by this metric, and its score."""
    first = next(iter(guesses.values()))
    if isinstance(metric, AssociationMetric) and not isinstance(first, Predictions):
        # The truth's mean explains none of its variance. Measuring that would sort all rows again.
        return _AVERAGE, 0.0
    if not isinstance(metric, LabelMetric):
        guesses = {how: each for how, each in guesses.items() if not isinstance(each, RandomLabels)}
    if metric.name == "recall" and _SHUFFLED in guesses:
        # Flagging every row finds them all, so the fair guess flags as many as the model does.
        guesses = {_SHUFFLED: guesses[_SHUFFLED]}
    if isinstance(metric, RankingMetric):
        guesses = {Phrase("ranking the rows at random", "随机排序"): first}
    # A constant has no correlation with anything, which counts as zero here.
    values = {how: float(np.nan_to_num(metric.measure(each))) for how, each in guesses.items()}
    strategy = max(values, key=lambda how: metric.sign * values[how])
    # Rounding leaves a kappa of 2e-16 where it is exactly zero.
    return strategy, round(values[strategy], 12) if metric.higher_is_better else values[strategy]


def _constant_guesses(rows: Sample, training: Sample) -> _Guesses:
    mean = float(training.weighting.mean(training.unit_means(lambda part: part.truth)))
    return {_AVERAGE: rows.answering(mean), _MEDIAN: rows.answering(training.median)}


def _label_guesses(rows: Predictions, training: Predictions) -> _Guesses:
    counts = training.weighting.sum_by(training.truth, rows.classes)
    shares = counts / counts.sum()
    blank = replace(rows, proba=np.broadcast_to(shares, (len(rows), rows.classes)), scores=None)
    answers = {
        Phrase("always naming the commonest class", "总是回答最常见的类别"): int(shares.argmax())
    }
    if rows.task.positive is not None:
        answers[Phrase("always naming the positive class", "总是回答正类")] = rows.task.positive
    if rows.task.scale is not None:
        answers[Phrase("always naming the middle class", "总是回答居中的类别")] = int(
            training.median
        )
    guesses: _Guesses = {how: blank.answering(label) for how, label in answers.items()}

    blind = {Phrase("drawing classes at random by their shares", "按各类别的比例随机回答"): shares}
    if rows.predicted is not None:
        blind[_SHUFFLED] = rows.confusion.predicted / rows.confusion.total
    same = {each.name: getattr(blank, each.name) for each in fields(blank) if each.init}
    return guesses | {how: RandomLabels(**same, shares=drawn) for how, drawn in blind.items()}
