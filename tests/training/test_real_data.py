import numpy as np
import polars as pl
import pytest
from sklearn.metrics import f1_score

import steelyard
from steelyard.language.encoders import catalog

pytestmark = pytest.mark.slow


def test_waimai_reaches_its_target_on_every_fifth_row(data):
    table = pl.read_csv(data / "zh_waimai_10k.csv")
    tested = np.arange(len(table)) % 5 == 0
    found = steelyard.fit(table.filter(~tested), "label").model.predict(table.filter(tested))
    assert f1_score(found["label"], found["prediction"], average="macro") >= 0.885


@pytest.mark.usefixtures("pretrained")
def test_the_encoder_makes_up_for_few_labels(data, tmp_path):
    """Over seeds, the log loss is 0.260 to 0.261 with the encoder, and 0.311 to 0.314 without."""
    table = pl.read_csv(data / "zh_waimai_10k.csv")
    training, test = table.gather_every(50, offset=1), table.gather_every(20)
    result = steelyard.fit(training, "label", test=test, out=tmp_path)
    without = steelyard.fit(training, "label", test=test, encoder="none")
    assert result.metrics["log_loss"].value < 0.28 < without.metrics["log_loss"].value
    [encoder] = steelyard.load(tmp_path / "model.steelyard").encoders.values()
    assert encoder.name == catalog.CHINESE.name


def test_hpc_jobs_needs_the_trees_and_the_blend(data):
    """Over seeds, the log loss is 0.345 to 0.348: 0.368 with no blend, 0.400 with no trees."""
    table = pl.read_csv(data / "hpc_jobs.csv")
    tested = np.arange(len(table)) % 5 == 0
    result = steelyard.fit(table.filter(~tested), "class", test=table.filter(tested))
    assert result.metrics["log_loss"].value < 0.358


# Every row of these is tested, so a seed moves the error little. Its usual value is in the comment.
@pytest.mark.parametrize(
    ("name", "target", "task", "unused", "metric", "bound"),
    [
        ("titanic.csv", "Survived", "binary", ["PassengerId"], "log_loss", 0.42),  # 0.40
        ("penguins.csv", "species", "multiclass", [], "log_loss", 0.06),  # 0.035
        ("ames_housing.csv.gz", "Sale_Price", "regression", [], "mae", 13_400),  # 12,900
    ],
)
def test_fit_then_predict(data, tmp_path, name, target, task, unused, metric, bound):
    result = steelyard.fit(data / name, target, out=tmp_path)
    assert (result.task, result.guessing.beaten) == (task, True)
    assert result.metrics[metric].value < bound
    assert [column.name for column in result.columns if not column.used] == unused
    predicted = steelyard.predict(
        tmp_path / "model.steelyard", data / name, out=tmp_path / "p.xlsx"
    )
    assert predicted.findings == []
    assert len(steelyard.read(tmp_path / "p.xlsx")) == result.rows
