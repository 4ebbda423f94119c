"""The quick way through delimited text that follows every rule.

Polars pads short rows in silence and trips on a quote inside a bare cell (5" pipe), so it is given
only text in which neither occurs.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl

from steelyard.core.arrays import Bools, Ints
from steelyard.io.csv.formulas import unguard

_LONGEST_LOOK_BACK = 100_000  # bytes; a bad cut costs only speed, so the search may give up
_QUOTE, _LINE_FEED, _RETURN, _APOSTROPHE = b"\"\n\r'"


def split_at_rows(blocks: Iterator[bytes], longest: int) -> Iterator[tuple[bytes, bool]]:
    """Yield (piece, is_last) pairs, cut where a row most likely ends."""
    rest = b""
    block = next(blocks)
    for following in blocks:
        # A return at the very end may be half of a line break.
        end = block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1
        quotes = rest.count(_QUOTE) + np.count_nonzero(_is_byte(block, end, _QUOTE))
        stop = end
        while quotes % 2 and stop > max(end - _LONGEST_LOOK_BACK, 0):
            line = block.rfind(b"\n", 0, stop - 1) + 1
            quotes = quotes - block.count(_QUOTE, line, stop)
            stop = line
        stop = end if quotes % 2 or not stop else stop
        if stop or len(rest) > longest:
            yield b"".join([rest, memoryview(block)[:stop]]), False
            rest = b""
        rest = rest + block[stop:]
        block = following
    yield rest + block, True


def parse_plain(text: bytes, separator: str, width: int) -> pl.DataFrame | None:
    """Parse with Polars, or return None if the text breaks a rule or stops inside a row."""
    if not separator.isascii() or not text.endswith(b"\n"):
        return None
    codes = np.frombuffer(text, np.uint8)
    mark = ord(separator)
    quotes = _byte_offsets(text, _QUOTE)
    is_edge = np.isin(np.arange(256), (mark, _LINE_FEED, _RETURN, _QUOTE))
    # The first byte's neighbour is, by wrapping round, the closing line feed.
    well_formed = (
        len(quotes) % 2 == 0
        and is_edge[codes[quotes[::2] - 1]].all()
        and is_edge[codes[quotes[1::2] + 1]].all()
        and (codes[_byte_offsets(text, _RETURN) + 1] == _LINE_FEED).all()
    )
    if not well_formed:
        return None
    # A header of our own keeps Polars from taking the first bytes for a mark of any kind.
    schema = {str(place): pl.String for place in range(width)}
    headed = b"".join([separator.join(schema).encode(), b"\n", text])
    try:
        cells = pl.read_csv(headed, separator=separator, schema=schema)
    except pl.exceptions.PolarsError:
        return None
    if cells.to_series(width - 1).has_nulls():
        marks = _byte_offsets(text, mark)
        inside = np.diff(np.searchsorted(marks, quotes))[::2].sum()
        if len(marks) - inside != cells.height * (width - 1):
            return None
    may_be_guarded = is_edge[codes[_byte_offsets(text, _APOSTROPHE) - 1]].any()
    return clean_cells(cells) if may_be_guarded or (np.diff(quotes)[::2] == 1).any() else cells


def _is_byte(text: bytes, end: int, byte: int) -> Bools:
    # Looking for a byte that is absent is many times quicker than comparing each.
    return np.frombuffer(text, np.uint8, 0 if text.find(byte, 0, end) < 0 else end) == byte


def _byte_offsets(text: bytes, byte: int) -> Ints:
    return np.flatnonzero(_is_byte(text, len(text), byte))


def clean_cells(cells: pl.DataFrame) -> pl.DataFrame:
    """Turn empty cells into nulls, and remove the apostrophes that guard formulas."""
    needed = cells.select((pl.all().str.starts_with("'") | (pl.all() == "")).any()).row(0)
    return cells.with_columns(
        unguard(column.replace("", None)) for column, n in zip(cells, needed, strict=True) if n
    )
