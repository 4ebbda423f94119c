"""ROC, precision-recall, KS, gains and thresholds, all from one sorted pass of counts."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from steelyard.core.arrays import Bools, Floats, Ints
from steelyard.metrics.weighting import Resamples, ratio

# More thresholds follow a curve more closely, and each is counted in every resample.
_MOST_BUCKETS_RESAMPLED = 400
# The shares of the rows in the table of gains, and the steps in the table of thresholds.
TOP_SHARES = np.array([0.01, 0.05, *np.arange(1, 11) / 10])
TWENTIETHS = np.arange(19, 0, -1) / 20

Area: TypeAlias = Callable[["ThresholdCounts"], Floats]
# Scores each threshold from the hits and false alarms there, and the totals of both.
Objective: TypeAlias = Callable[[Floats, Floats, float, float], Floats]


@dataclass(frozen=True)
class ThresholdCounts:
    """The positives and negatives at or above each threshold, from the highest down to all."""

    hits: Floats
    false_alarms: Floats

    @classmethod
    def of_buckets(cls, sums: Floats) -> "ThresholdCounts":
        """Count from the weight that has each key of `Ranking.buckets`."""
        return cls(sums[..., 1::2].cumsum(axis=-1), sums[..., ::2].cumsum(axis=-1))

    @property
    def positives(self) -> Floats:
        """The positives that each threshold is the first to admit."""
        return np.diff(self.hits, prepend=0)

    @property
    def negatives(self) -> Floats:
        return np.diff(self.false_alarms, prepend=0)

    @property
    def recall(self) -> Floats:
        return ratio(self.hits, self.hits[..., -1:])

    @property
    def false_alarm_rate(self) -> Floats:
        return ratio(self.false_alarms, self.false_alarms[..., -1:])

    @property
    def precision(self) -> Floats:
        return ratio(self.hits, self.hits + self.false_alarms, otherwise=1)

    def take(self, places: np.ndarray) -> "ThresholdCounts":
        return ThresholdCounts(self.hits[..., places], self.false_alarms[..., places])


class _Sorted:
    """One class's scores in rising order. Without weights, sorting the values alone is enough."""

    def __init__(self, scores: Floats, weights: Floats | None) -> None:
        self.from_here_up = None
        if weights is None:
            self.scores = np.sort(scores)
        else:
            order = np.argsort(scores)
            self.scores = scores[order]
            self.from_here_up = np.r_[weights[order][::-1].cumsum()[::-1], 0]

    def at_or_above(self, thresholds: Floats) -> Floats:
        below = np.searchsorted(self.scores, thresholds)
        if self.from_here_up is None:
            return (len(self.scores) - below).astype(np.float64)
        return self.from_here_up[below]

    def share_below(self, scores: Floats) -> Floats:
        """Return the unweighted share of the rows below each score. A tie counts as half."""
        below, through = self.scores.searchsorted(scores), self.scores.searchsorted(scores, "right")
        return (below + through) / (2 * len(self.scores))


class Ranking:
    """Rows sorted once by their score. A score at or above a threshold is positive."""

    def __init__(self, is_positive: Bools, scores: Floats, weights: Floats | None = None) -> None:
        self.is_positive, self.scores = is_positive, scores
        self._positives, self._negatives = (
            _Sorted(scores[own], None if weights is None else weights[own])
            for own in (is_positive, ~is_positive)
        )
        self._resampled: tuple[Resamples, ThresholdCounts] | None = None

    @property
    def rarer_class_rows(self) -> int:
        return min(len(self._positives.scores), len(self._negatives.scores))

    def at(self, thresholds: Floats) -> ThresholdCounts:
        rising = thresholds[::-1]  # searching is far quicker in this order
        sides = (self._positives, self._negatives)
        return ThresholdCounts(*(side.at_or_above(rising)[::-1] for side in sides))

    @cached_property
    def thresholds(self) -> Floats:
        """The thresholds at which a curve turns. Within a run of negatives none does."""
        positives, negatives = self._positives.scores, self._negatives.scores
        just_above = np.searchsorted(negatives, positives, "right")
        ends_of_runs = negatives[just_above[just_above < len(negatives)]]
        merged = np.sort(np.r_[positives, negatives[:1], ends_of_runs])[::-1]
        return merged[np.r_[True, merged[1:] != merged[:-1]]]

    @cached_property
    def counts(self) -> ThresholdCounts:
        return self.at(self.thresholds)

    def area(self, formula: Area) -> Floats:
        return formula(self.counts)

    def twentieths(self) -> Floats:
        """Return the scores that flag each twentieth of the rows."""
        return np.quantile(self.scores, TWENTIETHS, method="higher")

    def midway_below(self, threshold: float) -> float:
        """Return an equivalent threshold that leaves the same margin on both sides."""
        lower = self.scores[self.scores < threshold]
        return (threshold + float(lower.max())) / 2 if len(lower) else threshold

    @cached_property
    def coarse(self) -> np.ndarray:
        """The places of enough thresholds to show how the curves vary between samples."""
        count = len(self.thresholds)
        if count <= _MOST_BUCKETS_RESAMPLED or not self.rarer_class_rows:
            return np.arange(count) if self.rarer_class_rows else np.array([count - 1])
        # The last term crowds them where the classes mix, which is where the curves are unsure.
        mixing = np.cumsum(self.counts.negatives > 0)
        travelled = self.counts.recall + self.counts.false_alarm_rate + 2 * mixing / mixing[-1]
        places = np.searchsorted(travelled, np.linspace(0, 4, _MOST_BUCKETS_RESAMPLED))
        return np.union1d(places.clip(max=count - 1), [count - 1])

    def buckets(self, is_positive: Bools, scores: Floats) -> tuple[Ints, int]:
        """Return (keys, size). A row's key tells its class and its first coarse threshold."""
        rising = self.thresholds[self.coarse][::-1]
        bucket = len(rising) - np.searchsorted(rising, scores, "right")
        return 2 * bucket + is_positive, 2 * len(rising)

    def replicates(self, formula: Area, resamples: Resamples) -> Floats:
        """Return the area under every resample, with no further sorting."""
        if self._resampled is None or self._resampled[0] is not resamples:
            sums = resamples.sum_by(*self.buckets(self.is_positive, self.scores))
            self._resampled = resamples, ThresholdCounts.of_buckets(sums)
        return self._corrected(formula, self.counts.take(self.coarse), self._resampled[1])

    def _corrected(self, formula: Area, coarse: ThresholdCounts, drawn: ThresholdCounts) -> Floats:
        """The resamples use fewer thresholds; what that costs the point value is added back."""
        return formula(drawn) + (self.area(formula) - formula(coarse))

    def placements(self) -> tuple[Floats, Floats]:
        """Return, for each positive and each negative, the share of its pairs that are in order."""
        return (
            self._negatives.share_below(self.scores[self.is_positive]),
            1 - self._positives.share_below(self.scores[~self.is_positive]),
        )


def roc_auc(counts: ThresholdCounts) -> Floats:
    """Return the share of (positive, negative) pairs in the right order; a tie counts as half."""
    ordered = (counts.negatives * (counts.hits - counts.positives / 2)).sum(axis=-1)
    return ratio(ordered, counts.hits[..., -1] * counts.false_alarms[..., -1])


def average_precision(counts: ThresholdCounts) -> Floats:
    """Return the step sum under the precision-recall curve. Trapezoids would flatter it."""
    return ratio((counts.positives * counts.precision).sum(axis=-1), counts.hits[..., -1])


def ks(counts: ThresholdCounts) -> Floats:
    """Return the widest gap between the two classes' score distributions."""
    return np.abs(counts.recall - counts.false_alarm_rate).max(axis=-1)


def gains(counts: ThresholdCounts, shares: Floats) -> Floats:
    """Return the share of all positives among the top shares of rows. Tied rows count pro rata."""
    flagged = counts.hits + counts.false_alarms
    return np.interp(shares, np.r_[0, flagged / flagged[-1]], np.r_[0, counts.recall])


def delong_variance(counts: ThresholdCounts) -> float:
    """Return the AUC's variance (DeLong et al. 1988), from each row's share of right pairs."""
    positives, negatives = counts.hits[-1], counts.false_alarms[-1]
    if min(positives, negatives) < 2:
        return 0.0
    area = roc_auc(counts)
    of_positive = 1 - (counts.false_alarms - counts.negatives / 2) / negatives
    of_negative = (counts.hits - counts.positives / 2) / positives
    return float(
        (counts.positives * (of_positive - area) ** 2).sum() / (positives * (positives - 1))
        + (counts.negatives * (of_negative - area) ** 2).sum() / (negatives * (negatives - 1))
    )
