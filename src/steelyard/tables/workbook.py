"""A workbook's sheet to a table whose cells keep their types."""

import io
import logging
import re
import warnings
import zipfile
from collections import Counter
from contextlib import suppress
from typing import Any

import fastexcel
import polars as pl

from steelyard.errors import InputError
from steelyard.phrase import Phrase, listed, quoted
from steelyard.results.commands import Source
from steelyard.results.values import Finding
from steelyard.tables.cells import as_text, nameless, unmistakable
from steelyard.tables.layout import empty_file, find_layout, skipped_rows
from steelyard.tables.sheet_size import require_sheet_sizes
from steelyard.tables.table import Table, loosely, suggest
from steelyard.tables.tally import Tally

_ROWS_LOOKED_AT, _MOST_CELLS_OF_A_COVER = 25, 10
_MIDNIGHT = r"^(\d{4}-\d\d-\d\d) 00:00:00$"
_DAYS_FROM_NOTHING = r"^1900-0[12]-\d\d \d\d:\d\d:\d\d"  # how 30:00 is shown as text
_PADDING = rf"^1899-12-31 (\d\d:\d\d:\d\d)$|{_MIDNIGHT}"
# It logs each column that it cannot type, which is no news to a user.
logging.getLogger("fastexcel").addHandler(logging.NullHandler())


def read_workbook(content: bytes, name: str, sheet: str | None, expected: list[str]) -> Table:
    require_sheet_sizes(content, name)
    book = fastexcel.read_excel(content)
    chosen = _choose_sheet(book, name, sheet, expected)

    def load(dtypes: Any, first: int, rows: int, only: list[int] | None = None) -> pl.DataFrame:
        return book.load_sheet(
            chosen,
            header_row=None,
            skip_rows=first,
            n_rows=rows,
            schema_sample_rows=None,
            dtypes=dtypes,
            use_columns=only,
        ).to_polars()

    grid = book.load_sheet(chosen, header_row=None, skip_rows=0, dtypes="string")
    strings, offsets = grid.to_polars(), [each.absolute_index for each in grid.selected_columns]
    layout = find_layout(strings, name, expected)
    first = int(layout.rows[0])
    span = (first, int(layout.rows[-1]) - first + 1)
    try:
        typed = load(None, *span)
    except fastexcel.UnsupportedColumnTypeCombinationError:
        # A column of durations and numbers has no one type, and must not cost the others theirs.
        columns_typed = list(strings.slice(*span))
        for place, offset in enumerate(offsets):
            with suppress(fastexcel.UnsupportedColumnTypeCombinationError):
                columns_typed[place] = load(None, *span, [offset]).to_series()
        typed = pl.DataFrame(each.alias(str(at)) for at, each in enumerate(columns_typed))
    strings, typed = strings[layout.rows], typed[layout.rows - first]

    columns, mixed = {}, {}
    for title, place in layout.columns.items():
        text, values = strings.to_series(place), typed.to_series(place)
        # The typed reading turns "NA" and "null" into blanks; they are the user's to keep.
        whole = values.dtype != pl.String and values.null_count() == text.null_count()
        columns[title] = _times_apart(values) if whole else text.str.replace(_PADDING, "${1}${2}")
        if not whole and text.str.contains(_DAYS_FROM_NOTHING).any():
            lasted = (
                load("duration", *span, [offsets[place]]).to_series().gather(layout.rows - first)
            )
            is_span = text.str.contains(f"{_DAYS_FROM_NOTHING}|^1899-12-31 ").fill_null(False)
            columns[title] = as_text(nameless(lasted)).zip_with(is_span, columns[title])
        numbers = text.cast(pl.Float64, strict=False).count() + text.str.contains(_MIDNIGHT).sum()
        if not whole and 0 < numbers < text.count():
            mixed[title] = place
    if mixed:
        floats = load("float", *span)[layout.rows - first]
        for title, place in mixed.items():
            columns[title] = _with_every_digit(columns[title], floats.to_series(place))
            if columns[title].str.contains(r"\d,\d").any():
                stored = load("boolean", *span, [offsets[place]]).to_series().is_not_null()
                plain = unmistakable(columns[title])
                columns[title] = plain.zip_with(stored.gather(layout.rows - first), columns[title])

    for place, digits in _zero_padded(content, chosen, first).items():
        for title in (title for title, at in layout.columns.items() if offsets[at] == place):
            written = as_text(columns[title])
            is_whole = written.str.contains(r"^\d+$").fill_null(False)
            columns[title] = written.str.zfill(digits).zip_with(is_whole, written)

    left_out = {why: Tally().plus(rows + 1) for why, rows in layout.left_out.items()}
    findings = (*skipped_rows(left_out), *layout.naming)
    if sheet is None and len(book.sheet_names) > 1:
        findings += (_other_sheets(chosen, book.sheet_names),)
    source = Source(name, "workbook", sheet=chosen)
    return Table(pl.DataFrame(columns), source, layout.rows + 1, findings, frozenset(mixed))


def _times_apart(values: pl.Series) -> pl.Series:
    """A time of day is stored as a moment on the day before the calendar begins."""
    is_time = values.dtype == pl.Datetime and (values.dt.year() < 1900).all()
    return values.dt.time() if is_time else values


def _zero_padded(content: bytes, sheet: str, row: int) -> dict[int, int]:
    """The columns in which a format such as 000000 shows 10020 as 010020, with its length."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if not re.search(rb'formatCode="00+"', archive.read("xl/styles.xml")):
                return {}
    except (zipfile.BadZipFile, KeyError):
        return {}
    # fastexcel is far quicker, but does not tell a cell's format.
    import openpyxl

    with warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True)
        formats = Counter(
            (place, cell.number_format or "")
            for cells in book[sheet].iter_rows(row + 1, row + 50)
            for place, cell in enumerate(cells)
            if isinstance(cell.value, int | float)
        )
    usual = dict(sorted(formats, key=formats.__getitem__))
    return {place: len(shown) for place, shown in usual.items() if re.fullmatch("00+", shown)}


def _with_every_digit(text: pl.Series, floats: pl.Series) -> pl.Series:
    """A number read as a string is rounded to nine places."""
    rounded = (text.cast(pl.Float64, strict=False) != floats) & floats.is_finite()
    return floats.cast(pl.String).zip_with(rounded.fill_null(False), text)


def _choose_sheet(
    book: fastexcel.ExcelReader, name: str, wanted: str | None, expected: list[str]
) -> str:
    if wanted in book.sheet_names or (wanted is None and len(book.sheet_names) == 1):
        return wanted or book.sheet_names[0]
    if wanted is not None:
        raise InputError(
            Phrase(
                f"No sheet {quoted(wanted)} in {name}.", f"{name} 中没有工作表 {quoted(wanted)}。"
            ),
            hint=suggest(wanted, book.sheet_names),
        )
    # A cover or a page of notes often comes before the table.
    ranks, names = {}, set(map(loosely, expected))
    for title in book.sheet_names:
        sheet = book.load_sheet(title, header_row=None, n_rows=_ROWS_LOOKED_AT, dtypes="string")
        if sheet.visible == "visible" and sheet.height:
            cells = {loosely(cell) for row in sheet.to_polars().rows() for cell in row if cell}
            ranks[title] = (names <= cells, sheet.height * sheet.width > _MOST_CELLS_OF_A_COVER)
            if all(ranks[title]):
                break
    if not ranks:
        raise empty_file(name)
    return max(ranks, key=ranks.__getitem__)


def _other_sheets(chosen: str, sheets: list[str]) -> Finding:
    others = listed([title for title in sheets if title != chosen])
    return Finding(
        "other-sheets",
        Phrase(
            f"Read the sheet {quoted(chosen)}. Use --sheet for {others}.",
            f"读取的是工作表 {quoted(chosen)}。要读取 {others}，请使用 --sheet。",
        ),
    )
