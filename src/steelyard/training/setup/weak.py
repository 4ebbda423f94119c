"""Reading weak labels: a machine's or a rule's, which stand in where the target is blank."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from steelyard.core.errors import InputError
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, counted, listed, option, quoted
from steelyard.io.cells import as_text, says_no_value, tidy
from steelyard.io.table import Table
from steelyard.schema.columns import ColumnReader
from steelyard.schema.target import Target
from steelyard.tasks.catalog import behaviour_of

_FEWEST_WITH_BOTH = 10


def weak_column(table: Table, name: str, target: str, inputs: Sequence[str]) -> str:
    if (name := table.find(name)) == target:
        weak = option("weak")
        raise InputError(
            Phrase(f"{quoted(name)} is the target.", f"{quoted(name)} 是目标列。"),
            Phrase(
                f"The target holds people's labels, and {weak} names another column.",
                f"目标列放人工标注的标签，{weak} 应指定另一列。",
            ),
        )
    if name in map(table.locate, inputs):
        raise InputError(
            Phrase(
                f"{quoted(name)} holds weak labels, so it cannot be an input too.",
                f"{quoted(name)} 列是弱标签，因此不能同时作为输入。",
            ),
            Phrase(
                f"Take it out of {option('keep')}, or out of the recipe's columns.",
                f"请把它从 {option('keep')} 或配方的列中去掉。",
            ),
        )
    return name


def require_measurable(target: Target, name: str) -> None:
    has_both = target.by_people.has_weak
    if has_both is None or has_both.sum() < _FEWEST_WITH_BOTH:
        raise InputError(
            Phrase(
                f"Fewer than {_FEWEST_WITH_BOTH} rows have a label in both {quoted(target.name)} "
                f"and {quoted(name)}, so the weak labels cannot be measured.",
                f"{quoted(target.name)} 和 {quoted(name)} 都有标签的行不足 {_FEWEST_WITH_BOTH} 行，"
                "无法衡量弱标签的好坏。",
            ),
            Phrase(
                "Have the machine also label the rows that people labelled.",
                "请让机器也标注人工标注过的那些行。",
            ),
        )


def require_some_labels(table: Table, target: str, weak: str) -> None:
    if tidy(table.column(target)).is_null().all():
        suggest = option("command", "suggest")
        raise InputError(
            Phrase(
                f"{quoted(target)} has no labels, and those of {quoted(weak)} cannot test a model.",
                f"{quoted(target)} 列没有任何标签，而 {quoted(weak)} 的标签不能用于测试模型。",
            ),
            Phrase(
                f"Label about 100 rows first. {suggest} chooses them.",
                f"请先标注约 100 行，{suggest} 可以帮你挑选。",
            ),
        )


def filled_with_weak(table: Table, target: str, weak: str) -> Table:
    """Return the table with the weak labels in the target's blanks."""
    own, others = (as_text(table.column(name)) for name in (target, weak))
    others = others.set(says_no_value(tidy(others)), None)
    cells = own.zip_with(tidy(own).is_not_null(), others)
    return replace(table, cells=table.cells.with_columns(cells.alias(target)))


def with_weak_rows(reader: ColumnReader, target: Target, name: str) -> Target:
    """Add the rows that have only a weak label, if that names one of people's classes."""
    answers, is_known = behaviour_of(target.task).read_answers(reader, name)
    is_labelled = np.isin(np.arange(len(answers)), target.rows)
    cells = tidy(reader.cells(name))
    is_other = ~is_known & ~says_no_value(cells).to_numpy()
    if not is_known.any():
        raise _no_common_label(name, cells, target)
    if answers.ndim == 2 and answers[is_known].any(axis=1).all():
        is_known = ~is_other  # it never says that a row has no tag, so its blanks mean that
    reader.findings[:] = [
        f for f in reader.findings if f.code not in ("missing-target", "blank-tags")
    ]
    if is_other.any():
        reader.note(_other_labels(name, cells.filter(is_other)))
    rows = np.flatnonzero(is_labelled | is_known)
    is_weak = ~is_labelled[rows]

    def spread(values: np.ndarray | None, others: np.ndarray) -> Any:
        if values is None:
            return None
        every = others.copy()
        every[~is_weak] = values
        return every

    return replace(
        target,
        rows=rows,
        values=spread(target.values, answers[rows]),
        original=spread(target.original, answers[rows]),
        chosen=spread(target.chosen, np.zeros(len(rows), dtype=bool)),
        is_weak=is_weak,
        weak_answers=answers[rows],
        has_weak=is_known[rows],
    )


def _no_common_label(name: str, cells: pl.Series, target: Target) -> InputError:
    found = listed(cells.drop_nulls().unique(maintain_order=True).head(6).to_list())
    return InputError(
        Phrase(
            f"{quoted(name)} has no label that {quoted(target.name)} has: {found or '–'}.",
            f"{quoted(name)} 中没有任何与 {quoted(target.name)} 相同的标签：{found or '–'}。",
        ),
        Phrase("Write the labels alike in both.", "请在两列中使用相同的写法。"),
    )


def _other_labels(name: str, cells: pl.Series) -> Finding:
    labels = listed(cells.unique(maintain_order=True).head(6).to_list())
    message = Phrase(
        f"{quoted(name)} has a label that people never gave in {counted(len(cells), 'row')}, which "
        f"was not used: {labels}. If one is a class, label a few of its rows.",
        f"{quoted(name)} 有 {len(cells):,} 行的标签从未被人工使用过，因此没有采用：{labels}。"
        "如果其中有真正的类别，请标注它的几行。",
    )
    return Finding("weak-labels-unknown", message, (name,))
