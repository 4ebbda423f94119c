"""Exact ranking metrics of more rows than there is room to hold curves for.

Only the sorted scores are held. The counts at each threshold are made a stretch at a time, and of
those only the few that a table or a chart could name are kept.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from steelyard.core.arrays import Floats
from steelyard.metrics import ranking
from steelyard.metrics.ranking import (
    TOP_SHARES,
    TWENTIETHS,
    Area,
    Objective,
    Ranking,
    ThresholdCounts,
)
from steelyard.metrics.searching import below_and_through, run_starts
from steelyard.metrics.weighting import Resamples

# The scores that are counted at once. An array of them takes 4 MB.
_STRETCH = 500_000
# The thresholds of each class that a sketch keeps: far more than the 150 points of a chart.
_KEPT = 4000


class SortedValues:
    """Values in rising order. Weights are the imaginary part, so that one sort in place does."""

    def __init__(
        self, parts: Iterable[tuple[Floats, Floats | None]], count: int, *, weighted: bool
    ) -> None:
        held = np.empty(count, np.complex128 if weighted else np.float64)
        done = 0
        for values, weights in parts:
            held[done : done + len(values)] = values if weights is None else values + 1j * weights
            done += len(values)
        held.sort()
        self._held, self.values = held, held.real
        self._through = np.cumsum(held.imag, out=held.imag) if weighted else None
        self.total = float(self._weight_of_first(np.array([count]))[0])

    def _weight_of_first(self, counts: np.ndarray) -> Floats:
        if self._through is None or not len(self._through):
            return counts.astype(np.float64)
        return np.where(counts > 0, self._through[counts - 1], 0)

    def places(self, thresholds: Floats) -> np.ndarray:
        return np.searchsorted(self._held, thresholds)

    def below(self, thresholds: Floats) -> Floats:
        return self._weight_of_first(self.places(thresholds))

    def below_and_through(self, rising: Floats) -> tuple[Floats, Floats]:
        """Return the weight below each of these rising values, and that at or below it."""
        if self._through is not None:  # a search would first copy the real parts
            return self.below(rising), self.below(_just_above(rising))
        below, through = below_and_through(self.values, rising)
        return self._weight_of_first(below), self._weight_of_first(through)

    def share_below(self, values: Floats) -> Floats:
        """Return the share of the weight below each value. A tie counts as half."""
        order, shares = np.argsort(values), np.empty(len(values))
        shares[order] = np.add(*self.below_and_through(values[order]))
        return shares / (2 * self.total)

    @property
    def median(self) -> float:
        """The least value with at least half of the weight at or below it."""
        if self._through is None:
            return self.values[(len(self.values) - 1) // 2]
        return self.values[bisect_left(self._through, self.total / 2)]

    def distinct(self) -> Iterator[tuple[Floats, Floats, Floats]]:
        """Yield stretches of the distinct values, with the weight below each, and through it."""
        start = 0
        while start < len(self.values):
            firsts = start + run_starts(self.values[start : start + _STRETCH])
            start = int(self.places(_just_above(self.values[firsts[-1:]]))[0])
            weights = self._weight_of_first(np.append(firsts, start))
            yield self.values[firsts], weights[:-1], weights[1:]


def _just_above(values: Floats) -> Floats:
    return np.nextafter(values, np.inf)


@dataclass(frozen=True)
class LongRanking:
    positives: SortedValues
    negatives: SortedValues

    def at(self, rising: Floats) -> tuple[Floats, Floats]:
        """Return the hits and the false alarms at each threshold."""
        p, n = self.positives, self.negatives
        return p.total - p.below(rising), n.total - n.below(rising)

    def areas(self, objectives: Sequence[Objective]) -> tuple[dict[Area, float], list[float]]:
        """Return the three areas, and some thresholds that include each objective's best."""
        p, n = self.positives.total, self.negatives.total
        ordered = precisions = widest = 0.0
        best = []
        for scores, below, through in self.positives.distinct():
            hits, hits_above = p - below, p - through
            alarms, alarms_above = (n - count for count in self.negatives.below_and_through(scores))
            own = hits - hits_above
            ordered += float((own * (n - (alarms + alarms_above) / 2)).sum())
            precisions += float((own * hits / (hits + alarms)).sum())
            gaps = np.maximum(
                np.abs(hits / p - alarms / n), np.abs(hits_above / p - alarms_above / n)
            )
            widest = max(widest, float(gaps.max()))
            # Of equally good thresholds the highest is the one that is named.
            for values in (gaps, *(objective(hits, alarms, p, n) for objective in objectives)):
                best.append(float(scores[::-1][values[::-1].argmax()]))
        formulas = ranking.roc_auc, ranking.average_precision, ranking.ks
        return dict(zip(formulas, (ordered / (p * n), precisions / p, widest), strict=True)), best

    def top_scores(self, shares: Floats) -> Floats:
        """Return, for each share, the highest score that flags at least so much of the weight."""
        wanted = shares * (self.positives.total + self.negatives.total)
        found = []
        for side in (self.positives, self.negatives):
            low, high = np.zeros(len(wanted), np.int64), np.full(len(wanted), len(side.values))
            while (high - low > 1).any():
                middle = (low + high) // 2
                enough = np.add(*self.at(side.values[middle])) >= wanted
                low, high = np.where(enough, middle, low), np.where(enough, high, middle)
            scores = side.values[low]
            found.append(np.where(np.add(*self.at(scores)) >= wanted, scores, -np.inf))
        return np.maximum(found[0], found[1])


class Sketch(Ranking):
    """A few weighted rows that stand for a long ranking.

    Its areas are the long ranking's, and so are its counts at every threshold that a table names.
    """

    balanced: "Sketch"  # the same, with the areas that it has when every class counts equally

    def __init__(self, exact: LongRanking, objectives: Sequence[Objective]) -> None:
        areas, best = exact.areas(objectives)
        self._twentieths = exact.top_scores(1 - TWENTIETHS)
        named = np.r_[best, TWENTIETHS, self._twentieths, exact.top_scores(TOP_SHARES[:-1])]
        named = named[np.isfinite(named)]
        kept = []
        for side in (exact.positives, exact.negatives):
            last = len(side.values) - 1
            kept.append(side.values[np.linspace(0, last, _KEPT).astype(np.int64)])
            # With the next score above each, rows that tie at a threshold stay apart from the rest.
            kept += [
                side.values[side.places(t).clip(max=last)] for t in (named, _just_above(named))
            ]
        rising = np.unique(np.concatenate(kept))
        counts = ThresholdCounts(*(counts[::-1] for counts in exact.at(rising)))
        weights = np.r_[counts.positives, counts.negatives]
        is_positive = np.arange(len(weights)) < len(rising)
        scores = np.tile(rising[::-1], 2)
        used = weights > 0
        super().__init__(is_positive[used], scores[used], weights[used])
        self.areas = {formula: np.asarray(area) for formula, area in areas.items()}

    def bootstrap(self, coarse: ThresholdCounts, drawn: ThresholdCounts) -> None:
        """Keep each area's replicates, which take far less room than the resamples' counts."""
        self._replicates = {area: self._corrected(area, coarse, drawn) for area in self.areas}

    def replicates(self, formula: Area, resamples: Resamples) -> Floats:
        return self._replicates[formula]

    def twentieths(self) -> Floats:
        return self._twentieths
