"""Predictions and their explanations, as a page and as terminal text."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from steelyard.core.arrays import Ints
from steelyard.core.display import figure, percent, printable, shortened
from steelyard.core.messages import Lang, Phrase, counted, quoted
from steelyard.io.output import and_wrote
from steelyard.model.explanation.reasons import NOT_A_CAUSE, effect_text, signed
from steelyard.prediction.result import ExplainSummary, PredictSummary, RowExplanation
from steelyard.report.charts.drawing import Chart
from steelyard.report.page import render
from steelyard.report.terminal import TextRow, aligned

_ROWS_SHOWN = 12
_COLUMNS_SHOWN = 8
_PREDICTED = Phrase("Predicted", "已预测")


def predict_text(found: PredictSummary, done: Phrase = _PREDICTED) -> Phrase:
    text = Phrase(f"{done:en} {counted(found.rows, 'row')}.", f"{done:zh} {found.rows:,} 行。")
    if found.counts and done is _PREDICTED:
        text += _counts(found.counts)
    if found.top is not None:
        text += Phrase(f"Kept the top {found.top:,}.", f"保留了排名最前的 {found.top:,} 行。")
    if found.positive is not None:
        label = quoted(found.positive)
        threshold = figure(found.threshold)
        text += Phrase(
            f"The positive class is {label}, from probability {threshold} up.",
            f"正类为 {label}，阈值 {threshold}。",
        )
    if found.note:
        rows = found.overruled
        text += Phrase(
            f"In {counted(rows, 'row')}: {found.note:en}", f"有 {rows:,} 行：{found.note:zh}"
        )
    return text


def _counts(counts: dict[str, int]) -> Phrase:
    given = sorted((label for label in counts if counts[label]), key=lambda label: -counts[label])
    said = [f"{quoted(label)} {counts[label]:,}" for label in given[:_COLUMNS_SHOWN]]
    said += ["…"] * (len(given) > _COLUMNS_SHOWN)
    return Phrase(f"Answers: {', '.join(said) or '–'}.", f"答案：{'，'.join(said) or '–'}。")


def level(value: float, *, is_chance: bool) -> str:
    return percent(value) if is_chance else figure(value)


def from_and_to(row: RowExplanation) -> Phrase:
    is_chance = row.explained is not None
    start, end = (level(value, is_chance=is_chance) for value in (row.baseline, row.answer))
    if row.explained is None:
        return Phrase(
            f"For a typical row the model answers {start}. This row's values take it to {end}.",
            f"对于一般的行，模型的预测值是 {start}。这一行的各项取值使它变为 {end}。",
        )
    label = quoted(row.explained)
    return Phrase(
        f"For a typical row the chance of {label} is {start}. This row's values take it to {end}.",
        f"对于一般的行，{label} 的概率是 {start}。这一行的各项取值使它变为 {end}。",
    )


def effect_title(found: PredictSummary) -> Phrase:
    if found.classes:
        return Phrase("Effect, in percentage points", "影响（百分点）")
    return Phrase("Effect", "影响")


def explain_text(found: ExplainSummary, lang: Lang) -> str:
    is_chance = bool(found.classes)
    closing = and_wrote(NOT_A_CAUSE, found.out)
    if (row := found.explanation) is None:
        title = Phrase("Mean size of effect", "影响的平均大小")
        rows: list[TextRow] = [
            ["", title + Phrase("(points)", "（百分点）") if is_chance else title]
        ]
        rows += [
            [shortened(name, 40), effect_text(size, is_chance=is_chance)]
            for name, size in [*found.mean_effects.items()][:_COLUMNS_SHOWN]
        ]
        opening = predict_text(found, Phrase("Explained", "已解释"))
    else:
        rows = [["", Phrase("Value", "取值"), effect_title(found)]]
        rows += [
            [
                shortened(effect.column, 30),
                shortened(effect.value or "", 40),
                signed(effect.effect, is_chance=is_chance),
            ]
            for effect in row.effects[: 2 * _COLUMNS_SHOWN]
        ]
        for text in row.texts:
            words = text.raising | text.lowering
            rows += [
                ["", f"“{shortened(word, 38)}”", signed(words[word], is_chance=is_chance)]
                for word in sorted(words, key=lambda word: -abs(words[word]))
            ]
        answer = (
            quoted(row.prediction) if isinstance(row.prediction, str) else figure(row.prediction)
        )
        opening = Phrase(f"Row {row.row}: {answer}.", f"第 {row.row} 行：{answer}。") + from_and_to(
            row
        )
        opening = opening + found.note if found.note else opening
    return "\n\n".join(
        [printable(opening.say(lang)), aligned(rows, lang), printable(closing.say(lang))]
    )


class ShownRow(NamedTuple):
    row: int
    prediction: str | float
    effects: Sequence[float]


def explain_page(
    found: ExplainSummary,
    table: pl.DataFrame | None,
    numbers: Ints,
    charts: dict[str, Chart],
    lang: Lang,
) -> str:
    names, rows = [*found.mean_effects][:_COLUMNS_SHOWN], []
    if table is not None and found.explanation is None:
        own = (table.get_column(found.effect_columns[name]).head(_ROWS_SHOWN) for name in names)
        answers = table.get_column(found.added_columns[0])
        rows = [*map(ShownRow, numbers.tolist(), answers, zip(*own, strict=True))]
    is_chance = bool(found.classes)
    return render(
        "explain.html",
        lang,
        result=found,
        charts=charts,
        names=names,
        rows=rows,
        signed=lambda effect: signed(effect, is_chance=is_chance),
        effect_title=effect_title(found),
        opening=from_and_to(found.explanation)
        if found.explanation
        else predict_text(found, Phrase("Explained", "已解释")),
        not_a_cause=NOT_A_CAUSE,
    )
