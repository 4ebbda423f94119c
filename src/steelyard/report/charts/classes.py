"""A classifier's charts: confusion, precision-recall, ROC, KS and calibration."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product

from steelyard.core.display import count_text, figure
from steelyard.core.messages import Lang, Phrase
from steelyard.evaluation.results import CalibrationBin, ClassDetail, Curve, Separation
from steelyard.report.charts import drawing
from steelyard.report.charts.drawing import UNIT, Chart, Spec, axes, axis_labels, colour_scale

MOST_CLASSES_DRAWN = 100  # the confusion chart grows with the square of this
_WEAKEST_NAMED = 5  # few enough colours to follow among the grey; classes.html says "five"
_IN_ORDER = {"field": "order", "type": "quantitative"}


def class_charts(detail: ClassDetail, positive: str | None, lang: Lang) -> dict[str, Chart]:
    charts = {}
    labels = [scores.label for scores in detail.per_class]
    colours = partial(drawing.class_colours, classes=labels, positive=positive)
    if detail.confusion:
        charts["confusion"] = _confusion(detail, lang)
    if detail.roc:
        charts["precision-recall"] = _curves(detail.precision_recall, colours, lang, roc=False)
        charts["roc"] = _curves(detail.roc, colours, lang, roc=True)
    if detail.calibration:
        charts["calibration"] = _calibration(detail.calibration, lang)
    if detail.separation and positive is not None:
        other = next(scores.label for scores in detail.per_class if scores.label != positive)
        charts["ks"] = _ks(detail.separation, positive, other, lang)
    return {name: Chart(spec) for name, spec in charts.items()}


def _confusion(detail: ClassDetail, lang: Lang) -> Spec:
    weakest = sorted(
        detail.per_class, key=lambda scores: 1 if scores.f1 is None else scores.f1.value
    )
    drawn = {scores.label for scores in weakest[:MOST_CLASSES_DRAWN]}
    classes = [scores.label for scores in detail.per_class if scores.label in drawn]
    counts = {(cell.truth, cell.prediction): cell.rows for cell in detail.confusion}
    totals: defaultdict[str, float] = defaultdict(float)
    for cell in detail.confusion:
        totals[cell.truth] += cell.rows
    cells = [
        (truth, guess, rows / (totals[truth] or 1), count_text(rows))
        for truth, guess in product(classes, classes)
        if (rows := counts.get((truth, guess), 0)) or len(classes) <= 4
    ]
    titles = Phrase("Actual", "真实类别").say(lang), Phrase("Predicted", "预测类别").say(lang)
    return drawing.heatmap_spec(cells, classes, titles)


def _lines(curves: Sequence[Curve], names: Sequence[str]) -> Spec:
    points = [
        {"x": x, "y": y, "name": name, "order": order}
        for curve, name in zip(curves, names, strict=True)
        for order, (x, y) in enumerate(zip(curve.x, curve.y, strict=True))
    ]
    return {"values": points}


def _curves(
    curves: Sequence[Curve],
    colours_of: Callable[[list[str | None]], list[str]],
    lang: Lang,
    *,
    roc: bool,
) -> Spec:
    """Draw a curve for each class. With more classes than colours, only the weakest are named."""
    classes = [curve for curve in curves if curve.label is not None]
    micro = [curve for curve in curves if curve.label is None]
    others: list[Curve] = []
    if len(classes) > len(drawing.PALETTE):
        ranked = sorted(classes, key=lambda curve: curve.area)
        classes, others = ranked[:_WEAKEST_NAMED], ranked[_WEAKEST_NAMED:MOST_CLASSES_DRAWN]
    shown = classes + micro
    pooled = Phrase("micro-average", "微平均").say(lang)
    labels = axis_labels([curve.label or pooled for curve in shown], 40)
    names = [f"{label}: {curve.area:.3f}" for label, curve in zip(labels, shown, strict=True)]
    line = {"type": "line", "interpolate": "linear" if roc else "step-before"}
    colours = colour_scale("name", names, [*colours_of([c.label for c in classes]), drawing.INK])
    layers = [
        {
            "data": _lines(others, [str(at) for at in range(len(others))]),
            "mark": {**line, "color": drawing.GREY, "strokeWidth": 0.6},
            "encoding": {"order": _IN_ORDER, "detail": {"field": "name", "type": "nominal"}},
        },
        *([drawing.guide_line(UNIT, UNIT)] if roc else []),
        {
            "data": _lines(shown, names),
            "mark": {**line, "strokeWidth": 1.7},
            "encoding": {"order": _IN_ORDER, "color": colours},
        },
    ]
    recall, precision = Phrase("Recall", "召回率"), Phrase("Precision", "精确率")
    x, y = (Phrase("False alarm rate", "误报率"), recall) if roc else (recall, precision)
    return {"encoding": axes(x, y, lang, UNIT, UNIT), "layer": layers}


def _ks(separation: Separation, positive: str, other: str, lang: Lang) -> Spec:
    thresholds = separation.thresholds
    shares = (separation.recall, separation.false_alarm_rate)
    at = min(range(len(thresholds)), key=lambda place: abs(thresholds[place] - separation.at))
    gap = f"KS = {separation.ks:.3f} @ {figure(separation.at)}"
    names = axis_labels([positive, other, gap], 40)
    curves = [Curve(None, 0, thresholds, share) for share in shares]
    curves.append(Curve(None, 0, [separation.at] * 2, [share[at] for share in shares]))
    x, y = Phrase("Threshold", "阈值"), Phrase("Share at or above it", "达到阈值的比例")
    domain = UNIT if min(thresholds) >= 0 and max(thresholds) <= 1 else None
    colours = colour_scale("name", names, [drawing.ORANGE, drawing.BLUE, drawing.INK])
    return {
        "data": _lines(curves, names),
        "mark": {"type": "line", "strokeWidth": 1.7, "interpolate": "step-after"},
        "encoding": axes(x, y, lang, domain, UNIT) | {"order": _IN_ORDER, "color": colours},
    }


def _calibration(bins: Sequence[CalibrationBin], lang: Lang) -> Spec:
    data = drawing.chart_data(
        x=[calibration_bin.claimed for calibration_bin in bins],
        y=[calibration_bin.observed.value for calibration_bin in bins],
        low=[calibration_bin.observed.low for calibration_bin in bins],
        high=[calibration_bin.observed.high for calibration_bin in bins],
    )
    x = Phrase("Probability given", "模型给出的概率")
    encoding = axes(x, Phrase("Share that came true", "实际发生的比例"), lang, UNIT, UNIT)
    bars = {
        "mark": {"type": "rule", "color": drawing.BLUE, "opacity": 0.5, "strokeWidth": 2},
        "encoding": {"y": encoding["y"] | {"field": "low"}, "y2": {"field": "high"}},
    }
    dots = {"mark": {"type": "circle", "color": drawing.BLUE, "size": 50, "opacity": 1}}
    layers = [drawing.guide_line(UNIT, UNIT), bars, dots]
    return {"data": data, "encoding": encoding, "layer": layers}
