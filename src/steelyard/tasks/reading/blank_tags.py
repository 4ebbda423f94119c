"""A target of tags, and whether its blanks mean "no tag" or "not labelled yet"."""

from collections.abc import Callable
from typing import get_args

import numpy as np

from steelyard.core.errors import require_one_of
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, counted, option, quoted, remedy
from steelyard.core.options.shared import ReadOptions
from steelyard.core.recipe import BlankMeaning
from steelyard.io.cells import as_text, nameless, tidy
from steelyard.io.reader import read_table
from steelyard.schema.columns import ColumnReader
from steelyard.schema.target import Target
from steelyard.tasks.reading.labels import is_numeric
from steelyard.tasks.reading.tags import NO_TAG, TagLists, tag_separator

_FEWEST_TO_TELL = 10  # blanks, and other rows; fewer cannot show that they differ
_EXPLICIT_SHARE = 0.1  # of the blanks; who writes "no tag" so often does not also leave it blank
# Rows that nobody has got to are like the others. An AUC that is surely above this shows more.
ALIKE_AUC = 0.55


def separator_of(
    reader: ColumnReader, name: str, task: str | None, given: str | None
) -> str | None:
    """Return what parts a column's tags, if it has those. 1,5 may well be one and a half."""
    cells = reader.cells(name)
    if not (task or given) and is_numeric(cells, None) and not reader.lists_choices(name):
        return None
    return tag_separator(cells, task, given)


def with_empty_rows(reader: ColumnReader, reading: ReadOptions) -> ColumnReader:
    """Read a file of nothing but tags again, since a row of empty cells is one with no tag."""
    table = reader.table
    if table.path is None or table.path.is_fifo():
        return reader
    # With an id or a text in every row, an empty row is only a gap.
    columns = [as_text(tidy(nameless(cell))) for cell in table.cells]
    words = [set(column.str.extract_all(r"\w+").explode().drop_nulls()) for column in columns]
    for at, word in enumerate(words):
        shared = word & set().union(*words[:at], *words[at + 1 :])
        if not columns[at].has_nulls() and 2 * len(shared) < len(word):
            return reader
    again = read_table(table.path, reading, expected=table.cells.columns, every_row=True)
    return ColumnReader(again, reader.options)


def meaning_of_blanks(lists: TagLists, are_unlike: Callable[[], bool]) -> BlankMeaning | None:
    """`are_unlike` measures whether the blank rows, if any, differ from the others."""
    is_blank = lists.is_blank
    blanks = int(lists.is_blank.sum())
    if not blanks:
        return None
    explicit = (~lists.tags.any(axis=1) & ~is_blank).sum()
    # Someone has labelled the top of the file.
    if explicit >= _EXPLICIT_SHARE * blanks or is_blank[len(is_blank) // 2 :].all():
        return "unlabelled"
    if min(blanks, len(is_blank) - blanks) < _FEWEST_TO_TELL:
        return "no-tag" if 2 * blanks < len(is_blank) else "unlabelled"
    return "no-tag" if are_unlike() else "unlabelled"


def tagged_rows(
    reader: ColumnReader, name: str, lists: TagLists, blank: BlankMeaning | None
) -> Target:
    """Return the rows that count as labelled, and say what was made of the blanks."""
    require_one_of("blank", blank or "unlabelled", get_args(BlankMeaning))
    if blanks := int(lists.is_blank.sum()):
        reader.findings.append(_blanks_taken(name, blanks, blank))
    rows = np.flatnonzero(~lists.is_blank | (blank == "no-tag"))
    return Target(name, lists.task, rows, lists.tags[rows])


def _blanks_taken(name: str, blanks: int, blank: BlankMeaning | None) -> Finding:
    cells = counted(blanks, "blank cell")
    column = quoted(name)
    if blank == "no-tag":
        other = remedy("blank", "unlabelled")
        message = Phrase(
            f'Took {cells} of {column} for "no tag". If such rows are not labelled yet, give '
            f"{other}.",
            f"{column} 列的 {blanks:,} 个空白被当作“没有标签”。"
            f"如果这些行是尚未标注，请给出 {other}。",
        )
    else:
        other = option("blank", "no-tag")
        message = Phrase(
            f'Took {cells} of {column} for "not labelled yet". If such rows have no tag, give '
            f"{remedy('blank', 'no-tag')}, or write {NO_TAG} in them.",
            f"{column} 列的 {blanks:,} 个空白被当作“尚未标注”。"
            f"如果这些行是没有标签，请给出 {other}，或在其中写上 {NO_TAG}。",
        )
    return Finding("blank-tags", message, (name,))
