"""From a predictor's raw scores to probabilities and answers."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

from msgspec import Meta

from steelyard.core.arrays import Floats
from steelyard.core.messages import Phrase
from steelyard.core.recipe import Part
from steelyard.core.tasks import Task
from steelyard.metrics.families import Metric
from steelyard.metrics.paired import paired_error
from steelyard.metrics.predictions import Predictions
from steelyard.schema.target import Target
from steelyard.tasks.output import ModelOutput

Threshold = Annotated[float, Meta(ge=0, le=1)]
_GAIN_IN_ERRORS = 1  # a smaller gain is no reason to depart from the likeliest class or the mean


class TunedValues(NamedTuple):
    """What a decision was tuned to, as results report it."""

    threshold: float | None = None
    tag_thresholds: list[float] | None = None
    class_weights: list[float] | None = None


class Decision(Part, frozen=True, kw_only=True, tag_field="task"):
    """A model's task and calibration. Each task's module adds its own rule, under its own tag."""

    # The scores are multiplied by `scale`, and then moved by `shift`.
    scale: Annotated[float, Meta(gt=0)] = 1.0
    shift: float = 0.0

    @property
    def task(self) -> Task:
        raise NotImplementedError

    @property
    def tuning(self) -> TunedValues:
        return TunedValues()

    @property
    def lowest(self) -> float | None:
        """The least that it ever answers, if there is such a bound."""
        return None

    @property
    def has_goal(self) -> bool:
        """Whether it follows the user's costs, precision or recall, and not the metric."""
        return False

    def calibrate(self, scores: Floats) -> Floats:
        return scores * self.scale + self.shift

    def expected(self, calibrated: Floats) -> Floats:
        """Return the amounts or the probabilities."""
        return self.task.link(calibrated)

    def apply(self, scores: Floats) -> ModelOutput:
        raise NotImplementedError

    def tuned(self, target: Target, scores: Floats, metric: Metric, seed: int) -> "Decision":
        """Return the decision that is best for a metric, on out-of-fold scores."""
        raise NotImplementedError

    def why_overruled(self, threshold: float | None) -> Phrase | None:
        """Say why an answer may not be the likeliest, if it may. `threshold` is the caller's."""
        return None

    def _or_clearly_better(
        self,
        rivals: Sequence["Decision"],
        target: Target,
        scores: Floats,
        metric: Metric,
        seed: int,
    ) -> "Decision":
        def answers(decision: Decision) -> Predictions:
            return decision.apply(scores).against(target, seed)

        best = max(rivals, key=lambda rival: metric.sign * metric.measure(answers(rival)))
        theirs, ours = answers(best), answers(self)
        gain = metric.sign * (metric.measure(theirs) - metric.measure(ours))
        is_clear = gain > 0 and gain > _GAIN_IN_ERRORS * paired_error(metric, theirs, ours)
        return best if is_clear else self


def require_distinct(classes: Sequence[str], fewest: int) -> None:
    if len(set(classes)) < max(len(classes), fewest):
        raise ValueError(f"the classes must be {fewest} or more, and distinct")
