"""Tables to bytes, in the form that a file's name asks for. No cell can run as a formula."""

import gzip
import io
from collections.abc import Collection
from pathlib import Path
from typing import IO, Self, cast

import polars as pl

from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase
from steelyard.io.cells import as_text, nameless
from steelyard.io.csv.formulas import guard
from steelyard.io.excel.writer import Choices, require_sheet_shape, workbook_bytes
from steelyard.io.folders import stacked
from steelyard.io.parquet import join_parquet, parquet_bytes

_FORMS = (".csv", ".tsv", ".xlsx", ".parquet", ".jsonl")


def _ending(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def is_table_name(path: Path) -> bool:
    return _ending(path) in _FORMS


def output_form(path: Path) -> str:
    if not is_table_name(path):
        forms = ", ".join(_FORMS)
        raise InputError(
            Phrase(f"Cannot tell what to write to {path}.", f"无法判断 {path} 应写成什么格式。"),
            hint=Phrase(f"End the name with one of {forms}.", f"文件名请以 {forms} 之一结尾。"),
        )
    return _ending(path)


class TableWriter:
    """Writes a table a batch at a time. Only a workbook, whose size is limited, is held whole."""

    def __init__(
        self,
        file: IO[bytes],
        path: Path,
        scratch: Path | None = None,
        choices: Choices | None = None,
        percentages: Collection[str] = (),
    ) -> None:
        self._percentages = percentages
        self._form = output_form(path)
        self._scratch = scratch
        self._choices = choices or {}
        self._file = file
        self._packs = path.suffix.lower() == ".gz"
        if self._packs:
            self._file = cast("IO[bytes]", gzip.GzipFile("", "wb", 6, file, mtime=0))
        self._held: list[pl.DataFrame] = []
        self._pieces: list[Path] = []
        self._untyped: set[str] = set()
        self._rows = 0

    def __enter__(self) -> Self:
        return self

    def add(self, frame: pl.DataFrame, untyped: Collection[str] = ()) -> None:
        """Add a batch. In a workbook, the plain numbers of `untyped` columns become numbers."""
        is_first = not self._rows
        self._rows = self._rows + frame.height
        self._untyped |= {*untyped}
        if self._form == ".jsonl":
            self._file.write(frame.write_ndjson().encode())
        elif self._form in (".csv", ".tsv"):
            text = csv_text(frame, "\t" if self._form == ".tsv" else ",", header=is_first)
            # Without the byte-order mark, Excel on a Chinese Windows reads UTF-8 as GBK.
            self._file.write(text.encode("utf-8-sig" if is_first else "utf-8"))
        elif self._form == ".parquet" and self._scratch:
            self._pieces.append(self._scratch / f"{len(self._pieces)}.parquet")
            self._pieces[-1].write_bytes(parquet_bytes(frame))
        else:
            self._held.append(frame)
            if self._form == ".xlsx":
                require_sheet_shape(self._rows, frame.width)

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure is None and self._pieces:
            join_parquet(self._pieces, self._file)
        elif failure is None and self._form == ".parquet":
            self._file.write(parquet_bytes(stacked(self._held)))
        elif failure is None and self._form == ".xlsx":
            self._file.write(
                workbook_bytes(stacked(self._held), self._untyped, self._choices, self._percentages)
            )
        if self._packs:
            self._file.close()


def table_bytes(
    frame: pl.DataFrame,
    path: Path,
    untyped: Collection[str] = (),
    choices: Choices | None = None,
    percentages: Collection[str] = (),
) -> bytes:
    buffer = io.BytesIO()
    with TableWriter(buffer, path, choices=choices, percentages=percentages) as writer:
        writer.add(frame, untyped)
    return buffer.getvalue()


def csv_text(frame: pl.DataFrame, separator: str = ",", *, header: bool = True) -> str:
    names = guard(pl.Series(frame.columns))
    columns = {name: _guarded(nameless(cells)) for name, cells in zip(names, frame, strict=True)}
    return pl.DataFrame(columns).write_csv(separator=separator, include_header=header)


def _guarded(cells: pl.Series) -> pl.Series:
    is_plain = cells.dtype.is_numeric() and cells.is_finite().all()
    return as_text(cells) if is_plain else guard(as_text(cells))
