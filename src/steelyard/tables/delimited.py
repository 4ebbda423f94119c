"""Delimited text to a grid of strings."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice, zip_longest
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from steelyard.arrays import Ints
from steelyard.errors import InputError
from steelyard.phrase import Phrase
from steelyard.tables.formulas import unguard
from steelyard.tables.table import loosely

_SEPARATORS = "\t;,|"
_ONE_COLUMN = "\x1f"
_SAMPLE_CHARACTERS = 1_000_000
_SAMPLE_ROWS = 200
_BATCH_ROWS = 20_000


class Grid(NamedTuple):
    cells: pl.DataFrame
    widths: Ints  # the fields that each row had before it was padded
    separator: str | None


def parse_delimited(text: str, name: str, expected: Sequence[str]) -> Grid:
    # Polars' reader refuses a quote inside a bare cell (5" pipe), which real exports are full of.
    csv.field_size_limit(2**31 - 1)
    sample = text[:_SAMPLE_CHARACTERS]
    # Below a lone column's name, a comma is part of the text.
    lone = loosely(re.split("[\r\n]", sample, maxsplit=1)[0].strip('"')) in map(loosely, expected)
    separator = _ONE_COLUMN if lone and len(expected) == 1 else _separator(sample)
    padded = re.match(rf"[^\n\r{separator}]*(?:[{separator}] [^\n\r{separator}]*)+[\n\r]", sample)
    try:
        cells, widths = _grid(_rows(text, separator, strict=True, skipinitialspace=bool(padded)))
    except _BrokenQuoteError as error:
        # Some programs never quote, so a cell may simply begin with a quotation mark.
        cells, widths = _grid(_rows(text, separator, quoting=csv.QUOTE_NONE))
        if sample.startswith('"') or len(set(widths[widths > 0])) > 1:
            raise InputError(
                Phrase(
                    f"A quoted cell in row {error.row} of {name} is not closed properly.",
                    f"{name} 第 {error.row} 行有一个带引号的单元格没有正确结束。",
                ),
                hint=Phrase(
                    'Double each " inside a quoted cell, or save the file again as .xlsx.',
                    '请把引号内的 " 写成两个，或将文件另存为 .xlsx。',
                ),
            ) from error
    return Grid(cells, widths, None if separator == _ONE_COLUMN else separator)


class _BrokenQuoteError(Exception):
    def __init__(self, row: int) -> None:
        self.row = row


def _rows(text: str, separator: str, **dialect: Any) -> Iterator[list[str]]:
    done = 0
    try:
        for row in csv.reader(io.StringIO(text, newline=""), delimiter=separator, **dialect):
            yield row
            done += 1
    except csv.Error as error:
        raise _BrokenQuoteError(done + 1) from error


def _separator(sample: str) -> str:
    """The one that gives the most rows the same number of fields."""
    if declared := re.match(r"sep=(.)[\r\n]", sample):
        return declared[1]

    def regularity(separator: str) -> float:
        rows = islice(_rows(sample, separator), _SAMPLE_ROWS)
        widths = [len(row) for row in rows if len(row) > 1 or "".join(row).strip()]
        split = Counter(width for width in widths if width > 1)
        if not split:
            return 0
        usual, alike = split.most_common(1)[0]
        # A first line that is split like the rest is a header; one that is not may be a title.
        enough = widths[0] > 1 or alike >= 0.9 * (len(widths) - min(widths.index(usual), 10)) > 1
        return (alike + (widths[0] == usual)) / len(widths) if enough else 0

    scores = {separator: regularity(separator) for separator in _SEPARATORS}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] else _ONE_COLUMN


def _grid(rows: Iterator[list[str]]) -> tuple[pl.DataFrame, Ints]:
    parts, widths = [pl.DataFrame(schema={"0": pl.String})], []
    while batch := list(islice(rows, _BATCH_ROWS)):
        widths += [len(row) for row in batch]
        columns = list(zip_longest(*batch)) or [(None,) * len(batch)]
        parts.append(
            pl.DataFrame(
                unguard(pl.Series(str(place), column, dtype=pl.String).replace("", None))
                for place, column in enumerate(columns)
            )
        )
    return pl.concat(parts, how="diagonal", rechunk=True), np.array(widths, dtype=np.int64)
