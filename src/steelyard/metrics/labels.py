"""Metrics of hard labels, all from the diagonal and margins of the confusion matrix."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from steelyard.core.arrays import Floats, Ints, Targets
from steelyard.core.tasks import Multilabel, Task
from steelyard.metrics.ranking import ThresholdCounts
from steelyard.metrics.weighting import Weighting, mean_where_defined, ratio


@dataclass(frozen=True)
class Confusion:
    """Per class: rows predicted rightly, rows that belong to it, rows predicted as it.

    A guess numbered one past the last class names none: it is a miss, and no class's false alarm.
    """

    correct: Floats
    actual: Floats
    predicted: Floats
    positive: int | None = None
    # Ordered classes only: their numbers, and the summed distance and squared distance of misses.
    scale: Floats | None = None
    distances: Floats | None = None
    # Tags only: the rows, and those that got just their own tags.
    rows: Floats | None = None
    exact: Floats | None = None

    @classmethod
    def count(cls, task: Task, truth: Targets, guess: Targets, weighting: Weighting) -> "Confusion":
        classes = len(task.classes)
        scale = task.scale
        if isinstance(task, Multilabel):
            entries = map(np.nonzero, (truth & guess, truth, guess))
            correct, actual, predicted = (
                weighting.select(r).sum_by(t, classes) for r, t in entries
            )
            sides = weighting.sum_by((truth == guess).all(axis=1) * 1, 2)
            return cls(correct, actual, predicted, rows=sides.sum(axis=-1), exact=sides[..., 1])
        hits = truth - classes
        distances = None
        hits *= truth == guess  # unlike `where`, this has no branch to mispredict
        hits += classes
        if scale is not None:
            gaps, all_rows = np.abs(scale[truth] - scale[guess]), np.zeros_like(truth)
            distances = np.concatenate([weighting.sum_by(all_rows, 1, gaps**n) for n in (1, 2)], -1)
        return cls(
            weighting.sum_by(hits, classes + 1)[..., :classes],
            weighting.sum_by(truth, classes),
            weighting.sum_by(guess, classes + 1)[..., :classes],
            task.positive,
            scale,
            distances,
        )

    @classmethod
    def at_thresholds(cls, counts: ThresholdCounts) -> "Confusion":
        """Return two classes' confusion at each threshold."""
        hits, false_alarms = counts.hits, counts.false_alarms
        misses, rejections = hits[..., -1:] - hits, false_alarms[..., -1:] - false_alarms
        return cls(
            np.stack([rejections, hits], axis=-1),
            np.stack([rejections + false_alarms, hits + misses], axis=-1),
            np.stack([rejections + misses, hits + false_alarms], axis=-1),
            positive=1,
        )

    def map(self, function: Callable[..., Floats], *others: "Confusion") -> "Confusion":
        """Apply a function to each of the sums, together with the same sum of any others."""
        sums: dict[str, Any] = {
            name: function(*(getattr(confusion, name) for confusion in (self, *others)))
            for name in ("correct", "actual", "predicted", "distances", "rows", "exact")
            if getattr(self, name) is not None
        }
        return replace(self, **sums)

    def __add__(self, other: "Confusion") -> "Confusion":
        return self.map(np.add, other)

    @property
    def total(self) -> Floats:
        return self.actual.sum(axis=-1)

    def distance_by_chance(self, power: int) -> Floats:
        """Return the summed distance if the predictions were shuffled."""
        assert self.scale is not None, "the classes have no order"
        gaps = np.abs(self.scale[:, None] - self.scale) ** power
        from_each = np.einsum("...i,ij->...j", self.actual, gaps)
        return (from_each * self.predicted).sum(axis=-1) / self.total


ByClass = Callable[[Confusion], Floats]


def class_precision(confusion: Confusion) -> Floats:
    return ratio(confusion.correct, confusion.predicted)


def class_recall(confusion: Confusion) -> Floats:
    return ratio(confusion.correct, confusion.actual)


def class_f(confusion: Confusion, beta: float = 1) -> Floats:
    """Recall counts `beta` times as much as precision."""
    weight = beta**2
    return ratio((1 + weight) * confusion.correct, weight * confusion.actual + confusion.predicted)


def macro(by_class: ByClass, confusion: Confusion) -> Floats:
    """Return the mean over classes that occur or are predicted; an undefined share counts as 0."""
    seen = confusion.actual + confusion.predicted > 0
    return mean_where_defined(np.where(seen, np.nan_to_num(by_class(confusion)), np.nan))


def micro(by_class: ByClass, confusion: Confusion) -> Floats:
    """Return the figure of all classes pooled. With one label a row, that is the accuracy."""
    if confusion.rows is None:
        return accuracy(confusion)
    sums = (confusion.correct, confusion.actual, confusion.predicted)
    correct, actual, predicted = (total.sum(axis=-1) for total in sums)
    return by_class(Confusion(correct, actual, predicted))


def exact_match(confusion: Confusion) -> Floats:
    assert confusion.exact is not None
    assert confusion.rows is not None
    return confusion.exact / confusion.rows


def tagged_rows(confusion: Confusion) -> float | None:
    return None if confusion.rows is None else float(confusion.rows)


def weighted(by_class: ByClass, confusion: Confusion) -> Floats:
    return np.nansum(by_class(confusion) * confusion.actual, axis=-1) / confusion.total


def headline(by_class: ByClass, confusion: Confusion) -> Floats:
    """Return the positive class's figure, or the macro average when there are more classes."""
    if confusion.positive is None:
        return macro(by_class, confusion)
    return by_class(confusion)[..., confusion.positive]


def confusion_cells(
    truth: Ints, guess: Ints, classes: int, weights: Floats | None = None
) -> tuple[Ints, Ints, Floats]:
    """Return the true class, predicted class and weight of each cell that is not empty."""
    counts = Weighting(weights).sum_by(truth * (classes + 1) + guess, 0)
    cells = np.flatnonzero(counts)
    return cells // (classes + 1), cells % (classes + 1), counts[cells]


def accuracy(confusion: Confusion) -> Floats:
    return confusion.correct.sum(axis=-1) / confusion.total


def balanced_accuracy(confusion: Confusion) -> Floats:
    return mean_where_defined(class_recall(confusion))


def _match_by_chance(first: Floats, second: Floats) -> Floats:
    return (first * second).sum(axis=-1) / first.sum(axis=-1) ** 2


def cohen_kappa(confusion: Confusion) -> Floats:
    chance = _match_by_chance(confusion.actual, confusion.predicted)
    return ratio(accuracy(confusion) - chance, 1 - chance)


def weighted_kappa(power: int, confusion: Confusion) -> Floats:
    """Distances are the scale's own, whether or not every step of it was used."""
    assert confusion.distances is not None, "the classes have no order"
    return 1 - ratio(confusion.distances[..., power - 1], confusion.distance_by_chance(power))


def mcc(confusion: Confusion) -> Floats:
    actual, predicted = confusion.actual, confusion.predicted
    unnamed = 1 - predicted.sum(axis=-1) / confusion.total
    repeated = (predicted**2).sum(axis=-1) / confusion.total**2 + unnamed**2
    spread = (1 - _match_by_chance(actual, actual)) * np.where(
        repeated < 1 - 1e-14, 1 - repeated, 0
    )
    above_chance = accuracy(confusion) - _match_by_chance(actual, predicted)
    return ratio(above_chance, np.sqrt(np.maximum(spread, 0)), otherwise=0)


def accuracy_rows(confusion: Confusion) -> float | None:
    return float(confusion.total) if confusion.rows is None else None


def precision_rows(confusion: Confusion) -> float | None:
    return None if confusion.positive is None else float(confusion.predicted[confusion.positive])


def recall_rows(confusion: Confusion) -> float | None:
    return None if confusion.positive is None else float(confusion.actual[confusion.positive])
