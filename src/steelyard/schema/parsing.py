"""Cells to numbers or dates, as a column says that they are written."""

import polars as pl
from msgspec.structs import replace

from steelyard.core.recipe import Column
from steelyard.io import numbers
from steelyard.io.cells import says_no_value, unguarded
from steelyard.schema.kinds import words_for_none
from steelyard.schema.remarks import Remark
from steelyard.schema.written import dates
from steelyard.schema.written.clocks import as_seconds, clock_evidence

# The values, and for each thing that is worth saying, the cells of which it is true.
Parsed = tuple[pl.Series, dict[Remark, pl.Series]]


def parse_plain(text: pl.Series, column: Column) -> pl.Series:
    """Parse the cells in a program's plain form, which is quick, and leave the others null."""
    if column.kind == "date":
        return dates.iso_dates(text)
    with_points = text.clear(len(text)) if column.decimal == "comma" else text
    values = with_points.cast(pl.Float64, strict=False)
    finite = values.is_finite()
    return values if finite.all() else values.set(~finite.fill_null(True), None)


def infer_format(column: Column, valued: pl.Series) -> Column:
    """Add what a sample shows of a column: its clock, its time zone and its words for "none"."""
    if not parse_plain(valued, column).has_nulls():
        return column
    if column.kind == "number":
        column = replace(column, clock=clock_evidence(valued))
    elif dates.are_epochs(valued):
        column = replace(column, unix_time=True)
    elif len(offsets := dates.offsets(dates.in_known_forms(valued)).drop_nulls()):
        usual = int(offsets.mode().to_numpy().max())
        column = replace(column, offset=usual if abs(usual) < 24 * 60 else None)
    values, _ = parse_written(valued, column, has_stored=True)
    return replace(column, blanks=tuple(words_for_none(valued, values)))


def parse_written(tidied: pl.Series, column: Column, has_stored: bool) -> Parsed:
    """Parse cells as people write them. A workbook `has_stored` numbers beside typed ones."""
    is_date = column.kind == "date"
    tidied = tidied if column.legacy else unguarded(tidied)
    values, remarks = _dates(tidied, column) if is_date else _numbers(tidied, column, has_stored)
    is_unread = values.is_null() & ~says_no_value(tidied)
    is_blank = tidied.is_in(column.blanks)
    remarks |= {"none-words": is_unread & is_blank, "stray-cells": is_unread & ~is_blank}
    return values, {remark: applies.fill_null(False) for remark, applies in remarks.items()}


def _numbers(tidied: pl.Series, column: Column, has_stored: bool) -> Parsed:
    def parsed(cells: pl.Series) -> pl.Series:
        found = numbers.parse_numbers(cells, column.decimal or "point", column.unit)
        return found.fill_null(numbers.numbers_if_any(cells)) if has_stored else found

    values = parsed(tidied)
    remarks = dict[Remark, pl.Series]()
    if column.legacy:
        return values, remarks
    if "m:ss" in (column.clock, clock_evidence(tidied)):
        seconds = as_seconds(tidied)
        remarks["minutes-and-seconds"] = tidied.str.contains(r"^\d+:\d+$") & seconds.is_not_null()
        values = (seconds / 60 if column.clock == "h:mm:ss" else seconds).fill_null(values)
    if values.has_nulls():
        limits = parsed(numbers.without_limit_signs(tidied))
        remarks["values-at-limit"] = values.is_null() & limits.is_not_null()
        values = values.fill_null(limits)
    return values, remarks


def _dates(tidied: pl.Series, column: Column) -> Parsed:
    order = column.dates or "day-first"
    remarks = dict[Remark, pl.Series]()
    values = dates.parse_dates(tidied, order)
    if column.legacy:
        return values, remarks
    if column.unix_time:
        values = dates.from_epochs(tidied).fill_null(values)
    if values.has_nulls():
        tidied = dates.in_known_forms(tidied)
        values = values.fill_null(dates.parse_dates(tidied, order))
        serials = dates.from_serials(tidied)
        remarks["date-serials"] = values.is_null() & serials.is_not_null()
        values = values.fill_null(serials.cast(values.dtype))
    if column.offset is not None:
        shifts = column.offset - dates.offsets(tidied).fill_null(column.offset)
        remarks["time-zones"] = (shifts != 0) & values.is_not_null()
        values += (shifts * 60_000).cast(pl.Duration("ms"))
    return values, remarks
