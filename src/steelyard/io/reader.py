"""The one way in: a path, a folder of parts, a sample or a data frame becomes tables."""

import io
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np
import polars as pl

from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase
from steelyard.core.options.checks import require_between
from steelyard.core.options.shared import FileOptions
from steelyard.io.csv.conll import conll_layout, conll_table
from steelyard.io.csv.reader import delimited_tables
from steelyard.io.decoding import decoding
from steelyard.io.excel.reader import read_workbook
from steelyard.io.files import first_bytes, limited, opened, require_unpacked_size
from steelyard.io.folders import folder_batches, joined_parts, parts_of
from steelyard.io.frames import as_polars, json_frame
from steelyard.io.layout.header import HeaderHints
from steelyard.io.limits import MOST_CELL_BYTES, long_cell, no_rows, not_a_table, require_shape
from steelyard.io.parquet import ColumnChooser, parquet_frames
from steelyard.io.samples import SAMPLE_PREFIX, load_sample
from steelyard.io.table import Source, Table

# A path, "sample:NAME", a Table, or a Polars, pandas or Arrow table.
Data: TypeAlias = Any

_BATCH_ROWS = 50_000  # larger batches spread the fixed cost of each, but take more memory
_LAST_HEADER_ROW = 10_000  # no preamble is longer, so a larger number is a slip
_CALENDAR = (-719_162, 2_932_896)  # Python's years 1 to 9999, in days from 1970


@dataclass(frozen=True)
class _ReadRequest:
    options: FileOptions
    expected: list[str]
    whole: bool
    only: ColumnChooser | None = None
    every_row: bool = False


def read_table(
    data: Data,
    options: FileOptions | None = None,
    *,
    expected: Sequence[str] = (),
    every_row: bool = False,
) -> Table:
    """Read a whole table. Column names that are `expected` help to tell header from title."""
    request = _ReadRequest(options or {}, [*map(str, expected)], whole=True, every_row=every_row)
    first, *others = _tables(data, request)
    return joined_parts([first, *others]) if others else first


def read_batches(
    data: Data,
    options: FileOptions | None = None,
    *,
    expected: Sequence[str] = (),
    rows: int = _BATCH_ROWS,
    only: ColumnChooser | None = None,
) -> Iterator[Table]:
    """Yield the rows of `read_table` in batches. A batch's findings cover all rows so far.

    Given the names of the columns, `only` chooses those to keep; Parquet reads no others.
    """
    for table in _tables(data, _ReadRequest(options or {}, [*map(str, expected)], False, only)):
        if only:
            kept = [*map(table.cells.get_column, only(table.cells.columns))]
            table = replace(table, cells=pl.DataFrame(kept))
        for start in range(0, len(table), rows):
            numbers = table.row_numbers[start : start + rows]
            yield replace(
                table, cells=table.cells.slice(start, rows), row_numbers=numbers, is_batch=True
            )


def path_of(data: Data) -> Path | None:
    is_sample = isinstance(data, str) and data.startswith(SAMPLE_PREFIX)
    is_path = isinstance(data, str | os.PathLike) and not is_sample
    return Path(data).expanduser() if is_path else None


def _tables(data: Data, request: _ReadRequest) -> Iterator[Table]:
    if isinstance(data, Table):
        yield data
    elif (path := path_of(data)) and os.path.isdir(path):  # noqa: PTH112 (it never raises)
        yield from folder_batches((_file_tables(part, request) for part in parts_of(path)), path)
    elif path:
        yield from (replace(table, path=path) for table in _file_tables(path, request))
    elif isinstance(data, str):
        yield _frame_table(load_sample(data.removeprefix(SAMPLE_PREFIX)), Source(data, "sample"))
    else:
        yield _within_limits(_frame_table(as_polars(data), Source("data", "data frame")))


def _file_tables(path: Path, request: _ReadRequest) -> Iterator[Table]:
    with opened(path, whole=request.whole) as stream:
        yield from map(_within_limits, _parse(stream, path.name, request))


def _parse(stream: IO[bytes], name: str, request: _ReadRequest) -> Iterator[Table]:
    """Parse a file in the format that its first bytes show, since extensions often lie."""
    magic = first_bytes(stream)
    header = request.options.get("header")
    require_between("header", header, 0, _LAST_HEADER_ROW)
    hints = HeaderHints(request.expected, header, request.every_row)
    if magic.startswith(b"PAR1"):
        file = stream if isinstance(stream, io.BufferedReader) else _whole_content(stream, name)
        done = 0
        for frame in parquet_frames(file, name, request.only, whole=request.whole):
            yield _frame_table(frame, Source(name, "parquet"), done)
            done += frame.height
        return
    if magic.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        sheet = request.options.get("sheet")
        yield read_workbook(_whole_content(stream, name), name, sheet, hints)
        return
    with decoding(stream, name, request.options.get("encoding")) as (blocks, encoding):
        first = next(blocks)
        blocks = chain([first], blocks)
        if re.match(rb"(?i)\s*<(?:!doctype|html|table|meta|head|\?xml)\b", first):
            raise InputError(
                Phrase(f"{name} is a web page or XML.", f"{name} 是网页或 XML。"),
                hint=Phrase(
                    "Open it in a spreadsheet program, and save it as .xlsx.",
                    "请用电子表格软件打开，再另存为 .xlsx。",
                ),
            )
        if first.startswith(b"{\\rtf"):  # which Word saves as plain text
            raise not_a_table(name)
        if opening := re.match(rb'\s*(\[\s*)?\{\s*["}]', first):
            source = Source(name, "json" if opening[1] else "json lines", encoding)
            yield _frame_table(json_frame(b"".join(limited(blocks, name)).decode(), name), source)
        elif header is None and (layout := conll_layout(first)):
            text = b"".join(limited(blocks, name)).decode()
            yield conll_table(text, layout, Source(name, "CoNLL", encoding))
        else:
            source = Source(name, "delimited text", encoding)
            yield from delimited_tables(blocks, source, hints, whole=request.whole)


def _whole_content(stream: IO[bytes], name: str) -> bytes:
    """Return all the bytes, for a format that cannot be read a piece at a time."""
    require_unpacked_size(stream, name)
    return stream.read()


def _frame_table(frame: pl.DataFrame, source: Source, rows_before: int = 0) -> Table:
    if frame.is_empty():
        raise no_rows(source.name)
    return Table(frame, source, np.arange(rows_before + 1, rows_before + frame.height + 1))


def _within_limits(table: Table) -> Table:
    require_shape(table.source.name, *table.cells.shape)
    for name, kind in table.cells.schema.items():
        if kind == pl.String and (cells := table.column(name)).estimated_size() > MOST_CELL_BYTES:
            too_long = cells.str.len_bytes() > MOST_CELL_BYTES
            if too_long.any():
                raise long_cell(table.source.name, int(table.row_numbers[too_long.arg_max()]))
        if kind in (pl.Date, pl.Datetime):
            days = table.column(name).cast(pl.Date).cast(pl.Int64)
            table.place(name, np.arange(len(table))).refuse(
                ~days.is_between(*_CALENDAR).fill_null(True).to_numpy(),
                Phrase("is not a date from year 1 to 9999", "不是 1 年到 9999 年之间的日期"),
            )
    return table
