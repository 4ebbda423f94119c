"""What moves an answer: one row's waterfall, the mean effects, and a column's shape."""

from collections.abc import Sequence
from itertools import accumulate

from steelyard.core.display import figure, percent
from steelyard.core.messages import Lang, Phrase
from steelyard.model.explanation.reasons import signed, stated
from steelyard.prediction.result import ExplainSummary, RowExplanation
from steelyard.report.charts import drawing
from steelyard.report.charts.drawing import BLUE, INK, ORANGE, Chart, Spec, axis_labels, chart_data
from steelyard.training.result import ColumnShape

_MOST_BARS = 12
_SPACED = {"tickCount": 3, "labelSeparation": 8, "labelFlush": False}


def explain_charts(found: ExplainSummary, lang: Lang) -> dict[str, Chart]:
    if found.explanation:
        return {"waterfall": Chart(_waterfall(found.explanation, lang))}
    names = [*found.mean_effects][:_MOST_BARS]
    unit = 100 if found.classes else 1
    title = Phrase("Percentage points", "百分点") if found.classes else Phrase("Effect", "影响")
    sizes = [unit * found.mean_effects[name] for name in names]
    return {"effects": Chart(drawing.bars_spec(names, sizes, title.say(lang)))}


def _waterfall(row: RowExplanation, lang: Lang) -> Spec:
    moving = [effect for effect in row.effects if effect.effect]
    shown = moving if len(moving) <= _MOST_BARS else moving[: _MOST_BARS - 1]
    names, effects = [stated(e.column, e.value) for e in shown], [e.effect for e in shown]
    if rest := moving[len(shown) :]:
        names.append(Phrase(f"{len(rest):,} other columns", f"其余 {len(rest):,} 列"))
        effects.append(sum(effect.effect for effect in rest))
    names = [Phrase("Baseline", "基准"), *names, Phrase("Answer", "结果")]
    labels = axis_labels([format(name, lang) for name in names], 26)
    is_chance = bool(row.explained)
    levels = [*accumulate(effects, initial=row.baseline)]
    show = percent if is_chance else figure
    starts, ends = [levels[0], *levels[:-1], row.answer], [*levels, row.answer]
    data = chart_data(
        name=labels,
        start=starts,
        end=ends,
        right=[*map(max, starts, ends)],
        text=[
            show(row.baseline),
            *(signed(e, is_chance=is_chance) for e in effects),
            show(row.answer),
        ],
        colour=[INK, *(ORANGE if effect > 0 else BLUE for effect in effects), INK],
    )
    x = drawing.numeric_axis("start", None) | {
        "axis": {"format": "%" if is_chance else "~s", "tickCount": 4}
    }
    colour = {"field": "colour", "type": "nominal", "scale": None}
    bars = {"x": x, "x2": {"field": "end"}, "fill": colour, "stroke": colour}
    texts = {"x": x | {"field": "right"}, "text": {"field": "text", "type": "nominal"}}
    return {
        "width": drawing.SIDE + 110 - drawing.label_width(labels),
        "height": {"step": 24},
        "data": data,
        "encoding": {"y": drawing.category_axis("name", labels, domain=False)},
        "layer": [
            {"mark": {"type": "bar", "strokeWidth": 1.5, "height": 15}, "encoding": bars},
            {"mark": {"type": "text", "align": "left", "dx": 5, "color": INK}, "encoding": texts},
        ],
    }


def shape_spec(shape: ColumnShape, target: str, colours: Sequence[str], lang: Lang) -> Spec:
    """Draw a line for a number or a date, and a dot for each label of a category."""
    is_chance = shape.lines[0].label is not None
    names = axis_labels([line.label or target for line in shape.lines], 30)
    title = names[0]
    if is_chance:
        chance = (
            Phrase("Chance", "概率")
            if names[1:]
            else Phrase(f"Chance of {title}", f"{title} 的概率")
        )
        title = format(chance, lang)
    values = shape.values
    if shape.kind == "category":
        blank = Phrase("(blank)", "（空白）").say(lang)
        values = axis_labels([str(value) or blank for value in values], 20)
    points = [
        {"value": value, "answer": answer, "name": name}
        for name, line in zip(names, shape.lines, strict=True)
        for value, answer in zip(values, line.answers, strict=True)
    ]
    answers = drawing.numeric_axis("answer", title) | {"axis": {"format": "%"} if is_chance else {}}
    colour = drawing.colour_scale("name", names, colours)
    colour = (
        colour | {"legend": {"direction": "horizontal", "columns": 2}}
        if names[1:]
        else {"value": colours[0]}
    )
    if shape.kind == "category":
        labels = [*map(str, values)]
        return {
            "width": drawing.SIDE + 40 - drawing.label_width(labels),
            "height": {"step": 19},
            "data": {"values": points},
            "mark": {"type": "circle", "size": 70, "opacity": 1},
            "encoding": {
                "y": drawing.category_axis("value", labels, domain=False, grid=True),
                "x": answers
                | {"axis": answers["axis"] | _SPACED, "scale": {"zero": False, "padding": 8}},
                "color": colour,
            },
        }
    x = drawing.numeric_axis("value", None)
    if shape.kind == "date":
        x = {"field": "value", "type": "temporal", "title": None, "scale": {"type": "utc"}}
        x["axis"] = {"format": "%Y-%m-%d", "tickCount": 3}
    return {
        "height": 150,
        "data": {"values": points},
        "mark": {"type": "line", "point": True, "strokeWidth": 1.7},
        "encoding": {"x": x, "y": answers, "color": colour},
    }
