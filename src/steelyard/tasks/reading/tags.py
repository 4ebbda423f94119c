"""Cells that list a row's tags: telling them from names of classes, and reading them."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import polars as pl

from steelyard.core.arrays import Bools
from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, option, quoted, remedy
from steelyard.core.spellings import SHEET_ERRORS
from steelyard.core.tasks import Multilabel
from steelyard.io.cells import as_text
from steelyard.io.table import loosely
from steelyard.schema.labels import joined_spellings, match_labels, numbered, places_in
from steelyard.schema.written.lists import (
    BRACKETED,
    are_flags,
    decoded,
    items_of,
    multi_hot_width,
    split,
)

MOST_TAGS = 1000
NO_TAG = "(none)"  # what a person writes for a row that has none

# Each mark in its widths. Those that are rarer in a name come first.
_MARKS = ("┋", "|｜", "#＃", ";；", "、", ",，")
_ANY_MARK = re.compile(f"[{''.join(_MARKS)}]")
_MAY_LIST = rf"{_ANY_MARK.pattern}|[\[{{]|^[01] [01]"
_HALF_OPEN = re.compile(r"\([^,]+,[^,]+\]|\[[^,]+,[^,]+\)")
_NESTED = re.compile(r"""^[\w.]*\(?[\[{] *[\[{("']""")
_SAYS_NO_TAG = {NO_TAG, "(无)", "none", "无", "-", "—"}
_SAYS_NOTHING = {"", "na", "n/a", "nan", "null", "<na>", *(error.lower() for error in SHEET_ERRORS)}
# Fewer lists are a labeller's hesitations among classes.
_FEWEST_LISTS, _LEAST_SHARE = 3, 0.005
_CELLS_OF_ONE_OPTION = 4  # distinct; two rare tags may go together in fewer
_CELLS_TRIED = 5000  # distinct ones, the commonest first


@dataclass(frozen=True)
class TagLists:
    """A column, read as sets of tags."""

    task: Multilabel
    tags: Bools  # (rows, tags)
    is_blank: Bools  # as against a cell that says that it has no tag
    width: int | None = None  # of its multi-hot lists, if it has those

    def among(self, known: Sequence[str]) -> "TagLists":
        """Return them with the known tags first, under their own spellings, and then any others."""
        own = self.task.classes
        places = np.array(match_labels(self.task.classes, known), int)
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
    if not task and any(map(_HALF_OPEN.fullmatch, counts)):
        return None  # bands, as pandas and R name them: [0, 10], (10, 20]
    lists = {cell: items for cell in counts if (items := items_of(cell)) is not None}
    typed = {cell: rows for cell, rows in counts.items() if cell not in lists}
    if 2 * sum(counts[cell] for cell in filter(_NESTED.match, typed)) > sum(counts.values()):
        raise _no_tags(next(filter(_NESTED.match, typed)))
    if multi_hot_width([*lists.values()]):
        is_one_hot = all(len(tags) == 1 for tags in decoded([*lists.values()]))
        return None if is_one_hot and not task else ","

    def rows_split_by(mark: str) -> int:
        return sum(rows for cell, rows in typed.items() if mark in cell and _split(cell, mark)[1:])

    marks = sorted(
        (max(mark, key=rows_split_by) for mark in _MARKS), key=lambda m: -rows_split_by(m)
    )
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
    places = defaultdict[str, set[int]](set)
    uses = Counter[str]()
    several = 0
    for cell, rows in counts.items():
        parts = [part.casefold() for part in _parts(cell, mark)]
        several += rows * (len(parts) > 1)
        for at, part in enumerate(parts):
            places[part].add(at)
            uses[part] += rows
    later = [place for place in places.values() if max(place) > 0]
    moves = 2 * sum(len(tags) > 1 for tags in later) >= len(later)
    recurs = len(uses) <= uses.total() / 2
    return _are_enough(several, counts) and moves and recurs


def _split(cell: str, separator: str) -> list[str]:
    return split(cell, next((mark for mark in _MARKS if separator in list(mark)), [separator]))


def _parts(cell: str, separator: str) -> list[str]:
    if cell.strip().lower() in _SAYS_NOTHING:
        return []
    if (items := items_of(cell)) is not None:
        return items
    return [tag for tag in _split(cell, separator) if loosely(tag) not in _SAYS_NO_TAG]


def _with_whole_options(
    cells: Sequence[str], lists: list[list[str]], known: Sequence[str]
) -> list[list[str]]:
    """Rejoin an option such as "Fast, friendly staff", whose halves never occur apart."""
    uses = Counter(part for parts in lists for part in parts)
    typed = zip(cells, map(pairwise, lists), strict=True)
    pairs = Counter(pair for cell, pairs in typed for pair in pairs if ", ".join(pair) in cell)
    # A second half always follows its first, and a first is always followed by such a one.
    bound = {pair: count for pair, count in pairs.items() if count == uses[pair[1]]}
    followed = Counter[str]()
    for (first, _), count in bound.items():
        followed[first] += count
    halves = {pair for tag in (*known, *uses) for pair in pairwise(tag.split(", "))}
    for (first, second), count in bound.items():
        goes_on = first[:1].isupper() and second[:1].islower()
        is_sure = count > 1 if goes_on else count == uses[first] >= _CELLS_OF_ONE_OPTION
        if is_sure and followed[first] == uses[first] and second not in known:
            halves.add((first, second))
    joined = []
    for parts in lists:
        tags = parts[:1]
        for pair in pairwise(parts):
            tags += [f"{tags.pop()}, {pair[1]}" if pair in halves else pair[1]]
        joined.append(tags)
    return joined


def _with_other_marks_split(lists: list[list[str]], known: Sequence[str]) -> list[list[str]]:
    """Nobody keeps to one mark: 物流、价格 among commas is two tags, if both are tags."""
    plain = {*known, *(part for parts in lists for part in parts)}

    def pieces(part: str) -> list[str]:
        own = split(part, "".join(_MARKS))
        is_list = own and part not in known and (own[1:] or "#" not in part) and plain >= {*own}
        return own if is_list else [part]

    tags = {part: pieces(part) for part in plain}
    return [[tag for part in parts for tag in tags[part]] for parts in lists]


def _require_tags(cells: Sequence[str], lists: list[list[str]]) -> None:
    """Refuse what would be scored as nonsense: a list that was not parsed, or is no set."""
    for cell, tags in zip(cells, lists, strict=True):
        if any(_NESTED.match(tag) or {*"[]{}"} & {*BRACKETED.sub("", tag)} for tag in tags):
            raise _no_tags(cell)
    several = {cell: tags for cell, tags in zip(cells, lists, strict=True) if tags[1:]}
    repeating = [cell for cell, tags in several.items() if len(set(tags)) < len(tags)]
    if len(repeating) >= max(_FEWEST_LISTS, len(several) / 2):  # a label for each word, say
        raise _no_tags(repeating[0])
    numbers = pl.Series([tag for tags in lists for tag in tags], dtype=pl.String).cast(
        pl.Float64, strict=False
    )
    is_vector = several and len({len(tags) for tags in lists if tags}) == 1
    if is_vector and not numbers.has_nulls() and (numbers % 1 != 0).any():  # probabilities, say
        raise _no_tags(next(iter(several)))


def other_width(what: str, width: int, usual: int) -> InputError:
    return InputError(
        Phrase(
            f"{what} has a 0 or a 1 for {width} tags, where the other lists have {usual}.",
            f"{what} 列出了 {width} 个标签的 0 或 1，其他列表却有 {usual} 个。",
        )
    )


def _no_tags(cell: str) -> InputError:
    proba = remedy("proba")
    return InputError(
        Phrase(
            f"{quoted(cell)} is neither a label nor a list of tags.",
            f"{quoted(cell)} 既不是类别，也不是标签列表。",
        ),
        hint=Phrase(
            'Write tags as a,b or ["a", "b"], or with a 0 or a 1 for every tag, as [0, 1, 1]. '
            f"Probabilities need a column each ({proba}).",
            '标签请写成 a,b 或 ["a", "b"]，或为每个标签写一个 0 或 1，如 [0, 1, 1]。'
            f"概率需要各占一列（{proba}）。",
        ),
    )


def read_tags(cells: pl.Series, separator: str, known: Sequence[str] = ()) -> TagLists:
    """Read each cell as a set. `known` tags only help to tell where a tag ends."""
    text = as_text(cells).fill_null("")
    distinct = text.unique().sort()
    places = places_in(distinct, text)
    spellings = distinct.to_list()
    lists = [_parts(cell, separator) for cell in spellings]
    width = multi_hot_width(lists)
    lists = decoded(lists)
    for cell, items in zip(spellings, lists, strict=True):
        if width and are_flags(items) and len(set(items)) < len(items):
            raise other_width(quoted(cell), len(items), width)
    _require_tags(spellings, lists)
    lists = _with_whole_options(spellings, lists, known) if separator == "," else lists
    lists = _with_other_marks_split(lists, known)
    owners = np.repeat(np.arange(len(lists)), [*map(len, lists)])
    written = pl.Series([part for tags in lists for part in tags], dtype=pl.String)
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
    codes = codes[uses.cumsum() - uses]
    tags = np.zeros((len(lists), len(names)), dtype=bool)
    tags[owners[codes >= 0], codes[codes >= 0]] = True
    is_blank = np.array([cell.strip().lower() in _SAYS_NOTHING for cell in distinct])
    order = np.argsort(names, kind="stable")
    task = Multilabel(tuple(names[at] for at in order), separator=separator)
    return TagLists(task, tags[:, order][places], is_blank[places], width)
