"""A table's columns as numbers, dates, labels and text."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import get_args

import numpy as np
import polars as pl
from msgspec.structs import replace

from steelyard.errors import InputError, require_one_of
from steelyard.phrase import Phrase, counted, listed, quoted
from steelyard.recipe import Column, DateOrder, DecimalMark
from steelyard.results.values import Finding, Kind
from steelyard.tables import dates, numbers
from steelyard.tables.cells import as_text, says_no_value, tidy, with_a_value
from steelyard.tables.kinds import holds_numbers
from steelyard.tables.spelling import as_labels
from steelyard.tables.table import Table

_FEWEST_TO_REFUSE = 5


def _stored_numbers(cells: pl.Series) -> pl.Series | None:
    """Single precision is left to go by its digits, so that 0.1 is the 0.1 of a CSV file."""
    if not (cells.dtype.is_integer() or cells.dtype == pl.Float64):
        return None
    values = cells.cast(pl.Float64)
    return values if values.is_finite().all() else None


@dataclass
class ColumnReader:
    """Reads columns by their kind, and keeps a finding for the cells that do not fit it.

    The decimal mark and the order of dates belong to the file, like its encoding: the user's word
    decides, then the column's own cells, then the other columns, then what the model was
    trained with.
    """

    table: Table
    decimal: DecimalMark | None = None
    dates: DateOrder | None = None
    findings: list[Finding] = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.decimal is not None:
            require_one_of("decimal", self.decimal, get_args(DecimalMark))
        if self.dates is not None:
            require_one_of("dates", self.dates, get_args(DateOrder))

    def describe(self, name: str, kind: Kind) -> Column:
        """How a column of this kind is written in this table."""
        unit = numbers.common_unit(self._valued(name)) if kind == "number" else None
        return self._settle(Column(name, kind, unit=unit))

    def read(self, column: Column) -> pl.Series:
        cells = self.table.column(self.table.find(column.name))
        if column.kind == "text":
            return as_text(cells)
        if column.kind not in ("number", "date"):
            return as_labels(cells)
        if column.kind == "number" and (stored := _stored_numbers(cells)) is not None:
            return stored
        tidied, column = tidy(cells), self._settle(column)
        if column.kind == "number":
            values = numbers.parse_numbers(tidied, column.decimal or "point", column.unit)
        else:
            values = dates.parse_dates(tidied, column.dates or "day-first")
        if values.null_count() > tidied.null_count():
            self._note_strays(column, tidied, values)
        return values

    def numbers(self, name: str) -> pl.Series:
        """A column that the user has called numbers."""
        cells = self.table.column(self.table.find(name))
        plain = cells.cast(pl.Float64, strict=False) if cells.dtype == pl.String else cells
        # In a file of commas, a number with a point and nothing else needs no closer look.
        if (
            self.table.source.separator == ","
            and not self.decimal
            and plain.null_count() == cells.null_count()
        ):
            return plain.cast(pl.Float64)
        if cells.dtype == pl.Boolean:
            return cells.cast(pl.Float64)
        return self.read(self.describe(name, "number"))

    def _valued(self, name: str) -> pl.Series:
        """The written cells. A cell that the file stores as a number has no spelling."""
        cells = self.table.column(self.table.find(name))
        return with_a_value(tidy(cells.clear() if cells.dtype.is_numeric() else cells))

    def _settle(self, column: Column) -> Column:
        if column.kind == "number":
            return replace(column, decimal=self._decimal_mark(column))
        if column.kind == "date":
            return replace(column, dates=self._date_order(column))
        return column

    def _decimal_mark(self, column: Column) -> DecimalMark | None:
        valued = self._valued(column.name)
        if not valued.str.contains("[.,]").any():
            return None
        if mark := self.decimal or numbers.decimal_evidence(valued, column.unit):
            return mark
        example = numbers.two_faced_number(valued, column.unit)
        if example is None:
            return column.decimal
        # Spreadsheets separate cells by something else where the comma is the decimal mark.
        separator = self.table.source.separator
        if (
            mark := (separator not in (",", None) and self._decimal_mark_elsewhere)
            or column.decimal
        ):
            return mark
        if separator != ";":
            return "point"
        raise self._ambiguous(column, example, "--decimal point", "--decimal comma")

    def _date_order(self, column: Column) -> DateOrder | None:
        valued = self._valued(column.name)
        if order := self.dates or dates.order_evidence(valued):
            return order
        example = dates.two_faced_date(valued)
        if example is None:
            return column.dates
        if order := self._date_order_elsewhere or column.dates:
            return order
        raise self._ambiguous(column, example, "--dates day-first", "--dates month-first")

    @cached_property
    def _decimal_mark_elsewhere(self) -> DecimalMark | None:
        columns = map(self._valued, self.table.cells.columns)
        marks = {numbers.decimal_evidence(each, None) for each in columns if holds_numbers(each)}
        marks.discard(None)
        return marks.pop() if len(marks) == 1 else None

    @cached_property
    def _date_order_elsewhere(self) -> DateOrder | None:
        orders = {dates.order_evidence(self._valued(name)) for name in self.table.cells.columns}
        orders.discard(None)
        return orders.pop() if len(orders) == 1 else None

    def _ambiguous(self, column: Column, cell: str, one: str, other: str) -> InputError:
        name, where = quoted(column.name), self.table.source.name
        return InputError(
            Phrase(
                f"{quoted(cell)} in column {name} of {where} can be read in two ways.",
                f"{where} 中 {name} 列的 {quoted(cell)} 有两种读法。",
            ),
            hint=Phrase(f"Say which with {one} or {other}.", f"请用 {one} 或 {other} 指明。"),
        )

    def _note_strays(self, column: Column, tidied: pl.Series, values: pl.Series) -> None:
        strays = np.flatnonzero((values.is_null() & ~says_no_value(tidied)).to_numpy())
        if not len(strays):
            return
        what = Phrase("number", "数字") if column.kind == "number" else Phrase("date", "日期")
        name, example = quoted(column.name), quoted(tidied[int(strays[0])])
        where = listed(self.table.row_numbers[strays[:6]].tolist())
        problem = Phrase(
            f"Column {name} has {counted(len(strays), 'cell')} with no {what.en}, "
            f"such as {example} (row {where}).",
            f"{name} 列有 {len(strays):,} 个单元格不是{what.zh}，例如 {example}（第 {where} 行）。",
        )
        if len(strays) >= max(_FEWEST_TO_REFUSE, values.count()):
            hint = Phrase(f"The column must hold {what.en}s.", f"这一列必须是{what.zh}。")
            raise InputError(problem, hint)
        treatment = Phrase("Such cells count as missing.", "它们按缺失值处理。")
        self.findings.append(Finding("stray-cells", problem + treatment, (column.name,)))
