"""Measuring a workbook before it is opened: its reader lays every sheet out cell by cell."""

import io
import re
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from functools import reduce

from steelyard.io.files import BLOCK_BYTES, damaged
from steelyard.io.limits import MOST_BYTES, MOST_SHEET_CELLS, require_shape, require_size

_SHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
_DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"')
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)>')
# The reader ends its process when a damaged sheet asks for more memory than there is.
_TRIAL_SCRIPT = f"""
import sys, fastexcel
if sys.platform == "linux":
    import resource
    most = resource.getrlimit(resource.RLIMIT_DATA)[0] % 2**64
    resource.setrlimit(resource.RLIMIT_DATA, [min(most, {MOST_BYTES})] * 2)
try:
    book = fastexcel.read_excel(sys.stdin.buffer.read())
    for name in book.sheet_names:
        book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
except fastexcel.FastExcelError:
    pass
"""


def require_sheet_sizes(content: bytes, name: str) -> None:
    """An XLSX file can be measured. The others are first opened in a process of their own."""
    if content.startswith(b"PK") and _require_xlsx_sizes(content, name):
        return
    trial = subprocess.run(
        [sys.executable, "-Pc", _TRIAL_SCRIPT], input=content, capture_output=True
    )
    if trial.returncode:
        raise damaged(name, ValueError("a sheet is malformed, or spans too many cells"))


def _require_xlsx_sizes(content: bytes, name: str) -> bool:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            require_size(name, sum(each.file_size for each in archive.infolist()), unpacked=True)
            sheets = list(filter(_SHEET.fullmatch, archive.namelist()))
            for member in sheets:
                require_shape(name, *_sheet_shape(archive, member), MOST_SHEET_CELLS)
            return bool(sheets)
    except (RuntimeError, ValueError, OSError) as error:
        raise damaged(name, error) from error


def _sheet_shape(archive: zipfile.ZipFile, member: str) -> tuple[int, int]:
    with archive.open(member) as sheet:
        stated = _DIMENSION.search(sheet.read(4096))
    if stated and int(stated[2]) * _column_number(stated[1]) <= MOST_SHEET_CELLS:
        return int(stated[2]), _column_number(stated[1])
    # The stated size also counts cells that are only formatted.
    rows = columns = 0
    for cells in filter(None, map(_FILLED_CELL.findall, _blocks(archive, member))):
        rows = max(rows, int(cells[-1][1]))
        columns = max(columns, *map(_column_number, {letters for letters, _ in cells}))
    return rows, columns


def _blocks(archive: zipfile.ZipFile, member: str) -> Iterator[bytes]:
    with archive.open(member) as sheet:
        while block := sheet.read(BLOCK_BYTES):
            yield block


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0)
