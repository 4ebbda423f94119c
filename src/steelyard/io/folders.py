"""A folder of files with the same columns, read as one table."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from msgspec import structs

from steelyard.core.errors import InputError
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, listed
from steelyard.io.archives import is_litter
from steelyard.io.cells import as_text, nameless
from steelyard.io.limits import NoRowsError, no_rows
from steelyard.io.table import Table


def parts_of(folder: Path) -> list[Path]:
    """Return a folder's files with part-2 before part-10, without markers such as _SUCCESS."""
    try:
        entries = [path for path in folder.iterdir() if not is_litter(path.name)]
    except OSError:
        entries = []
    if not entries or any(path.is_dir() for path in entries):
        raise InputError(
            Phrase(f"{folder} is not a folder of tables.", f"{folder} 不是存放表格的文件夹。"),
            hint=Phrase(
                "Give a file, or a folder with the parts of one table and no subfolders.",
                "请给出一个文件，或只含同一张表的各个分片、没有子文件夹的文件夹。",
            ),
        )
    return sorted(entries, key=lambda path: (re.sub(r"\d+", _zero_padded, path.name), path.name))


def _zero_padded(number: re.Match[str]) -> str:
    return number[0].zfill(20)


def folder_batches(parts: Iterable[Iterator[Table]], path: Path) -> Iterator[Table]:
    """Yield the parts' batches as those of one table, with the first part's order of columns."""
    first = None
    done = 0
    earlier = tuple[Finding, ...]()
    empty = list[Finding]()
    starts: dict[str, int] = {}
    for part in parts:
        findings = earlier
        for table in _skip_if_empty(part, empty):
            first = replace(table, cells=table.cells.clear()) if first is None else first
            _require_same_columns(first, table)
            name = Phrase(f"{table.source.name}:", f"{table.source.name}：")
            own = (
                structs.replace(finding, message=name + finding.message)
                for finding in table.findings
            )
            findings = (*earlier, *own)
            starts.setdefault(table.source.name, done)
            yield Table(
                pl.DataFrame([*map(table.cells.get_column, first.cells.columns)]),
                structs.replace(table.source, name=path.absolute().name),
                np.arange(done + 1, done + len(table) + 1),
                (*findings, *empty),
                table.untyped,
                path,
                unsaved=table.unsaved,
                percentages=table.percentages,
                parts=tuple((before, name) for name, before in starts.items()),
            )
            done += len(table)
        earlier = findings
    if not done:
        raise no_rows(str(path))


def _skip_if_empty(part: Iterator[Table], notes: list[Finding]) -> Iterator[Table]:
    """Note and skip a part with no rows, which programs that write in parallel leave."""
    try:
        yield from part
    except NoRowsError as error:
        notes.append(Finding("rows-skipped", error.message))


def _require_same_columns(first: Table, table: Table) -> None:
    a, b = first.source.name, table.source.name
    # They would differ in their decimal marks too, which one column cannot.
    if (first.source.form, first.source.separator) != (table.source.form, table.source.separator):
        raise InputError(
            Phrase(f"{a} and {b} are saved in different ways.", f"{a} 与 {b} 的保存方式不同。"),
            hint=Phrase("Parts need one format and separator.", "各分片的格式和分隔符必须相同。"),
        )
    if different := sorted({*first.cells.columns} ^ {*table.cells.columns}):
        names = listed(different)
        raise InputError(
            Phrase(
                f"{a} and {b} differ in their columns: {names}.", f"{a} 与 {b} 的列不同：{names}。"
            ),
            hint=Phrase("Every part needs the same header.", "每个分片的表头必须相同。"),
        )


def joined_parts(tables: Sequence[Table]) -> Table:
    return replace(
        tables[-1],
        cells=stacked([table.cells for table in tables]),
        row_numbers=np.concatenate([table.row_numbers for table in tables]),
        is_batch=False,
        untyped=frozenset().union(*(table.untyped for table in tables)),
        unsaved=frozenset().union(*(table.unsaved for table in tables)),
    )


def stacked(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Join frames end to end. A column whose type differs between them becomes text."""
    columns = {}
    for place, name in enumerate(frames[0].columns):
        pieces = [nameless(frame.to_series(place)) for frame in frames]
        is_alike = len({piece.dtype for piece in pieces}) == 1
        columns[name] = pl.concat(pieces if is_alike else map(as_text, pieces), rechunk=True)
    return pl.DataFrame(columns)
