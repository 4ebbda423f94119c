"""The short way for plain numbers must give what the long way does."""

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from steelyard.core.errors import InputError
from steelyard.io import numbers
from steelyard.io.csv import formulas
from steelyard.io.reader import read_batches
from steelyard.schema import kinds
from steelyard.schema.columns import ColumnReader

PLAIN = ["0", "-0", "7", "007", "12", "1.5", "1.250", "-3.125", "2e5", "20240105", "9" * 17, None]
CELLS = st.lists(st.sampled_from(PLAIN), min_size=1, max_size=12).filter(any)


def everything_read(table, options):
    try:
        first, *others = read_batches(table, rows=4)
        reader = ColumnReader(first, options)
        kind, column = reader.kind_of("x"), reader.describe("x", "number")
        values = [reader.following(each).read(column).to_list() for each in (first, *others)]
    except InputError as error:
        return str(error)
    return kind, column, values, reader.all_findings


@pytest.mark.parametrize("options", [{}, {"decimal": "comma"}, {"decimal": "point"}])
@given(CELLS, st.sampled_from([None, "1,5", "1e999", "n/a"]))
def test_reading(options, cells, last):
    table = pl.DataFrame({"x": [*cells, last]})
    quick = everything_read(table, options)
    with pytest.MonkeyPatch.context() as slow:
        for module in (numbers, kinds):
            slow.setattr(module, "are_plain", lambda text: False)
        slow.setattr(ColumnReader, "_with_known_mark", lambda *_: None)
        assert everything_read(table, options) == quick


@given(st.text("-+=@'1. \ta－e", max_size=4))
def test_a_cell_is_guarded_whatever_stands_beside_it(cell):
    assert formulas.guard(pl.Series([cell]))[0] == formulas.guard(pl.Series([cell, "=1"]))[0]
