"""A comparison of models as a page, charts and terminal text."""

from steelyard.core.display import figure, p_value, printable, span
from steelyard.core.messages import Lang, Phrase, quoted
from steelyard.core.values import Estimate
from steelyard.metrics.table import MEASURES
from steelyard.report import terminal
from steelyard.report.charts.drawing import Chart, intervals_spec
from steelyard.report.page import render
from steelyard.report.terminal import INTERVAL, METHOD, TextRow, aligned, data_line
from steelyard.scoring.result import CompareSummary

_MOST_PAIRS_DRAWN = 45  # all the pairs of ten models


def _headline(result: CompareSummary) -> tuple[Phrase, str]:
    if result.best is not None:
        best = quoted(result.best)
        if len(result.models) == 2:
            return Phrase(f"{best} is better", f"{best} 更好"), "good"
        return Phrase(f"{best} is the best", f"{best} 最好"), "good"
    if any(
        comparison.better for comparison in result.comparisons if comparison.metric == result.metric
    ):
        text = Phrase("Some differ, but none is clearly the best", "有高下之分，但没有明确的最佳")
        return text, "mixed"
    return Phrase("These rows cannot tell them apart", "这些行分不出高下"), "mixed"


def compare_charts(result: CompareSummary, lang: Lang) -> dict[str, Chart]:
    title = MEASURES[result.metric].title
    scores = [(model.name, model.metrics[result.metric]) for model in result.models]
    differences = [
        (
            f"{comparison.a} − {comparison.b}",
            Estimate(comparison.difference, comparison.low, comparison.high, comparison.method),
        )
        for comparison in result.comparisons
        if comparison.metric == result.metric
    ]
    gap = Phrase(f"Difference in {title.en}", f"{title.zh} 之差").say(lang)
    defined = [(name, score) for name, score in scores if isinstance(score, Estimate)]
    return {
        "models": Chart(intervals_spec(defined, title.say(lang))),
        "differences": Chart(intervals_spec(differences[:_MOST_PAIRS_DRAWN], gap, 0)),
    }


def compare_page(result: CompareSummary, charts: dict[str, Chart], lang: Lang) -> str:
    headline, tone = _headline(result)
    return render("compare.html", lang, result=result, charts=charts, headline=headline, tone=tone)


def compare_text(result: CompareSummary, lang: Lang) -> str:
    facts = [data_line(result.source, result.rows), terminal.scored_line(result.scored_columns)]
    if result.scored_columns.model:
        rows_scored = f"{result.scored_rows:,}", f"{result.trained_on:,}"
        counts = Phrase(
            "{}, leaving out {} that a model was trained on".format(*rows_scored),
            "{} 行，另有 {} 行因参与过训练而略去".format(*rows_scored),
        )
        facts.append([Phrase("Rows", "行数"), counts])
    if result.positive is not None:
        facts.append([Phrase("Positive class", "正类"), quoted(result.positive)])
    blocks = [aligned(facts, lang), printable(_headline(result)[0].say(lang))]
    for metric in result.models[0].metrics:
        models: list[TextRow] = [["", MEASURES[metric].title, INTERVAL]]
        for model in result.models:
            if isinstance(score := model.metrics[metric], Estimate):
                models.append([model.name, *terminal.score_cells(score)])
        pairs = [comparison for comparison in result.comparisons if comparison.metric == metric]
        p = "p" if len(pairs) == 1 else "p (Holm)"
        rows: list[TextRow] = [["", Phrase("Difference", "差值"), INTERVAL, p, METHOD]]
        for pair in pairs:
            gap = figure(pair.difference), span(pair.low, pair.high)
            rows.append([f"{pair.a} − {pair.b}", *gap, p_value(pair.p_adjusted), pair.method])
        sentences = "\n".join(printable(comparison.sentence.say(lang)) for comparison in pairs)
        blocks += [aligned(models, lang), aligned(rows, lang), sentences]
    return "\n\n".join(blocks + terminal.warning_lines(result.findings, lang))
