"""The charts of any predictions, and those that only `score` draws: gains and slices."""

from steelyard.core.messages import Lang, Phrase
from steelyard.core.values import Estimate
from steelyard.evaluation.results import ClassDetail, Evaluated
from steelyard.metrics.table import MEASURES
from steelyard.report.charts.classes import class_charts
from steelyard.report.charts.drawing import UNIT, Chart, axes, guide_line, intervals_spec, line
from steelyard.report.charts.regression import regression_charts
from steelyard.report.names import TASKS
from steelyard.scoring.result import ScoreSummary

_MOST_SLICES_DRAWN = 40  # about a screen of bars; the table under the chart has every slice


def evaluation_charts(result: Evaluated, lang: Lang) -> dict[str, Chart]:
    if isinstance(result.detail, ClassDetail):
        charts = class_charts(result.detail, result.positive, lang)
        hidden = TASKS[result.task].hidden_charts
        return {name: chart for name, chart in charts.items() if name not in hidden}
    return regression_charts(result.detail, lang)


def score_charts(result: ScoreSummary, lang: Lang) -> dict[str, Chart]:
    charts = evaluation_charts(result, lang)
    if result.gains:
        tops = [gain.top for gain in result.gains]
        x = Phrase("Top share of rows", "得分最高的行所占比例")
        found = line([0, *tops], [0, *(gain.gain for gain in result.gains)])
        encoding = axes(x, Phrase("Share of positives found", "找出的正类比例"), lang, UNIT, UNIT)
        charts["gains"] = Chart({"encoding": encoding, "layer": [guide_line(UNIT, UNIT), found]})
        layers = [guide_line(UNIT, (1, 1)), line(tops, [gain.lift for gain in result.gains])]
        encoding = axes(x, Phrase("Lift", "提升度"), lang, UNIT)
        charts["lift"] = Chart({"encoding": encoding, "layer": layers})
    several = len({part.column for part in result.slices}) > 1
    slices = [
        ((f"{part.column}: " if several else "") + (part.value or "–"), score)
        for part in result.slices[:_MOST_SLICES_DRAWN]
        if isinstance(score := part.metrics[result.metric], Estimate)
    ]
    if slices:
        title = MEASURES[result.metric].title.say(lang)
        whole = result.metrics[result.metric].value
        charts["slices"] = Chart(intervals_spec(slices, title, whole))
    return charts
