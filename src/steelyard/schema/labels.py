"""Columns of cells as labels, by the rule of `core.spellings`."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np
import polars as pl

from steelyard.core.arrays import Ints
from steelyard.core.spellings import SHEET_ERRORS, WHOLE_NUMBER, match_spellings
from steelyard.core.spellings import merge_spellings as merge_spellings
from steelyard.io.cells import as_text, tidy
from steelyard.schema.written.lists import unbracketed

Order: TypeAlias = str | Sequence[object] | None

# Commas come first, and so are used unless another separator fits the labels better.
_SEPARATORS = (",，", ";；", "、", "<＜", ",，;；、", ",，;；、<＜")

_FEW_CELLS = 1000  # Python looks these up before Polars has made its plan
_DOTTED = r"\d\.\d*[1-9]$"
_MANY_CELLS = 10_000  # in a long column, it pays to tidy only the distinct cells


def as_labels(cells: pl.Series) -> pl.Series:
    """Return cells in the form in which labels compare: 1.0 is "1", and #N/A is a blank."""
    text = as_text(cells)
    if not text.str.contains(r"[^!-~]|[#.,=]|^$").any():
        return text
    if len(text) < _MANY_CELLS:
        return _tidied_labels(text)
    distinct = text.drop_nulls().unique()
    labels = _tidied_labels(distinct)
    return text if labels.equals(distinct) else text.replace_strict(distinct, labels, default=None)


def _tidied_labels(text: pl.Series) -> pl.Series:
    labels = tidy(text).replace(SHEET_ERRORS, [None] * len(SHEET_ERRORS))
    return labels.str.replace(WHOLE_NUMBER, "${1}")


def places_in(distinct: pl.Series, values: pl.Series) -> Ints:
    """Return each value's index among the distinct ones, or -1 for a null."""
    if len(distinct) + len(values) < _FEW_CELLS and values.dtype == distinct.dtype == pl.String:
        known = {label: at for at, label in enumerate(distinct.to_list())}
        return np.array([known.get(value, -1) for value in values.to_list()], dtype=np.int64)
    places = pl.int_range(len(distinct), eager=True)
    return values.replace_strict(distinct, places, default=-1, return_dtype=pl.Int64).to_numpy()


def numbered(cells: pl.Series) -> tuple[list[str], Ints]:
    """Return the distinct labels, as most often written, and each cell's index or -1."""
    cells = cells if cells.dtype.is_integer() else as_text(cells)
    written, rows = cells.drop_nulls().rename("written").value_counts(name="rows")
    shown = unbracketed(as_text(written))
    spellings = pl.DataFrame({"label": _as_keys(shown), "as": shown, "rows": rows})
    usual = (
        spellings.drop_nulls()
        .sort("label", "rows", "as", descending=[False, True, False])
        .unique("label", keep="first", maintain_order=True)
    )
    # Among codes such as 38.9, the zeros of 250.00 are part of its name.
    is_number = usual["label"].str.contains(r"^-?\d+$") & (not shown.str.contains(_DOTTED).any())
    names = usual["label"].zip_with(is_number, usual["as"].str.strip_chars())
    places = np.r_[places_in(usual["label"], spellings["label"]), -1]
    return names.to_list(), places[places_in(written, cells)]


def joined_spellings(labels: list[str], codes: Ints) -> tuple[list[str], Ints]:
    """Merge the stray spellings in what `numbered` returned."""
    keys = _keys(labels)
    counts = np.bincount(codes[codes >= 0], minlength=len(keys)).tolist()
    merges = merge_spellings(dict(zip(keys, counts, strict=True)))
    kept = {key: label for key, label in zip(keys, labels, strict=True) if key not in merges}
    place = {key: at for at, key in enumerate(kept)}
    return list(kept.values()), np.array([*(place[merges.get(k, k)] for k in keys), -1])[codes]


def _keys(labels: Sequence[str]) -> list[str]:
    return _as_keys(unbracketed(pl.Series(labels, dtype=pl.String))).fill_null("").to_list()


def _as_keys(distinct: pl.Series) -> pl.Series:
    """Return `as_labels`, but for 250.0 beside 250.00: no program writes one number both ways."""
    keys = as_labels(distinct)
    if not distinct.str.contains(".00", literal=True).any():
        return keys
    both = pl.DataFrame({"key": keys, "written": tidy(distinct)})
    key, written = pl.col("key"), pl.col("written")
    are_codes = written.filter(written.str.contains(r"\.0+$")).n_unique().over(key) > 1
    return both.select(pl.when(are_codes).then(written).otherwise(key)).to_series()


def with_zeros_restored(labels: pl.Series, known: Sequence[str]) -> pl.Series:
    """Match codes that lost their leading zeros in a spreadsheet, or kept them, to known ones."""
    distinct = labels.drop_nulls().unique()
    new = set(distinct.filter(distinct.str.contains(r"^[0-9]+$")).to_list()).difference(known)
    codes = defaultdict(list)
    for code in filter(str.isdigit, known if new else ()):
        codes[code.lstrip("0")].append(code)
    matches = {label: codes[label.lstrip("0")] for label in new}
    found = {label: alike[0] for label, alike in matches.items() if len(alike) == 1}
    return labels.replace(found) if found else labels


def match_labels(
    labels: Sequence[str], known: Sequence[str], *, as_read: bool = False
) -> list[int]:
    """Return each label's index among the known ones, or -1. An exact spelling wins.

    Labels that are `as_read` by `as_labels` need no tidying again.
    """
    if as_read:
        return match_spellings(labels, known)
    exact = {label: at for at, label in enumerate(known)}
    places = match_spellings(_keys(labels), _keys(known))
    return [exact.get(label, at) for label, at in zip(labels, places, strict=True)]


def new_labels(labels: Sequence[str], known: Sequence[str]) -> list[str]:
    """Return the labels that are none of the known ones, however they are spelled."""
    return [label for label, at in zip(labels, match_labels(labels, known), strict=True) if at < 0]


def labels_in_order(order: Order, columns: Iterable[pl.Series]) -> list[str]:
    """Split a string where that gives most of the columns' labels: <10,10-20 has two."""
    if not isinstance(order, str):
        return [str(label) for label in order or ()]
    used = sorted({label for cells in columns for label in numbered(cells)[0]})
    readings = (re.split(f"[{separator}]", order) for separator in _SEPARATORS)
    return max(readings, key=lambda labels: len(set(match_labels(used, labels)) - {-1}))
