"""Tags: each is a yes or no of its own, with its own shift and threshold."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
import polars as pl
from msgspec import Meta, structs

from steelyard.core.arrays import Bools, Floats, Targets
from steelyard.core.display import figure
from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, quoted
from steelyard.core.recipe import BlankMeaning, Codes
from steelyard.core.tasks import YES_OR_NO, Multilabel
from steelyard.evaluation.baseline import Guesses
from steelyard.evaluation.tags import tag_guesses
from steelyard.metrics.families import Metric
from steelyard.metrics.labels import class_recall
from steelyard.metrics.predictions import Predictions, Sample
from steelyard.metrics.table import METRICS
from steelyard.metrics.weighting import mean_where_defined, ratio
from steelyard.schema.columns import ColumnReader
from steelyard.schema.target import Target
from steelyard.tasks.behaviour import FEWEST_CLASS_ROWS, LABEL_MORE, Behaviour, LabelDoubt
from steelyard.tasks.calibration import is_learned
from steelyard.tasks.decision import Decision, Threshold, TunedValues, require_distinct
from steelyard.tasks.label_noise import likely_slips
from steelyard.tasks.output import ModelOutput
from steelyard.tasks.reading.blank_tags import tagged_rows
from steelyard.tasks.reading.labels import require_values
from steelyard.tasks.reading.tags import NO_TAG, TagLists, read_tags
from steelyard.tasks.thresholds import best_threshold

_SHIFT_VARIANCE = 0.5  # before any row is seen, in squared log-odds
_NEWTON_STEPS = 5
_BEST_AT_A_HALF = ("hamming_loss", "exact_match")
_MOST_CELLS = 1_000_000  # that one threshold is found from


class MultilabelDecision(Decision, frozen=True, tag="multilabel"):
    classes: tuple[str, ...]
    separator: Annotated[str, Meta(min_length=1)]
    shifts: tuple[float, ...]
    thresholds: tuple[Threshold, ...]
    always_one: bool = False  # whether a row that reaches no threshold gets its likeliest tag

    def __post_init__(self) -> None:
        require_distinct(self.classes, 2)
        if not len(self.shifts) == len(self.thresholds) == len(self.classes):
            raise ValueError("each tag needs a shift and a threshold")

    @property
    def task(self) -> Multilabel:
        return Multilabel(self.classes, separator=self.separator)

    @property
    def tuning(self) -> TunedValues:
        return TunedValues(tag_thresholds=list(self.thresholds))

    def calibrate(self, scores: Floats) -> Floats:
        return scores * self.scale + np.add(self.shift, self.shifts)

    def apply(self, scores: Floats) -> ModelOutput:
        proba = self.expected(self.calibrate(scores))
        tags = proba >= self.thresholds
        if self.always_one:
            tags[np.arange(len(tags)), proba.argmax(axis=1)] |= ~tags.any(axis=1)
        return ModelOutput(self.task, tags, proba)

    def tuned(self, target: Target, scores: Floats, metric: Metric, seed: int) -> Decision:
        shifts = _shifts(target, self.calibrate(scores))
        shifted = structs.replace(self, shifts=tuple(shifts.tolist()))
        thresholds = _thresholds(target, shifted.expected(shifted.calibrate(scores)), metric)
        always = metric.name != "hamming_loss" and bool(target.values.any(axis=1).all())
        return structs.replace(shifted, thresholds=tuple(thresholds), always_one=always)

    def why_overruled(self, threshold: float | None) -> Phrase:
        if threshold is not None:
            at = figure(threshold)
            return Phrase(
                f"A tag is given from a probability of {at} up, as was asked for.",
                f"按要求，标签的概率达到 {at} 就给出。",
            )
        text = Phrase(
            "A tag is given although its probability is under a half, or withheld although it is "
            "over, since that threshold scored best on the training folds.",
            "有标签的概率不到一半却被给出，或超过一半却未给出，因为这样的阈值在训练折上得分最高。",
        )
        one = Phrase(
            "Every row gets a tag, as every training row had one.",
            "每个训练行都有标签，因此每一行至少给出一个。",
        )
        return text + one if self.always_one else text


class MultilabelBehaviour(Behaviour[Multilabel]):
    def require_learnable(self, target: Target) -> None:
        if not (target.class_rows >= FEWEST_CLASS_ROWS).any():
            name = quoted(target.name)
            problem = Phrase(
                f"Column {name} needs a tag with at least {FEWEST_CLASS_ROWS} rows.",
                f"{name} 列至少要有一个标签达到 {FEWEST_CLASS_ROWS} 行。",
            )
            raise InputError(problem, LABEL_MORE)

    def _lists(self, cells: pl.Series) -> TagLists:
        return read_tags(cells, self.task.separator, self.task.classes).among(self.task.classes)

    def with_test_file(
        self, target: Target, training: ColumnReader, test: ColumnReader, codes: Codes
    ) -> Target:
        """Add the tags that only the test file has. Missing them counts against the model."""
        task = self._lists(test.cells(test.table.find(target.name))).task
        added = task.outputs - self.task.outputs
        return replace(target, task=task, values=np.pad(target.values, ((0, 0), (0, added))))

    def read_test_file(self, reader: ColumnReader, name: str, blank: BlankMeaning | None) -> Target:
        column = reader.table.find(name)
        test = tagged_rows(reader, column, self._lists(reader.cells(column)), blank)
        require_values(column, test.rows)
        return Target(name, self.task, test.rows, test.values)

    def read_again(
        self, reader: ColumnReader, like: Target, blank: BlankMeaning | None
    ) -> tuple[Targets, Bools]:
        tags, is_filled = self.read_answers(reader, like.name)
        return tags, is_filled | (blank == "no-tag")

    def read_answers(self, reader: ColumnReader, name: str) -> tuple[Targets, Bools]:
        lists = self._lists(reader.cells(name))
        known, others = np.split(lists.tags, [self.task.outputs], axis=1)
        return known, ~lists.is_blank & ~others.any(axis=1)

    def cells(self, answers: Targets) -> pl.Series:
        return self.task.labels(answers).replace("", NO_TAG)  # an empty cell would change nothing

    def plain_decision(self, training: Target) -> Decision:
        task = self.task
        shifts, thresholds = (0.0,) * task.outputs, (0.5,) * task.outputs
        return MultilabelDecision(task.classes, task.separator, shifts, thresholds)

    def _as_classes(self, target: Target, scores: Floats) -> tuple[Target, Floats]:
        """Make each tag of each row a row of two classes."""
        rows = np.arange(len(target.rows)).repeat(self.task.outputs)
        weights = None if target.weights is None else target.weights[rows]
        pairs = Target(target.name, YES_OR_NO, rows, target.values.ravel() * 1, weights=weights)
        return pairs, scores.reshape(*scores.shape[:-2], -1, 1)

    def prediction_sets(self, is_possible: Bools, proba: Floats) -> pl.Series:
        return self.task.labels(is_possible)

    def acquisition_scores(self, proba: Floats) -> Floats:
        """Uncertainty sampling, by the tag that is nearest to a half."""
        return np.minimum(proba, 1 - proba).max(axis=1)

    def label_doubt(
        self, rows: Predictions, members: Iterable[Predictions], training: Target
    ) -> LabelDoubt:
        is_disputed = (rows.truth != rows.answers) & _slipped_tags(rows)
        doubt = ((1 - np.max([*map(_tag_plausibility, members)], axis=0)) * is_disputed).max(axis=1)
        return LabelDoubt(rows.truth ^ is_disputed, doubt, is_disputed.any(axis=1))

    def _guesses(self, rows: Sample, training: Sample) -> Guesses:
        return {**tag_guesses(rows.collapsed, training.collapsed)}

    def skill(self, rows: Predictions) -> float:
        """The tags' mean Youden's index, which is what two classes have."""
        sums = rows.confusion
        assert sums.rows is not None
        false_alarms = ratio(sums.predicted - sums.correct, sums.rows - sums.actual)
        return float(np.nan_to_num(mean_where_defined(class_recall(sums) - false_alarms)))

    def mistake_sizes(self, wrong: Predictions) -> Floats:
        claimed = wrong.answers * 1.0 if wrong.proba is None else wrong.proba
        return (np.abs(claimed - wrong.truth) * (wrong.answers != wrong.truth)).sum(axis=1)

    def shown(self, answer: Any) -> str:
        return self.task.labels(answer[None])[0]


def _shifts(target: Target, logits: Floats) -> Floats:
    """Find each tag's likeliest shift by Newton's method, from the folds that had the tag."""
    weights = target.relative_weights
    counts = is_learned(logits) * (1.0 if weights is None else weights[:, None])
    shifts = np.zeros(logits.shape[1])
    for _ in range(_NEWTON_STEPS):
        proba = target.task.link(logits + shifts)
        slope = (counts * (target.values - proba)).sum(axis=0) - shifts / _SHIFT_VARIANCE
        curvature = (counts * proba * (1 - proba)).sum(axis=0) + 1 / _SHIFT_VARIANCE
        shifts += np.clip(slope / curvature, -1, 1)
    return shifts


def _thresholds(target: Target, proba: Floats, metric: Metric) -> list[float]:
    """One threshold for all the tags is best for micro F1, and one for each for macro F1."""
    tags = target.values
    weights = target.relative_weights
    f1 = METRICS["f1"]
    count = tags.shape[1]
    if metric.name in _BEST_AT_A_HALF:
        return [0.5] * count
    if metric.name.startswith("macro"):
        return [
            best_threshold(has_tag, chances, f1, weights) if has_tag.any() else 0.5
            for has_tag, chances in zip(tags.T, proba.T, strict=True)
        ]
    some = slice(None, None, tags.size // _MOST_CELLS + 1)
    cell_weights = None if weights is None else weights[some].repeat(count)
    return [best_threshold(tags[some].ravel(), proba[some].ravel(), f1, cell_weights)] * count


def _slipped_tags(rows: Predictions) -> Bools:
    """Take each tag of each row for a label of two classes."""
    shares = np.broadcast_to(rows.class_rows / len(rows), rows.truth.shape)
    proba, shares = (
        np.column_stack([1 - p.ravel(), p.ravel()]) for p in (rows.probabilities, shares)
    )
    return likely_slips(rows.truth.ravel() * 1, proba, shares).reshape(rows.truth.shape)


def _tag_plausibility(rows: Predictions) -> Floats:
    """Return the probability of each tag's mark, with each side divided by its rows' root."""
    yes = rows.probabilities / np.sqrt(np.maximum(rows.class_rows, 1))
    no = (1 - rows.probabilities) / np.sqrt(np.maximum(len(rows) - rows.class_rows, 1))
    return np.where(rows.truth, yes, no) / (yes + no)
