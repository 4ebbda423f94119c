"""Finding the table in a grid: its header, and the titles, totals and blanks around it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from steelyard.arrays import Bools, Floats, Ints
from steelyard.errors import InputError
from steelyard.phrase import Phrase, counted, listed
from steelyard.results.values import Finding
from steelyard.tables.cells import says_no_value, tidy
from steelyard.tables.numbers import numbers_if_any
from steelyard.tables.table import free_names, loosely

_TOP_ROWS = 200
_MOST_TITLE_ROWS = 20
_TOTAL = r"(?i)^(?:grand total|totals?|sum|合 ?计|总 ?计|汇总|總計|合計):?$"
_FOOTNOTE = r"(?i)^(?:(?:notes?|sources?|注|备注|说明|数据来源|来源|制表人?) ?\d?:|[#*] |```)"


@dataclass(frozen=True)
class Layout:
    """Positions in the grid."""

    header: int | None
    rows: Ints
    columns: dict[str, int]
    findings: tuple[Finding, ...]


def find_layout(grid: pl.DataFrame, name: str, expected: Sequence[str]) -> Layout:
    """The row with the most of the `expected` column names, if any has some, is the header."""
    filled = np.zeros(grid.shape, dtype=bool, order="F")
    for place, column in enumerate(grid):
        filled[:, place] = column.str.contains(r"\S").fill_null(False).to_numpy()
    occupied = np.flatnonzero(filled.any(axis=1))
    if not len(occupied):
        raise empty_file(name)

    top = _Top(grid, occupied[:_TOP_ROWS])
    named = top.row_naming(expected)
    first = top.count_titles() if named is None else named
    headed = named is not None or not top.is_data(first)
    header = int(occupied[first]) if headed else None
    rows = occupied[first + headed :]
    left_out = {"title": occupied[:first]}
    if headed:
        left_out["units"] = rows[: int(top.is_units(first + 1))]
        left_out["repeated"] = _repeats_of(grid, occupied[first], rows)
    left_out["footer"] = _footer(grid, filled, rows)
    rows = np.setdiff1d(rows, np.concatenate(list(left_out.values())))
    if not len(rows):
        raise no_rows(name)

    titles = [""] * grid.width if header is None else [cell or "" for cell in grid.row(header)]
    places = [
        place for place in range(grid.width) if titles[place].strip() or filled[rows, place].any()
    ]
    blanks = np.setdiff1d(np.arange(rows[0], rows[-1]), occupied)
    if len(places) == 1:
        # With one column, a blank line is a row whose only cell is empty.
        rows = np.union1d(rows, np.setdiff1d(np.arange(occupied[first], rows[-1]), occupied))
    else:
        left_out["blank"] = blanks

    wanted = [titles[p] if titles[p].strip() else f"column_{p + 1}" for p in places]
    names = free_names(wanted, [])
    findings = [_left_out(why, found) for why, found in left_out.items() if len(found)]
    findings += _naming(headed, [new for new, old in zip(names, wanted, strict=True) if new != old])
    return Layout(header, rows, dict(zip(names, places, strict=True)), tuple(findings))


def empty_file(name: str) -> InputError:
    return InputError(
        Phrase(f"{name} is empty.", f"{name} 是空文件。"),
        hint=Phrase("Save or export it again.", "请重新保存或导出。"),
    )


def no_rows(name: str) -> InputError:
    return InputError(
        Phrase(f"{name} has no data rows.", f"{name} 没有数据行。"),
        hint=Phrase("It needs a header and rows below it.", "文件需要一行表头，其下是数据。"),
    )


class _Top:
    """The first rows that are not blank, and which of their cells are numbers."""

    def __init__(self, grid: pl.DataFrame, rows: Ints) -> None:
        shape = (grid.width, len(rows))
        cells = tidy(pl.concat(list(grid[rows].iter_columns())))
        self.cells = cells.to_numpy().reshape(shape).T
        self.filled: Bools = cells.is_not_null().to_numpy().reshape(shape).T
        self.valued: Bools = ~says_no_value(cells).to_numpy().reshape(shape).T
        self.dashes: Bools = (cells == "-").fill_null(False).to_numpy().reshape(shape).T
        self.numbers: Floats = numbers_if_any(cells).to_numpy().reshape(shape).T
        self.numeric: Bools = ~np.isnan(self.numbers)

    def row_naming(self, expected: Sequence[str]) -> int | None:
        wanted = {loosely(name) for name in expected}
        found = [
            len(wanted & {loosely(c or "") for c in row}) for row in self.cells[:_MOST_TITLE_ROWS]
        ]
        return int(np.argmax(found)) if any(found) else None

    def _recurs(self, row: int) -> Bools:
        """Per column: whether this row's cell is found again below."""
        return (self.cells[row + 1 :] == self.cells[row]).any(axis=0) & self.valued[row]

    def count_titles(self) -> int:
        """Rows that fill half the table's width at most, above one that reads as a header."""
        counts = self.filled.sum(axis=1)
        width = np.quantile(counts, 0.9, method="higher")
        first = int(np.argmax(counts > width / 2))
        # Data frames are saved with no name over their index.
        if first > _MOST_TITLE_ROWS or (width == 2 and not self.filled[0, 0] and self.filled[1, 0]):
            return 0
        years = (self.numbers[first] >= 1900) & (self.numbers[first] <= 2100)
        reads_as_header = not (self.numeric[first] & ~years).any() and first + 1 < len(counts)
        recurs = self._recurs(first)[self.filled[first]]
        return first if reads_as_header and (recurs.all() or not recurs.any()) else 0

    def _number_columns(self, below: int) -> Bools:
        numeric, valued = self.numeric[below + 1 :].sum(0), self.valued[below + 1 :].sum(0)
        return (numeric > 0) & (numeric >= 0.9 * valued)

    def is_data(self, row: int) -> bool:
        """Clear evidence against a header: every column of numbers has one like them on top."""
        columns = self._number_columns(row) & self.valued[row]
        own, rest = self.numbers[row, columns], self.numbers[row + 1 :, columns]
        if not len(own) or np.isnan(own).any():
            return False
        if len(own) > 2 and len(set(np.diff(own))) == 1 and own[1] > own[0]:
            return False  # 0, 1, 2 or 2021, 2022, 2023 are names
        low, high = np.nanmin(rest, axis=0), np.nanmax(rest, axis=0)
        slack = np.maximum(high - low, 1)
        return bool(np.mean((own >= low - slack) & (own <= high + slack)) > 0.5)

    def is_units(self, row: int) -> bool:
        """A second header row: words above the numbers of several columns, or only dashes."""
        if row + 1 >= len(self.filled):
            return False
        columns = self._number_columns(row)
        if columns.sum() < 2 or self.numeric[row].any() or self._recurs(row).any():
            return False
        only_dashes = (self.dashes[row] == self.filled[row]).all() and not self.filled[row].all()
        return bool(only_dashes or self.valued[row, columns].sum() >= 2)


def _repeats_of(grid: pl.DataFrame, header: int, rows: Ints) -> Ints:
    if grid.width == 1:
        return rows[:0]
    for column in grid:
        rows = rows[column.gather(rows).eq_missing(column[int(header)]).to_numpy()]
    return rows


def _footer(grid: pl.DataFrame, filled: Bools, rows: Ints) -> Ints:
    end = len(rows)
    while end > 1 and grid.width > 1 and _is_footer(grid, filled, rows[end - 1], rows[: end - 1]):
        end -= 1
    return rows[end:]


def _is_footer(grid: pl.DataFrame, filled: Bools, row: int, above: Ints) -> bool:
    cells = tidy(pl.Series(grid.row(row), dtype=pl.String))
    places = np.flatnonzero(filled[row])
    opening = cells.gather(places[:1])
    if len(places) == 1 and opening.str.contains(_FOOTNOTE).any():
        # Under a column of texts, "备注：..." is one more text, unless a gap sets it apart.
        lengths = grid.to_series(places[0]).gather(above).str.len_bytes().fill_null(0).to_numpy()
        return bool(
            row > above[-1] + 1 or (lengths.mean() < 12 and filled[above].sum(1).mean() > 2)
        )
    if not opening.str.contains(_TOTAL).any():
        return False
    if (tidy(grid.to_series(places[0]).gather(above)) == opening[0]).any():
        return False
    figures = numbers_if_any(cells)
    return bool((filled[above].all(axis=0) & ~filled[row]).any()) or any(
        np.isclose(float(numbers_if_any(tidy(column.gather(above))).sum()), figure, rtol=1e-3)
        for column, figure in zip(grid, figures, strict=True)
        if figure is not None
    )


_LEFT_OUT = {
    "title": Phrase("above the header", "表头上方的内容"),
    "units": Phrase("of units under the header", "表头下方的单位"),
    "repeated": Phrase("repeating the header", "重复的表头"),
    "footer": Phrase("of totals or notes below the data", "数据下方的合计或备注"),
    "blank": Phrase("with nothing in any cell", "空行"),
}


def _left_out(why: str, positions: Ints) -> Finding:
    what, where = _LEFT_OUT[why], listed((positions[:6] + 1).tolist())
    return Finding(
        "rows-skipped",
        Phrase(
            f"Skipped {counted(len(positions), 'row')} {what.en} (row {where}).",
            f"已跳过 {len(positions):,} 行{what.zh}（第 {where} 行）。",
        ),
    )


def _naming(headed: bool, renamed: list[str]) -> list[Finding]:
    if not headed:
        message = Phrase(
            "The first row holds data, so the columns are named column_1, column_2 and so on.",
            "第一行是数据而非表头，各列依次命名为 column_1、column_2 等。",
        )
        return [Finding("no-header", message)]
    if renamed:
        message = Phrase(
            f"Columns with a repeated name were renamed: {listed(renamed)}.",
            f"重名的列已改名为：{listed(renamed)}。",
        )
        return [Finding("columns-renamed", message, tuple(renamed))]
    return []
