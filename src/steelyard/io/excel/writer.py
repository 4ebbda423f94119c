"""A table as a workbook, in which text is stored as text."""

import io
import math
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from functools import cache
from typing import Any

import polars as pl

from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, quoted
from steelyard.io.cells import as_text, nameless
from steelyard.io.numbers import holds_codes

_OTHER_FORM = Phrase("Write .csv or .parquet instead.", "请改为写出 .csv 或 .parquet。")
# These four are Excel's own limits.
_SHEET_ROWS = 1_048_575  # under the header
_SHEET_COLUMNS = 16_384
_CELL_CHARACTERS = 32_767
_NUMBER_DIGITS = 15
Choices = Mapping[str, Sequence[str]]

_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.([0-9]+))?(%?)")


def workbook_bytes(
    frame: pl.DataFrame, untyped: Collection[str], choices: Choices, percentages: Collection[str]
) -> bytes:
    """Return the workbook. Columns that have `choices` offer them in a drop-down."""
    import xlsxwriter

    buffer = io.BytesIO()
    columns = {cells.name: _for_workbook(nameless(cells)) for cells in frame}
    _require_short_cells(columns)
    loose = [name in untyped and not holds_codes(columns[name].drop_nulls()) for name in columns]
    forced = ["0.00%" if name in percentages else None for name in columns]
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
                sheet.write_number(row, place, cell, forced[place] and shown_as(forced[place]))
            elif (isinstance(cell, int) or loose[place]) and (number := _plain_number(str(cell))):
                # 1.50 must still show as 1.50, and a long number must not show as 1.2E+11.
                pattern = ("0." + "0" * len(number[1]) if number[1] else "0") + number[2]
                value = float(number[0].replace("%", "e-2"))
                sheet.write_number(row, place, value, shown_as(forced[place] or pattern))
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
        for name in filter(choices.get, choices):
            _offer(book, sheet, frame.columns.index(name), frame.height, choices[name])
    return buffer.getvalue()


def _offer(book: Any, sheet: Any, place: int, rows: int, choices: Sequence[str]) -> None:
    """A list in the rule itself holds only 255 characters, so the choices get a hidden sheet."""
    hidden = book.add_worksheet()
    hidden.hide()
    for row, choice in enumerate(choices):
        hidden.write_string(row, 0, choice)
    source = f"={hidden.name}!$A$1:$A${len(choices)}"
    # Anything else may be typed too: a new class, or several tags.
    rule = {"validate": "list", "source": source, "show_error": False}
    sheet.data_validation(1, place, rows, place, rule)
    width = min(max(len(choice.encode()) for choice in choices) + 4, 50)
    sheet.set_column(place, place, max(width, 12), book.add_format({"num_format": "@"}))


def _plain_number(text: str) -> re.Match[str] | None:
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


def require_sheet_shape(rows: int, columns: int) -> None:
    if rows > _SHEET_ROWS or columns > _SHEET_COLUMNS:
        problem = Phrase(
            f"A workbook cannot hold {rows:,} rows of {columns:,} columns.",
            f"工作簿容纳不下 {rows:,} 行、{columns:,} 列。",
        )
        raise InputError(problem, _OTHER_FORM)


def _require_short_cells(columns: dict[str, pl.Series]) -> None:
    for name, cells in columns.items():
        text = pl.Series([name]).append(as_text(cells if cells.dtype == pl.String else cells[:0]))
        # Excel counts UTF-16 units, of which an emoji takes two.
        lengths = text.str.len_chars() + text.str.count_matches(r"[^\x00-\uffff]")
        if (lengths > _CELL_CHARACTERS).any():
            problem = Phrase(
                f"Column {quoted(name)} has a cell too long for a workbook.",
                f"{quoted(name)} 列有单元格超出了工作簿的长度上限。",
            )
            raise InputError(problem, _OTHER_FORM)
