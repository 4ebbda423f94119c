"""What a caller asks of a model besides its answers."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from steelyard.core.arrays import Floats, Ints
from steelyard.core.errors import InputError
from steelyard.core.messages import Lang, Phrase, option
from steelyard.core.options.checks import require_between, require_share
from steelyard.core.options.shared import AnswerOptions
from steelyard.model.core import ModelCore
from steelyard.tasks.output import ModelOutput
from steelyard.tasks.reading.labels import choose_positive

_MOST_REASONS = 100
_MOST_TOP = 1_000_000  # they are held in memory


@dataclass(frozen=True)
class Request:
    coverage: float | None = None
    reasons: int | None = None
    threshold: float | None = None
    top: int | None = None
    top_class: str | None = None
    effects: bool = False
    lang: Lang = "en"

    @classmethod
    def of(cls, options: Mapping[str, Any], lang: Lang, *, effects: bool = False) -> "Request":
        asked = {name: options.get(name) for name in AnswerOptions.__annotations__}
        asked = {name: v.item() if isinstance(v, np.generic) else v for name, v in asked.items()}
        return cls(**asked, effects=effects, lang=lang)

    @property
    def explains(self) -> bool:
        return self.effects or bool(self.reasons)

    def check(self, model: ModelCore) -> None:
        """Refuse what this model cannot give, before any row is read."""
        require_between("reasons", self.reasons, 1, _MOST_REASONS)
        require_between("top", self.top, 1, _MOST_TOP)
        require_share("threshold", self.threshold, ends="[]")
        if self.threshold is not None and not model.decision.task.takes_threshold:
            flag = option("threshold")
            raise InputError(
                Phrase(
                    f"{flag} needs a model of two classes, or of tags.",
                    f"{flag} 只适用于二分类或多标签模型。",
                )
            )
        if self.top_class is not None and not (self.top and model.classes):
            flag, top = option("top_class"), option("top")
            raise InputError(
                Phrase(
                    f"{flag} needs {top} and a model of classes.", f"{flag} 需要 {top} 和分类模型。"
                )
            )
        self.ranked_class(model.decision.task.classes, model.target)
        if (coverage := require_share("coverage", self.coverage, ends="()")) is None:
            return
        if model.ranges is None:
            raise InputError(
                Phrase(
                    f"This model was saved without what {option('coverage')} needs.",
                    f"这个模型没有保存 {option('coverage')} 所需的内容。",
                ),
                hint=Phrase("Fit it again with this release.", "请用当前版本重新训练。"),
            )
        model.ranges.miss_at(coverage)

    def ranked_class(self, classes: tuple[str, ...], target: str = "") -> int | None:
        if self.top_class is None:
            return None
        return choose_positive(classes, np.zeros(0, np.int64), str(self.top_class), target)

    def rank_key(self, output: ModelOutput) -> Floats:
        """Return what `top` ranks by: the amount, or the probability of a class or the answer."""
        if output.proba is None:
            return output.predicted
        return output.proba[np.arange(len(output.proba)), self.explained(output)]

    def explained(self, output: ModelOutput) -> Ints:
        """Return the class that each row is ranked by and explained for."""
        if (label := self.ranked_class(output.task.classes)) is not None:
            return np.full(len(output.predicted), label)
        return output.task.explained(output.predicted, output.proba)
