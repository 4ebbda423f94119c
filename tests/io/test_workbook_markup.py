import io

import openpyxl
import polars as pl
import pytest

from steelyard.io.excel.writer import workbook_bytes


@pytest.mark.parametrize(
    "cell", ["<r>hi & bye</r>", "<r><t>hi</t></r>", "<r></r>", "</t></si>", "a ]]> &amp; b", "=1+1"]
)
def test_text_that_looks_like_a_workbooks_own_markup_stays_text(cell):
    content = workbook_bytes(pl.DataFrame({cell: [cell, "next"]}), [cell], {}, ())
    sheet = openpyxl.load_workbook(io.BytesIO(content)).active
    assert [(each.value, each.data_type) for each in sheet["A"]] == [
        (text, "s") for text in (cell, cell, "next")
    ]
