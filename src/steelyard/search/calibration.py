"""Calibration and the threshold, learned from scores on rows that the predictor had not seen."""

import numpy as np
from msgspec.structs import replace
from scipy.optimize import minimize

from steelyard.core.arrays import Bools, Floats, Ints
from steelyard.learners.predictors import ABSENT
from steelyard.metrics.families import LabelMetric, Metric
from steelyard.metrics.labels import Confusion
from steelyard.metrics.ranking import Ranking, ThresholdCounts
from steelyard.metrics.table import METRICS
from steelyard.model.decision import Decision
from steelyard.search.problem import Problem

_MOST_ROWS = 50_000
_THRESHOLD_RESAMPLES = 51
_LEAST_SCALE = 1e-3
_PRIOR_VARIANCE = 4


def plain_decision(problem: Problem) -> Decision:
    target = problem.target
    threshold = None if target.task.positive is None else 0.5
    return Decision(target.task.classes, positive=target.task.positive, threshold=threshold)


def learn_decision(problem: Problem, truth: Ints, scores: Floats) -> Decision:
    decision = plain_decision(problem)
    if not decision.classes:
        return decision
    rng = np.random.default_rng(problem.seed)
    rows = rng.permutation(len(truth))[:_MOST_ROWS]
    scale, shift = calibrate(truth[rows], scores[rows])
    decision = replace(decision, scale=scale, shift=shift)
    if decision.positive is None:
        return decision
    learned = np.abs(scores[:, 0]) < -ABSENT / 1000
    truth, proba = truth[learned], decision.probabilities(scores[learned])[:, decision.positive]
    if len(np.unique(truth)) < 2:
        return decision
    return replace(
        decision, threshold=best_threshold(truth == decision.positive, proba, problem.metric, rng)
    )


def calibrate(truth: Ints, scores: Floats) -> tuple[float, float]:
    """Platt's scale and shift for two classes; a temperature alone for more."""
    [scale], shift = fit_scales(truth, scores[None], prior=np.ones(1))
    return float(scale), shift


def fit_scales(truth: Ints, scores: Floats, prior: Floats) -> tuple[Floats, float]:
    """The weights, none negative, under which several predictors' scores have least log loss."""
    binary = scores.shape[2] == 1
    if binary:
        scores = np.concatenate([np.zeros_like(scores), scores], axis=2)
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
    """The median of the best thresholds of many resamples; the single best one chases noise."""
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
    best = np.nan_to_num(metric.formula(Confusion.at_thresholds(counts)), nan=-1).argmax(axis=1)
    return ranking.midway_below(float(np.median(ranking.thresholds[ranking.coarse[best]])))
