"""Raters' agreement as a page, charts and terminal text."""

from steelyard.agreement.result import AgreeSummary, RatingColumns
from steelyard.core.display import figure
from steelyard.core.messages import Lang, Phrase, counted, listed, quoted
from steelyard.core.values import Estimate
from steelyard.metrics.table import MEASURES
from steelyard.report import terminal
from steelyard.report.charts.drawing import Chart, heatmap_spec
from steelyard.report.page import render
from steelyard.report.terminal import TextRow, aligned, data_line, score_cells

_LEVELS = {
    "nominal": Phrase("nominal level", "定类"),
    "sets": Phrase("sets of tags, by MASI distance", "多标签，按 MASI 距离"),
    "ordinal": Phrase("ordinal level", "定序"),
    "interval": Phrase("interval level", "定距"),
}
_RELIABLE = 0.8  # Krippendorff advises relying on ratings from this alpha up
_TENTATIVE = 0.667  # and, from this one up, drawing only tentative conclusions
_NAMES_SHOWN = 8  # about a line; the JSON has all


def _headline(result: AgreeSummary) -> tuple[Phrase, str]:
    alpha = result.metrics[result.metric]
    if not isinstance(alpha, Estimate):
        return Phrase("Only one label was used", "只用到了一个类别"), "mixed"
    if alpha.low <= 0:
        return Phrase("No clear agreement beyond luck", "看不出超过运气的一致性"), "poor"
    if alpha.value < _TENTATIVE:
        return Phrase("The raters often disagree", "评分者经常意见不一"), "poor"
    if alpha.value < _RELIABLE or alpha.low < _TENTATIVE:
        return Phrase("The raters agree fairly well", "评分者比较一致"), "mixed"
    return Phrase("The raters agree well", "评分者高度一致"), "good"


def _extent(result: AgreeSummary) -> Phrase:
    level = _LEVELS[result.level]
    raters = len(result.raters)
    return Phrase(
        f"{counted(result.ratings, 'rating')} of {counted(result.items, 'item')} by {raters:,} "
        f"raters; {level.en}",
        f"{raters:,} 位评分者，{result.items:,} 个条目，{result.ratings:,} 个评分；{level.zh}",
    )


def _scored(columns: RatingColumns) -> Phrase:
    if columns.rater and columns.label:
        rater, label = quoted(columns.rater), quoted(columns.label)
        text = Phrase(f"ratings {label}, rater {rater}", f"评分 {label}，评分者 {rater}")
    else:
        names = listed(columns.column, _NAMES_SHOWN)
        text = Phrase(f"a column for each rater: {names}", f"每位评分者一列：{names}")
    if columns.item is None:
        return text
    item = quoted(columns.item)
    return Phrase(f"{text.en}; item {item}", f"{text.zh}；条目 {item}")


def agree_charts(result: AgreeSummary, lang: Lang) -> dict[str, Chart]:
    paired = {name for pair in result.pairs for name in (pair.a, pair.b)}
    cells = [
        # A leading zero would only crowd the cell.
        (row, column, pair.value, f"{pair.value:z.2f}".replace("0.", ".", 1))
        for pair in result.pairs
        for row, column in ((pair.a, pair.b), (pair.b, pair.a))
    ]
    names = [rater.name for rater in result.raters if rater.name in paired]
    return {"raters": Chart(heatmap_spec(cells, names, (None, None)))} if cells else {}


def agree_page(result: AgreeSummary, charts: dict[str, Chart], lang: Lang) -> str:
    headline, tone = _headline(result)
    shown = {"headline": headline, "tone": tone, "extent": _extent(result)}
    shown["scored"] = _scored(result.scored_columns)
    return render("agree.html", lang, result=result, charts=charts, **shown)


def agree_text(result: AgreeSummary, lang: Lang) -> str:
    facts = [data_line(result.source, result.rows)]
    facts.append([Phrase("Scored", "评估的列"), _scored(result.scored_columns)])
    facts.append([Phrase("Ratings", "评分"), _extent(result)])
    if result.scored_columns.rater:
        names = listed([rater.name for rater in result.raters], _NAMES_SHOWN)
        facts.append([Phrase("Raters", "评分者"), names])
    rows: list[TextRow] = [["", terminal.VALUE, terminal.INTERVAL, terminal.METHOD]]
    # Those that would have fitted these ratings are shown even when undefined, with the reason.
    for name, score in result.metrics.items():
        if isinstance(score, Estimate):
            rows.append([MEASURES[name].title, *score_cells(score), score.method])
        elif score.reason == MEASURES[name].undefined_when:
            rows.append([MEASURES[name].title, *score_cells(score), score.reason])
    if gap := result.offset:
        rows.append([Phrase("Second minus first", "第二位减第一位"), *score_cells(gap), gap.method])
    blocks = [aligned(facts, lang), _headline(result)[0].say(lang), aligned(rows, lang)]
    if result.level == "sets":
        rows = [[Phrase("Tag", "标签"), Phrase("Times given", "给出次数"), "Kappa"]]
        rows += [[c.label, f"{c.ratings:,}", figure(c.kappa)] for c in result.categories]
        blocks.append(aligned(rows, lang))
    return "\n\n".join(blocks + terminal.warning_lines(result.findings, lang))
