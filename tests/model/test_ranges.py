from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import steelyard
from steelyard.model.ranges import Ranges

OLD = Path(__file__).parent.parent / "fixtures" / "format-1"


def flats(rows, seed, by_column=False):
    rng = np.random.default_rng(seed)
    area, is_old = rng.lognormal(4, 0.6, rows).round(1), rng.random(rows) < 0.5
    noise = np.where(is_old, 100, 10) if by_column else 0.8 * area
    price = (3 * area + 1000 * by_column + rng.normal(0, noise)).clip(1)
    return pl.DataFrame({"area": area, "age": np.where(is_old, "old", "new"), "y": price})


def held(found):
    return ((found["low"] <= found["y"]) & (found["y"] <= found["high"])).to_numpy()


@pytest.fixture(scope="module")
def by_price(quick_recipe):
    return steelyard.fit(flats(2500, 0), "y", recipe=quick_recipe("ridge"))


@pytest.mark.parametrize("coverage", [0.5, 0.9, 0.97])
def test_ranges_hold_as_often_as_is_asked(by_price, coverage):
    found = by_price.model.predict(flats(20_000, 1), coverage=coverage)
    assert held(found).mean() == pytest.approx(coverage, abs=0.025)
    assert found.select(
        (pl.col("prediction").is_between("low", "high") & (pl.col("low") >= 0)).all()
    ).item()


def test_ranges_are_wider_for_dear_flats_and_hold_there_too(by_price):
    found = by_price.model.predict(flats(9000, 1), coverage=0.9).sort("prediction")
    cheap, dear = found[:3000], found[-3000:]
    assert (dear["high"] - dear["low"]).mean() > 2.5 * (cheap["high"] - cheap["low"]).mean()
    assert [held(cheap).mean(), held(dear).mean()] == pytest.approx([0.9, 0.9], abs=0.035)


def test_ranges_follow_a_column_that_only_adds_noise(quick_recipe, tmp_path):
    steelyard.fit(flats(2500, 0, True), "y", recipe=quick_recipe("ridge")).save(tmp_path)
    found = steelyard.load(tmp_path / "model.steelyard").predict(flats(8000, 1, True), coverage=0.9)
    new, old = (found.filter(age=each) for each in ("new", "old"))
    assert (old["high"] - old["low"]).mean() > 4 * (new["high"] - new["low"]).mean()
    assert min(held(new).mean(), held(old).mean()) > 0.85


def test_the_report_gives_the_coverage_and_width_on_the_test_rows(quick_recipe):
    result = steelyard.fit(flats(600, 0), "y", recipe=quick_recipe("ridge"), refit=False)
    found = result.model.predict(result.test_predictions.drop("prediction"), coverage=0.9)
    [reported] = [each for each in result.ranges if each.coverage == 0.9]
    assert reported.held.value == held(found).mean()
    assert reported.mean_size == pytest.approx((found["high"] - found["low"]).mean())
    assert f"{reported.held.value:.1%}" in result.to_text()
    assert 'id="range-table"' in result.to_html()


def graded(rows, seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=rows)
    return pl.DataFrame(
        {"x": x, "y": np.array([*"abcd"])[np.digitize(x + rng.normal(0, 0.25, rows), [-1, 0, 1])]}
    )


def test_possible_classes_and_accepted_answers_keep_their_promises(quick_recipe):
    result = steelyard.fit(graded(3000, 0), "y", recipe=quick_recipe())
    found = result.model.predict(graded(20_000, 1), coverage=0.95)
    possible = found["possible"].str.split(" | ")
    assert possible.list.contains(found["y"]).mean() == pytest.approx(0.95, abs=0.015)
    assert possible.list.contains(found["prediction"]).all()
    assert possible.list.len().mean() < 1.7
    [promised] = [each for each in result.acceptance if each.accuracy == 0.95]
    accepted = found.filter(pl.max_horizontal(pl.col("^proba_.*$")) >= promised.least)
    assert 0.945 < (accepted["y"] == accepted["prediction"]).mean() < 0.975
    assert len(accepted) / len(found) == pytest.approx(promised.share, abs=0.06)
    assert "accepted unchecked" in result.to_html()


@given(st.integers(1, 300), st.integers(1, 99))
def test_the_quantile_is_the_least_that_keeps_the_promise(rows, percent):
    """A new miss is equally likely to have each rank among the rows and itself."""
    ranges = Ranges(np.arange(1.0, rows + 1))
    enough = [rank for rank in range(1, rows + 1) if 100 * rank >= percent * (rows + 1)]
    if enough:
        assert ranges.miss_at(percent / 100) == enough[0]
    else:
        with pytest.raises(steelyard.InputError, match="too few") as refusal:
            ranges.miss_at(percent / 100)
        assert ranges.reaches(float(refusal.value.advice[0].value))


@pytest.mark.parametrize("coverage", [0, 1, 90, float("nan"), "0.9"])
def test_a_coverage_is_a_share(by_price, coverage):
    with pytest.raises(steelyard.InputError, match="between 0 and 1"):
        by_price.model.predict(flats(2, 0), coverage=coverage)


def test_a_model_of_the_first_release_says_what_to_do():
    with pytest.raises(steelyard.InputError, match="Fit it again"):
        steelyard.predict(OLD / "logistic.steelyard", OLD / "rows.csv", coverage=0.9)


@pytest.mark.slow
def test_nested_folds_each_use_their_own_ranges(csv_file):
    recipe = csv_file(
        'format = 2\n[split]\nouter_folds = 3\n[[candidates]]\nlearner = "ridge"', "r.toml"
    )
    result = steelyard.fit(flats(900, 0), "y", recipe=recipe)
    assert [each.held.value for each in result.ranges] == pytest.approx([0.8, 0.9, 0.95], abs=0.04)
