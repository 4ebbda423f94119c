"""A workbook's sheet to a table whose cells keep their types."""

import fastexcel
import polars as pl

from steelyard.errors import InputError
from steelyard.phrase import Phrase, listed, quoted
from steelyard.results.commands import Source
from steelyard.results.values import Finding
from steelyard.tables.layout import empty_file, find_layout
from steelyard.tables.table import Table, suggest


def read_workbook(content: bytes, name: str, sheet: str | None) -> Table:
    book = fastexcel.read_excel(content)
    chosen = _choose_sheet(book, name, sheet)

    def load(
        dtypes: fastexcel.DType | None, first: int = 0, rows: int | None = None
    ) -> pl.DataFrame:
        return book.load_sheet(
            chosen,
            header_row=None,
            skip_rows=first,
            n_rows=rows,
            schema_sample_rows=None,
            dtypes=dtypes,
        ).to_polars()

    strings = load("string")
    layout = find_layout(strings, name)
    first = int(layout.rows[0])
    span = (first, int(layout.rows[-1]) - first + 1)
    strings, typed = strings[layout.rows], load(None, *span)[layout.rows - first]

    columns, mixed = {}, {}
    for title, place in layout.columns.items():
        text, values = strings.to_series(place), typed.to_series(place)
        # The typed reading turns "NA" and "null" into blanks; they are the user's to keep.
        whole = values.dtype != pl.String and values.null_count() == text.null_count()
        columns[title] = values if whole else text
        numbers = text.cast(pl.Float64, strict=False).count()
        if not whole and 0 < numbers < text.count():
            mixed[title] = place
    if mixed:
        floats = load("float", *span)[layout.rows - first]
        for title, place in mixed.items():
            columns[title] = _with_every_digit(columns[title], floats.to_series(place))

    findings = layout.findings
    if sheet is None and len(book.sheet_names) > 1:
        findings += (_other_sheets(chosen, book.sheet_names),)
    source = Source(name, "workbook", sheet=chosen)
    return Table(pl.DataFrame(columns), source, layout.rows + 1, findings, frozenset(mixed))


def _with_every_digit(text: pl.Series, floats: pl.Series) -> pl.Series:
    """A number read as a string is rounded to nine places."""
    rounded = (text.cast(pl.Float64, strict=False) != floats) & floats.is_finite()
    return floats.cast(pl.String).zip_with(rounded.fill_null(False), text)


def _choose_sheet(book: fastexcel.ExcelReader, name: str, wanted: str | None) -> str:
    if wanted in book.sheet_names or (wanted is None and len(book.sheet_names) == 1):
        return wanted or book.sheet_names[0]
    if wanted is not None:
        raise InputError(
            Phrase(
                f"No sheet {quoted(wanted)} in {name}.", f"{name} 中没有工作表 {quoted(wanted)}。"
            ),
            hint=suggest(wanted, book.sheet_names),
        )
    for title in book.sheet_names:
        sheet = book.load_sheet(title, header_row=None, dtypes="string")
        if sheet.visible == "visible" and sheet.height:
            return title
    raise empty_file(name)


def _other_sheets(chosen: str, sheets: list[str]) -> Finding:
    others = listed([title for title in sheets if title != chosen])
    return Finding(
        "other-sheets",
        Phrase(
            f"Read the sheet {quoted(chosen)}. Use --sheet for {others}.",
            f"读取的是工作表 {quoted(chosen)}。要读取 {others}，请使用 --sheet。",
        ),
    )
