import numpy as np
import polars as pl
import pytest
from sklearn.metrics import f1_score

import steelyard

pytestmark = pytest.mark.slow


def test_waimai_reaches_its_target_on_every_fifth_row(data):
    table = pl.read_csv(data / "zh_waimai_10k.csv")
    tested = np.arange(len(table)) % 5 == 0
    found = steelyard.fit(table.filter(~tested), "label").model.predict(table.filter(tested))
    assert f1_score(found["label"], found["prediction"], average="macro") >= 0.885


@pytest.mark.parametrize(
    ("name", "target", "task", "unused"),
    [
        ("titanic.csv", "Survived", "binary", ["PassengerId"]),
        ("penguins.csv", "species", "multiclass", []),
        ("ames_housing.csv.gz", "Sale_Price", "regression", []),
    ],
)
def test_fit_then_predict(data, tmp_path, name, target, task, unused):
    result = steelyard.fit(data / name, target, out=tmp_path)
    assert (result.task, result.guessing.beaten) == (task, True)
    assert [each.name for each in result.columns if not each.used] == unused
    predicted = steelyard.predict(
        tmp_path / "model.steelyard", data / name, out=tmp_path / "p.xlsx"
    )
    assert predicted.findings == []
    assert len(steelyard.read(tmp_path / "p.xlsx")) == result.rows
