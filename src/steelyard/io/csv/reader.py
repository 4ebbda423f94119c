"""A delimited file's grids as tables."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
import polars as pl
from msgspec.structs import replace

from steelyard.core.arrays import Ints
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, counted, remedy
from steelyard.io.cells import filled_in
from steelyard.io.csv.parser import CellGrid, DelimitedParser, too_wide
from steelyard.io.csv.resaved import as_it_was, is_resaved
from steelyard.io.layout.body import TableLayout, find_layout, next_layout, skipped_rows
from steelyard.io.layout.header import HeaderHints
from steelyard.io.limits import empty_file
from steelyard.io.table import Source, Table
from steelyard.io.tally import Tally

# Enough for the titles and the header to lie in the first batch, and the notes in the last.
_FEWEST_ROWS = 200
_UNSURE_ENCODINGS = {
    "cp1252": "Windows-1252",
    "big5hkscs": "Big5",
    "cp932": "Shift-JIS",
    "cp949": "EUC-KR",
}
_QUOTES_KEPT = Finding(
    "quotes-kept",
    Phrase(
        "Quotation marks do not pair up, so they were read as part of the text.",
        "引号不成对，已当作文本的一部分读入。",
    ),
)


def delimited_tables(
    blocks: Iterator[bytes], source: Source, hints: HeaderHints, *, whole: bool
) -> Iterator[Table]:
    """Yield the `whole` table, or batches whose findings each cover the file so far."""
    if is_resaved(first := next(blocks)):
        blocks = as_it_was(chain([first], blocks))
        first = next(blocks)
    parser = DelimitedParser(first, source.name, hints)
    source = replace(source, separator=parser.separator)
    batches = _batches(parser.grids(chain([first], blocks)), whole, hints, source.name)
    grid, is_last = next(batches)
    layout = find_layout(grid.cells, source.name, hints, grid.widths, ends=is_last)
    naming = (*layout.naming, *_guessed(source.encoding))
    tallies = dict[str, Tally]()
    start = 1
    while True:
        rows = layout.rows
        short = rows[(grid.widths[rows] <= max(layout.columns.values())) & (layout.width > 1)]
        odd = {"short": short, "spilled": _spilled_rows(grid, layout, source, start)}
        for why, found in (layout.left_out | odd).items():
            tallies[why] = tallies.get(why, Tally()).plus(found + start)
        findings = (*_findings(tallies), *naming, *[_QUOTES_KEPT] * parser.keeps_quotes)
        if len(rows):
            is_run = rows[-1] - rows[0] + 1 == len(rows)
            body = grid.cells.slice(rows[0], len(rows)) if is_run else grid.cells[rows]
            cells = pl.DataFrame({name: body.to_series(at) for name, at in layout.columns.items()})
            yield Table(cells, source, rows + start, findings, frozenset(cells.columns))
        if is_last:
            return
        start = start + len(grid.widths)
        shape = CellGrid(grid.cells.clear(), grid.widths[:0])
        grid, is_last = next(batches)
        grid = CellGrid.joined([shape, grid])
        layout = next_layout(layout, grid.cells, grid.widths, ends=is_last)


def _batches(
    grids: Iterator[CellGrid], whole: bool, hints: HeaderHints, name: str
) -> Iterator[tuple[CellGrid, bool]]:
    """Yield (batch, is_last) pairs."""
    held: list[CellGrid] = []
    for grid in grids:
        rows = min(len(grid.widths), sum(len(cell_grid.widths) for cell_grid in held))
        if not whole and rows >= _FEWEST_ROWS + (hints.row or 0):
            yield CellGrid.joined(held), False
            held = []
        held.append(grid)
    if not held:
        raise empty_file(name)
    yield CellGrid.joined(held), True


def _spilled_rows(grid: CellGrid, layout: TableLayout, source: Source, start: int) -> Ints:
    """Return the rows with a value in a column that had neither name nor value in earlier batches.

    Refuse a row with cells beyond the header: a stray separator has shifted it.
    """
    known = set(layout.columns.values())
    spilled = np.zeros(len(layout.rows), dtype=bool)
    for place in range(grid.cells.width):
        if (place >= layout.width or place not in known) and grid.cells.to_series(place).count():
            is_filled = filled_in(grid.cells, place, layout.rows)
            if place >= layout.width and is_filled.any():
                row = int(layout.rows[is_filled.argmax()])
                cells = int(grid.widths[row])
                raise too_wide(source.name, row + start, cells, layout.width, source.separator)
            spilled |= is_filled
    return layout.rows[spilled]


def _findings(tallies: dict[str, Tally]) -> list[Finding]:
    left_out = dict(tallies)
    short, spilled = left_out.pop("short"), left_out.pop("spilled")
    findings = skipped_rows(left_out)
    if short.count:
        message = Phrase(
            f"The last cells are absent, and read as blank, in {counted(short.count, 'row')} "
            f"(row {short.where}).",
            f"有 {short.count:,} 行缺少末尾的单元格，已按空白处理（第 {short.where} 行）。",
        )
        findings.append(Finding("short-rows", message))
    if spilled.count:
        message = Phrase(
            f"Cells under no name were passed over in {counted(spilled.count, 'row')} "
            f"(row {spilled.where}).",
            f"有 {spilled.count:,} 行在没有列名的位置有内容，已略过（第 {spilled.where} 行）。",
        )
        findings.append(Finding("spilled-cells", message))
    return findings


def _guessed(encoding: str | None) -> list[Finding]:
    """Name a guess that is no Unicode or GBK. Nearly any bytes are valid in these."""
    name = _UNSURE_ENCODINGS.get(encoding or "")
    hint = remedy("encoding")
    message = Phrase(
        f"Read as {name}. If the text looks garbled, name its encoding with {hint}.",
        f"已按 {name} 读取。如果出现乱码，请用 {hint} 指定编码。",
    )
    return [Finding("encoding-guessed", message)] * bool(name)
