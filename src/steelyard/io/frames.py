"""Other libraries' tables, and JSON records, as Polars tables."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase
from steelyard.io.cells import pad_three_decimals
from steelyard.io.limits import MOST_SHEET_CELLS, require_shape
from steelyard.io.table import free_names


def as_polars(data: Any) -> pl.DataFrame:
    if isinstance(data, pl.DataFrame | pl.LazyFrame):
        return data.lazy().collect()
    if type(data).__module__.startswith("pandas") and hasattr(data, "columns"):
        names = free_names([str(name) for name in data.columns], [])
        return pl.DataFrame(
            {name: _pandas_series(data.iloc[:, at]) for at, name in enumerate(names)}
        )
    if hasattr(data, "__arrow_c_stream__") and hasattr(data, "schema"):
        return pl.DataFrame(data)
    kind = type(data).__name__
    raise InputError(
        Phrase(f"Cannot read a table from a {kind}.", f"无法从 {kind} 读取表格。"),
        hint=Phrase(
            "Pass a path, or a Polars, pandas or Arrow table.",
            "请传入路径，或 Polars、pandas、Arrow 表。",
        ),
    )


def _pandas_series(column: Any) -> pl.Series:
    # Polars' own conversion needs pyarrow, and fails on a column of mixed objects.
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biufM":
        values = column.to_numpy()
        values = values.astype("datetime64[us]") if column.dtype.kind == "M" else values
        return pl.Series(values, nan_to_null=True)
    return _object_series(column.astype(object).where(column.notna(), None).tolist())


def _object_series(values: list[Any]) -> pl.Series:
    """Keep the type of values that share a plain one, and turn any others into text."""
    kinds = {type(value) for value in values if value is not None}
    if kinds <= {str}:
        return pl.Series(values, dtype=pl.String)
    if kinds == {int, float} or (len(kinds) == 1 and not kinds & {list, dict, tuple}):
        series = pl.Series(values, strict=False)
        if series.dtype != pl.Object and series.null_count() == sum(v is None for v in values):
            return series
    text = pl.Series([_cell_text(value) for value in values], dtype=pl.String)
    return pad_three_decimals(text).zip_with(
        pl.Series([type(each) is float for each in values]), text
    )


def _cell_text(value: Any) -> str | None:
    if value is None or (isinstance(value, float) and np.isnan(value)):
        return None
    nested = isinstance(value, list | dict | bool)
    return json.dumps(value, ensure_ascii=False, default=str) if nested else str(value)


def json_frame(text: str, name: str) -> pl.DataFrame:
    """Parse JSON Lines or one list of objects. Polars' own parser would refuse NaN."""
    records: list[Any] = []
    for number, line in enumerate([text] if text.lstrip()[0] == "[" else text.split("\n")):
        try:
            found = json.loads(line) if line.strip() else []
            found = found if isinstance(found, list) else [found]
            records += map(dict, found)
        except (ValueError, TypeError, RecursionError) as error:
            at = number + getattr(error, "lineno", 1)
            raise InputError(
                Phrase(
                    f"Line {at} of {name} is not a whole JSON object.",
                    f"{name} 第 {at} 行不是完整的 JSON 对象。",
                )
            ) from error
    return of_records(records, name)


def of_records(records: Sequence[Mapping[str, Any]], name: str) -> pl.DataFrame:
    keys = dict.fromkeys(key for record in records for key in record)
    require_shape(name, len(records), len(keys), MOST_SHEET_CELLS)
    return pl.DataFrame(
        {str(key): _object_series([each.get(key) for each in records]) for key in keys}
    )
