"""Measuring a workbook before it is opened: its reader lays every sheet out cell by cell."""

import io
import re
import subprocess
import sys
import zipfile

from steelyard.io.excel.markup import column_number
from steelyard.io.files import blocks_of, damaged, first_bytes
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
    """Refuse a huge sheet. XLSX is measured; other formats are tried in a separate process."""
    if content.startswith(b"PK") and _require_xlsx_sizes(content, name):
        return
    trial = subprocess.run(
        [sys.executable, "-Pc", _TRIAL_SCRIPT], input=content, capture_output=True
    )
    if trial.returncode:
        raise damaged(name, ValueError("a sheet is malformed, or spans too many cells"))


def _require_xlsx_sizes(content: bytes, name: str) -> bool:
    """Check each sheet of an XLSX file, and return whether the archive had any."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            require_size(
                name, sum(member.file_size for member in archive.infolist()), unpacked=True
            )
            sheets = list(filter(_SHEET.fullmatch, archive.namelist()))
            for member in sheets:
                require_shape(name, *_sheet_shape(archive, member), MOST_SHEET_CELLS)
            return bool(sheets)
    except (RuntimeError, ValueError, OSError) as error:
        raise damaged(name, error) from error


def _sheet_shape(archive: zipfile.ZipFile, member: str) -> tuple[int, int]:
    with archive.open(member) as sheet:
        stated = _DIMENSION.search(first_bytes(sheet, 4096))  # it comes before the cells
        if stated and int(stated[2]) * column_number(stated[1]) <= MOST_SHEET_CELLS:
            return int(stated[2]), column_number(stated[1])
        # The stated size also counts cells that are only formatted.
        rows = columns = 0
        for cells in filter(None, map(_FILLED_CELL.findall, blocks_of(sheet))):
            rows = max(rows, int(cells[-1][1]))
            columns = max(columns, *map(column_number, {letters for letters, _ in cells}))
    return rows, columns
