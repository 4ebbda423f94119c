"""Results on spans as a page, charts and terminal text."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from steelyard.core.display import figure, percent, printable, span
from steelyard.core.messages import Lang, Phrase, counted, listed, quoted
from steelyard.core.values import Estimate
from steelyard.extraction.results import (
    ExtractionSplit,
    ExtractionSummary,
    SpanAgreeSummary,
    SpanEvaluation,
    SpanScoreSummary,
)
from steelyard.metrics.spans.tally import Mark
from steelyard.metrics.table import MEASURES
from steelyard.report import verdict
from steelyard.report.charts.drawing import Chart, axes, intervals_spec, line
from steelyard.report.page import gauge_of, render
from steelyard.report.terminal import (
    INTERVAL,
    VALUE,
    TextRow,
    aligned,
    data_line,
    score_cells,
    warning_lines,
)

_FIELDS_DRAWN = 30
_GOOD_AGREEMENT, _FAIR_AGREEMENT = 0.8, 0.6  # of F1; published corpora mostly report the first


class Highlight(NamedTuple):
    """A stretch of a text, which is plain or marked as some fields."""

    text: str
    is_marked: bool
    is_disputed: bool
    ends: list[str]  # the fields of the marks that end with it


def pieces(text: str, marks: Sequence[Mark], others: Sequence[Mark]) -> Iterator[Highlight]:
    cuts = sorted({0, len(text), *(edge for mark in marks for edge in mark[:2])})
    for start, end in pairwise(cuts):
        over = [mark for mark in marks if mark.start <= start and end <= mark.end]
        ends = [mark.field for mark in over if mark.end == end]
        shown = text[start:end] if text or not over else f" [{start}, {end}]"
        yield Highlight(shown, bool(over), any(mark not in others for mark in over), ends)


def headline(result: SpanEvaluation) -> tuple[Phrase, str]:
    score = result.metrics[result.metric]
    if isinstance(result, ExtractionSummary):
        return verdict.against(result.guessing, result.metric, result.findings)
    if not isinstance(score, Estimate):
        return Phrase("These rows cannot tell", "仅凭这些行无法判断"), "mixed"
    if not isinstance(result, SpanAgreeSummary):
        title, value = MEASURES[result.metric].title, figure(score.value)
        return Phrase(f"{title.en} is {value}", f"{title.zh} 为 {value}"), ""
    if score.value >= _GOOD_AGREEMENT and score.low >= _FAIR_AGREEMENT:
        return Phrase("The markers agree well", "标注者高度一致"), "good"
    if score.value >= _FAIR_AGREEMENT:
        return Phrase("The markers agree fairly well", "标注者比较一致"), "mixed"
    return Phrase("The markers often disagree", "标注者经常意见不一"), "poor"


def how_good(result: SpanEvaluation) -> Phrase:
    rows, shares = result.scored_rows, {n: percent(s.value or 0) for n, s in result.metrics.items()}
    if isinstance(result, SpanAgreeSummary):
        exact, near = shares["span_f1"], shares["overlap_f1"]
        return Phrase(
            f"On {counted(rows, 'text')}, {exact} of one marker's values are another's too, and "
            f"{near} overlap one.",
            f"在 {rows:,} 条文本上，一位标注者标出的值有 {exact} 与另一位完全相同，{near} 有重叠。",
        )
    new = (
        Phrase(" that it had never seen", "从未见过的")
        if isinstance(result, ExtractionSummary)
        else Phrase("", "")
    )
    values = sum(field.marked for field in result.fields)
    recall, precision = shares["span_recall"], shares["span_precision"]
    return Phrase(
        f"In {counted(rows, 'text')}{new.en}, the model found {recall} of the {values:,} marked "
        f"values exactly, and {precision} of what it found was right.",
        f"在{new.zh} {rows:,} 条文本中，{values:,} 个已标注的值有 {recall} 被模型准确找到；"
        f"模型找到的值中有 {precision} 是对的。",
    )


def against_guessing(fit: ExtractionSummary) -> Phrase:
    guess, lead = figure(fit.guessing.value), fit.guessing.lead
    gap, ends = figure(lead.value), span(lead.low, lead.high)
    return Phrase(
        f"Looking up the training texts' values scores {guess}. The model leads by {gap} ({ends}).",
        f"直接查找训练数据里出现过的值，得分为 {guess}。模型领先 {gap}（{ends}）。",
    )


def on_unseen(fit: ExtractionSummary) -> Phrase:
    unseen, title = fit.unseen, MEASURES[fit.metric].title
    if not unseen.values or not isinstance(score := unseen.metrics[fit.metric], Estimate):
        return Phrase(
            "Nothing shows how it does on values that no training text has.",
            "无法得知它在训练数据里没有的值上表现如何。",
        )
    share, value, ends = percent(unseen.share), figure(score.value), span(score.low, score.high)
    return Phrase(
        f"{share} of the values are in no training text. On those, {title.en} is {value} ({ends}).",
        f"有 {share} 的值没有在训练数据中出现过；在这些值上，{title.zh} 为 {value}（{ends}）。",
    )


def how_tested(split: ExtractionSplit) -> Phrase:
    rows = f"{split.test_rows:,}"
    if split.every_row:
        text = Phrase(
            f"Each of {rows} texts was tested by a model that had not seen it. The saved one "
            f"averages those of all {split.folds} folds, which is usually a little better.",
            f"{rows} 条文本中的每一条都由没见过它的模型测试。"
            f"保存的模型是全部 {split.folds} 折模型的平均，通常还会略好一些。",
        )
    else:
        where = (
            Phrase(f" of {split.test_file}", f"{split.test_file} 中的")
            if split.test_file
            else Phrase("", "留出的")
        )
        trained = f"{split.training_rows:,}"
        text = Phrase(
            f"It was trained on {trained} texts, and tested on {rows} others{where.en}.",
            f"模型用 {trained} 条文本训练，在{where.zh} {rows} 条文本上测试。",
        )
    if split.group:
        name = quoted(split.group)
        text += Phrase(
            f"Texts with the same {name} were kept together.", f"{name} 相同的文本没有被分开。"
        )
    if split.time:
        name = quoted(split.time)
        text += Phrase(
            f"The tested texts are the latest by {name}.", f"测试用的是按 {name} 最晚的文本。"
        )
    if chosen := split.chosen_rows:
        text += Phrase(
            f"It was not tested on {counted(chosen, 'text')} that were chosen for being hard.",
            f"有 {chosen:,} 条文本是因为难判断而选出的，不参与测试。",
        )
    return text


def span_charts(result: SpanEvaluation, lang: Lang) -> dict[str, Chart]:
    title = MEASURES[result.metric].title
    largest = sorted(result.fields, key=lambda field: -field.marked)[:_FIELDS_DRAWN]
    scores = [(f.field, s) for f in largest if isinstance(s := f.metrics[result.metric], Estimate)]
    charts = {"fields": Chart(intervals_spec(scores, title.say(lang)))} if len(scores) > 1 else {}
    if isinstance(result, ExtractionSummary) and (points := result.learning_curve):
        rows, values = [point.rows for point in points], [point.score for point in points]
        x = Phrase("Training texts", "训练文本数")
        encoding = axes(x, MEASURES["span_f1"].title, lang, (0, max(rows)))
        charts["learning"] = Chart({**line(rows, values), "encoding": encoding, "height": 180})
    return charts


def span_page(result: SpanEvaluation, charts: dict[str, Chart], lang: Lang) -> str:
    title, tone = headline(result)
    fit = result if isinstance(result, ExtractionSummary) else None
    return render(
        "spans.html",
        lang,
        result=result,
        fit=fit,
        agreed=result if isinstance(result, SpanAgreeSummary) else None,
        slices=result.slices if isinstance(result, SpanScoreSummary) else [],
        charts=charts,
        headline=title,
        tone=tone,
        gauge=fit and gauge_of(result.metrics[result.metric], result.metric, fit.guessing),
        said=_sentences(result),
        pieces=pieces,
    )


def _sentences(result: SpanEvaluation) -> list[tuple[Phrase, Phrase]]:
    """Return the verdict's questions and answers."""
    said = [(Phrase("How good is it?", "有多好？"), how_good(result))]
    if isinstance(result, ExtractionSummary):
        said += [
            (Phrase("How much better than guessing?", "比盲猜好多少？"), against_guessing(result)),
            (Phrase("Does it find new values?", "能找到新的值吗？"), on_unseen(result)),
            (Phrase("How was it tested?", "是怎样测试的？"), how_tested(result.split)),
        ]
    return said


def span_text(result: SpanEvaluation, lang: Lang) -> str:
    text = quoted(result.text) if result.text else "–"
    fields = listed(result.classes, 8)
    facts = [data_line(result.source, result.rows)]
    facts.append(
        [
            Phrase("Task", "任务"),
            Phrase(f"extraction of {fields} from {text}", f"从 {text} 中抽取 {fields}"),
        ]
    )
    guesses: TextRow = []
    if isinstance(result, ExtractionSummary):
        facts.append([Phrase("Model", "模型"), result.model.title])
        guesses = [Phrase("Guessing", "盲猜"), *map(figure, result.guessing.scores.values())]
    elif isinstance(result, SpanScoreSummary):
        pred, truth = listed(result.pred), listed(result.targets)
        scored = Phrase(
            f"predictions {pred}, against the truth {truth}", f"预测 {pred}；真实值 {truth}"
        )
        facts.append([Phrase("Scored", "评估的列"), scored])
    elif isinstance(result, SpanAgreeSummary):
        facts.append([Phrase("Markers", "标注者"), listed(result.raters, 8)])
    title = headline(result)[0]
    first, *others = (answer for _, answer in _sentences(result))
    opening = [Phrase(f"{title.en}.", f"{title.zh}。") + first, *others]
    metrics: list[TextRow] = [["", VALUE, INTERVAL]]
    metrics += [
        [MEASURES[name].title, *score_cells(score)] for name, score in result.metrics.items()
    ]
    metrics = [[*row, *guesses[at : at + 1]] for at, row in enumerate(metrics)]
    heading: TextRow = [MEASURES[result.metric].title, INTERVAL]
    by_field: list[TextRow] = [[Phrase("Field", "字段"), Phrase("Marked", "标注数"), *heading]]
    by_field += [
        [f.field, f"{f.marked:,}", *score_cells(f.metrics[result.metric])] for f in result.fields
    ]
    blocks = [aligned(facts, lang), "\n".join(printable(phrase.say(lang)) for phrase in opening)]
    blocks += [aligned(metrics, lang), aligned(by_field, lang)]
    if isinstance(result, SpanScoreSummary) and result.slices:
        rows: list[TextRow] = [["", "", Phrase("Rows", "行数"), *heading]]
        rows += [
            [s.column, s.value, f"{s.rows:,}", *score_cells(s.metrics[result.metric])]
            for s in result.slices
        ]
        blocks.append(aligned(rows, lang))
    warnings = warning_lines(result.findings, lang)
    return "\n\n".join(blocks + ["\n".join(warnings)] * bool(warnings))
