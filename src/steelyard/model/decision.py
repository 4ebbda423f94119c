"""From a predictor's raw scores to probabilities and answers."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from steelyard.core.arrays import Floats
from steelyard.core.recipe import Goal, Part
from steelyard.core.tasks import Binary, Classification, Task, task_of
from steelyard.model.output import ModelOutput


class Decision(Part, frozen=True):
    """The task, its calibration and its threshold, as a model file holds them."""

    classes: tuple[str, ...] = ()
    # Calibration: the scores are multiplied by `scale`, and then moved by `shift`.
    scale: Annotated[float, Meta(gt=0)] = 1.0
    shift: float = 0.0
    # Two classes only: a row is positive when its probability is at or above the threshold.
    positive: Annotated[int, Meta(ge=0, le=1)] | None = None
    threshold: Annotated[float, Meta(ge=0, le=1)] | None = None
    # More classes: the answer is the one whose probability times its weight is highest.
    weights: tuple[Annotated[float, Meta(gt=0)], ...] = ()
    goal: Goal | None = None  # of the threshold, if it was not chosen for the metric
    floor: float | None = None  # of an amount that was never below it

    def __post_init__(self) -> None:
        binary = len(self.classes) == 2
        if binary == (self.positive is None) or binary == (self.threshold is None):
            raise ValueError("a positive class and a threshold go with two classes")
        if self.weights and (binary or len(self.weights) != len(self.classes)):
            raise ValueError("each of several classes needs one weight")
        if (self.goal and not binary) or (self.floor is not None and self.classes):
            raise ValueError("a goal goes with two classes, and a floor with none")
        if len(self.classes) == 1 or len(set(self.classes)) < len(self.classes):
            raise ValueError("the classes must be two or more, and distinct")

    @classmethod
    def plain(cls, task: Task) -> "Decision":
        """Return the decision that takes scores as they are."""
        threshold = 0.5 if isinstance(task, Binary) else None
        return cls(task.classes, positive=task.positive, threshold=threshold)

    @property
    def task(self) -> Task:
        return task_of(self.classes, self.positive)

    def calibrate(self, scores: Floats) -> Floats:
        return scores * self.scale + self.shift

    def expected(self, calibrated: Floats) -> Floats:
        expected = self.task.link(calibrated)
        return expected if self.floor is None else np.maximum(expected, self.floor)

    def apply(self, scores: Floats) -> ModelOutput:
        task = self.task
        expected = self.expected(self.calibrate(scores))
        proba = expected if isinstance(task, Classification) else None
        weighted = expected * self.weights if self.weights else expected
        return ModelOutput(task, task.decide(weighted, self.threshold), proba)
