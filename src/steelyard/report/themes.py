"""Themes as a page for a manager, and as terminal text."""

from steelyard.core.display import percent
from steelyard.core.messages import Lang, Phrase, counted, quoted
from steelyard.report.charts.drawing import Chart
from steelyard.report.charts.themes import MOST_SLICES_DRAWN, MOST_THEMES_DRAWN, slice_title
from steelyard.report.page import render
from steelyard.report.terminal import TextRow, aligned, data_line, warning_lines
from steelyard.theming.result import FIRM, LOOSE, ThemeBreakdown, ThemeMood, ThemesSummary

_MOST_STANDOUTS = 5
_MOSTLY = 0.55  # of a theme's texts


def firmness(stability: float | None) -> Phrase:
    if stability is None:
        return Phrase("–", "–")
    if stability >= FIRM:
        return Phrase("firm", "稳固")
    return Phrase("fairly firm", "较稳固") if stability >= LOOSE else Phrase("loose", "松散")


def mood_words(mood: ThemeMood | None) -> Phrase:
    if mood is None:
        return Phrase("–", "–")
    for share, words in (
        (mood.negative, Phrase("mostly negative", "负面为主")),
        (mood.positive, Phrase("mostly positive", "正面为主")),
        (mood.neutral, Phrase("mostly neutral", "中性为主")),
    ):
        if share >= _MOSTLY:
            return words
    return Phrase("mixed feelings", "褒贬不一")


def _headline(result: ThemesSummary) -> Phrase:
    count, texts = len(result.themes), result.rows - result.blank
    return Phrase(
        f"{counted(count, 'theme')} in {counted(texts, 'text')}",
        f"{texts:,} 条文本，{count} 个主题",
    )


def _standouts(breakdown: ThemeBreakdown | None) -> list[Phrase]:
    if breakdown is None:
        return []
    sentences = []
    for standout in breakdown.standouts[:_MOST_STANDOUTS]:
        theme, where = quoted(standout.theme), slice_title(breakdown, standout.label)
        here, elsewhere = percent(standout.share), percent(standout.share_elsewhere)
        sentence = Phrase(
            f"{where:en}: {theme} is {here} of the texts, against {elsewhere} in the rest.",
            f"{where:zh}：{theme} 占 {here}，而在其余文本中占 {elsewhere}。",
        )
        sentences.append(sentence)
    return sentences


def themes_page(result: ThemesSummary, charts: dict[str, Chart], lang: Lang) -> str:
    return render(
        "themes.html",
        lang,
        result=result,
        charts=charts,
        headline=_headline(result),
        standouts=_standouts(result.breakdown),
        firmness=firmness,
        loose=LOOSE,
        mood_words=mood_words,
        most_slices=MOST_SLICES_DRAWN,
        most_themes=MOST_THEMES_DRAWN,
    )


def themes_text(result: ThemesSummary, lang: Lang) -> str:
    facts = [data_line(result.source, result.rows)]
    facts.append([Phrase("Texts", "文本列"), result.column])
    rows: list[TextRow] = [
        [Phrase("Theme", "主题"), Phrase("Rows", "行数"), Phrase("Share", "占比")]
    ]
    rows[0] += [Phrase("Holds together", "稳定性"), Phrase("Mood", "情绪")]
    for theme in result.themes:
        rows.append([theme.name, f"{theme.rows:,}", percent(theme.share)])
        rows[-1] += [firmness(theme.stability), mood_words(theme.mood)]
    if (rest := result.left_over).rows:
        rows.append([rest.name, f"{rest.rows:,}", percent(rest.share), "", ""])
    paragraphs = [
        aligned(facts, lang),
        _headline(result).say(lang),
        aligned(rows, lang),
        "\n".join(sentence.say(lang) for sentence in _standouts(result.breakdown)),
        "\n".join(warning_lines(result.findings, lang)),
    ]
    return "\n\n".join(filter(None, paragraphs))
