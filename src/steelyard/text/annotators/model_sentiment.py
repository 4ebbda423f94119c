"""A user's own classifier of texts, asked for sentiment."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, listed, option, remedy
from steelyard.language.detection import detect
from steelyard.language.document import Document, Language, Polarity, Sentiment
from steelyard.metrics.inputs.arraylike import scale_of
from steelyard.metrics.weighting import ratio
from steelyard.model.model import Model
from steelyard.tasks.reading.labels import choose_positive
from steelyard.text.annotators.sentiment import NO_TEXT, NOT_UNDERSTOOD

_NAMES: dict[Polarity, str] = {
    "pos": "pos positive good like 好评 好 正面 正向 积极 满意 喜欢",
    "neg": "neg negative bad dislike 差评 差 负面 负向 消极 不满意 不喜欢",
    "neutral": "neutral neu 中评 中性 中立 一般",
}


@dataclass(frozen=True)
class ModelSentiment:
    model: Model
    sides: tuple[Polarity, ...]  # of each class
    language: Language | None

    @classmethod
    def of(cls, model: Model, positive: str | None, language: Language | None) -> "ModelSentiment":
        if not model.classes or [column.kind for column in model.columns] != ["text"]:
            drop = option("drop")
            raise InputError(
                Phrase(
                    "Sentiment needs a model of classes whose only input is a text.",
                    "情感分析需要一个仅以一列文本为输入的分类模型。",
                ),
                hint=Phrase(
                    f"Use predict, or {drop} the rest in fit.",
                    f"请改用 predict，或在 fit 时 {drop} 其余各列。",
                ),
            )
        return cls(model, _sides(model, positive), language)

    def __call__(self, texts: Sequence[str]) -> list[Document]:
        output = self.model.run({self.model.inputs[0]: pl.Series([*texts, ""])})
        predicted, proba = output.predicted, output.proba
        assert proba is not None
        as_if_blank = (proba == proba[-1]).all(axis=1)  # the model knows nothing in them
        pos, neg, neutral = (proba[:, np.equal(self.sides, side)].sum(axis=1) for side in _NAMES)
        shares = ratio(pos, pos + neg, 0.5).tolist()
        found = [
            Sentiment(self.sides[at], share, 1 - share, rest, "model", self.model.classes[at])
            for at, share, rest in zip(predicted, shares, neutral.tolist(), strict=True)
        ]
        return [
            Document(
                self.language or detect(text),
                sentiment=Sentiment(None, reason=NOT_UNDERSTOOD if text.strip() else NO_TEXT)
                if is_blank
                else sentiment,
            )
            for text, sentiment, is_blank in zip(texts, found, as_if_blank.tolist(), strict=False)
        ]


def _sides(model: Model, positive: str | None) -> tuple[Polarity, ...]:
    """Return each class's polarity: by `positive`, by its name, or by its place on a scale."""
    classes = model.classes
    names = {name: side for side, label in _NAMES.items() for name in label.split()}
    named = [names.get(label.casefold()) for label in classes]
    if positive is not None:
        chosen = choose_positive(classes, np.zeros(2, np.int64), str(positive), model.target)
        others: list[Polarity] = ["neutral" if side == "neutral" else "neg" for side in named]
        return tuple("pos" if at == chosen else side for at, side in enumerate(others))
    if all(named):
        return tuple(filter(None, named))
    if (scale := scale_of(list(classes))) is not None:
        middle = (scale.min() + scale.max()) / 2
        return tuple("pos" if n > middle else "neg" if n < middle else "neutral" for n in scale)
    raise InputError(
        Phrase(
            f"Cannot tell which of {listed(classes)} is the favourable class.",
            f"无法判断 {listed(classes)} 中哪个是正面的类别。",
        ),
        hint=Phrase(f"Name it with {remedy('positive')}.", f"请用 {remedy('positive')} 指明。"),
    )
