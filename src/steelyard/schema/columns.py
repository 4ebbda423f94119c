"""A table's columns as numbers, dates, labels and text."""

import dataclasses
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar, get_args

import polars as pl
from msgspec.structs import replace

from steelyard.core.arrays import Ints
from steelyard.core.errors import InputError, require_one_of
from steelyard.core.findings import Finding
from steelyard.core.keywords import CellOptions, ReadOptions
from steelyard.core.messages import Phrase, counted, quoted, remedy
from steelyard.core.options import missing_codes
from steelyard.core.recipe import Codes, Column, DateOrder, DecimalMark
from steelyard.core.values import Kind
from steelyard.io import numbers
from steelyard.io.cells import as_text, says_no_value, tidy, with_a_value
from steelyard.io.reader import Data, read_table
from steelyard.io.table import Table
from steelyard.io.tally import Tally
from steelyard.schema import dates
from steelyard.schema.blanking import CodeTally, without_numbers, without_words
from steelyard.schema.kinds import holds_numbers, sample_if_long
from steelyard.schema.labels import as_labels, places_in

_FEWEST_TO_REFUSE = 5  # fewer unreadable cells may be slips, however short the column
_YEAR_LAST = r"^\W*\d{1,2}[-/.－／．]"
_Reading = TypeVar("_Reading", bound=str)
_AMBIGUITY_HINTS = {
    kind: Phrase(f"Say which with {one} or {other}.", f"请用 {one} 或 {other} 指明。")
    for kind, one, other in (
        ("number", remedy("decimal", "point"), remedy("decimal", "comma")),
        ("date", remedy("dates", "day-first"), remedy("dates", "month-first")),
    )
}


def _parse_plain(text: pl.Series, column: Column) -> pl.Series:
    """Parse the cells in a program's plain form, which is quick, and leave the others null."""
    if column.kind == "date":
        return dates.iso_dates(text)
    with_points = text.clear(len(text)) if column.decimal == "comma" else text
    values = with_points.cast(pl.Float64, strict=False)
    finite = values.is_finite()
    return values if finite.all() else values.set(~finite.fill_null(True), None)


def _stored_numbers(cells: pl.Series) -> pl.Series | None:
    """Return stored numbers as they are. Float32 goes by its digits, so that 0.1 stays 0.1."""
    if not (cells.dtype.is_integer() or cells.dtype == pl.Float64):
        return None
    values = cells.cast(pl.Float64)
    return values if values.is_finite().all() else None


@dataclass
class ColumnReader:
    """Reads columns by their kind, and keeps a finding for the cells that do not fit it.

    The decimal mark and the order of dates belong to the file, like its encoding: the user's word
    decides, then the column's own cells, then the other columns, then what the model was
    trained with. Codes for missing values are the user's, or else each column's own.
    """

    table: Table
    options: CellOptions = field(default_factory=lambda: CellOptions())
    findings: list[Finding] = field(default_factory=list)
    # Shared by the batches of a file: how a column's cells were read, and those that were not.
    codes: dict[str, Codes] = field(default_factory=dict)  # which `describe` gives a column
    _coded: CodeTally = field(default_factory=CodeTally)
    _readings: dict[str, str] = field(default_factory=dict)
    _unknown: dict[str, dict[int, tuple[int, list[str]]]] = field(default_factory=dict)
    _parsed: Counter[str] = field(default_factory=Counter)
    _strays: dict[str, tuple[Tally, str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.decimal, self.dates = self.options.get("decimal"), self.options.get("dates")
        if self.decimal is not None:
            require_one_of("decimal", self.decimal, get_args(DecimalMark))
        if self.dates is not None:
            require_one_of("dates", self.dates, get_args(DateOrder))
        self.missing = missing_codes(self.options.get("missing"))
        self._known_formats: dict[tuple[str | None, ...], Column] = {}

    @classmethod
    def open(cls, data: Data, reading: ReadOptions, expected: Sequence[str] = ()) -> "ColumnReader":
        """Read a whole table. Column names that are `expected` help to find its header."""
        return cls(read_table(data, reading, expected=expected), reading)

    def following(self, batch: Table) -> "ColumnReader":
        """Return a reader for the file's next batch, which adds to the same findings."""
        return dataclasses.replace(self, table=batch)

    def note(self, finding: Finding) -> None:
        """Add a finding, in place of what an earlier batch said on the same subject."""
        subject = finding.code, finding.columns
        others = [each for each in self.findings if (each.code, each.columns) != subject]
        self.findings[:] = [*others, finding]

    def count_unknown(self, name: str, rows: int, labels: list[str]) -> tuple[int, list[str]]:
        """Add this batch's answers that name no class. Return the count so far, and examples."""
        seen = self._unknown.setdefault(name, {})
        seen[self.table.row_numbers[0]] = rows, labels[:6]  # one more than a message lists
        examples = dict.fromkeys(label for _, some in seen.values() for label in some)
        return sum(count for count, _ in seen.values()), list(examples)

    def describe(self, name: str, kind: Kind) -> Column:
        """Work out how a column of this kind is written in this table."""
        unit = numbers.common_unit(self._sample_values(name)) if kind == "number" else None
        column = self._with_format(Column(name, kind, unit=unit))
        return replace(column, missing=self.codes.get(name) or None)

    def cells(self, name: str) -> pl.Series:
        """Return a column's cells, without those that the user has said are missing."""
        return without_words(self._cells(name), self.missing or ())

    def read(self, column: Column) -> pl.Series:
        """Return a column's values. Its codes, or else the user's, are null."""
        codes = (column.missing or ()) if self.missing is None else self.missing
        cells = self._cells(column.name)
        if not codes:
            return self._parse(column, cells)
        is_number = column.kind == "number"
        plain = without_words(cells, [c for c in codes if isinstance(c, str) or not is_number])
        return self.blank_codes(
            replace(column, missing=codes),
            self._parse(column, plain),
            words=plain.null_count() - cells.null_count(),
        )

    def blank_codes(self, column: Column, values: pl.Series, words: int = 0) -> pl.Series:
        """Blank a column's numeric codes, and report them with the `words` that were blanked."""
        blanked = without_numbers(values, column.missing or ())
        cells = words + blanked.null_count() - values.null_count()
        if cells and self.missing is None:
            self._coded.add(column, self.table.row_numbers[0], cells)
        return blanked

    def mark_as_target(self, name: str) -> None:
        """Say that a code in this column costs its whole row, which is worth a warning."""
        self._coded.targets.add(name)

    @property
    def all_findings(self) -> list[Finding]:
        """The findings so far, with one for all the cells that held a code."""
        return [*self._coded.findings(self.table.source.name), *self.findings]

    def _parse(self, column: Column, cells: pl.Series) -> pl.Series:
        if column.kind == "text":
            return as_text(cells)
        if column.kind not in ("number", "date"):
            return as_labels(cells)
        if column.kind == "number" and (stored := _stored_numbers(cells)) is not None:
            return stored
        text, column = as_text(cells), self._with_format(column)
        values = _parse_plain(text, column)
        self._parsed[column.name] += values.count()
        if values.null_count() == text.null_count():
            return values
        others = (values.is_null() & text.is_not_null()).arg_true()
        written = text.gather(others)
        distinct = written.unique()
        tidied, places = tidy(distinct), places_in(distinct, written)
        if column.kind == "number":
            found = numbers.parse_numbers(tidied, column.decimal or "point", column.unit)
            if self.table.source.form != "delimited text":  # stored numbers beside typed ones
                found = found.fill_null(numbers.numbers_if_any(tidied))
        else:
            found = dates.parse_dates(tidied, column.dates or "day-first")
        values = values.scatter(others, found.gather(places))
        self._parsed[column.name] += found.gather(places).count()
        strays = others.to_numpy()[(found.is_null() & ~says_no_value(tidied)).to_numpy()[places]]
        if len(strays):
            self._note_strays(column, strays, tidy(text.gather(strays[:1]))[0])
        return values

    def numbers(self, name: str) -> pl.Series:
        """Read a column that the user has said is numbers, such as scores. It has no codes."""
        cells = self._cells(name)
        plain = cells.cast(pl.Float64, strict=False) if cells.dtype == pl.String else cells
        # In a file of commas, a number with a point and nothing else needs no closer look.
        has_points = self.table.source.separator == "," and not self.decimal
        if has_points and plain.null_count() == cells.null_count():
            return plain.cast(pl.Float64)
        if cells.dtype == pl.Boolean:
            return cells.cast(pl.Float64)
        return self._parse(self.describe(name, "number"), cells)

    def _cells(self, name: str) -> pl.Series:
        return self.table.column(self.table.find(name))

    def _spellings(self, name: str) -> pl.Series:
        """Return the cells as they were typed. A column stored as numbers has none."""
        cells = self._cells(name)
        return as_text(cells.clear() if cells.dtype.is_numeric() else cells)

    def _sample_values(self, name: str) -> pl.Series:
        sample = sample_if_long(self._spellings(name).drop_nulls())
        return with_a_value(tidy(without_words(sample, self.missing or ())))

    def _values_matching(self, name: str, pattern: str = "") -> pl.Series:
        written = self._spellings(name)
        return with_a_value(tidy(written.filter(written.str.contains(pattern))))

    def _with_format(self, column: Column) -> Column:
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
        return self._known_formats[key]

    def _decimal_mark(self, column: Column) -> DecimalMark | None:
        if not (mark := numbers.decimal_evidence(self._sample_values(column.name), column.unit)):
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
        if not (order := dates.order_evidence(valued)):
            if (example := dates.ambiguous_date(valued)) is None:
                return column.dates
            if not (
                order := self._earlier_reading(column) or self._date_order_elsewhere or column.dates
            ):
                raise self._ambiguous(column, example)
        return self._require_same_reading(column, order)

    def _earlier_reading(self, column: Column) -> Any:
        return self._readings.get(column.name)

    def _require_same_reading(self, column: Column, reading: _Reading) -> _Reading:
        """Refuse a reading that differs from that of earlier batches, which are gone."""
        if self._readings.setdefault(column.name, reading) != reading:
            name, where = quoted(column.name), self.table.source.name
            row = self.table.row_numbers[0]
            raise InputError(
                Phrase(
                    f"Column {name} of {where} is written in two ways: the rows after row "
                    f"{row - 1} need the reading {reading!r}, and earlier ones had "
                    f"{self._readings[column.name]!r}.",
                    f"{where} 中 {name} 列有两种写法：第 {row - 1} 行之后须按 {reading!r} 读取，"
                    f"此前则按 {self._readings[column.name]!r} 读取。",
                ),
                hint=_AMBIGUITY_HINTS[column.kind],
            )
        return reading

    @cached_property
    def _decimal_mark_elsewhere(self) -> DecimalMark | None:
        columns = map(self._values_matching, self.table.cells.columns)
        marks = {numbers.decimal_evidence(each, None) for each in columns if holds_numbers(each)}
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
        name, where = quoted(column.name), self.table.source.name
        return InputError(
            Phrase(
                f"{quoted(cell)} in column {name} of {where} can be read in two ways.",
                f"{where} 中 {name} 列的 {quoted(cell)} 有两种读法。",
            ),
            hint=_AMBIGUITY_HINTS[column.kind],
        )

    def _note_strays(self, column: Column, strays: Ints, example: str) -> None:
        what = Phrase("number", "数字") if column.kind == "number" else Phrase("date", "日期")
        rows, first = Tally(), self.table.row_numbers[strays[0]]
        if earlier := self._strays.get(column.name):
            if first == earlier[0].first[0]:
                return  # the same cells, read again
            rows, example = earlier
        rows, name = rows.plus(self.table.row_numbers[strays]), quoted(column.name)
        problem = Phrase(
            f"Column {name} has {counted(rows.count, 'cell')} with no {what:en}, "
            f"such as {quoted(example)} (row {rows.where}).",
            f"{name} 列有 {rows.count:,} 个单元格不是{what:zh}，"
            f"例如 {quoted(example)}（第 {rows.where} 行）。",
        )
        if rows.count >= max(_FEWEST_TO_REFUSE, self._parsed[column.name]):
            hint = Phrase(f"The column must hold {what:en}s.", f"这一列必须是{what:zh}。")
            raise InputError(problem, hint)
        treatment = Phrase("Such cells count as missing.", "它们按缺失值处理。")
        self.note(Finding("stray-cells", problem + treatment, (column.name,)))
        self._strays[column.name] = rows, example
