"""Cells that list a row's tags: telling them from names of classes, and reading them."""

import ast
import json
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from steelyard.core.arrays import Bools
from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, option
from steelyard.core.spellings import SHEET_ERRORS
from steelyard.core.tasks import Multilabel
from steelyard.io.cells import as_text
from steelyard.io.table import loosely
from steelyard.schema.labels import joined_spellings, match_labels, numbered, places_in

MOST_TAGS = 1000
NO_TAG = "(none)"  # what a person writes for a row that has none

# Each mark in its widths. Those that are rarer in a name come first.
_MARKS = ("┋", "|｜", "#＃", ";；", "、", ",，")
_ANY_MARK = re.compile(f"[{''.join(_MARKS)}]")
_MAY_LIST = f"{_ANY_MARK.pattern}|' '"
_SAYS_NO_TAG = {NO_TAG, "(无)", "set()", "{}", "()", "none", "无", "-", "—"}
_SAYS_NOTHING = {"", "na", "n/a", "nan", "null", "<na>", *(each.lower() for each in SHEET_ERRORS)}
# Fewer lists are a labeller's hesitations among classes.
_FEWEST_LISTS, _LEAST_SHARE = 3, 0.005
_CELLS_TRIED = 5000  # distinct ones, the commonest first


@dataclass(frozen=True)
class TagLists:
    """A column, read as sets of tags."""

    task: Multilabel
    tags: Bools  # (rows, tags)
    is_blank: Bools  # as against a cell that says that it has no tag

    def among(self, known: Sequence[str]) -> "TagLists":
        """Return them with the known tags first, under their own spellings, and then any others."""
        own, places = self.task.classes, np.array(match_labels(self.task.classes, known), int)
        new = np.flatnonzero(places < 0)
        places[new] = len(known) + np.arange(len(new))
        tags = np.zeros((len(self.tags), len(known) + len(new)), dtype=bool)
        for at, place in enumerate(places):
            tags[:, place] |= self.tags[:, at]
        classes = (*known, *(own[at] for at in new))
        return replace(self, task=replace(self.task, classes=classes), tags=tags)


def tag_separator(cells: pl.Series, task: str | None, given: str | None) -> str | None:
    """Return what parts the tags, or None if the cells are no lists and none were asked for."""
    if given is not None and (task not in (None, "multilabel") or not given):
        flag, wanted = option("separator"), option("task", "multilabel")
        raise InputError(
            Phrase(
                f"{flag} takes the mark between two tags, and goes only with {wanted}.",
                f"{flag} 应是两个标签之间的符号，且只适用于 {wanted}。",
            )
        )
    if given or task not in (None, "multilabel"):
        return given
    counts = _marked_counts(cells)
    lists = {cell: items for cell in counts if (items := _bracketed(cell)) is not None}
    typed = {cell: rows for cell, rows in counts.items() if cell not in lists}

    def rows_split_by(mark: str) -> int:
        return sum(rows for cell, rows in typed.items() if mark in cell and _split(cell, mark)[1:])

    marks = sorted((max(own, key=rows_split_by) for own in _MARKS), key=lambda m: -rows_split_by(m))
    marks = [*filter(rows_split_by, marks)]
    if found := [mark for mark in marks if _are_lists(counts, mark)]:
        # A mark inside the tags, as in "Food, drink|Toys", leaves the other in what it splits.
        return min(found, key=lambda mark: len({p for cell in typed for p in _parts(cell, mark)}))
    several = sum(counts[cell] for cell, items in lists.items() if len(items) > 1)
    if task and marks and not several:
        return marks[0]
    tags = {tag for items in lists.values() for tag in items}
    return free_separator(tags) if task or _are_enough(several, counts) else None


def free_separator(tags: Sequence[str] | set[str]) -> str:
    """Return a mark for tags that came with none."""
    return next((m for m in ",;|┋" if all(len(_split(tag, m)) < 2 for tag in tags)), "\n")


def _marked_counts(cells: pl.Series) -> dict[str, int]:
    """Count the distinct cells, if any has a mark."""
    if cells.dtype.is_numeric() or not (text := as_text(cells)).str.contains(_MAY_LIST).any():
        return {}
    counts = text.drop_nulls().rename("cell").value_counts().sort("count", "cell", descending=True)
    return dict(counts.head(_CELLS_TRIED).iter_rows())


def _are_enough(several: int, counts: dict[str, int]) -> bool:
    return several >= max(_FEWEST_LISTS, _LEAST_SHARE * sum(counts.values()))


def _are_lists(counts: dict[str, int], mark: str) -> bool:
    """Tags recur, and in different places. In "Sport|Tennis" each part keeps to its own."""
    places, uses, several = defaultdict[str, set[int]](set), Counter[str](), 0
    for cell, rows in counts.items():
        parts = [part.casefold() for part in _parts(cell, mark)]
        several += rows * (len(parts) > 1)
        for at, part in enumerate(parts):
            places[part].add(at)
            uses[part] += rows
    later = [own for own in places.values() if max(own) > 0]
    moves = 2 * sum(len(own) > 1 for own in later) >= len(later)
    recurs = len(uses) <= uses.total() / 2
    return _are_enough(several, counts) and moves and recurs


def _bracketed(cell: str) -> list[str] | None:
    """Return the items of a list as JSON, Python or NumPy writes it."""
    if not re.fullmatch(r"""(?s)\[.*\]|[({]['"].*[)}]""", cell := cell.strip()):
        return None
    cell = re.sub(r"'\s+'", "', '", cell)  # as NumPy writes it
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            if isinstance(items := parse(cell), list | tuple | set):
                plain = (str(each) for each in items if each is not None)
                return [each.encode(errors="replace").decode() for each in plain]
    return None if cell[0] != "[" or "]" in cell[:-1] else _split(cell[1:-1], ",")


def _split(cell: str, separator: str) -> list[str]:
    widths = next((own for own in _MARKS if separator in list(own)), [separator])
    return [*filter(None, map(str.strip, re.split("|".join(map(re.escape, widths)), cell)))]


def _parts(cell: str, separator: str) -> list[str]:
    if cell.strip().lower() in _SAYS_NOTHING:
        return []
    if (items := _bracketed(cell)) is not None:
        return items
    return [each for each in _split(cell, separator) if loosely(each) not in _SAYS_NO_TAG]


def read_tags(cells: pl.Series, separator: str, known: Sequence[str] = ()) -> TagLists:
    """Read each cell as a set. `known` tags only help to split a cell that has another mark."""
    text = as_text(cells).fill_null("")
    distinct = text.unique().sort()
    places, lists = places_in(distinct, text), [_parts(each, separator) for each in distinct]
    plain = {*known, *(part for own in lists for part in own)}

    def pieces(part: str) -> list[str]:
        """Nobody keeps to one mark: 物流、价格 among commas is two tags, if both are tags."""
        own = [*filter(None, map(str.strip, _ANY_MARK.split(part)))]
        return (
            own
            if own and part not in known and (own[1:] or "#" not in part) and plain >= {*own}
            else [part]
        )

    lists = [[piece for part in own for piece in pieces(part)] for own in lists]
    owners = np.repeat(np.arange(len(lists)), [*map(len, lists)])
    written = pl.Series([part for own in lists for part in own], dtype=pl.String)
    # A stray spelling is told by how rare it is, so each is counted as often as its cell occurs.
    uses = np.bincount(places, minlength=len(lists))[owners]
    names, codes = joined_spellings(
        *numbered(written.gather(np.repeat(np.arange(len(uses)), uses)))
    )
    if len(names) > MOST_TAGS:
        flag = option("separator")
        raise InputError(
            Phrase(
                f"There are {len(names):,} different tags; the limit is {MOST_TAGS:,}.",
                f"共有 {len(names):,} 种不同的标签，上限是 {MOST_TAGS:,}。",
            ),
            hint=Phrase(f"Check the column, and {flag}.", f"请检查指定的列和 {flag}。"),
        )
    codes, tags = codes[uses.cumsum() - uses], np.zeros((len(lists), len(names)), dtype=bool)
    tags[owners[codes >= 0], codes[codes >= 0]] = True
    is_blank = np.array([each.strip().lower() in _SAYS_NOTHING for each in distinct])
    order = np.argsort(names, kind="stable")
    task = Multilabel(tuple(names[at] for at in order), separator=separator)
    return TagLists(task, tags[:, order][places], is_blank[places])
