"""A comparison of models as a page, charts and terminal text."""

from steelyard.core.display import figure, finding_line, p_value, printable, span
from steelyard.core.messages import Lang, Phrase, quoted
from steelyard.core.values import Estimate
from steelyard.metrics.table import MEASURES
from steelyard.report.charts.drawing import Chart, intervals_spec
from steelyard.report.page import render
from steelyard.report.terminal import Cell, aligned, data_line, positive_line
from steelyard.scoring.result import CompareSummary


def _headline(result: CompareSummary) -> tuple[Phrase, str]:
    if result.best is not None:
        best = quoted(result.best)
        if len(result.models) == 2:
            return Phrase(f"{best} is better", f"{best} 更好"), "good"
        return Phrase(f"{best} is the best", f"{best} 最好"), "good"
    if any(each.better for each in result.comparisons if each.metric == result.metric):
        return Phrase(
            "Some differ, but none is clearly the best", "有高下之分，但没有明确的最佳"
        ), "mixed"
    return Phrase("These rows cannot tell them apart", "这些行分不出高下"), "mixed"


def compare_charts(result: CompareSummary, lang: Lang) -> dict[str, Chart]:
    title = MEASURES[result.metric].title
    scores = [(each.name, each.metrics[result.metric]) for each in result.models]
    differences = [
        (f"{each.a} − {each.b}", Estimate(each.difference, each.low, each.high, each.method))
        for each in result.comparisons
        if each.metric == result.metric
    ]
    gap = Phrase(f"Difference in {title.en}", f"{title.zh} 之差").say(lang)
    return {
        "models": Chart(
            intervals_spec([(n, s) for n, s in scores if isinstance(s, Estimate)], title.say(lang))
        ),
        "differences": Chart(intervals_spec(differences[:45], gap, 0)),
    }


def compare_page(result: CompareSummary, charts: dict[str, Chart], lang: Lang) -> str:
    headline, tone = _headline(result)
    return render("compare.html", lang, result=result, charts=charts, headline=headline, tone=tone)


def compare_text(result: CompareSummary, lang: Lang) -> str:
    facts = [data_line(result.source, result.rows), *positive_line(result.positive)]
    blocks = [aligned(facts, lang), printable(_headline(result)[0].say(lang))]
    interval = Phrase("95% interval", "95% 区间")
    for metric in result.models[0].metrics:
        models: list[list[Cell]] = [["", MEASURES[metric].title, interval]]
        for model in result.models:
            if isinstance(score := model.metrics[metric], Estimate):
                models.append([model.name, figure(score.value), span(score.low, score.high)])
        pairs = [each for each in result.comparisons if each.metric == metric]
        p = "p" if len(pairs) == 1 else "p (Holm)"
        rows: list[list[Cell]] = [
            ["", Phrase("Difference", "差值"), interval, p, Phrase("Method", "方法")]
        ]
        rows += [
            [
                f"{e.a} − {e.b}",
                figure(e.difference),
                span(e.low, e.high),
                p_value(e.p_adjusted),
                e.method,
            ]
            for e in pairs
        ]
        sentences = "\n".join(printable(each.sentence.say(lang)) for each in pairs)
        blocks += [aligned(models, lang), aligned(rows, lang), sentences]
    warnings = [finding_line(each, lang) for each in result.findings if each.severity == "warning"]
    return "\n\n".join(blocks + warnings)
