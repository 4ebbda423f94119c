"""Whether two models differ on the same rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr, ndtr, ndtri

from steelyard.arrays import Floats
from steelyard.metrics import intervals
from steelyard.metrics.families import Metric
from steelyard.metrics.intervals import Interval
from steelyard.metrics.predictions import Predictions
from steelyard.metrics.weighting import stretch_for

SIGNIFICANCE = 0.05
_POWER = 0.8


@dataclass(frozen=True)
class Difference:
    """The first model's figure minus the second's."""

    value: float
    error: float
    interval: Interval
    p: float

    def rows_to_tell(self, rows: int, comparisons: int) -> float:
        """Enough to detect a difference of this size four times in five."""
        errors = ndtri(1 - SIGNIFICANCE / comparisons / 2) + ndtri(_POWER)
        return rows * (errors * self.error / self.value) ** 2 if self.value else np.inf


def difference(metric: Metric, a: Predictions, b: Predictions) -> Difference:
    value = metric.measure(a) - metric.measure(b)
    if a.is_plain and metric.name == "accuracy":
        return _mcnemar(value, a, b)
    if a.is_plain and metric.name == "roc_auc" and a.positive is not None:
        error, method = _delong_error(a, b, a.positive), "delong"
    else:
        error, method = _stretch(metric, a) * paired_error(metric, a, b), "paired-bootstrap"
    # With no spread to go by, as on a handful of rows, nothing can be claimed.
    p = float(2 * ndtr(-abs(value) / error)) if error > 0 else 1.0
    unknown = Interval(-np.inf, np.inf, method)
    interval = intervals.normal(value, error, method) if error > 0 or not value else unknown
    return Difference(value, error, interval, p)


def _stretch(metric: Metric, rows: Predictions) -> float:
    """With two classes, it is the rarer one's few rows that make the spread itself unsure."""
    units = rows.resamples.units
    if rows.positive is not None:
        units = min(units, int(np.bincount(rows.truth, minlength=2).min()))
    return stretch_for(units) * metric.allowance


def paired_error(metric: Metric, a: Predictions, b: Predictions) -> float:
    return intervals.spread(metric.replicates(a) - metric.replicates(b))


def _mcnemar(value: float, a: Predictions, b: Predictions) -> Difference:
    """The exact test on the rows where just one is right, with Agresti and Min's interval."""
    right_a, right_b = a.answers == a.truth, b.answers == b.truth
    only_a, only_b = int((right_a & ~right_b).sum()), int((right_b & ~right_a).sum())
    p = min(1.0, 2 * float(bdtr(min(only_a, only_b), only_a + only_b, 0.5)))
    rows = len(a) + 2
    error = float(np.sqrt(only_a + only_b + 1 - (only_a - only_b) ** 2 / rows) / rows)
    return Difference(value, error, intervals.normal((only_a - only_b) / rows, error, "mcnemar"), p)


def _delong_error(a: Predictions, b: Predictions, positive: int) -> float:
    if a.ranking(positive).rarer_class_rows < 2:
        return 0.0
    sides = zip(a.ranking(positive).placements(), b.ranking(positive).placements(), strict=True)
    return float(np.sqrt(sum((ours - theirs).var(ddof=1) / len(ours) for ours, theirs in sides)))


def holm(p: Sequence[float]) -> Floats:
    """P-values that hold the chance of any false claim among them to the stated level."""
    order = np.argsort(p)
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(np.take(p, order) * np.arange(len(p), 0, -1))
    return adjusted.clip(max=1)
