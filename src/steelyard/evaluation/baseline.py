"""The best that ignoring the inputs achieves, and a model's lead over it.

One fixed baseline would flatter: on balanced classes, always giving one answer has a macro F1 of
0.33, while a coin has 0.5. So each metric gets the best of several ways to guess.
"""

from collections.abc import Callable, Mapping
from dataclasses import fields, replace
from functools import partial

import numpy as np

from steelyard.core.messages import Phrase
from steelyard.core.values import Estimate, Undefined
from steelyard.evaluation.results import Guessing, Scores
from steelyard.evaluation.tags import EVERY_TAG
from steelyard.metrics import intervals
from steelyard.metrics.families import AssociationMetric, LabelMetric, Metric, RankingMetric
from steelyard.metrics.predictions import Predictions, RandomLabels, Sample

Guesses = dict[Phrase, Sample]

_FEWEST_RESAMPLED = 20  # rows; resamples of fewer vary too little to go by alone
_AT_90 = 1.645 / 1.96  # the reach of a 90% interval, beside that of a 95% one

_AVERAGE = Phrase("always answering the average", "总是回答平均值")
_MEDIAN = Phrase("always answering the median", "总是回答中位数")
_SHUFFLED = Phrase("the model's own answers, shuffled", "把模型的回答随机打乱")


class FromThePast(Phrase):
    """The name of a guess that repeats earlier values, and so differs from row to row."""


def compare_with_guessing(
    rows: Sample,
    guesses: Guesses,
    metric: Metric,
    scores: Scores,
    metrics: Mapping[str, Metric],
    pairing: Callable[[Predictions, float], Estimate | None] | None = None,
) -> Guessing | None:
    """Return the best guess and the model's lead. `pairing` may stand in for `paired_lead`."""
    own = scores[metric.name]
    # Rows of one class cannot show a model to be better than always naming it.
    truths = (part.task.codes(part.truth) for part in rows.parts())
    extremes = [(truth.min(), truth.max()) for truth in truths]
    if isinstance(own, Undefined) or not np.ptp(extremes):
        return None
    pooled = _pooled(rows, guesses)
    best = {
        name: best_guess(metric, pooled)
        for name, metric in metrics.items()
        if not metric.lacks(rows.form)
    }
    strategy, value = best[metric.name]

    gap = 0.0 if np.isclose(own.value, value, 1e-9, 0) else metric.sign * (own.value - value)
    # Random ranking always scores the same, so there is nothing to pair it with.
    low, high = sorted(metric.sign * (end - value) for end in (own.low, own.high))
    lead = Estimate(gap, low, high, own.method)
    if isinstance(rows, Predictions) and isinstance(guess := guesses.get(strategy), Predictions):
        lead = (pairing or partial(paired_lead, metric, rows))(guess, gap) or lead
        if len(rows) < _FEWEST_RESAMPLED:
            lead = Estimate(gap, min(low, lead.low), max(high, lead.high), lead.method)
    borderline = lead.low <= 0 < gap - _AT_90 * (gap - lead.low)
    guessed = {name: score for name, (_, score) in best.items()}
    return Guessing(strategy, value, lead, guessed, borderline)


def _pooled(rows: Sample, guesses: Guesses) -> Guesses:
    """Blind guesses treat a class's rows alike, so one weighted row scores as all of them do."""
    is_plain = isinstance(rows, Predictions) and rows.weights is None
    if not is_plain or not rows.form.task.is_exclusive:
        return guesses
    present = np.flatnonzero(rows.class_rows)
    weights = rows.class_rows[present].astype(np.float64)
    first = np.zeros_like(present)
    return {
        how: replace(guess.take(first), truth=present, weights=weights)
        if isinstance(guess, Predictions) and not isinstance(how, FromThePast)
        else guess
        for how, guess in guesses.items()
    }


def paired_lead(
    metric: Metric, rows: Predictions, guess: Predictions, value: float
) -> Estimate | None:
    """Return a lead of this value with its interval, from the same resamples of both."""
    leads = metric.sign * (metric.replicates(rows) - metric.replicates(guess))
    found = intervals.percentile(leads, rows.resamples.stretch * rows.widening, "paired-bootstrap")
    return found.around(value, (-np.inf, np.inf)) if np.isfinite(found.low) else None


def best_guess(metric: Metric, guesses: Guesses) -> tuple[Phrase, float]:
    """Return the best way to guess by this metric, and its score."""
    first = next(iter(guesses.values()))
    if isinstance(metric, AssociationMetric) and not isinstance(first, Predictions):
        # The truth's mean explains none of its variance. Measuring that would sort all rows again.
        return _AVERAGE, 0.0
    if not isinstance(metric, LabelMetric):
        guesses = {
            how: guess for how, guess in guesses.items() if not isinstance(guess, RandomLabels)
        }
    last: Guesses = {how: guess for how, guess in guesses.items() if isinstance(how, FromThePast)}
    if metric.name == "recall" and _SHUFFLED in guesses:
        # Flagging every row finds them all, so the fair guess flags as many as the model does.
        guesses = {_SHUFFLED: guesses[_SHUFFLED], **last}
    if metric.name.endswith("_recall"):  # likewise for tags
        guesses = {how: guess for how, guess in guesses.items() if how != EVERY_TAG}
    if isinstance(metric, RankingMetric):
        guesses = {Phrase("ranking the rows at random", "随机排序"): first, **last}
    # A constant has no correlation with anything, which counts as zero here.
    values = {how: float(np.nan_to_num(metric.measure(guess))) for how, guess in guesses.items()}
    strategy = max(values, key=lambda how: metric.sign * values[how])
    # Rounding leaves a kappa of 2e-16 where it is exactly zero.
    return strategy, round(values[strategy], 12) if metric.higher_is_better else values[strategy]


def constant_guesses(rows: Sample, training: Sample) -> Guesses:
    mean = float(training.weighting.mean(training.unit_means(lambda part: part.truth)))
    return {_AVERAGE: rows.answering(mean), _MEDIAN: rows.answering(training.median)}


def label_guesses(rows: Predictions, training: Predictions) -> Guesses:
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
    guesses: Guesses = {how: blank.answering(label) for how, label in answers.items()}

    blind = {Phrase("drawing classes at random by their shares", "按各类别的比例随机回答"): shares}
    if rows.predicted is not None:
        blind[_SHUFFLED] = rows.confusion.predicted / rows.confusion.total
    same = {field.name: getattr(blank, field.name) for field in fields(blank) if field.init}
    return guesses | {how: RandomLabels(**same, shares=drawn) for how, drawn in blind.items()}
