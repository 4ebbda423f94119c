"""Settling the codes for missing values in a table that no model has described yet."""

from collections.abc import Mapping
from contextlib import suppress

import numpy as np
import polars as pl
from msgspec.structs import replace

from steelyard.core.arrays import Floats
from steelyard.core.errors import InputError
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, option, quoted
from steelyard.core.options.checks import missing_codes
from steelyard.core.recipe import Column
from steelyard.io.cells import tidy, with_a_value
from steelyard.schema.codes import ValueCounts, find_codes
from steelyard.schema.columns import ColumnReader
from steelyard.schema.kinds import holds_numbers, sample_if_long
from steelyard.schema.labels import match_labels

Typed = tuple[Column, pl.Series]


def without_codes(
    reader: ColumnReader, typed: Mapping[str, Typed], target: str | None = None
) -> dict[str, Typed]:
    """Find the codes of columns that state none, and blank them. The target's go to the reader."""
    if reader.missing is not None:
        return {
            name: (replace(column, missing=reader.missing or None), values)
            for name, (column, values) in typed.items()
        }
    numbers = {
        name: values.to_numpy()
        for name, (column, values) in typed.items()
        if column.kind == "number" and column.missing is None
    }
    if target is not None and target not in reader.codes:
        numbers[target] = _numbers_in(reader, target)
    settled = dict(typed)
    for name, found in find_codes(numbers).items():
        reader.codes[name] = missing_codes(found) or ()
        if found and name in typed:
            column = replace(typed[name][0], missing=reader.codes[name])
            settled[name] = column, reader.blank_codes(column, typed[name][1])
    return settled


def counts_in(reader: ColumnReader, name: str) -> ValueCounts:
    """Return what it takes to find the codes of a column that has no others beside it."""
    return ValueCounts.ends_of(_numbers_in(reader, name))


def _numbers_in(reader: ColumnReader, name: str) -> Floats:
    """Return a column's numbers, if codes are sought. Its faults are left for its own reading."""
    cells = sample_if_long(reader.table.column(name).drop_nulls())
    if reader.missing is None and holds_numbers(with_a_value(tidy(cells))):
        with suppress(InputError):
            return ColumnReader(reader.table, reader.options).numbers(name).to_numpy()
    return np.empty(0)


def settle_labels(
    reader: ColumnReader, name: str, found: tuple[float, ...], classes: list[str]
) -> None:
    """Have a column read without the codes that were found, unless they are known as classes."""
    codes = missing_codes(found) or ()
    places = match_labels([str(code) for code in codes], classes)
    reader.codes[name] = tuple(code for code, at in zip(codes, places, strict=True) if at < 0)
    if kept := [str(code) for code, at in zip(codes, places, strict=True) if at >= 0]:
        values = ", ".join(kept)
        remedy = option("missing", kept[0])
        message = Phrase(
            f"In {quoted(name)}, {values} looks like a code for a missing value, but is also named "
            f"as a class, and is counted as one. To leave it out, add {remedy}.",
            f"{quoted(name)} 中的 {values} 像是缺失值代码，但它也被用作类别，因此仍按类别计算。"
            f"如要略去，请加上 {remedy}。",
        )
        reader.note(Finding("code-as-class", message, (name,), "warning"))
