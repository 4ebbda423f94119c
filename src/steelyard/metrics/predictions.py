"""The truth beside a model's answers: what every metric is measured on."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from steelyard.arrays import Floats, Ints, Targets
from steelyard.metrics.labels import Confusion
from steelyard.metrics.ranking import Ranking


@dataclass(frozen=True)
class Predictions:
    """Classes are numbered as the columns of `proba`, which a regression lacks."""

    truth: Targets
    predicted: Targets
    proba: Floats | None = None
    positive: int | None = None  # binary only
    scale: Floats | None = None  # the number that each ordered class stands for

    def __len__(self) -> int:
        return len(self.truth)

    @property
    def probabilities(self) -> Floats:
        assert self.proba is not None, "a regression has no probabilities"
        return self.proba

    @property
    def classes(self) -> int:
        return self.probabilities.shape[1]

    @property
    def numbers(self) -> tuple[Floats, Floats]:
        """The truth and the prediction as quantities."""
        if self.scale is None:
            return self.truth, self.predicted
        return self.scale[self.truth], self.scale[self.predicted]

    @cached_property
    def rankings(self) -> list[Ranking]:
        """Each class against the rest."""
        return [
            Ranking.sort(self.truth == label, self.probabilities[:, label])
            for label in range(self.classes)
        ]

    @property
    def scored_rankings(self) -> list[Ranking]:
        return self.rankings if self.positive is None else [self.rankings[self.positive]]

    def confusion(self, weights: Floats | None = None) -> Confusion:
        return Confusion.count(self.truth, self.predicted, self.classes, self.positive, weights)

    def take(self, rows: Ints) -> "Predictions":
        proba = None if self.proba is None else self.proba[rows]
        return replace(self, truth=self.truth[rows], predicted=self.predicted[rows], proba=proba)


@dataclass(frozen=True, kw_only=True)
class RandomLabels(Predictions):
    """Labels drawn blindly in fixed shares, scored by their expected confusion."""

    shares: Floats

    def confusion(self, weights: Floats | None = None) -> Confusion:
        actual = super().confusion(weights).actual
        predicted = np.multiply.outer(actual.sum(axis=-1), self.shares)
        return Confusion(actual * self.shares, actual, predicted, self.positive)
