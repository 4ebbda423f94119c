"""Each class's share with its interval: overall, and from slice to slice."""

from collections.abc import Sequence

from steelyard.core.messages import Lang, Phrase
from steelyard.core.values import Estimate
from steelyard.quantification.result import Share, SharesSummary
from steelyard.report.charts import drawing
from steelyard.report.charts.drawing import BLUE, Chart, Spec

_MOST_ROWS = 40
MOST_CLASSES_SLICED = 8
_LABELLED_PERIODS = 12
_TITLE = Phrase("Share (%)", "占比（%）")


def shares_charts(found: SharesSummary, lang: Lang) -> dict[str, Chart]:
    title = _TITLE.say(lang)
    largest = sorted(found.overall, key=lambda share: -share.value)[:_MOST_ROWS]
    charts = {"shares": Chart(_intervals([share.label for share in largest], largest, title))}
    for at, label in enumerate(found.shown[:MOST_CLASSES_SLICED] if found.by else (), start=1):
        own = [share for share in found.shares if share.label == label and share.by is not None]
        own = own if found.is_ordered else sorted(own, key=lambda share: -share.value)[:_MOST_ROWS]
        draw = _over_time if found.is_ordered else _intervals
        charts[f"share-{at}"] = Chart(draw([share.by or "" for share in own], own, title))
    return charts


def _intervals(names: Sequence[str], shares: Sequence[Share], title: str) -> Spec:
    estimates = [Estimate(100 * s.value, 100 * s.low, 100 * s.high, s.method) for s in shares]
    return drawing.intervals_spec([*zip(names, estimates, strict=True)], title, 0)


def _over_time(names: Sequence[str], shares: Sequence[Share], title: str) -> Spec:
    labels = drawing.axis_labels(names, 14)
    data = drawing.chart_data(
        period=labels,
        value=[100 * share.value for share in shares],
        low=[100 * share.low for share in shares],
        high=[100 * share.high for share in shares],
    )
    ticks = labels[:: len(labels) // _LABELLED_PERIODS + 1]
    x = drawing.category_axis("period", labels, labelAngle=-90, values=ticks)
    band = {
        "x": x,
        "y": {"field": "low", "type": "quantitative", "title": title},
        "y2": {"field": "high"},
    }
    line = {"x": x, "y": {"field": "value", "type": "quantitative", "title": title}}
    layers = [
        {"mark": {"type": "area", "color": BLUE, "opacity": 0.18}, "encoding": band},
        {"mark": {"type": "line", "color": BLUE, "point": {"color": BLUE}}, "encoding": line},
    ]
    # A line joins its points in the order of their names, unless the axis is told not to sort.
    x["sort"] = None
    return {"height": 180, "data": data, "layer": layers}
