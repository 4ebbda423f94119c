"""Cells that hold a list, as programs print one and as people type one."""

import ast
import json
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, lru_cache, partial

import polars as pl

_OPEN, _CLOSE = r"(（\[【{", r")）\]】}"
_INSIDE = f"[^{_OPEN}{_CLOSE}]"
_PAIR = f"[{_OPEN}](?:{_INSIDE}|[{_OPEN}]{_INSIDE}*+[{_CLOSE}])*+[{_CLOSE}]"
BRACKETED = re.compile(f"(?<![:;=]){_PAIR}")  # but for a face such as :(
_PRICE = r"[$¥€£]\d+(?:,\d{3})+"
# Each rewrites another library's form as Python's own.
_REWRITES = (
    (r"\bnp\.\w+\(('[^']*'|[^()']*)\)", r"\1"),  # np.str_('a')
    (r"^[\w.]+\((\[.*\]|\{.*\})(?:,\s*\w+=.*)?\)$", r"\1"),  # array([1, 0], dtype=int8)
    (r"^(?:c|[Ll]ist|[Ss]et|Seq|WrappedArray|ArrayBuffer|ArraySeq)\((.*)\)$", r"[\1]"),
    (r"^(?:character|integer|numeric|logical|frozenset)\(0?\)$", "[]"),
    (r"(?<=[\[ ,])(\d+)L(?=[\],])", r"\1"),  # R's whole numbers
    (r"'\s+'", "', '"),  # NumPy prints no commas
)
_FLAGS = {"0": False, "1": True, "false": False, "true": True, "f": False, "t": True}
_NUMBER = r"-?\d+\.?\d*(?:e[-+]?\d+)?"
_SPACED = re.compile(rf"(?i)\s*(?:(?:{_NUMBER}|true|false)(?:[\s;]+|$))+")
# A quote or a number inside tells a program's list from a name such as [deleted].
_PLAINLY_A_LIST = (
    r"""^[\w.]*[\[({]+ *(?:["'\]]|np\.|\d+\.? *\]|(?i:[01]|true|false)(?:\.0*)?[, ])"""
)
_NEGATIVE = r"\(\d+(?:,\d{3})+(?:\.\d+)?\)"  # as accountants write it
_json = partial(json.loads, parse_float=str)  # 250.0 and 250.00 may be two codes


def split(cell: str, marks: Sequence[str]) -> list[str]:
    """Split at any of the marks, but not inside brackets or a part that is in quotes."""
    parts = (quoted or bare for quoted, bare in _part(tuple(marks)).findall(cell))
    return [*filter(None, map(str.strip, parts))]


@cache
def _part(marks: tuple[str, ...]) -> re.Pattern[str]:
    mark = "|".join(map(re.escape, marks))
    quoted = ' *"([^"]*)" *'
    bare = f"((?:(?!{mark})(?:{BRACKETED.pattern}|{_PRICE}|.))*+)"
    return re.compile(f"(?s)(?:{quoted}|{bare})(?:{mark}|$)")


def items_of(cell: str) -> list[str] | None:
    """Return the items of a flat list that a program printed, or None for any other cell."""
    cell = cell.strip()
    if re.fullmatch("[01](?: [01])+", cell):
        return cell.split()
    if not cell.endswith(("]", ")", "}")):
        return None
    for pattern, plain in _REWRITES:
        cell = re.sub(pattern, plain, cell, flags=re.DOTALL)
    if cell[0] not in "[({" or re.fullmatch(_NEGATIVE, cell):
        return None
    for parse in (_json, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            if isinstance(value := parse(cell), list | tuple | set | dict):
                return _items(value)
    inner = cell[1:-1]
    if cell[0] + cell[-1] not in ("[]", "{}") or re.search(r"[\[\]{}]", inner):
        return None
    return inner.replace(";", " ").split() if _SPACED.fullmatch(inner) else split(inner, ",")


def _items(value: object) -> list[str] | None:
    if isinstance(value, dict):
        flags = [_flag(str(item)) for item in value.values()]
        if None not in flags:  # {"price": 1, "service": 0}
            return _items([key for key, flag in zip(value, flags, strict=True) if flag])
        return _items(*value.values()) if len(value) == 1 else None  # {"choices": [...]}
    if not isinstance(value, list | tuple | set):
        return [] if value is None else [str(value).encode(errors="replace").decode()]
    parts = [None if isinstance(item, list | tuple) else _items(item) for item in value]
    return None if None in parts else [item for part in parts for item in part or ()]


@lru_cache(maxsize=1024)
def _flag(item: str) -> bool | None:
    return _FLAGS.get(re.sub(r"\.0*$", "", item.lower()))


def are_flags(items: list[str]) -> bool:
    return len(items) > 1 and all(_flag(item) is not None for item in items)


def multi_hot_width(lists: Sequence[list[str]]) -> int | None:
    """Return the number of tags, if the lists have a 0 or a 1 for each, as [0, 0, 1, 1] does."""
    flags = [*filter(are_flags, lists)]
    # Among other lists, [0, 1] names two tags by their places.
    if len(flags) < sum(map(bool, lists)):
        flags = [items for items in flags if len(items) > len(set(items))]
        flags = flags if len(flags) > 1 else []
    return Counter(map(len, flags)).most_common(1)[0][0] if flags else None


def decoded(lists: Sequence[list[str]]) -> list[list[str]]:
    """Name the tags of multi-hot lists by their places, from 0. Other lists stay as they are."""
    width = multi_hot_width(lists)
    return [
        [str(at) for at, item in enumerate(items) if _flag(item)]
        if len(items) == width and are_flags(items)
        else items
        for items in lists
    ]


def unbracketed(labels: pl.Series) -> pl.Series:
    """Turn the ["好评"] of labelling tools into 好评, [0, 1, 0] into 1, and [] into null."""
    places = labels.str.contains(_PLAINLY_A_LIST).arg_true()
    found = {at: items for at in places if (items := items_of(labels[at])) is not None}
    if not multi_hot_width([*found.values()]):  # then [0, 10] is an interval
        found = {at: items for at, items in found.items() if not _are_numbers(labels[at], items)}
    if not found:
        return labels
    plain = [", ".join(sorted(items)) or None for items in decoded([*found.values()])]
    return labels.clone().scatter([*found], pl.Series(plain, dtype=pl.String))


def _are_numbers(cell: str, items: list[str]) -> bool:
    return len(items) > 1 and not re.search("[\"']", cell)
