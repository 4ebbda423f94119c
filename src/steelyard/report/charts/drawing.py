"""Vega-Lite to SVG, and the pieces that the charts share.

Users' text goes only into data values, never into a field's name or an expression.
"""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

from steelyard.core.display import columns_wide, shortened
from steelyard.core.messages import Lang, Phrase
from steelyard.core.values import Estimate
from steelyard.io.table import free_names
from steelyard.report.charts.renderer import to_svgs

Spec: TypeAlias = dict[str, Any]
Domain: TypeAlias = Sequence[float] | None

BLUE, ORANGE, INK, GREY = "#1f6fb2", "#d9690f", "#1c2430", "#b4bcc6"
PALETTE = (
    *(BLUE, ORANGE, "#1b9470", "#c2408b", "#7a5cc6"),
    *("#a58b00", "#3fb0d8", "#c23030", "#7b5b3f", "#6d9f2f"),
)
UNIT = (0, 1)
SIDE = 290  # pixels: with its axis, a chart fits on a phone
_FONTS = "Helvetica, Arial, 'PingFang SC', 'Microsoft YaHei', 'Noto Sans CJK SC', sans-serif"
_PIXELS_A_COLUMN = 6.2  # about the width of a Latin character at the labels' font size
_DASHED = {"color": "#8a94a1", "strokeDash": [4, 4]}
_CONFIG = {
    "font": _FONTS,
    "aria": False,
    "view": {"stroke": None},
    "axis": {
        "labelFontSize": 11,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "labelColor": "#46505e",
        "titleColor": INK,
        "gridColor": "#e9ecf0",
        "domainColor": GREY,
        "tickColor": GREY,
        "labelLimit": 0,
    },
    "axisQuantitative": {"tickCount": 5, "labelSeparation": 5},
    "legend": {
        "orient": "bottom",
        "direction": "vertical",
        "labelFontSize": 11,
        "labelLimit": 0,
        "title": None,
        "symbolStrokeWidth": 3,
    },
}


@dataclass(frozen=True)
class Chart:
    """A chart's Vega-Lite `spec`, which holds its data, and its picture."""

    spec: Spec

    @cached_property
    def svg(self) -> str:
        return _drawn([self])[0]

    def _repr_svg_(self) -> str:
        return self.svg


def draw_together(charts: Iterable[Chart]) -> None:
    """Give every chart its `svg` in one run of the renderer, or raise `ChartError`."""
    if waiting := [chart for chart in charts if "svg" not in vars(chart)]:
        for chart, svg in zip(waiting, _drawn(waiting), strict=True):
            vars(chart)["svg"] = svg  # where cached_property keeps it


def _drawn(charts: Sequence[Chart]) -> list[str]:
    specs = [{"width": SIDE, "height": SIDE - 30, **c.spec, "config": _CONFIG} for c in charts]
    return [re.sub(r"<[^>]+>", _compact, svg) for svg in to_svgs(specs)]


def _compact(tag: re.Match[str]) -> str:
    """Round a tag's coordinates, and drop the attributes that only scripts need."""
    bare = re.sub(r' (?:pointer-events|aria-hidden|class)="[^"]*"| opacity="1"', "", tag[0])
    return re.sub(r"(\.\d\d)\d+(?![\de])", r"\1", bare)


def chart_data(**columns: Sequence[Any]) -> Spec:
    rows = zip(*columns.values(), strict=True)
    return {"values": [dict(zip(columns, row, strict=True)) for row in rows]}


def numeric_axis(field: str, title: str | None, domain: Domain = None) -> Spec:
    scale = {"zero": False} if domain is None else {"domain": list(domain), "nice": False}
    return {"field": field, "type": "quantitative", "title": title, "scale": scale}


def axis_labels(names: Sequence[str], columns: int = 28) -> list[str]:
    """Return labels that are short enough to draw, and still distinct."""
    # Vega keeps values as keys of plain objects, where "constructor" is already taken.
    taken = re.compile(r"constructor|__\w+__|[a-z]+(?:[A-Z][a-z]+)+")
    labels = free_names([shortened(name, columns) for name in names], [])
    return [f"{label}\u200b" if taken.fullmatch(label) else label for label in labels]


def label_width(labels: Sequence[str]) -> float:
    """Return the pixels that labels need. With no Chinese font, Vega would underestimate them."""
    return 10 + _PIXELS_A_COLUMN * max(map(columns_wide, labels))


def category_axis(field: str, labels: Sequence[str], title: str | None = None, **axis: Any) -> Spec:
    room = label_width(labels) if axis.get("labelAngle") != 0 else 18
    return {
        "field": field,
        "type": "nominal",
        "title": title,
        "scale": {"domain": list(labels)},
        "axis": {"minExtent": room, "maxExtent": room, "ticks": False, "labelPadding": 5, **axis},
    }


def class_colours(
    shown: Sequence[str | None], classes: Sequence[str], positive: str | None = None
) -> list[str]:
    """Give each class the same colour in every chart. The positive one is always orange."""
    order = sorted(classes, key=lambda label: label == positive)
    if len(order) <= len(PALETTE):
        return [BLUE if label is None else PALETTE[order.index(label)] for label in shown]
    # Too many to have one each: a class keeps its own unless this chart has used it.
    colours: list[str] = []
    for at in (order.index(label or "") for label in shown):
        own = (PALETTE[(at + step) % len(PALETTE)] for step in range(len(PALETTE)))
        colours.append(next(label for label in own if label not in colours))
    return colours


def colour_scale(field: str, labels: Sequence[str], colours: Sequence[str]) -> Spec:
    scale = {"domain": list(labels), "range": list(colours)}
    return {"field": field, "type": "nominal", "scale": scale}


def guide_line(x: Sequence[float], y: Sequence[float]) -> Spec:
    return {"data": chart_data(x=x, y=y), "mark": {"type": "line", **_DASHED, "strokeWidth": 1}}


def line(x: Sequence[float], y: Sequence[float], *, dots: bool = True) -> Spec:
    mark = {"type": "line", "color": BLUE, **({"point": {"color": BLUE}} if dots else {})}
    return {"data": chart_data(x=x, y=y), "mark": mark}


def axes(
    x: Phrase, y: Phrase, lang: Lang, x_domain: Domain = None, y_domain: Domain = None
) -> Spec:
    """Return the encoding that draws the fields x and y under these titles."""
    across, up = numeric_axis("x", x.say(lang), x_domain), numeric_axis("y", y.say(lang), y_domain)
    return {"x": across, "y": up}


def bars_spec(
    names: Sequence[str], values: Sequence[float], title: str, **more: Sequence[str]
) -> Spec:
    labels = axis_labels(names, 22)
    return {
        "width": SIDE + 40 - label_width(labels),
        "height": {"step": 19},
        "data": chart_data(name=labels, value=values, **more),
        "mark": {"type": "bar", "color": BLUE},
        "encoding": {
            "y": category_axis("name", labels, domain=False),
            "x": {"field": "value", "type": "quantitative", "title": title, "stack": None},
        },
    }


def intervals_spec(
    estimates: Sequence[tuple[str, Estimate]], title: str, reference: float | None = None
) -> Spec:
    """Draw a dot and a bar for each estimate, beside a dashed line at the reference."""
    labels = axis_labels([name for name, _ in estimates], 26)
    data = chart_data(
        name=labels,
        value=[estimate.value for _, estimate in estimates],
        low=[estimate.low if math.isfinite(estimate.low) else None for _, estimate in estimates],
        high=[estimate.high if math.isfinite(estimate.high) else None for _, estimate in estimates],
    )
    x, y = numeric_axis("value", title), category_axis("name", labels, domain=False)
    bar = {"type": "rule", "color": BLUE, "opacity": 0.5, "strokeWidth": 3}
    ends = {"y": y, "x": numeric_axis("low", title), "x2": {"field": "high"}}
    dot = {"type": "circle", "color": BLUE, "size": 70, "opacity": 1}
    layers = [{"mark": bar, "encoding": ends}, {"mark": dot, "encoding": {"y": y, "x": x}}]
    if reference is not None:
        rule = {"mark": {"type": "rule", **_DASHED}, "encoding": {"x": x}}
        layers.insert(0, {"data": chart_data(value=[reference]), **rule})
    width = SIDE + 90 - label_width(labels)
    return {"width": width, "height": {"step": 24}, "data": data, "layer": layers}


def heatmap_spec(
    cells: Sequence[tuple[str, str, float, str]],
    rows: Sequence[str],
    titles: Sequence[str | None],
    columns: Sequence[str] | None = None,
) -> Spec:
    """Draw (row, column, shade from 0 to 1, text) cells. `titles` name the rows and columns."""
    columns = columns or rows
    down, across = (
        dict(zip(labels, axis_labels(labels, 24 if len(labels) > 12 else 16), strict=True))
        for labels in (rows, columns)
    )
    names = list(across.values())
    few = len(columns) <= 4
    digits = max((len(text) for *_, text in cells), default=1)
    step = max(min(90, 300 // len(columns)), 13, 5.2 * digits + 2)
    font_size = 11 if step >= 16 else 10
    axis = {"domain": False, "labelFontSize": font_size, "grid": not few, "zindex": 0}
    angle = 0 if label_width(names) <= step + 8 else -90
    shades = {"domain": [0, 1], "range": ["#e6eff8", "#12508a"], "clamp": True}
    shade = {"field": "shade", "type": "quantitative", "scale": shades, "legend": None}
    ink = {"condition": {"test": "datum.shade > 0.5", "value": "white"}, "value": INK}
    values = [
        {"row": down[row], "column": across[column], "shade": share, "text": text}
        for row, column, share, text in cells
    ]
    return {
        "width": {"step": step},
        "height": {"step": step if columns is rows else min(step, 34)},
        "data": {"values": values},
        "encoding": {
            "y": category_axis("row", list(down.values()), titles[0], **axis),
            "x": category_axis("column", names, titles[1], labelAngle=angle, **axis),
        },
        "layer": [
            {"mark": {"type": "rect", "stroke": "white"}, "encoding": {"color": shade}},
            {
                "mark": {"type": "text", "fontSize": min(14, max(8, int(step / digits / 0.7)))},
                "encoding": {"text": {"field": "text", "type": "nominal"}, "color": ink},
            },
        ],
    }
