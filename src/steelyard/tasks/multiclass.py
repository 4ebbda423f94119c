"""Several classes: the likeliest wins, unless the metric favours the rare ones."""

from typing import Annotated

import numpy as np
from msgspec import Meta, structs

from steelyard.core.arrays import Floats
from steelyard.core.messages import Phrase
from steelyard.core.tasks import Multiclass
from steelyard.metrics.families import LabelMetric, Metric
from steelyard.schema.target import Target
from steelyard.tasks.classification import ClassificationBehaviour
from steelyard.tasks.decision import Decision, TunedValues, require_distinct
from steelyard.tasks.output import ModelOutput

_POWERS = (0.25, 0.5, 0.75, 1)  # of a class's share; dividing by all of it suits balanced accuracy


class MulticlassDecision(Decision, frozen=True, tag="multiclass"):
    classes: tuple[str, ...]
    # The answer is the class whose probability times its weight is highest.
    weights: tuple[Annotated[float, Meta(gt=0)], ...] = ()

    def __post_init__(self) -> None:
        require_distinct(self.classes, 3)
        if self.weights and len(self.weights) != len(self.classes):
            raise ValueError("each of several classes needs one weight")

    @property
    def task(self) -> Multiclass:
        return Multiclass(self.classes)

    @property
    def tuning(self) -> TunedValues:
        return TunedValues(class_weights=list(self.weights) or None)

    def apply(self, scores: Floats) -> ModelOutput:
        task = self.task
        proba = self.expected(self.calibrate(scores))
        return ModelOutput(
            task, task.decide(proba * self.weights if self.weights else proba), proba
        )

    def tuned(self, target: Target, scores: Floats, metric: Metric, seed: int) -> Decision:
        if not isinstance(metric, LabelMetric):
            return self
        sizes = np.bincount(target.values, target.relative_weights, len(self.classes))
        shares = np.maximum(sizes, 1) / len(target.rows)
        rivals = [structs.replace(self, weights=tuple((shares**-p).tolist())) for p in _POWERS]
        return self._or_clearly_better(rivals, target, scores, metric, seed)

    def why_overruled(self, threshold: float | None) -> Phrase | None:
        if not self.weights:
            return None
        return Phrase(
            "Another class is likelier, but rare classes are favoured, since that scored better "
            "on the training folds.",
            "另一个类别的概率更高，但模型会照顾少见的类别，因为这样在训练折上得分更高。",
        )


class MulticlassBehaviour(ClassificationBehaviour):
    def plain_decision(self, training: Target) -> Decision:
        return MulticlassDecision(self.task.classes)
