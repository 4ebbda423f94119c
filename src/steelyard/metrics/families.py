"""The kinds of metric. Each knows how to measure itself and which interval suits it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from steelyard.arrays import Floats
from steelyard.metrics import intervals, ranking
from steelyard.metrics.intervals import Interval
from steelyard.metrics.labels import Confusion
from steelyard.metrics.predictions import Predictions
from steelyard.metrics.ranking import ThresholdCounts
from steelyard.metrics.weighted import mean, mean_where_defined
from steelyard.phrase import Phrase
from steelyard.results.values import Estimate, Undefined

# "ordered" is a multi-class task whose classes are whole numbers.
Scope = Literal["binary", "multiclass", "ordered", "regression"]


@dataclass(frozen=True, kw_only=True)
class Metric(ABC):
    name: str
    title: Phrase
    meaning: Phrase
    scopes: frozenset[Scope]
    higher_is_better: bool = True
    bounds: tuple[float, float] = (0, 1)
    undefined_when: Phrase = Phrase(  # noqa: RUF009
        "the rows hold only one class", "这些行只有一个类别"
    )

    @abstractmethod
    def measure(self, rows: Predictions, weights: Floats | None = None) -> Floats:
        """The figure under each set of weights; NaN where it is undefined."""

    @abstractmethod
    def interval(self, rows: Predictions, value: float, seed: int) -> Interval: ...

    @property
    def sign(self) -> int:
        return 1 if self.higher_is_better else -1

    def resample(self, rows: Predictions, seed: int) -> Floats:
        return intervals.resample_rows(lambda weights: self.measure(rows, weights), len(rows), seed)

    def estimate(self, rows: Predictions, seed: int) -> Estimate | Undefined:
        value = float(self.measure(rows))
        if not np.isfinite(value):
            return Undefined(self.undefined_when)
        low, high, method = self.interval(rows, value, seed)
        least, most = self.bounds
        return Estimate(
            value, float(min(max(low, least), value)), float(max(min(high, most), value)), method
        )


@dataclass(frozen=True, kw_only=True)
class LabelMetric(Metric):
    formula: Callable[[Confusion], Floats]
    # For a plain proportion: the number of rows it is a share of.
    share_of: Callable[[Confusion], float | None] | None = None

    def measure(self, rows: Predictions, weights: Floats | None = None) -> Floats:
        return self.formula(rows.confusion(weights))

    def interval(self, rows: Predictions, value: float, seed: int) -> Interval:
        if self.share_of and (total := self.share_of(rows.confusion())):
            return intervals.wilson(value, total)
        return intervals.percentile(self.formula(intervals.resample_cells(rows, seed)))


@dataclass(frozen=True, kw_only=True)
class RankingMetric(Metric):
    """With several classes: the mean, over those that occur, of each against the rest."""

    formula: Callable[[ThresholdCounts], Floats]

    def measure(self, rows: Predictions, weights: Floats | None = None) -> Floats:
        by_class = [self.formula(each.count(weights)) for each in rows.scored_rankings]
        return mean_where_defined(np.stack(by_class, axis=-1))

    def interval(self, rows: Predictions, value: float, seed: int) -> Interval:
        replicates = self.resample(rows, seed)
        if 0 < value < 1 and replicates.std() > 1e-12:
            return self.from_replicates(value, replicates)
        # Every resample of a perfect ranking is perfect too.
        counts = [each.count() for each in rows.scored_rankings]
        return intervals.wilson(value, sum(each.rarer_class_rows for each in counts))

    def from_replicates(self, value: float, replicates: Floats) -> Interval:
        return intervals.on_logit_scale(value, float(replicates.std()), "bootstrap-logit")


@dataclass(frozen=True, kw_only=True)
class AreaUnderRoc(RankingMetric):
    def interval(self, rows: Predictions, value: float, seed: int) -> Interval:
        if rows.positive is None:
            return super().interval(rows, value, seed)
        counts = rows.rankings[rows.positive].count()
        variance = ranking.delong_variance(counts)
        if 0 < value < 1 and variance > 0:
            return intervals.on_logit_scale(value, variance**0.5, "delong")
        return intervals.newcombe(value, counts.hits[-1], counts.false_alarms[-1])


@dataclass(frozen=True, kw_only=True)
class WidestGap(RankingMetric):
    def from_replicates(self, value: float, replicates: Floats) -> Interval:
        """A maximum over thresholds overshoots, and resamples overshoot it again."""
        # The arcsine steadies the spread as the gap nears 1.
        angles, angle = np.arcsin(replicates), np.arcsin(value)
        centre = angle - 1.5 * (angles.mean() - angle)
        ends = centre + 1.1 * intervals.Z * angles.std() * np.array([-1, 1])
        low, high = np.sin(np.clip(ends, 0, np.pi / 2))
        return Interval(low, high, "bootstrap-bias-corrected")


@dataclass(frozen=True, kw_only=True)
class LossMetric(Metric):
    loss: Callable[[Predictions], Floats]
    power: float = 1
    higher_is_better: bool = False
    bounds: tuple[float, float] = (0, np.inf)

    def measure(self, rows: Predictions, weights: Floats | None = None) -> Floats:
        return mean(self.loss(rows), weights) ** self.power

    def interval(self, rows: Predictions, value: float, seed: int) -> Interval:
        low, high, method = intervals.bootstrap_t(self.loss(rows), seed)
        return Interval(max(low, 0) ** self.power, high**self.power, method)


@dataclass(frozen=True, kw_only=True)
class AssociationMetric(Metric):
    formula: Callable[[Floats, Floats, Floats | None], Floats]
    bounds: tuple[float, float] = (-1, 1)

    def measure(self, rows: Predictions, weights: Floats | None = None) -> Floats:
        return self.formula(*rows.numbers, weights)

    def interval(self, rows: Predictions, value: float, seed: int) -> Interval:
        if value > 1 - 1e-12:
            # No resample of flawless rows has a flaw; bound the share of rows that might.
            return intervals.wilson(1, len(rows))
        return intervals.percentile(self.resample(rows, seed))


def lead_replicates(
    metric: Metric, ahead: Predictions, behind: Predictions, seed: int, resamples: int
) -> Floats:
    """How much better the first predictions are, on the same resampled rows."""

    def lead(weights: Floats) -> Floats:
        return metric.sign * (metric.measure(ahead, weights) - metric.measure(behind, weights))

    return intervals.resample_rows(lead, len(ahead), seed, resamples)
