"""The target column: the task that it sets, its classes, and which of them is positive."""

from dataclasses import dataclass, replace
from typing import get_args

import numpy as np
import polars as pl

from steelyard.arrays import Floats, Ints, Targets
from steelyard.errors import InputError, require_one_of
from steelyard.metrics.families import Scope
from steelyard.phrase import Phrase, counted, listed, quoted
from steelyard.results.commands import TargetSummary
from steelyard.results.values import Finding, Task
from steelyard.tables.cells import as_text, says_no_value, tidy, with_a_value
from steelyard.tables.kinds import holds_codes, holds_numbers
from steelyard.tables.numbers import common_unit, numbers_if_any
from steelyard.tables.spelling import as_labels, match_labels, merge_spellings
from steelyard.tables.table import suggest
from steelyard.tables.typed import ColumnReader

MOST_WHOLE_NUMBER_CLASSES = 20
MOST_CLASSES = 1000
_CONVENTIONAL_POSITIVES = ("1", "true", "yes", "是", "y", "positive", "pos", "阳性")


@dataclass(frozen=True)
class Target:
    name: str
    task: Task
    rows: Ints  # the table's rows that have a target
    values: Targets  # one for each of those rows
    classes: tuple[str, ...] = ()
    positive: int | None = None
    scale: Floats | None = None  # the number that each ordered class stands for

    @property
    def scope(self) -> Scope:
        return "ordered" if self.scale is not None else self.task

    @property
    def positive_label(self) -> str | None:
        return None if self.positive is None else self.classes[self.positive]

    def take(self, part: Ints) -> "Target":
        return replace(self, rows=self.rows[part], values=self.values[part])

    def summarize(self, table_rows: int) -> TargetSummary:
        missing = table_rows - len(self.rows)
        if not self.classes:
            return TargetSummary(self.name, "number", missing, None)
        class_rows = dict(zip(self.classes, np.bincount(self.values).tolist(), strict=True))
        return TargetSummary(self.name, "category", missing, class_rows)


def read_target(reader: ColumnReader, name: str, task: Task | None, positive: str | None) -> Target:
    if task is not None:
        require_one_of("task", task, get_args(Task))
    name = reader.table.find(name)
    cells = reader.table.column(name)
    numeric = task == "regression" or _is_numeric(with_a_value(tidy(cells)))
    column = reader.describe(name, "number") if numeric else None
    values = reader.read(column) if column else _labels(reader, name)
    rows = np.flatnonzero(values.is_not_null().to_numpy())
    values = values.drop_nulls()
    _require_variety(name, values)
    if missing := len(cells) - len(rows):
        reader.findings.append(_missing(name, missing))

    whole = numeric and (values == values.round()).all()
    few = whole and values.n_unique() <= MOST_WHOLE_NUMBER_CLASSES
    if task == "regression" or (task is None and numeric and not few):
        _refuse_positive(positive)
        return Target(name, "regression", rows, values.to_numpy())

    distinct = values.unique().sort()
    codes = distinct.search_sorted(values).to_numpy().astype(np.int64)
    if column:
        # A class keeps its unit: 5星, not 5.
        classes = tuple(label + (column.unit or "") for label in as_text(distinct))
    else:
        classes = tuple(distinct)
    _require_classes(name, len(classes), len(rows), task)
    if len(classes) == 2:
        chosen = choose_positive(classes, np.bincount(codes), positive, name)
        return Target(name, "binary", rows, codes, classes, chosen)
    _refuse_positive(positive)
    scale = distinct.to_numpy() if whole else None
    return Target(name, "multiclass", rows, codes, classes, scale=scale)


def choose_positive(classes: tuple[str, ...], rows: Ints, wanted: str | None, name: str) -> int:
    """The class asked for, else a conventional one, else the rarer."""
    if wanted is None:
        folded = [label.casefold() for label in classes]
        conventional = (folded.index(word) for word in _CONVENTIONAL_POSITIVES if word in folded)
        return next(conventional, 0 if rows[0] < rows[1] else 1)
    [place] = match_labels([as_labels(pl.Series([wanted]))[0] or ""], classes)
    if place < 0:
        raise InputError(
            Phrase(
                f"No class {quoted(str(wanted))} in column {quoted(name)}.",
                f"{quoted(name)} 列中没有 {quoted(str(wanted))} 这个类别。",
            ),
            hint=suggest(str(wanted), classes),
        )
    return place


def _is_numeric(valued: pl.Series) -> bool:
    if not holds_numbers(valued) or holds_codes(valued):
        return False
    if common_unit(valued):
        return True
    # Among 1, 2, 3 and 4, a "5+" that recurs is a class and not a typing mistake.
    words = valued.filter(numbers_if_any(valued).is_null())
    recurs = len(words) > 0 and words.unique_counts().to_numpy().max() >= 3
    return not (recurs and valued.n_unique() <= MOST_WHOLE_NUMBER_CLASSES)


def _labels(reader: ColumnReader, name: str) -> pl.Series:
    cells = reader.table.column(name)
    labels = as_labels(cells)
    if holds_numbers(with_a_value(labels)):
        labels = labels.set(says_no_value(labels), None)
    counts = dict(labels.drop_nulls().rename("label").value_counts().iter_rows())
    labels = labels.replace(merge_spellings(counts))
    written = pl.DataFrame({"written": as_text(cells), "label": labels}).drop_nulls()
    respelled = written.unique(maintain_order=True).filter(
        pl.col("label").is_duplicated() & (pl.col("written") != pl.col("label"))
    )
    if respelled.height:
        pairs = ", ".join(f"{quoted(a)} → {quoted(b)}" for a, b in respelled.head(5).iter_rows())
        message = Phrase(
            f"Spellings of one class were joined: {pairs}.", f"同一类别的不同写法已合并：{pairs}。"
        )
        reader.findings.append(Finding("labels-merged", message, (name,)))
    return labels


def _missing(name: str, count: int) -> Finding:
    message = Phrase(
        f"Left out {counted(count, 'row')} with no {quoted(name)}.",
        f"有 {count:,} 行的 {quoted(name)} 为空，已略去。",
    )
    return Finding("missing-target", message, (name,))


def _require_variety(name: str, values: pl.Series) -> None:
    if values.n_unique() > 1:
        return
    if values.is_empty():
        problem = Phrase(f"Column {quoted(name)} has no values.", f"{quoted(name)} 列没有任何值。")
    else:
        only = listed(as_text(values.head(1)).to_list())
        problem = Phrase(
            f"Column {quoted(name)} has only one class, {only}.",
            f"{quoted(name)} 列只有一个类别：{only}。",
        )
    hint = Phrase(
        "A target needs at least two different values; check --target.",
        "目标列至少需要两个不同的值，请检查 --target。",
    )
    raise InputError(problem, hint)


def _require_classes(name: str, classes: int, rows: int, task: Task | None) -> None:
    problem = Phrase(
        f"Column {quoted(name)} has {classes:,} different values in {rows:,} rows.",
        f"{quoted(name)} 列的 {rows:,} 行中有 {classes:,} 个不同的值。",
    )
    if task == "binary" and classes > 2:
        hint = Phrase("--task binary needs exactly two.", "--task binary 要求恰好两个。")
        raise InputError(problem, hint)
    if classes > MOST_CLASSES or classes > max(rows / 2, MOST_WHOLE_NUMBER_CLASSES):
        hint = Phrase(
            f"Classes must repeat, and number {MOST_CLASSES:,} at most; check --target and --task.",
            f"类别必须重复出现，且不超过 {MOST_CLASSES:,} 个；请检查 --target 和 --task。",
        )
        raise InputError(problem, hint)


def _refuse_positive(positive: str | None) -> None:
    if positive is not None:
        raise InputError(
            Phrase(
                "--positive needs a target with two classes.", "--positive 只适用于二分类目标。"
            ),
            hint=Phrase("Leave it out.", "请去掉这个选项。"),
        )
