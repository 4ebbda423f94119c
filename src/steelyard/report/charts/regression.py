"""A regression's charts: predicted against actual, and the residuals."""

from steelyard.core.messages import Lang, Phrase
from steelyard.evaluation.results import RegressionDetail
from steelyard.report.charts.drawing import BLUE, Chart, axes, chart_data, guide_line

_DOTS = {"type": "circle", "color": BLUE, "size": 18, "opacity": 0.45}
_BARS = {"type": "rect", "color": BLUE, "stroke": "white", "strokeWidth": 0.5}
_ACTUAL, _PREDICTED = Phrase("Actual", "真实值"), Phrase("Predicted", "预测值")
_RESIDUAL = Phrase("Actual minus predicted", "真实值减预测值")


def regression_charts(detail: RegressionDetail, lang: Lang) -> dict[str, Chart]:
    actual, predicted, edges = detail.actual, detail.predicted, detail.residual_edges
    ends = [extreme(*actual, *predicted) for extreme in (min, max)]
    scatter = [{"data": chart_data(x=actual, y=predicted), "mark": _DOTS}, guide_line(ends, ends)]
    residuals = chart_data(x=predicted, y=[a - p for a, p in zip(actual, predicted, strict=True)])
    zero = guide_line([min(predicted), max(predicted)], [0, 0])
    band = [{"data": residuals, "mark": _DOTS}, zero]
    counts = chart_data(x=edges[:-1], end=edges[1:], y=detail.residual_counts)
    bins = axes(_RESIDUAL, Phrase("Rows", "行数"), lang)
    bins |= {"x2": {"field": "end"}, "y2": {"datum": 0}}
    return {
        "predicted-actual": Chart({"encoding": axes(_ACTUAL, _PREDICTED, lang), "layer": scatter}),
        "residuals": Chart({"encoding": axes(_PREDICTED, _RESIDUAL, lang), "layer": band}),
        "residual-spread": Chart({"data": counts, "mark": _BARS, "encoding": bins}),
    }
