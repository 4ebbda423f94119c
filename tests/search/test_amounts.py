import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler

import steelyard


def homes(rows, seed=0):
    rng = np.random.default_rng(seed)
    area, luxury = rng.lognormal(4.5, 0.6, rows), rng.random(rows) < 0.2
    price = 300 * area**1.4 * np.where(luxury, 3, 1) * rng.lognormal(0, 0.2, rows)
    return pl.DataFrame({"area": area, "luxury": luxury, "y": price})


def line(rows, low, high, slope=2, seed=0):
    rng = np.random.default_rng(seed)
    x, wave = rng.uniform(low, high, rows), rng.normal(size=rows)
    y = slope * x + 3 * np.sin(2 * wave) + rng.normal(size=rows) - 5
    return pl.DataFrame({"x": x, "wave": wave, "y": y})


def on_logs(csv_file):
    text = 'format = 3\n[[candidates]]\nlearner = "ridge"\ngrid.link = "log"\n'
    return csv_file(text, "r.toml")


def test_the_log_link_is_ridge_on_logarithms_with_the_mean_restored(csv_file):
    table = homes(200).select(pl.col("area").log(), "y")
    model = steelyard.fit(table, "y", recipe=on_logs(csv_file)).model
    x, y = StandardScaler().fit_transform(table.drop("y").to_numpy()), table["y"].to_numpy()
    typical = np.exp(Ridge().fit(x, np.log(y)).predict(x)).clip(max=y.max())
    expected = (typical * y.sum() / typical.sum()).clip(y.min())
    assert model.predict(table)["prediction"].to_list() == pytest.approx(expected, rel=1e-3)
    assert model.predict({"area": [1e6]})["prediction"][0] < 2 * y.max()


def test_the_log_link_survives_a_zero_and_refuses_classes(csv_file):
    table = homes(200).with_columns(y=pl.col("y") * (pl.int_range(200) > 0))
    assert steelyard.fit(table, "y", recipe=on_logs(csv_file)).guessing is not None
    additive = csv_file(on_logs(csv_file).read_text().replace("ridge", "additive"), "a.toml")
    with pytest.raises(steelyard.InputError, match="needs positive amounts"):
        steelyard.fit(table, "luxury", recipe=additive)


@pytest.mark.slow
def test_ordinary_homes_get_ordinary_prices(tmp_path):
    known, fresh = homes(400), homes(2000, 1)
    result = steelyard.fit(known, "y", out=tmp_path)
    answers = steelyard.load(tmp_path / "model.steelyard").predict(fresh, coverage=0.9)
    assert answers["prediction"].equals(result.model.predict(fresh)["prediction"])
    assert answers["low"].min() >= known["y"].min()
    assert (answers["prediction"] / fresh["y"]).is_between(0.5, 2).mean() > 0.97
    assert any(each.settings.get("link") == "log" and each.share for each in result.candidates)


@pytest.mark.slow
@pytest.mark.parametrize(("slope", "low", "high"), [(2, 20, 30), (-3, 15, 39), (2, -20, -10)])
def test_a_plain_trend_is_followed_and_the_ranges_widen(slope, low, high):
    model, fresh = steelyard.fit(line(400, 0, 10, slope), "y").model, line(300, low, high, slope, 1)
    result = steelyard.predict(model, fresh, coverage=0.9)
    far, near = result.predictions, model.predict(line(300, 0, 10, slope, 2), coverage=0.9)
    assert np.polyfit(far["x"], far["prediction"], 1)[0] == pytest.approx(slope, rel=0.25)
    assert far["y"].is_between(far["low"], far["high"]).mean() > 0.8
    assert np.corrcoef((far["x"] - 5).abs(), far["high"] - far["low"])[0, 1] > 0.8
    assert 0.83 < near["y"].is_between(near["low"], near["high"]).mean() < 0.97
    said = {each.code: each.columns for each in result.findings}
    assert said["extrapolated" if low > 0 else "out-of-range"] == ("x",)
    assert not steelyard.predict(model, line(20, 0, 10, slope, 3).with_columns(wave=0.0)).findings

    explained = steelyard.explain(model, fresh.head(3)).predictions
    assert np.sign(explained["effect_x"]).to_list() == [np.sign(slope * low)] * 3


@pytest.mark.slow
def test_a_curve_that_levels_off_is_not_carried_on():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, 500)
    model = steelyard.fit({"x": x, "y": 10 * np.tanh(x / 2) + rng.normal(0, 0.3, 500)}, "y").model
    assert model.predict({"x": [30.0]})["prediction"][0] == pytest.approx(10, abs=1)


def test_a_recipe_s_own_forest_stays_a_forest(csv_file):
    recipe = csv_file('format = 3\n[[candidates]]\nlearner = "forest"\ngrid.trees = 20', "r.toml")
    model = steelyard.fit(line(200, 0, 10), "y", recipe=recipe).model
    answers = model.predict({"x": [11.0, 30.0], "wave": [0.0, 0.0]}, coverage=0.9)
    assert answers["prediction"][0] == answers["prediction"][1]
    assert answers["high"][1] - answers["low"][1] > 3 * (answers["high"][0] - answers["low"][0])


def test_dear_homes_are_no_weak_slice_for_being_dear(csv_file):
    table = homes(1000).with_columns(pl.col("area").log())
    result = steelyard.fit(table, "y", recipe=on_logs(csv_file))
    assert {each.code: each.passed for each in result.checks}["weak-slice"]


def test_held_out_rows_set_no_bound_of_the_ranges(csv_file):
    """Ten rows on the top of a scale make it a bound, but not if they are test rows."""
    table = line(200, 0, 10).with_row_index()
    text = 'format = 3\nsplit.stratify = false\n[[candidates]]\nlearner = "ridge"'
    recipe = csv_file(text, "r.toml")
    parts = steelyard.split(table.drop("index"), "y", recipe=recipe).table["split"]
    is_top = pl.col("index").is_in((parts == "test").arg_true()[:10].to_list())
    table = table.with_columns(y=pl.when(is_top).then(21.5).otherwise("y")).drop("index")
    result = steelyard.fit(table, "y", recipe=recipe, test_share=0.2)
    assert (result.test_predictions["y"] == 21.5).sum() == 10
    assert result.model.ranges.most is None
