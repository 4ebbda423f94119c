"""A table's columns as numbers, dates, labels and text."""

import dataclasses
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import get_args

import polars as pl
from msgspec.structs import replace

from steelyard.core.arrays import Ints
from steelyard.core.errors import require_one_of
from steelyard.core.findings import Finding
from steelyard.core.options.checks import missing_codes
from steelyard.core.options.shared import CellOptions, ReadOptions
from steelyard.core.recipe import Codes, Column, DateOrder, DecimalMark
from steelyard.core.values import Kind
from steelyard.io import numbers
from steelyard.io.cells import as_text, tidy, unguarded
from steelyard.io.reader import Data, read_table
from steelyard.io.table import Table
from steelyard.io.tally import Tally
from steelyard.schema.blanking import CodeTally, without_numbers, without_words
from steelyard.schema.kinds import infer_kind, sample_if_long
from steelyard.schema.labels import as_labels, places_in, with_zeros_restored
from steelyard.schema.notation import Notation
from steelyard.schema.parsing import infer_format, parse_plain, parse_written
from steelyard.schema.remarks import (
    Remark,
    finding_of,
    mixed_units,
    require_few_strays,
    several_choices,
)
from steelyard.schema.written.choices import find_separator, reading_of_commas
from steelyard.schema.written.sides import comparable, paired


def _stored_numbers(cells: pl.Series) -> pl.Series | None:
    """Return stored numbers as they are. Float32 goes by its digits, so that 0.1 stays 0.1."""
    if not (cells.dtype.is_integer() or cells.dtype == pl.Float64):
        return None
    values = cells.cast(pl.Float64)
    return values if cells.dtype.is_integer() or values.is_finite().all() else None


@dataclass
class ColumnReader:
    """Reads columns by their kind, and keeps a finding for the cells that do not fit it.

    Codes for missing values are the user's, or else each column's own.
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
    _remarks: dict[tuple[str, Remark], tuple[Tally, str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.decimal, self.dates = self.options.get("decimal"), self.options.get("dates")
        if self.decimal is not None:
            require_one_of("decimal", self.decimal, get_args(DecimalMark))
        if self.dates is not None:
            require_one_of("dates", self.dates, get_args(DateOrder))
        self.missing = missing_codes(self.options.get("missing"))
        self._notation = Notation(
            self.table, self.decimal, self.dates, self.missing, self._readings
        )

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
        others = [
            finding for finding in self.findings if (finding.code, finding.columns) != subject
        ]
        self.findings[:] = [*others, finding]

    def count_unknown(self, name: str, rows: int, labels: list[str]) -> tuple[int, list[str]]:
        """Add this batch's answers that name no class. Return the count so far, and examples."""
        seen = self._unknown.setdefault(name, {})
        seen[self.table.row_numbers[0]] = rows, labels[:6]  # one more than a message lists
        examples = dict.fromkeys(label for _, some in seen.values() for label in some)
        return sum(count for count, _ in seen.values()), list(examples)

    def describe(self, name: str, kind: Kind) -> Column:
        """Work out how a column of this kind is written in this table."""
        column = Column(name, kind, missing=self.codes.get(name) or None)
        if kind == "category":
            valued = self._notation.sample(name)
            is_numbers = valued.str.contains(",").any() and reading_of_commas(valued) != "decimals"
            if (
                separator := ","
                if is_numbers and self.decimal != "comma"
                else find_separator(valued)
            ):
                self.note(several_choices(name, separator))
                return replace(column, steps={"separator": separator})
        if kind not in ("number", "date"):
            return column
        column = replace(column, multiple=self.multiple_of(name) if kind == "number" else None)
        if kind == "number" and self._notation.looks_plain(name):
            settled = self._notation.settle(column)
            if settled.decimal != "comma":  # or else 1.5 would be a stray, to be looked into
                return settled
        valued = unguarded(self._notation.sample(name))
        if kind == "date" and (cells := self.cells(name)).dtype.is_numeric():
            valued = as_text(sample_if_long(cells.drop_nulls()))  # which may be Unix time
        unit = numbers.common_unit(valued) if kind == "number" else None
        if unit and not numbers.with_digits(valued).str.ends_with(unit).all():
            self.note(mixed_units(name, unit))
        return infer_format(self._notation.settle(replace(column, unit=unit)), valued)

    def multiple_of(self, name: str) -> str | None:
        """Return the sign, such as % or 万, with which a column of numbers is shown."""
        if name in self.table.percentages:
            return "%"
        is_plain = self._notation.looks_plain(name)
        return None if is_plain else numbers.common_multiple(unguarded(self._notation.sample(name)))

    def kind_of(self, name: str) -> Kind:
        kind = infer_kind(name, self.cells(name))
        return "category" if kind == "number" and self.lists_choices(name) else kind

    def lists_choices(self, name: str) -> bool:
        return self._notation.lists_choices(name)

    def cells(self, name: str) -> pl.Series:
        """Return a column's cells, without those that the user has said are missing."""
        return without_words(self._cells(name), self.missing or ())

    def read(self, column: Column, known: Sequence[str] = ()) -> pl.Series:
        """Return a column's values, with its codes blanked, and its labels as they are `known`."""
        if column.of:
            return paired(*(self.side(name, column) for name in column.of))
        values = self._without_codes(column)
        if not known or column.legacy or (matched := with_zeros_restored(values, known)) is values:
            return values
        rows = values.ne_missing(matched).arg_true().to_numpy()
        self._remark(column, "zeros-restored", rows, values[int(rows[0])])
        return matched

    def side(self, name: str, pair: Column) -> pl.Series:
        """Read one of a pair's columns."""
        codes = (pair.missing or ()) if self.missing is None else self.missing
        return comparable(without_words(self._cells(name), codes))

    def _without_codes(self, column: Column) -> pl.Series:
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
        text = as_text(cells)
        if column.kind == "number" and (plain := self._with_known_mark(column, text)) is not None:
            self._parsed[column.name] += plain.count()
            return plain
        column = self._notation.settle(column)
        values = parse_plain(text, column)
        self._parsed[column.name] += values.count()
        if values.null_count() == text.null_count():
            return values
        others = (values.is_null() & text.is_not_null()).arg_true()
        written = text.gather(others)
        distinct = written.unique(maintain_order=True)
        tidied = tidy(distinct)
        places = places_in(distinct, written)
        found, remarks = parse_written(tidied, column, self.table.source.form != "delimited text")
        self._parsed[column.name] += found.gather(places).count()
        for remark, applies in remarks.items():
            if len(rows := others.to_numpy()[applies.to_numpy()[places]]):
                self._remark(column, remark, rows, tidied.filter(applies)[0])
        return values.scatter(others, found.gather(places))

    def _with_known_mark(self, column: Column, text: pl.Series) -> pl.Series | None:
        """Parse plain numbers that raise no question of the decimal mark, as in later batches."""
        has_points = self._readings.get(column.name, self.decimal) == "point"
        if not has_points and text.cast(pl.Int64, strict=False).null_count() > text.null_count():
            return None
        values = parse_plain(text, replace(column, decimal="point"))
        return values if values.null_count() == text.null_count() else None

    def _remark(self, column: Column, remark: Remark, rows: Ints, example: str) -> None:
        """Add these rows to those of which the same is said, and say it."""
        numbers = self.table.row_numbers[rows]
        tally, example = self._remarks.get((column.name, remark), (Tally(), example))
        if tally.first[:1] == (numbers[0],):
            return  # the same cells, read again
        tally = tally.plus(numbers)
        self._remarks[column.name, remark] = tally, example
        if remark == "stray-cells":
            require_few_strays(column, tally, example, self._parsed[column.name])
        self.note(finding_of(remark, column, tally, example))

    def numbers(self, name: str) -> pl.Series:
        """Read a column that the user has said is numbers, such as scores. It has no codes."""
        cells = self._cells(self.table.find(name))
        plain = cells.cast(pl.Float64, strict=False) if cells.dtype == pl.String else cells
        # In a file of commas, a number with a point and nothing else needs no closer look.
        has_points = self.table.source.separator == "," and not self.decimal
        if has_points and plain.null_count() == cells.null_count():
            return plain.cast(pl.Float64)
        if cells.dtype == pl.Boolean:
            return cells.cast(pl.Float64)
        if (stored := _stored_numbers(cells)) is not None:
            return stored
        return self._parse(self.describe(name, "number"), cells)

    def _cells(self, name: str) -> pl.Series:
        return self.table.column(self.table.locate(name))
