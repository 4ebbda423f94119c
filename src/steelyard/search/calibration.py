"""Calibration and the threshold, learned from scores on rows that the predictor had not seen."""

import numpy as np
from msgspec.structs import replace
from scipy.optimize import minimize

from steelyard.core.arrays import Bools, Floats, Ints
from steelyard.core.tasks import Binary, Regression, Task
from steelyard.learners.predictors import ABSENT
from steelyard.metrics.families import LabelMetric, Metric
from steelyard.metrics.labels import Confusion
from steelyard.metrics.ranking import Ranking, ThresholdCounts
from steelyard.metrics.table import METRICS
from steelyard.model.decision import Decision
from steelyard.search.problem import Problem

_MOST_ROWS = 50_000  # two parameters need no more
_THRESHOLD_RESAMPLES = 51  # odd, so that the median is one of them
_LEAST_SCALE = 1e-3  # above zero, so that a useless model still ranks the rows
_PRIOR_VARIANCE = 4  # weak: a few dozen rows outweigh it


def learn_decision(problem: Problem, truth: Ints, scores: Floats) -> Decision:
    task, decision = problem.task, Decision.plain(problem.task)
    if isinstance(task, Regression):
        return decision
    rng = np.random.default_rng(problem.seed)
    rows = rng.permutation(len(truth))[:_MOST_ROWS]
    scale, shift = calibrate(task, truth[rows], scores[rows])
    decision = replace(decision, scale=scale, shift=shift)
    if not isinstance(task, Binary):
        return decision
    # A fold that saw one class only says nothing of the threshold.
    learned = np.abs(scores[:, 0]) < -ABSENT / 1000
    is_positive = truth[learned] == task.positive
    if is_positive.all() or not is_positive.any():
        return decision
    proba = task.link(scores[learned] * scale + shift)[:, task.positive]
    return replace(decision, threshold=best_threshold(is_positive, proba, problem.metric, rng))


def calibrate(task: Task, truth: Ints, scores: Floats) -> tuple[float, float]:
    """Return Platt's scale and shift for two classes, and a temperature alone for more."""
    [scale], shift = fit_scales(task, truth, scores[None], prior=np.ones(1))
    return float(scale), shift


def fit_scales(task: Task, truth: Ints, scores: Floats, prior: Floats) -> tuple[Floats, float]:
    """Return the weights, none negative, and the shift that give some scores the least log loss."""
    scores, binary = task.logits(scores), isinstance(task, Binary)
    # A class that its fold never saw says nothing about how sure a predictor should be.
    learnable = scores[0, np.arange(len(truth)), truth] > ABSENT / 2
    truth, scores = truth[learnable], scores[:, learnable]
    # The shift is one more predictor, which always votes for the second of two classes.
    shifted = np.broadcast_to(np.arange(scores.shape[2]) * float(binary), scores.shape[1:])
    scores = np.concatenate([scores, shifted[None]])
    own, start = scores[:, np.arange(len(truth)), truth].sum(axis=1), np.r_[prior, 0]

    def loss(point: Floats) -> tuple[float, Floats]:
        logits = np.tensordot(point, scores, 1)
        top = logits.max(axis=1, keepdims=True)
        odds = np.exp(logits - top)
        totals = odds.sum(axis=1, keepdims=True)
        # A weak prior keeps the weights finite when no row is misjudged.
        pull = (point - start) / _PRIOR_VARIANCE
        value = (np.log(totals) + top).sum() - own @ point + pull @ (point - start) / 2
        return float(value), np.tensordot(scores, odds / totals, 2) - own + pull

    bounds = [(_LEAST_SCALE, None)] * len(prior) + [(None, None)]
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return best[:-1], float(best[-1])


def best_threshold(
    is_positive: Bools, proba: Floats, metric: Metric, rng: np.random.Generator
) -> float:
    """Return the median of many resamples' best thresholds. The single best one chases noise."""
    if metric.name in ("precision", "recall"):
        metric = METRICS["f1"]  # alone, either is best at an extreme that predicts nothing useful
    elif not isinstance(metric, LabelMetric):
        metric = METRICS["macro_f1"]
    assert isinstance(metric, LabelMetric)
    ranking = Ranking(is_positive, proba)
    if len(ranking.thresholds) < 2:
        return 0.5
    # A Bayesian bootstrap: the sum of some rows' exponential weights is one gamma draw.
    exact, shape = ranking.counts.take(ranking.coarse), (_THRESHOLD_RESAMPLES, len(ranking.coarse))
    sides = (exact.positives, exact.negatives)
    counts = ThresholdCounts(*(rng.gamma(side, size=shape).cumsum(axis=1) for side in sides))
    scores = metric.sign * metric.formula(Confusion.at_thresholds(counts))
    best = np.nan_to_num(scores, nan=-np.inf).argmax(axis=1)
    return ranking.midway_below(float(np.median(ranking.thresholds[ranking.coarse[best]])))
