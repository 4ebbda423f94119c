"""Every column of a table as numbers, used or not, for the audit and for drawing the test rows."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from steelyard.core.arrays import Floats, Ints, Keys, scrambled
from steelyard.core.errors import InputError
from steelyard.core.recipe import Column
from steelyard.core.values import Kind
from steelyard.schema.calendar import SECONDS_A_DAY, days_of_periods
from steelyard.schema.columns import ColumnReader
from steelyard.schema.inputs import Inputs
from steelyard.schema.labels import places_in
from steelyard.schema.written.periods import as_periods

# One word with a digit in it, such as 17 or P017, but not a band such as 18-24 or 65+.
_CODE, _BAND = r"^\S*[0-9]\S*$", r"^[<>(\[]|^[0-9.]+(?:\+|[-–~][0-9.]{1,3}\D*)$"


@dataclass(frozen=True, eq=False)
class Measured:
    """A column whose distinct values are numbered, in their order if they have one."""

    name: str
    kind: Kind
    codes: Ints  # -1 for a blank
    numbers: Floats | None  # NaN for a blank; a date's rise with it
    hashes: Keys
    is_code: bool = True  # whether its values are numbers or codes, and not words
    days: Floats | None = None  # of a date or a period

    @cached_property
    def distinct(self) -> int:
        """How many values it has, a blank not counted."""
        return int(self.codes.max()) + 1

    @cached_property
    def has_fractions(self) -> bool:
        return self.numbers is not None and bool(np.nan_to_num(self.numbers % 1).any())

    def take(self, rows: Ints) -> "Measured":
        numbers, days = (
            None if values is None else values[rows] for values in (self.numbers, self.days)
        )
        return replace(
            self, codes=self.codes[rows], numbers=numbers, hashes=self.hashes[rows], days=days
        )


def measure_columns(reader: ColumnReader, inputs: Inputs, rows: Ints) -> list[Measured]:
    """Return these rows of each column that varies, but for the target."""
    quiet = ColumnReader(reader.table, reader.options)  # an unused column's faults do not matter
    columns = []
    for summary in inputs.summaries:
        if summary.distinct + bool(summary.missing) > 1:
            values = inputs.values.get(summary.name)
            values = _read_unused(quiet, summary.name, summary.kind) if values is None else values
            columns.append(measured(summary.name, summary.kind, values.gather(rows)))
    return columns


def _read_unused(reader: ColumnReader, name: str, kind: Kind) -> pl.Series:
    labels = Column(name, "category")
    if kind == "id":  # which may be a counter, or the time in seconds
        values = reader.read(labels)
        numbers = values.cast(pl.Float64, strict=False)
        is_exact = numbers.count() == values.count() and numbers.n_unique() == values.n_unique()
        return numbers if is_exact else values
    try:
        return reader.read(reader.describe(name, kind))
    except InputError:
        return reader.read(labels)


def measured(name: str, kind: Kind, values: pl.Series) -> Measured:
    days = None
    if values.dtype == pl.String and (periods := as_periods(values)) is not None:
        kind = "date"
        values = periods
        days = days_of_periods(periods.to_numpy())
    if values.dtype.is_temporal():
        values = values.dt.epoch("ms") / 1000
        days = values.to_numpy() / SECONDS_A_DAY
    if values.dtype.is_numeric():
        numbers = values.cast(pl.Float64).to_numpy() + 0.0  # which turns -0.0 into 0.0
        codes = values.rank("dense").fill_null(0).to_numpy().astype(np.int64) - 1
        hashes = np.nan_to_num(numbers, nan=np.inf).view(np.uint64)
        return Measured(name, kind, codes, numbers, hashes, days=days)
    distinct = values.drop_nulls().unique().sort()
    codes = places_in(distinct, values)
    # Spreadsheets change the case of TRUE, and the ends of lines.
    sums = [zlib.crc32(" ".join(label.casefold().split()).encode()) for label in distinct]
    is_code = (distinct.str.contains(_CODE) & ~distinct.str.contains(_BAND)).sum() > len(sums) / 2
    return Measured(name, kind, codes, None, np.array([*sums, 0], dtype=np.uint64)[codes], is_code)


def row_hashes(columns: Sequence[Measured], rows: int) -> Keys:
    """Hash each row's cells, whatever the columns' names and order. Ids are left out.

    Those may be numbered afresh when a row is added.
    """
    hashes = (scrambled(column.hashes) for column in columns if column.kind != "id")
    return sum(hashes, np.zeros(rows, dtype=np.uint64))


def row_keys(columns: Sequence[Measured], rows: int) -> Keys:
    """Return hashes in which the second of two equal rows differs from the first."""
    hashes = row_hashes(columns, rows)
    nth = pl.DataFrame({"hash": hashes}).select(pl.int_range(pl.len()).over("hash")).to_series()
    return hashes + scrambled(nth.to_numpy().astype(np.uint64))
