"""The charts of any predictions, and those that only `score` draws: gains and slices."""

from steelyard.core.messages import Lang, Phrase
from steelyard.core.values import Estimate
from steelyard.evaluation.results import ClassDetail, Evaluated
from steelyard.metrics.table import MEASURES
from steelyard.report.charts import drawing
from steelyard.report.charts.classes import class_charts
from steelyard.report.charts.drawing import Chart, chart_data, numeric_axis
from steelyard.report.charts.regression import regression_charts
from steelyard.scoring.result import ScoreSummary

_MOST_SLICES_DRAWN = 40


def evaluation_charts(result: Evaluated, lang: Lang) -> dict[str, Chart]:
    if isinstance(result.detail, ClassDetail):
        return class_charts(result.detail, result.positive, lang)
    return regression_charts(result.detail, lang)


def score_charts(result: ScoreSummary, lang: Lang) -> dict[str, Chart]:
    charts = evaluation_charts(result, lang)
    if result.gains:
        tops = [each.top for each in result.gains]
        x = numeric_axis("x", Phrase("Top share of rows", "得分最高的行所占比例").say(lang), (0, 1))
        line = {"type": "line", "color": drawing.BLUE, "point": {"color": drawing.BLUE}}
        found = chart_data(x=[0, *tops], y=[0, *(each.gain for each in result.gains)])
        y = numeric_axis(
            "y", Phrase("Share of positives found", "找出的正类比例").say(lang), (0, 1)
        )
        layers = [drawing.guide_line((0, 1), (0, 1)), {"data": found, "mark": line}]
        charts["gains"] = Chart({"encoding": {"x": x, "y": y}, "layer": layers})
        lifts = chart_data(x=tops, y=[each.lift for each in result.gains])
        y = numeric_axis("y", Phrase("Lift", "提升度").say(lang))
        layers = [drawing.guide_line((0, 1), (1, 1)), {"data": lifts, "mark": line}]
        charts["lift"] = Chart({"encoding": {"x": x, "y": y}, "layer": layers})
    several = len({each.column for each in result.slices}) > 1
    slices = [
        ((f"{each.column}: " if several else "") + (each.value or "–"), score)
        for each in result.slices[:_MOST_SLICES_DRAWN]
        if isinstance(score := each.metrics[result.metric], Estimate)
    ]
    if slices:
        title, whole = MEASURES[result.metric].title.say(lang), result.metrics[result.metric].value
        charts["slices"] = Chart(drawing.intervals_spec(slices, title, whole))
    return charts
