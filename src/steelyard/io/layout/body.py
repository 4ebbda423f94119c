"""Finding the table in a grid: its header, and the titles, totals and blanks around it."""

from collections.abc import Mapping, Sequence, Sized
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from steelyard.core.arrays import Ints
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, counted, listed
from steelyard.io.cells import filled_in
from steelyard.io.layout.footer import footer_rows
from steelyard.io.layout.header import TopRows
from steelyard.io.limits import empty_file, no_rows
from steelyard.io.table import free_names
from steelyard.io.tally import Tally

_TOP_ROWS = 200  # enough to see what each column holds
_TOP_CELLS = 200_000  # a wide table is judged on fewer rows, to bound the time
_FEWEST_TOP_ROWS = 25  # the longest run of titles, the header and some data


@dataclass(frozen=True)
class TableLayout:
    """Where the parts of a table are, as positions in the grid."""

    header: int | None
    titles: tuple[str | None, ...]  # the header's cells
    rows: Ints
    columns: dict[str, int]
    left_out: dict[str, Ints]  # by the reason
    naming: tuple[Finding, ...]


def find_layout(
    grid: pl.DataFrame, name: str, expected: Sequence[str], *, ends: bool = True
) -> TableLayout:
    """Find the table. The row with the most `expected` names, if any has one, is its header."""
    occupied = _occupied_rows(grid)
    if not len(occupied):
        raise empty_file(name)

    top = TopRows(grid, occupied[: np.clip(_TOP_CELLS // grid.width, _FEWEST_TOP_ROWS, _TOP_ROWS)])
    named = top.row_with_names(expected)
    first = top.count_titles() if named is None else named
    headed = named is not None or not top.is_data(first)
    first += headed and top.is_two_row_header(first)
    header = int(occupied[first]) if headed else None
    titles = () if header is None else grid.row(header)
    below = occupied[first + headed :]
    units = below[: int(headed and top.is_units(first + 1))]
    rows, left_out = _body(grid, titles, below[len(units) :], ends=ends, seen_whole=True)
    if not len(rows):
        raise no_rows(name)

    upper = (
        grid.row(int(occupied[first - 1])) if headed and top.is_two_row_header(first - 1) else ()
    )
    given = {at: t for row in (upper, titles) for at, t in enumerate(row) if t and t.strip()}
    places = [at for at in range(grid.width) if at in given or filled_in(grid, at, rows).any()]
    # With one column, a blank line is a row whose only cell is empty.
    start = occupied[first] + headed if len(places) == 1 else rows[0]
    rows, blanks = _with_blanks(rows, occupied, start, rows[-1] if ends else len(grid), places)
    wanted = [given.get(at, f"column_{at + 1}") for at in places]
    names = free_names(wanted, [])
    return TableLayout(
        header,
        titles,
        rows,
        dict(zip(names, places, strict=True)),
        {"title": occupied[:first], "units": units, **left_out, "blank": blanks},
        _name_findings(headed, [new for new, old in zip(names, wanted, strict=True) if new != old]),
    )


def next_layout(layout: TableLayout, grid: pl.DataFrame, *, ends: bool) -> TableLayout:
    """Return the layout of a further batch of the same file."""
    occupied = _occupied_rows(grid)
    rows, left_out = _body(grid, layout.titles, occupied, ends=ends, seen_whole=False)
    end = rows.max(initial=0) if ends else len(grid)
    rows, blanks = _with_blanks(rows, occupied, 0, end, layout.columns)
    return replace(layout, header=None, rows=rows, left_out=left_out | {"blank": blanks})


def _occupied_rows(grid: pl.DataFrame) -> Ints:
    blank = np.arange(len(grid))
    for place in range(grid.width):
        if len(blank) and grid.to_series(place).count():
            blank = blank[~filled_in(grid, place, blank)]
    return np.delete(np.arange(len(grid)), blank)


def _body(
    grid: pl.DataFrame, titles: Sequence[str | None], rows: Ints, *, ends: bool, seen_whole: bool
) -> tuple[Ints, dict[str, Ints]]:
    repeated = _repeated_headers(grid, titles, rows)
    rows = np.delete(rows, np.searchsorted(rows, repeated))
    footer = footer_rows(grid, rows, seen_whole) if ends else rows[:0]
    return rows[: len(rows) - len(footer)], {"repeated": repeated, "footer": footer}


def _with_blanks(
    rows: Ints, occupied: Ints, start: int, end: int, places: Sized
) -> tuple[Ints, Ints]:
    """Return the table's rows, and the blank rows among them that are left out."""
    is_blank = np.ones(end, dtype=bool)
    is_blank[:start] = is_blank[occupied[occupied < end]] = False
    blanks = np.flatnonzero(is_blank)
    return (np.sort(np.r_[rows, blanks]), blanks[:0]) if len(places) == 1 else (rows, blanks)


def _repeated_headers(grid: pl.DataFrame, titles: Sequence[str | None], rows: Ints) -> Ints:
    if len(titles) < 2:
        return rows[:0]
    for place, title in enumerate(titles):
        if len(rows):
            cells = grid.to_series(place)
            # Files that were joined end to end each bring their byte-order mark.
            same = cells.is_in([title, f"\ufeff{title}"], nulls_equal=True)
            rows = rows[same.to_numpy()[rows]]
    return rows


_LEFT_OUT = {
    "title": Phrase("above the header", "表头上方的内容"),
    "units": Phrase("of units under the header", "表头下方的单位"),
    "repeated": Phrase("repeating the header", "重复的表头"),
    "footer": Phrase("of totals or notes below the data", "数据下方的合计或备注"),
    "blank": Phrase("with nothing in any cell", "空行"),
}


def skipped_rows(tallies: Mapping[str, Tally]) -> list[Finding]:
    return [
        Finding(
            "rows-skipped",
            Phrase(
                f"Skipped {counted(rows.count, 'row')} {_LEFT_OUT[why]:en} (row {rows.where}).",
                f"已跳过 {rows.count:,} 行{_LEFT_OUT[why]:zh}（第 {rows.where} 行）。",
            ),
        )
        for why, rows in tallies.items()
        if rows.count
    ]


def _name_findings(headed: bool, renamed: list[str]) -> tuple[Finding, ...]:
    if not headed:
        message = Phrase(
            "The first row holds data, so the columns are named column_1, column_2 and so on.",
            "第一行是数据而非表头，各列依次命名为 column_1、column_2 等。",
        )
        return (Finding("no-header", message),)
    if renamed:
        message = Phrase(
            f"Columns with a repeated name were renamed: {listed(renamed)}.",
            f"重名的列已改名为：{listed(renamed)}。",
        )
        return (Finding("columns-renamed", message, tuple(renamed)),)
    return ()
