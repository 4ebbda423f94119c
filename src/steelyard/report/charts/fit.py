"""Every chart of a fit, and the bar charts of what matters."""

from steelyard.core.display import figure
from steelyard.core.messages import Lang, Phrase
from steelyard.io.table import free_names
from steelyard.metrics.table import METRICS
from steelyard.report.charts import drawing
from steelyard.report.charts.drawing import Chart, Spec, axes, axis_labels, line
from steelyard.report.charts.effects import shape_spec
from steelyard.report.charts.score import evaluation_charts
from steelyard.report.names import TASKS, setting_text
from steelyard.search.results import GridScores
from steelyard.training.result import FitSummary

_MOST_COLUMNS = 15  # more bars would bury the few that matter; report.json has the rest
_DIRECTIONS = {"lower": Phrase("lower", "偏低"), "higher": Phrase("higher", "偏高")}

_FEW_PASSES = 10  # on a shorter axis, ticks would fall between the passes


def fit_charts(fit: FitSummary, lang: Lang) -> dict[str, Chart]:
    charts = evaluation_charts(fit, lang)
    metric = METRICS[fit.metric]
    if columns := [column for column in fit.importance[:_MOST_COLUMNS] if column.loss > 0]:
        name = metric.title
        title = Phrase(f"{name.en}: harm done by shuffling", f"打乱后{name.zh} 变差多少").say(lang)
        names, losses = [column.name for column in columns], [column.loss for column in columns]
        charts["columns"] = Chart(drawing.bars_spec(names, losses, title))
    for at, shape in enumerate(fit.shapes, start=1):
        labels = [line.label for line in shape.lines]
        colours = drawing.class_colours(labels, fit.classes or (), fit.positive)
        charts[f"shape-{at}"] = Chart(shape_spec(shape, fit.target.name, colours, lang))
    if fit.words and TASKS[fit.task].has_two_sides:
        charts["words"] = Chart(_words(fit, lang))
    for at, grid in enumerate(fit.grids, start=1):
        charts[f"grid-{at}"] = Chart(_grid(grid, metric.sign))
    if points := fit.learning_curve:
        rows, scores = [point.rows for point in points], [point.score for point in points]
        encoding = axes(Phrase("Training rows", "训练行数"), metric.title, lang, (0, rows[-1]))
        charts["learning"] = Chart({**line(rows, scores), "encoding": encoding, "height": 180})
    if curve := fit.loss_curve:
        x, y = Phrase("Pass over the rows", "训练轮数"), Phrase("Training loss", "训练损失")
        passes = [*range(1, len(curve.losses) + 1)]
        spec = line(passes, curve.losses, dots=len(passes) < _FEW_PASSES)
        encoding = axes(x, y, lang)
        if len(passes) < _FEW_PASSES:
            encoding["x"]["axis"] = {
                **encoding["x"].get("axis", {}),
                "values": passes,
                "format": "d",
            }
        charts["loss"] = Chart({**spec, "encoding": encoding})
    return charts


def _grid(grid: GridScores, sign: int) -> Spec:
    """Draw a grid's scores as a heatmap, in which the best cell is the darkest."""
    across, *down = (free_names([*map(setting_text, values)], []) for values in grid.values)
    rows = down[0] if down else [" "]
    found = [
        (row, column, sign * score)
        for row, scores in zip(rows, grid.scores, strict=True)
        for column, score in zip(across, scores, strict=True)
        if score is not None
    ]
    worst = min(score for *_, score in found)
    best = max(score for *_, score in found)
    cells = [(r, c, (s - worst) / (best - worst or 1), figure(sign * s)) for r, c, s in found]
    return drawing.heatmap_spec(cells, rows, (grid.axes[1] if down else None, grid.axes[0]), across)


def _words(fit: FitSummary, lang: Lang) -> Spec:
    """Draw the words for one direction to the right, strongest on top, and the others left."""
    names = {label: label for label in fit.classes or ()}
    if not fit.classes:
        names = {direction: phrase.say(lang) for direction, phrase in _DIRECTIONS.items()}
    right = fit.positive or "higher"
    legend = dict(zip(names, axis_labels(list(names.values()), 40), strict=True))
    bars = [
        (word.weight if group.towards == right else -word.weight, word.text, group.towards)
        for group in fit.words
        for word in group.words
    ]
    weights, texts, groups = zip(*sorted(bars, reverse=True), strict=True)
    title = Phrase("Pull on the score", "对得分的影响").say(lang)
    spec = drawing.bars_spec(texts, weights, title, towards=[legend[group] for group in groups])
    colours = [drawing.ORANGE if label == right else drawing.BLUE for label in legend]
    spec["encoding"]["color"] = drawing.colour_scale("towards", list(legend.values()), colours)
    return spec
