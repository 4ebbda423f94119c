"""The HTML report: one file that needs no network."""

import re
from functools import cache
from typing import TYPE_CHECKING, Any

from steelyard.core import display
from steelyard.core.messages import Lang, Phrase, interface, option
from steelyard.core.values import Estimate, Undefined
from steelyard.evaluation.results import Evaluated, Guessing
from steelyard.metrics.table import MEASURES
from steelyard.report import coverage, doubts, method, names, verdict
from steelyard.report.charts.classes import MOST_CLASSES_DRAWN
from steelyard.report.charts.drawing import Chart, draw_together
from steelyard.report.charts.renderer import ChartError

if TYPE_CHECKING:
    import jinja2

_CHART = re.compile(r'<div class="chart[^"]*" data-chart="([a-z0-9-]+)"[^>]*>(<svg.*?</svg>)', re.S)


@cache
def _environment(lang: Lang) -> "jinja2.Environment":
    # Most commands write no report unless asked.
    from importlib.metadata import version

    import jinja2
    from markupsafe import Markup

    def shown(value: Any) -> Any:
        value = value.say(lang) if isinstance(value, Phrase) else value
        plain = isinstance(value, str) and not isinstance(value, Markup)
        return display.printable(value) if plain else value

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("steelyard.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=shown,
    )
    environment.filters |= {
        "figure": display.figure,
        "figure_beside": display.figure_beside,
        "tag_by_tag": lambda label: re.split("(?<=[,;|#┋_])", str(label)),  # where a line may end
        "percent": display.percent,
        "p_value": display.p_value,
        "threshold": display.threshold_text,
        "count_text": display.count_text,
        "thousands": "{:,}".format,
        "settings": names.settings_text,
        "source": names.source_text,
    }
    environment.globals |= {
        "t": lambda en, zh: Phrase(en, zh).say(lang),
        "option": option,
        "on_page": lambda: interface() == "page",
        "lang": lang,
        "version": version("steelyard"),
        "METRICS": MEASURES,
        "span": display.span,
        "doubts": doubts,
        "method": method,
        "coverage": coverage,
        "verdict": verdict,
        "KINDS": names.KINDS,
        "TASKS": names.TASKS,
        "MOST_CLASSES_DRAWN": MOST_CLASSES_DRAWN,
    }
    return environment


def render(template: str, lang: Lang, **shown: Any) -> str:
    """Return the page. If its `charts` cannot be drawn, it says why and keeps all the rest."""
    undrawn = None
    try:
        draw_together(shown.get("charts", {}).values())
    except ChartError as error:
        undrawn = error.in_full
        shown["charts"] = dict.fromkeys(shown["charts"])
    return _environment(lang).get_template(template).render(undrawn=undrawn, **shown)


def evaluation_page(template: str, result: Evaluated, charts: dict[str, Chart], lang: Lang) -> str:
    gauge = gauge_of(result.metrics[result.metric], result.metric, result.guessing)
    return render(template, lang, result=result, charts=charts, gauge=gauge)


def gauge_of(
    score: Estimate | Undefined, name: str, guess: Guessing | None
) -> dict[str, float] | None:
    """Return where the guess and the model's interval stand on a bar, in percent of its length."""
    metric = MEASURES[name]
    if guess is None or not isinstance(score, Estimate):
        return None
    marks = {"guess": guess.value, "low": score.low, "value": score.value, "high": score.high}
    start = min(0, *marks.values())
    end = 1 if metric.higher_is_better else 1.1 * max(marks.values()) or 1
    return {name: round(100 * (at - start) / (end - start), 1) for name, at in marks.items()}


def charts_in(page: str) -> dict[str, str]:
    """Return each chart of a report as an SVG document, by its name."""
    return dict(_CHART.findall(page))
