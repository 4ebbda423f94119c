"""The model: everything that decides a prediction."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Literal, Unpack

import numpy as np
import polars as pl
from msgspec import Meta

from steelyard.core.arrays import Floats, Ints, Matrix, Targets
from steelyard.core.keywords import ReadOptions, public
from steelyard.core.messages import Phrase, listed, quoted
from steelyard.core.recipe import Column, Part
from steelyard.core.values import TaskName
from steelyard.features.categories import OneHot, TargetMeans, unseen_labels
from steelyard.features.pipeline import Features
from steelyard.features.prepared import Categories, Prepared, prepare
from steelyard.io.reader import Data, read_table
from steelyard.io.table import Table, free_names
from steelyard.learners.predictors import Predictor
from steelyard.metrics.checks import Place
from steelyard.model.decision import Decision
from steelyard.model.drift import DriftReport
from steelyard.model.profile import Profile, binned
from steelyard.schema.columns import ColumnReader
from steelyard.schema.inputs import read_by_schema

_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,14}")


class Pipeline(Part, frozen=True, eq=False):
    """Features, and the weighted predictors that read them: one, or several of a blend."""

    features: Features
    predictors: Annotated[tuple[tuple[float, Predictor], ...], Meta(min_length=1)]

    def __post_init__(self) -> None:
        if any(predictor.width != self.features.width for _, predictor in self.predictors):
            raise ValueError("a predictor and its steps differ in width")

    def scores(self, matrix: Matrix) -> Floats:
        return np.sum([weight * each.apply(matrix) for weight, each in self.predictors], axis=0)


class Model(Part, frozen=True, eq=False):
    target: str
    columns: tuple[Column, ...]
    pipelines: Annotated[tuple[Pipeline, ...], Meta(min_length=1)]
    decision: Decision
    profiles: tuple[Profile, ...] = ()
    tokenizer: Literal["rjieba-1"] = "rjieba-1"

    def __post_init__(self) -> None:
        kinds = {column.name: column.kind for column in self.columns}
        if any(kinds.get(each.column, "date") == "date" for each in self.profiles):
            raise ValueError("a profile suits none of the columns")
        for pipeline in self.pipelines:
            if {(step.column, step.reads) for step in pipeline.features.steps} != kinds.items():
                raise ValueError("the steps do not suit the schema's columns")
            if any(len(each.bias) != self.decision.outputs for _, each in pipeline.predictors):
                raise ValueError("a predictor and the classes differ in number")

    def __repr__(self) -> str:
        return f"<Steelyard {self.task} model of {quoted(self.target)} from {listed(self.inputs)}>"

    @property
    def inputs(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def task(self) -> TaskName:
        return self.decision.task

    @property
    def classes(self) -> tuple[str, ...]:
        return self.decision.classes

    @public
    def predict(
        self,
        data: Data,
        **reading: Unpack[ReadOptions],
    ) -> pl.DataFrame:
        """The input's columns, then `prediction`, then `proba_<class>` for each class."""
        table = read_table(data, reading, expected=self.inputs)
        values = read_by_schema(ColumnReader(table, reading), self.columns)
        return table.cells.hstack(self.columns_for(table, *self.answer(values)[:2]))

    def answer(self, values: Mapping[str, pl.Series]) -> tuple[Targets, Floats | None, DriftReport]:
        """For columns that were read by the schema."""
        prepared, rows = prepare(self.columns, values), np.arange(len(values[self.inputs[0]]))
        with np.errstate(all="ignore"):  # an overflow is refused below, by its row
            surprises = DriftReport(self._unseen(prepared), binned(self.profiles, prepared, rows))
            return *self.apply(prepared, rows), surprises

    def columns_for(
        self, table: Table, predicted: Targets, proba: Floats | None
    ) -> list[pl.Series]:
        Place(table.source.name, table.row_numbers).refuse(
            ~np.isfinite(predicted if proba is None else proba.sum(axis=1)),
            Phrase("overflows the model's arithmetic", "使模型的计算溢出"),
            Phrase(
                "Check its numbers, and that the model file is as fit wrote it.",
                "请检查该行的数字，并确认模型文件未被改动。",
            ),
        )
        return self.answer_columns(predicted, proba, beside=table.cells.columns)

    def apply(self, prepared: Mapping[str, Prepared], rows: Ints) -> tuple[Targets, Floats | None]:
        scores = [each.scores(each.features.apply(prepared, rows)) for each in self.pipelines]
        return self.decision.apply(np.sum(scores, axis=0))

    def labels(self, values: Targets) -> pl.Series:
        """Class numbers as the user's labels; whole numbers if that is what they all are."""
        if not self.classes:
            return pl.Series(values)
        whole = all(_WHOLE_NUMBER.fullmatch(label) for label in self.classes)
        labels: Sequence[int | str] = [*map(int, self.classes)] if whole else self.classes
        return pl.Series(
            [labels[at] for at in values.tolist()], dtype=pl.Int64 if whole else pl.String
        )

    def answer_columns(
        self, predicted: Targets, proba: Floats | None, beside: Sequence[str]
    ) -> list[pl.Series]:
        names = free_names(["prediction", *(f"proba_{label}" for label in self.classes)], beside)
        columns = [self.labels(predicted), *map(pl.Series, () if proba is None else proba.T)]
        return [column.alias(name) for name, column in zip(names, columns, strict=True)]

    def _unseen(self, prepared: Mapping[str, Prepared]) -> dict[str, tuple[int, list[str]]]:
        found = {}
        for step in self.pipelines[0].features.steps:
            labels = prepared[step.column]
            if isinstance(step, OneHot | TargetMeans) and isinstance(labels, Categories):
                unseen = unseen_labels(labels, step.known)
                found[step.column] = sum(unseen.values()), list(unseen)
        return found
