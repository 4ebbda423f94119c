"""What a learner declares: its settings, the columns that it reads, their view, and its work."""

from bisect import bisect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from math import isfinite
from typing import Annotated, Any, Literal, NamedTuple

from msgspec import Meta

from steelyard.core.messages import Phrase
from steelyard.core.recipe import Column, Settings
from steelyard.core.tasks import Task
from steelyard.learners.links import with_log_link
from steelyard.learners.predictors import Predictor
from steelyard.learners.training_set import TrainingSet
from steelyard.learners.views import SPARSE, View

Strength = Annotated[float, Meta(gt=0, le=1e9)]
Share = Annotated[float, Meta(gt=0, le=1)]

# The steps of a learner that reads only what an encoder gives.
ENCODER_ALONE = dict.fromkeys(("words", "characters", "select", "reduce", "normalize"), "none")

_KEPT_TERMS_SHARE = 0.25  # of a row's terms; those that a view keeps are the common ones
_FEWEST_ROWS = 300  # any learner is quick on these, and fewer would teach it nothing
_NANOSECONDS_A_WORK = 1.5  # under a budget; it allows for a slower machine


class Setting(NamedTuple):
    """A hyperparameter. A recipe's values are checked against its type."""

    type: Any
    default: Any


LINK = {"link": Setting(Literal["identity", "log"], "identity")}


def whole_number(least: int, most: int, default: int) -> Setting:
    return Setting(Annotated[int, Meta(ge=least, le=most)], default)


class Size(NamedTuple):
    """About how large a feature matrix is. It can be estimated before the matrix is built."""

    rows: int
    outputs: int
    numbers: float = 0  # features that nearly every row has
    labels: float = 0  # one-hot features
    categories: float = 0  # the one-hot features that a row has
    terms: float = 0
    row_terms: float = 0  # the terms that a row has
    encoding: float = 0  # the work of one pass of an encoder over a row's tokens, if it has those

    @classmethod
    def of(cls, rows: TrainingSet) -> "Size":
        terms = int(rows.is_text.sum())
        labels = sum(map(len, rows.categories.values()))
        count = len(rows.targets)
        numbers = rows.width - terms - labels
        others = numbers + len(rows.categories)
        row_terms = max(rows.density * rows.width - others, 0) if terms else 0
        return cls(
            count, rows.task.outputs, numbers, labels, len(rows.categories), terms, row_terms
        )

    @property
    def width(self) -> float:
        return self.numbers + self.labels + self.terms

    @property
    def entries(self) -> float:
        """The entries that are not zero."""
        return self.rows * (self.numbers + self.categories + self.row_terms)

    def with_terms(self, most: int | None) -> "Size":
        if most is None or self.terms <= most:
            return self
        return self._replace(terms=most, row_terms=self.row_terms * _KEPT_TERMS_SHARE)


def every_column(columns: Sequence[Column], settings: Settings) -> Sequence[Column]:
    return columns


def text_if_wanted(columns: Sequence[Column], settings: Settings) -> Sequence[Column]:
    return [column for column in columns if column.kind != "text" or settings.get("text")]


def others_if_wanted(columns: Sequence[Column], settings: Settings) -> Sequence[Column]:
    return [column for column in columns if column.kind == "text" or settings["others"]]


def text_only(columns: Sequence[Column], settings: Settings) -> Sequence[Column]:
    return [column for column in columns if column.kind == "text"]


@dataclass(frozen=True, eq=False, kw_only=True)
class Learner:
    """A way to fit a predictor, under the name that recipes use."""

    name: str
    title: Phrase
    # Called with a TrainingSet and the settings as keywords. It returns a predictor.
    function: Callable[..., Any]
    settings: Mapping[str, Setting]
    # About the nanoseconds that one fit takes on one core, or a whole run along the path.
    work: Callable[[Size, Settings], float]
    task: type[Task] | tuple[type[Task], ...] = Task  # such as Regression; by default, any
    reads: Callable[[Sequence[Column], Settings], Sequence[Column]] = every_column
    # Steps that it needs, unless its grid gives others.
    steps: Mapping[str, Any] = field(default_factory=dict)
    view: View = SPARSE
    needs: tuple[str, ...] = ()  # an extra, and the modules that it brings
    # A setting whose values one run covers. `function` gets them as a rising list, and returns a
    # predictor for each that it reached.
    path: str | None = None
    # Whether `function` stops at the deadline. If not, it is given only the rows there is time for.
    stops: bool = False
    # Whether the mean of its fold models is as good as one model of all their rows.
    averages: bool = False
    # Whether a fit takes minutes. It then runs one fold only, after the blend has been chosen.
    is_costly: bool = False

    def cost(self, size: Size, settings: Settings) -> float:
        """Return the work of a fit, on what its view shows."""
        return self.work(size.with_terms(self.view.most_terms), settings)

    def rows_within(self, work: float, size: Size, settings: Settings) -> int:
        """Return the most rows, up to all, on which a fit takes no more than this work."""
        counts = range(min(_FEWEST_ROWS, size.rows), size.rows + 1)
        at = bisect(counts, work, key=lambda rows: self.cost(size._replace(rows=rows), settings))
        return counts[max(at - 1, 0)]

    @property
    def defaults(self) -> Settings:
        return {key: setting.default for key, setting in self.settings.items()}

    def fit(self, rows: TrainingSet, variants: Sequence[Settings]) -> list[Predictor]:
        """Return a predictor for each of the variants, which differ only along the path."""
        if not self.stops and rows.width and isfinite(seconds := rows.deadline.seconds_left):
            work = seconds * 1e9 / _NANOSECONDS_A_WORK
            most = self.rows_within(work, Size.of(rows), variants[-1])
            rows.deadline.was_reached |= most < len(rows.targets)
            rows = rows.sample(most)
        # As when no label of the only column occurs twice, or a fold has one class.
        if not rows.width or (rows.classifies and not len(rows.scored)):
            return [rows.constant()] * len(variants)
        if variants[0].get("link") == "log":
            plain = [variant | {"link": "identity"} for variant in variants]
            return with_log_link(rows, lambda logs: self.fit(logs, plain))
        shown, features = self.view.of(rows)
        # Those settings have done their work by now.
        variants = [{k: v[k] for k in v if k not in ("text", "others", "link")} for v in variants]
        if self.path is None:
            predictors = [self.function(shown, **settings) for settings in variants]
        else:
            along = [settings[self.path] for settings in variants]
            predictors = self.function(shown, **{**variants[0], self.path: along})
        if shown.width == rows.width:
            return predictors
        return [predictor.widened(features, rows.width) for predictor in predictors]
