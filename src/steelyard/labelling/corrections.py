"""Laying filled-in sheets over a table's labels. The table's own file is never changed."""

import difflib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
import polars as pl

from steelyard.core.arrays import Bools, Ints
from steelyard.core.errors import InputError
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, counted, quoted
from steelyard.io.cells import as_text, tidy
from steelyard.io.reader import Data, read_table
from steelyard.io.table import Table, loosely
from steelyard.labelling.matching import matched_rows
from steelyard.labelling.sheet import REASONS, own_columns
from steelyard.schema.labels import as_labels, places_in

_A_SLIP = 0.8  # how alike a name must be to a column's to be taken for a typing mistake

Sheets: TypeAlias = Data | Sequence[Data]


def as_sheets(given: Sheets) -> list[Data]:
    """Take one table, which may be a list of rows, or several."""
    if isinstance(given, list | tuple) and not any(isinstance(each, Mapping) for each in given):
        return list(given)
    return [] if given is None else [given]


@dataclass(frozen=True)
class Merged:
    table: Table
    chosen: Bools  # the rows whose labels are there because a model found them hard
    uncorrected: pl.Series  # the labels, but for the changes in lists of suspects
    skipped: frozenset[int] = frozenset()  # rows that were suggested, and left empty
    has_suggestions: bool = False

    def labels(self, target: str) -> pl.Series:
        return as_text(self.table.column(target))


def with_label_column(table: Table, name: str, *, may_add: bool) -> tuple[Table, str]:
    """Find the target. A table that nobody has labelled yet need not have its column."""
    if not may_add:
        return table, table.find(name)
    present = [*map(loosely, table.cells.columns)]
    alike = difflib.get_close_matches(loosely(name), present, cutoff=_A_SLIP)
    if any(abs(len(each) - len(loosely(name))) < 2 for each in alike):
        return table, table.find(name)
    message = Phrase(
        f"{table.source.name} has no column {quoted(name)}, so it was taken to have no labels yet.",
        f"{table.source.name} 中没有 {quoted(name)} 列，因此视为还没有任何标签。",
    )
    cells = table.cells.hstack([pl.Series(name, [None] * len(table), pl.String)])
    findings = (*table.findings, Finding("no-labels-yet", message))
    return replace(table, cells=cells, findings=findings), name


def merge_labels(table: Table, target: str, sheets: Sequence[Data]) -> Merged:
    """Apply the sheets in order, so that a later one wins. An empty cell changes nothing."""
    merged = Merged(table, np.zeros(len(table), dtype=bool), as_text(table.column(target)))
    for data in sheets:
        merged = _apply(
            merged, target, read_table(data, {}, expected=[own_columns(table)[0], target])
        )
    return merged


def _apply(merged: Merged, target: str, whole: Table) -> Merged:
    table, why = merged.table, own_columns(merged.table)[2]
    is_filled = tidy(whole.column(whole.find(target))).is_not_null().to_numpy()
    sheet = whole.take(np.flatnonzero(is_filled))
    is_suggested = sheet.has(why) and sheet.locate(why) not in table.cells.columns
    if is_suggested and not len(sheet):
        raise _nothing_filled_in(sheet, target)
    rows, given = matched_rows(table, sheet, target), as_text(sheet.column(sheet.find(target)))
    _require_one_label(sheet, target, rows, given)
    labels = merged.labels(target)
    before = as_labels(labels.gather(rows))
    chosen, uncorrected, skipped = merged.chosen.copy(), merged.uncorrected, merged.skipped
    is_changed = before.ne_missing(as_labels(given)).to_numpy()
    if is_suggested:
        marks = REASONS["random"]
        chosen[rows] = (
            ~tidy(sheet.column(sheet.locate(why)))
            .is_in([*tidy(pl.Series([marks.en, marks.zh]))])
            .fill_null(False)
            .to_numpy()
        )
        uncorrected = uncorrected.clone().scatter(rows[is_changed], given.filter(is_changed))
        numbers = as_labels(whole.column(whole.locate(own_columns(table)[0])).filter(~is_filled))
        skipped |= {*places_in(pl.Series(table.row_numbers).cast(pl.String), numbers).tolist()}
    labels = labels.clone().scatter(rows[is_changed], given.filter(is_changed)).alias(target)
    added = int(before.is_null().sum())
    finding = _applied(sheet, added, int(is_changed.sum()) - added, len(whole) - len(sheet))
    cells = pl.DataFrame([labels if each.name == target else each for each in table.cells])
    untyped = table.untyped | {target} if table.column(target).dtype.is_numeric() else table.untyped
    table = replace(table, cells=cells, findings=(*table.findings, finding), untyped=untyped)
    return Merged(table, chosen, uncorrected, skipped, merged.has_suggestions or is_suggested)


def _require_one_label(sheet: Table, target: str, rows: Ints, labels: pl.Series) -> None:
    pairs = pl.DataFrame({"row": rows, "label": as_labels(labels)})
    sheet.place(target, np.arange(len(sheet))).refuse(
        pairs.select(pl.col("label").n_unique().over("row") > 1).to_series().to_numpy(),
        Phrase("labels a row that is also given another label", "标注的行还被给出了另一个标签"),
    )


def _nothing_filled_in(sheet: Table, target: str) -> InputError:
    where, name = sheet.source.name, quoted(target)
    return InputError(
        Phrase(f"{where} has no label in column {name}.", f"{where} 的 {name} 列中没有任何标签。"),
        hint=Phrase(
            "Fill that column in, and save the file. The guesses are never taken as labels.",
            "请填写该列并保存文件。模型的猜测不会被当作标签。",
        ),
    )


def _applied(sheet: Table, added: int, changed: int, empty: int) -> Finding:
    name = sheet.source.name
    where = Phrase(name, name + " ") if sheet.path else Phrase("Labelling", "后来的标注")
    message = Phrase(
        f"{where:en} added {counted(added, 'label')} and changed {changed:,}.",
        f"{where:zh}新增了 {added:,} 个标签，修改了 {changed:,} 个。",
    )
    if empty:
        message += Phrase(
            f"It leaves {counted(empty, 'row')} empty.", f"其中有 {empty:,} 行未填写。"
        )
    return Finding("labels-applied", message)
