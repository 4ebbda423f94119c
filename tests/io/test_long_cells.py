"""Long cells are read, whatever limit the rest of the process has given the csv module."""

import csv
import sys

import pytest

from steelyard.io.reader import read_table


@pytest.fixture
def low_limit():
    before = csv.field_size_limit(50)
    yield 50
    csv.field_size_limit(before)


def test_the_csv_modules_limit_neither_applies_nor_changes(csv_file, low_limit):
    long, limits = "很长, " * 50_000, set()
    # The quote in a bare cell keeps Polars from parsing the file.
    path = csv_file(f'n,text\n1,"{long}"\n2,5" pipe\n')
    sys.setprofile(lambda *_: limits.add(csv.field_size_limit()))  # at every call and return
    try:
        table = read_table(path)
    finally:
        sys.setprofile(None)
    assert table.cells["text"].to_list() == [long, '5" pipe']
    assert limits == {low_limit}
    with pytest.raises(csv.Error, match="field limit"):
        next(csv.reader([long.replace(",", "")]))


def test_importing_the_reader_leaves_the_limit_at_its_default():
    assert csv.field_size_limit() == 128 * 1024
