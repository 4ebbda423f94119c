"""The quick way through delimited text that follows every rule.

Polars pads short rows in silence and trips on a quote inside a bare cell (5" pipe), so it is given
only text in which neither occurs.
"""

import numpy as np
import polars as pl

from steelyard.arrays import Ints
from steelyard.tables.formulas import unguard

_QUOTE, _LINE_FEED, _RETURN, _APOSTROPHE = b"\"\n\r'"


def parse_plain(
    text: bytes, end: int, separator: str, width: int
) -> tuple[pl.DataFrame, int] | None:
    """The whole rows up to `end`, and where they stop. None if the text is not plain."""
    if not separator.isascii() or text[end - 1 : end] != b"\n":
        return None
    codes, mark = np.frombuffer(text, np.uint8, end), ord(separator)
    quotes, stop = _places(text, end, _QUOTE), end
    while len(quotes) % 2 and stop > end / 2:
        stop = text.rfind(b"\n", 0, quotes[-1]) + 1
        quotes = quotes[: np.searchsorted(quotes, stop)]
    is_edge = np.isin(np.arange(256), (mark, _LINE_FEED, _RETURN, _QUOTE))
    # The first byte's neighbour is, by wrapping round, the closing line feed.
    well_formed = (
        stop > end / 2
        and is_edge[codes[quotes[::2] - 1]].all()
        and is_edge[codes[quotes[1::2] + 1]].all()
        and (codes[_places(text, stop, _RETURN) + 1] == _LINE_FEED).all()
    )
    if not well_formed:
        return None
    # A header of our own keeps Polars from taking the first bytes for a mark of any kind.
    schema = {str(place): pl.String for place in range(width)}
    headed = b"".join([separator.join(schema).encode(), b"\n", memoryview(text)[:stop]])
    try:
        cells = pl.read_csv(headed, separator=separator, schema=schema)
    except pl.exceptions.PolarsError:
        return None
    if cells.to_series(width - 1).has_nulls():
        marks = _places(text, stop, mark)
        inside = np.diff(np.searchsorted(marks, quotes))[::2].sum()
        if len(marks) - inside != cells.height * (width - 1):
            return None
    before = codes[_places(text, stop, _APOSTROPHE) - 1]
    if is_edge[before].any() or (np.diff(quotes)[::2] == 1).any():
        cells = cleaned(cells)
    return cells, stop


def _places(text: bytes, end: int, byte: int) -> Ints:
    # Looking for a byte that is absent is many times quicker than comparing each.
    length = 0 if text.find(byte, 0, end) < 0 else end
    return np.flatnonzero(np.frombuffer(text, np.uint8, length) == byte)


def cleaned(cells: pl.DataFrame) -> pl.DataFrame:
    """Empty cells as nulls, and guarded ones as they were."""
    needed = cells.select((pl.all().str.starts_with("'") | (pl.all() == "")).any()).row(0)
    return cells.with_columns(
        unguard(column.replace("", None)) for column, n in zip(cells, needed, strict=True) if n
    )
