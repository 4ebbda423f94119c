"""A sample of more rows than can be held, summed part by part.

Each row, or group of rows, falls into one of a thousand random blocks. Blocks vary as the rows do,
so sums that are kept by block can be bootstrapped without the rows.
"""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from itertools import chain, islice
from operator import add
from typing import Any

import numpy as np

from steelyard.core.arrays import Bools, Floats, Ints
from steelyard.metrics.association import Moments, moment_terms
from steelyard.metrics.labels import Confusion
from steelyard.metrics.long_ranking import LongRanking, Sketch, SortedValues
from steelyard.metrics.predictions import Predictions, RowValue, Sample, Statistic
from steelyard.metrics.ranking import Objective, ThresholdCounts, roc_auc
from steelyard.metrics.weighting import Resamples, Weighting

# More blocks steady the intervals, and cost memory in every sum that is kept by block.
BLOCKS = 1000
# Sums that run over millions of rows keep fewer digits than NumPy's pairwise means.
_ROUNDING = 1e-11
# Of ranks only the correlation is wanted, which the first five moment terms give.
_RANK_TERMS = 5


@dataclass(frozen=True, kw_only=True)
class _ByBlock(Weighting):
    """A weighting whose sums have a row for each block."""

    blocks: Ints

    def sum_by(self, keys: Ints, size: int, values: Floats | None = None) -> Floats:
        sums = super().sum_by(self.blocks * size + keys, BLOCKS * size, values)
        return sums.reshape(BLOCKS, size)


def _block_sums(part: Predictions, values: Floats | None = None) -> Floats:
    assert part.groups is not None
    return part.weighting.sum_by(part.groups, BLOCKS, values)


@dataclass(eq=False)
class BlockSample(Sample):
    first_row: Predictions
    loaders: Sequence[Callable[[], Predictions]]  # each gives a part, whose `groups` are its blocks
    rows: int
    objectives: Sequence[Objective] = ()  # whose best thresholds the rankings must keep
    _sums: dict[object, Any] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return self.rows

    @property
    def form(self) -> Predictions:
        return self.first_row

    def parts(self) -> Iterator[Predictions]:
        return (load() for load in self.loaders)

    def _add_up(self, of_part: Callable[[Predictions], Any], key: object = None) -> Any:
        """Return the sum of the parts' results. With a key, it is worked out only once."""
        if key is None:
            return reduce(add, map(of_part, self.parts()))
        if key not in self._sums:
            self._sums[key] = self._add_up(of_part)
        return self._sums[key]

    def _by_block(self, statistic: Callable[[Predictions, Weighting], Any]) -> Any:
        return self._add_up(lambda part: statistic(part, _weighting_of(part)), statistic)

    @cached_property
    def _weights(self) -> Floats:
        return self._add_up(_block_sums)

    @property
    def weighting(self) -> Weighting:
        return Weighting(self._weights[self._weights > 0])

    @cached_property
    def resamples(self) -> Resamples:
        weights = self._weights[self._weights > 0]
        return Resamples.draw(len(weights), self.form.seed, weights)

    def _means(self, by_block: Floats) -> Floats:
        return by_block[..., self._weights > 0] / self._weights[self._weights > 0]

    def _totals(self, by_block: Floats, weighting: Weighting) -> Floats:
        if isinstance(weighting, Resamples):
            return np.tensordot(weighting.draws, by_block[self._weights > 0], axes=1)
        return by_block.sum(axis=0)

    def unit_means(self, value: RowValue) -> Floats:
        return self._means(self._add_up(lambda part: _block_sums(part, value(part)), value))

    def sums(self, statistic: Statistic, weighting: Weighting) -> Floats:
        return self._totals(self._by_block(statistic), weighting)

    def confusion_under(self, weighting: Weighting) -> Confusion:
        # Every metric of labels asks for the same two: the total, and the resamples'.
        if (key := type(weighting)) not in self._sums:
            by_block: Confusion = self._by_block(Predictions.confusion_under)
            self._sums[key] = by_block.map(lambda sums: self._totals(sums, weighting))
        return self._sums[key]

    @cached_property
    def collapsed(self) -> Predictions:
        size = self.form.classes + 1

        def count_cells(part: Predictions) -> Floats:
            answers = part.truth if part.predicted is None else part.predicted
            return part.weighting.sum_by(part.truth * size + answers, size**2)

        cells = self._add_up(count_cells)
        truth, answers = np.divmod(np.flatnonzero(cells), size)
        predicted = None if self.form.predicted is None else answers
        rows = self.form.take(np.zeros_like(truth))
        return replace(rows, truth=truth, predicted=predicted, weights=cells[cells > 0])

    def answering(self, constant: float) -> "BlockSample":
        def guessing(load: Callable[[], Predictions]) -> Callable[[], Predictions]:
            return lambda: load().answering(constant)

        return replace(self, loaders=[guessing(load) for load in self.loaders])

    def _sorted(self, value: RowValue, classes: Bools | None = None) -> SortedValues:
        """Sort the values of all rows, or of those whose class is marked."""

        def of_part(part: Predictions) -> tuple[Floats, Floats | None]:
            kept = slice(None) if classes is None else np.flatnonzero(classes.take(part.truth))
            return value(part)[kept], None if part.weights is None else part.weights[kept]

        count = self.rows if classes is None else int(self.class_rows[classes].sum())
        weighted = self.form.weights is not None
        return SortedValues(map(of_part, self.parts()), count, weighted=weighted)

    @cached_property
    def _median_and_terms(self) -> tuple[float, Floats, Floats]:
        """The median, and the blocks' moment terms of values and of ranks, from the same sorts."""
        truths, answers = self._sorted(lambda p: p.truth), self._sorted(lambda p: p.answers)
        median = truths.median

        def of_part(part: Predictions) -> Floats:
            ranks = truths.share_below(part.truth), answers.share_below(part.answers)
            terms = chain(
                moment_terms(part.truth, part.answers, median, median),
                islice(moment_terms(*ranks, 0.5, 0.5), _RANK_TERMS),
            )
            return np.stack([_block_sums(part, term) for term in terms])

        terms = self._means(self._add_up(of_part))
        return median, terms[:-_RANK_TERMS], terms[-_RANK_TERMS:]

    @property
    def median(self) -> float:
        return self._median_and_terms[0]

    def moments(self, weighting: Weighting, *, of_ranks: bool) -> Moments:
        _, values, ranks = self._median_and_terms
        return Moments.of(map(weighting.mean, ranks if of_ranks else values), _ROUNDING)

    @property
    def scored_classes(self) -> list[int]:
        return [label for label in super().scored_classes if label in self._sketches]

    @cached_property
    def _sketches(self) -> dict[int, Sketch]:
        return {label: self._sketch(label) for label in self.ranked_classes}

    def ranking(self, label: int) -> Sketch:
        return self._sketches[label]

    @cached_property
    def balanced(self) -> "BlockSample":
        twin = copy(self)
        twin._sketches = {label: sketch.balanced for label, sketch in self._sketches.items()}
        return twin

    def _sketch(self, label: int) -> Sketch:
        """Sort one class's scores, and keep all that is wanted of them before the next's."""
        is_own = np.arange(self.form.classes) == label

        def scores(part: Predictions) -> Floats:
            return part.class_scores[:, label]

        exact = LongRanking(self._sorted(scores, is_own), self._sorted(scores, ~is_own))
        sketch = Sketch(exact, self.objectives)
        totals = self.collapsed.weighting.sum_by(self.collapsed.truth, self.form.classes)
        # Only Hand and Till's AUC balances the classes, and two classes do not have it.
        is_multiclass = self.form.task.positive is None
        plain, balanced = np.zeros((2, BLOCKS, 2 * len(sketch.coarse)))
        outranked = np.zeros(self.form.classes)
        for part in self.parts():
            keys, size = sketch.buckets(part.truth == label, scores(part))
            plain += _weighting_of(part).sum_by(keys, size)
            if is_multiclass:
                balance = 1 / totals[part.truth]
                balanced += _weighting_of(part).sum_by(keys, size, balance)
                above = 1 - exact.positives.share_below(scores(part))
                outranked += part.weighting.sum_by(part.truth, len(totals), above * balance)

        def counts(by_block: Floats) -> Iterator[ThresholdCounts]:
            for weighting in (self.weighting, self.resamples):
                yield ThresholdCounts.of_buckets(self._totals(by_block, weighting))

        sketch.bootstrap(*counts(plain))
        if is_multiclass:
            sketch.balanced = copy(sketch)
            sketch.balanced.areas = {roc_auc: outranked[(totals > 0) & ~is_own].mean()}
            sketch.balanced.bootstrap(*counts(balanced))
        return sketch


def _weighting_of(part: Predictions) -> Weighting:
    assert part.groups is not None
    return _ByBlock(part.weights, blocks=part.groups)
