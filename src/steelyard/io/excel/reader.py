"""A workbook's sheet to a table whose cells keep their types."""

import logging
from collections import defaultdict
from dataclasses import replace

import fastexcel
import numpy as np
import polars as pl

from steelyard.core.arrays import Ints
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, counted, listed, option
from steelyard.io.cells import as_text
from steelyard.io.excel.cells import SheetCells
from steelyard.io.excel.limits import require_sheet_sizes
from steelyard.io.excel.markup import Cell, Markup, read_markup
from steelyard.io.excel.sheets import choose_sheet, other_sheets
from steelyard.io.layout.body import find_layout, skipped_rows, without_banners
from steelyard.io.layout.header import HeaderHints
from steelyard.io.limits import not_a_table
from steelyard.io.table import RECALCULATE, Source, Table
from steelyard.io.tally import Tally

# Old Word and PowerPoint files have a workbook's container, with a part of one of these names.
_DOCUMENT_PARTS = [stream.encode("utf-16-le") for stream in ("WordDocument", "PowerPoint Document")]
# It logs each column that it cannot type, which is no news to a user.
logging.getLogger("fastexcel").addHandler(logging.NullHandler())


def read_workbook(content: bytes, name: str, sheet: str | None, hints: HeaderHints) -> Table:
    require_sheet_sizes(content, name)
    try:
        book = fastexcel.read_excel(content)
    except fastexcel.FastExcelError:
        if any(part in content for part in _DOCUMENT_PARTS):
            raise not_a_table(name) from None
        raise
    chosen = choose_sheet(book, name, sheet, hints.names)
    grid = book.load_sheet(chosen, header_row=None, skip_rows=0, dtypes="string")
    strings = grid.to_polars()
    offsets = [column.absolute_index for column in grid.selected_columns]
    layout = find_layout(strings, name, hints)
    markup = read_markup(content, name, chosen)
    names = {offsets[place]: title for title, place in layout.columns.items()}
    first, last = min(names), max(names)
    across = [top for (top, left), (_, right) in markup.merged if left <= first and right >= last]
    layout = without_banners(layout, across)
    cells = SheetCells(content, book, chosen, strings[layout.rows], offsets, layout.rows)
    found = {title: cells.column(place) for title, place in layout.columns.items()}
    columns = {title: column for title, (column, _) in found.items()}
    mixed = [title for title, (_, is_mixed) in found.items() if is_mixed]

    left_out = {why: Tally().plus(rows + 1) for why, rows in layout.left_out.items()}
    findings = (*skipped_rows(left_out), *layout.naming)
    if sheet is None and len(book.sheet_names) > 1:
        findings += tuple(other_sheets(content, chosen))
    source = Source(name, "workbook", sheet=chosen)
    table = Table(pl.DataFrame(columns), source, layout.rows + 1, findings, frozenset(mixed))
    shares = (title for title, place in layout.columns.items() if cells.shows_percentages(place))
    table = replace(table, percentages=frozenset(shares))
    for step in (_without_unsaved, _with_merged_filled, _with_errors_named, _with_hidden_named):
        table = step(table, markup, names)
    return table


def _by_column(table: Table, cells: list[Cell], names: dict[int, str]) -> dict[str, Ints]:
    """Return the places among the table's rows of those cells that lie in it."""
    rows = defaultdict(list)
    for row, column in cells:
        if column in names:
            rows[names[column]].append(row + 1)
    places = {name: np.flatnonzero(np.isin(table.row_numbers, rows[name])) for name in rows}
    return {name: place for name, place in places.items() if len(place)}


def _where(table: Table, places: dict[str, Ints]) -> Phrase:
    count = sum(map(len, places.values()))
    names = listed(list(places))
    rows = Tally().plus(table.row_numbers[np.unique(np.concatenate([*places.values()]))]).where
    return Phrase(
        f"{counted(count, 'cell')} of {names} (row {rows})",
        f"{names} 列的 {count:,} 个单元格（第 {rows} 行）",
    )


def _without_unsaved(table: Table, markup: Markup, names: dict[int, str]) -> Table:
    if not (places := _by_column(table, markup.unsaved, names)):
        return table
    blanked = [table.column(name).scatter(at, None).alias(name) for name, at in places.items()]
    where = _where(table, places)
    message = Phrase(
        f"Formulas were saved without their values, and count as blank, in {where:en}.",
        f"{where:zh}是没有保存计算结果的公式，已按空白处理。",
    )
    finding = Finding("formulas-unsaved", message + RECALCULATE, tuple(places), "warning")
    return replace(
        table,
        cells=table.cells.with_columns(blanked),
        findings=(*table.findings, finding),
        unsaved=frozenset(column.name for column in blanked if not column.count()),
    )


def _with_merged_filled(table: Table, markup: Markup, names: dict[int, str]) -> Table:
    """Give each cell of a merged range the value that the sheet shows across it."""
    # For each column, and each column that its values come from: the rows, and the source rows.
    copies: dict[str, dict[str, list[tuple[int, int]]]] = defaultdict(lambda: defaultdict(list))
    for (top, left), (bottom, right) in markup.merged:
        first, end = np.searchsorted(table.row_numbers, [top + 1, bottom + 2]).tolist()
        if left in names and first < end and table.row_numbers[first] == top + 1:
            for column in filter(names.__contains__, range(left, right + 1)):
                covered = range(first + (column == left), end)
                copies[names[column]][names[left]] += [(row, first) for row in covered]
    filled = []
    places = dict[str, Ints]()
    untyped = set(table.untyped)
    for name, sources in copies.items():
        cells = table.column(name)
        for source, pairs in sources.items():
            rows, origins = np.array(pairs, dtype=np.int64).reshape(-1, 2).T
            values = table.column(source).gather(origins)
            if values.dtype != cells.dtype:
                cells = as_text(cells)
                values = as_text(values)
                untyped = untyped | {name}
            if values.count():
                cells = cells.scatter(rows, values)
                places[name] = np.union1d(places.get(name, rows), rows)
        filled.append(cells.alias(name))
    if not places:
        return table
    where = _where(table, places)
    message = Phrase(
        f"The values of merged cells were filled into {where:en}.",
        f"已把合并单元格的值填入 {where:zh}。",
    )
    findings = (*table.findings, Finding("merged-cells", message, tuple(places)))
    cells_now = table.cells.with_columns(filled)
    return replace(table, cells=cells_now, findings=findings, untyped=frozenset(untyped))


def _with_errors_named(table: Table, markup: Markup, names: dict[int, str]) -> Table:
    if not (places := _by_column(table, markup.errors, names)):
        return table
    where = _where(table, places)
    message = Phrase(
        f"Errors such as #DIV/0! count as blank, in {where:en}.",
        f"{where:zh}是 #DIV/0! 之类的错误值，已按空白处理。",
    )
    return replace(table, findings=(*table.findings, Finding("error-cells", message, (*places,))))


def _with_hidden_named(table: Table, markup: Markup, names: dict[int, str]) -> Table:
    findings = list(table.findings)
    numbers = table.row_numbers
    if (rows := Tally().plus(numbers[np.isin(numbers - 1, markup.hidden_rows)])).count:
        message = Phrase(
            f"Read {counted(rows.count, 'hidden or filtered row')} too (row {rows.where}). To "
            "leave such rows out, delete them.",
            f"{rows.count:,} 个隐藏或被筛掉的行也已读入（第 {rows.where} 行）。"
            "如不需要，请将其删除。",
        )
        findings.append(Finding("hidden-cells", message))
    if columns := tuple(names[at] for at in markup.hidden_columns if at in names):
        message = Phrase(
            f"Read hidden columns too: {listed(columns)}. "
            f"Training can leave one out ({option('drop')}).",
            f"隐藏的列也已读入：{listed(columns)}。训练时可以去除（{option('drop')}）。",
        )
        findings.append(Finding("hidden-cells", message, columns))
    return replace(table, findings=tuple(findings))
