"""The one way in: a path, a sample or a data frame becomes a Table."""

import gzip
import io
import os
import re
import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import chardet
import fastexcel
import numpy as np
import polars as pl

from steelyard.errors import InputError
from steelyard.phrase import Phrase, counted, listed, quoted
from steelyard.results.commands import Source
from steelyard.results.values import Finding
from steelyard.tables.delimited import Grid, parse_delimited
from steelyard.tables.frames import as_polars, of_json
from steelyard.tables.layout import Layout, empty_file, find_layout, no_rows
from steelyard.tables.samples import SAMPLE_PREFIX, load_sample
from steelyard.tables.table import Table
from steelyard.tables.workbook import read_workbook

# A path, "sample:NAME", a Table, or a Polars, pandas or Arrow table.
Data: TypeAlias = Any

# Only what our users save: with Big5 among the candidates, French is taken for Chinese.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "gb18030", "cp1252")
_DAMAGE = (
    *(pl.exceptions.PolarsError, pl.exceptions.PanicException, fastexcel.FastExcelError),
    *(gzip.BadGzipFile, zlib.error, EOFError),
)


def read_table(
    data: Data,
    *,
    encoding: str | None = None,
    sheet: str | None = None,
    expected: Sequence[str] = (),
) -> Table:
    """Column names that are `expected` help to tell the header from a title."""
    if isinstance(data, Table):
        return data
    if isinstance(data, str) and data.startswith(SAMPLE_PREFIX):
        return _of_frame(load_sample(data.removeprefix(SAMPLE_PREFIX)), Source(data, "sample"))
    if not isinstance(data, str | os.PathLike):
        return _of_frame(as_polars(data), Source("data", "data frame"))
    path = Path(data).expanduser()
    content = read_bytes(path)
    try:
        return replace(
            _parse(content, path.name, encoding, sheet, [*map(str, expected)]), path=path
        )
    except _DAMAGE as error:
        cause = quoted(str(error).partition("\n")[0], 120)
        raise InputError(
            Phrase(
                f"{path.name} is damaged, locked with a password, or not a table: {cause}.",
                f"{path.name} 已损坏、设有密码或不是表格：{cause}。",
            ),
            hint=Phrase("Save or export it again.", "请重新保存或导出。"),
        ) from error


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError as error:
        raise InputError(
            Phrase(f"No such file: {path}.", f"找不到文件：{path}。"),
            hint=Phrase("Check the name and the folder.", "请检查文件名和所在的文件夹。"),
        ) from error
    except OSError as error:
        raise InputError(
            Phrase(
                f"Cannot read {path}: {error.strerror}.", f"无法读取 {path}：{error.strerror}。"
            ),
            hint=Phrase("Give the path of a file that you may read.", "请给出一个可读取的文件。"),
        ) from error


def read_text(path: Path) -> str:
    return _decode(read_bytes(path), path.name, None)[0]


def _parse(
    content: bytes, name: str, encoding: str | None, sheet: str | None, expected: list[str]
) -> Table:
    """The first bytes say what a file is; its extension often lies."""
    if content.startswith(b"\x1f\x8b"):
        content = gzip.decompress(content)
    if content.startswith(b"PAR1"):
        return _of_frame(pl.read_parquet(io.BytesIO(content)), Source(name, "parquet"))
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return read_workbook(content, name, sheet, expected)

    text, encoding = _decode(content, name, encoding)
    opening = text[:1000].lstrip()
    if not opening and not text.strip():
        raise empty_file(name)
    if re.match(r"(?:\[\s*)?\{", opening):
        form = "json lines" if opening.startswith("{") else "json"
        return _of_frame(of_json(text, name), Source(name, form, encoding))

    grid = parse_delimited(text, name, expected)
    layout = find_layout(grid.cells, name, expected)
    findings = layout.findings + _check_widths(grid, layout, name)
    body = grid.cells[layout.rows]
    cells = pl.DataFrame({title: body.to_series(at) for title, at in layout.columns.items()})
    source = Source(name, "delimited text", encoding, grid.separator)
    return Table(cells, source, layout.rows + 1, findings, frozenset(cells.columns))


def _decode(content: bytes, name: str, encoding: str | None) -> tuple[str, str]:
    encoding = (
        encoding
        or chardet.detect(
            content, max_bytes=len(content) or 1, include_encodings=_ENCODINGS, compat_names=False
        )["encoding"]
        or "utf-8"
    )
    try:
        return content.decode(encoding).removeprefix("\ufeff"), encoding
    except (UnicodeError, LookupError) as error:
        raise InputError(
            Phrase(
                f"{name} cannot be read as text in {quoted(encoding)}: {error}.",
                f"{name} 无法按 {quoted(encoding)} 编码读成文本：{error}。",
            ),
            hint=Phrase(
                "If it is a table, name its encoding with --encoding.",
                "如果它是表格，请用 --encoding 指定编码。",
            ),
        ) from error


def _check_widths(grid: Grid, layout: Layout, name: str) -> tuple[Finding, ...]:
    """A row with cells beyond the header has been shifted by a stray separator."""
    width = grid.widths[layout.rows[0] if layout.header is None else layout.header]
    if beyond := [place for place in layout.columns.values() if place >= width]:
        spilled = grid.cells[layout.rows, beyond[0]].is_not_null().to_numpy()
        row = layout.rows[spilled.argmax()]
        raise InputError(
            Phrase(
                f"Row {row + 1} of {name} has {grid.widths[row]} cells, and the header {width}.",
                f"{name} 第 {row + 1} 行有 {grid.widths[row]} 个单元格，而表头只有 {width} 个。",
            ),
            hint=Phrase(
                f"Put quotes around cells that contain {grid.separator!r}, or name every column.",
                f"请给含有 {grid.separator!r} 的单元格加上引号，或为每一列命名。",
            ),
        )
    short = layout.rows[grid.widths[layout.rows] <= max(layout.columns.values())] + 1
    if not len(short) or len(layout.columns) == 1:
        return ()
    where = listed(short[:6].tolist())
    message = Phrase(
        f"The last cells are absent, and read as blank, in {counted(len(short), 'row')} "
        f"(row {where}).",
        f"有 {len(short):,} 行缺少末尾的单元格，已按空白处理（第 {where} 行）。",
    )
    return (Finding("short-rows", message),)


def _of_frame(frame: pl.DataFrame, source: Source) -> Table:
    if frame.is_empty():
        raise no_rows(source.name)
    return Table(frame, source, np.arange(1, frame.height + 1))
