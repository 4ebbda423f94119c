"""A classifier's results class by class, and its curves."""

from collections.abc import Sequence

import numpy as np

from steelyard.arrays import Floats, Ints
from steelyard.metrics import intervals, ranking
from steelyard.metrics.labels import confusion_cells
from steelyard.metrics.predictions import Predictions
from steelyard.metrics.ranking import Ranking, ThresholdCounts
from steelyard.results.evaluation import (
    CalibrationBin,
    ClassDetail,
    ClassScores,
    ConfusionCell,
    Curve,
    Separation,
)
from steelyard.results.values import Estimate

_POINTS, _POINTS_WHEN_CROWDED = 150, 30
_CALIBRATION_BINS, _ROWS_IN_A_BIN = 10, 20


def describe_classes(rows: Predictions, classes: Sequence[str]) -> ClassDetail:
    counts = [each.count() for each in rows.rankings]
    drawn: dict[str | None, ThresholdCounts] = {
        label: each for label, each in zip(classes, counts, strict=True) if each.rarer_class_rows
    }
    is_own = rows.truth[:, None] == np.arange(rows.classes)
    drawn[None] = Ranking.sort(is_own.ravel(), rows.probabilities.ravel()).count()
    points = {
        label: _POINTS if label is None or len(classes) <= 10 else _POINTS_WHEN_CROWDED
        for label in drawn
    }
    cells = zip(*confusion_cells(rows.truth, rows.predicted, rows.classes), strict=True)
    return ClassDetail(
        per_class=_per_class(rows, classes, counts),
        confusion=[ConfusionCell(classes[t], classes[p], int(count)) for t, p, count in cells],
        roc=[_roc(label, each, points[label]) for label, each in drawn.items()],
        precision_recall=[_pr(label, each, points[label]) for label, each in drawn.items()],
        separation=None if rows.positive is None else _separation(rows.rankings[rows.positive]),
        calibration=_calibration(rows),
    )


def _share(hits: float, rows: float) -> Estimate | None:
    return Estimate(float(hits / rows), *intervals.wilson(hits / rows, rows)) if rows else None


def _if_defined(value: Floats) -> float | None:
    return float(value) if np.isfinite(value) else None


def _per_class(
    rows: Predictions, classes: Sequence[str], counts: list[ThresholdCounts]
) -> list[ClassScores]:
    confusion = rows.confusion()
    f1 = confusion.class_f1
    return [
        ClassScores(
            label,
            int(confusion.actual[at]),
            _share(confusion.correct[at], confusion.predicted[at]),
            _share(confusion.correct[at], confusion.actual[at]),
            _if_defined(f1[at]),
            _if_defined(ranking.roc_auc(counts[at])),
            _if_defined(ranking.average_precision(counts[at])),
        )
        for at, label in enumerate(classes)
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


def _roc(label: str | None, counts: ThresholdCounts, points: int) -> Curve:
    x, y = np.r_[0, counts.false_alarm_rate], np.r_[0, counts.recall]
    return _curve(label, ranking.roc_auc(counts), x, y, points)


def _pr(label: str | None, counts: ThresholdCounts, points: int) -> Curve:
    x, y = np.r_[0, counts.recall], np.r_[counts.precision[0], counts.precision]
    return _curve(label, ranking.average_precision(counts), x, y, points)


def _separation(ranked: Ranking) -> Separation | None:
    counts = ranked.count()
    if not counts.rarer_class_rows:
        return None
    recall, false_alarm_rate = counts.recall, counts.false_alarm_rate
    widest = np.abs(recall - false_alarm_rate).argmax()
    kept = np.union1d(_thinned(_POINTS, ranked.lowest, recall, false_alarm_rate), [widest])
    return Separation(
        float(ranking.ks(counts)),
        float(ranked.lowest[widest]),
        *(_rounded(series[kept]) for series in (ranked.lowest, recall, false_alarm_rate)),
    )


def _calibration(rows: Predictions) -> list[CalibrationBin]:
    """For two classes, of the positive one's probability; for more, of the predicted class's."""
    judged = rows.predicted if rows.positive is None else np.full(len(rows), rows.positive)
    claimed, happened = rows.probabilities[np.arange(len(rows)), judged], rows.truth == judged
    count = int(np.clip(len(rows) // _ROWS_IN_A_BIN, 2, _CALIBRATION_BINS))
    bins = np.minimum(claimed * count, count - 1).astype(np.int64)
    found = []
    for inside in (bins == each for each in range(count)):
        if observed := _share(happened[inside].sum(), inside.sum()):
            found.append(CalibrationBin(float(claimed[inside].mean()), observed, int(inside.sum())))
    return found
