"""A zip file that holds one table, as downloads often do."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import IO

from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, listed
from steelyard.io.limits import not_a_table, require_size

_WORKBOOK_PARTS = ("xl/workbook.xml", "xl/workbook.bin")
_DOCUMENT_PARTS = ("[Content_Types].xml", "mimetype")  # of Office, and of OpenDocument
_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".parquet", ".json", ".jsonl")
_ENCRYPTED = 1  # the first of a member's flags


def is_litter(name: str) -> bool:
    """Return whether a system or a program left this file, as with Thumbs.db or _SUCCESS."""
    by_windows = name.lower() in ("desktop.ini", "thumbs.db", "ehthumbs.db")
    return by_windows or name.startswith((".", "_", "~$")) or name.endswith(":Zone.Identifier")


@contextmanager
def lone_table(stream: IO[bytes], name: str, *, whole: bool) -> Iterator[IO[bytes]]:
    """Give the one table in a zip file. A workbook, which is a zip file too, is given as it is."""
    try:
        archive = zipfile.ZipFile(stream)
        size = sum(member.file_size for member in archive.infolist())
        require_size(name, size * whole, unpacked=True)
        member = None if _is_workbook(archive) else _table_in(archive, name)
        stream.seek(0)
        inner = archive.open(member) if member else stream
    except (RuntimeError, ValueError) as error:  # an unknown method of packing, or a bad name
        raise zipfile.BadZipFile(error) from error
    with archive, inner:
        yield inner


def _is_workbook(archive: zipfile.ZipFile) -> bool:
    names = archive.namelist()
    if "mimetype" in names:
        with archive.open("mimetype") as kind:
            return b"spreadsheet" in kind.read(100)
    return any(name.replace("\\", "/").lower() in _WORKBOOK_PARTS for name in names)


def _table_in(archive: zipfile.ZipFile, name: str) -> zipfile.ZipInfo:
    files = [
        member
        for member in archive.infolist()
        if not (member.is_dir() or is_litter(PurePosixPath(member.filename).name))
    ]
    if not files or any(file.filename in _DOCUMENT_PARTS for file in files):
        raise not_a_table(name)
    # A read-me or a licence often comes with the table.
    tables = [file for file in files if file.filename.lower().endswith(_TABLE_SUFFIXES)] or files
    if len(tables) > 1:
        names = listed([table.filename for table in tables])
        raise InputError(
            Phrase(f"{name} holds several files: {names}.", f"{name} 中有多个文件：{names}。"),
            hint=Phrase("Unzip it, and give the one to read.", "请先解压，再给出要读取的文件。"),
        )
    if tables[0].flag_bits & _ENCRYPTED:
        raise InputError(
            Phrase(f"{name} is locked with a password.", f"{name} 设有密码。"),
            hint=Phrase("Unzip it, and give the file inside.", "请先解压，再给出其中的文件。"),
        )
    return tables[0]
