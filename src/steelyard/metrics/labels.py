"""Metrics of hard labels, all from the diagonal and margins of the confusion matrix."""

from dataclasses import dataclass

import numpy as np

from steelyard.arrays import Floats, Ints
from steelyard.metrics.ranking import ThresholdCounts
from steelyard.metrics.weighted import mean_where_defined, ratio, sum_by


@dataclass(frozen=True)
class Confusion:
    """Per class: rows predicted rightly, rows that belong to it, rows predicted as it."""

    correct: Floats
    actual: Floats
    predicted: Floats
    positive: int | None = None

    @classmethod
    def count(
        cls, truth: Ints, guess: Ints, classes: int, positive: int | None, weights: Floats | None
    ) -> "Confusion":
        hits = np.where(truth == guess, truth, classes)
        return cls(
            sum_by(hits, classes + 1, weights)[..., :classes],
            sum_by(truth, classes, weights),
            sum_by(guess, classes, weights),
            positive,
        )

    @classmethod
    def at_thresholds(cls, counts: ThresholdCounts) -> "Confusion":
        """Two classes' confusion for each bucket, with it and all above it called positive."""
        hits, false_alarms = counts.hits, counts.false_alarms
        misses, rejections = hits[..., -1:] - hits, false_alarms[..., -1:] - false_alarms
        return cls(
            np.stack([rejections, hits], axis=-1),
            np.stack([rejections + false_alarms, hits + misses], axis=-1),
            np.stack([rejections + misses, hits + false_alarms], axis=-1),
            positive=1,
        )

    @property
    def total(self) -> Floats:
        return self.actual.sum(axis=-1)

    @property
    def class_precision(self) -> Floats:
        return ratio(self.correct, self.predicted)

    @property
    def class_recall(self) -> Floats:
        return ratio(self.correct, self.actual)

    @property
    def class_f1(self) -> Floats:
        return ratio(2 * self.correct, self.actual + self.predicted)

    def macro(self, by_class: Floats) -> Floats:
        """The mean over classes that occur or are predicted; an undefined share counts as 0."""
        seen = self.actual + self.predicted > 0
        return mean_where_defined(np.where(seen, np.nan_to_num(by_class), np.nan))

    def headline(self, by_class: Floats) -> Floats:
        """The positive class's figure, or the macro average when there are more classes."""
        return self.macro(by_class) if self.positive is None else by_class[..., self.positive]


def confusion_cells(truth: Ints, guess: Ints, classes: int) -> tuple[Ints, Ints, Ints]:
    """The true class, predicted class and row count of each cell that is not empty."""
    cells, rows = np.unique(truth * classes + guess, return_counts=True)
    return cells // classes, cells % classes, rows


def accuracy(confusion: Confusion) -> Floats:
    return confusion.correct.sum(axis=-1) / confusion.total


def balanced_accuracy(confusion: Confusion) -> Floats:
    return mean_where_defined(confusion.class_recall)


def precision(confusion: Confusion) -> Floats:
    return confusion.headline(confusion.class_precision)


def recall(confusion: Confusion) -> Floats:
    return confusion.headline(confusion.class_recall)


def f1(confusion: Confusion) -> Floats:
    return confusion.headline(confusion.class_f1)


def macro_f1(confusion: Confusion) -> Floats:
    return confusion.macro(confusion.class_f1)


def weighted_f1(confusion: Confusion) -> Floats:
    return np.nansum(confusion.class_f1 * confusion.actual, axis=-1) / confusion.total


def _match_by_chance(first: Floats, second: Floats) -> Floats:
    return (first * second).sum(axis=-1) / (first.sum(axis=-1) * second.sum(axis=-1))


def cohen_kappa(confusion: Confusion) -> Floats:
    chance = _match_by_chance(confusion.actual, confusion.predicted)
    return ratio(accuracy(confusion) - chance, 1 - chance)


def mcc(confusion: Confusion) -> Floats:
    actual, predicted = confusion.actual, confusion.predicted
    spread = (1 - _match_by_chance(actual, actual)) * (1 - _match_by_chance(predicted, predicted))
    above_chance = accuracy(confusion) - _match_by_chance(actual, predicted)
    return ratio(above_chance, np.sqrt(np.maximum(spread, 0)), otherwise=0)


def accuracy_rows(confusion: Confusion) -> float | None:
    return float(confusion.total)


def precision_rows(confusion: Confusion) -> float | None:
    return None if confusion.positive is None else float(confusion.predicted[confusion.positive])


def recall_rows(confusion: Confusion) -> float | None:
    return None if confusion.positive is None else float(confusion.actual[confusion.positive])
