"""The truth beside a model's answers: what every metric is measured on."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from steelyard.core.arrays import Floats, Ints, Targets
from steelyard.core.tasks import Multilabel, Task
from steelyard.metrics.association import Moments, moment_terms, rank_moments
from steelyard.metrics.labels import Confusion, confusion_cells
from steelyard.metrics.ranking import Ranking
from steelyard.metrics.weighting import RESAMPLES, Resamples, Weighting, ratio

# Each cell takes 8 kB of draws. Past 40 MB of them, the rows are resampled instead.
_MOST_CELLS_DRAWN = 5000
# Few enough that the arrays in between stay in the cache.
_ROWS_AT_ONCE = 65_536

# Gives a number for each row, such as its loss.
RowValue: TypeAlias = Callable[["Predictions"], Floats]
# Gives sums over the rows, made with `Weighting.sum_by`, so that those of two parts add up.
Statistic: TypeAlias = Callable[["Predictions", Weighting], Floats]


class Sample(ABC):
    """The rows to measure, held whole (`Predictions`) or read part by part (`BlockSample`).

    A bootstrap draws units: rows of the first, blocks of the second. Where a method takes a
    weighting, the sample's `weighting` gives the value and its `resamples` give the replicates.
    """

    @property
    @abstractmethod
    def form(self) -> "Predictions":
        """Rows that show the task, and which kinds of answer there are."""

    @property
    @abstractmethod
    def weighting(self) -> Weighting:
        """The weights of the units."""

    @property
    @abstractmethod
    def resamples(self) -> Resamples: ...

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def parts(self) -> Iterator["Predictions"]: ...

    @abstractmethod
    def unit_means(self, value: RowValue) -> Floats:
        """Return the mean of a value within each unit."""

    @abstractmethod
    def sums(self, statistic: Statistic, weighting: Weighting) -> Floats: ...

    @abstractmethod
    def confusion_under(self, weighting: Weighting) -> Confusion: ...

    @abstractmethod
    def moments(self, weighting: Weighting, *, of_ranks: bool) -> Moments: ...

    @abstractmethod
    def ranking(self, label: int) -> Ranking:
        """Return one class's ranking against the rest."""

    @property
    @abstractmethod
    def balanced(self) -> "Sample":
        """The same rows, weighted so that every class counts equally in their rankings."""

    @property
    @abstractmethod
    def collapsed(self) -> "Predictions":
        """Rows with the same confusion matrix. Those of one cell may be pooled into one."""

    @property
    @abstractmethod
    def median(self) -> float:
        """The weighted median of the truth."""

    @abstractmethod
    def answering(self, constant: float) -> "Sample":
        """Return the same rows, each with this answer."""

    @cached_property
    def confusion(self) -> Confusion:
        return self.confusion_under(self.weighting)

    @cached_property
    def class_rows(self) -> Ints:
        return np.sum([part.task.class_rows(part.truth) for part in self.parts()], axis=0)

    @property
    def group_count(self) -> int | None:
        return None if self.form.groups is None else self.resamples.units

    @property
    def ranked_classes(self) -> list[int]:
        """The classes that have scores, and rows both inside and outside them."""
        mixed = (self.class_rows > 0) & (self.class_rows < len(self))
        return np.flatnonzero(mixed & self.form.is_ranked).tolist()

    @property
    def scored_classes(self) -> Sequence[int]:
        """The classes that a ranking metric is averaged over."""
        form = self.form
        if form.task.positive is not None:
            return [form.task.positive]
        return [label for label in range(form.classes) if label not in form.unlearned]


@dataclass(frozen=True, eq=False)
class Predictions(Sample):
    """Rows held in memory. Classes are numbered as the columns of `proba` and `scores`."""

    task: Task
    truth: Targets
    predicted: Targets | None
    proba: Floats | None = None
    scores: Floats | None = None  # raw; where there are none, probabilities rank the rows
    weights: Floats | None = None
    groups: Ints | None = None  # rows that are resampled together
    seed: int = 0
    # Classes whose one row was tested by a model without it, and so ranks last whatever the model.
    unlearned: frozenset[int] = frozenset()
    widening: float = 1  # of the intervals, for luck that resampling the rows cannot see
    _rankings: dict[int, Ranking] = field(default_factory=dict, init=False, repr=False)

    @property
    def arrays(self) -> dict[str, Any]:
        """The fields that have a value for each row, by name."""
        names = ("truth", "predicted", "proba", "scores", "weights", "groups")
        return {name: values for name in names if (values := getattr(self, name)) is not None}

    def take(self, rows: Ints | slice) -> "Predictions":
        return replace(self, **{name: array[rows] for name, array in self.arrays.items()})

    def __len__(self) -> int:
        return len(self.truth)

    @property
    def classes(self) -> int:
        return len(self.task.classes)

    @property
    def answers(self) -> Targets:
        assert self.predicted is not None, "there are only scores"
        return self.predicted

    @property
    def probabilities(self) -> Floats:
        assert self.proba is not None, "there are no probabilities"
        return self.proba

    @property
    def is_ranked(self) -> bool:
        return self.scores is not None or self.proba is not None

    @property
    def class_scores(self) -> Floats:
        return self.probabilities if self.scores is None else self.scores

    @property
    def numbers(self) -> tuple[Floats, Floats]:
        """The truth and the prediction as quantities."""
        if (scale := self.task.scale) is None:
            return self.truth, self.answers
        return scale[self.truth], scale[self.answers]

    @property
    def is_plain(self) -> bool:
        """Whether rows are equal and independent, as the closed-form intervals assume."""
        return self.weights is None and self.groups is None

    @property
    def form(self) -> "Predictions":
        return self

    @property
    def collapsed(self) -> "Predictions":
        return self

    @property
    def weighting(self) -> Weighting:
        return Weighting(self.weights)

    @cached_property
    def resamples(self) -> Resamples:
        """The same for any predictions of the same rows, which is what pairs a comparison."""
        return Resamples.draw(len(self), self.seed, self.weights, self.groups)

    def parts(self) -> Iterator["Predictions"]:
        yield self

    def unit_means(self, value: RowValue) -> Floats:
        if len(self) <= _ROWS_AT_ONCE:
            return value(self)
        values = np.empty(len(self))
        for start in range(0, len(self), _ROWS_AT_ONCE):
            own = slice(start, start + _ROWS_AT_ONCE)
            values[own] = value(self.take(own))
        return values

    def sums(self, statistic: Statistic, weighting: Weighting) -> Floats:
        return statistic(self, weighting)

    def confusion_under(self, weighting: Weighting) -> Confusion:
        return Confusion.count(self.task, self.truth, self.answers, weighting)

    def moments(self, weighting: Weighting, *, of_ranks: bool) -> Moments:
        truth, predicted = self.numbers
        if of_ranks:
            return rank_moments(truth, predicted, weighting)
        terms = moment_terms(truth, predicted, truth.mean(), predicted.mean())
        return Moments.of(map(weighting.mean, terms))

    def ranking(self, label: int) -> Ranking:
        if label not in self._rankings:
            own = np.ascontiguousarray(self.class_scores[:, label])
            self._rankings[label] = Ranking(self.task.holds(self.truth, label), own, self.weights)
        return self._rankings[label]

    @cached_property
    def balanced(self) -> "Predictions":
        row_weights = ratio(np.ones(1), self.weighting.sum_by(self.truth, self.classes), 0)[
            self.truth
        ]
        return replace(
            self, weights=row_weights if self.weights is None else row_weights * self.weights
        )

    @property
    def median(self) -> float:
        return np.quantile(self.truth, 0.5, weights=self.weights, method="inverted_cdf")

    def answering(self, constant: float | Targets) -> "Predictions":
        return replace(self, predicted=np.broadcast_to(constant, self.truth.shape))

    def with_positive(self, label: int) -> "Predictions":
        """Return the rows for one class's ranking metrics, sharing what is sorted and drawn."""
        alone = replace(self, task=replace(self.task, positive=label))
        alone.__dict__.update(_rankings=self._rankings, resamples=self.resamples)
        return alone

    @cached_property
    def cells(self) -> tuple[Ints, Ints, Floats]:
        """The true class, predicted class and weight of each cell that is not empty."""
        return confusion_cells(self.truth, self.answers, self.classes, self.weights)

    @cached_property
    def resampled_confusion(self) -> Confusion:
        """A Bayesian bootstrap of the matrix's cells, or of the rows when those are not plain.

        Two rows' worth of prior, half right and half wrong (Jeffreys' prior for two classes),
        keeps the interval of a perfect score from collapsing.
        """
        rng = np.random.default_rng(self.seed)
        task = self.task
        if isinstance(task, Multilabel):
            return self.confusion_under(self.resamples) + _prior_of_tags(self, rng)
        present = np.flatnonzero(self.confusion.actual) if task.positive is None else np.arange(2)
        neighbours = np.r_[present[1:], present[-2:][0]]
        row = float(self.confusion.total) / len(self)
        shapes = np.full(2 * len(present), 1 / len(present))
        prior = Confusion.count(
            task, np.r_[present, present], np.r_[present, neighbours], _drawn(shapes, row, rng)
        )
        truth, guess, counts = self.cells
        if not self.is_plain or len(counts) > _MOST_CELLS_DRAWN:
            return self.confusion_under(self.resamples) + prior
        return Confusion.count(task, truth, guess, _drawn(counts, 1, rng)) + prior


def _prior_of_tags(rows: Predictions, rng: np.random.Generator) -> Confusion:
    """Draw a right row and a wrong one, which are spread over the tags that occur."""
    is_present = rows.confusion.actual > 0
    row = np.mean(1 if rows.weights is None else rows.weights)
    shapes = np.multiply.outer([1, 0.5, 0.5], is_present / max(is_present.sum(), 1))
    right, missed, extra = rng.gamma(shapes[:, None], row, (3, RESAMPLES, rows.classes))
    exact = right.sum(axis=1)
    every = (right + missed + extra).sum(axis=1)
    return Confusion(right, right + missed, right + extra, rows=every, exact=exact)


def _drawn(counts: Floats, size: float, rng: np.random.Generator) -> Resamples:
    """Draw the weight of each cell. The sum of its rows' exponential weights is one gamma draw."""
    draws = rng.gamma(counts, size, (RESAMPLES, len(counts)))
    return Resamples(blocks=np.arange(len(counts)), draws=draws, units=len(counts))


@dataclass(frozen=True, eq=False, kw_only=True)
class RandomLabels(Predictions):
    """Labels drawn blindly in fixed shares, scored by their expected confusion."""

    shares: Floats

    def confusion_under(self, weighting: Weighting) -> Confusion:
        actual = weighting.sum_by(self.truth, self.classes)
        task = self.task
        predicted = np.multiply.outer(actual.sum(axis=-1), self.shares)
        blind = Confusion(actual * self.shares, actual, predicted, task.positive, task.scale)
        if task.scale is None:
            return blind
        return replace(blind, distances=np.stack([blind.distance_by_chance(n) for n in (1, 2)], -1))
