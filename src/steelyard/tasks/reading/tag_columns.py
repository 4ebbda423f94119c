"""Tags that have a yes/no column each, as one column of lists."""

import json
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, option, quoted
from steelyard.io.table import Table, free_names, loosely
from steelyard.schema.labels import as_labels, places_in

_YES = {"1", "true", "t", "yes", "y", "x", "×", "√", "✓", "✔", "是", "有", "对"}
_NO = {"0", "false", "f", "no", "n", "-", "否", "无", "没有", "不是"}
_CROSSES, _TICKS = {"x", "×"}, {"√", "✓", "✔"}


def require_tags_asked(names: Sequence[str], task: str | None, flag: str) -> None:
    if len(names) > 1 and task != "multilabel":
        flag, wanted = option(flag), option("task", "multilabel")
        fields = option("task", "extraction")
        raise InputError(
            Phrase(f"{flag} names {len(names)} columns.", f"{flag} 指定了 {len(names)} 列。"),
            hint=Phrase(
                f"If each says yes or no to one tag, add {wanted}. If each holds values that are "
                f"copied out of a text, add {fields}. Otherwise name just one.",
                f"如果每列表示是否具有一个标签，请加上 {wanted}；"
                f"如果每列是从文本中复制出的值，请加上 {fields}；否则请只指定一列。",
            ),
        )


def with_one_column(table: Table, names: Sequence[str]) -> tuple[Table, str]:
    """Put a column of lists in place of these. A row that is blank in all of them stays blank."""
    names = list(dict.fromkeys(map(table.find, names)))
    answers = np.column_stack([_answers(table, name) for name in names])
    distinct, places = np.unique(answers, axis=0, return_inverse=True)
    lists = [
        json.dumps([n for n, a in zip(names, answers, strict=True) if a > 0], ensure_ascii=False)
        if answers.max() >= 0
        else None
        for answers in distinct
    ]
    kept = [cells for cells in table.cells if cells.name not in names]
    [name] = free_names(["tags"], [column.name for column in kept])
    column = pl.Series(name, lists, pl.String).gather(places.ravel())
    return replace(table, cells=pl.DataFrame([*kept, column])), name


def _answers(table: Table, name: str) -> np.ndarray:
    """Return 1 for yes, 0 for no and -1 for a blank."""
    cells = as_labels(table.column(name)).str.to_lowercase()
    distinct = cells.drop_nulls().unique()
    # Beside ticks, a cross says no. A form may also write the tag's own name for yes.
    yes = (_YES - _CROSSES if _TICKS & {*distinct} else _YES) | {loosely(name)}
    meanings = [1 if cell in yes else 0 if cell in _NO | _CROSSES else -2 for cell in distinct]
    answers = np.array([*meanings, -1], dtype=np.int8)[places_in(distinct, cells)]
    if (answers == -2).any():
        cell = quoted(cells[int(answers.argmin())])
        table.place(name, np.arange(len(table))).refuse(
            answers == -2,
            Phrase(f"is {cell}, which is neither yes nor no", f"是 {cell}，既不是“是”也不是“否”"),
            Phrase("Write 1 or 0, or yes or no.", "请写成 1 或 0，或者“是”或“否”。"),
        )
    return answers
