"""A sheet's columns with their types and every digit, from several readings by fastexcel."""

import io
import re
import warnings
import zipfile
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import fastexcel
import polars as pl

from steelyard.core.arrays import Ints
from steelyard.io.cells import as_text, nameless, pad_three_decimals

_MIDNIGHT = r"^(\d{4}-\d\d-\d\d) 00:00:00$"
_LONG_DURATION = r"^1900-0[12]-\d\d \d\d:\d\d:\d\d"  # how 30:00 is shown as text
_PADDING = rf"^1899-12-31 (\d\d:\d\d:\d\d)$|{_MIDNIGHT}"
# Formats 9 and 10 are the built-in percentages. Only a style that cells use has an xfId.
_TELLING_FORMAT = re.compile(rb'formatCode="(?:00+|[^"]*0%)"|numFmtId="(?:9|10)"[^>]* xfId=')
_FORMAT_ROWS = 50  # enough to see a column's usual format; openpyxl is slow


@dataclass(frozen=True)
class SheetCells:
    content: bytes
    book: fastexcel.ExcelReader
    sheet: str
    strings: pl.DataFrame  # of these rows
    offsets: list[int]  # each column's place in the sheet
    rows: Ints

    def column(self, place: int) -> tuple[pl.Series, bool]:
        """Return a column, and whether it is text with some cells stored as numbers or dates."""
        text = self.strings.to_series(place)
        values = self._typed[place]
        # The typed reading turns "NA" and "null" into blanks; they are the user's to keep.
        if values.dtype != pl.String and values.null_count() == text.null_count():
            return self._padded(_as_times_of_day(values), place), False
        cells = text.str.replace(_PADDING, "${1}${2}")
        if text.str.contains(_LONG_DURATION).any():
            is_span = text.str.contains(f"{_LONG_DURATION}|^1899-12-31 ").fill_null(False)
            cells = as_text(self._load_column("duration", place)).zip_with(is_span, cells)
        numbers = text.cast(pl.Float64, strict=False).count() + text.str.contains(_MIDNIGHT).sum()
        if is_mixed := 0 < numbers < text.count():
            cells = _with_every_digit(cells, self._floats.to_series(place))
            if cells.str.contains(r"\d,\d").any():
                is_stored = self._load_column("boolean", place).is_not_null()
                cells = pad_three_decimals(cells).zip_with(is_stored, cells)
        return self._padded(cells, place), is_mixed

    def _load(self, dtypes: Any, only: list[int] | None = None) -> pl.DataFrame:
        first, last = int(self.rows[0]), int(self.rows[-1])
        return self.book.load_sheet(
            self.sheet,
            header_row=None,
            skip_rows=first,
            n_rows=last - first + 1,
            schema_sample_rows=None,
            dtypes=dtypes,
            use_columns=only,
        ).to_polars()[self.rows - first]

    def _load_column(self, dtype: str | None, place: int) -> pl.Series:
        return nameless(self._load(dtype, [self.offsets[place]]).to_series())

    @cached_property
    def _floats(self) -> pl.DataFrame:
        return self._load("float")

    @cached_property
    def _typed(self) -> list[pl.Series]:
        with suppress(fastexcel.UnsupportedColumnTypeCombinationError):
            return self._load(None).get_columns()
        # A column of durations and numbers has no one type, and must not cost the others theirs.
        columns = self.strings.get_columns()
        for place in range(len(columns)):
            with suppress(fastexcel.UnsupportedColumnTypeCombinationError):
                columns[place] = self._load_column(None, place)
        return columns

    @cached_property
    def _formats(self) -> dict[int, str]:
        return _usual_formats(self.content, self.sheet, int(self.rows[0]))

    def shows_percentages(self, place: int) -> bool:
        return self._formats.get(self.offsets[place], "").endswith("0%")

    def _padded(self, cells: pl.Series, place: int) -> pl.Series:
        """Add the leading zeros that a format such as 000000 shows."""
        if not re.fullmatch("00+", shown := self._formats.get(self.offsets[place], "")):
            return cells
        written = as_text(cells)
        is_whole = written.str.contains(r"^\d+$").fill_null(False)
        return written.str.zfill(len(shown)).zip_with(is_whole, written)


def _as_times_of_day(values: pl.Series) -> pl.Series:
    """Turn moments before 1900 into times of day, which is how a workbook stores those."""
    is_time = values.dtype == pl.Datetime and (values.dt.year() < 1900).all()
    return values.dt.time() if is_time else values


def _usual_formats(content: bytes, sheet: str, row: int) -> dict[int, str]:
    """Return the format of each column's numbers, if the workbook has any that matters."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if not _TELLING_FORMAT.search(archive.read("xl/styles.xml")):
                return {}
    except (zipfile.BadZipFile, KeyError):
        return {}
    # fastexcel is far quicker, but does not tell a cell's format.
    import openpyxl

    with warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True)
        formats = Counter(
            (place, cell.number_format or "")
            for cells in book[sheet].iter_rows(row + 1, row + _FORMAT_ROWS)
            for place, cell in enumerate(cells)
            if isinstance(cell.value, int | float)
        )
    return dict(sorted(formats, key=formats.__getitem__))


def _with_every_digit(text: pl.Series, floats: pl.Series) -> pl.Series:
    """Restore the digits that fastexcel rounds off, after nine places, in a string."""
    rounded = (text.cast(pl.Float64, strict=False) != floats) & floats.is_finite()
    return floats.cast(pl.String).zip_with(rounded.fill_null(False), text)
