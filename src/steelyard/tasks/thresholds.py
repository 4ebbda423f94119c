"""The threshold that is best for a metric or for costs, without chasing the labels' noise."""

from collections.abc import Mapping

import numpy as np

from steelyard.core.arrays import Bools, Floats
from steelyard.evaluation.goals import regrets
from steelyard.metrics.families import LabelMetric, Metric
from steelyard.metrics.labels import Confusion
from steelyard.metrics.ranking import Ranking
from steelyard.metrics.table import METRICS

_ROWS_TO_TRUST = 10_000  # from here the labels, which show any miscalibration, count for more


def softened(is_positive: Bools, proba: Floats, weights: Floats | None) -> Ranking:
    """Rank the rows as if each were positive about as often as predicted.

    The labels alone would give a threshold that chases their noise.
    """
    trust = len(proba) / (len(proba) + _ROWS_TO_TRUST)
    shares = trust * is_positive + (1 - trust) * proba
    row_weights = 1 if weights is None else weights
    # Each row stands twice: as a positive with that weight, and as a negative with the rest.
    sides = np.arange(2 * len(proba)) < len(proba)
    return Ranking(
        sides, np.r_[proba, proba], np.r_[row_weights * shares, row_weights * (1 - shares)]
    )


def best_threshold(
    is_positive: Bools, proba: Floats, metric: Metric, weights: Floats | None = None
) -> float:
    if metric.name in ("precision", "recall"):
        metric = METRICS["f1"]  # alone, either is best at an extreme that predicts nothing useful
    elif not isinstance(metric, LabelMetric):
        metric = METRICS["macro_f1"]
    assert isinstance(metric, LabelMetric)
    if not np.ptp(proba):
        return 0.5
    ranking = softened(is_positive, proba, weights)
    scores = metric.sign * metric.formula(Confusion.at_thresholds(ranking.counts))
    best = np.nan_to_num(scores, nan=-np.inf).argmax()
    return ranking.midway_below(float(ranking.thresholds[best]))


def cheapest_threshold(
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
