"""Finding the table in a grid: its header, and the titles, totals and blanks around it."""

from collections.abc import Mapping, Sequence, Sized
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from steelyard.core.arrays import Ints
from steelyard.core.errors import InputError
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, counted, listed, option
from steelyard.io.cells import filled_in
from steelyard.io.layout.footer import footer_rows, programs_last_line
from steelyard.io.layout.header import HeaderHints, TopRows, column_names
from steelyard.io.layout.sample import rows_to_sample
from steelyard.io.layout.subtotals import subtotal_rows
from steelyard.io.limits import empty_file, no_rows
from steelyard.io.table import free_names
from steelyard.io.tally import Tally


@dataclass(frozen=True)
class TableLayout:
    """Where the parts of a table are, as positions in the grid."""

    titles: tuple[str | None, ...]  # the header's cells
    width: int  # the cells that a row should have
    rows: Ints
    columns: dict[str, int]
    left_out: dict[str, Ints]  # by the reason
    naming: tuple[Finding, ...]


def find_layout(
    grid: pl.DataFrame,
    name: str,
    hints: HeaderHints,
    widths: Ints | None = None,
    *,
    ends: bool = True,
) -> TableLayout:
    """Find the table. A file of text gives the `widths` that its rows had before padding."""
    occupied = _occupied_rows(grid)
    if not len(occupied):
        raise empty_file(name)
    if hints.row and hints.row - 1 not in occupied:
        problem = Phrase(
            f"Row {hints.row} of {name} is empty.", f"{name} 的第 {hints.row} 行是空的。"
        )
        flag = option("header")
        raise InputError(problem, Phrase(f"Check {flag}.", f"请检查 {flag}。"))

    skipped = int(np.searchsorted(occupied, hints.row - 1)) if hints.row else 0
    top = TopRows(grid, occupied[skipped:][: rows_to_sample(grid)])
    found = top.find_header(hints.names) if hints.row is None else 0 if hints.row else None
    header = None
    titles = tuple[str | None, ...]()
    upper = tuple[str | None, ...]()
    above = subheadings = occupied[:0]
    if found is not None:
        header = int(top.rows[found])
        above = occupied[: skipped + found]
        titles = grid.row(header)
        subheadings = top.rows[found + 1 :][: top.count_subheadings(found)]
        upper = grid.row(int(above[-1])) if top.is_two_row_header(found - 1) else ()
    below = occupied[len(above) + (header is not None) + len(subheadings) :]
    ends = ends and not hints.every_row  # a footer is told by its empty cells
    rows, left_out = _body(grid, titles, below, widths, ends=ends, seen_whole=True)
    if hints.every_row:
        left_out["footer"] = programs_last_line(grid, rows)
        rows = np.setdiff1d(rows, left_out["footer"])
    if not len(rows):
        raise no_rows(name)

    shift = int(header is not None and _has_row_names(grid, header, rows, widths))
    given = {at + shift: title for at, title in column_names(upper, titles, hints.names).items()}
    places = [at for at in range(grid.width) if at in given or filled_in(grid, at, rows).any()]
    # With one column, a blank line is a row whose only cell is empty.
    start = header + 1 if len(places) == 1 and header is not None else rows[0]
    rows, blanks = _with_blanks(rows, occupied, start, rows[-1] if ends else len(grid), places)
    if hints.every_row and header is not None:
        blanks = np.setdiff1d(np.arange(header + 1, len(grid)), np.r_[occupied, rows])
        rows = np.union1d(rows, blanks if widths is None else blanks[widths[blanks] > 1])
        blanks = blanks[:0]
    wanted = _unpadded([given.get(at, f"column_{at + 1}") for at in places])
    names = free_names(wanted, [])
    renamed = [new for new, old in zip(names, wanted, strict=True) if new != old]
    return TableLayout(
        titles,
        grid.width
        if widths is None
        else int(widths[rows[0] if header is None else header]) + shift,
        rows,
        dict(zip(names, places, strict=True)),
        {"title": above, "subheading": subheadings, **left_out, "blank": blanks},
        (*[_NO_HEADER] * (header is None), *[_ROW_NAMES] * shift, *_renamed(renamed)),
    )


def next_layout(
    layout: TableLayout, grid: pl.DataFrame, widths: Ints, *, ends: bool
) -> TableLayout:
    """Return the layout of a further batch of the same file."""
    occupied = _occupied_rows(grid)
    rows, left_out = _body(grid, layout.titles, occupied, widths, ends=ends, seen_whole=False)
    end = rows.max(initial=0) if ends else len(grid)
    rows, blanks = _with_blanks(rows, occupied, 0, end, layout.columns)
    return replace(layout, rows=rows, left_out=left_out | {"blank": blanks})


def without_banners(layout: TableLayout, rows: Sequence[int]) -> TableLayout:
    """Leave out rows that are one cell as wide as the table, as a section's heading is."""
    is_banner = np.isin(layout.rows, rows)
    if len(layout.columns) < 2 or is_banner.all():
        return layout
    left_out = layout.left_out | {"banner": layout.rows[is_banner]}
    return replace(layout, rows=layout.rows[~is_banner], left_out=left_out)


def _has_row_names(grid: pl.DataFrame, header: int, rows: Ints, widths: Ints | None) -> bool:
    """Return whether every row opens with a name of its own that has no header, as R writes."""
    if widths is None or len(rows) < 2 or not (widths[rows] == widths[header] + 1).all():
        return False
    # A separator at the end of each row makes it one cell longer too.
    ends_in_values = filled_in(grid, int(widths[header]), rows).any()
    return bool(ends_in_values) and grid.to_series(0).gather(rows).n_unique() == len(rows)


def _unpadded(names: list[str]) -> list[str]:
    """Strip the space that exports pad names with, unless it is all that tells two apart."""
    stripped = [name.strip() for name in names]
    return stripped if len(set(stripped)) == len(set(names)) else names


def _occupied_rows(grid: pl.DataFrame) -> Ints:
    blank = np.arange(len(grid))
    for place in range(grid.width):
        if len(blank) and grid.to_series(place).count():
            blank = blank[~filled_in(grid, place, blank)]
    return np.delete(np.arange(len(grid)), blank)


def _body(
    grid: pl.DataFrame,
    titles: Sequence[str | None],
    rows: Ints,
    widths: Ints | None,
    *,
    ends: bool,
    seen_whole: bool,
) -> tuple[Ints, dict[str, Ints]]:
    repeated = _repeated_headers(grid, titles, rows)
    rows = np.delete(rows, np.searchsorted(rows, repeated))
    footer = footer_rows(grid, rows, widths, seen_whole) if ends else rows[:0]
    rows = rows[: len(rows) - len(footer)]
    subtotals = subtotal_rows(grid, rows)
    rows = np.delete(rows, np.searchsorted(rows, subtotals))
    return rows, {"repeated": repeated, "subtotal": subtotals, "footer": footer}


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
    "subheading": Phrase("of units or further headings", "表头下方的单位或说明"),
    "repeated": Phrase("repeating the header", "重复的表头"),
    "subtotal": Phrase("of subtotals", "小计"),
    "banner": Phrase("merged across the whole table", "横跨整张表的合并单元格"),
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


_NO_HEADER = Finding(
    "no-header",
    Phrase(
        "The first row holds data, so the columns are named column_1, column_2 and so on. If it "
        f"is the header, add {option('header', '1')}.",
        "第一行是数据而非表头，各列依次命名为 column_1、column_2 等。"
        f"如果它是表头，请加上 {option('header', '1')}。",
    ),
)
_ROW_NAMES = Finding(
    "row-names",
    Phrase(
        "The header is one cell short, so the first column was taken for the rows' names, and "
        "called column_1.",
        "表头比数据少一格，因此第一列被当作行名，命名为 column_1。",
    ),
)


def _renamed(names: list[str]) -> list[Finding]:
    message = Phrase(
        f"Columns with a repeated name were renamed: {listed(names)}.",
        f"重名的列已改名为：{listed(names)}。",
    )
    return [Finding("columns-renamed", message, tuple(names))] * bool(names)
