"""Values far outside the training range."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

import steelyard
from steelyard.model.limits import Limits
from steelyard.prediction import predict

RNG = np.random.default_rng(0)
OLD = Path(__file__).parent.parent / "fixtures" / "format-1"


def flats(rows):
    area = RNG.lognormal(4.3, 0.35, rows).round(1)
    return pl.DataFrame({"area": area, "y": area * 3 + RNG.normal(0, 9, rows)})


def far(result):
    return [each for each in result.findings if each.code == "out-of-range"]


@pytest.fixture(scope="module")
def trained(quick_recipe):
    table = flats(300)
    return table, steelyard.fit(table, recipe=quick_recipe("ridge")).model


@pytest.mark.parametrize("area", [6170, 0.617, -617])
def test_one_row_is_reported_with_the_training_range(trained, area):
    table, model = trained
    [finding] = predict.predict_rows(model, [{"area": area}], "en")["findings"]
    assert (finding["code"], finding["severity"]) == ("out-of-range", "warning")
    assert f"1 value far outside the training range, such as {area} (row 1)" in finding["message"]
    assert f"from {table['area'].min():g} to {table['area'].max():g}" in finding["message"]


def test_batches_add_up(trained, tmp_path, monkeypatch):
    table, path = flats(500), tmp_path / "flats.csv"
    table.with_columns(table["area"].scatter([130, 131, 480], 6170)).write_csv(path)
    whole = far(steelyard.predict(trained[1], path))
    monkeypatch.setattr(predict, "_BATCH_ROWS", 100)
    assert far(steelyard.predict(trained[1], path)) == whole
    assert "3 values far outside the training range, such as 6170 (row 132)" in whole[0].message.en


def test_a_test_file_is_checked_however_short(trained, quick_recipe):
    test = flats(12)
    test = test.with_columns(test["area"].scatter(7, 6170), test["y"].scatter(0, None))
    [finding] = far(steelyard.fit(trained[0], recipe=quick_recipe("ridge"), test=test))
    assert "6170 (row 8)" in finding.message.en


@pytest.mark.parametrize(
    "draw",
    [
        lambda rows: RNG.normal(3, 1, rows),
        lambda rows: RNG.exponential(5, rows),
        lambda rows: RNG.lognormal(5, 1.5, rows),
        lambda rows: -RNG.lognormal(5, 1, rows),
        lambda rows: RNG.poisson(8, rows).astype(float),
        lambda rows: RNG.lognormal(6, 1, rows) * (RNG.random(rows) < 0.1),
    ],
)
def test_fresh_rows_are_within_the_limits(draw):
    assert Limits.learn(draw(1000)).exclude(draw(20_000)).sum() <= 1


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        (np.arange(1.0, 500), 5000),
        (np.resize([2023.0, 2024], 100), 2040),
        (1.7e9 + np.random.default_rng(0).random(100) * 86_400, 2e9),
    ],
)
def test_counters_and_years_may_go_on(earlier, later):
    assert not Limits.learn(earlier).exclude(np.array([later])).any()


@pytest.mark.parametrize("values", [[0.0], [5.0, 5.0], [-1e308, 1e308], [5e-324, 1.0, 1e308]])
def test_limits_are_finite_and_hold_their_own_rows(values):
    limits = Limits.learn(np.array(values))
    assert np.isfinite([limits.floor, limits.ceiling, limits.smallest]).all()
    assert not limits.exclude(np.array(values)).any()


def test_a_model_of_format_1_is_judged_by_its_deciles():
    rows, model = pl.read_csv(OLD / "rows.csv"), OLD / "ridge.steelyard"
    assert not far(steelyard.predict(model, rows))
    [finding] = far(steelyard.predict(model, rows.head(1).with_columns(amount=10_380)))
    assert "Four in five training rows run from 64.22 to 139.86" in finding.message.en
