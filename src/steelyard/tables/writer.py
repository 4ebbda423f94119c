"""Tables to bytes, in the form that a file's name asks for. No cell can run as a formula."""

import gzip
import io
import math
import re
from collections.abc import Collection
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from functools import cache
from pathlib import Path
from typing import Any

import polars as pl

from steelyard.errors import InputError
from steelyard.phrase import Phrase, quoted
from steelyard.tables.cells import as_text, nameless
from steelyard.tables.formulas import guard
from steelyard.tables.kinds import holds_codes

_FORMS = (".csv", ".tsv", ".xlsx", ".parquet", ".jsonl")
_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_575, 16_384, 32_767
_NUMBER_DIGITS = 15
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.([0-9]+))?")


def output_form(path: Path) -> str:
    form = Path(path.name.lower().removesuffix(".gz")).suffix
    if form not in _FORMS:
        forms = ", ".join(_FORMS)
        raise InputError(
            Phrase(f"Cannot tell what to write to {path}.", f"无法判断 {path} 应写成什么格式。"),
            hint=Phrase(f"End the name with one of {forms}.", f"文件名请以 {forms} 之一结尾。"),
        )
    return form


def table_bytes(frame: pl.DataFrame, path: Path, untyped: Collection[str] = ()) -> bytes:
    """In a workbook, the plain numbers of `untyped` columns become numbers."""
    form, buffer = output_form(path), io.BytesIO()
    if form == ".xlsx":
        _write_workbook(frame, buffer, untyped)
    elif form == ".parquet":
        frame.write_parquet(buffer)
    elif form == ".jsonl":
        frame.write_ndjson(buffer)
    else:
        # Without the byte-order mark, Excel on a Chinese Windows reads UTF-8 as GBK.
        buffer.write(csv_text(frame, "\t" if form == ".tsv" else ",").encode("utf-8-sig"))
    content = buffer.getvalue()
    return gzip.compress(content, 6, mtime=0) if path.suffix.lower() == ".gz" else content


def csv_text(frame: pl.DataFrame, separator: str = ",") -> str:
    names = guard(pl.Series(frame.columns))
    columns = {
        name: guard(as_text(nameless(cells))) for name, cells in zip(names, frame, strict=True)
    }
    return pl.DataFrame(columns).write_csv(separator=separator)


def _write_workbook(frame: pl.DataFrame, buffer: io.BytesIO, untyped: Collection[str]) -> None:
    import xlsxwriter

    columns = {cells.name: _for_workbook(nameless(cells)) for cells in frame}
    _require_sheet_size(frame, columns)
    loose = [name in untyped and not holds_codes(columns[name].drop_nulls()) for name in columns]
    with xlsxwriter.Workbook(buffer, {"in_memory": True, "remove_timezone": True}) as book:
        sheet = book.add_worksheet()
        shown_as = cache(lambda pattern: book.add_format({"num_format": pattern}))

        def write(row: int, place: int, cell: Any) -> None:
            if isinstance(cell, bool):
                sheet.write_boolean(row, place, cell)
            elif isinstance(cell, time | timedelta):
                pattern = "hh:mm:ss" if isinstance(cell, time) else "[h]:mm:ss"
                sheet.write_datetime(row, place, cell, shown_as(pattern))
            elif loose[place] and (day := _plain_date(cell)):
                write(row, place, day)
            elif isinstance(cell, date):
                timed = isinstance(cell, datetime) and cell.time() != datetime.min.time()
                pattern = "yyyy-mm-dd hh:mm:ss" if timed else "yyyy-mm-dd"
                sheet.write_datetime(row, place, cell, shown_as(pattern))
            elif isinstance(cell, float) and math.isfinite(cell):
                sheet.write_number(row, place, cell)
            elif (isinstance(cell, int) or loose[place]) and (number := _plain(str(cell))):
                # 1.50 must still show as 1.50, and a long number must not show as 1.2E+11.
                pattern = "0." + "0" * len(number[1]) if number[1] else "0"
                sheet.write_number(row, place, float(cell), shown_as(pattern))
            else:
                sheet.write_string(row, place, str(cell))

        bold = book.add_format({"bold": True})
        sheet.freeze_panes(1, 0)
        for place, (name, cells) in enumerate(columns.items()):
            sheet.write_string(0, place, name, bold)
            widest = max(len(text.encode()) for text in [name, *map(str, cells.head(50))])
            sheet.set_column(place, place, min(widest + 2, 50))
            for row, cell in enumerate(cells.to_list(), start=1):
                if cell is not None:
                    write(row, place, cell)


def _plain(text: str) -> re.Match[str] | None:
    digits = text.replace(".", "").lstrip("-0")
    return _PLAIN_NUMBER.fullmatch(text) if len(digits) <= _NUMBER_DIGITS else None


def _plain_date(cell: object) -> date | None:
    if isinstance(cell, str) and re.fullmatch(r"(?:19|20)\d\d-\d\d-\d\d", cell):
        with suppress(ValueError):
            return date.fromisoformat(cell)
    return None


def _for_workbook(cells: pl.Series) -> pl.Series:
    if cells.dtype.is_float():
        return cells.fill_nan(None)
    if cells.dtype.is_integer() or cells.dtype in (pl.Boolean, pl.Time, pl.Duration):
        return cells
    # Excel's calendar begins in 1900.
    if cells.dtype in (pl.Date, pl.Datetime) and not (cells.dt.year() < 1900).any():
        return cells
    return as_text(cells)


def _require_sheet_size(frame: pl.DataFrame, columns: dict[str, pl.Series]) -> None:
    hint = Phrase("Write .csv or .parquet instead.", "请改为写出 .csv 或 .parquet。")
    if frame.height > _SHEET_ROWS or frame.width > _SHEET_COLUMNS:
        problem = Phrase(
            f"A workbook cannot hold {frame.height:,} rows of {frame.width:,} columns.",
            f"工作簿容纳不下 {frame.height:,} 行、{frame.width:,} 列。",
        )
        raise InputError(problem, hint)
    for name, cells in columns.items():
        if cells.dtype == pl.String and (cells.str.len_chars() > _CELL_CHARACTERS).any():
            problem = Phrase(
                f"Column {quoted(name)} has a cell too long for a workbook.",
                f"{quoted(name)} 列有单元格超出了工作簿的长度上限。",
            )
            raise InputError(problem, hint)
