"""A classifier's results class by class, and its curves."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from steelyard.core.arrays import Floats, Ints, Targets
from steelyard.core.tasks import Multilabel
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
from steelyard.evaluation.tags import confused_pairs
from steelyard.metrics import intervals, labels, ranking
from steelyard.metrics.families import RankingMetric
from steelyard.metrics.predictions import Predictions, Sample, Statistic
from steelyard.metrics.ranking import Ranking, ThresholdCounts
from steelyard.metrics.table import METRICS
from steelyard.metrics.weighting import Weighting, ratio

# Enough points for a curve to look smooth at the report's width.
_POINTS = 150
# With more curves than this, none can be followed closely, so each gets fewer points.
_MOST_FULL_CURVES = 10
# A coarse curve still shows its shape, and keeps a report of many classes small.
_POINTS_WHEN_CROWDED = 30
# Tenths are the customary bins of a calibration chart.
_CALIBRATION_BINS = 10
# With fewer rows on average, a bin's observed share would be mostly noise.
_ROWS_IN_A_BIN = 20

_Column = list[Estimate | None]
# Gives the x and the y of a curve at each threshold.
_Axes = Callable[[ThresholdCounts], tuple[Floats, Floats]]


def describe_classes(
    rows: Sample, classes: Sequence[str], *, beta: float | None = None, mirrored: bool = False
) -> ClassDetail:
    """`mirrored` raw scores are the positive class's alone, and cannot be pooled with others."""
    positive, ranked = rows.form.task.positive, rows.ranked_classes
    points = _POINTS_WHEN_CROWDED if len(classes) > _MOST_FULL_CURVES else _POINTS
    drawn: list[tuple[str | None, Ranking, int]] = [
        (classes[at], rows.ranking(at), points) for at in ranked if at == positive or not mirrored
    ]
    if ranked and not mirrored and isinstance(rows, Predictions):
        drawn.append((None, _micro_average(rows), _POINTS))
    return ClassDetail(
        per_class=_per_class(rows, classes, beta),
        confusion=[] if rows.form.predicted is None else _confusion(rows, classes),
        roc=[_roc_curve(*curve) for curve in drawn],
        precision_recall=[_precision_recall_curve(*curve) for curve in drawn],
        separation=_separation(rows.ranking(positive)) if positive in ranked else None,
        calibration=[] if rows.form.proba is None else _calibration(rows),
    )


def _micro_average(rows: Predictions) -> Ranking:
    """Rank every (row, class) pair as one yes-or-no case."""
    is_own = np.stack([rows.task.holds(rows.truth, at) for at in range(rows.classes)])
    if rows.weights is None:  # then the order does not matter, and this one may spare a copy
        return Ranking(is_own.ravel(), rows.class_scores.T.ravel())
    weights = np.repeat(rows.weights, rows.classes)
    return Ranking(is_own.T.ravel(), rows.class_scores.ravel(), weights)


def _confusion(rows: Sample, classes: Sequence[str]) -> list[ConfusionCell]:
    few = rows.collapsed
    names = [*classes, NO_CLASS]
    if isinstance(few.task, Multilabel):
        return confused_pairs(few)
    cells = few.cells
    amount = int if rows.form.weights is None else float
    return [ConfusionCell(names[t], names[p], amount(n)) for t, p, n in zip(*cells, strict=True)]


def _per_class(rows: Sample, classes: Sequence[str], beta: float | None) -> list[ClassScores]:
    nothing: _Column = [None] * len(classes)
    precision = recall = f1 = f_beta = nothing
    if rows.form.predicted is not None:
        precision, recall = (
            _shares(rows, tally, rows.sums(tally, rows.weighting))
            for tally in (_hits_by_answer, _hits_by_truth)
        )
        f1 = _f_scores(rows, 1)
        f_beta = _f_scores(rows, beta) if beta else nothing
    auc, ap = _areas(rows, "roc_auc"), _areas(rows, "average_precision")
    table = zip(
        classes, rows.class_rows.tolist(), precision, recall, f1, f_beta, auc, ap, strict=True
    )
    return [ClassScores(*row) for row in table]


def _tally(weighting: Weighting, keys: Ints, size: int, *values: Floats) -> Floats:
    """Return the rows of each key, their weight, and the weighted sum of each of the values."""
    sums = [weighting.sum_by(keys, size, summed) for summed in (None, *values)]
    plain = weighting.weights is None
    counts = sums[0] if plain else replace(weighting, weights=None).sum_by(keys, size)
    return np.stack([counts, *sums], axis=-2)


def _hits(part: Predictions, weighting: Weighting, among: Targets, other: Targets) -> Floats:
    """Tally how often the `other` side agrees, for each class of the rows that are counted."""
    if isinstance(part.task, Multilabel):
        rows, tags = np.nonzero(among)
        return _tally(weighting.select(rows), tags, part.classes, 1.0 * other[rows, tags])
    return _tally(weighting, among, part.classes + 1, 1.0 * (among == other))[..., :-1]


def _hits_by_answer(part: Predictions, weighting: Weighting) -> Floats:
    return _hits(part, weighting, part.answers, part.truth)


def _hits_by_truth(part: Predictions, weighting: Weighting) -> Floats:
    return _hits(part, weighting, part.truth, part.answers)


def _shares(rows: Sample, tally: Statistic, totals: Floats) -> _Column:
    """Return each key's share of hits, with Wilson's interval on its effective number of rows."""
    counts, weights, hits, *_ = totals
    shares = ratio(hits, weights)
    is_held = isinstance(rows, Predictions)
    if not (is_held and rows.form.is_plain):
        drawn = rows.sums(tally, rows.resamples)
        replicates = ratio(drawn[:, 2], drawn[:, 1]).T
        if not is_held:
            return [
                _of_blocks(rows, *parts) for parts in zip(shares, replicates, counts, strict=True)
            ]
        errors = np.array([intervals.spread(replicate) for replicate in replicates])
        effective = ratio(shares * (1 - shares), (rows.resamples.stretch * errors) ** 2, 0)
        counts = np.minimum(counts, np.where(errors > 1e-9, effective, rows.resamples.units))
    return [_around(rows, s, intervals.wilson(s, n)) for s, n in zip(shares, counts, strict=True)]


def _f_scores(rows: Sample, beta: float) -> _Column:
    values = labels.class_f(rows.confusion, beta)
    if not isinstance(rows, Predictions):
        drawn = labels.class_f(rows.confusion_under(rows.resamples), beta).T
        return [
            _of_blocks(rows, *parts) for parts in zip(values, drawn, rows.class_rows, strict=True)
        ]
    drawn = labels.class_f(rows.resampled_confusion, beta).T
    column = []
    stretch = 1 if rows.is_plain else rows.resamples.stretch
    for value, replicates, size in zip(values, drawn, rows.class_rows, strict=True):
        found = intervals.percentile(replicates, stretch)
        # With many classes the prior is spread thin, and a class with no miss would get no width.
        low = min(found.low, value * intervals.wilson(1, 2 * size).low)
        column.append(_around(rows, value, found._replace(low=low)))
    return column


def _areas(rows: Sample, name: str) -> _Column:
    metric = METRICS[name]
    assert isinstance(metric, RankingMetric)
    column: _Column = [None] * rows.form.classes
    for at in rows.ranked_classes:
        value = float(rows.ranking(at).area(metric.formula))
        if isinstance(rows, Predictions):
            interval = metric.interval(rows.with_positive(at), value)
            column[at] = _around(rows, value, interval)
        else:
            replicates = rows.ranking(at).replicates(metric.formula, rows.resamples)
            column[at] = _of_blocks(rows, value, replicates, rows.class_rows[at])
    return column


def _of_blocks(rows: Sample, value: float, replicates: Floats, size: int) -> Estimate | None:
    """Return the blocks' interval or, where all resamples agree, Wilson's on `size` rows."""
    found = intervals.of_blocks(replicates, rows.resamples)
    return _around(
        rows, value, found if found.high > found.low else intervals.wilson(value, max(size, 1))
    )


def _around(rows: Sample, value: float, interval: intervals.Interval) -> Estimate | None:
    return None if np.isnan(value) else interval.inside(value, (0, 1), rows.form.widening)


def _calibration(rows: Sample) -> list[CalibrationBin]:
    """Bin the probability of the positive class, of the likeliest class, or of every tag."""
    size = int(np.clip(len(rows) // _ROWS_IN_A_BIN, 2, _CALIBRATION_BINS))

    def tally(part: Predictions, weighting: Weighting) -> Floats:
        claimed, came_true = part.task.claims(part.truth, part.probabilities)
        if claimed.ndim > 1:
            weighting = weighting.select(np.arange(len(part)).repeat(claimed.shape[1]))
            claimed = claimed.ravel()
            came_true = came_true.ravel()
        bins = np.minimum(claimed * size, size - 1).astype(np.int64)
        return _tally(weighting, bins, size, came_true.astype(np.float64), claimed)

    counts, weights, _, claimed = totals = rows.sums(tally, rows.weighting)
    return [
        CalibrationBin(float(claimed[at] / weights[at]), observed, int(counts[at]))
        for at, observed in enumerate(_shares(rows, tally, totals))
        if observed
    ]


def _thinned(counts: ThresholdCounts, axes: _Axes, start: tuple[float, float], points: int) -> Ints:
    """Return thresholds' places, spread evenly along a curve so that its sharp turns survive."""
    if len(counts.hits) < points:
        return np.arange(len(counts.hits))
    travelled = np.zeros(len(counts.hits) + 1)
    done = 0
    for x, y in map(axes, counts.stretches()):
        steps = np.abs(ranking.steps(x, start[0])) + np.abs(ranking.steps(y, start[1]))
        steps[0] += travelled[done]
        steps.cumsum(out=travelled[done + 1 : done + 1 + len(steps)])
        start = (x[-1], y[-1])
        done = done + len(steps)
    places = np.searchsorted(travelled, np.linspace(0, travelled[-1], points))
    return np.union1d(places, [done])[1:] - 1  # the first is the start, which is no threshold


def _rounded(values: Floats) -> list[float]:
    return values.round(4).tolist()


def _points(
    counts: ThresholdCounts, axes: _Axes, start: tuple[float, float], points: int
) -> tuple[list[float], list[float]]:
    x, y = axes(counts.take(_thinned(counts, axes, start, points)))
    return _rounded(np.r_[start[0], x]), _rounded(np.r_[start[1], y])


def _roc_curve(label: str | None, ranked: Ranking, points: int) -> Curve:
    x, y = _points(
        ranked.counts,
        lambda threshold_counts: (threshold_counts.false_alarm_rate, threshold_counts.recall),
        (0, 0),
        points,
    )
    return Curve(label, float(ranked.area(ranking.roc_auc)), x, y)


def _precision_recall_curve(label: str | None, ranked: Ranking, points: int) -> Curve:
    start = 0, ranked.counts.take(np.arange(1)).precision[0]
    x, y = _points(
        ranked.counts,
        lambda threshold_counts: (threshold_counts.recall, threshold_counts.precision),
        start,
        points,
    )
    return Curve(label, float(ranked.area(ranking.average_precision)), x, y)


def _separation(ranked: Ranking) -> Separation:
    gaps = np.concatenate([stretch.gaps for stretch in ranked.counts.stretches()])
    at = ranked.thresholds[gaps.argmax()]
    # Drawn against the threshold, a curve also moves within a run of negatives.
    sample = ranked.scores[:: max(1, len(ranked.scores) // 100_000)]
    spaced = np.quantile(sample, np.linspace(0, 1, _POINTS), method="nearest")
    thresholds = np.unique(np.r_[spaced, at, ranked.thresholds[-1]])[::-1]
    counts = ranked.at(thresholds)
    recall, false_alarm_rate = _rounded(counts.recall), _rounded(counts.false_alarm_rate)
    return Separation(float(gaps.max()), float(at), thresholds.tolist(), recall, false_alarm_rate)
