"""Predicting a batch at a time gives what predicting all rows at once gives."""

import polars as pl
import pytest

import steelyard
from steelyard import InputError
from steelyard.io import files
from steelyard.prediction import predict


@pytest.mark.parametrize("out", ["p.csv.gz", "p.parquet", "p.jsonl"])
def test_predictions_do_not_depend_on_the_batches(fitted, table_for, tmp_path, monkeypatch, out):
    table = pl.concat([table_for("binary")] * 5).cast(pl.String)
    table = table.with_columns(
        table["city"].scatter([3, 900], ["西安", "广州"]),
        table["amount"].scatter([1, *range(1194, 1200)], "TBD"),
    )
    table.write_csv(path := tmp_path / "in.csv")
    model = fitted("binary").model
    whole = steelyard.predict(model, path)
    monkeypatch.setattr(files, "BLOCK_BYTES", 25_000)
    monkeypatch.setattr(predict, "_BATCH_ROWS", 97)
    streamed = steelyard.predict(model, path, out=tmp_path / out)
    assert streamed.findings == whole.findings
    assert {"stray-cells", "unseen-values"} <= {each.code for each in whole.findings}
    assert steelyard.read(tmp_path / out).equals(steelyard.read(whole.predictions))


def test_later_rows_cannot_change_how_earlier_ones_were_read(
    fitted, table_for, csv_file, monkeypatch
):
    days = ["25/01/2024"] * 120 + ["01/25/2024"] * 120
    path = csv_file(table_for("binary").with_columns(day=pl.Series(days)).write_csv())
    monkeypatch.setattr(predict, "_BATCH_ROWS", 120)
    with pytest.raises(InputError, match=r"written in two ways.*dates='day-first'"):
        steelyard.predict(fitted("binary").model, path, out=path.with_name("p.csv"))
    assert [each.name for each in path.parent.iterdir()] == [path.name]


def test_parts_of_differing_types_keep_every_digit(fitted, table_for, tmp_path):
    (parts := tmp_path / "parts").mkdir()
    for at, id in enumerate([pl.lit(2**60 + 1), pl.lit(None, pl.Float64)]):
        table_for("binary").head(1).with_columns(id=id).write_parquet(parts / f"{at}.parquet")
    steelyard.predict(fitted("binary").model, parts, out=tmp_path / "p.parquet")
    assert pl.read_parquet(tmp_path / "p.parquet")["id"].to_list() == [str(2**60 + 1), None]
