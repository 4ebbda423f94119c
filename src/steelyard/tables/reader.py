"""The one way in: a path, a sample or a data frame becomes a Table."""

import gzip
import io
import os
import zlib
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
from steelyard.tables.layout import Layout, empty_file, find_layout, no_rows
from steelyard.tables.samples import SAMPLE_PREFIX, load_sample
from steelyard.tables.table import Table, free_names
from steelyard.tables.workbook import read_workbook

# A path, "sample:NAME", a Table, or a Polars, pandas or Arrow table.
Data: TypeAlias = Any

# Only what our users save: with Big5 among the candidates, French is taken for Chinese.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "gb18030", "cp1252")
_DAMAGE = (
    *(pl.exceptions.PolarsError, pl.exceptions.PanicException, fastexcel.FastExcelError),
    *(gzip.BadGzipFile, zlib.error, EOFError),
)


def read_table(data: Data, *, encoding: str | None = None, sheet: str | None = None) -> Table:
    if isinstance(data, Table):
        return data
    if isinstance(data, str) and data.startswith(SAMPLE_PREFIX):
        return _of_frame(load_sample(data.removeprefix(SAMPLE_PREFIX)), Source(data, "sample"))
    if not isinstance(data, str | os.PathLike):
        return _of_frame(_as_polars(data), Source("data", "data frame"))
    path = Path(data).expanduser()
    content = read_bytes(path)
    try:
        return replace(_parse(content, path.name, encoding, sheet), path=path)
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


def _parse(content: bytes, name: str, encoding: str | None, sheet: str | None) -> Table:
    """The first bytes say what a file is; its extension often lies."""
    if content.startswith(b"\x1f\x8b"):
        content = gzip.decompress(content)
    if content.startswith(b"PAR1"):
        return _of_frame(pl.read_parquet(io.BytesIO(content)), Source(name, "parquet"))
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return read_workbook(content, name, sheet)

    text, encoding = _decode(content, name, encoding)
    opening = text[:1000].lstrip()
    if not opening and not text.strip():
        raise empty_file(name)
    if opening.startswith("{"):
        frame = pl.read_ndjson(io.BytesIO(text.encode()), infer_schema_length=None)
        return _of_frame(frame, Source(name, "json lines", encoding))
    if opening.startswith("[") and opening[1:].lstrip().startswith("{"):
        frame = pl.read_json(io.BytesIO(text.encode()), infer_schema_length=None)
        return _of_frame(frame, Source(name, "json", encoding))

    grid = parse_delimited(text, name)
    layout = find_layout(grid.cells, name)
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


def _as_polars(data: Data) -> pl.DataFrame:
    if isinstance(data, pl.DataFrame | pl.LazyFrame):
        return data.lazy().collect()
    if type(data).__module__.startswith("pandas") and hasattr(data, "columns"):
        names = free_names([str(name) for name in data.columns], [])
        return pl.DataFrame(_of_pandas(name, data.iloc[:, at]) for at, name in enumerate(names))
    if hasattr(data, "__arrow_c_stream__") and hasattr(data, "schema"):
        return pl.DataFrame(data)
    kind = type(data).__name__
    raise InputError(
        Phrase(f"Cannot read a table from a {kind}.", f"无法从 {kind} 读取表格。"),
        hint=Phrase(
            "Pass a path, or a Polars, pandas or Arrow table.",
            "请传入路径，或 Polars、pandas、Arrow 表。",
        ),
    )


def _of_pandas(name: str, column: Any) -> pl.Series:
    # Polars' own conversion needs pyarrow, and fails on a column of mixed objects.
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biufM":
        return pl.Series(name, column.to_numpy(), nan_to_null=True)
    values = column.astype(object).where(column.notna(), None).tolist()
    return pl.Series(name, values, strict=False)
