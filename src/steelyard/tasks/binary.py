"""Two classes: a threshold on the probability of the positive one."""

from typing import Annotated

import numpy as np
from msgspec import Meta, structs

from steelyard.core.arrays import Bools, Floats
from steelyard.core.display import figure
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, quoted
from steelyard.core.recipe import Goal
from steelyard.core.tasks import Binary
from steelyard.evaluation.goals import threshold_goals
from steelyard.evaluation.promises import promised_threshold
from steelyard.metrics.families import Metric
from steelyard.schema.target import Target
from steelyard.tasks.calibration import is_learned
from steelyard.tasks.classification import ClassificationBehaviour
from steelyard.tasks.decision import Decision, Threshold, TunedValues, require_distinct
from steelyard.tasks.output import ModelOutput
from steelyard.tasks.thresholds import best_threshold, cheapest_threshold


class BinaryDecision(Decision, frozen=True, tag="binary"):
    classes: tuple[str, ...]
    positive: Annotated[int, Meta(ge=0, le=1)]
    threshold: Threshold = 0.5  # a row is positive from this probability up
    goal: Goal | None = None  # of the threshold, if it was not chosen for the metric

    def __post_init__(self) -> None:
        require_distinct(self.classes, 2)
        if len(self.classes) > 2:
            raise ValueError("a positive class and a threshold go with two classes")

    @property
    def task(self) -> Binary:
        return Binary(self.classes, self.positive)

    @property
    def tuning(self) -> TunedValues:
        return TunedValues(threshold=self.threshold)

    @property
    def has_goal(self) -> bool:
        return self.goal is not None

    def apply(self, scores: Floats) -> ModelOutput:
        task = self.task
        proba = self.expected(self.calibrate(scores))
        return ModelOutput(task, task.decide(proba, self.threshold), proba)

    def tuned(self, target: Target, scores: Floats, metric: Metric, seed: int) -> Decision:
        is_positive, proba, weights = self._ranked(target, scores)
        if is_positive.all() or not is_positive.any():
            return self
        return structs.replace(self, threshold=best_threshold(is_positive, proba, metric, weights))

    def tuned_for_goal(
        self, target: Target, scores: Floats, goal: Goal
    ) -> tuple[Decision, list[Finding]]:
        """Return it with the goal's threshold, and a warning if that cannot be promised."""
        is_positive, proba, weights = self._ranked(target, scores)
        findings = list[Finding]()
        if goal.cost:
            threshold = cheapest_threshold(is_positive, proba, weights, goal.cost)
        else:
            threshold, findings = promised_threshold(is_positive, proba, weights, goal)
        return structs.replace(self, threshold=threshold, goal=goal), findings

    def _ranked(self, target: Target, scores: Floats) -> tuple[Bools, Floats, Floats | None]:
        """Return whether each row is positive, its probability of that, and the rows' weights."""
        # A fold that saw one class only says nothing of the threshold.
        learned = np.flatnonzero(is_learned(scores[:, 0]))
        target = target.take(learned)
        proba = self.expected(self.calibrate(scores[learned]))
        return target.values == self.positive, proba[:, self.positive], target.weights

    def why_overruled(self, threshold: float | None) -> Phrase:
        if threshold is not None:
            origin = Phrase("was asked for", "是指定的")
        elif self.goal:
            goal = threshold_goals(self.goal)[0].title
            origin = Phrase(f"was chosen for {goal:en}", f"是为使{goal:zh}而选定的")
        else:
            origin = Phrase("scored best on the training folds", "在训练折上得分最高")
        threshold = self.threshold if threshold is None else threshold
        positive = quoted(self.classes[self.positive])
        other = quoted(self.classes[1 - self.positive])
        likelier = other if threshold <= 0.5 else positive
        at = figure(threshold)
        return Phrase(
            f"{likelier} is likelier, but the answer is {positive} from a probability of {at} up "
            f"and {other} below it. That threshold {origin:en}.",
            f"{likelier} 的概率更高，但 {positive} 的概率达到 {at} 就判为 {positive}，"
            f"否则判为 {other}。这个阈值{origin:zh}。",
        )


class BinaryBehaviour(ClassificationBehaviour):
    task: Binary

    def plain_decision(self, training: Target) -> Decision:
        return BinaryDecision(self.task.classes, self.task.positive)
