"""Everything that decides a prediction."""

from collections.abc import Mapping
from functools import cached_property, partial
from typing import Annotated, Literal, cast

import numpy as np
import polars as pl
from msgspec import Meta, field

from steelyard.core.arrays import Ints
from steelyard.core.recipe import Column, Part
from steelyard.core.values import TaskName
from steelyard.features.categories import OneHot, TargetEncoding
from steelyard.features.embeddings import Encoded
from steelyard.features.numbers import PeriodParts
from steelyard.features.pairs import Aligned
from steelyard.features.prepared import Prepared, TextPairs, Texts, prepare, with_masks
from steelyard.language.encoders.bert import Bert
from steelyard.language.encoders.embedding import embed
from steelyard.language.encoders.loading import Encoder
from steelyard.learners.predictors import FineTuned
from steelyard.model.background import Background, background_from_sketches
from steelyard.model.out_of_fold import OutOfFold
from steelyard.model.pipeline import Pipeline
from steelyard.model.profile import Profile
from steelyard.model.ranges import Ranges
from steelyard.model.seen import Recognized, Seen
from steelyard.schema.columns import ColumnReader
from steelyard.schema.inputs import read_by_schema
from steelyard.tasks.catalog import AnyDecision
from steelyard.tasks.output import ModelOutput


class ModelCore(Part, frozen=True, eq=False, dict=True):
    """What a model file holds, and the arithmetic from typed columns to answers."""

    target: str
    columns: tuple[Column, ...]
    pipelines: Annotated[tuple[Pipeline, ...], Meta(min_length=1)]  # their scores are added
    decision: AnyDecision
    profiles: tuple[Profile, ...] = ()
    tokenizer: Literal["rjieba-1"] = "rjieba-1"
    # Each once, under the key that its steps give.
    encoders: dict[str, Encoder] = field(default_factory=dict)
    # A model of format 1 has none of these.
    background: Background | None = None
    ranges: Ranges | None = None
    seen: Seen | None = None
    out_of_fold: OutOfFold | None = None  # of classes or tags, from format 3 on
    # Of the target, and only for showing.
    multiple: Annotated[str, Meta(pattern="^[%万亿]$")] | None = None

    def __post_init__(self) -> None:
        kinds = {column.name: column.kind for column in self.columns}
        if any(column.optional and column.kind != "category" for column in self.columns):
            raise ValueError("only a category can be optional")
        if any(kinds.get(profile.column, "date") in ("date", "pair") for profile in self.profiles):
            raise ValueError("a profile suits none of the columns")
        spread = self.ranges and self.ranges.spread
        if self.ranges and bool(spread) == bool(self.classes):
            raise ValueError("the ranges do not suit the task")
        of_ranges = [*filter(None, (spread.trees, spread.beyond))] if spread else []
        texts = {column.name for column in self.columns if column.has_texts}
        if any(texts & pipeline.features.columns for pipeline in of_ranges):
            raise ValueError("the ranges cannot read a text")
        for pipeline in (*self.pipelines, *of_ranges):
            if any(kinds.get(step.column) != step.reads for step in pipeline.features.steps):
                raise ValueError("the steps do not suit the schema's columns")
            if any(len(p.bias) != self.decision.task.outputs for _, p in pipeline.predictors):
                raise ValueError("a predictor and the classes differ in number")
        for step in self._encoded:
            if step.encoder not in self.encoders or not step.suits(self.encoders[step.encoder]):
                raise ValueError("a step does not suit its encoder")
        if self.out_of_fold and len(self.out_of_fold.answered) != len(self.classes):
            raise ValueError("the out-of-fold rows do not suit the classes")
        if self.background and not self.background.suits(
            self.read_columns, self.decision.task.outputs
        ):
            raise ValueError("the background rows do not suit the columns")

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def inputs(self) -> list[str]:
        """The columns that a table to predict must have."""
        return list(dict.fromkeys(name for column in self.required for name in column.sources))

    @property
    def required(self) -> list[Column]:
        return [column for column in self.columns if not column.optional]

    @property
    def pairs(self) -> list[Column]:
        return [column for column in self.columns if column.of]

    @property
    def read_columns(self) -> list[Column]:
        """The inputs that some pipeline reads."""
        read = {name for pipeline in self.pipelines for name in pipeline.features.columns}
        return [column for column in self.columns if column.name in read]

    @cached_property
    def typical_rows(self) -> Background:
        steps = [step for pipeline in self.pipelines for step in pipeline.features.steps]
        return self.background or background_from_sketches(
            self.read_columns, self.profiles, steps, self.known_labels
        )

    @property
    def task(self) -> TaskName:
        return self.decision.task.name

    @property
    def classes(self) -> tuple[str, ...]:
        return self.decision.task.classes

    @property
    def all_encoders(self) -> list[Encoder]:
        """Those that its steps read, and then any that were fine-tuned."""
        predictors = (
            predictor for pipeline in self.pipelines for _, predictor in pipeline.predictors
        )
        tuned = [predictor.encoder for predictor in predictors if isinstance(predictor, FineTuned)]
        return [*self.encoders.values(), *tuned]

    @property
    def pretrained(self) -> list[Bert]:
        """The encoders whose weights it holds."""
        return [encoder for encoder in self.all_encoders if isinstance(encoder, Bert)]

    @property
    def work(self) -> float:
        """About the nanoseconds that one core takes to predict a row from its typed cells."""
        tokens = {(step.column, step.encoder): step.tokens for step in self._encoded}
        encoding = sum(n * self.encoders[key].work_a_token for (_, key), n in tokens.items())
        return encoding + self.work_once_encoded

    @property
    def work_once_encoded(self) -> float:
        steps = (step for pipeline in self.pipelines for step in pipeline.features.steps)
        predictors = (
            predictor for pipeline in self.pipelines for _, predictor in pipeline.predictors
        )
        return sum(step.work for step in steps) + sum(predictor.work for predictor in predictors)

    @property
    def _encoded(self) -> list[Encoded | Aligned]:
        return [step for pipeline in self.pipelines for step in pipeline.features.encoded]

    @property
    def known_labels(self) -> dict[str, tuple[str, ...]]:
        """The labels that training met, for each category column that a pipeline reads."""
        steps = (step for pipeline in self.pipelines for step in pipeline.features.steps)
        return {s.column: s.known for s in steps if isinstance(s, OneHot | TargetEncoding)}

    @cached_property
    def periods(self) -> set[str]:
        """The category columns that are read as months, quarters or weeks."""
        steps = (step for pipeline in self.pipelines for step in pipeline.features.steps)
        return {step.column for step in steps if isinstance(step, PeriodParts)}

    def recognized(self, prepared: Mapping[str, Prepared], rows: Ints) -> dict[str, int]:
        """Count the rows of known subjects, under the optional column that names them."""
        optional = [column.name for column in self.columns if column.optional]
        return {
            name: int(pipeline.scores(pipeline.features.apply(prepared, rows)).any(axis=1).sum())
            for name in optional
            for pipeline in self.pipelines
            if name in pipeline.features.firsts
        }

    def read(self, reader: ColumnReader) -> dict[str, pl.Series]:
        return read_by_schema(reader, self.columns, self.known_labels)

    def trained_on(self, reader: ColumnReader) -> Recognized | None:
        """Mark a table's rows that it was trained on, if it has a record of them."""
        if self.seen is None:
            return None
        quiet = ColumnReader(reader.table, reader.options)
        values = self.read(quiet)
        ids = self.seen.ids if all(reader.table.has(id_.name) for id_ in self.seen.ids) else ()
        inputs = [values[column.name] for column in self.required]
        return self.seen.among(inputs, [*map(quiet.read, ids)])

    def run_on(self, reader: ColumnReader) -> ModelOutput:
        """Read a table's columns as the training file's were, and predict its rows."""
        return self.run(self.read(reader), jobs=None).require_finite(reader.table)

    def run(self, values: Mapping[str, pl.Series], jobs: int | None = 1) -> ModelOutput:
        """Predict new rows from their typed columns."""
        prepared = prepare(self.columns, values)
        rows = np.arange(len(values[self.required[0].name]))
        with np.errstate(all="ignore"):  # an overflow is refused afterwards, by its row
            return self.apply(prepared, rows, jobs)

    def apply(
        self, prepared: Mapping[str, Prepared], rows: Ints, jobs: int | None = 1
    ) -> ModelOutput:
        """Predict some rows of prepared columns. The test and `run` both come through here.

        `jobs` is the threads that encode texts.
        """
        encoded = self.with_encoders(prepared, jobs)
        scores = [
            pipeline.scores(pipeline.features.apply(encoded, rows)) for pipeline in self.pipelines
        ]
        return self.decision.apply(np.sum(scores, axis=0))

    def with_encoders(
        self, prepared: Mapping[str, Prepared], jobs: int | None = 1
    ) -> dict[str, Prepared]:
        """Return the columns with this model's masks and encoders."""
        prepared = with_masks(self.columns, prepared)
        embedder = partial(embed, workers=jobs)
        for step in self._encoded:
            texts = cast("Texts | TextPairs", prepared[step.column])
            texts.add_encoder(step.encoder, self.encoders[step.encoder], embedder)
        return prepared
