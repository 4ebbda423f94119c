"""What is predicted, and the arithmetic on its answers that metrics and learners need.

The rest of a task's behaviour, which needs those layers, is in the package `tasks`.
"""

import re
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np
import polars as pl

from steelyard.core.arrays import Bools, Floats, Ints, Targets
from steelyard.core.values import TaskName

# Which metrics suit a task: classes that stand for numbers get the metrics of distance too.
Scope = Literal["binary", "multiclass", "ordered", "multilabel", "regression"]

# The score of a class that the training rows did not contain.
ABSENT = -1e6

_MOST_BANDS = 10  # deciles keep a long tail on both sides of a split
_ROWS_IN_A_BAND = 10  # so that a test of a fifth takes two
_SKEWED = 0.5  # the skewness from which, by custom, a distribution is no longer symmetric
_LEAST_CHANCE = 1e-6  # whose logarithm is still a finite score
# At most 15 digits, which is all that a spreadsheet keeps.
_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,14}")


@dataclass(frozen=True, eq=False)
class Task:
    """Targets are amounts, places in `classes`, or rows of marks. Scores are raw outputs."""

    name: ClassVar[TaskName]
    loss: ClassVar[str]  # the proper loss that calibration and the ensemble minimize
    squared_loss: ClassVar[str]  # a bounded one, for comparing models on few rows
    is_supervised: ClassVar[bool] = True
    is_exclusive: ClassVar[bool] = False  # whether each row has exactly one of the classes
    takes_threshold: ClassVar[bool] = False

    classes: tuple[str, ...] = ()
    positive: int | None = None  # the class to find, of two
    scale: Floats | None = None  # the number that each ordered class stands for
    separator: str | None = None  # between the classes in a cell, if it may hold several

    @property
    def scope(self) -> Scope:
        return self.name if self.scale is None else "ordered"

    @property
    def positive_label(self) -> str | None:
        return None if self.positive is None else self.classes[self.positive]

    @property
    def outputs(self) -> int:
        """The number of scores that a predictor gives a row."""
        return 1

    def default_metric(self, *, ranked: bool = False, paired: bool = False) -> str:
        """Return the metric to go by when the user names none.

        `ranked` answers are judged as scores; `paired` ones are set against another model's.
        """
        raise NotImplementedError

    def strata(self, targets: Targets) -> Ints:
        """Return each row's stratum, whose share every part of a split keeps."""
        raise NotImplementedError

    def encode(self, targets: Targets) -> Floats:
        """Return the targets as a matrix: one column of amounts, or one a class."""
        raise NotImplementedError

    def errors(self, truth: Targets, predicted: Targets) -> Floats:
        """Return how far each answer is off."""
        raise NotImplementedError

    def link(self, scores: Floats) -> Floats:
        """Return what the scores predict, in the columns of `encode`."""
        raise NotImplementedError

    def unlink(self, expected: Floats) -> Floats:
        """Return the scores that `link` turns into these."""
        raise NotImplementedError

    def decide(self, expected: Floats, threshold: float | None = None) -> Targets:
        """Return each row's answer, from the result of `link`."""
        raise NotImplementedError

    def overruled(self, answers: Targets, proba: Floats) -> Bools:
        """Mark the answers that are not the likeliest."""
        raise NotImplementedError

    def likelihoods(self, truth: Targets, proba: Floats) -> Floats:
        """Return the probability of the truth, with a column for each of a row's decisions."""
        raise NotImplementedError

    def brier(self, truth: Targets, proba: Floats) -> Floats:
        """Return each row's Brier score."""
        raise NotImplementedError

    def claims(self, truth: Targets, proba: Floats) -> tuple[Floats, Bools]:
        """Return the probabilities that a calibration chart checks, and whether each came true."""
        raise NotImplementedError

    def is_skewed(self, targets: Targets) -> bool:
        """Return whether they are amounts that are never negative, with a long upper tail."""
        return False

    def explained(self, answers: Targets, proba: Floats | None) -> Ints:
        """Return the column of `link` that each row's explanation is of."""
        return np.full(len(answers), self.positive or 0)

    def codes(self, targets: Targets) -> Targets:
        """Return one number for each row, which is the same for the same answer."""
        return targets

    def holds(self, targets: Targets, label: int) -> Bools:
        """Mark the rows that have this class or tag."""
        return targets == label

    def logits(self, scores: Floats) -> Floats:
        """Return scores with one for every class along the last axis."""
        return scores

    def scores_of(self, logits: Floats) -> Floats:
        """Return a predictor's scores, from one for every class along the last axis."""
        return logits

    def labels(self, targets: Targets) -> pl.Series:
        """Return targets as the user writes them."""
        return pl.Series(targets)

    def class_rows(self, targets: Targets) -> Ints:
        return np.zeros(0, dtype=np.int64)


class Regression(Task):
    """An amount."""

    name = "regression"
    loss = "mse"
    squared_loss = "mse"

    def default_metric(self, *, ranked: bool = False, paired: bool = False) -> str:
        return "rmse"

    def strata(self, targets: Targets) -> Ints:
        bands = min(_MOST_BANDS, max(1, len(targets) // _ROWS_IN_A_BAND))
        return np.argsort(np.argsort(targets, kind="stable")) * bands // len(targets)

    def encode(self, targets: Targets) -> Floats:
        return targets[:, None].astype(np.float64)

    def errors(self, truth: Targets, predicted: Targets) -> Floats:
        return np.abs(truth - predicted)

    def link(self, scores: Floats) -> Floats:
        return scores

    def unlink(self, expected: Floats) -> Floats:
        return expected

    def decide(self, expected: Floats, threshold: float | None = None) -> Targets:
        return expected[:, 0]

    def is_skewed(self, targets: Targets) -> bool:
        if targets.min() < 0 or not targets.any():
            return False
        deviations = targets / targets.mean() - 1
        return bool((deviations**3).mean() > _SKEWED * deviations.std() ** 3)


class Classification(Task):
    """One of some classes."""

    loss, squared_loss = "log_loss", "brier"
    is_exclusive = True

    def default_metric(self, *, ranked: bool = False, paired: bool = False) -> str:
        # Accuracy has an exact paired test, McNemar's.
        return "roc_auc" if ranked else "accuracy" if paired else "macro_f1"

    def strata(self, targets: Targets) -> Ints:
        return targets

    def encode(self, targets: Targets) -> Floats:
        return (targets[:, None] == np.arange(len(self.classes))).astype(np.float64)

    def errors(self, truth: Targets, predicted: Targets) -> Floats:
        return (truth != predicted).astype(np.float64)

    def labels(self, targets: Targets) -> pl.Series:
        if all(_WHOLE_NUMBER.fullmatch(label) for label in self.classes):
            return pl.Series(np.array([*map(int, self.classes)], dtype=np.int64)[targets])
        return pl.Series(np.array(self.classes, dtype=object)[targets].tolist(), dtype=pl.String)

    def link(self, scores: Floats) -> Floats:
        logits = self.logits(scores)
        odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
        return odds / odds.sum(axis=-1, keepdims=True)

    def unlink(self, expected: Floats) -> Floats:
        return self.scores_of(np.log(expected.clip(min=_LEAST_CHANCE)))

    def decide(self, expected: Floats, threshold: float | None = None) -> Targets:
        return expected.argmax(axis=1)

    def overruled(self, answers: Targets, proba: Floats) -> Bools:
        return self.likelihoods(answers, proba)[:, 0] < proba.max(axis=1)

    def likelihoods(self, truth: Targets, proba: Floats) -> Floats:
        return proba[np.arange(len(truth)), truth][:, None]

    def class_rows(self, targets: Targets) -> Ints:
        return np.bincount(targets, minlength=len(self.classes))


class Binary(Classification):
    """One of two classes. The one score is the second's log-odds."""

    name = "binary"
    takes_threshold = True
    positive: int

    def logits(self, scores: Floats) -> Floats:
        return np.concatenate([np.zeros_like(scores), scores], axis=-1)

    def link(self, scores: Floats) -> Floats:
        # The same arithmetic, without reducing along an axis of two, which is slow.
        top = np.maximum(scores, 0)
        first, second = np.exp(-top), np.exp(scores - top)
        return np.concatenate([first, second], axis=-1) / (first + second)

    def scores_of(self, logits: Floats) -> Floats:
        return np.diff(logits)

    def decide(self, expected: Floats, threshold: float | None = None) -> Targets:
        if threshold is None:
            return super().decide(expected)
        return np.where(expected[:, self.positive] >= threshold, self.positive, 1 - self.positive)

    def brier(self, truth: Targets, proba: Floats) -> Floats:
        """By convention, only the positive class's square counts."""
        return (proba[:, self.positive] - (truth == self.positive)) ** 2

    def claims(self, truth: Targets, proba: Floats) -> tuple[Floats, Bools]:
        return proba[:, self.positive], truth == self.positive


YES_OR_NO = Binary(("0", "1"), 1)


class Multiclass(Classification):
    """One of several classes, with a score for each."""

    name = "multiclass"

    @property
    def outputs(self) -> int:
        return len(self.classes)

    def explained(self, answers: Targets, proba: Floats | None) -> Ints:
        return answers

    def brier(self, truth: Targets, proba: Floats) -> Floats:
        right = self.likelihoods(truth, proba)[:, 0]
        return (proba**2).sum(axis=1) - right**2 + (1 - right) ** 2

    def claims(self, truth: Targets, proba: Floats) -> tuple[Floats, Bools]:
        return proba.max(axis=1), truth == proba.argmax(axis=1)


@dataclass(frozen=True, eq=False)
class Multilabel(Task):
    """Any number of tags, which are its `classes`. Each score is one tag's log-odds."""

    name = "multilabel"
    loss = "log_loss"
    squared_loss = "brier"
    takes_threshold = True

    separator: str = ","

    @property
    def outputs(self) -> int:
        return len(self.classes)

    def default_metric(self, *, ranked: bool = False, paired: bool = False) -> str:
        return "roc_auc" if ranked else "micro_f1"

    def strata(self, targets: Targets) -> Ints:
        """Return each row's rarest tag, or one past the last if it has none."""
        order = np.r_[np.argsort(self.class_rows(targets), kind="stable"), self.outputs]
        return order[np.c_[targets, np.ones(len(targets), bool)][:, order].argmax(axis=1)]

    def encode(self, targets: Targets) -> Floats:
        return targets.astype(np.float64)

    def errors(self, truth: Targets, predicted: Targets) -> Floats:
        return (truth != predicted).any(axis=1).astype(np.float64)

    def link(self, scores: Floats) -> Floats:
        return np.exp(-np.logaddexp(0, -scores))

    def unlink(self, expected: Floats) -> Floats:
        return np.log(expected.clip(min=_LEAST_CHANCE) / (1 - expected).clip(min=_LEAST_CHANCE))

    def decide(self, expected: Floats, threshold: float | None = None) -> Targets:
        return expected >= (0.5 if threshold is None else threshold)

    def overruled(self, answers: Targets, proba: Floats) -> Bools:
        return self.errors(self.decide(proba), answers) > 0

    def likelihoods(self, truth: Targets, proba: Floats) -> Floats:
        return np.where(truth, proba, 1 - proba)

    def brier(self, truth: Targets, proba: Floats) -> Floats:
        return ((proba - truth) ** 2).mean(axis=1)

    def claims(self, truth: Targets, proba: Floats) -> tuple[Floats, Bools]:
        return proba, truth

    def explained(self, answers: Targets, proba: Floats | None) -> Ints:
        assert proba is not None
        return (proba + answers).argmax(axis=1)

    def codes(self, targets: Targets) -> Targets:
        packed = np.ascontiguousarray(np.packbits(targets, axis=1))
        return np.unique(packed.view(f"V{packed.shape[1]}")[:, 0], return_inverse=True)[1]

    def holds(self, targets: Targets, label: int) -> Bools:
        return targets[:, label]

    def labels(self, targets: Targets) -> pl.Series:
        codes = self.codes(targets)
        tags = np.array(self.classes, dtype=object)
        firsts = targets[np.unique(codes, return_index=True)[1]]
        return pl.Series([self.separator.join(tags[first]) for first in firsts], dtype=pl.String)[
            codes
        ]

    def class_rows(self, targets: Targets) -> Ints:
        return targets.sum(axis=0)


class Unsupervised(Task):
    """Nothing: the rows are only to be split, or made into features."""

    is_supervised = False

    def strata(self, targets: Targets) -> Ints:
        return np.zeros(len(targets), dtype=np.int64)


def task_of(
    classes: tuple[str, ...], positive: int | None = None, scale: Floats | None = None
) -> Task:
    """Return the task of a target with these classes. An amount has none."""
    if not classes:
        return Regression()
    return Multiclass(classes, scale=scale) if positive is None else Binary(classes, positive)
