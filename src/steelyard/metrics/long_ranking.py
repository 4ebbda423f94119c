"""Exact ranking metrics of more rows than there is room to hold curves for.

Only the sorted scores are held. The counts at each threshold are made a stretch at a time, and of
those only the few that a table or a chart could name are kept.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from steelyard.core.arrays import Bools, Floats
from steelyard.metrics.ranking import Ranking, ThresholdCounts

# Gives each threshold's merit from the hits and false alarms there, and the totals of both.
Merit: TypeAlias = Callable[[Floats, Floats, float, float], Floats]

_STRETCH, _KEPT = 500_000, 4000


class Ordered:
    """Values in rising order. Weights are the imaginary part, so that one sort in place does."""

    def __init__(
        self, parts: Iterable[tuple[Floats, Floats | None]], count: int, *, weighted: bool
    ) -> None:
        held, done = np.empty(count, np.complex128 if weighted else np.float64), 0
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

    def share_below(self, values: Floats) -> Floats:
        """A tie counts as half."""
        order, shares = np.argsort(values), np.empty(len(values))
        rising = values[order]  # searching is far quicker in this order
        shares[order] = self.below(rising) + self.below(_just_above(rising))
        return shares / (2 * self.total)

    def quantiles(self, shares: Floats) -> Floats:
        """The least value with at least that share of the weight at or below it."""
        wanted = np.asarray(shares) * self.total
        places = (
            np.ceil(wanted) - 1
            if self._through is None
            else [bisect_left(self._through, w) for w in wanted]
        )
        return self.values[np.clip(places, 0, len(self.values) - 1).astype(np.int64)]

    def distinct(self) -> Iterator[Floats]:
        start = 0
        while start < len(self.values):
            stretch = np.unique(self.values[start : start + _STRETCH])
            yield stretch
            start = int(self.places(_just_above(stretch[-1:]))[0])


def _just_above(values: Floats) -> Floats:
    return np.nextafter(values, np.inf)


@dataclass(frozen=True)
class LongRanking:
    positives: Ordered
    negatives: Ordered

    def at(self, rising: Floats) -> tuple[Floats, Floats]:
        p, n = self.positives, self.negatives
        return p.total - p.below(rising), n.total - n.below(rising)

    def areas(self, merits: Sequence[Merit]) -> tuple[dict[str, float], list[float]]:
        """ROC AUC, average precision and KS; and thresholds among which are each merit's best."""
        p, n = self.positives.total, self.negatives.total
        ordered = precisions = widest = 0.0
        best = []
        for scores in self.positives.distinct():
            (hits, alarms), (hits_above, alarms_above) = (
                self.at(scores),
                self.at(_just_above(scores)),
            )
            own = hits - hits_above
            ordered += float((own * (n - (alarms + alarms_above) / 2)).sum())
            precisions += float((own * hits / (hits + alarms)).sum())
            gaps = np.maximum(
                np.abs(hits / p - alarms / n), np.abs(hits_above / p - alarms_above / n)
            )
            widest = max(widest, float(gaps.max()))
            # Of equal merits the highest threshold is the one that is named.
            for merit in (gaps, *(each(hits, alarms, p, n) for each in merits)):
                best.append(float(scores[::-1][merit[::-1].argmax()]))
        areas = {"roc_auc": ordered / (p * n), "average_precision": precisions / p, "ks": widest}
        return areas, best

    def top_scores(self, shares: Floats) -> Floats:
        """For each share, the highest score that flags at least so much of the weight."""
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

    def sketch(self, named: Floats) -> Ranking:
        """A short ranking with this one's counts at the named thresholds, and at enough more."""
        sides = (self.positives.values, self.negatives.values)
        spread = [side[np.linspace(0, len(side) - 1, _KEPT).astype(np.int64)] for side in sides]
        named = named[np.isfinite(named)]
        # With the next score above each, rows that tie at a threshold stay apart from the rest.
        nexts = [
            o.values[o.places(t).clip(max=len(o.values) - 1)]
            for o in (self.positives, self.negatives)
            for t in (named, _just_above(named))
        ]
        rising = np.unique(np.concatenate([*spread, *nexts]))
        counts = ThresholdCounts(*(each[::-1] for each in self.at(rising)))
        weights = np.r_[counts.positives, counts.negatives]
        is_positive: Bools = np.arange(len(weights)) < len(rising)
        scores, kept = np.tile(rising[::-1], 2), weights > 0
        return Ranking(is_positive[kept], scores[kept], weights[kept])
