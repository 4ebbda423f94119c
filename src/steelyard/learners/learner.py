"""What a learner declares: its settings, the columns that it reads, their view, and its work."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

from msgspec import Meta

from steelyard.core.messages import Phrase
from steelyard.core.recipe import Column, Settings
from steelyard.core.tasks import Task
from steelyard.learners.predictors import Predictor
from steelyard.learners.training_set import TrainingSet
from steelyard.learners.views import SPARSE, View

Strength = Annotated[float, Meta(gt=0, le=1e9)]
Share = Annotated[float, Meta(gt=0, le=1)]


class Setting(NamedTuple):
    """A hyperparameter. A recipe's values are checked against its type."""

    type: Any
    default: Any


def whole_number(least: int, most: int, default: int) -> Setting:
    return Setting(Annotated[int, Meta(ge=least, le=most)], default)


class Size(NamedTuple):
    """About how large a feature matrix is, known before it is built."""

    rows: int
    width: float
    entries: float  # that are not zero
    outputs: int


def every_column(columns: Sequence[Column], settings: Settings) -> Sequence[Column]:
    return columns


@dataclass(frozen=True, eq=False, kw_only=True)
class Learner:
    """A way to fit a predictor, under the name that recipes use."""

    name: str
    title: Phrase
    # Called with a TrainingSet and the settings as keywords. It returns a predictor.
    function: Callable[..., Any]
    settings: Mapping[str, Setting]
    # About the nanoseconds that one fit takes on one core. Only its ratio to others' matters.
    work: Callable[[Size, Settings], float]
    task: type[Task] = Task  # such as Regression; by default, any
    reads: Callable[[Sequence[Column], Settings], Sequence[Column]] = every_column
    view: View = SPARSE
    # A setting whose values one run covers. `function` gets them as a rising list, and returns a
    # predictor for each that it reached.
    path: str | None = None

    def fit(self, rows: TrainingSet, variants: Sequence[Settings]) -> list[Predictor]:
        """Return a predictor for each of the variants, which differ only along the path."""
        # As when no label of the only column occurs twice, or a fold has one class.
        if not rows.width or (rows.classifies and len(rows.present) < 2):
            return [rows.constant()] * len(variants)
        shown, features = self.view.of(rows)
        if self.path is None:
            predictors = [self.function(shown, **settings) for settings in variants]
        else:
            along = [settings[self.path] for settings in variants]
            predictors = self.function(shown, **{**variants[0], self.path: along})
        if shown.width == rows.width:
            return predictors
        return [each.widened(features, rows.width) for each in predictors]
