"""What other code may ask of a task. Each task's module answers all of it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import polars as pl
from msgspec import structs

from steelyard.core.arrays import Bools, Floats, Targets
from steelyard.core.messages import Phrase
from steelyard.core.options.checks import missing_codes
from steelyard.core.recipe import BlankMeaning, Codes, Grid
from steelyard.core.tasks import Task
from steelyard.evaluation.baseline import Guesses
from steelyard.evaluation.classes import describe_classes
from steelyard.evaluation.results import ClassDetail, RegressionDetail
from steelyard.metrics.predictions import Predictions, Sample
from steelyard.schema.codes import codes_among
from steelyard.schema.columns import ColumnReader
from steelyard.schema.missing import counts_in
from steelyard.schema.target import Target
from steelyard.tasks.calibration import calibrate, fit_scales, some_rows
from steelyard.tasks.decision import Decision

# Shares are drawn towards being equal, about as strongly as by this many rows. Like members would
# otherwise share the weight by luck.
PULL = 20
_LEAST_PROBABILITY = 1e-7  # so that a class which a fold lacked does not decide the loss
FEWEST_CLASS_ROWS = 3  # one to test, and two so that every fold has one to learn from
LABEL_MORE = Phrase("Label more rows.", "请标注更多的行。")

T = TypeVar("T", bound=Task, covariant=True)


class LabelDoubt(NamedTuple):
    """For each row: the label that a model suggests, and its doubt of the given one."""

    suggested: Targets
    doubt: Floats
    is_suspect: Bools


@dataclass(frozen=True)
class Behaviour(ABC, Generic[T]):
    task: T

    # Reading

    def require_learnable(self, target: Target) -> None:
        """Refuse a target whose classes have too few rows."""
        return

    def with_test_file(
        self, target: Target, training: ColumnReader, test: ColumnReader, codes: Codes
    ) -> Target:
        """Return the target with whatever a test file adds, and settle its missing codes."""
        name = test.table.find(target.name)
        found = codes_among(counts_in(test, name))
        learned = counts_in(training, target.name).values if found else np.empty(0)
        new = [code for code in found if code not in learned]
        test.codes[name] = missing_codes([*codes, *new]) or ()
        return target

    @abstractmethod
    def read_test_file(self, reader: ColumnReader, name: str, blank: BlankMeaning | None) -> Target:
        """Read another file's target, with this task's classes."""

    @abstractmethod
    def read_again(
        self, reader: ColumnReader, like: Target, blank: BlankMeaning | None
    ) -> tuple[Targets, Bools]:
        """Read earlier labels of a target's rows, and mark the cells that give one."""

    @abstractmethod
    def read_answers(self, reader: ColumnReader, name: str) -> tuple[Targets, Bools]:
        """Read every row of a column in this task's terms, and mark the cells that fit them."""

    def cells(self, answers: Targets) -> pl.Series:
        """Return answers as a labeller would type them into a sheet."""
        return self.task.labels(answers)

    # Learning

    @abstractmethod
    def plain_decision(self, training: Target) -> Decision:
        """Return the decision that takes scores as they are."""

    def calibrated(self, decision: Decision, target: Target, scores: Floats, seed: int) -> Decision:
        """Return the decision with the scale and shift that suit out-of-fold scores."""
        some = some_rows(target, seed)
        scale, shift = calibrate(*self._as_classes(target.take(some), scores[some]))
        return structs.replace(decision, scale=scale, shift=shift)

    def blend_weights(self, target: Target, scores: Floats) -> Floats:
        """Return weights, none negative, for scores of the shape (members, rows, outputs)."""
        return fit_scales(*self._as_classes(target, scores), PULL)[0]

    def _as_classes(self, target: Target, scores: Floats) -> tuple[Target, Floats]:
        """Return the same problem with one class a row."""
        return target, scores

    def losses(self, truth: Targets, scores: Floats) -> Floats:
        """Return each row's proper loss, by which the search compares candidates."""
        likelihoods = self.task.likelihoods(truth, self.task.link(scores))
        return -np.log(np.maximum(likelihoods, _LEAST_PROBABILITY)).sum(axis=1)

    def negative_log_likelihood(self, summed_losses: Floats, rows: int) -> Floats:
        return summed_losses

    def linear_grid(self, *, is_wide: bool) -> Grid:
        """Return a quick linear model. On wide data, a logistic fit takes seconds."""
        return Grid("linear_svm", {"C": 0.3}) if is_wide else Grid("logistic")

    # Uncertainty

    def nonconformity(self, rows: Predictions) -> Floats:
        """Return the conformal score: 1 less the probability of the least likely true class."""
        return ((1 - rows.probabilities) * self.task.encode(rows.truth)).max(axis=1)

    def prediction_sets(self, is_possible: Bools, proba: Floats) -> pl.Series:
        """Return each row's possible classes as one cell."""
        raise NotImplementedError

    def acquisition_scores(self, proba: Floats) -> Floats:
        """Return how much each row's label would teach."""
        raise NotImplementedError

    @abstractmethod
    def label_doubt(
        self, rows: Predictions, members: Iterable[Predictions], training: Target
    ) -> LabelDoubt:
        """Find suspect labels. One that any of a blend's `members` finds plausible is just hard."""

    # Reporting

    def guesses(self, rows: Sample, known: Target | None = None) -> Guesses:
        """Guess from the `known` training targets or, if there are none, from the truth."""
        if known is None:
            return self._guesses(rows, rows)
        return self._guesses(
            rows, Predictions(self.task, known.values, None, weights=known.weights)
        )

    @abstractmethod
    def _guesses(self, rows: Sample, training: Sample) -> Guesses: ...

    @abstractmethod
    def skill(self, rows: Predictions) -> float:
        """Return 0 for guessing and 1 for perfection."""

    def describe(
        self, rows: Sample, *, beta: float | None = None, mirrored: bool = False
    ) -> ClassDetail | RegressionDetail:
        """Return the task's part of a report."""
        return describe_classes(rows, self.task.classes, beta=beta, mirrored=mirrored)

    @abstractmethod
    def mistake_sizes(self, wrong: Predictions) -> Floats:
        """Return how bad each wrong answer is."""

    @abstractmethod
    def shown(self, answer: Any) -> str | float:
        """Return one row's answer as a report shows it."""
