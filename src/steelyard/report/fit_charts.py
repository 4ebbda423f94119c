"""Every chart of a fit, and the bar charts of what matters."""

from collections.abc import Sequence

from steelyard.metrics.table import METRICS
from steelyard.phrase import Lang, Phrase
from steelyard.report import drawing
from steelyard.report.drawing import Chart, Spec, axis_labels, named, records
from steelyard.report.score_charts import evaluation_charts
from steelyard.results.commands import FitSummary

_MOST_COLUMNS = 15
_DIRECTIONS = {"lower": Phrase("lower", "偏低"), "higher": Phrase("higher", "偏高")}


def fit_charts(fit: FitSummary, lang: Lang) -> dict[str, Chart]:
    charts = evaluation_charts(fit, lang)
    if columns := [each for each in fit.importance[:_MOST_COLUMNS] if each.loss > 0]:
        metric = METRICS[fit.metric].title
        title = Phrase(f"{metric.en}: harm done by shuffling", f"打乱后{metric.zh} 变差多少")
        spec = _bars(
            [each.name for each in columns], [each.loss for each in columns], title.say(lang)
        )
        charts["columns"] = Chart(spec)
    if fit.words and fit.task != "multiclass":
        charts["words"] = Chart(_words(fit, lang))
    return charts


def _bars(names: Sequence[str], values: Sequence[float], title: str, **more: Sequence[str]) -> Spec:
    labels = axis_labels(names, 22)
    return {
        "width": drawing.SIDE + 40 - drawing.room_for(labels),
        "height": {"step": 19},
        "data": records(name=labels, value=values, **more),
        "mark": {"type": "bar", "color": drawing.BLUE},
        "encoding": {
            "y": named("name", labels, domain=False),
            "x": {"field": "value", "type": "quantitative", "title": title, "stack": None},
        },
    }


def _words(fit: FitSummary, lang: Lang) -> Spec:
    """One direction's words point right, strongest on top; the other's point left."""
    towards = list(fit.classes or _DIRECTIONS)
    right = fit.positive or "higher"
    shown = [each if fit.classes else _DIRECTIONS[each].say(lang) for each in towards]
    legend = dict(zip(towards, axis_labels(shown, 40), strict=True))
    bars = sorted(
        (
            (word.weight if group.towards == right else -word.weight, word.text, group.towards)
            for group in fit.words
            for word in group.words
        ),
        reverse=True,
    )
    weights, texts, groups = zip(*bars, strict=True)
    title = Phrase("Pull on the score", "对得分的影响").say(lang)
    spec = _bars(texts, weights, title, towards=[legend[each] for each in groups])
    colours = [drawing.ORANGE if each == right else drawing.BLUE for each in towards]
    spec["encoding"]["color"] = drawing.coloured("towards", list(legend.values()), colours)
    return spec
