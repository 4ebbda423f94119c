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
                words = (
                    [*found.words(name, row, 1 if effect > 0 else -1)]
                    if name in found.pieces
                    else []
                )
                causes.append(
                    (_in_text(name, words) if words else stated(name, cells[name][row]), effect)
                )
        label = model.classes[found.explained[row]] if model.classes else None
        yield [
            _sentence(subject, effect, label, model.multiple or "") for subject, effect in causes
        ]


def _in_text(column: str, words: Sequence[str]) -> Phrase:
    name = shortened(column, _WIDEST_VALUE)
    some = [shortened(w, _WIDEST_VALUE) for w in words]
    english, chinese = (
        joint.join(f"“{word}”" for word in some[:_WORDS_IN_A_REASON]) for joint in (", ", "")
    )
    return Phrase(f"{name} with {english}", f"{name} 中的{chinese}")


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
