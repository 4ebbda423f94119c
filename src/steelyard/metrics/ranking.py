"""ROC, precision-recall, KS, gains and thresholds, all from one sorted pass of counts."""

from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from steelyard.core.arrays import Bools, Floats, Ints
from steelyard.metrics.searching import below_and_through, places_among, run_starts
from steelyard.metrics.weighting import Resamples, ratio

# More thresholds follow a curve more closely, and each is counted in every resample.
_MOST_BUCKETS_RESAMPLED = 400
# The thresholds that are worked on at once, so that the arrays in between stay in the cache.
_STRETCH = 32_768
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
    _: KW_ONLY
    # Of a stretch of longer counts: the hits and false alarms just before it, and at the very end.
    before: tuple[float, float] = (0, 0)
    ends: tuple[Floats, Floats] | None = None

    @classmethod
    def of_buckets(cls, sums: Floats) -> "ThresholdCounts":
        """Count from the weight that has each key of `Ranking.buckets`."""
        return cls(sums[..., 1::2].cumsum(axis=-1), sums[..., ::2].cumsum(axis=-1))

    def stretches(self) -> Iterator["ThresholdCounts"]:
        """Yield the counts in pieces, whose rates and steps are those of the whole."""
        if self.hits.ndim > 1 or len(self.hits) <= _STRETCH:
            yield self
            return
        for start in range(0, len(self.hits), _STRETCH):
            own = slice(start, start + _STRETCH)
            before = (self.hits[start - 1], self.false_alarms[start - 1]) if start else (0, 0)
            hits, alarms = self.hits[own], self.false_alarms[own]
            yield ThresholdCounts(hits, alarms, before=before, ends=self.totals)

    @property
    def totals(self) -> tuple[Floats, Floats]:
        """All the positives and all the negatives, each with a last axis of length 1."""
        return self.ends or (self.hits[..., -1:], self.false_alarms[..., -1:])

    @property
    def positives(self) -> Floats:
        """The positives that each threshold is the first to admit."""
        return steps(self.hits, self.before[0])

    @property
    def negatives(self) -> Floats:
        return steps(self.false_alarms, self.before[1])

    @property
    def recall(self) -> Floats:
        return ratio(self.hits, self.totals[0])

    @property
    def false_alarm_rate(self) -> Floats:
        return ratio(self.false_alarms, self.totals[1])

    @property
    def precision(self) -> Floats:
        return ratio(self.hits, self.hits + self.false_alarms, otherwise=1)

    @property
    def gaps(self) -> Floats:
        """How far apart the two classes' score distributions are."""
        return np.abs(self.recall - self.false_alarm_rate)

    def take(self, places: np.ndarray) -> "ThresholdCounts":
        return ThresholdCounts(self.hits[..., places], self.false_alarms[..., places])


def steps(values: Floats, before: float) -> Floats:
    """Return `np.diff(values, prepend=before)`, without its copy of the values."""
    found = np.empty_like(values)
    found[..., :1] = values[..., :1] - before
    np.subtract(values[..., 1:], values[..., :-1], out=found[..., 1:])
    return found


class _Sorted:
    """One class's scores in rising order. Without weights, sorting the values alone is enough."""

    def __init__(self, is_own: Bools, scores: Floats, weights: Floats | None) -> None:
        # Unlike indexing by a mask, `compress` has no branch to mispredict.
        self.scores = scores.compress(is_own)
        self._from_here_up = None
        if weights is None:
            self.scores.sort()
        else:
            order = np.argsort(self.scores)
            self.scores = self.scores[order]
            self._from_here_up = np.r_[weights.compress(is_own)[order][::-1].cumsum()[::-1], 0]

    def at_or_above(self, thresholds: Floats) -> Floats:
        return self.without_lowest(np.searchsorted(self.scores, thresholds))

    def without_lowest(self, rows: Ints) -> Floats:
        if self._from_here_up is None:
            return np.subtract(len(self.scores), rows, dtype=np.float64)
        return self._from_here_up[rows]

    def share_below(self, scores: Floats) -> Floats:
        """Return the unweighted share of the rows below each score. A tie counts as half."""
        below, through = self.scores.searchsorted(scores), self.scores.searchsorted(scores, "right")
        return (below + through) / (2 * len(self.scores))


class Ranking:
    """Rows sorted once by their score. A score at or above a threshold is positive."""

    def __init__(self, is_positive: Bools, scores: Floats, weights: Floats | None = None) -> None:
        self.is_positive = is_positive
        self.scores = scores
        self._positives = _Sorted(is_positive, scores, weights)
        self._negatives = _Sorted(~is_positive, scores, weights)
        self.areas: dict[Area, Floats] = {}
        self._resampled: tuple[Resamples, ThresholdCounts] | None = None

    @property
    def rarer_class_rows(self) -> int:
        return min(len(self._positives.scores), len(self._negatives.scores))

    def at(self, thresholds: Floats) -> ThresholdCounts:
        rising = thresholds[::-1]  # searching is far quicker in this order
        sides = (self._positives, self._negatives)
        return ThresholdCounts(*(side.at_or_above(rising)[::-1] for side in sides))

    @property
    def thresholds(self) -> Floats:
        """The thresholds at which a curve turns. Within a run of negatives none does."""
        return self._curve[0]

    @property
    def counts(self) -> ThresholdCounts:
        return self._curve[1]

    @cached_property
    def _curve(self) -> tuple[Floats, ThresholdCounts]:
        room = min(len(self.scores), 2 * len(self._positives.scores) + 1)
        (thresholds, hits, alarms) = np.empty((3, room))
        done = 0
        for rising, positives, negatives in _turns(self._positives.scores, self._negatives.scores):
            own = slice(done, done + len(rising))
            done = done + len(rising)
            thresholds[own] = rising[::-1]
            hits[own] = self._positives.without_lowest(positives)[::-1]
            alarms[own] = self._negatives.without_lowest(negatives)[::-1]
        return thresholds[:done], ThresholdCounts(hits[:done], alarms[:done])

    def area(self, formula: Area) -> Floats:
        if formula not in self.areas:
            self.areas[formula] = formula(self.counts)
        return self.areas[formula]

    @cached_property
    def delong_variance(self) -> float:
        return _delong_variance(self.counts, self.area(roc_auc))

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
        runs = sum(np.count_nonzero(stretch.negatives > 0) for stretch in self.counts.stretches())
        marks = np.linspace(0, 4, _MOST_BUCKETS_RESAMPLED)
        passed = 0
        places = np.zeros(len(marks), dtype=np.int64)
        for threshold_counts in self.counts.stretches():
            mixing = passed + np.cumsum(threshold_counts.negatives > 0)
            places += (
                threshold_counts.recall + threshold_counts.false_alarm_rate + 2 * mixing / runs
            ).searchsorted(marks)
            passed = mixing[-1]
        return np.union1d(places.clip(max=count - 1), [count - 1])

    def buckets(self, is_positive: Bools, scores: Floats) -> tuple[Ints, int]:
        """Return (keys, size). A row's key tells its class and its first coarse threshold."""
        rising = self.thresholds[self.coarse][::-1]
        keys = places_among(rising, scores)
        keys -= len(rising)
        keys *= -2
        keys += is_positive
        return keys, 2 * len(rising)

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


def _turns(positives: Floats, negatives: Floats) -> Iterator[tuple[Floats, Ints, Ints]]:
    """Yield rising stretches of thresholds, the highest first, with each class's rows below them.

    The thresholds are each positive score, and the lowest of each run of negative ones.
    """
    end = len(positives)
    top = negatives.searchsorted(positives[-1], "right") if end else 0
    if top < len(negatives):
        yield negatives[top : top + 1], np.array([end]), np.array([top])
    while end:
        start = positives.searchsorted(positives[max(end - _STRETCH, 0)])
        firsts = start + run_starts(positives[start:end])
        below, through = below_and_through(negatives, own := positives[firsts])
        earlier = negatives.searchsorted(positives[start - 1], "right") if start else 0
        # Each positive score is paired with the run just below it, which may be empty.
        runs = np.r_[earlier, through[:-1]]
        is_turn = np.ones(2 * len(own), dtype=bool)
        is_turn[::2] = runs < below
        lowest = negatives.take(runs, mode="clip") if len(negatives) else own
        turns = np.flatnonzero(is_turn)
        yield np.c_[lowest, own].take(turns), firsts[turns >> 1], np.c_[runs, below].take(turns)
        end = start


def _summed(counts: ThresholdCounts, terms: Callable[[ThresholdCounts], Floats]) -> Floats:
    return np.sum([terms(stretch).sum(axis=-1) for stretch in counts.stretches()], axis=0)


def roc_auc(counts: ThresholdCounts) -> Floats:
    """Return the share of (positive, negative) pairs in the right order; a tie counts as half."""
    ordered = _summed(
        counts,
        lambda threshold_counts: (
            threshold_counts.negatives * (threshold_counts.hits - threshold_counts.positives / 2)
        ),
    )
    return ratio(ordered, counts.hits[..., -1] * counts.false_alarms[..., -1])


def average_precision(counts: ThresholdCounts) -> Floats:
    """Return the step sum under the precision-recall curve. Trapezoids would flatter it."""
    return ratio(
        _summed(
            counts, lambda threshold_counts: threshold_counts.positives * threshold_counts.precision
        ),
        counts.hits[..., -1],
    )


def ks(counts: ThresholdCounts) -> Floats:
    """Return the widest gap between the two classes' score distributions."""
    return np.max([stretch.gaps.max(axis=-1) for stretch in counts.stretches()], axis=0)


def gains(counts: ThresholdCounts, shares: Floats) -> Floats:
    """Return the share of all positives among the top shares of rows. Tied rows count pro rata."""
    flagged = counts.hits + counts.false_alarms
    flagged /= flagged[-1]
    around = flagged.searchsorted(shares, "right")
    near = np.unique(np.r_[around - 1, around, len(flagged)].clip(0, len(flagged) - 1))
    return np.interp(shares, np.r_[0, flagged[near]], np.r_[0, counts.take(near).recall])


def _delong_variance(counts: ThresholdCounts, area: Floats) -> float:
    """Return the AUC's variance (DeLong et al. 1988), from each row's share of right pairs."""
    positives, negatives = counts.hits[-1], counts.false_alarms[-1]
    if min(positives, negatives) < 2:
        return 0.0

    def of_positives(threshold_counts: ThresholdCounts) -> Floats:
        in_order = 1 - (threshold_counts.false_alarms - threshold_counts.negatives / 2) / negatives
        return threshold_counts.positives * (in_order - area) ** 2

    def of_negatives(threshold_counts: ThresholdCounts) -> Floats:
        in_order = (threshold_counts.hits - threshold_counts.positives / 2) / positives
        return threshold_counts.negatives * (in_order - area) ** 2

    return float(
        _summed(counts, of_positives) / (positives * (positives - 1))
        + _summed(counts, of_negatives) / (negatives * (negatives - 1))
    )
