"""The model: everything that decides a prediction."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
import polars as pl

from steelyard.arrays import Floats, Ints, Targets
from steelyard.errors import InputError
from steelyard.features.categories import OneOfK
from steelyard.features.pipeline import Features, reads
from steelyard.features.prepared import Labels, Prepared, prepare
from steelyard.learners.predictors import Predictor
from steelyard.model.decision import Decision
from steelyard.phrase import Phrase, counted, listed, quoted
from steelyard.recipe import Column, DateOrder, DecimalMark, Part
from steelyard.results.values import Finding, Task
from steelyard.tables.reader import Data, read_table
from steelyard.tables.table import Table, free_names
from steelyard.tables.typed import ColumnReader

_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,14}")


class Model(Part, frozen=True, eq=False):
    target: str
    columns: tuple[Column, ...]
    features: Features
    predictor: Predictor
    decision: Decision
    tokenizer: Literal["rjieba-1"] = "rjieba-1"

    def __post_init__(self) -> None:
        columns = {column.name: column for column in self.columns}
        if not columns or columns.keys() != {step.column for step in self.features.steps}:
            raise ValueError("the steps and the schema name different columns")
        if not all(reads(step, columns[step.column]) for step in self.features.steps):
            raise ValueError("a step does not suit its column")
        if self.predictor.width != self.features.width:
            raise ValueError("the predictor and the steps differ in width")
        if len(self.predictor.bias) != self.decision.outputs:
            raise ValueError("the predictor and the classes differ in number")

    def __repr__(self) -> str:
        return f"<Steelyard {self.task} model of {quoted(self.target)} from {listed(self.inputs)}>"

    @property
    def inputs(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def task(self) -> Task:
        return self.decision.task

    @property
    def classes(self) -> tuple[str, ...]:
        return self.decision.classes

    def predict(
        self,
        data: Data,
        *,
        encoding: str | None = None,
        sheet: str | None = None,
        decimal: DecimalMark | None = None,
        dates: DateOrder | None = None,
    ) -> pl.DataFrame:
        """The input's columns, then `prediction`, then `proba_<class>` for each class."""
        table = read_table(data, encoding=encoding, sheet=sheet, expected=self.inputs)
        return self.predict_table(ColumnReader(table, decimal, dates))

    def predict_table(self, reader: ColumnReader) -> pl.DataFrame:
        """As `predict`, leaving what there is to say about the cells in the reader's findings."""
        table = reader.table
        self._require_columns(table)
        prepared = prepare(self.columns, {each.name: reader.read(each) for each in self.columns})
        reader.findings += self._unseen_labels(prepared)
        answers = self.apply(prepared, np.arange(len(table)))
        return table.cells.hstack(self.answer_columns(*answers, beside=table.cells.columns))

    def apply(self, prepared: Mapping[str, Prepared], rows: Ints) -> tuple[Targets, Floats | None]:
        return self.decision.apply(self.predictor.apply(self.features.apply(prepared, rows)))

    def labels(self, values: Targets) -> pl.Series:
        """Class numbers as the user's labels; whole numbers if that is what they all are."""
        if not self.classes:
            return pl.Series(values)
        whole = all(_WHOLE_NUMBER.fullmatch(label) for label in self.classes)
        return pl.Series(self.classes).cast(pl.Int64 if whole else pl.String).gather(values)

    def answer_columns(
        self, predicted: Targets, proba: Floats | None, beside: Sequence[str]
    ) -> list[pl.Series]:
        names = free_names(["prediction", *(f"proba_{label}" for label in self.classes)], beside)
        columns = [self.labels(predicted), *map(pl.Series, () if proba is None else proba.T)]
        return [column.alias(name) for name, column in zip(names, columns, strict=True)]

    def _require_columns(self, table: Table) -> None:
        found = [table.find(column.name) for column in self.columns]
        for column, name in zip(self.columns, found, strict=True):
            # With MEASURE and Measure among the inputs, neither may stand in for the other.
            if name != column.name and found.count(name) > 1:
                wanted, where = quoted(column.name), table.source.name
                raise InputError(
                    Phrase(f"No column {wanted} in {where}.", f"{where} 中没有 {wanted} 这一列。"),
                    hint=Phrase("The model needs it.", "模型需要这一列。"),
                )

    def _unseen_labels(self, prepared: Mapping[str, Prepared]) -> list[Finding]:
        findings = []
        for step in self.features.steps:
            labels = prepared[step.column]
            if not (isinstance(step, OneOfK) and isinstance(labels, Labels)):
                continue
            if unseen := step.unseen(labels):
                name, rows, values = quoted(step.column), sum(unseen.values()), listed([*unseen])
                message = Phrase(
                    f"Column {name} has values that the model never saw, in "
                    f"{counted(rows, 'row')}: {values}.",
                    f"{name} 列有 {rows:,} 行的取值是模型没见过的：{values}。",
                )
                findings.append(Finding("unseen-values", message, (step.column,)))
        return findings
