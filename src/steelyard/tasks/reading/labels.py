"""A target of one value a row: its task, its classes, and which of them is positive."""

from dataclasses import replace
from typing import get_args

import numpy as np
import polars as pl

from steelyard.core.arrays import Ints
from steelyard.core.errors import InputError, require_one_of
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, counted, listed, option, quoted, remedy
from steelyard.core.tasks import Binary, Multiclass, Regression
from steelyard.core.values import AnyTask, TaskName
from steelyard.io.cells import as_text, says_no_value, tidy, with_a_value
from steelyard.io.numbers import common_unit, holds_codes, numbers_if_any
from steelyard.io.table import suggest
from steelyard.metrics.checks import default_positive
from steelyard.schema.blanking import without_words
from steelyard.schema.columns import ColumnReader
from steelyard.schema.inputs import Inputs
from steelyard.schema.kinds import holds_numbers
from steelyard.schema.labels import as_labels, joined_spellings, match_labels, numbered, places_in
from steelyard.schema.target import Target
from steelyard.tasks.reading.whole_numbers import MOST_WHOLE_NUMBER_CLASSES, is_amount

MOST_CLASSES = 1000  # more suggests a wrong column, and a confusion matrix grows by the square
_CLASS_REPEATS = 3  # a slip is seldom typed the same way three times


def read_target(
    reader: ColumnReader,
    name: str,
    task: AnyTask | None,
    positive: str | None,
    inputs: Inputs,
    *,
    allow_unlabelled: bool = False,
) -> Target:
    """Read the target and choose its task. Without `allow_unlabelled`, it must be learnable."""
    target = read_labels(reader, name, task)
    if allow_unlabelled and not np.ptp(target.values):
        return target
    _require_variety(target)
    target = target if task else _with_task_of_whole_numbers(reader, target, inputs)
    classes = target.task.classes
    _require_classes(
        target.name, len(classes), len(reader.table if allow_unlabelled else target.rows), task
    )
    if len(classes) != 2:
        refuse_positive(positive)
        return target
    chosen = choose_positive(classes, target.class_rows, positive, target.name)
    return replace(target, task=Binary(classes, chosen))


def _with_task_of_whole_numbers(reader: ColumnReader, target: Target, inputs: Inputs) -> Target:
    """Look again at the task that the mere number of distinct whole numbers has suggested."""
    is_regression = isinstance(target.task, Regression)
    scale = target.task.scale
    values = target.values if scale is None else scale[target.values]
    is_whole = not (values % 1).any() if is_regression else scale is not None
    if not is_whole or is_amount(values, target.rows, inputs) == is_regression:
        return target
    if is_regression:
        distinct, codes = np.unique(values, return_inverse=True)
        task = Multiclass(tuple(as_text(pl.Series(distinct))), scale=distinct)
        return replace(target, task=task, values=codes) if len(distinct) <= MOST_CLASSES else target
    count = len(target.task.classes)
    classes = remedy("task", "multiclass")
    message = Phrase(
        f"The target's {count} whole numbers were taken as amounts, such as counts. If they stand "
        f"for classes, try {classes}.",
        f"目标列的 {count} 个整数被当作数量（如计数）。如果它们代表类别，可试试 {classes}。",
    )
    reader.note(Finding("counts-as-amounts", message, (target.name,)))
    return replace(target, task=Regression(), values=values)


def read_labels(reader: ColumnReader, name: str, task: AnyTask | None) -> Target:
    """Read a column as numbers, or as any number of classes of which none is positive yet."""
    if task is not None:
        require_one_of("task", task, get_args(TaskName))
    name = reader.table.find(name)
    cells = reader.table.column(name)
    numeric = is_numeric(reader.cells(name), task)
    numeric = numeric and (task == "regression" or not reader.lists_choices(name))
    column = reader.describe(name, "number") if numeric else None
    values = reader.read(column) if column else _labels(reader, name)
    rows = np.flatnonzero(values.is_not_null().to_numpy())
    unusable = cells.filter(values.is_null())
    values = values.drop_nulls()
    require_values(name, rows)
    if len(unusable):
        reader.mark_as_target(name)
        reader.findings.append(missing_target(name, unusable, len(unusable)))

    whole = numeric and (values == values.round()).all()
    few = whole and values.n_unique() <= MOST_WHOLE_NUMBER_CLASSES
    if task == "regression" or (task is None and numeric and not few):
        return Target(name, Regression(), rows, values.to_numpy())
    distinct = values.unique().sort()
    codes = places_in(distinct, values)
    # A class keeps its unit: 5星, not 5.
    classes = tuple(label + ((column and column.unit) or "") for label in as_text(distinct))
    scale = distinct.to_numpy() if whole else None
    return Target(name, Multiclass(classes, scale=scale), rows, codes)


def require_values(name: str, rows: Ints) -> None:
    if not len(rows):
        problem = Phrase(f"Column {quoted(name)} has no values.", f"{quoted(name)} 列没有任何值。")
        raise InputError(problem)


def choose_positive(classes: tuple[str, ...], rows: Ints, wanted: str | None, name: str) -> int:
    """Return the index of the class asked for, else of a conventional one, else of the rarer."""
    if wanted is None:
        return default_positive(classes, rows)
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


def is_numeric(cells: pl.Series, task: AnyTask | None) -> bool:
    if task == "regression" or cells.dtype.is_numeric():
        return True
    tidied = tidy(cells)
    valued = with_a_value(tidied)
    if not holds_numbers(valued) or holds_codes(valued):
        return False
    few = valued.n_unique() <= MOST_WHOLE_NUMBER_CLASSES
    if common_unit(valued):
        # Beside 1级 and 2级, 无 is one more grade.
        return not (few and (tidied == "无").any())
    if not few and task is None:
        return True
    numbers = numbers_if_any(valued)
    if task is not None and (numbers % 1 != 0).any():
        return False  # as classes, 1.1 and 1.10 are two
    # Among 1, 2, 3 and 4, a "5+" that recurs is a class and not a typing mistake.
    words = valued.filter(numbers.is_null())
    return not (len(words) and words.unique_counts().to_numpy().max() >= _CLASS_REPEATS)


def _labels(reader: ColumnReader, name: str) -> pl.Series:
    cells = as_text(reader.cells(name))
    if reader.missing is None:
        cells = without_words(cells, reader.codes.get(name, ()))
    names, codes = joined_spellings(*numbered(cells))
    distinct = pl.Series([*names, None], dtype=pl.String)
    if numbers_if_any(with_a_value(tidy(distinct))).count() > len(names) / 2:
        distinct = distinct.set(says_no_value(tidy(distinct)), None)
    labels = distinct.gather(codes)
    written = pl.DataFrame({"written": cells, "label": labels}).drop_nulls()
    is_respelled = pl.col("label").is_duplicated() | pl.col("written").str.starts_with("[")
    respelled = written.unique(maintain_order=True).filter(
        is_respelled & (pl.col("written") != pl.col("label"))
    )
    if respelled.height:
        pairs = ", ".join(f"{quoted(a)} → {quoted(b)}" for a, b in respelled.head(5).iter_rows())
        message = Phrase(
            f"Each class was given one spelling: {pairs}.", f"各类别的写法已统一：{pairs}。"
        )
        reader.findings.append(Finding("labels-merged", message, (name,)))
    return labels


def missing_target(name: str, cells: pl.Series, rows: int) -> Finding:
    written = listed(tidy(cells).drop_nulls().unique(maintain_order=True).head(4).to_list(), 3)
    message = Phrase(
        f"Left out {counted(rows, 'row')} with no {quoted(name)}"
        + (f" (such as {written})." if written else "."),
        f"有 {rows:,} 行的 {quoted(name)} 没有值，已略去"
        + (f"（如 {written}）。" if written else "。"),
    )
    return Finding("missing-target", message, (name,))


def _require_variety(target: Target) -> None:
    if np.ptp(target.values) > 0:
        return
    is_number = isinstance(target.task, Regression)
    only = quoted(f"{target.values[0]:g}" if is_number else target.task.classes[0])
    name = quoted(target.name)
    problem = Phrase(
        f"Column {name} has only one class, {only}.", f"{name} 列只有一个类别：{only}。"
    )
    hint = Phrase(
        f"A target needs at least two different values; check {option('target')}.",
        f"目标列至少需要两个不同的值，请检查 {option('target')}。",
    )
    raise InputError(problem, hint)


def _require_classes(name: str, classes: int, rows: int, task: AnyTask | None) -> None:
    problem = Phrase(
        f"Column {quoted(name)} has {classes:,} different values in {rows:,} rows.",
        f"{quoted(name)} 列的 {rows:,} 行中有 {classes:,} 个不同的值。",
    )
    if task == "binary" and classes > 2:
        asked = option("task", "binary")
        raise InputError(problem, Phrase(f"{asked} needs exactly two.", f"{asked} 要求恰好两个。"))
    if classes > MOST_CLASSES or classes > max(rows / 2, MOST_WHOLE_NUMBER_CLASSES):
        most = f"{MOST_CLASSES:,}"
        first = option("target")
        second = option("task")
        hint = Phrase(
            f"Classes must repeat, and number {most} at most; check {first} and {second}.",
            f"类别必须重复出现，且不超过 {most} 个；请检查 {first} 和 {second}。",
        )
        raise InputError(problem, hint)


def too_many_labels(count: int) -> InputError:
    return InputError(
        Phrase(
            f"There are {count:,} different labels; the limit is {MOST_CLASSES:,}.",
            f"共有 {count:,} 种不同的类别，上限是 {MOST_CLASSES:,}。",
        ),
        hint=Phrase("Check that the right column is named.", "请检查指定的列是否正确。"),
    )


def refuse_positive(positive: str | None) -> None:
    if positive is not None:
        flag = option("positive")
        raise InputError(
            Phrase(f"{flag} needs a target with two classes.", f"{flag} 只适用于二分类目标。"),
            hint=Phrase("Leave it out.", "请去掉这个选项。"),
        )
