"""How a table writes the numbers and dates that could be read in two ways."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import polars as pl
from msgspec.structs import replace

from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, quoted, remedy
from steelyard.core.recipe import Codes, Column, DateOrder, DecimalMark
from steelyard.io import numbers
from steelyard.io.cells import as_text, present, tidy, unguarded, with_a_value
from steelyard.io.table import Table
from steelyard.schema.blanking import without_words
from steelyard.schema.kinds import holds_numbers, sample_if_long
from steelyard.schema.written import dates
from steelyard.schema.written.choices import reading_of_commas

_YEAR_LAST = r"^\D*\d{1,2}[-/.－／．]"
_Reading = TypeVar("_Reading", bound=str)
_AMBIGUITY_HINTS = {
    kind: Phrase(f"Say which with {one} or {other}.", f"请用 {one} 或 {other} 指明。")
    for kind, one, other in (
        ("number", remedy("decimal", "point"), remedy("decimal", "comma")),
        ("date", remedy("dates", "day-first"), remedy("dates", "month-first")),
    )
}


@dataclass
class Notation:
    """Decides decimal marks and the order of dates, which belong to the file like its encoding.

    The user's word decides, then the column's own cells, then the other columns, then what the
    model was trained with.
    """

    table: Table
    decimal: DecimalMark | None
    dates: DateOrder | None
    missing: Codes | None
    readings: dict[str, str]  # of each column, which the batches of a file share
    _known_formats: dict[tuple[Any, ...], Column] = field(default_factory=dict)
    _samples: dict[str, pl.Series] = field(default_factory=dict)
    _plain: set[str] = field(default_factory=set)

    def lists_choices(self, name: str) -> bool:
        """Return whether a column's 1,3 is two choices and no decimal. Ask if it may be either."""
        if self.decimal == "comma" or self.looks_plain(name):
            return False
        if not self.sample(name).str.contains(",", literal=True).any():
            return False
        valued = numbers.with_digits(self.sample(name))
        if (reading := reading_of_commas(valued)) == "decimals":
            return False
        has_commas = self.table.source.separator == ","
        if self.decimal or (has_commas and reading != "either"):
            return True
        if not has_commas and self._decimal_mark_elsewhere:
            return self._decimal_mark_elsewhere == "point" or valued.str.contains(",.*,").any()
        if reading == "choices":
            return True
        one, other = remedy("decimal", "point"), remedy("decimal", "comma")
        hint = Phrase(
            f"Give {one} if it lists several choices, or {other} if it is one number.",
            f"如果是多个选项，请加上 {one}；如果是一个小数，请加上 {other}。",
        )
        example = valued.filter(valued.str.contains(",", literal=True))[0]
        raise InputError(self._ambiguous(Column(name, "number"), example).message, hint)

    def _spellings(self, name: str) -> pl.Series:
        """Return the cells as they were typed. A column stored as numbers has none."""
        cells = self.table.column(self.table.locate(name))
        return as_text(cells.clear() if cells.dtype.is_numeric() else cells)

    def sample(self, name: str) -> pl.Series:
        """Return enough of a column's tidied cells with a value to tell how it is written."""
        if name not in self._samples:
            sample = sample_if_long(present(self._spellings(name)))
            if not self.missing and (sample.is_empty() or numbers.are_plain(sample)):
                self._plain.add(name)
            else:
                sample = with_a_value(tidy(without_words(sample, self.missing or ())))
            self._samples[name] = sample
        return self._samples[name]

    def looks_plain(self, name: str) -> bool:
        """Return whether the sample has nothing but numbers as a program writes them."""
        self.sample(name)
        return name in self._plain

    def _values_matching(self, name: str, pattern: str = "") -> pl.Series:
        written = self._spellings(name)
        found = written if written.is_empty() else written.filter(written.str.contains(pattern))
        return found if found.is_empty() else unguarded(with_a_value(tidy(found)))

    def settle(self, column: Column) -> Column:
        """Return the column with its decimal mark or its order of dates decided."""
        key = (column.name, column.kind, column.unit, column.decimal, column.dates)
        if key not in self._known_formats:
            if column.kind == "number":
                column = replace(column, decimal=self._decimal_mark(column))
            elif column.kind == "date":
                column = replace(column, dates=self._date_order(column))
            self._known_formats[key] = self._known_formats[
                (*key[:3], column.decimal, column.dates)
            ] = column
        known = self._known_formats[key]
        return replace(column, decimal=known.decimal, dates=known.dates)

    def _decimal_mark(self, column: Column) -> DecimalMark | None:
        if not (mark := numbers.decimal_evidence(self.sample(column.name), column.unit)):
            marked = self._values_matching(column.name, "[.,．，]")
            if marked.is_empty():
                return None
            mark = numbers.decimal_evidence(marked, column.unit)
        if self.decimal:
            return self.decimal
        if not mark:
            if (example := numbers.ambiguous_number(marked, column.unit)) is None:
                return column.decimal
            # Spreadsheets separate cells by something else where the comma is the decimal mark.
            separator = self.table.source.separator
            mark = (
                self._earlier_reading(column)
                or (separator not in (",", None) and self._decimal_mark_elsewhere)
                or column.decimal
                or (None if separator == ";" else "point")
            )
            if not mark:
                raise self._ambiguous(column, example)
        return self._require_same_reading(column, mark)

    def _date_order(self, column: Column) -> DateOrder | None:
        if self.dates:
            return self.dates
        valued = self._values_matching(column.name, _YEAR_LAST).unique(maintain_order=True)
        if not column.legacy:
            valued = dates.in_known_forms(valued)
        if not (order := dates.order_evidence(valued)):
            if (example := dates.ambiguous_date(valued)) is None:
                return column.dates
            if not (
                order := self._earlier_reading(column) or self._date_order_elsewhere or column.dates
            ):
                raise self._ambiguous(column, example)
        return self._require_same_reading(column, order)

    def _earlier_reading(self, column: Column) -> Any:
        return self.readings.get(column.name)

    def _require_same_reading(self, column: Column, reading: _Reading) -> _Reading:
        """Refuse a reading that differs from that of earlier batches, which are gone."""
        if self.readings.setdefault(column.name, reading) != reading:
            name = quoted(column.name)
            where = self.table.source.name
            row = self.table.row_numbers[0]
            raise InputError(
                Phrase(
                    f"Column {name} of {where} is written in two ways: the rows after row "
                    f"{row - 1} need the reading {reading!r}, and earlier ones had "
                    f"{self.readings[column.name]!r}.",
                    f"{where} 中 {name} 列有两种写法：第 {row - 1} 行之后须按 {reading!r} 读取，"
                    f"此前则按 {self.readings[column.name]!r} 读取。",
                ),
                hint=_AMBIGUITY_HINTS[column.kind],
            )
        return reading

    @cached_property
    def _decimal_mark_elsewhere(self) -> DecimalMark | None:
        columns = map(self._values_matching, self.table.cells.columns)
        telling = (c for c in columns if holds_numbers(c) and reading_of_commas(c) == "decimals")
        marks = {numbers.decimal_evidence(column, None) for column in telling}
        marks.discard(None)
        return marks.pop() if len(marks) == 1 else None

    @cached_property
    def _date_order_elsewhere(self) -> DateOrder | None:
        orders = {
            dates.order_evidence(self._values_matching(name)) for name in self.table.cells.columns
        }
        orders.discard(None)
        return orders.pop() if len(orders) == 1 else None

    def _ambiguous(self, column: Column, cell: str) -> InputError:
        name = quoted(column.name)
        where = self.table.source.name
        return InputError(
            Phrase(
                f"{quoted(cell)} in column {name} of {where} can be read in two ways.",
                f"{where} 中 {name} 列的 {quoted(cell)} 有两种读法。",
            ),
            hint=_AMBIGUITY_HINTS[column.kind],
        )
