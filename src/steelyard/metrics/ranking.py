"""ROC, precision-recall, KS and thresholds, all from one sorted pass of counts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from steelyard.arrays import Bools, Floats, Ints
from steelyard.metrics.weighted import ratio, sum_by


@dataclass(frozen=True)
class ThresholdCounts:
    """The positives and negatives in each bucket of scores, from the highest score down."""

    positives: Floats
    negatives: Floats

    @cached_property
    def hits(self) -> Floats:
        return self.positives.cumsum(axis=-1)

    @cached_property
    def false_alarms(self) -> Floats:
        return self.negatives.cumsum(axis=-1)

    @property
    def recall(self) -> Floats:
        return ratio(self.hits, self.hits[..., -1:])

    @property
    def false_alarm_rate(self) -> Floats:
        return ratio(self.false_alarms, self.false_alarms[..., -1:])

    @property
    def precision(self) -> Floats:
        return ratio(self.hits, self.hits + self.false_alarms, otherwise=1)

    @property
    def rarer_class_rows(self) -> float:
        return float(min(self.hits[-1], self.false_alarms[-1]))


@dataclass(frozen=True)
class Ranking:
    """Rows sorted once into buckets, so that counting them under new weights needs no sort.

    Tied rows share a bucket. So does a run of negatives, since no curve turns within one.
    """

    slots: Ints  # per row: twice its bucket, plus one for a positive
    lowest: Floats  # per bucket: the threshold that just admits it
    highest: Floats

    @classmethod
    def sort(cls, is_positive: Bools, scores: Floats) -> "Ranking":
        negated, tie = np.unique(-scores, return_inverse=True)
        has_positive = np.bincount(tie[is_positive], minlength=len(negated)) > 0
        opens = np.r_[True, has_positive[1:] | has_positive[:-1]]
        closes = np.r_[opens[1:], True]
        bucket = np.cumsum(opens) - 1
        return cls(2 * bucket[tie] + is_positive, -negated[closes], -negated[opens])

    def count(self, weights: Floats | None = None) -> ThresholdCounts:
        counts = sum_by(self.slots, 2 * len(self.lowest), weights)
        return ThresholdCounts(counts[..., 1::2], counts[..., ::2])

    def resample(self, resamples: int, rng: np.random.Generator) -> ThresholdCounts:
        """A Bayesian bootstrap: the sum of a bucket's exponential weights is one gamma draw."""
        counts, shape = self.count(), (resamples, len(self.lowest))
        return ThresholdCounts(
            rng.gamma(counts.positives, size=shape), rng.gamma(counts.negatives, size=shape)
        )

    @property
    def cuts(self) -> Floats:
        """Per bucket: the threshold midway between it and the next."""
        return (self.lowest + np.r_[self.highest[1:], self.lowest[-1]]) / 2


def roc_auc(counts: ThresholdCounts) -> Floats:
    """The share of (positive, negative) pairs in the right order; a tie counts as half."""
    ordered = (counts.negatives * (counts.hits - counts.positives / 2)).sum(axis=-1)
    return ratio(ordered, counts.hits[..., -1] * counts.false_alarms[..., -1])


def average_precision(counts: ThresholdCounts) -> Floats:
    """The step sum under the precision-recall curve. Trapezoids would flatter it."""
    return ratio((counts.positives * counts.precision).sum(axis=-1), counts.hits[..., -1])


def ks(counts: ThresholdCounts) -> Floats:
    """The widest gap between the two classes' score distributions."""
    return np.abs(counts.recall - counts.false_alarm_rate).max(axis=-1)


def delong_variance(counts: ThresholdCounts) -> float:
    """The variance of the AUC (DeLong et al. 1988), from each row's share of right pairs."""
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
