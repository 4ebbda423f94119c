"""The columns that hold a model's answers, and the table in which they stand beside the truth."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path

import numpy as np
import polars as pl

from steelyard.core.arrays import Floats, Ints
from steelyard.core.errors import InputError
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, listed, option, quoted, remedy
from steelyard.core.options.shared import ReadOptions, for_another_file
from steelyard.core.spellings import as_label
from steelyard.io.reader import Data
from steelyard.io.table import Table
from steelyard.metrics.checks import Place
from steelyard.metrics.inputs.class_columns import family_of_scores, labels_of_columns
from steelyard.schema.codes import ValueCounts
from steelyard.schema.columns import ColumnReader
from steelyard.schema.labels import match_labels, numbered
from steelyard.schema.target import (
    Target,
)
from steelyard.scoring.join import match_by_id

_OWN_LABELS = re.compile(r"prediction(_\d+)?")  # with a suffix if the name was taken


@dataclass(frozen=True)
class ModelColumns:
    """The columns that hold one model's answers."""

    pred: str | None = None
    score: Sequence[str] = ()
    proba: Sequence[str] = ()
    allow_unknown: bool = False
    # Whether a lone column that is named after a class is that class's.
    by_name: bool = True
    # Whether `pred` and `proba` stand as Steelyard writes them. Each of a fit's outer folds has its
    # own threshold, so those need not look like one model's.
    is_own: bool = False

    @property
    def names(self) -> list[str]:
        return [name for name in (self.pred, *self.score, *self.proba) if name is not None]

    def found_in(self, table: Table) -> "ModelColumns":
        """Spell the names as the table does. With none, take those that `predict` writes."""
        model = self
        present = table.cells.columns
        if not model.names:
            pred, proba = default_columns(present)
            model = replace(self, pred=pred, proba=proba)
        if not model.names:
            raise InputError(
                Phrase("No predictions were named.", "没有指定预测所在的列。"),
                hint=Phrase(
                    f"Give {remedy('pred')}, {remedy('score')} or {remedy('proba')}.",
                    f"请给出 {remedy('pred')}、{remedy('score')} 或 {remedy('proba')}。",
                ),
            )
        pred = None if model.pred is None else table.find(model.pred)
        score, proba = ([*map(table.find, names)] for names in (model.score, model.proba))
        own = _written_beside(pred, present)
        is_own = bool(proba) and set(proba) <= set(own)
        return replace(model, pred=pred, score=score, proba=proba, is_own=is_own)


def no_truth() -> InputError:
    flag = remedy("truth")
    return InputError(
        Phrase(f"Name the right answers with {flag}.", f"请用 {flag} 指定正确答案所在的列。")
    )


def require_one(name: str, columns: Sequence[str]) -> None:
    """Only extraction takes a column for each field."""
    if len(columns) > 1:
        flag, compare = option(name), option("command", "compare")
        problem = Phrase(
            f"{flag} takes one value, and was given {listed(columns)}.",
            f"{flag} 只能有一个值，却给出了 {listed(columns)}。",
        )
        rivals = Phrase(
            f"To set models side by side, use {compare}.", f"要比较多个模型，请使用 {compare}。"
        )
        one = Phrase("Give one of them.", "请只保留一个。")
        raise InputError(problem, rivals if name == "pred" else one)


def default_columns(present: Sequence[str]) -> tuple[str | None, list[str]]:
    """Return the labels and probabilities that Steelyard added last, or else any like them."""
    for name in reversed(present):
        if len(own := _written_beside(name, present)) > 1:
            return name, own
    proba = [name for name in present if name.startswith("proba_")]
    if "prediction" in present:
        is_later = not proba and _OWN_LABELS.fullmatch(present[-1])  # an amount, added again
        return present[-1] if is_later else "prediction", proba
    return None, proba or family_of_scores(present)


def _written_beside(pred: str | None, present: Sequence[str]) -> list[str]:
    """Return the probabilities that follow a column named as `predict` names its labels."""
    if pred is None or not _OWN_LABELS.fullmatch(pred):
        return []
    return [*takewhile(lambda n: n.startswith("proba_"), present[present.index(pred) + 1 :])]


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
            finding
            for reader in readers
            for finding in (*reader.table.findings, *reader.all_findings)
        )
        return list(dict.fromkeys(found))

    @property
    def paths(self) -> list[Path | None]:
        return [self.truth.table.path, self.answers.table.path]

    def require_apart(self, truth: str, models: Sequence[ModelColumns]) -> None:
        """Refuse to score the truth against itself."""
        ours, theirs = self.truth.table, self.answers.table
        one_file = ours.path and theirs.path and ours.path.resolve() == theirs.path.resolve()
        name = ours.find(truth)
        if (ours is theirs or one_file) and any(name in model.names for model in models):
            raise InputError(
                Phrase(
                    f"Column {quoted(name)} is both the truth and the prediction.",
                    f"{quoted(name)} 列既是真实值又是预测。",
                ),
                hint=Phrase(
                    f"Give {option('truth')} the right answers, and {option('pred')}, "
                    f"{option('score')} or {option('proba')} the model's.",
                    f"请用 {option('truth')} 指定正确答案，用 {option('pred')}、"
                    f"{option('score')} 或 {option('proba')} 指定模型的预测。",
                ),
            )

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


def column_labels(columns: Sequence[str], classes: Sequence[str]) -> list[str]:
    """Return the label that each column is named after, be it one of these classes or not."""
    return labels_of_columns(columns, [as_label(label) or "" for label in classes])


def named_classes(columns: Sequence[str], classes: Sequence[str]) -> list[int]:
    """Return the place of the class that each column is named after, or -1."""
    return match_labels(column_labels(columns, classes), classes)
