"""Delimited text to grids of strings, a block at a time."""

import io
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from steelyard.core.arrays import Ints
from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase
from steelyard.io.csv.fast_path import clean_cells, parse_plain, split_at_rows
from steelyard.io.csv.separator import ONE_COLUMN, find_separator
from steelyard.io.csv.standard import csv
from steelyard.io.layout.header import HeaderHints
from steelyard.io.limits import MOST_CELL_BYTES, long_cell, require_shape

_SAMPLE_BYTES = 2_000_000  # enough for many rows, even of long texts
_FEWEST_REGULAR_LINES = 10  # fewer lines may have the same number of separators by chance
_BATCH_ROWS = 20_000  # rows take much more memory as Python lists than as columns
_MOST_PADDING = 20_000_000  # blank cells; one very wide row must not use up the memory


class CellGrid(NamedTuple):
    cells: pl.DataFrame
    widths: Ints  # the fields that each row had before it was padded

    @classmethod
    def joined(cls, grids: Sequence["CellGrid"]) -> "CellGrid":
        cells = pl.concat([grid.cells for grid in grids], how="diagonal")
        return cls(cells, np.concatenate([grid.widths for grid in grids]))


class DelimitedParser:
    """Parses blocks of UTF-8, with the separator and the quoting that the first one shows."""

    def __init__(self, first: bytes, name: str, hints: HeaderHints) -> None:
        sample = first[:_SAMPLE_BYTES].decode(errors="ignore")
        self._delimiter, self._width = find_separator(sample, hints)
        require_shape(name, 1, self._width)
        mark = re.escape(self._delimiter)
        self._padded = bool(re.match(rf"[^\n\r{mark}]*(?:{mark} [^\n\r{mark}]*)+[\n\r]", sample))
        self._cell_in_quotes = re.compile(f'(?:^|[\n\r]|{mark})"'.encode())
        blanks = " \t".replace(self._delimiter, "")
        cell = f'((?:^|(?<=[\n\r])|{mark})"(?:[^"]|"")*+)"([{blanks}]*)'
        self._padded_quotes = re.compile(cell.encode())
        self._name = name
        self._rows_done = 0
        self._has_quoted_cells = opens_quoted = sample.startswith('"')
        self.keeps_quotes = not opens_quoted and _has_stray_quotes(sample, self._delimiter)

    @property
    def separator(self) -> str | None:
        return None if self._delimiter == ONE_COLUMN else self._delimiter

    def grids(self, blocks: Iterator[bytes]) -> Iterator[CellGrid]:
        unfinished = b""
        for piece, is_last, plain in self._parsed_ahead(blocks):
            text = unfinished + piece
            if len(text) > 2 * MOST_CELL_BYTES and not piece.endswith((b"\n", b"\r")):
                raise long_cell(self._name, self._rows_done + 1)
            if plain is None or unfinished or self.keeps_quotes:
                grid, stop = self._parse(text, is_last)
            else:
                grid = CellGrid(plain, np.full(plain.height, self._width))
                stop = len(text)
            if not (self._has_quoted_cells or self.keeps_quotes or is_last) and b'"' in text:
                self._has_quoted_cells = bool(self._cell_in_quotes.search(text, 0, stop))
            self._rows_done += len(grid.widths)
            unfinished = text[stop:]
            if len(grid.widths):
                yield grid

    def _parsed_ahead(
        self, blocks: Iterator[bytes]
    ) -> Iterator[tuple[bytes, bool, pl.DataFrame | None]]:
        """Yield (piece, is_last, cells or None), trying Polars on two pieces at once."""

        def attempt(text: bytes, is_last: bool) -> tuple[bytes, bool, pl.DataFrame | None]:
            plain = None if self._padded else parse_plain(text, self._delimiter, self._width)
            return text, is_last, plain

        with ThreadPoolExecutor(2) as pool:
            ahead = None
            for piece in split_at_rows(blocks, 2 * MOST_CELL_BYTES):
                current = ahead
                ahead = pool.submit(attempt, *piece)
                if current:
                    yield current.result()
            if ahead:
                yield ahead.result()

    def _parse(self, text: bytes, is_last: bool) -> tuple[CellGrid, int]:
        """Return the complete rows, and the offset at which they stop."""
        if self.keeps_quotes:
            return self._parse_rows(text, is_last, quoting=csv.QUOTE_NONE)
        strictly = partial(self._parse_rows, strict=True, skipinitialspace=self._padded)
        try:
            return strictly(text, is_last)
        except _BrokenQuoteError as error:
            with suppress(_BrokenQuoteError):
                # The padding moves inside the quotes, so that every row stops where it did.
                return strictly(self._padded_quotes.sub(rb'\1\2"', text), is_last)
            # Some programs never quote, so a cell may simply begin with a quotation mark.
            grid, stop = self._parse_rows(text, is_last, quoting=csv.QUOTE_NONE)
            if self._has_quoted_cells or len(set(grid.widths[grid.widths > 0])) > 1:
                raise _unclosed(self._name, self._rows_done + error.row) from error
            self.keeps_quotes = True
            return grid, stop

    def _parse_rows(self, lines: bytes, is_last: bool, **style: Any) -> tuple[CellGrid, int]:
        source = io.StringIO(lines.decode(), newline="")
        rows = list[list[str]]()
        end = 0
        grids = [CellGrid(pl.DataFrame(schema={"0": pl.String}), np.zeros(0, dtype=np.int64))]
        try:
            for row in csv.reader(source, delimiter=self._delimiter, **style):
                rows.append(row)
                end = source.tell()
                if len(rows) == _BATCH_ROWS:
                    grids.append(self._grid(rows, grids))
                    rows = []
        except csv.Error as error:
            goes_on = not is_last and "end of data" in str(error)
            if not goes_on or source.tell() - end > MOST_CELL_BYTES:
                done = sum(len(grid.widths) for grid in grids) + len(rows)
                raise _BrokenQuoteError(done + 1) from error
        source.seek(end)
        stop = len(lines) - len(source.read().encode())
        return CellGrid.joined([*grids, self._grid(rows, grids)]), stop

    def _grid(self, rows: list[list[str]], earlier: list[CellGrid]) -> CellGrid:
        widths = np.array([len(row) for row in rows], dtype=np.int64)
        widest = int(widths.max(initial=0))
        require_shape(self._name, 1, widest)
        if (widest - self._width) * len(rows) > _MOST_PADDING:
            row = self._rows_done + sum(len(grid.widths) for grid in earlier) + widths.argmax() + 1
            raise too_wide(self._name, int(row), widest, self._width, self._delimiter)
        columns = list(zip_longest(*rows)) or [(None,) * len(rows)]
        cells = pl.DataFrame(
            [pl.Series(str(at), column, dtype=pl.String) for at, column in enumerate(columns)]
        )
        return CellGrid(clean_cells(cells), widths)


class _BrokenQuoteError(Exception):
    def __init__(self, row: int) -> None:
        self.row = row


def _unclosed(name: str, row: int) -> InputError:
    return InputError(
        Phrase(
            f"A quoted cell in row {row} of {name} is not closed properly.",
            f"{name} 第 {row} 行有一个带引号的单元格没有正确结束。",
        ),
        hint=Phrase(
            'Double each " inside a quoted cell, or save the file again as .xlsx.',
            '请把引号内的 " 写成两个，或将文件另存为 .xlsx。',
        ),
    )


def too_wide(name: str, row: int, cells: int, width: int, separator: str | None) -> InputError:
    return InputError(
        Phrase(
            f"Row {row} of {name} has {cells} cells, and the header {width}.",
            f"{name} 第 {row} 行有 {cells} 个单元格，而表头只有 {width} 个。",
        ),
        hint=Phrase(
            f"Put quotes around cells that contain {separator!r}, or name every column.",
            f"请给含有 {separator!r} 的单元格加上引号，或为每一列命名。",
        ),
    )


def _has_stray_quotes(sample: str, separator: str) -> bool:
    """Return whether every line is a whole row, though quotes would join several of them."""
    lines = list(filter(None, re.split("[\r\n]", sample)[:-1])) if '"' in sample else []
    marks = {line.count(separator) for line in lines}
    if len(lines) < _FEWEST_REGULAR_LINES or len(marks) > 1 or marks == {0}:
        return False
    return sum(1 for _ in csv.reader(lines, delimiter=separator)) < len(lines) - 1
