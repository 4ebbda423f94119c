"""The columns that hold a model's answers, and the table in which they stand beside the truth."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from steelyard.core.arrays import Floats, Ints
from steelyard.core.errors import InputError
from steelyard.core.findings import Finding
from steelyard.core.keywords import ReadOptions, for_another_file
from steelyard.core.messages import Phrase, listed, option, remedy
from steelyard.io.reader import Data
from steelyard.io.table import Table
from steelyard.metrics.checks import Place
from steelyard.schema.codes import ValueCounts
from steelyard.schema.columns import ColumnReader
from steelyard.schema.labels import match_labels, numbered
from steelyard.schema.target import (
    Target,
)
from steelyard.scoring.join import match_by_id


@dataclass(frozen=True)
class ModelColumns:
    """The columns that hold one model's answers."""

    pred: str | None = None
    score: Sequence[str] = ()
    proba: Sequence[str] = ()
    allow_unknown: bool = False
    # Whether a lone column that is named after a class is that class's.
    by_name: bool = True

    @property
    def names(self) -> list[str]:
        return [name for name in (self.pred, *self.score, *self.proba) if name is not None]

    def found_in(self, table: Table) -> "ModelColumns":
        """Spell the names as the table does. With none, take those that `predict` writes."""
        model, present = self, table.cells.columns
        if not model.names:
            proba = [name for name in present if name.startswith("proba_")]
            model = replace(
                self, pred="prediction" if "prediction" in present else None, proba=proba
            )
        if not model.names:
            raise InputError(
                Phrase("No predictions were named.", "没有指定预测所在的列。"),
                hint=Phrase(
                    f"Give {remedy('pred')}, {remedy('score')} or {remedy('proba')}.",
                    f"请给出 {remedy('pred')}、{remedy('score')} 或 {remedy('proba')}。",
                ),
            )
        pred = None if model.pred is None else table.find(model.pred)
        score, proba = ([*map(table.find, each)] for each in (model.score, model.proba))
        return replace(model, pred=pred, score=score, proba=proba)


@dataclass(frozen=True)
class PredictionTable:
    """The table with the truth and the table with the answers, which are mostly the same one."""

    truth: ColumnReader
    answers: ColumnReader
    matched: Ints  # for each row of the truth's table, its row among the answers or -1
    truth_counts: ValueCounts | None = None  # of the whole file, if this table only stands for it

    @classmethod
    def of(cls, reader: ColumnReader) -> "PredictionTable":
        return cls(reader, reader, np.arange(len(reader.table)))

    @classmethod
    def open(
        cls, data: Data, pred_file: Data, id: str | None, reading: ReadOptions
    ) -> "PredictionTable":
        if (pred_file is None) != (id is None):
            raise InputError(
                Phrase(
                    f"{option('pred_file')} and {option('id')} go together.",
                    f"{option('pred_file')} 和 {option('id')} 必须一起使用。",
                ),
                hint=Phrase("Two files' rows are matched by an id.", "两个文件的行按标识列对应。"),
            )
        truth = ColumnReader.open(data, reading)
        if id is None:
            return cls.of(truth)
        answers = ColumnReader.open(pred_file, for_another_file(reading))
        matched, findings = match_by_id(truth.table, answers.table, id)
        truth.findings += findings
        return cls(truth, answers, matched)

    @property
    def findings(self) -> list[Finding]:
        readers = self.truth, self.answers
        found = (
            each for reader in readers for each in (*reader.table.findings, *reader.all_findings)
        )
        return list(dict.fromkeys(found))

    @property
    def paths(self) -> list[Path | None]:
        return [self.truth.table.path, self.answers.table.path]

    def place(self, name: str, target: Target) -> Place:
        return self.answers.table.place(name, self.matched[target.rows])

    def numbers(self, name: str, target: Target) -> Floats:
        name = self.answers.table.find(name)
        values = self.answers.numbers(name).to_numpy()[self.matched[target.rows]]
        return self.place(name, target).finite(values)

    def labels(self, name: str, target: Target) -> tuple[list[str], Ints]:
        name = self.answers.table.find(name)
        cells = self.answers.table.column(name).gather(self.matched[target.rows])
        return numbered(cells)


def as_classes(names: Sequence[str]) -> list[str]:
    """Spell the names as the cells of a column would be spelled."""
    labels, codes = numbered(pl.Series(names, dtype=pl.String))
    if len(labels) < len(names):
        raise InputError(
            Phrase(
                f"A class is blank or repeated in {listed(names, 12)}.",
                f"{listed(names, 12)} 中有空白或重复的类别。",
            )
        )
    return [labels[at] for at in codes]


def named_class(column: str, classes: Sequence[str]) -> int:
    """Return the place of the class that a column is named after, or -1."""
    [place] = match_labels(as_classes([column.removeprefix("proba_") or column]), classes)
    return place
