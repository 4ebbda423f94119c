"""Agreement overall, and by pair, category, rater and item."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
import scipy

from steelyard.agreement.result import CategoryAgreement, RaterPair, RaterScores
from steelyard.core.arrays import Floats, Ints
from steelyard.core.messages import Phrase, remedy
from steelyard.core.tasks import Multiclass, Regression
from steelyard.core.values import Estimate, Undefined
from steelyard.evaluation.results import Scores
from steelyard.metrics import intervals
from steelyard.metrics.intervals import ROUNDING
from steelyard.metrics.paired import SIGNIFICANCE
from steelyard.metrics.predictions import Predictions
from steelyard.metrics.raters import agreement
from steelyard.metrics.raters.agreement import Ratings
from steelyard.metrics.raters.intraclass import ICC_NAMES, intraclass
from steelyard.metrics.table import AGREEMENT, METRICS
from steelyard.metrics.weighting import Weighting, ratio

# The pairs grow with the square: this many raters make 780, about all that a chart can show.
_MOST_RATERS_PAIRED = 40
# On fewer items, a pair's agreement can take only a few values.
_FEWEST_SHARED_ITEMS = 3
# This share of the usual disagreement keeps a small but certain excess from marking a rater.
_APART_BY = 0.25
# With fewer shared ratings, one slip could mark a rater.
_FEWEST_TO_STAND_APART = 5

_TWO_RATERS = Undefined(Phrase("it compares exactly two raters", "只适用于两位评分者"))
_NO_ORDER = Undefined(
    Phrase(
        f"the labels have no order; give {remedy('order')} or {remedy('level')}",
        f"类别没有顺序；请给出 {remedy('order')} 或 {remedy('level')}",
    )
)
_CONTINUOUS = Undefined(Phrase("the ratings are amounts, not categories", "评分是数量而不是类别"))
_OF_CATEGORIES = ("cohen_kappa", "linear_kappa", "quadratic_kappa", "fleiss_kappa", "gwet_ac1")
_OF_PAIRS = ("cohen_kappa", "linear_kappa", "quadratic_kappa", "pearson", "spearman", "concordance")


def agreement_scores(ratings: Ratings, *, categorical: bool) -> Scores:
    """Return each metric's estimate, or the reason why it does not fit these ratings."""
    two, ordered = ratings.rater.max() == 1, ratings.scale is not None
    scores: Scores = {}
    for name in (*AGREEMENT, *_OF_PAIRS):
        if name in _OF_CATEGORIES and not categorical:
            scores[name] = _CONTINUOUS
        elif name in AGREEMENT:
            scores[name] = AGREEMENT[name].estimate(ratings)
        elif not two or (name != "cohen_kappa" and not ordered):
            scores[name] = _NO_ORDER if two else _TWO_RATERS
        else:
            scores[name] = METRICS[name].estimate(_pair(ratings, _labels_of(ratings, [0, 1]), name))

    return scores | (intraclass(ratings) if ordered else dict.fromkeys(ICC_NAMES, _NO_ORDER))


def _labels_of(ratings: Ratings, raters: Sequence[int]) -> list[Ints]:
    """Return each rater's label for every item, or -1."""
    columns = [np.full(len(ratings.per_item), -1) for _ in raters]
    for column, rater in zip(columns, raters, strict=True):
        own = ratings.rater == rater
        column[ratings.item[own]] = ratings.label[own]
    return columns


def _pair(ratings: Ratings, columns: Sequence[Ints], metric: str) -> Predictions:
    a, b = columns
    shared = (a >= 0) & (b >= 0)
    a = a[shared]
    b = b[shared]
    scale = ratings.scale
    if metric in _OF_CATEGORIES:
        task = Multiclass(tuple(map(str, range(ratings.labels))), scale=scale)
        return Predictions(task, a, b, seed=ratings.seed)
    assert scale is not None
    return Predictions(Regression(), scale[a], scale[b], seed=ratings.seed)


def offset(ratings: Ratings) -> Estimate | None:
    """Return how much higher the second of two raters rates, on average."""
    if ratings.scale is None or ratings.rater.max() != 1:
        return None
    rows = _pair(ratings, _labels_of(ratings, [0, 1]), "pearson")
    gaps = rows.answers - rows.truth
    mean = float(gaps.mean())
    return intervals.bootstrap_t(gaps, mean, rows.resamples).around(mean, (-np.inf, np.inf))


def pair_metric(ratings: Ratings) -> str:
    return "cohen_kappa" if ratings.level == "nominal" else "concordance"


def rater_pairs(ratings: Ratings, names: Sequence[str]) -> list[RaterPair]:
    """Return the agreement of each pair of the busiest raters."""
    busiest = np.sort(np.argsort(-np.bincount(ratings.rater), kind="stable")[:_MOST_RATERS_PAIRED])
    columns = dict(zip(busiest, _labels_of(ratings, busiest.tolist()), strict=True))
    metric = METRICS[pair_metric(ratings)]
    pairs = []
    unordered = replace(ratings, scale=None) if ratings.level == "nominal" else ratings
    for a, b in combinations(busiest, 2):
        rows = _pair(unordered, (columns[a], columns[b]), metric.name)
        if len(rows) >= _FEWEST_SHARED_ITEMS and np.isfinite(value := metric.measure(rows)):
            pairs.append(RaterPair(names[a], names[b], len(rows), value))
    return pairs


def by_category(ratings: Ratings, labels: Sequence[str]) -> list[CategoryAgreement]:
    """Return how often a second rater repeats each label, and how far that is beyond chance."""
    weight = (ratings.peers > 0) / (ratings.peers + 1)

    def repeated(weighting: Weighting) -> Floats:
        agreed = weighting.sum_by(ratings.label, ratings.labels, weight * ratings.agreeing)
        return ratio(agreed, weighting.sum_by(ratings.label, ratings.labels, weight))

    shares = agreement.label_shares(ratings, Weighting())
    again = repeated(Weighting())
    kappas = ratio(again - shares, 1 - shares)
    counts = np.bincount(ratings.label, minlength=ratings.labels)
    return [
        CategoryAgreement(
            label, int(counts[at]), *(_or_none(by_rater[at]) for by_rater in (again, kappas))
        )
        for at, label in enumerate(labels)
    ]


def _or_none(value: float) -> float | None:
    return (0.0 if abs(value) < ROUNDING else float(value)) if np.isfinite(value) else None


def _above_peers(ratings: Ratings, values: Floats) -> Floats:
    """Return each value minus the mean of its item's others, or 0 if there are none."""
    own = (values - ratings.item_mean(values)[ratings.item]) * (ratings.peers + 1)
    return ratio(own, ratings.peers.astype(np.float64), otherwise=0)


def disagreement(ratings: Ratings) -> Floats:
    """Return the share of each rating's peers that differ or, on a scale, their distance."""
    if ratings.level == "nominal":
        return ratings.apart
    return np.abs(_above_peers(ratings, ratings.values))


def by_rater(ratings: Ratings, names: Sequence[str]) -> list[RaterScores]:
    """A rater stands apart who differs more than the others do on the same items."""
    shared = Weighting((ratings.peers > 0).astype(np.float64))
    counts = shared.sum_by(ratings.rater, len(names))

    def mean(values: Floats) -> Floats:
        return ratio(shared.sum_by(ratings.rater, len(names), values), counts)

    differs = disagreement(ratings)
    excess = _above_peers(ratings, differs)
    error = np.sqrt(ratio(np.abs(mean(excess**2) - mean(excess) ** 2), counts - 1))
    # One-sided, and allowing for the number of raters looked at.
    luck = error * scipy.special.stdtrit(np.maximum(counts - 1, 1), 1 - SIGNIFICANCE / len(names))
    least = np.maximum(luck, _APART_BY * shared.mean(differs))
    apart = (mean(excess) > least) & (counts >= _FEWEST_TO_STAND_APART)
    agreeing = mean(ratings.agreeing)
    sizes = np.bincount(ratings.rater)
    on_scale = ratings.level != "nominal"
    offsets = mean(_above_peers(ratings, ratings.values)) if on_scale else counts * np.nan
    return [
        RaterScores(
            name, int(sizes[at]), _or_none(agreeing[at]), _or_none(offsets[at]), bool(apart[at])
        )
        for at, name in enumerate(names)
    ]
