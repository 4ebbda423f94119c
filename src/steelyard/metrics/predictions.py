"""The truth beside a model's answers: what every metric is measured on."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from steelyard.core.arrays import Floats, Ints, Targets
from steelyard.core.tasks import Task
from steelyard.metrics.labels import Confusion, confusion_cells
from steelyard.metrics.ranking import Ranking
from steelyard.metrics.weighting import RESAMPLES, Resamples, Weighting, ratio

_MOST_CELLS_DRAWN = 5000


@dataclass(frozen=True, eq=False)
class Predictions:
    """Classes are numbered as the columns of `proba` and `scores`. A regression has none."""

    truth: Targets
    predicted: Targets | None
    proba: Floats | None = None
    classes: int = 0
    positive: int | None = None  # binary only
    scale: Floats | None = None  # the number that each ordered class stands for
    scores: Floats | None = None  # raw; where there are none, probabilities rank the rows
    weights: Floats | None = None
    groups: Ints | None = None  # rows that are resampled together
    seed: int = 0
    _rankings: dict[int, Ranking] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(
        cls, task: Task, truth: Targets, predicted: Targets | None, proba: Floats | None, seed: int
    ) -> "Predictions":
        classes = len(task.classes)
        return cls(truth, predicted, proba, classes, task.positive, task.scale, seed=seed)

    def __len__(self) -> int:
        return len(self.truth)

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
        if self.scale is None:
            return self.truth, self.answers
        return self.scale[self.truth], self.scale[self.answers]

    @property
    def is_plain(self) -> bool:
        """Whether rows are equal and independent, as the closed-form intervals assume."""
        return self.weights is None and self.groups is None

    @property
    def group_count(self) -> int | None:
        return None if self.groups is None else self.resamples.units

    @property
    def weighting(self) -> Weighting:
        return Weighting(self.weights)

    @cached_property
    def resamples(self) -> Resamples:
        """The same for any predictions of the same rows, which is what pairs a comparison."""
        return Resamples.draw(len(self), self.seed, self.weights, self.groups)

    def ranking(self, label: int) -> Ranking:
        """One class against the rest."""
        if label not in self._rankings:
            own = np.ascontiguousarray(self.class_scores[:, label])
            self._rankings[label] = Ranking(self.truth == label, own, self.weights)
        return self._rankings[label]

    @property
    def scored_rankings(self) -> list[Ranking]:
        labels = range(self.classes) if self.positive is None else [self.positive]
        return [self.ranking(label) for label in labels]

    @cached_property
    def balanced(self) -> "Predictions":
        """The same rows, weighted so that every class counts equally."""
        each = ratio(np.ones(1), self.weighting.sum_by(self.truth, self.classes), 0)[self.truth]
        return replace(self, weights=each if self.weights is None else each * self.weights)

    def with_positive(self, label: int) -> "Predictions":
        """For one class's ranking metrics. What has been sorted and drawn is shared."""
        alone = replace(self, positive=label)
        alone.__dict__.update(_rankings=self._rankings, resamples=self.resamples)
        return alone

    def confusion_under(self, weighting: Weighting) -> Confusion:
        return self._count(self.truth, self.answers, weighting)

    @cached_property
    def confusion(self) -> Confusion:
        return self.confusion_under(self.weighting)

    @cached_property
    def resampled_confusion(self) -> Confusion:
        """A Bayesian bootstrap of the matrix's cells, or of the rows when those are not plain.

        Two rows' worth of prior, half right and half wrong (Jeffreys' prior for two classes),
        keeps the interval of a perfect score from collapsing.
        """
        rng = np.random.default_rng(self.seed)
        present = np.flatnonzero(self.confusion.actual) if self.positive is None else np.arange(2)
        neighbours = np.r_[present[1:], present[-2:][0]]
        row = float(self.confusion.total) / len(self)
        shapes = np.full(2 * len(present), 1 / len(present))
        prior = self._count(
            np.r_[present, present], np.r_[present, neighbours], _drawn(shapes, row, rng)
        )
        truth, guess, counts = confusion_cells(self.truth, self.answers, self.classes)
        if not self.is_plain or len(counts) > _MOST_CELLS_DRAWN:
            return self.confusion_under(self.resamples) + prior
        return self._count(truth, guess, _drawn(counts, 1, rng)) + prior

    def _count(self, truth: Ints, guess: Ints, weighting: Weighting) -> Confusion:
        return Confusion.count(truth, guess, self.classes, weighting, self.positive, self.scale)

    def take(self, rows: Ints) -> "Predictions":
        names = ("truth", "predicted", "proba", "scores", "weights", "groups")
        by_row: dict[str, Any] = {name: getattr(self, name) for name in names}
        return replace(self, **{n: each[rows] for n, each in by_row.items() if each is not None})


def _drawn(counts: Floats, size: float, rng: np.random.Generator) -> Resamples:
    """The sum of a cell's exponential row weights is one gamma draw."""
    draws = rng.gamma(counts, size, (RESAMPLES, len(counts)))
    return Resamples(blocks=np.arange(len(counts)), draws=draws, units=len(counts))


@dataclass(frozen=True, eq=False, kw_only=True)
class RandomLabels(Predictions):
    """Labels drawn blindly in fixed shares, scored by their expected confusion."""

    shares: Floats

    def confusion_under(self, weighting: Weighting) -> Confusion:
        actual = weighting.sum_by(self.truth, self.classes)
        predicted = np.multiply.outer(actual.sum(axis=-1), self.shares)
        blind = Confusion(actual * self.shares, actual, predicted, self.positive, self.scale)
        if self.scale is None:
            return blind
        return replace(blind, distances=np.stack([blind.distance_by_chance(n) for n in (1, 2)], -1))
