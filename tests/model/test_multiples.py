"""Amounts that are written as 30% or 35万 are shown so again."""

import openpyxl
import polars as pl
import pytest

import steelyard
from steelyard.prediction.predict import describe_model

OFF = [at / 100 for at in range(60)]


def test_a_workbooks_percentages_are_known_by_their_format(tmp_path):
    table = pl.DataFrame({"off": OFF, "plain": OFF[7:] + OFF[:7], "sold": [x / 2 for x in OFF]})
    table.write_excel(tmp_path / "t.xlsx", column_formats={"off": "0%", "sold": "0.0%"})
    options = {"effort": "quick", "keep": ["off", "plain"], "split": "random"}
    model = steelyard.fit(tmp_path / "t.xlsx", "sold", **options).model
    described = describe_model(model)
    assert [(c["unit"], c["scale"]) for c in described["columns"]] == [("%", 0.01), (None, 1)]
    assert (described["multiple"], described["scale"]) == ("%", 0.01)
    found = model.predict({"off": 0.5, "plain": 0.3}, reasons=1).row(0, named=True)
    assert found["prediction"] == pytest.approx(0.25, abs=0.01)
    assert found["reason_1"] == "off = 50% raises it by 10%"


def test_guesses_and_cells_keep_their_sign(csv_file, tmp_path):
    rows = [f"{at % 30}%,{f'{at % 30 + 100}万' if at < 40 else ''}" for at in range(60)]
    data, out = csv_file("\n".join(["off,price", *rows])), tmp_path / "sheet.xlsx"
    sheet = steelyard.suggest(data, "price", count=5, out=out).table
    guesses = sheet["suggested"].str.strip_suffix("万").cast(float)
    assert (guesses - (sheet["row"] - 2) % 30 - 100).abs().max() < 5
    cell = openpyxl.load_workbook(out).active["B2"]
    assert (cell.value, cell.number_format) == ((sheet["row"][0] - 2) % 30 / 100, "0%")
