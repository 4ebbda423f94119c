"""The map of the themes, and their shares by slice."""

from steelyard.core.display import columns_wide, shortened
from steelyard.core.messages import Phrase, quoted
from steelyard.report.charts.drawing import BLUE, INK, Chart, Spec, chart_data, heatmap_spec
from steelyard.theming.naming import JOINT
from steelyard.theming.result import ThemeBreakdown, ThemesSummary

MOST_SLICES_DRAWN, MOST_THEMES_DRAWN = 24, 40
_MOST_NAMED = 12  # on the map, where more names would collide
_SIDE = 330  # pixels
_INKED = 0.14  # of the map's area, by all the circles together


def theme_charts(result: ThemesSummary) -> dict[str, Chart]:
    charts = {}
    if any(theme.position for theme in result.themes):
        charts["theme-map"] = Chart(_map(result))
    if result.breakdown and result.breakdown.slices:
        charts["theme-breakdown"] = Chart(_breakdown(result, result.breakdown))
    return charts


def slice_title(breakdown: ThemeBreakdown, label: str) -> Phrase:
    if breakdown.period == "week":
        return Phrase(f"The week of {label}", f"{label} 起的一周")
    title = label if breakdown.period else f"{breakdown.column} {quoted(label)}"
    return Phrase(title, title)


def _label(name: str, columns: int) -> str:
    """Keep as many of a name's phrases as fit."""
    while JOINT in name and columns_wide(name) > columns:
        name = name.rpartition(JOINT)[0]
    return shortened(name, columns)


def _map(result: ThemesSummary) -> Spec:
    placed = [
        (number, theme, theme.position)
        for number, theme in enumerate(result.themes[:MOST_THEMES_DRAWN], start=1)
        if theme.position
    ]
    reach = 1.3 * max(abs(value) for *_, position in placed for value in position) or 1
    areas = [max(theme.share * _INKED * _SIDE**2, 200) for _, theme, _ in placed]
    is_named = len(placed) <= _MOST_NAMED
    data = chart_data(
        x=[position[0] for *_, position in placed],
        y=[position[1] for *_, position in placed],
        area=areas,
        below=[area**0.5 / 2 + 8 for area in areas],
        number=[number for number, *_ in placed],
        name=[_label(theme.name, 18) * is_named for _, theme, _ in placed],
    )
    axis = {"type": "quantitative", "axis": None, "scale": {"domain": [-reach, reach]}}
    size = {"field": "area", "type": "quantitative", "scale": None}
    circles = {"type": "circle", "color": BLUE, "opacity": 0.25, "stroke": BLUE}
    numbers = {"type": "text", "color": INK, "fontWeight": "bold"}
    names = {"type": "text", "color": INK, "dy": {"expr": "datum.below"}}
    return {
        "width": _SIDE,
        "height": _SIDE,
        "data": data,
        "encoding": {"x": {"field": "x", **axis}, "y": {"field": "y", **axis}},
        "layer": [
            {"mark": circles, "encoding": {"size": size}},
            {"mark": numbers, "encoding": {"text": {"field": "number"}}},
            {"mark": names, "encoding": {"text": {"field": "name"}}},
        ],
    }


def _breakdown(result: ThemesSummary, breakdown: ThemeBreakdown) -> Spec:
    if breakdown.is_ordered:
        slices = breakdown.slices[-MOST_SLICES_DRAWN:]
    else:
        slices = sorted(breakdown.slices, key=lambda part: -part.rows)[:MOST_SLICES_DRAWN]
    room = 20 if len(result.themes) > _MOST_NAMED else 13
    names = [f"{at + 1}. {_label(theme.name, room)}" for at, theme in enumerate(result.themes)]
    names = names[:MOST_THEMES_DRAWN]
    shares = [
        (name, part.label, count / part.rows)
        for part in slices
        for name, count in zip(names, part.counts, strict=False)
    ]
    most = max(share for *_, share in shares) or 1
    cells = [(name, label, share / most, f"{share:.0%}") for name, label, share in shares]
    spec = heatmap_spec(cells, names, [None, None], [part.label for part in slices])
    return spec | {"height": {"step": 24}}
