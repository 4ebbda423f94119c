"""From a predictor's raw scores to probabilities and answers."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from steelyard.core.arrays import Floats
from steelyard.core.recipe import Goal, Part
from steelyard.core.tasks import Binary, Multilabel, Task, task_of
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
    # Tags only, which are the classes. Each has a shift of its own, and a threshold.
    separator: Annotated[str, Meta(min_length=1)] | None = None
    shifts: tuple[float, ...] = ()
    thresholds: tuple[Annotated[float, Meta(ge=0, le=1)], ...] = ()
    always_one: bool = False  # whether a row that reaches no threshold gets its likeliest tag

    def __post_init__(self) -> None:
        binary, tags = len(self.classes) == 2 and not self.separator, len(self.thresholds)
        if {tags, len(self.shifts)} != {len(self.classes) if self.separator else 0}:
            raise ValueError("each tag needs a shift and a threshold")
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
        if isinstance(task, Multilabel):
            shifts, thresholds = (0.0,) * task.outputs, (0.5,) * task.outputs
            return cls(task.classes, separator=task.separator, shifts=shifts, thresholds=thresholds)
        threshold = 0.5 if isinstance(task, Binary) else None
        return cls(task.classes, positive=task.positive, threshold=threshold)

    @property
    def task(self) -> Task:
        if self.separator:
            return Multilabel(self.classes, separator=self.separator)
        return task_of(self.classes, self.positive)

    def calibrate(self, scores: Floats) -> Floats:
        return scores * self.scale + (
            np.add(self.shift, self.shifts) if self.shifts else self.shift
        )

    def expected(self, calibrated: Floats) -> Floats:
        expected = self.task.link(calibrated)
        return expected if self.floor is None else np.maximum(expected, self.floor)

    def apply(self, scores: Floats) -> ModelOutput:
        task = self.task
        expected = self.expected(self.calibrate(scores))
        if self.separator:
            tags = expected >= self.thresholds
            if self.always_one:
                tags[np.arange(len(tags)), expected.argmax(axis=1)] |= ~tags.any(axis=1)
            return ModelOutput(task, tags, expected)
        proba = expected if self.classes else None
        weighted = expected * self.weights if self.weights else expected
        return ModelOutput(task, task.decide(weighted, self.threshold), proba)
