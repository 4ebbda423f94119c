"""What a sheet says of its cells besides their values, none of which fastexcel tells."""

import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import reduce
from itertools import product
from typing import Any
from xml.etree import ElementTree

from steelyard.io.files import blocks_of, damaged

Cell = tuple[int, int]  # the row and the column, counted from 0

_MOST_SPAN = 2**20  # a sheet's rows; a longer range is damage, and must not be spelled out
_LAST_COLUMN = 2**14
_TAG = rb"<(?:\w+:)?"
_PLACE = rb"([A-Z]{1,3})(\d{1,7})"
_CELL = _TAG + rb'c (?=[^>]*\br="' + _PLACE + rb'")'
_HIDDEN = rb'(?=[^>]*\bhidden="(?:1|true)")'
_MERGED = re.compile(_TAG + rb'mergeCell ref="' + _PLACE + b":" + _PLACE)
_ERROR = re.compile(_CELL + rb'[^>]*\bt="e"')
_FORMULA = re.compile(
    _CELL + rb"([^>]*)>\s*" + _TAG + rb"f\b(?:[^>]*/>|[^<]*</[^>]*>)\s*(?:" + _TAG + rb"v>([^<]*))?"
)
_HIDDEN_ROW = re.compile(_TAG + b"row " + _HIDDEN + rb'[^>]*\br="(\d{1,7})"')
_HIDDEN_COLUMNS = re.compile(
    _TAG + b"col " + _HIDDEN + rb'(?=[^>]*\bmin="(\d{1,5})")[^>]*\bmax="(\d{1,5})"'
)
_ODS_SIGNS = re.compile(rb'-spanned="|visibility="|:formula="')


@dataclass
class Markup:
    merged: list[tuple[Cell, Cell]] = field(default_factory=list)  # the first and the last cell
    errors: list[Cell] = field(default_factory=list)
    unsaved: list[Cell] = field(default_factory=list)  # formulas without a value
    hidden_rows: list[int] = field(default_factory=list)
    hidden_columns: list[int] = field(default_factory=list)


def column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0)


def read_markup(content: bytes, name: str, sheet: str) -> Markup:
    if not content.startswith(b"PK"):
        return _of_binary(content, name, sheet)
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if "xl/workbook.xml" in archive.namelist():
                return _of_xlsx(archive, sheet)
            if "content.xml" in archive.namelist():
                return _of_ods(archive.read("content.xml"), sheet)
    except (ElementTree.ParseError, LookupError, ValueError, RuntimeError) as error:
        raise damaged(name, error) from error
    return _of_binary(content, name, sheet)


def _attributes(element: ElementTree.Element) -> dict[str, str]:
    """Return an element's attributes without their namespaces, which differ between writers."""
    return {key.rpartition("}")[2]: value for key, value in element.attrib.items()}


def _cell(letters: bytes, row: bytes) -> Cell:
    return int(row) - 1, column_number(letters) - 1


def _of_xlsx(archive: zipfile.ZipFile, sheet: str) -> Markup:
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    link = {sheet.get("name"): _attributes(sheet)["id"] for sheet in book.iterfind(".//{*}sheet")}
    path = {link.get("Id"): link.attrib["Target"] for link in links}[link[sheet]]
    markup = Markup()
    zeros = list[Cell]()
    worked_out = False
    for xml in _whole_rows(archive, "xl/" + path.lstrip("/").removeprefix("xl/")):
        # Looking for a word that is absent is far quicker than matching a pattern.
        if b"mergeCell " in xml:
            markup.merged += [(_cell(*m[:2]), _cell(*m[2:])) for m in _MERGED.findall(xml)]
        if b' t="e"' in xml:
            markup.errors += [_cell(*groups) for groups in _ERROR.findall(xml)]
        if b' hidden="1"' in xml or b' hidden="true"' in xml:
            markup.hidden_rows += [int(number) - 1 for number in _HIDDEN_ROW.findall(xml)]
            for first, last in _HIDDEN_COLUMNS.findall(xml):
                markup.hidden_columns += range(int(first) - 1, int(last))
        has_formulas = b"</f>" in xml or b":f>" in xml or b"<f " in xml
        for letters, row, rest, value in _FORMULA.findall(xml) if has_formulas else ():
            if value == b"0":
                zeros.append(_cell(letters, row))
            elif value or b't="str"' in rest:  # an empty text is a result too
                worked_out = True
            else:
                markup.unsaved.append(_cell(letters, row))
    # Some libraries save 0 for every formula, and ask the spreadsheet to work them out.
    if not worked_out and book.find(".//{*}calcPr[@fullCalcOnLoad='1']") is not None:
        markup.unsaved += zeros
    return markup


def _whole_rows(archive: zipfile.ZipFile, member: str) -> Iterator[bytes]:
    """Yield a sheet's XML in blocks that cut no row in two."""
    rest = b""
    with archive.open(member) as xml:
        for block in blocks_of(xml):
            done, end, rest = (rest + block).rpartition(b"row>")
            yield done + end
    yield rest


def _of_ods(xml: bytes, sheet: str) -> Markup:
    markup = Markup()
    tables = ElementTree.fromstring(xml).iterfind(".//{*}table") if _ODS_SIGNS.search(xml) else ()
    for table in (table for table in tables if _attributes(table).get("name") == sheet):
        for columns, said, _ in _repeats(table.iterfind(".//{*}table-column"), "columns"):
            markup.hidden_columns += (
                columns if said.get("visibility", "visible") != "visible" else ()
            )
        for rows, said, row in _repeats(table.iterfind(".//{*}table-row"), "rows"):
            markup.hidden_rows += rows if said.get("visibility", "visible") != "visible" else ()
            for columns, said, _ in _repeats(iter(row), "columns"):
                down, across = (
                    int(said.get(f"number-{n}-spanned", 1)) for n in ("rows", "columns")
                )
                if down * across > 1:
                    last = rows.start + down - 1, columns.start + across - 1
                    markup.merged.append(((rows.start, columns.start), last))
                if "formula" in said and said.get("value-type") in (None, "error"):
                    cells = markup.errors if "value-type" in said else markup.unsaved
                    cells += product(rows[:1], columns[:_LAST_COLUMN])
    return markup


def _repeats(
    elements: Iterator[ElementTree.Element], of: str
) -> Iterator[tuple[range, dict[str, str], ElementTree.Element]]:
    """Yield each element with the rows or columns that it stands for, and its attributes."""
    start = 0
    for element in elements:
        said = _attributes(element)
        end = min(start + int(said.get(f"number-{of}-repeated", 1)), _MOST_SPAN)
        yield range(start, end), said, element
        start = end


def _of_binary(content: bytes, name: str, sheet: str) -> Markup:
    import python_calamine as calamine

    try:
        book = calamine.load_workbook(io.BytesIO(content))
        cells = book.get_sheet_by_name(sheet, load_merged_cells=True)
        rows: Any = cells.to_python(skip_empty_area=False, preserve_errors=True)
    except calamine.CalamineError as error:
        raise damaged(name, error) from error
    errors = [
        (at, place)
        for at, row in enumerate(rows)
        if calamine.CellError in map(type, row)
        for place, cell in enumerate(row)
        if isinstance(cell, calamine.CellError)
    ]
    return Markup(cells.merged_cell_ranges or [], errors)
