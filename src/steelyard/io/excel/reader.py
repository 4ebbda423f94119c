"""A workbook's sheet to a table whose cells keep their types."""

import logging

import fastexcel
import polars as pl

from steelyard.core.errors import InputError
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, listed, quoted, remedy
from steelyard.io.excel.cells import SheetCells
from steelyard.io.excel.limits import require_sheet_sizes
from steelyard.io.layout.body import find_layout, skipped_rows
from steelyard.io.limits import empty_file
from steelyard.io.table import Source, Table, loosely, suggest
from steelyard.io.tally import Tally

_ROWS_LOOKED_AT = 25  # reaches a header under the longest run of titles
_MOST_CELLS_OF_A_COVER = 10  # a title and a few notes; hardly any table is so small
# It logs each column that it cannot type, which is no news to a user.
logging.getLogger("fastexcel").addHandler(logging.NullHandler())


def read_workbook(content: bytes, name: str, sheet: str | None, expected: list[str]) -> Table:
    require_sheet_sizes(content, name)
    book = fastexcel.read_excel(content)
    chosen = _choose_sheet(book, name, sheet, expected)
    grid = book.load_sheet(chosen, header_row=None, skip_rows=0, dtypes="string")
    strings, offsets = grid.to_polars(), [each.absolute_index for each in grid.selected_columns]
    layout = find_layout(strings, name, expected)
    cells = SheetCells(content, book, chosen, strings[layout.rows], offsets, layout.rows)
    found = {title: cells.column(place) for title, place in layout.columns.items()}
    columns = {title: column for title, (column, _) in found.items()}
    mixed = [title for title, (_, is_mixed) in found.items() if is_mixed]

    left_out = {why: Tally().plus(rows + 1) for why, rows in layout.left_out.items()}
    findings = (*skipped_rows(left_out), *layout.naming)
    if sheet is None and len(book.sheet_names) > 1:
        findings += (_other_sheets(chosen, book.sheet_names),)
    source = Source(name, "workbook", sheet=chosen)
    return Table(pl.DataFrame(columns), source, layout.rows + 1, findings, frozenset(mixed))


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
    filled, names = [], set(map(loosely, expected))
    for title in book.sheet_names:
        sheet = book.load_sheet(title, header_row=None, n_rows=_ROWS_LOOKED_AT, dtypes="string")
        if sheet.visible == "visible" and sheet.height:
            cells = {loosely(cell) for row in sheet.to_polars().rows() for cell in row if cell}
            if names <= cells if names else sheet.height * sheet.width > _MOST_CELLS_OF_A_COVER:
                return title
            filled.append(title)
    if not filled:
        raise empty_file(name)
    return filled[0]


def _other_sheets(chosen: str, sheets: list[str]) -> Finding:
    others = listed([title for title in sheets if title != chosen])
    return Finding(
        "other-sheets",
        Phrase(
            f"Read the sheet {quoted(chosen)}. Use {remedy('sheet')} for {others}.",
            f"读取的是工作表 {quoted(chosen)}。要读取 {others}，请使用 {remedy('sheet')}。",
        ),
    )
