"""A classifier's charts: confusion, precision-recall, ROC, KS and calibration."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product

from steelyard.core.display import count_text, figure
from steelyard.core.messages import Lang, Phrase
from steelyard.evaluation.results import CalibrationBin, ClassDetail, Curve, Separation
from steelyard.report.charts import drawing
from steelyard.report.charts.drawing import (
    Chart,
    Spec,
    axis_labels,
    chart_data,
    colour_scale,
    numeric_axis,
)

MOST_CLASSES_DRAWN = 100
_WEAKEST_NAMED = 5
_UNIT = (0, 1)


def class_charts(detail: ClassDetail, positive: str | None, lang: Lang) -> dict[str, Chart]:
    recall, precision = Phrase("Recall", "召回率"), Phrase("Precision", "精确率")
    false_alarms = Phrase("False alarm rate", "误报率")
    charts = {}
    if detail.confusion:
        charts["confusion"] = _confusion(detail, lang)
    if detail.roc:
        charts["precision-recall"] = _curves(
            detail.precision_recall, recall, precision, lang, roc=False
        )
        charts["roc"] = _curves(detail.roc, false_alarms, recall, lang, roc=True)
    if detail.calibration:
        charts["calibration"] = _calibration(detail.calibration, lang)
    if detail.separation and positive is not None:
        other = next(each.label for each in detail.per_class if each.label != positive)
        charts["ks"] = _ks(detail.separation, positive, other, lang)
    return {name: Chart(spec) for name, spec in charts.items()}


def _confusion(detail: ClassDetail, lang: Lang) -> Spec:
    weakest = sorted(detail.per_class, key=lambda each: 1 if each.f1 is None else each.f1.value)
    drawn = {each.label for each in weakest[:MOST_CLASSES_DRAWN]}
    classes = [each.label for each in detail.per_class if each.label in drawn]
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
    return {
        "values": [
            {"x": x, "y": y, "name": name, "order": order}
            for curve, name in zip(curves, names, strict=True)
            for order, (x, y) in enumerate(zip(curve.x, curve.y, strict=True))
        ]
    }


def _curves(curves: Sequence[Curve], x: Phrase, y: Phrase, lang: Lang, *, roc: bool) -> Spec:
    """Beyond ten classes, the weakest are coloured and named and the others are grey."""
    classes, micro = (
        [c for c in curves if c.label is not None],
        [c for c in curves if c.label is None],
    )
    others: list[Curve] = []
    if len(classes) > len(drawing.PALETTE):
        ranked = sorted(classes, key=lambda curve: curve.area)
        classes, others = ranked[:_WEAKEST_NAMED], ranked[_WEAKEST_NAMED:MOST_CLASSES_DRAWN]
    shown, pooled = classes + micro, Phrase("micro-average", "微平均").say(lang)
    labels = [curve.label or pooled for curve in shown]
    names = [
        f"{label}: {curve.area:.3f}"
        for label, curve in zip(axis_labels(labels, 40), shown, strict=True)
    ]
    line = {"type": "line", "interpolate": "linear" if roc else "step-before"}
    order = {"field": "order", "type": "quantitative"}
    colours = colour_scale("name", names, [*drawing.PALETTE[: len(classes)], drawing.INK])
    layers = [
        {
            "data": _lines(others, [str(at) for at in range(len(others))]),
            "mark": {**line, "color": drawing.GREY, "strokeWidth": 0.6},
            "encoding": {"order": order, "detail": {"field": "name", "type": "nominal"}},
        },
        *([drawing.guide_line(_UNIT, _UNIT)] if roc else []),
        {
            "data": _lines(shown, names),
            "mark": {**line, "strokeWidth": 1.7},
            "encoding": {"order": order, "color": colours},
        },
    ]
    axes = {"x": numeric_axis("x", x.say(lang), _UNIT), "y": numeric_axis("y", y.say(lang), _UNIT)}
    return {"encoding": axes, "layer": layers}


def _ks(separation: Separation, positive: str, other: str, lang: Lang) -> Spec:
    thresholds = separation.thresholds
    at = min(range(len(thresholds)), key=lambda place: abs(thresholds[place] - separation.at))
    names = axis_labels(
        [positive, other, f"KS = {separation.ks:.3f} @ {figure(separation.at)}"], 40
    )
    gap = [separation.recall[at], separation.false_alarm_rate[at]]
    curves = [
        Curve(None, 0, thresholds, separation.recall),
        Curve(None, 0, thresholds, separation.false_alarm_rate),
        Curve(None, 0, [separation.at] * 2, gap),
    ]
    within = min(thresholds) >= 0 and max(thresholds) <= 1
    return {
        "data": _lines(curves, names),
        "mark": {"type": "line", "strokeWidth": 1.7, "interpolate": "step-after"},
        "encoding": {
            "x": numeric_axis(
                "x", Phrase("Threshold", "阈值").say(lang), _UNIT if within else None
            ),
            "y": numeric_axis(
                "y", Phrase("Share at or above it", "达到阈值的比例").say(lang), _UNIT
            ),
            "order": {"field": "order", "type": "quantitative"},
            "color": colour_scale("name", names, [drawing.ORANGE, drawing.BLUE, drawing.INK]),
        },
    }


def _calibration(bins: Sequence[CalibrationBin], lang: Lang) -> Spec:
    data = chart_data(
        x=[each.claimed for each in bins],
        y=[each.observed.value for each in bins],
        low=[each.observed.low for each in bins],
        high=[each.observed.high for each in bins],
    )
    observed = Phrase("Share that came true", "实际发生的比例").say(lang)
    return {
        "data": data,
        "encoding": {
            "x": numeric_axis("x", Phrase("Probability given", "模型给出的概率").say(lang), _UNIT),
            "y": numeric_axis("y", observed, _UNIT),
        },
        "layer": [
            drawing.guide_line(_UNIT, _UNIT),
            {
                "mark": {"type": "rule", "color": drawing.BLUE, "opacity": 0.5, "strokeWidth": 2},
                "encoding": {"y": numeric_axis("low", observed, _UNIT), "y2": {"field": "high"}},
            },
            {"mark": {"type": "circle", "color": drawing.BLUE, "size": 50, "opacity": 1}},
        ],
    }
