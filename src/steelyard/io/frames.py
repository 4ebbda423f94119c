"""Other libraries' tables, and JSON records, as Polars tables."""

import json
from collections.abc import Mapping, Sequence
from itertools import islice
from math import isnan
from typing import Any

import numpy as np
import polars as pl

from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, listed
from steelyard.io.cells import pad_three_decimals
from steelyard.io.limits import MOST_SHEET_CELLS, require_shape
from steelyard.io.table import free_names


def is_pandas(data: Any) -> bool:
    return hasattr(data, "iloc")


def to_pandas(columns: Sequence[pl.Series], beside: Any = None) -> Any:
    """Return the columns as a pandas table, or add them to a copy of one. It needs no pyarrow."""
    import pandas as pd

    frame = pd.DataFrame(index=range(len(columns[0]))) if beside is None else beside
    own = {
        column.name: column.to_numpy() if column.dtype.is_numeric() else column.to_list()
        for column in columns
    }
    return pd.concat([frame.reset_index(drop=True), pd.DataFrame(own)], axis=1).set_axis(
        frame.index
    )


def as_polars(data: Any) -> pl.DataFrame:
    if isinstance(data, pl.DataFrame | pl.LazyFrame):
        return data.lazy().collect()
    if is_pandas(data) and hasattr(data, "columns"):
        names = free_names([str(name) for name in data.columns], [])
        return pl.DataFrame(
            {name: _pandas_series(data.iloc[:, at]) for at, name in enumerate(names)}
        )
    if hasattr(data, "__arrow_c_stream__") and hasattr(data, "schema"):
        return pl.DataFrame(data)
    if isinstance(data, Mapping):
        return _of_dict(data)
    if isinstance(data, list | tuple) and all(isinstance(row, Mapping) for row in data):
        return of_records(data, "data")
    kind = type(data).__name__
    raise InputError(
        Phrase(f"Cannot read a table from a {kind}.", f"无法从 {kind} 读取表格。"),
        hint=Phrase(
            "Pass a path, a Polars, pandas or Arrow table, a dict or a list of dicts.",
            "请传入路径、Polars/pandas/Arrow 表、字典或由字典组成的列表。",
        ),
    )


def _is_column(value: Any) -> bool:
    return isinstance(value, list | tuple) or len(getattr(value, "shape", ())) == 1


def _series(column: Any) -> pl.Series:
    if isinstance(column, pl.Series):
        return column
    return _pandas_series(column) if hasattr(column, "notna") else _object_series([*column])


def _of_dict(data: Mapping[Any, Any]) -> pl.DataFrame:
    """Take lists for columns, and anything else for the cells of one row."""
    if data and all(isinstance(column, Mapping) for column in data.values()):  # as pandas writes it
        data = {name: list(column.values()) for name, column in data.items()}
    if not all(map(_is_column, data.values())):
        return of_records([data], "data")
    if len(lengths := {len(column) for column in data.values()}) > 1:
        sizes = listed(sorted(lengths))
        raise InputError(
            Phrase(f"The columns differ in length: {sizes}.", f"各列的长度不同：{sizes}。")
        )
    return pl.DataFrame({str(name): _series(column) for name, column in data.items()})


def one_column(data: Any, name: str) -> Any:
    """Return a list or a Series of cells as a table, and anything else as it is."""
    is_cells = _is_column(data) and not any(isinstance(row, Mapping) for row in islice(data, 1))
    return {name: data} if is_cells else data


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
    if not kinds <= {str, int, bool}:
        values = [*map(_plain, values)]
        kinds = {type(value) for value in values if value is not None}
    if kinds <= {str}:
        return pl.Series(values, dtype=pl.String)
    if kinds == {int, float} or (len(kinds) == 1 and not kinds & {list, dict, tuple}):
        series = pl.Series(values, strict=False)
        if series.dtype != pl.Object and series.null_count() == sum(v is None for v in values):
            return series
    text = pl.Series([_cell_text(value) for value in values], dtype=pl.String)
    return pad_three_decimals(text).zip_with(
        pl.Series([type(value) is float for value in values]), text
    )


def _plain(value: Any) -> Any:
    """Return NumPy's and pandas' scalars as Python's, and their marks for no value as None."""
    if isinstance(value, np.generic) and not isinstance(value, np.datetime64):
        value = float(str(value)) if isinstance(value, np.floating) else value.item()
    is_blank = type(value).__name__ in ("NAType", "NaTType") or (
        type(value) is float and isnan(value)
    )
    return None if is_blank else value


def _cell_text(value: Any) -> str | None:
    if value is None:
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
    return of_records([*map(_with_task_data, records)], name)


def _with_task_data(record: dict[str, Any]) -> dict[str, Any]:
    """Label Studio's full export keeps a task's own columns one level down."""
    if "annotations" not in record or not isinstance(record.get("data"), dict):
        return record
    others = {key: value for key, value in record.items() if key != "data"}
    return record["data"] | others


def of_records(records: Sequence[Mapping[str, Any]], name: str) -> pl.DataFrame:
    keys = dict.fromkeys(key for record in records for key in record)
    require_shape(name, len(records), len(keys), MOST_SHEET_CELLS)
    return pl.DataFrame(
        {str(key): _object_series([record.get(key) for record in records]) for key in keys}
    )
