"""Codes for missing values, through every command."""

import json
import tomllib

import numpy as np
import polars as pl
import pytest

import steelyard
from steelyard.prediction.predict import predict_rows
from steelyard.scoring import long_file
from steelyard.server import bodies

RNG = np.random.default_rng(0)


def readings(rows=200, down=0.2):
    """A sensor's table, in which the first rows have -200 for a reading and for the target."""
    heat, flow = RNG.normal(20, 5, rows).round(1), RNG.normal(900, 100, rows).round()
    table = pl.DataFrame({"heat": heat, "flow": flow, "y": (heat + RNG.normal(size=rows)).round(1)})
    at = pl.int_range(rows) / rows
    return table.with_columns(
        flow=pl.when(at < 2 * down).then(-200).otherwise("flow"),
        y=pl.when(at < down).then(-200).otherwise("y"),
    )


def about_codes(result):
    return [each for each in result.findings if each.code == "missing-codes"]


@pytest.fixture(scope="module")
def run(tmp_path_factory, quick_recipe):
    folder = tmp_path_factory.mktemp("run")
    return steelyard.fit(readings(), recipe=quick_recipe("ridge"), out=folder), folder


def test_a_fit_leaves_codes_out_and_says_so_once(run):
    result, _ = run
    [finding] = about_codes(result)
    assert (finding.columns, finding.severity) == (("y", "flow"), "warning")
    assert "-200 to mean a missing value, in 120 cells" in finding.message.en
    assert result.summary.target.missing == 40
    assert result.metrics["rmse"].value < 1.5


def test_one_row_is_read_as_the_training_rows_were(run):
    model = steelyard.load(run[1] / "model.steelyard")
    blank, coded, spelled = (
        predict_rows(model, [{"heat": 20, "flow": flow}], "en") for flow in (None, -200, "-200.0")
    )
    assert blank["predictions"] == coded["predictions"] == spelled["predictions"]
    assert [each["code"] for each in coded["findings"]] == ["missing-codes"]
    as_written = predict_rows(model, [{"heat": 20, "flow": -200}], "en", missing="none")
    assert [each["code"] for each in as_written["findings"]] == ["out-of-range"]


def test_a_rerun_keeps_codes_that_are_too_few_to_find(run):
    path, table = run[1] / "recipe.toml", readings(down=0.002)
    recipe = tomllib.loads(path.read_text("utf-8"))
    assert (recipe["format"], recipe["target_missing"]) == (3, [-200])
    assert [each.get("missing") for each in recipe["columns"]] == [None, [-200]]
    assert not about_codes(steelyard.inspect(table, "y"))
    assert "in 2 cells" in about_codes(steelyard.fit(table, recipe=path))[0].message.en
    plain = steelyard.fit(table, recipe=path, missing="none")
    assert plain.summary.target.missing == 0
    assert [each.missing for each in plain.model.columns] == [None, None]


@pytest.mark.parametrize(("training", "test"), [(0.2, 0.01), (0, 0.2)])
def test_a_test_files_codes_are_not_scored(quick_recipe, training, test):
    result = steelyard.fit(
        readings(down=training), recipe=quick_recipe("ridge"), test=readings(40, test)
    )
    assert result.metrics["rmse"].value < 2


def test_inspect_and_read_see_what_fit_sees():
    table = readings()
    assert steelyard.read(table).null_count().row(0) == (0, 80, 40)
    assert steelyard.read(table, missing="none").equals(table)
    assert [each.missing for each in steelyard.inspect(table).columns] == [0, 80, 40]


def test_ratings_with_a_code_have_five_classes():
    table = pl.DataFrame({"x": RNG.random(60), "y": [1, 2, 3, 4, 5, 99] * 10})
    assert steelyard.inspect(table, "y").classes == list("12345")


def test_an_input_shows_the_targets_code():
    table = readings().with_columns(
        y=pl.Series([-200.0, *RNG.normal(900, 300, 199).round().clip(0)])
    )
    assert steelyard.inspect(table, "y").target.missing == 1


def test_the_users_codes_replace_the_detected_ones(cli, csv_file):
    rows = [f"{20 + n % 30}岁,{-200 if n % 4 else n},{'甲乙'[n % 2]}" for n in range(40)]
    path = csv_file("\n".join(["age,x,y", *rows, *["拒答,-9.5,拒答"] * 50]))
    done = cli("inspect", path, "--target", "y", "--missing", "-9.5", "--missing", "拒答", "--json")
    found = json.loads(done.stdout)
    assert [(each["kind"], each["missing"]) for each in found["columns"]] == [("number", 50)] * 2
    assert found["classes"] == ["乙", "甲"]
    assert "cannot be given" in cli("inspect", path, "--missing=none", "--missing=-1").stderr


def test_the_users_codes_go_into_the_model(quick_recipe):
    table = readings().with_columns(site=pl.Series(["a", "b", "未知", "c"] * 50))
    model = steelyard.fit(table, recipe=quick_recipe("ridge"), missing=[-200, "未知"]).model
    rows = [{"heat": 20, "flow": "未知", "site": "未知"}, {"heat": 20, "flow": None, "site": None}]
    first, second = predict_rows(model, rows, "en")["predictions"]
    assert first == second


@pytest.mark.parametrize("given", [-200, "none", [-9.5, "未知"]])
def test_http_takes_one_code_or_several(given):
    assert bodies.PredictRows(rows=[{}], missing=given).options() == {"missing": given}


def test_score_leaves_out_a_coded_truth_and_never_a_prediction():
    table = readings().with_columns(guess=pl.col("heat").shift(-20, fill_value=-200))
    kept = table.filter(pl.col("y") != -200)
    result = steelyard.score(table, truth="y", pred="guess")
    assert result.metrics["mae"].value == pytest.approx((kept["y"] - kept["guess"]).abs().mean())
    assert [each.columns for each in about_codes(result)] == [("y",)]
    assert steelyard.score(table, truth="y", pred="guess", missing=-200).scored_rows == 160
    assert steelyard.score(table, truth="y", pred="guess", missing="none").scored_rows == 200
    assert steelyard.compare(table, truth="y", pred=["guess", "heat"]).scored_rows == 160


def test_a_code_that_the_model_answers_with_is_a_class():
    table = pl.DataFrame({"y": [1, 2, 3, 4, 9] * 10, "guess": [1, 2, 3, 9, 9] * 10})
    result = steelyard.score(table, truth="y", pred="guess")
    assert result.metrics["accuracy"].value == pytest.approx(0.8)
    assert "code-as-class" in [each.code for each in result.findings]


@pytest.mark.parametrize("is_amount", [True, False])
def test_a_long_file_is_scored_as_a_short_one(tmp_path, monkeypatch, is_amount):
    truth = RNG.normal(3, 1, 900) if is_amount else RNG.integers(1, 6, 900)
    guess = RNG.permutation(truth)
    truth[[500, 700, 899]] = 99  # no batch has enough of them
    pl.DataFrame({"y": truth, "guess": guess}).write_csv(path := tmp_path / "scores.csv")
    short = steelyard.score(path, truth="y", pred="guess")
    monkeypatch.setattr(long_file, "MOST_ROWS_HELD", 200)
    monkeypatch.setattr(long_file, "_BATCH_ROWS", 150)
    long = steelyard.score(path, truth="y", pred="guess")
    assert short.scored_rows == long.scored_rows == 897
    assert long.metrics[long.metric].value == pytest.approx(short.metrics[short.metric].value)
    assert about_codes(long) == about_codes(short) != []


def test_agree_takes_a_code_for_no_rating():
    table = pl.DataFrame({name: [*RNG.integers(1, 6, 38), 99, 99] for name in "abc"})
    blank = steelyard.agree(table.head(38)).metrics["krippendorff_alpha"].value
    result = steelyard.agree(table)
    assert result.metrics["krippendorff_alpha"].value == pytest.approx(blank)
    assert about_codes(result)
    assert "99" in steelyard.agree(table, order=[*"12345", "99"]).classes
