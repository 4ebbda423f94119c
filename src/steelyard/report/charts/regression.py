"""A regression's charts: predicted against actual, and the residuals."""

from steelyard.core.messages import Lang, Phrase
from steelyard.evaluation.results import RegressionDetail
from steelyard.report.charts import drawing
from steelyard.report.charts.drawing import Chart, chart_data, numeric_axis

_DOTS = {"type": "circle", "color": drawing.BLUE, "size": 18, "opacity": 0.45}


def regression_charts(detail: RegressionDetail, lang: Lang) -> dict[str, Chart]:
    actual, predicted = (
        Phrase("Actual", "真实值").say(lang),
        Phrase("Predicted", "预测值").say(lang),
    )
    residual = Phrase("Actual minus predicted", "真实值减预测值").say(lang)
    ends = [extreme(*detail.actual, *detail.predicted) for extreme in (min, max)]
    misses = [a - p for a, p in zip(detail.actual, detail.predicted, strict=True)]
    edges, counts = detail.residual_edges, detail.residual_counts
    specs: dict[str, drawing.Spec] = {
        "predicted-actual": {
            "encoding": {"x": numeric_axis("x", actual), "y": numeric_axis("y", predicted)},
            "layer": [
                {"data": chart_data(x=detail.actual, y=detail.predicted), "mark": _DOTS},
                drawing.guide_line(ends, ends),
            ],
        },
        "residuals": {
            "encoding": {"x": numeric_axis("x", predicted), "y": numeric_axis("y", residual)},
            "layer": [
                {"data": chart_data(x=detail.predicted, y=misses), "mark": _DOTS},
                drawing.guide_line([min(detail.predicted), max(detail.predicted)], [0, 0]),
            ],
        },
        "residual-spread": {
            "data": chart_data(x=edges[:-1], end=edges[1:], y=counts),
            "mark": {"type": "rect", "color": drawing.BLUE, "stroke": "white", "strokeWidth": 0.5},
            "encoding": {
                "x": numeric_axis("x", residual),
                "x2": {"field": "end"},
                "y": numeric_axis("y", Phrase("Rows", "行数").say(lang)),
                "y2": {"datum": 0},
            },
        },
    }
    return {name: Chart(spec) for name, spec in specs.items()}
