"""Precision, recall and F1 of marked spans: exact, as seqeval counts them, and overlapping."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from steelyard.core.arrays import Floats, Ints
from steelyard.core.values import Estimate, Undefined
from steelyard.metrics import intervals
from steelyard.metrics.paired import Difference, paired_bootstrap
from steelyard.metrics.table.spans import SPAN_METRICS, SpanCount, SpanMetric
from steelyard.metrics.weighting import Resamples, Weighting, ratio


class Mark(NamedTuple):
    """A field's value in a text, from its first character to the one after its last."""

    start: int
    end: int
    field: str

    def overlaps(self, other: "Mark") -> bool:
        return self.start < other.end and other.start < self.end


Marks = Sequence[Mark]


def paired_marks(truth: Marks, predicted: Marks) -> Iterator[tuple[Mark, Mark]]:
    """Pair marks of one field that overlap, each at most once, and equal ones first."""
    exact = set(truth) & set(predicted)
    yield from ((mark, mark) for mark in sorted(exact))
    end_of = attrgetter("end")
    free = sorted(sorted(set(predicted) - exact), key=end_of)
    longest = max((guess.end - guess.start for guess in free), default=0)
    for mark in sorted(sorted(set(truth) - exact), key=end_of):
        reach = (bisect_right(free, end, key=end_of) for end in (mark.start, mark.end + longest))
        for at in range(*reach):
            if free[at].field == mark.field and free[at].overlaps(mark):
                yield mark, free.pop(at)
                break


@dataclass(frozen=True)
class SpanTally:
    """Each span that is marked, predicted or matched, as a text's number and a key."""

    fields: Sequence[str]
    rows: Ints
    keys: Ints  # a field's number times the kinds of count, plus the kind
    resamples: Resamples  # of the texts

    @classmethod
    def of(
        cls,
        truth: Sequence[Marks],
        predicted: Sequence[Marks],
        fields: Sequence[str],
        resamples: Resamples,
    ) -> "SpanTally":
        firsts = {field: at * len(SpanCount) for at, field in enumerate(fields)}
        events = list[tuple[int, int]]()
        for row, (marks, guesses) in enumerate(zip(truth, predicted, strict=True)):
            pairs = list(paired_marks(marks, guesses))
            counted = {
                SpanCount.MARKED: set(marks),
                SpanCount.PREDICTED: set(guesses),
                SpanCount.EXACT: [mark for mark, guess in pairs if mark == guess],
                SpanCount.OVERLAPPING: [mark for mark, _ in pairs],
            }
            events += [(row, firsts[m.field] + kind) for kind in counted for m in counted[kind]]
        rows, keys = np.array(events, np.int64).reshape(-1, 2).T
        return cls(fields, rows, keys, resamples)

    def _counts(self, weighting: Weighting) -> Floats:
        sums = weighting.sum_by(self.keys, len(self.fields) * len(SpanCount))
        return sums.reshape(*sums.shape[:-1], len(self.fields), len(SpanCount))

    @cached_property
    def _by_field(self) -> tuple[Floats, Floats]:
        return self._counts(Weighting()), self._counts(self.resamples.select(self.rows))

    def counts(self, field: str | None = None) -> tuple[Floats, Floats]:
        """Return the counts of one field or of all: as they are, and under each resample."""
        places = slice(None) if field is None else [self.fields.index(field)]
        plain, resampled = (counts[..., places, :].sum(axis=-2) for counts in self._by_field)
        return plain, resampled

    def estimates(
        self, field: str | None = None, widening: float = 1
    ) -> dict[str, Estimate | Undefined]:
        return {
            name: self.estimate(metric, field, widening) for name, metric in SPAN_METRICS.items()
        }

    def value(self, metric: SpanMetric) -> float:
        """Over all fields and without an interval; NaN where it is undefined."""
        return float(_values(metric, self._counts(Weighting()).sum(axis=-2)))

    def estimate(
        self, metric: SpanMetric, field: str | None = None, widening: float = 1
    ) -> Estimate | Undefined:
        """The bootstrap allows for spans that share a text. Wilson's keeps a width near 0 and 1."""
        plain, resampled = self.counts(field)
        hits, trials = map(float, metric.proportion(plain))
        if not trials:
            return Undefined(metric.undefined_when)
        low, high, method = intervals.percentile(
            _values(metric, resampled), self.resamples.stretch, bounds=metric.bounds
        )
        ends = [metric.of_share(end) for end in intervals.wilson(hits / trials, trials)[:2]]
        interval = intervals.Interval(min(low, ends[0]), max(high, ends[1]), method)
        return interval.inside(metric.of_share(hits / trials), metric.bounds, widening)

    def lead_over(self, other: "SpanTally", metric: SpanMetric, differing: int) -> Difference:
        """Compare on the same resamples. Their answers differ in so many texts, or groups."""
        value, replicates = (
            np.nan_to_num(_values(metric, ours)) - np.nan_to_num(_values(metric, theirs))
            for ours, theirs in zip(self.counts(), other.counts(), strict=True)
        )
        spread = intervals.spread(replicates)
        return paired_bootstrap(float(value), spread, self.resamples.units, differing)


def _values(metric: SpanMetric, counts: Floats) -> Floats:
    return metric.of_share(ratio(*metric.proportion(counts)))
