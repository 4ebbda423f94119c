"""From a predictor's raw scores to probabilities and answers."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from steelyard.core.arrays import Floats, Targets
from steelyard.core.recipe import Part
from steelyard.core.values import TaskName


class Decision(Part, frozen=True):
    """A regression has no classes, and its scores are its answers."""

    classes: tuple[str, ...] = ()
    # Calibration: the scores are multiplied by `scale`, and two classes' then moved by `shift`.
    scale: Annotated[float, Meta(gt=0)] = 1.0
    shift: float = 0.0
    # Two classes only: a row is positive when its probability is at or above the threshold.
    positive: Annotated[int, Meta(ge=0, le=1)] | None = None
    threshold: Annotated[float, Meta(ge=0, le=1)] | None = None

    def __post_init__(self) -> None:
        binary = len(self.classes) == 2
        if binary == (self.positive is None) or binary == (self.threshold is None):
            raise ValueError("a positive class and a threshold go with two classes")
        if len(self.classes) == 1 or len(set(self.classes)) < len(self.classes):
            raise ValueError("the classes must be two or more, and distinct")

    @property
    def task(self) -> TaskName:
        return "regression" if not self.classes else "binary" if self.outputs == 1 else "multiclass"

    @property
    def outputs(self) -> int:
        return len(self.classes) if len(self.classes) > 2 else 1

    @property
    def positive_label(self) -> str | None:
        return None if self.positive is None else self.classes[self.positive]

    def probabilities(self, scores: Floats) -> Floats:
        logits = scores * self.scale + self.shift
        if self.outputs == 1:
            logits = np.column_stack([np.zeros(len(logits)), logits])
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def apply(self, scores: Floats) -> tuple[Targets, Floats | None]:
        """Each row's class number or value, and the classes' probabilities."""
        if not self.classes:
            return scores[:, 0], None
        proba = self.probabilities(scores)
        if self.positive is None or self.threshold is None:
            return proba.argmax(axis=1), proba
        is_positive = proba[:, self.positive] >= self.threshold
        return np.where(is_positive, self.positive, 1 - self.positive), proba
