"""The kinds of metric. Each knows how to measure itself and which interval suits it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from steelyard.core.arrays import Floats
from steelyard.core.messages import Phrase
from steelyard.core.tasks import Scope
from steelyard.core.values import Estimate, Undefined
from steelyard.metrics import intervals, ranking
from steelyard.metrics.intervals import Interval
from steelyard.metrics.labels import Confusion
from steelyard.metrics.predictions import Predictions
from steelyard.metrics.ranking import Ranking, ThresholdCounts
from steelyard.metrics.weighting import Weighting, Z, mean_where_defined

# "ordered" is a multi-class task whose classes lie on a scale.

_FEWEST_ERRING_GROUPS = 3

_ONE_CLASS = Phrase("the rows hold only one class", "这些行只有一个类别")
_NO_LABELS = Phrase(
    "there are scores but no predicted labels; give --pred or --threshold",
    "只有得分而没有预测的类别；请给出 --pred 或 --threshold",
)
_NO_SCORES = Phrase(
    "hard labels do not rank the rows; give --score or --proba",
    "仅凭类别无法给各行排序；请给出 --score 或 --proba",
)
_NO_PROBABILITIES = Phrase("it needs probabilities; give --proba", "需要概率；请给出 --proba")


@dataclass(frozen=True, kw_only=True)
class Measure:
    """What the table says of every metric."""

    name: str
    title: Phrase
    meaning: Phrase
    higher_is_better: bool = True
    bounds: tuple[float, float] = (0, 1)
    undefined_when: Phrase = _ONE_CLASS


@dataclass(frozen=True, kw_only=True)
class Metric(Measure, ABC):
    """A measure of predictions against the truth."""

    scopes: frozenset[Scope]
    # One of the micro, macro and weighted averages, which reports set out in a grid of their own.
    is_average: bool = False
    # How much wider than the bootstrap's own the spread must be taken.
    allowance: float = 1

    @abstractmethod
    def measure(self, rows: Predictions) -> float:
        """NaN where it is undefined."""

    @abstractmethod
    def replicates(self, rows: Predictions) -> Floats:
        """The figure under each of the rows' resamples."""

    @abstractmethod
    def interval(self, rows: Predictions, value: float) -> Interval: ...

    def lacks(self, rows: Predictions) -> Phrase | None:
        """What it needs that these predictions do not have."""
        return _NO_LABELS if rows.predicted is None else None

    @property
    def sign(self) -> int:
        return 1 if self.higher_is_better else -1

    def estimate(self, rows: Predictions) -> Estimate | Undefined:
        if reason := self.lacks(rows):
            return Undefined(reason)
        value = self.measure(rows)
        if not np.isfinite(value):
            return Undefined(self.undefined_when)
        return self.interval(rows, value).around(value, self.bounds)


def _flawless(rows: Predictions) -> Interval:
    """No resample of flawless rows has a flaw, so this bounds the share of rows that might."""
    return intervals.wilson(1, rows.resamples.units)


@dataclass(frozen=True, kw_only=True)
class LabelMetric(Metric):
    formula: Callable[[Confusion], Floats]
    # For a plain proportion: the number of rows that it is a share of.
    share_of: Callable[[Confusion], float | None] | None = None

    def measure(self, rows: Predictions) -> float:
        return float(self.formula(rows.confusion))

    def replicates(self, rows: Predictions) -> Floats:
        return self.formula(rows.confusion_under(rows.resamples))

    def interval(self, rows: Predictions, value: float) -> Interval:
        if rows.is_plain and self.share_of and (total := self.share_of(rows.confusion)):
            return intervals.wilson(value, total)
        stretch = 1 if rows.is_plain else rows.resamples.stretch
        found = intervals.percentile(self.formula(rows.resampled_confusion), stretch)
        # The prior is of single rows: it lacks the weight of a whole group, or of a second class.
        erring = (
            0 if rows.groups is None else len(np.unique(rows.groups[rows.truth != rows.answers]))
        )
        if (rows.groups is not None and erring < _FEWEST_ERRING_GROUPS) or found.low > 1 - 1e-12:
            return found._replace(low=min(found.low, value - 1 + _flawless(rows).low))
        return found


@dataclass(frozen=True, kw_only=True)
class RankingMetric(Metric):
    """With several classes: the mean, over those that occur, of each against the rest."""

    formula: Callable[[ThresholdCounts], Floats]
    # Whether each class's rows are weighted to count equally, as in Hand and Till's AUC.
    balanced: bool = False

    def lacks(self, rows: Predictions) -> Phrase | None:
        return None if rows.is_ranked else _NO_SCORES

    def measure(self, rows: Predictions) -> float:
        rows = rows.balanced if self.balanced else rows
        by_class = [self.formula(each.counts) for each in rows.scored_rankings]
        return float(mean_where_defined(np.array(by_class)))

    def replicates(self, rows: Predictions) -> Floats:
        rows = rows.balanced if self.balanced else rows

        def of_class(ranked: Ranking) -> Floats:
            # The resamples use fewer thresholds; what that costs the point value is added back.
            lost = self.formula(ranked.counts) - self.formula(ranked.counts.take(ranked.coarse))
            return self.formula(ranked.resampled(rows.resamples)) + lost

        return mean_where_defined(np.stack([of_class(each) for each in rows.scored_rankings], -1))

    def interval(self, rows: Predictions, value: float) -> Interval:
        replicates = intervals.defined(self.replicates(rows))
        if 0 < value < 1 and intervals.spread(replicates) > 1e-12:
            return self.from_replicates(value, replicates, rows.resamples.stretch)
        # Every resample of a perfect ranking is perfect too.
        rarer = sum(each.rarer_class_rows for each in rows.scored_rankings)
        return intervals.wilson(value, min(rarer or len(rows), rows.resamples.units))

    def from_replicates(self, value: float, replicates: Floats, stretch: float) -> Interval:
        return intervals.on_logit_scale(value, stretch * replicates.std(), "bootstrap-logit")


@dataclass(frozen=True, kw_only=True)
class AreaUnderRoc(RankingMetric):
    on_logit_scale: bool = True

    def interval(self, rows: Predictions, value: float) -> Interval:
        if rows.positive is None or not rows.is_plain:
            return super().interval(rows, value)
        counts = rows.ranking(rows.positive).counts
        error = ranking.delong_variance(counts) ** 0.5
        if not (0 < value < 1 and error > 0):
            return intervals.newcombe(value, counts.hits[-1], counts.false_alarms[-1])
        if self.on_logit_scale:
            return intervals.on_logit_scale(value, error, "delong")
        return intervals.normal(value, error, "delong-plain")


@dataclass(frozen=True, kw_only=True)
class WidestGap(RankingMetric):
    # The bootstrap is not consistent for a maximum: it sees only part of the bias, and too little
    # spread. benchmarks/intervals.py checks these two allowances.
    allowance: float = 1.15
    bias_allowance: float = 1.5

    def from_replicates(self, value: float, replicates: Floats, stretch: float) -> Interval:
        """A maximum over thresholds overshoots, and resamples overshoot it again."""
        # The arcsine steadies the spread as the gap nears 1.
        angles, angle = np.arcsin(replicates.clip(0, 1)), np.arcsin(value)
        centre = angle - self.bias_allowance * (angles.mean() - angle)
        ends = centre + self.allowance * stretch * Z * angles.std() * np.array([-1, 1])
        low, high = np.sin(np.clip(ends, 0, np.pi / 2))
        return Interval(low, high, "bootstrap-bias-corrected")


@dataclass(frozen=True, kw_only=True)
class LossMetric(Metric):
    loss: Callable[[Predictions], Floats]
    power: float = 1
    of_probabilities: bool = False
    higher_is_better: bool = False
    bounds: tuple[float, float] = (0, np.inf)

    def lacks(self, rows: Predictions) -> Phrase | None:
        if self.of_probabilities:
            return _NO_PROBABILITIES if rows.proba is None else None
        return super().lacks(rows)

    def measure(self, rows: Predictions) -> float:
        return float(rows.weighting.mean(self.loss(rows)) ** self.power)

    def replicates(self, rows: Predictions) -> Floats:
        return rows.resamples.mean(self.loss(rows)) ** self.power

    def interval(self, rows: Predictions, value: float) -> Interval:
        if value < 1e-12 and rows.classes:
            # Any row that might be a miss is taken to cost 1.
            return Interval(0, 1 - _flawless(rows).low, "wilson")
        centre = value ** (1 / self.power)
        low, high, method = intervals.bootstrap_t(self.loss(rows), centre, rows.resamples)
        return Interval(max(low, 0) ** self.power, max(high, 0) ** self.power, method)


@dataclass(frozen=True, kw_only=True)
class AssociationMetric(Metric):
    formula: Callable[[Floats, Floats, Weighting], Floats]
    bounds: tuple[float, float] = (-1, 1)

    def measure(self, rows: Predictions) -> float:
        return float(self.formula(*rows.numbers, rows.weighting))

    def replicates(self, rows: Predictions) -> Floats:
        return self.formula(*rows.numbers, rows.resamples)

    def interval(self, rows: Predictions, value: float) -> Interval:
        if value > 1 - 1e-12:
            return _flawless(rows)
        return intervals.percentile(self.replicates(rows), rows.resamples.stretch)
