"""A delimited file's grids as tables."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
import polars as pl
from msgspec.structs import replace

from steelyard.core.errors import InputError
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, counted, remedy
from steelyard.io.csv.parser import CellGrid, DelimitedParser, too_wide
from steelyard.io.layout.body import TableLayout, find_layout, next_layout, skipped_rows
from steelyard.io.limits import empty_file
from steelyard.io.table import Source, Table
from steelyard.io.tally import Tally

# Enough for the titles and the header to lie in the first batch, and the notes in the last.
_FEWEST_ROWS = 200
_QUOTES_KEPT = Finding(
    "quotes-kept",
    Phrase(
        "Quotation marks do not pair up, so they were read as part of the text.",
        "引号不成对，已当作文本的一部分读入。",
    ),
)
# Any bytes are valid Windows-1252, so a wrong guess of it shows in no other way.
_ENCODING_GUESSED = Finding(
    "encoding-guessed",
    Phrase(
        "Read as Windows-1252. If the text looks garbled, name its encoding with "
        f"{remedy('encoding')}.",
        f"已按 Windows-1252 读取。如果出现乱码，请用 {remedy('encoding')} 指定编码。",
    ),
)


def delimited_tables(
    blocks: Iterator[bytes], source: Source, expected: Sequence[str], *, whole: bool
) -> Iterator[Table]:
    """Yield the `whole` table, or batches whose findings each cover the file so far."""
    first = next(blocks)
    parser = DelimitedParser(first, source.name, expected)
    source = replace(source, separator=parser.separator)
    batches = _batches(parser.grids(chain([first], blocks)), whole, source.name)
    grid, is_last = next(batches)
    layout = find_layout(grid.cells, source.name, expected, ends=is_last)
    width = int(grid.widths[layout.rows[0] if layout.header is None else layout.header])
    naming = (*layout.naming, *[_ENCODING_GUESSED] * (source.encoding == "cp1252"))
    tallies, start = dict[str, Tally](), 1
    while True:
        rows = layout.rows
        _require_no_extra_cells(grid, layout, width, source, start)
        short = rows[grid.widths[rows] <= max(layout.columns.values())]
        for why, found in (*layout.left_out.items(), ("short", short[: len(short) * (width > 1)])):
            tallies[why] = tallies.get(why, Tally()).plus(found + start)
        findings = (*_findings(tallies), *naming, *[_QUOTES_KEPT] * parser.keeps_quotes)
        if len(rows):
            is_run = rows[-1] - rows[0] + 1 == len(rows)
            body = grid.cells.slice(rows[0], len(rows)) if is_run else grid.cells[rows]
            cells = pl.DataFrame({name: body.to_series(at) for name, at in layout.columns.items()})
            yield Table(cells, source, rows + start, findings, frozenset(cells.columns))
        if is_last:
            return
        start, shape = start + len(grid.widths), CellGrid(grid.cells.clear(), grid.widths[:0])
        grid, is_last = next(batches)
        grid = CellGrid.joined([shape, grid])
        layout = next_layout(layout, grid.cells, ends=is_last)


def _batches(grids: Iterator[CellGrid], whole: bool, name: str) -> Iterator[tuple[CellGrid, bool]]:
    """Yield (batch, is_last) pairs."""
    held: list[CellGrid] = []
    for grid in grids:
        rows = min(len(grid.widths), sum(len(each.widths) for each in held))
        if not whole and rows >= _FEWEST_ROWS:
            yield CellGrid.joined(held), False
            held = []
        held.append(grid)
    if not held:
        raise empty_file(name)
    yield CellGrid.joined(held), True


def _require_no_extra_cells(
    grid: CellGrid, layout: TableLayout, width: int, source: Source, start: int
) -> None:
    """Refuse a row with cells beyond the header: a stray separator has shifted it."""
    named = set(layout.columns.values())
    for place in range(grid.cells.width):
        column = grid.cells.to_series(place)
        if (place >= width or place not in named) and column.count():
            spilled = column.gather(layout.rows).str.contains(r"\S").fill_null(False).to_numpy()
            if spilled.any():
                row = int(layout.rows[np.argmax(spilled)])
                if place >= width:
                    cells = int(grid.widths[row])
                    raise too_wide(source.name, row + start, cells, width, source.separator)
                raise InputError(
                    Phrase(
                        f"Column {place + 1} of {source.name} has no name, and no value before "
                        f"row {row + start}.",
                        f"{source.name} 的第 {place + 1} 列没有列名，"
                        f"且到第 {row + start} 行才有值。",
                    ),
                    hint=Phrase("Name it in the header.", "请在表头中为它命名。"),
                )


def _findings(tallies: dict[str, Tally]) -> list[Finding]:
    findings = skipped_rows({why: each for why, each in tallies.items() if why != "short"})
    if (short := tallies["short"]).count:
        message = Phrase(
            f"The last cells are absent, and read as blank, in {counted(short.count, 'row')} "
            f"(row {short.where}).",
            f"有 {short.count:,} 行缺少末尾的单元格，已按空白处理（第 {short.where} 行）。",
        )
        findings.append(Finding("short-rows", message))
    return findings
