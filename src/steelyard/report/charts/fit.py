"""Every chart of a fit, and the bar charts of what matters."""

from collections.abc import Sequence

from steelyard.core.display import figure
from steelyard.core.messages import Lang, Phrase
from steelyard.io.table import free_names
from steelyard.metrics.table import METRICS
from steelyard.report.charts import drawing
from steelyard.report.charts.drawing import Chart, Spec, axis_labels, category_axis, chart_data
from steelyard.report.charts.score import evaluation_charts
from steelyard.report.names import setting_text
from steelyard.search.results import GridScores
from steelyard.training.result import FitSummary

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
    for at, grid in enumerate(fit.grids, start=1):
        charts[f"grid-{at}"] = Chart(_grid(grid, METRICS[fit.metric].sign))
    if points := fit.learning_curve:
        data = chart_data(x=[each.rows for each in points], y=[each.score for each in points])
        rows = drawing.numeric_axis(
            "x", Phrase("Training rows", "训练行数").say(lang), (0, points[-1].rows)
        )
        axes = {"x": rows, "y": drawing.numeric_axis("y", METRICS[fit.metric].title.say(lang))}
        dotted = {"type": "line", "color": drawing.BLUE, "point": {"color": drawing.BLUE}}
        charts["learning"] = Chart({"data": data, "mark": dotted, "encoding": axes, "height": 180})
    if curve := fit.loss_curve:
        data = chart_data(x=range(1, len(curve.losses) + 1), y=curve.losses)
        x, y = Phrase("Pass over the rows", "训练轮数"), Phrase("Training loss", "训练损失")
        axes = {
            "x": drawing.numeric_axis("x", x.say(lang)),
            "y": drawing.numeric_axis("y", y.say(lang)),
        }
        line = {"type": "line", "color": drawing.BLUE}
        charts["loss"] = Chart({"data": data, "mark": line, "encoding": axes})
    return charts


def _grid(grid: GridScores, sign: int) -> Spec:
    """The best cell is the darkest."""
    across, *down = (free_names([*map(setting_text, values)], []) for values in grid.values)
    rows = down[0] if down else [" "]
    found = [
        (row, column, sign * score)
        for row, scores in zip(rows, grid.scores, strict=True)
        for column, score in zip(across, scores, strict=True)
        if score is not None
    ]
    worst, best = min(merit for *_, merit in found), max(merit for *_, merit in found)
    cells = [(r, c, (m - worst) / (best - worst or 1), figure(sign * m)) for r, c, m in found]
    return drawing.heatmap_spec(cells, rows, (grid.axes[1] if down else None, grid.axes[0]), across)


def _bars(names: Sequence[str], values: Sequence[float], title: str, **more: Sequence[str]) -> Spec:
    labels = axis_labels(names, 22)
    return {
        "width": drawing.SIDE + 40 - drawing.label_width(labels),
        "height": {"step": 19},
        "data": chart_data(name=labels, value=values, **more),
        "mark": {"type": "bar", "color": drawing.BLUE},
        "encoding": {
            "y": category_axis("name", labels, domain=False),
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
    spec["encoding"]["color"] = drawing.colour_scale("towards", list(legend.values()), colours)
    return spec
