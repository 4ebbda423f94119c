import errno
import io
import os
from datetime import datetime, time, timedelta
from pathlib import Path

import openpyxl
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from steelyard import InputError, SteelyardError
from steelyard.core.files.atomic import write_files
from steelyard.io.csv.formulas import guard, unguard
from steelyard.io.reader import read_table
from steelyard.io.writer import table_bytes

RISKY = pl.DataFrame(
    {"=name": ["=1+1", "@SUM(A1)", "-2+3", "http://a.b"], "n": ["-5", "1.50", "7", "x"]}
)


def test_csv_opens_in_excel_and_runs_nothing():
    content = table_bytes(RISKY, Path("a.csv"))
    assert content.startswith(b"\xef\xbb\xbf'=name,n\n'=1+1,-5\n'@SUM(A1),1.50\n'-2+3,7\n")


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.csv.gz", "a.xlsx", "a.parquet", "a.jsonl"])
def test_what_is_written_is_read_back(csv_file, name):
    assert read_table(csv_file(table_bytes(RISKY, Path(name)), name)).cells.equals(RISKY)


@given(st.lists(st.text("'=+-@ 1a\t", min_size=1), min_size=1))
def test_reading_undoes_the_guard(cells):
    guarded = guard(pl.Series(cells))
    assert unguard(guarded).to_list() == cells
    assert not guarded.str.contains(r"^\s*[=@]").any()


def test_workbook_cells_keep_their_types():
    frame = RISKY.with_columns(
        code=pl.Series(["010020", "200030", "1", "2"]),
        long=pl.Series([110101199001010011, 1, 2, 3]),
        day=datetime(2024, 1, 5),
    )
    content = table_bytes(frame, Path("a.xlsx"), untyped={"=name", "n", "code"})
    sheet = openpyxl.load_workbook(io.BytesIO(content)).active
    assert [cell.value for cell in sheet[2]] == [
        *("=1+1", -5, "010020", "110101199001010011", datetime(2024, 1, 5))
    ]
    assert {cell.data_type for cell in sheet["A"] + sheet["C"]} == {"s"}
    assert (sheet["B3"].value, sheet["B3"].number_format) == (1.5, "0.00")


def test_excels_limit_counts_an_emoji_twice(csv_file):
    longest = pl.DataFrame({"a": ["😍" * 16_383]})
    assert read_table(csv_file(table_bytes(longest, Path("a.xlsx")))).cells.equals(longest)
    for frame in (pl.DataFrame({"a": ["😍" * 16_384]}), pl.DataFrame({"😍" * 16_384: [1]})):
        with pytest.raises(InputError, match="too long for a workbook"):
            table_bytes(frame, Path("a.xlsx"))


def test_the_hidden_sheet_of_a_drop_down_gets_no_note(csv_file):
    frame = pl.DataFrame({"text": ["a", "b"], "label": ["x", "y"]})
    content = table_bytes(frame, Path("a.xlsx"), choices={"label": ["x", "y"]})
    assert not read_table(csv_file(content)).findings


def test_a_cell_too_long_for_a_workbook_is_refused_and_not_cut():
    with pytest.raises(InputError, match="too long"):
        table_bytes(pl.DataFrame({"a": ["x" * 40_000]}), Path("a.xlsx"))


def test_a_full_disk_leaves_the_earlier_files(tmp_path, monkeypatch):
    files = {"a": b"old", "b": b"old"}
    write_files(tmp_path, files, force=False)
    outcomes = iter([None, OSError(errno.ENOSPC, "No space left on device")])

    def fsync(_):
        if error := next(outcomes):
            raise error

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(SteelyardError, match="No space"):
        write_files(tmp_path, dict.fromkeys(files, b"new"), force=True)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == files


def test_an_input_is_never_replaced(csv_file):
    path = csv_file("mine")
    with pytest.raises(InputError, match="is an input"):
        write_files(path.parent, {path.name: b"new"}, force=True, inputs=[path])
    assert path.read_text() == "mine"


def test_a_workbooks_cells_come_back_as_they_were(tmp_path):
    book = openpyxl.Workbook()
    rows = [
        ["time", "lasted", "day", "code"],
        [time(9), timedelta(hours=30), datetime(2024, 1, 1), 10020],
        [time(18, 30), timedelta(hours=1), "待定", 200030],
    ]
    for row in rows:
        book.active.append([None, *row])
    book.active["E2"].number_format = book.active["E3"].number_format = "000000"
    book.save(tmp_path / "in.xlsx")
    table = read_table(tmp_path / "in.xlsx")
    assert table.cells["code"].to_list() == ["010020", "200030"]
    written = openpyxl.load_workbook(
        io.BytesIO(table_bytes(table.cells, Path("a.xlsx"), table.untyped))
    )
    assert [list(row[:3]) for row in written.active.values] == [row[:3] for row in rows]
