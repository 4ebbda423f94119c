"""A classifier's results class by class, and its curves."""

from collections.abc import Callable, Sequence

import numpy as np

from steelyard.core.arrays import Bools, Floats, Ints
from steelyard.core.values import Estimate
from steelyard.evaluation.results import (
    NO_CLASS,
    CalibrationBin,
    ClassDetail,
    ClassScores,
    ConfusionCell,
    Curve,
    Separation,
)
from steelyard.metrics import intervals, labels, ranking
from steelyard.metrics.predictions import Predictions
from steelyard.metrics.ranking import Ranking, ThresholdCounts
from steelyard.metrics.table import METRICS
from steelyard.metrics.weighting import Weighting, ratio

_POINTS, _POINTS_WHEN_CROWDED = 150, 30
_CALIBRATION_BINS, _ROWS_IN_A_BIN = 10, 20

Drawing = Callable[[str | None, ThresholdCounts, int], Curve]


def describe_classes(
    rows: Predictions, classes: Sequence[str], *, beta: float | None = None, mirrored: bool = False
) -> ClassDetail:
    """`mirrored` raw scores are the positive class's alone, and cannot be pooled with others."""
    ranked: dict[str | None, Ranking] = {}
    if rows.is_ranked:
        ranked = {name: rows.ranking(at) for at, name in enumerate(classes)}
        ranked = {name: each for name, each in ranked.items() if each.rarer_class_rows}
    drawn = dict(ranked)
    if mirrored:
        drawn = {name: each for name, each in ranked.items() if name == classes[rows.positive or 0]}
    elif ranked:
        drawn[None] = _pooled(rows)
    points = {name: points_for(1 if name is None else len(classes)) for name in drawn}
    return ClassDetail(
        per_class=_per_class(rows, classes, ranked, beta),
        confusion=confusion_of(rows, classes, whole_rows=rows.weights is None),
        roc=[roc_curve(name, each.counts, points[name]) for name, each in drawn.items()],
        precision_recall=[
            pr_curve(name, each.counts, points[name]) for name, each in drawn.items()
        ],
        separation=separation_of(rows.ranking(rows.positive))
        if ranked and rows.positive is not None
        else None,
        calibration=[] if rows.proba is None else _calibration(rows),
    )


def points_for(curves: int) -> int:
    return _POINTS_WHEN_CROWDED if curves > 10 else _POINTS


def _pooled(rows: Predictions) -> Ranking:
    """The micro-average: every (row, class) pair is one yes-or-no case."""
    is_own = rows.truth[:, None] == np.arange(rows.classes)
    weights = None if rows.weights is None else np.repeat(rows.weights, rows.classes)
    return Ranking(is_own.ravel(), rows.class_scores.ravel(), weights)


def confusion_of(
    rows: Predictions, classes: Sequence[str], *, whole_rows: bool
) -> list[ConfusionCell]:
    if rows.predicted is None:
        return []
    cells = labels.confusion_cells(rows.truth, rows.predicted, rows.classes, rows.weights)
    return [
        ConfusionCell(
            classes[t],
            [*classes, NO_CLASS][p],
            int(count) if whole_rows else float(count),
        )
        for t, p, count in zip(*cells, strict=True)
    ]


def _shares(rows: Predictions, keys: Ints, size: int, hits: Bools) -> list[Estimate | None]:
    """The share of hits for each key, with Wilson's interval on its effective number of rows."""

    def under(weighting: Weighting) -> Floats:
        return ratio(
            weighting.sum_by(keys, size, hits.astype(np.float64)), weighting.sum_by(keys, size)
        )

    shares, counts = under(rows.weighting), Weighting().sum_by(keys, size)
    if not rows.is_plain:
        errors = np.array([intervals.spread(each) for each in under(rows.resamples).T])
        effective = ratio(shares * (1 - shares), (rows.resamples.stretch * errors) ** 2, 0)
        counts = np.minimum(counts, np.where(errors > 1e-9, effective, rows.resamples.units))
    return [
        None if np.isnan(share) else intervals.wilson(share, count).around(share, (0, 1))
        for share, count in zip(shares, counts, strict=True)
    ]


def _f_scores(rows: Predictions, beta: float) -> list[Estimate | None]:
    values, replicates = (
        labels.class_f(each, beta) for each in (rows.confusion, rows.resampled_confusion)
    )
    stretch = 1 if rows.is_plain else rows.resamples.stretch
    # With many classes the prior is spread thin, and a class with no miss would get no width.
    least = [
        intervals.wilson(1, count).low
        for count in 2 * np.bincount(rows.truth, minlength=rows.classes)
    ]
    found = [intervals.percentile(each, stretch) for each in replicates.T]
    return [
        None
        if np.isnan(value)
        else each._replace(low=min(each.low, value * low)).around(value, (0, 1))
        for value, each, low in zip(values, found, least, strict=True)
    ]


def _per_class(
    rows: Predictions, classes: Sequence[str], ranked: dict[str | None, Ranking], beta: float | None
) -> list[ClassScores]:
    nothing: list[Estimate | None] = [None] * len(classes)
    precision = recall = f1 = f_beta = nothing
    if rows.predicted is not None:
        right = rows.truth == rows.predicted
        precision = _shares(rows, rows.predicted, rows.classes + 1, right)
        recall = _shares(rows, rows.truth, rows.classes, right)
        f1, f_beta = _f_scores(rows, 1), _f_scores(rows, beta) if beta else nothing

    def area(metric: str, at: int) -> Estimate | None:
        found = METRICS[metric].estimate(rows.with_positive(at)) if classes[at] in ranked else None
        return found if isinstance(found, Estimate) else None

    sizes = np.bincount(rows.truth, minlength=len(classes))
    return [
        ClassScores(
            name,
            int(sizes[at]),
            precision[at],
            recall[at],
            f1[at],
            f_beta[at],
            area("roc_auc", at),
            area("average_precision", at),
        )
        for at, name in enumerate(classes)
    ]


def _thinned(points: int, *series: Floats) -> Ints:
    """Places spread evenly along a curve, so that its sharp turns survive."""
    travelled = np.r_[0, np.cumsum(sum(np.abs(np.diff(each)) for each in series))]
    if len(travelled) <= points:
        return np.arange(len(travelled))
    places = np.searchsorted(travelled, np.linspace(0, travelled[-1], points))
    return np.union1d(places, [len(travelled) - 1])


def _rounded(values: Floats) -> list[float]:
    return values.round(4).tolist()


def _curve(label: str | None, area: Floats, x: Floats, y: Floats, points: int) -> Curve:
    kept = _thinned(points, x, y)
    return Curve(label, float(area), _rounded(x[kept]), _rounded(y[kept]))


def roc_curve(label: str | None, counts: ThresholdCounts, points: int) -> Curve:
    x, y = np.r_[0, counts.false_alarm_rate], np.r_[0, counts.recall]
    return _curve(label, ranking.roc_auc(counts), x, y, points)


def pr_curve(label: str | None, counts: ThresholdCounts, points: int) -> Curve:
    precision = counts.precision
    x, y = np.r_[0, counts.recall], np.r_[precision[0], precision]
    return _curve(label, ranking.average_precision(counts), x, y, points)


def separation_of(ranked: Ranking) -> Separation:
    gaps = np.abs(ranked.counts.recall - ranked.counts.false_alarm_rate)
    at = ranked.thresholds[gaps.argmax()]
    # Drawn against the threshold, a curve also moves within a run of negatives.
    sample = ranked.scores[:: max(1, len(ranked.scores) // 100_000)]
    spaced = np.quantile(sample, np.linspace(0, 1, _POINTS), method="nearest")
    thresholds = np.unique(np.r_[spaced, at, ranked.thresholds[-1]])[::-1]
    counts = ranked.at(thresholds)
    recall, false_alarm_rate = _rounded(counts.recall), _rounded(counts.false_alarm_rate)
    return Separation(float(gaps.max()), float(at), thresholds.tolist(), recall, false_alarm_rate)


def _calibration(rows: Predictions) -> list[CalibrationBin]:
    """For two classes, of the positive one's probability; for more, of the likeliest class's."""
    proba = rows.probabilities
    judged = proba.argmax(axis=1) if rows.positive is None else np.full(len(rows), rows.positive)
    claimed = proba[np.arange(len(rows)), judged]
    count = int(np.clip(len(rows) // _ROWS_IN_A_BIN, 2, _CALIBRATION_BINS))
    bins = np.minimum(claimed * count, count - 1).astype(np.int64)
    means = ratio(rows.weighting.sum_by(bins, count, claimed), rows.weighting.sum_by(bins, count))
    sizes = np.bincount(bins, minlength=count)
    return [
        CalibrationBin(float(means[at]), observed, int(sizes[at]))
        for at, observed in enumerate(_shares(rows, bins, count, rows.truth == judged))
        if observed
    ]
