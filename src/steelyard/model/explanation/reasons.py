"""An explanation in short plain sentences."""

import re
from collections.abc import Iterator, Mapping, Sequence
from math import floor, log10

import numpy as np

from steelyard.core.display import shortened
from steelyard.core.messages import Phrase, quoted
from steelyard.io.numbers import scale_of
from steelyard.model.core import ModelCore
from steelyard.model.explanation.explainer import Explanation
from steelyard.model.explanation.pairs import Contrast

NOT_A_CAUSE = Phrase(
    "An effect shows what the model relies on. It is not a cause: changing a value in real life "
    "need not change the outcome.",
    "“影响”说明的是模型依据什么，而不是因果关系：在现实中改变某个取值，结果未必随之改变。",
)
_WIDEST_VALUE = 40
_WORDS_IN_A_REASON = 3
_NEGLIGIBLE = 1e-3  # of the strongest effect
_LONG_FRACTION = re.compile(r"-?\d+\.\d{7,}")  # as programs write them, and no person does


def effect_text(effect: float, *, is_chance: bool) -> str:
    """Format the size of an effect to two digits or more. A probability's is in points."""
    size = abs(effect) * (100 if is_chance else 1)
    if not 1e-4 <= size < 1e13:
        return f"{size:.2g}"
    return f"{size:,.{max(1 - floor(log10(size)), 0)}f}"


def signed(effect: float, *, is_chance: bool) -> str:
    sign = "+" if effect > 0 else "−"
    return sign + effect_text(effect, is_chance=is_chance) if effect else "0"


def stated(column: str, cell: str | None) -> Phrase:
    name, value = shortened(column, _WIDEST_VALUE), shortened((cell or "").strip(), _WIDEST_VALUE)
    if _LONG_FRACTION.fullmatch(value):
        value = f"{float(value):.6f}" if abs(float(value)) >= 1 else f"{float(value):.4g}"
    if value:
        return Phrase(f"{name} = {value}", f"{name} = {value}")
    return Phrase(f"{name} (blank)", f"{name}（空白）")


def reasons_for(
    model: ModelCore, found: Explanation, cells: Mapping[str, Sequence[str | None]], most: int
) -> Iterator[list[Phrase]]:
    """Yield each row's strongest effects, as sentences. Of texts alone, they are its words'."""
    inputs = model.names
    by_words = len(found.pieces) == len(model.read_columns)
    for row, effects in enumerate(found.effects):
        causes = [
            (_in_text(name, [word]), effect)
            for name in (found.pieces if by_words else ())
            for word, effect in found.words(name, row).items()
        ]
        causes = sorted(causes, key=lambda pair: -abs(pair[1]))[:most]
        strongest = np.argsort(-np.abs(effects), kind="stable")[:most]
        for at in () if causes else strongest:
            name = inputs[at]
            effect = float(effects[at])
            if abs(effect) > _NEGLIGIBLE * abs(effects[strongest[0]]):
                causes.append((_subject(name, cells[name][row], found, row, effect), effect))
        label = model.classes[found.explained[row]] if model.classes else None
        yield [
            _sentence(subject, effect, label, model.multiple or "") for subject, effect in causes
        ]


def _subject(column: str, cell: str | None, found: Explanation, row: int, effect: float) -> Phrase:
    if column in found.contrasts:
        return _contrasted(column, found.contrasts[column][row])
    words = [*found.words(column, row, 1 if effect > 0 else -1)] if column in found.pieces else []
    return _in_text(column, words) if words else stated(column, cell)


def _some(words: Sequence[str]) -> Phrase:
    some = [f"“{shortened(word, _WIDEST_VALUE)}”" for word in words[:_WORDS_IN_A_REASON]]
    return Phrase(", ".join(some), "".join(some))


def _in_text(column: str, words: Sequence[str]) -> Phrase:
    name = shortened(column, _WIDEST_VALUE)
    return Phrase(f"{name} with {_some(words):en}", f"{name} 中的{_some(words):zh}")


def _contrasted(column: str, contrast: Contrast) -> Phrase:
    """Say what a pair's texts share, and what only one of them has."""
    shared = _some(contrast.shared)
    parts = [Phrase(f"both have {shared:en}", f"都有{shared:zh}")]
    if contrast.is_blank:
        parts = [Phrase("a blank", "有空白")]
    elif not contrast.shared:
        parts = [Phrase("no word in common", "没有相同的词")]
    elif not (contrast.first or contrast.second):
        parts = [Phrase("the same words", "用词相同")]
    for source, words in zip(contrast.sources, (contrast.first, contrast.second), strict=True):
        side = shortened(source, _WIDEST_VALUE)
        own = _some(words)
        parts += [Phrase(f"only {side} has {own:en}", f"只有 {side} 有{own:zh}")] * bool(words)
    name = shortened(column, 2 * _WIDEST_VALUE)
    english = "; ".join(f"{part:en}" for part in parts)
    chinese = "；".join(f"{part:zh}" for part in parts)
    return Phrase(f"{name} ({english})", f"{name}（{chinese}）")


def _sentence(subject: Phrase, effect: float, label: str | None, multiple: str) -> Phrase:
    way = Phrase("raises", "升高") if effect > 0 else Phrase("lowers", "降低")
    size = effect_text(effect / scale_of(multiple), is_chance=label is not None) + multiple
    if label is None:
        return Phrase(
            f"{subject:en} {way:en} it by {size}", f"{subject:zh} 使预测值{way:zh} {size}"
        )
    return Phrase(
        f"{subject:en} {way:en} the chance of {quoted(label)} by {size} points",
        f"{subject:zh} 使 {quoted(label)} 的概率{way:zh} {size} 个百分点",
    )
