"""The sizes past which a table is refused, before it can use up the memory."""

from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase

# Each is far above any real labelled table, and is there to turn a crash into a message.
MOST_BYTES = 4 * 2**30  # of a file that is read whole, packed or unpacked
MOST_COLUMNS = 50_000  # more suggests a wrong separator, or a table on its side
MOST_CELLS = 1_000_000_000  # 8 GB as numbers
MOST_SHEET_CELLS = 100_000_000  # lower, since a workbook or JSON is first laid out cell by cell
MOST_CELL_BYTES = 16 * 2**20  # room for a book; more suggests a quote that was never closed


def require_size(name: str, size: int, *, unpacked: bool = False) -> None:
    if size > MOST_BYTES:
        verb = Phrase("unpacks to", "解压后") if unpacked else Phrase("is", "")
        raise InputError(
            Phrase(
                f"{name} {verb:en} more than {MOST_BYTES >> 30} GiB, the most that is read whole.",
                f"{name} {verb:zh}超过了 {MOST_BYTES >> 30} GiB，这是整体读入的上限。",
            ),
            hint=Phrase(
                "Keep fewer rows or columns, or save it as Parquet.",
                "请减少行或列，或另存为 Parquet。",
            ),
        )


def require_shape(name: str, rows: int, columns: int, most_cells: int = MOST_CELLS) -> None:
    if columns > MOST_COLUMNS:
        raise InputError(
            Phrase(
                f"{name} has {columns:,} columns; the limit is {MOST_COLUMNS:,}.",
                f"{name} 有 {columns:,} 列，上限是 {MOST_COLUMNS:,} 列。",
            ),
            hint=Phrase("Each example belongs in a row of its own.", "每个样本应单独占一行。"),
        )
    if rows * columns > most_cells:
        raise InputError(
            Phrase(
                f"{name} spans {rows:,} rows by {columns:,} columns; the limit is "
                f"{most_cells:,} cells.",
                f"{name} 占 {rows:,} 行、{columns:,} 列，上限是 {most_cells:,} 个单元格。",
            ),
            hint=Phrase(
                "Delete any stray cell far from the table, or keep fewer rows or columns.",
                "请删去远离表格的零散单元格，或减少行或列。",
            ),
        )


def long_cell(name: str, row: int) -> InputError:
    return InputError(
        Phrase(
            f"Row {row} of {name} has a cell of more than {MOST_CELL_BYTES >> 20} MiB.",
            f"{name} 第 {row} 行有超过 {MOST_CELL_BYTES >> 20} MiB 的单元格。",
        ),
        hint=Phrase("Shorten it, or split it over several rows.", "请将其缩短，或拆成多行。"),
    )


def not_a_table(name: str) -> InputError:
    return InputError(
        Phrase(
            f"{name} is not a table, but a picture, a document or the like.",
            f"{name} 不是表格，而是图片、文档之类的文件。",
        ),
        hint=Phrase(
            "Give a CSV file or a workbook, with one row for each example.",
            "请给出 CSV 文件或工作簿，每个样本占一行。",
        ),
    )


class NoRowsError(InputError):
    """A table with nothing below its header, or with nothing at all."""


def empty_file(name: str) -> InputError:
    return NoRowsError(
        Phrase(f"{name} is empty.", f"{name} 是空文件。"),
        hint=Phrase("Save or export it again.", "请重新保存或导出。"),
    )


def no_rows(name: str) -> InputError:
    return NoRowsError(
        Phrase(f"{name} has no data rows.", f"{name} 没有数据行。"),
        hint=Phrase("It needs a header and rows below it.", "文件需要一行表头，其下是数据。"),
    )
