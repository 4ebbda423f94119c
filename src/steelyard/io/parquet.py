"""Parquet files, whole or a slice at a time."""

import io
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import IO, TypeAlias

import polars as pl

from steelyard.io.cells import as_text, nameless
from steelyard.io.limits import require_shape

ColumnChooser: TypeAlias = Callable[[list[str]], list[str]]

_CELLS_AT_ONCE = 2_000_000  # 16 MB as numbers; smaller slices would mean more scans


def parquet_frames(
    file: IO[bytes] | bytes, name: str, only: ColumnChooser | None, *, whole: bool
) -> Iterator[pl.DataFrame]:
    scan = pl.scan_parquet(file)
    names = scan.collect_schema().names()
    if only:
        scan = scan.select(pl.nth([names.index(name) for name in only(names)]))
    rows = scan.select(pl.len()).collect().item()
    width = len(scan.collect_schema())
    require_shape(name, rows * whole, width)
    step = max(rows if whole else _CELLS_AT_ONCE // max(width, 8), 1)
    for start in range(0, max(rows, 1), step):
        yield scan.slice(start, step).collect()


def parquet_bytes(frame: pl.DataFrame) -> bytes:
    buffer = io.BytesIO()
    frame.write_parquet(buffer)
    return buffer.getvalue()


def join_parquet(pieces: Sequence[Path], file: IO[bytes]) -> None:
    """Join batches that waited on the disk, since Polars cannot add to a Parquet file."""
    scans = [pl.scan_parquet(piece, glob=False, hive_partitioning=False) for piece in pieces]
    # A column whose type differs between parts becomes text, which loses no digit of an id.
    kinds = zip(*(scan.collect_schema().dtypes() for scan in scans), strict=True)
    if mixed := [at for at, kind in enumerate(kinds) if len(set(kind)) > 1]:
        for piece in pieces:
            frame = pl.read_parquet(piece.read_bytes())
            texts = (
                as_text(nameless(frame.to_series(at))).alias(frame.columns[at]) for at in mixed
            )
            piece.write_bytes(parquet_bytes(frame.with_columns(texts)))
        return join_parquet(pieces, file)
    try:
        pl.concat(scans).sink_parquet(file)
    except pl.exceptions.PolarsError as error:  # how it reports a full disk
        raise OSError(str(error)) from error
