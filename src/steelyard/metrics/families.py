"""The kinds of metric. Each knows how to measure itself and which interval suits it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from steelyard.core.arrays import Floats
from steelyard.core.messages import Phrase, remedy
from steelyard.core.tasks import Scope
from steelyard.core.values import Estimate, Undefined
from steelyard.metrics import intervals, ranking
from steelyard.metrics.association import Moments
from steelyard.metrics.intervals import Interval
from steelyard.metrics.labels import Confusion
from steelyard.metrics.predictions import Predictions, RowValue, Sample
from steelyard.metrics.weighting import Z, mean_where_defined

# With errors in fewer groups, resamples so often miss them all that the interval is too narrow.
_FEWEST_ERRING_GROUPS = 3
_FEWEST_CLASS_ROWS = 5

_ONE_CLASS = Phrase("the rows hold only one class", "这些行只有一个类别")
ONE_CATEGORY = Phrase("only one category was used", "只用到了一个类别")
_CONSTANT = Phrase("one of the two series never varies", "其中一组数值没有变化")
_NO_LABELS = Phrase(
    f"there are scores but no predicted labels; give {remedy('pred')} or {remedy('threshold')}",
    f"只有得分而没有预测的类别；请给出 {remedy('pred')} 或 {remedy('threshold')}",
)
_NO_SCORES = Phrase(
    f"hard labels do not rank the rows; give {remedy('score')} or {remedy('proba')}",
    f"仅凭类别无法给各行排序；请给出 {remedy('score')} 或 {remedy('proba')}",
)
_NO_PROBABILITIES = Phrase(
    f"it needs probabilities; give {remedy('proba')}", f"需要概率；请给出 {remedy('proba')}"
)


@dataclass(frozen=True, kw_only=True)
class Measure:
    """What the table says of every metric."""

    name: str
    title: Phrase
    meaning: Phrase
    higher_is_better: bool = True
    bounds: tuple[float, float] = (0, 1)
    undefined_when: Phrase = _ONE_CLASS

    @property
    def sign(self) -> int:
        return 1 if self.higher_is_better else -1


@dataclass(frozen=True, kw_only=True)
class Metric(Measure, ABC):
    """A measure of predictions against the truth."""

    scopes: frozenset[Scope] = frozenset({"binary", "multiclass", "ordered"})
    # One of the micro, macro and weighted averages, which reports set out in a grid of their own.
    is_average: bool = False
    # How much wider than the bootstrap's own the spread must be taken.
    allowance: float = 1

    @abstractmethod
    def measure(self, rows: Sample) -> float:
        """Return the metric's value, or NaN where it is undefined."""

    @abstractmethod
    def replicates(self, rows: Sample) -> Floats:
        """Return the value under each of the rows' resamples."""

    def lacks(self, rows: Predictions) -> Phrase | None:
        """Return what it needs that these predictions do not have."""
        return _NO_LABELS if rows.predicted is None else None

    def estimate(self, rows: Sample) -> Estimate | Undefined:
        if reason := self.lacks(rows.form):
            return Undefined(reason)
        value = self.measure(rows)
        if not np.isfinite(value):
            return Undefined(self.undefined_when)
        return self.interval(rows, value).inside(value, self.bounds, rows.form.widening)

    def interval(self, rows: Sample, value: float) -> Interval:
        """Return the interval that suits the metric or, where rows are not held, the blocks'."""
        if isinstance(rows, Predictions):
            return self._interval_of_rows(rows, value)
        if value > 1 - 1e-12:
            # With no miss in any resample, it is the rarest class that limits what is known.
            rarest = rows.class_rows[rows.class_rows > 0].min(initial=len(rows))
            by_group = rows.group_count if rows.form.task.is_exclusive else None
            return intervals.wilson(1, by_group or rarest)
        widened = value + self.allowance * (self.replicates(rows) - value)
        return intervals.of_blocks(widened, rows.resamples)

    def _interval_of_rows(self, rows: Predictions, value: float) -> Interval:
        if value > 1 - 1e-12:
            return _flawless(rows)
        return intervals.percentile(
            self.replicates(rows), rows.resamples.stretch, bounds=self.bounds
        )


def _flawless(rows: Sample) -> Interval:
    """No resample of flawless rows has a flaw, so this bounds the share of rows that might."""
    return intervals.wilson(1, rows.resamples.units if isinstance(rows, Predictions) else len(rows))


@dataclass(frozen=True, kw_only=True)
class LabelMetric(Metric):
    formula: Callable[[Confusion], Floats]
    pooled: Callable[[Confusion], Floats] | None = None  # of a macro average, its micro average
    # For a plain proportion: the number of rows that it is a share of.
    share_of: Callable[[Confusion], float | None] | None = None

    def measure(self, rows: Sample) -> float:
        return float(self.formula(rows.confusion))

    def replicates(self, rows: Sample) -> Floats:
        return self.formula(rows.confusion_under(rows.resamples))

    def interval(self, rows: Sample, value: float) -> Interval:
        if rows.form.is_plain and self.share_of and (total := self.share_of(rows.confusion)):
            return intervals.wilson(value, total)
        return super().interval(rows, value)

    def _interval_of_rows(self, rows: Predictions, value: float) -> Interval:
        stretch = 1 if rows.is_plain else rows.resamples.stretch
        found = intervals.percentile(self.formula(rows.resampled_confusion), stretch)
        if self.pooled:
            # A class of a row or two scores nothing at one miss, which drags a mean over classes
            # down. As far as the rows are of such classes, it may be as high as the pooled figure.
            actual, sums = rows.class_rows, rows.resampled_confusion
            share = actual[actual < _FEWEST_CLASS_ROWS].sum() / max(actual.sum(), 1)
            high = intervals.percentile(self.pooled(sums), stretch).high if share else found.high
            found = found._replace(high=found.high + share * max(high - found.high, 0))
        # The prior is of single rows: it lacks the weight of a whole group, or of a second class.
        few_erring = rows.groups is not None and (
            len(np.unique(rows.groups[rows.task.errors(rows.truth, rows.answers) > 0]))
            < _FEWEST_ERRING_GROUPS
        )
        if few_erring or found.low > 1 - 1e-12:
            return found._replace(low=min(found.low, value - 1 + _flawless(rows).low))
        return found


@dataclass(frozen=True, kw_only=True)
class RankingMetric(Metric):
    """With several classes it is the mean, over those that occur, of each against the rest."""

    formula: ranking.Area
    # Whether each class's rows are weighted to count equally, as in Hand and Till's AUC.
    balanced: bool = False

    def lacks(self, rows: Predictions) -> Phrase | None:
        return None if rows.is_ranked else _NO_SCORES

    def measure(self, rows: Sample) -> float:
        rows = rows.balanced if self.balanced else rows
        areas = [rows.ranking(label).area(self.formula) for label in rows.scored_classes]
        return float(mean_where_defined(np.array(areas)))

    def replicates(self, rows: Sample) -> Floats:
        rows = rows.balanced if self.balanced else rows
        rankings = map(rows.ranking, rows.scored_classes)
        areas = [ranking.replicates(self.formula, rows.resamples) for ranking in rankings]
        return mean_where_defined(np.stack(areas, -1))

    def _interval_of_rows(self, rows: Predictions, value: float) -> Interval:
        replicates = intervals.defined(self.replicates(rows))
        if 0 < value < 1 and intervals.spread(replicates) > 1e-12:
            return self.from_replicates(value, replicates, rows.resamples.stretch)
        # Every resample of a perfect ranking is perfect too.
        rarer = sum(rows.ranking(label).rarer_class_rows for label in rows.scored_classes)
        return intervals.wilson(value, min(rarer or len(rows), rows.resamples.units))

    def from_replicates(self, value: float, replicates: Floats, stretch: float) -> Interval:
        return intervals.on_logit_scale(value, stretch * replicates.std(), "bootstrap-logit")


@dataclass(frozen=True, kw_only=True)
class AreaUnderRoc(RankingMetric):
    on_logit_scale: bool = True

    def _interval_of_rows(self, rows: Predictions, value: float) -> Interval:
        if rows.task.positive is None or not rows.is_plain:
            return super()._interval_of_rows(rows, value)
        ranked = rows.ranking(rows.task.positive)
        counts = ranked.counts
        error = ranked.delong_variance**0.5
        if not (0 < value < 1 and error > 0):
            return intervals.newcombe(value, counts.hits[-1], counts.false_alarms[-1])
        if self.on_logit_scale:
            return intervals.on_logit_scale(value, error, "delong-logit")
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
    loss: RowValue
    power: float = 1
    of_probabilities: bool = False
    higher_is_better: bool = False
    bounds: tuple[float, float] = (0, np.inf)

    def lacks(self, rows: Predictions) -> Phrase | None:
        if self.of_probabilities:
            return _NO_PROBABILITIES if rows.proba is None else None
        return super().lacks(rows)

    def measure(self, rows: Sample) -> float:
        return float(rows.weighting.mean(rows.unit_means(self.loss)) ** self.power)

    def replicates(self, rows: Sample) -> Floats:
        return rows.resamples.mean(rows.unit_means(self.loss)) ** self.power

    def interval(self, rows: Sample, value: float) -> Interval:
        if value < 1e-12 and rows.form.task.classes:
            # Any row that might be a miss is taken to cost 1.
            return Interval(0, 1 - _flawless(rows).low, "wilson")
        losses = rows.unit_means(self.loss)
        centre = value ** (1 / self.power)
        low, high, method = intervals.bootstrap_t(losses, centre, rows.resamples)
        # One huge loss can throw that low end past zero, far below any resample's mean.
        means = rows.resamples.mean(losses)
        stretch = rows.resamples.stretch
        low = max(low, intervals.percentile(means, stretch, bounds=self.bounds).low)
        return Interval(max(low, 0) ** self.power, max(high, 0) ** self.power, method)


@dataclass(frozen=True, kw_only=True)
class AssociationMetric(Metric):
    formula: Callable[[Moments], Floats]
    of_ranks: bool = False
    scopes: frozenset[Scope] = frozenset({"regression"})
    undefined_when: Phrase = _CONSTANT
    bounds: tuple[float, float] = (-1, 1)

    def measure(self, rows: Sample) -> float:
        return float(self.formula(rows.moments(rows.weighting, of_ranks=self.of_ranks)))

    def replicates(self, rows: Sample) -> Floats:
        return self.formula(rows.moments(rows.resamples, of_ranks=self.of_ranks))
