"""Matching a sheet's rows to a table's: by their numbers, and checked by their cells."""

import re
from math import isclose

import numpy as np
import polars as pl

from steelyard.core.arrays import Bools, Ints
from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, listed, quoted
from steelyard.io.table import Table, loosely
from steelyard.labelling.sheet import own_columns
from steelyard.schema.labels import as_labels, places_in
from steelyard.schema.written.dates import MONTHS

_FEWEST_DIGITS = 4  # that a rounded number is taken to have kept
_WHAT_TO_DO = Phrase(
    "Rows of the data must not be added above others, sorted, deleted or edited between rounds, "
    "and the sheet must be sorted as a whole. Use the data file that the sheet was made from.",
    "两轮之间，不能在数据中插入、排序、删除或修改行；对标注表排序时必须整行一起移动。"
    "请使用生成这份标注表时的数据文件。",
)


def matched_rows(table: Table, sheet: Table, target: str) -> Ints:
    """Return the place in the table of each of the sheet's rows, or refuse the sheet."""
    name = own_columns(table)[0]
    where = sheet.source.name
    shared = [column for column in table.cells.columns if column != target and sheet.has(column)]
    if not sheet.has(name) or not shared:
        raise InputError(
            Phrase(
                f"{where} needs the column {quoted(name)}, and the cells of {table.source.name}.",
                f"{where} 必须包含 {quoted(name)} 列和 {table.source.name} 中的内容。",
            ),
            hint=Phrase(
                "Give a sheet of suggestions or of suspect labels, with its columns as they were.",
                "请给出待标注表或可疑标签表，并保留其中原有的各列。",
            ),
        )
    numbers = as_labels(sheet.column(sheet.locate(name)))
    rows = places_in(pl.Series(table.row_numbers).cast(pl.String), numbers)
    is_wrong = rows < 0
    differing = list[str]()
    for column in shared:
        differs = _differ(
            table.column(column).gather(rows.clip(0)), sheet.column(sheet.locate(column))
        )
        differing += [column] * bool((differs & (rows >= 0)).any())
        is_wrong |= differs
    if is_wrong.any():
        raise _no_match(table, sheet, is_wrong, differing)
    return rows


def _differ(ours: pl.Series, theirs: pl.Series) -> Bools:
    ours, theirs = (as_labels(column).fill_null("") for column in (ours, theirs))
    differs = (ours != theirs).to_numpy().copy()
    for at in np.flatnonzero(differs).tolist():
        differs[at] = not _is_rewritten(ours[at], theirs[at])
    return differs


def _is_rewritten(ours: str, theirs: str) -> bool:
    """Return whether a spreadsheet may have made the one cell of the other, merely by saving it."""
    ours, theirs = (loosely(cell).lstrip("'") for cell in (ours, theirs))
    # GBK has no emoji, and Excel saves a question mark for each half of one.
    if _letters(ours) == _letters(theirs) and ("?" in theirs or ours == theirs):
        return True
    if not theirs:  # the error that Excel made of a text which looked like a formula
        return ours.startswith(("-", "+", "=", "@")) and _number(ours) is None
    if (a := _number(ours)) is not None and (b := _number(theirs)) is not None:
        # A CSV file gets the digits that were shown: 12.35%, or 1.23457E+17.
        digits = re.sub(r"\D", "", theirs.partition("e")[0]).lstrip("0")
        return isclose(
            a, b, rel_tol=5.0001 * 10.0 ** -max(len(digits), _FEWEST_DIGITS), abs_tol=1e-9
        )
    if (first := _date_parts(ours)) is None or (second := _date_parts(theirs)) is None:
        return False
    # It may have lost its seconds, or been given a year or a first day.
    return len(first - second) <= (ours.count(":") > 1) and len(second - first) <= (len(first) < 3)


def _date_parts(cell: str) -> set[int] | None:
    """Return a date's or a time's numbers, in any order, with no century, on a 12-hour clock."""
    for number, month in enumerate(MONTHS, start=1):
        cell = re.sub(rf"\b{month}[a-z]*", str(number), cell)
    cell = re.sub(r"(?<![:\d])(\d+):", lambda hour: f"{int(hour[1]) % 12} ", cell)
    if not re.fullmatch(r"\d+(?:[\s:/.,\-t年月日]+\d+)+[\s日月]*(?:[ap]m)?", cell):
        return None
    return {int(digits) % 100 for digits in re.findall(r"\d+", cell)} - {0}


def _letters(cell: str) -> bytes:
    return cell.encode("gbk", "ignore").replace(b"?", b"")


def _number(cell: str) -> float | None:
    try:
        return float(re.sub(r"[,$¥€£% ]", "", cell)) / (100 if cell.endswith("%") else 1)
    except ValueError:
        return None


def _no_match(table: Table, sheet: Table, is_wrong: Bools, columns: list[str]) -> InputError:
    ours = table.source.name
    theirs = sheet.source.name
    count = int(is_wrong.sum())
    where = listed(sheet.row_numbers[is_wrong][:6].tolist())
    how = Phrase(f"differ in {listed(columns)}", f"在 {listed(columns)} 列上不一致")
    if not columns:
        how = Phrase("name no row of it", "的行号在其中不存在")
    return InputError(
        Phrase(
            f"{theirs} no longer matches {ours}: {count:,} of its labelled rows {how:en} "
            f"(row {where}).",
            f"{theirs} 与 {ours} 已不匹配：有 {count:,} 个已标注的行{how:zh}（第 {where} 行）。",
        ),
        _WHAT_TO_DO,
    )
