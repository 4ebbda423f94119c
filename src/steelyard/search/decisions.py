"""Tuning the answers for the user's metric, once the scores have been fitted by a proper loss."""

from collections.abc import Mapping

import numpy as np
from msgspec.structs import replace
from scipy.optimize import minimize

from steelyard.core.arrays import Bools, Floats
from steelyard.core.findings import Finding
from steelyard.core.recipe import Goal
from steelyard.core.tasks import Binary, Multilabel, Regression
from steelyard.evaluation.goals import regrets
from steelyard.evaluation.promises import promised_threshold
from steelyard.learners.predictors import ABSENT
from steelyard.metrics.families import LabelMetric, LossMetric
from steelyard.metrics.paired import paired_error
from steelyard.metrics.predictions import Predictions
from steelyard.model.decision import Decision
from steelyard.search.calibration import some_rows
from steelyard.search.problem import Problem
from steelyard.search.tag_thresholds import tuned_for_tags
from steelyard.search.thresholds import best_threshold, softened

_POWERS = (0.25, 0.5, 0.75, 1)  # of a class's share; dividing by all of it suits balanced accuracy
_GAIN_IN_ERRORS = 1  # a smaller gain is no reason to depart from the likeliest class or the mean
_BEST_AT_THE_MEAN = ("mse", "rmse")


def tuned_for_metric(decision: Decision, rows: Problem, scores: Floats) -> Decision:
    """Return the decision with a threshold, weights for the classes, or a line for an amount."""
    metric = rows.metric
    if isinstance(rows.task, Binary):
        return _with_threshold(decision, rows, scores)
    if isinstance(rows.task, Multilabel):
        return tuned_for_tags(decision, rows, scores)

    def answers(tried: Decision) -> Predictions:
        return tried.apply(scores).against(rows.target, rows.seed)

    if isinstance(metric, LabelMetric):
        sizes = np.bincount(rows.target.values, rows.target.relative_weights, rows.task.outputs)
        shares = np.maximum(sizes, 1) / len(rows)
        tried = [replace(decision, weights=tuple((shares**-p).tolist())) for p in _POWERS]
    elif isinstance(rows.task, Regression) and isinstance(metric, LossMetric):
        tried = [] if metric.name in _BEST_AT_THE_MEAN else [_with_line(decision, rows, scores)]
    else:
        tried = []
    if not tried:
        return decision
    best = max(tried, key=lambda each: metric.sign * metric.measure(answers(each)))
    pair = answers(best), answers(decision)
    gain = metric.sign * (metric.measure(pair[0]) - metric.measure(pair[1]))
    return best if gain > 0 and gain > _GAIN_IN_ERRORS * paired_error(metric, *pair) else decision


def _with_line(decision: Decision, rows: Problem, scores: Floats) -> Decision:
    """Scale and shift the amounts. A skewed target's median, which MAE wants, is not its mean."""
    some = some_rows(rows)
    target, scores = rows.target.take(some), scores[some]
    centre, spread = float(scores.mean()), float(target.values.std())

    def line(point: Floats) -> Decision:
        scale = float(np.exp(point[0].clip(-3, 3)))
        return replace(decision, scale=scale, shift=centre * (1 - scale) + spread * float(point[1]))

    def loss(point: Floats) -> float:
        return rows.metric.measure(line(point).apply(scores).against(target, rows.seed))

    start = {"initial_simplex": [[0, 0], [-0.1, 0], [0, -0.1]], "xatol": 1e-3, "fatol": np.inf}
    return line(minimize(loss, np.zeros(2), method="Nelder-Mead", options=start).x)


def _ranked(
    decision: Decision, rows: Problem, scores: Floats
) -> tuple[Bools, Floats, Floats | None]:
    """Return whether each row is positive, its probability of that, and the rows' weights."""
    # A fold that saw one class only says nothing of the threshold.
    learned = np.flatnonzero(np.abs(scores[:, 0]) < -ABSENT / 1000)
    target, proba = rows.target.take(learned), rows.task.link(decision.calibrate(scores[learned]))
    return target.values == decision.positive, proba[:, decision.positive], target.weights


def _with_threshold(decision: Decision, rows: Problem, scores: Floats) -> Decision:
    is_positive, proba, weights = _ranked(decision, rows, scores)
    if is_positive.all() or not is_positive.any():
        return decision
    return replace(decision, threshold=best_threshold(is_positive, proba, rows.metric, weights))


def tuned_for_goal(
    decision: Decision, rows: Problem, scores: Floats, goal: Goal
) -> tuple[Decision, list[Finding]]:
    """Return the decision with the goal's threshold, and a warning if that cannot be promised."""
    is_positive, proba, weights = _ranked(decision, rows, scores)
    if goal.cost:
        threshold, findings = _cheapest(is_positive, proba, weights, goal.cost), list[Finding]()
    else:
        threshold, findings = promised_threshold(is_positive, proba, weights, goal)
    return replace(decision, threshold=threshold, goal=goal), findings


def _cheapest(
    is_positive: Bools, proba: Floats, weights: Floats | None, costs: Mapping[str, float]
) -> float:
    """Return the threshold at which both answers cost the same, or one that the labels favour."""
    alarm, miss = regrets(costs)
    even = alarm / (alarm + miss)
    if not len(proba):
        return even
    ranking = softened(is_positive, proba, weights)
    thresholds = np.r_[1, np.unique(proba)[::-1], -1]
    counts = ranking.at(thresholds[:-1])
    best = (miss * counts.hits - alarm * counts.false_alarms).argmax()
    return float(np.clip(even, np.nextafter(thresholds[best + 1], 1), thresholds[best]))
