"""Agreement among any number of raters, who need not all rate every item."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import scipy

from steelyard.core.arrays import Bools, Floats, Ints
from steelyard.core.messages import Phrase
from steelyard.core.values import Estimate, Undefined
from steelyard.metrics import intervals
from steelyard.metrics.families import ONE_CATEGORY, Measure
from steelyard.metrics.weighting import Resamples, Weighting, ratio

Level = Literal["nominal", "ordinal", "interval"]


@dataclass(frozen=True, eq=False)
class Ratings:
    """One entry for each rating. Items, raters and labels are numbered from 0."""

    item: Ints
    rater: Ints
    label: Ints
    labels: int
    scale: Floats | None = None  # the number that each label stands for
    level: Level = "nominal"
    seed: int = 0
    sets: Bools | None = None  # (labels, tags), if each label stands for a set of tags

    @cached_property
    def per_item(self) -> Ints:
        return np.bincount(self.item)

    @cached_property
    def peers(self) -> Ints:
        """For each rating, the number of other ratings of its item."""
        return self.per_item[self.item] - 1

    @cached_property
    def agreeing(self) -> Floats:
        """For each rating, the share of its peers that gave the same label; 0 if it has none."""
        cells = self.item * self.labels + self.label
        _, cell, alike = np.unique(cells, return_inverse=True, return_counts=True)
        return ratio(alike[cell].astype(np.float64) - 1, self.peers.astype(np.float64), otherwise=0)

    @cached_property
    def distances(self) -> Floats:
        """The MASI distance between each two sets (Passonneau 2006)."""
        assert self.sets is not None
        sets = self.sets.astype(np.float64)
        shared = sets @ sets.T
        sizes = sets.sum(axis=1)
        union = sizes[:, None] + sizes - shared
        is_subset = shared == np.minimum(sizes[:, None], sizes)
        return 1 - ratio(shared, union, 1) * (1 + is_subset + (shared == union)) / 3

    @cached_property
    def apart(self) -> Floats:
        """For each rating, its mean distance from its peers; 0 if it has none."""
        if self.sets is None:
            return (1 - self.agreeing) * (self.peers > 0)
        votes = scipy.sparse.csr_array((np.ones(len(self.item)), (self.item, self.label)))
        others = votes[self.item].tocoo()
        weighted = others.data * self.distances[self.label[others.row], others.col]
        return np.bincount(others.row, weighted) / np.maximum(self.peers, 1)

    @property
    def values(self) -> Floats:
        assert self.scale is not None, "the labels have no order"
        return self.scale[self.label]

    @cached_property
    def resamples(self) -> Resamples:
        return Resamples.draw(len(self.per_item), self.seed).select(self.item)

    def item_mean(self, values: Floats) -> Floats:
        return np.bincount(self.item, values) / self.per_item

    def total(self, values: Floats, weighting: Weighting) -> Floats:
        return weighting.sum_by(np.zeros_like(self.item), 1, values)[..., 0]


def percent_agreement(ratings: Ratings, weighting: Weighting) -> Floats:
    """Return the share of pairs that agree, averaged over the items rated twice or more."""
    share = (ratings.peers > 0) / (ratings.peers + 1)
    agreed = ratings.total(share * ratings.agreeing, weighting)
    return ratio(agreed, ratings.total(share, weighting))


def label_shares(ratings: Ratings, weighting: Weighting) -> Floats:
    sums = weighting.sum_by(ratings.label, ratings.labels, 1 / (ratings.peers + 1))
    return sums / sums.sum(axis=-1, keepdims=True)


def _beyond(chance: Floats, ratings: Ratings, weighting: Weighting) -> Floats:
    return ratio(percent_agreement(ratings, weighting) - chance, 1 - chance)


def fleiss_kappa(ratings: Ratings, weighting: Weighting) -> Floats:
    """Return Fleiss' kappa in Gwet's form, which allows for blanks."""
    return _beyond((label_shares(ratings, weighting) ** 2).sum(axis=-1), ratings, weighting)


def fleiss_z(ratings: Ratings) -> float | None:
    """Return kappa over its error under chance (Fleiss, Nee and Landis 1979), for equal panels."""
    raters = ratings.per_item[0]
    p = label_shares(ratings, Weighting())
    spread = p * (1 - p)
    if (ratings.per_item != raters).any() or raters < 2 or not spread.sum():
        return None
    pairs = len(ratings.per_item) * raters * (raters - 1)
    variance = 2 * (spread.sum() ** 2 - (spread * (1 - 2 * p)).sum()) / (pairs * spread.sum() ** 2)
    return float(fleiss_kappa(ratings, Weighting()) / np.sqrt(variance))


def gwet_ac1(ratings: Ratings, weighting: Weighting) -> Floats:
    shares = label_shares(ratings, weighting)
    chance = ratio((shares * (1 - shares)).sum(axis=-1), np.asarray(ratings.labels - 1.0))
    return _beyond(chance, ratings, weighting)


def krippendorff_alpha(ratings: Ratings, weighting: Weighting) -> Floats:
    """Return one minus the observed over the expected disagreement, at the ratings' level."""
    paired = (ratings.peers > 0).astype(np.float64)
    count = ratings.total(paired, weighting)
    if ratings.level == "nominal":
        observed = ratings.total(ratings.apart, weighting)
        used = weighting.sum_by(ratings.label, ratings.labels, paired)
        unlike = count[..., None] - used if ratings.sets is None else used @ ratings.distances
        expected = (unlike * used).sum(axis=-1)
    else:
        values = ratings.values
        if ratings.level == "ordinal":
            # The ordinal distance between two labels is the distance between their midranks.
            used = Weighting(paired).sum_by(ratings.label, ratings.labels)
            values = (used.cumsum() - used / 2)[ratings.label]
        values = values - values[paired.argmax()]
        within = (values - ratings.item_mean(values)[ratings.item]) ** 2
        observed = ratings.total(within * (1 + 1 / np.maximum(ratings.peers, 1)), weighting)
        sums, squares = (ratings.total(paired * values**n, weighting) for n in (1, 2))
        expected = count * squares - sums**2
    return 1 - ratio((count - 1) * observed, expected)


@dataclass(frozen=True, kw_only=True)
class AgreementMetric(Measure):
    """A metric of several raters, whose interval resamples whole items."""

    formula: Callable[[Ratings, Weighting], Floats]
    bounds: tuple[float, float] = (-1, 1)
    undefined_when: Phrase = ONE_CATEGORY

    def measure(self, ratings: Ratings) -> float:
        return float(self.formula(ratings, Weighting()))

    def estimate(self, ratings: Ratings) -> Estimate | Undefined:
        value = self.measure(ratings)
        if not np.isfinite(value):
            return Undefined(self.undefined_when)
        items = int((ratings.per_item > 1).sum())
        is_share = self.formula is percent_agreement
        if is_share and ratings.per_item.max() == 2:
            return intervals.wilson(value, items).around(value, self.bounds)
        replicates = self.formula(ratings, ratings.resamples)
        interval = intervals.percentile(replicates, ratings.resamples.stretch)
        if interval.high - interval.low < 1e-12:
            # Every resample gives the same, so bound the share of items that might differ.
            by_chance = 1 - (label_shares(ratings, Weighting()) ** 2).sum()
            reach = (1 - intervals.wilson(1, items).low) / (1 if is_share else by_chance or 1)
            interval = intervals.Interval(value - reach, value + reach, "wilson")
        return interval.around(value, self.bounds)
