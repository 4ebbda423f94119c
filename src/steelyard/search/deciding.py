"""Calibration and the threshold, learned from scores on rows that the predictor had not seen."""

import numpy as np
from msgspec.structs import replace
from scipy.optimize import minimize
from scipy.special import logsumexp

from steelyard.arrays import Bools, Floats, Ints
from steelyard.learners.predictors import ABSENT
from steelyard.metrics.families import LabelMetric, Metric
from steelyard.metrics.labels import Confusion
from steelyard.metrics.ranking import Ranking
from steelyard.metrics.table import METRICS
from steelyard.model.decision import Decision
from steelyard.search.problem import Problem

_MOST_ROWS = 50_000
_THRESHOLD_RESAMPLES = 51


def plain_decision(problem: Problem) -> Decision:
    target = problem.target
    threshold = None if target.positive is None else 0.5
    return Decision(target.classes, positive=target.positive, threshold=threshold)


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
    proba = decision.probabilities(scores)[:, decision.positive]
    return replace(
        decision, threshold=best_threshold(truth == decision.positive, proba, problem.metric, rng)
    )


def calibrate(truth: Ints, scores: Floats) -> tuple[float, float]:
    """Platt's scale and shift for two classes; a temperature alone for more."""
    binary = scores.shape[1] == 1
    if binary:
        scores = np.column_stack([np.zeros(len(scores)), scores])
    # A class that its fold never saw says nothing about how sure the predictor should be.
    learnable = scores[np.arange(len(truth)), truth] > ABSENT / 2
    truth, scores = truth[learnable], scores[learnable]
    own = scores[np.arange(len(truth)), truth]
    shifted = np.arange(scores.shape[1]) * float(binary)

    def loss(point: Floats) -> tuple[float, Floats]:
        scale, shift = np.exp(point[0]), point[1]
        logits = scale * scores + shift * shifted
        totals = logsumexp(logits, axis=1)
        proba = np.exp(logits - totals[:, None])
        value = (totals - scale * own - shift * shifted[truth]).sum()
        slope = [
            scale * ((proba * scores).sum() - own.sum()),
            (proba * shifted).sum() - shifted[truth].sum(),
        ]
        # A standard normal prior keeps the scale finite when no row is misjudged.
        return float(value + point @ point / 2), np.array(slope) + point

    best = minimize(loss, np.zeros(2), jac=True, method="L-BFGS-B", bounds=[(-5, 5), (-20, 20)]).x
    return float(np.exp(best[0])), float(best[1])


def best_threshold(
    is_positive: Bools, proba: Floats, metric: Metric, rng: np.random.Generator
) -> float:
    """The median of the best thresholds of many resamples; the single best one chases noise."""
    if metric.name in ("precision", "recall"):
        metric = METRICS["f1"]  # alone, either is best at an extreme that predicts nothing useful
    elif not isinstance(metric, LabelMetric):
        metric = METRICS["macro_f1"]
    assert isinstance(metric, LabelMetric)
    ranking = Ranking.sort(is_positive, proba)
    if len(ranking.lowest) < 2:
        return 0.5
    counts = ranking.resample(_THRESHOLD_RESAMPLES, rng)
    best = np.nan_to_num(metric.formula(Confusion.at_thresholds(counts)), nan=-1).argmax(axis=1)
    return float(np.median(ranking.cuts[best]))
