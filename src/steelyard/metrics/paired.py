"""Whether two models differ on the same rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from steelyard.core.arrays import Floats
from steelyard.core.values import Estimate
from steelyard.metrics import intervals, labels
from steelyard.metrics.families import Metric
from steelyard.metrics.intervals import Interval
from steelyard.metrics.predictions import Predictions
from steelyard.metrics.weighting import Z, stretch_for

# The customary level, which matches the 95% intervals.
SIGNIFICANCE = 0.05
# The customary chance of detecting a real difference when a study is sized.
_POWER = 0.8


@dataclass(frozen=True)
class Difference:
    """The first model's figure minus the second's."""

    value: float
    error: float
    interval: Interval
    p: float

    def rows_to_tell(self, rows: int, comparisons: int) -> float:
        """Return the rows needed to detect a difference of this size four times in five."""
        errors = scipy.special.ndtri(1 - SIGNIFICANCE / comparisons / 2) + scipy.special.ndtri(
            _POWER
        )
        return rows * (errors * self.error / self.value) ** 2 if self.value else np.inf


def difference(metric: Metric, a: Predictions, b: Predictions) -> Difference:
    value = metric.measure(a) - metric.measure(b)
    if a.is_plain and getattr(metric, "formula", None) is labels.accuracy:
        return _mcnemar(value, a, b)
    # With two classes, it is the rarer one's few rows that make the spread itself unsure.
    units = a.resamples.units
    if a.task.positive is not None:
        units = max(min(units, int(np.bincount(a.truth, minlength=2).min())), 2)
    differing = _units_that_differ(a, b)
    if a.is_plain and metric.name == "roc_auc" and a.task.positive is not None:
        spread = _delong_error(a, b, a.task.positive)
        p = 2 * scipy.special.ndtr(-abs(value) / (spread or 1))
        gap = _tested(value, spread, "delong", p, differing)
    else:
        spread = metric.allowance * paired_error(metric, a, b)
        gap = paired_bootstrap(value, spread, units, differing)
    if value and spread <= 1e-12 * abs(value):
        # All resamples agree, as between a perfect and a constant model.
        interval = _from_own_intervals(metric, a, b, value)
        error = (interval.high - interval.low) / (2 * Z)
        return Difference(value, error, interval, _by_signs(min(units, differing)))
    return gap


def paired_bootstrap(value: float, spread: float, units: int, differing: int) -> Difference:
    """Test a gap by its spread over resamples of so many units, of which some tell them apart."""
    freedom = max(units - 1, 1)
    unbiased = spread * np.sqrt(units / freedom)
    p = 2 * scipy.special.stdtr(freedom, -abs(value) / unbiased) if unbiased else 0
    return _tested(value, spread * stretch_for(units), "paired-bootstrap", p, differing)


def _tested(value: float, error: float, method: str, p: float, differing: int) -> Difference:
    p = float(max(p, _by_signs(differing))) if value else 1.0
    return Difference(value, error, intervals.normal(value, error, method), p)


def _by_signs(differing: int) -> float:
    """Even if every unit that tells two models apart favours one, luck does that so often."""
    return min(1.0, 2.0 ** (1 - differing))


def _units_that_differ(a: Predictions, b: Predictions) -> int:
    is_ranked = a.is_ranked and b.is_ranked
    unequal = a.class_scores != b.class_scores if is_ranked else a.answers != b.answers
    differs = unequal.reshape(len(a), -1).any(axis=1)
    return int(np.count_nonzero(differs)) if a.groups is None else len(np.unique(a.groups[differs]))


def _from_own_intervals(metric: Metric, a: Predictions, b: Predictions, value: float) -> Interval:
    """Combine the two intervals as if they were independent (Zou and Donner 2008)."""
    first, second = metric.estimate(a), metric.estimate(b)
    assert isinstance(first, Estimate)
    assert isinstance(second, Estimate)
    below = np.hypot(first.value - first.low, second.high - second.value)
    above = np.hypot(first.high - first.value, second.value - second.low)
    return Interval(value - below, value + above, "sign-test")


def paired_error(metric: Metric, a: Predictions, b: Predictions) -> float:
    return intervals.spread(metric.replicates(a) - metric.replicates(b))


def _mcnemar(value: float, a: Predictions, b: Predictions) -> Difference:
    """Test the rows where just one is right, exactly. The interval is Agresti and Min's."""
    right_a, right_b = a.answers == a.truth, b.answers == b.truth
    only_a, only_b = int((right_a & ~right_b).sum()), int((right_b & ~right_a).sum())
    p = min(1.0, 2 * float(scipy.special.bdtr(min(only_a, only_b), only_a + only_b, 0.5)))
    rows = len(a) + 2
    error = float(np.sqrt(only_a + only_b + 1 - (only_a - only_b) ** 2 / rows) / rows)
    return Difference(value, error, intervals.normal((only_a - only_b) / rows, error, "mcnemar"), p)


def _delong_error(a: Predictions, b: Predictions, positive: int) -> float:
    if a.ranking(positive).rarer_class_rows < 2:
        return 0.0
    sides = zip(a.ranking(positive).placements(), b.ranking(positive).placements(), strict=True)
    return float(np.sqrt(sum((ours - theirs).var(ddof=1) / len(ours) for ours, theirs in sides)))


def holm(p: Sequence[float]) -> Floats:
    """Adjust p-values so that the chance of any false claim among them is the stated level."""
    order = np.argsort(p)
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(np.take(p, order) * np.arange(len(p), 0, -1))
    return adjusted.clip(max=1)
