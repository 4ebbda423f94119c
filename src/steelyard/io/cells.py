"""Cells of any type as strings."""

import json

import numpy as np
import polars as pl

from steelyard.core.arrays import Bools, Ints
from steelyard.core.spellings import SHEET_ERRORS

# What people and programs write for "no value". In a column of words these are words.
NO_VALUE = (
    *(
        "na",
        "n/a",
        "n.a.",
        "nan",
        "none",
        "null",
        "nil",
        "nat",
        "\\n",
        "<na>",
        "missing",
        "unknown",
    ),
    *("-", "--", "---", "—", "——", "–", "/", "?", ".", "无", "暂无", "未知", "缺失", "空"),
    *(error.lower() for error in SHEET_ERRORS),
)
_NESTED = r"^\s*(?:```\w*\s*)?(?:\[\s*[\[({]|\{)"
_CELLS_LOOKED_AT = 5000


def nameless(cells: pl.Series) -> pl.Series:
    """Drop the name, since Polars takes ^a$ or * for a pattern even in a series' methods."""
    return cells.alias("")


def present(cells: pl.Series) -> pl.Series:
    """Drop the nulls. A call to Polars has a price even when there are none."""
    return cells.drop_nulls() if cells.has_nulls() else cells


def as_text(cells: pl.Series) -> pl.Series:
    """Return each cell as a CSV file would hold it: 3.0 is 3, and a midnight is a date."""
    if cells.dtype.is_float():
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if isinstance(cells.dtype, pl.Datetime):
        written = cells.dt.to_string("%Y-%m-%d %H:%M:%S%.f")
        return written.str.strip_suffix(" 00:00:00")
    if isinstance(cells.dtype, pl.Duration):
        seconds = cells.dt.total_seconds().abs()
        minute, second = ((seconds // unit % 60).cast(pl.String).str.zfill(2) for unit in (60, 1))
        sign = pl.Series(["", "-"]).gather((cells.dt.total_seconds() < 0).cast(pl.UInt8))
        return sign + (seconds // 3600).cast(pl.String) + ":" + minute + ":" + second
    if cells.dtype == pl.Binary:
        return cells.bin.encode("hex")
    if cells.dtype.is_nested() or cells.dtype == pl.Object:
        dumped = [
            None if cell is None else json.dumps(cell, ensure_ascii=False, default=str)
            for cell in cells.to_list()
        ]
        return pl.Series(dumped, dtype=pl.String)
    return cells.cast(pl.String)


def tidy(cells: pl.Series) -> pl.Series:
    """Return text in half width, with single inner spaces and none outside. A blank is null."""
    text = as_text(cells)
    if not text.str.contains(r'[^ -~]|^ |  | $|^="|^$').any():
        return text
    text = text.str.normalize("NFKC").str.replace_all(r"[\x00\u200b\ufeff]", "")
    text = text.str.replace_all(r"\s{2,}|[^\S ]", " ").str.strip_chars()
    if text.str.starts_with('="').any():  # how exports make Excel keep a code's zeros
        text = text.str.replace(r'^="([^"]*)"$', "${1}")
    return text.replace("", None)


def unguarded(tidied: pl.Series) -> pl.Series:
    """Drop what bills put before a figure: the mark in `12.50, and the space in - $12.50."""
    if not tidied.str.contains("^(?:[`']|[-+] )").any():
        return tidied
    return tidied.str.replace(r"^(?:[`']|([-+]) )(-?\p{Sc}?\d)", "${1}${2}")


def spread_sample(cells: pl.Series, most: int) -> pl.Series:
    """Sample the whole column, at uneven steps so as to match no regular pattern of rows."""
    if len(cells) <= most:
        return cells
    starts = np.arange(most) * len(cells) // most
    return cells.gather(starts + np.random.default_rng(0).integers(len(cells) // most, size=most))


def pad_three_decimals(numbers: pl.Series) -> pl.Series:
    """Write a stored 1.125 as 1.1250, so that among typed numbers it cannot pass for 1125."""
    return numbers.str.replace(r"^(-?[1-9]\d{0,2}\.\d{3})$", "${1}0")


def says_no_value(tidied: pl.Series) -> pl.Series:
    return tidied.str.to_lowercase().is_in(NO_VALUE).fill_null(True)


def with_a_value(tidied: pl.Series) -> pl.Series:
    # Each such word lacks a digit, or is an error of Excel's. This look is the quicker.
    if not tidied.has_nulls() and tidied.str.contains("^[^#]*[0-9]").all():
        return tidied
    return tidied.filter(~says_no_value(tidied))


def filled_in(grid: pl.DataFrame, place: int, rows: Ints) -> Bools:
    """Return whether each of these rows has more than white space in one column."""
    cells = grid.to_series(place)
    cells = cells if len(rows) == len(cells) else cells.gather(rows)
    return (cells.str.strip_chars_start().str.len_bytes() > 0).fill_null(False).to_numpy()


def is_nested(cells: pl.Series) -> bool:
    """Return whether any of the first cells holds a record, or a list of lists or records."""
    if cells.dtype != pl.String and not cells.dtype.is_nested():
        return False
    return bool(as_text(cells.head(_CELLS_LOOKED_AT)).str.contains(_NESTED).any())
