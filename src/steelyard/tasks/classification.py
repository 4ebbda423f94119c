"""What two classes and several have in common."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl

from steelyard.core.arrays import Bools, Floats, Targets
from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, quoted
from steelyard.core.recipe import BlankMeaning
from steelyard.core.tasks import Classification
from steelyard.evaluation.baseline import Guesses, label_guesses
from steelyard.evaluation.results import NO_CLASS
from steelyard.metrics import losses
from steelyard.metrics.inputs.arraylike import refuse_unknown
from steelyard.metrics.predictions import Predictions, Sample
from steelyard.metrics.table import METRICS
from steelyard.schema.columns import ColumnReader
from steelyard.schema.labels import match_labels, numbered
from steelyard.schema.target import Target
from steelyard.tasks.behaviour import FEWEST_CLASS_ROWS, LABEL_MORE, Behaviour, LabelDoubt
from steelyard.tasks.label_noise import likely_slips
from steelyard.tasks.reading.labels import read_labels

_FEWEST_TO_SUSPECT = 10  # a class of fewer rows is hard to learn, so its misses are no slips
_BETWEEN_CLASSES = " | "


class ClassificationBehaviour(Behaviour[Classification]):
    def require_learnable(self, target: Target) -> None:
        if (target.class_rows >= FEWEST_CLASS_ROWS).sum() < 2:
            name = quoted(target.name)
            problem = Phrase(
                f"Column {name} needs two classes with at least {FEWEST_CLASS_ROWS} rows each.",
                f"{name} 列至少要有两个类别各达到 {FEWEST_CLASS_ROWS} 行。",
            )
            raise InputError(problem, LABEL_MORE)

    def read_test_file(self, reader: ColumnReader, name: str, blank: BlankMeaning | None) -> Target:
        test = read_labels(reader, name, self.task.name)
        truth = np.array(match_labels(test.task.classes, self.task.classes))[test.values]
        label = test.task.classes[test.values[truth.argmin()]]
        place = reader.table.place(test.name, test.rows)
        refuse_unknown(place, truth < 0, label, list(self.task.classes))
        return Target(name, self.task, test.rows, truth)

    def read_again(
        self, reader: ColumnReader, like: Target, blank: BlankMeaning | None
    ) -> tuple[Targets, Bools]:
        places, is_known = self.read_answers(reader, like.name)
        # A class that has been corrected away was a slip of the pen.
        is_filled = numbered(reader.table.column(like.name))[1] >= 0
        return np.where(is_known, places, like.values), is_filled

    def read_answers(self, reader: ColumnReader, name: str) -> tuple[Targets, Bools]:
        labels, codes = numbered(reader.cells(name))
        places = np.array([*match_labels(labels, self.task.classes), -1])[codes]
        return places, places >= 0

    def prediction_sets(self, is_possible: Bools, proba: Floats) -> pl.Series:
        """The likeliest comes first."""
        rows, classes = np.nonzero(is_possible)
        order = np.lexsort([-proba[is_possible], rows])
        labels = pl.Series(self.task.classes).gather(classes[order])
        pairs = pl.DataFrame({"row": rows[order], "label": labels})
        joined = pl.col("label").str.join(_BETWEEN_CLASSES)
        return pairs.group_by("row", maintain_order=True).agg(joined)["label"]

    def acquisition_scores(self, proba: Floats) -> Floats:
        """Margin sampling, as the ratio of the two likeliest classes."""
        second, first = np.sort(proba, axis=1)[:, -2:].T
        return second / first

    def label_doubt(
        self, rows: Predictions, members: Iterable[Predictions], training: Target
    ) -> LabelDoubt:
        suggested = _evened(rows).argmax(axis=1)
        doubt = 1 - np.max([*map(_plausibility, members)], axis=0)
        return LabelDoubt(suggested, doubt, (rows.truth != suggested) & _slipped_labels(rows))

    def _guesses(self, rows: Sample, training: Sample) -> Guesses:
        return label_guesses(rows.collapsed, training.collapsed)

    def skill(self, rows: Predictions) -> float:
        """Balanced accuracy beyond chance."""
        chance = 1 / max(int(np.count_nonzero(rows.confusion.actual)), 2)
        return (METRICS["balanced_accuracy"].measure(rows) - chance) / (1 - chance)

    def mistake_sizes(self, wrong: Predictions) -> Floats:
        if not wrong.is_ranked:
            return losses.absolute_error(wrong)
        rows = np.arange(len(wrong))
        scores = wrong.class_scores
        return scores[rows, wrong.answers.clip(max=wrong.classes - 1)] - scores[rows, wrong.truth]

    def shown(self, answer: Any) -> str:
        return [*self.task.classes, NO_CLASS][answer]


def _slipped_labels(rows: Predictions) -> Bools:
    is_slip = rows.class_rows[rows.truth] >= _FEWEST_TO_SUSPECT
    if len(proba := rows.probabilities[is_slip]):
        shares = np.broadcast_to(rows.class_rows / len(rows), proba.shape)
        is_slip[is_slip] = likely_slips(rows.truth[is_slip], proba, shares)
    return is_slip


def _evened(rows: Predictions) -> Floats:
    """Return the probabilities, with each divided by the root of its class's share.

    Mistaken labels that fall evenly on the classes call for no correction, and those that fall by
    the classes' shares call for dividing by the share. The root lies half way.
    """
    evened = rows.probabilities / np.sqrt(np.maximum(rows.class_rows, 1))
    return evened / evened.sum(axis=1, keepdims=True)


def _plausibility(rows: Predictions) -> Floats:
    """Return the label's share of the probabilities' roots, which one strong class sways less."""
    roots = np.sqrt(_evened(rows))
    return roots[np.arange(len(rows)), rows.truth] / roots.sum(axis=1)
