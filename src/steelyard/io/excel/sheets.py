"""Which sheet of a workbook holds the data."""

import io
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import fastexcel

from steelyard.core.errors import InputError
from steelyard.core.findings import Finding
from steelyard.core.messages import Advice, Phrase, listed, quoted, remedy
from steelyard.io.limits import empty_file
from steelyard.io.table import loosely, suggest

_TOP_ROWS = 60  # reaches a header under a long preamble
_MOST_SUMMARY_ROWS = 100  # a cover, a summary by class, or notes
_MOST_FIELDS = 1000  # a longer sheet lists no fields, so the others need not be opened
_HEADING_ROWS = 10  # that a list of fields may have besides one for each field


class _Sheet(NamedTuple):
    title: str
    rows: int
    columns: int
    fullest: tuple[str | None, ...]  # the first such row, which is likely its header
    cells: set[str]  # of its top rows
    has_names: bool

    def describes(self, other: "_Sheet") -> bool:
        """Return whether it is small enough to be the other's summary, or its list of fields."""
        is_short = self.rows <= max(_MOST_SUMMARY_ROWS, other.columns + _HEADING_ROWS)
        is_slight = 2 * self.rows * self.columns < other.rows * other.columns
        # A short table may come before a long list of codes, which is narrower.
        stands_alone = self.rows > _HEADING_ROWS and self.columns > other.columns
        is_about = not stands_alone or all(loosely(n) in self.cells for n in other.fullest if n)
        return is_short and is_slight and is_about and self.fullest != other.fullest


def choose_sheet(
    book: fastexcel.ExcelReader, name: str, wanted: str | None, expected: Sequence[str]
) -> str:
    """Return the first sheet with the `expected` names that does not describe another such."""
    if wanted in book.sheet_names or (wanted is None and len(book.sheet_names) == 1):
        return wanted or book.sheet_names[0]
    if wanted is not None:
        raise InputError(
            Phrase(
                f"No sheet {quoted(wanted)} in {name}.", f"{name} 中没有工作表 {quoted(wanted)}。"
            ),
            hint=suggest(wanted, book.sheet_names),
        )
    sheets = []
    for sheet in _visible_sheets(book, expected):
        sheets.append(sheet)
        if sheet.has_names and sheet.rows > _MOST_FIELDS:
            break
    if not sheets:
        raise empty_file(name)
    sheets = [sheet for sheet in sheets if sheet.has_names] or sheets
    return next(sheet.title for sheet in sheets if not any(map(sheet.describes, sheets)))


def _visible_sheets(book: fastexcel.ExcelReader, expected: Sequence[str]) -> Iterator[_Sheet]:
    for title in book.sheet_names:
        sheet = book.load_sheet(title, header_row=None, n_rows=_TOP_ROWS, dtypes="string")
        if sheet.visible == "visible" and sheet.height:
            rows = sheet.to_polars().rows()
            cells = {loosely(cell) for row in rows for cell in row if cell}
            fullest = min(rows, key=lambda row: row.count(None))
            has_names = set(map(loosely, expected)) <= cells
            yield _Sheet(title, sheet.total_height, sheet.width, fullest, cells, has_names)


def other_sheets(content: bytes, chosen: str) -> list[Finding]:
    """Name the other sheets that the user can see. A hidden one holds a drop-down's choices."""
    import python_calamine as calamine

    sheets = calamine.load_workbook(io.BytesIO(content)).sheets_metadata
    shown = [sheet.name for sheet in sheets if sheet.visible == calamine.SheetVisibleEnum.Visible]
    rest = tuple(title for title in shown if title != chosen)
    message = Phrase(
        f"Read the sheet {quoted(chosen)}. Use {remedy('sheet')} for {listed(rest)}.",
        f"读取的是工作表 {quoted(chosen)}。要读取 {listed(rest)}，请使用 {remedy('sheet')}。",
        Advice("sheet", rest),
    )
    return [Finding("other-sheets", message)] if rest else []
