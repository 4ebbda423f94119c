"""A file of semicolons or tabs that a spreadsheet has cut at its commas, and saved again."""

import io
from collections.abc import Iterator
from itertools import islice

from steelyard.io.csv.fast_path import split_at_rows
from steelyard.io.csv.standard import csv
from steelyard.io.limits import MOST_CELL_BYTES

_BYTES_TRIED, _ROWS_TRIED = 200_000, 300


def is_resaved(opening: bytes) -> bool:
    """Each line then has as many cells, and those past its own commas are empty."""
    sample = opening[:_BYTES_TRIED].decode(errors="ignore")
    mark = next((mark for mark in ";\t" if mark in sample.partition(",")[0]), None)
    if not mark or "," not in sample:
        return False
    rows = [*islice(csv.reader(io.StringIO(sample, newline="")), _ROWS_TRIED)]
    rows = rows[:-1] or rows  # the last may be cut short
    filled = [line for line in map("".join, rows) if line]
    is_padded = len({*map(len, rows)}) == 1 and any(row[1:] and not row[-1] for row in rows)
    return is_padded and sum(mark in line for line in filled) > len(filled) / 2


def as_it_was(blocks: Iterator[bytes]) -> Iterator[bytes]:
    for piece, _ in split_at_rows(blocks, 2 * MOST_CELL_BYTES):
        rows = csv.reader(io.StringIO(piece.decode(), newline=""))
        yield "".join(",".join(row).rstrip(",") + "\n" for row in rows).encode()
