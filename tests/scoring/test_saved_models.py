import json
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import accuracy_score, roc_auc_score

import steelyard
from steelyard.model.seen import hashes_of

OLD = Path(__file__).parent.parent / "fixtures" / "format-1"


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, 900)) / 3
    is_yes, city = a + b + rng.normal(0, 0.2, 900) > 0, rng.choice(["Xi'an", "北京"], 900)
    ids = [f"K{at:05}" for at in rng.permutation(900)]
    return pl.DataFrame(
        {"id": ids, "a": a, "b": b, "city": city, "y": np.where(is_yes, "yes", "no")}
    )


def codes(result):
    return [each.code for each in result.findings if each.severity == "warning"]


def test_rows_that_either_model_trained_on_are_left_out(cli, table, quick_recipe, tmp_path):
    old = steelyard.fit(table[:300], "y", drop="b", recipe=quick_recipe(), out=tmp_path / "old")
    new = steelyard.fit(table[200:500], "y", recipe=quick_recipe(), out=tmp_path / "new")
    # As a spreadsheet would save it: in another order, with fewer digits, and with a label mended.
    saved = table.with_columns(
        pl.col("a", "b").round_sig_figs(15), pl.col("city").str.to_uppercase()
    )
    saved[0, "y"] = "no" if table["y"][0] == "yes" else "yes"
    saved[::-1, ::-1].write_csv(tmp_path / "all.csv")
    done = cli(
        "compare",
        "all.csv",
        "--model",
        "old/model.steelyard",
        "--model",
        "new/model.steelyard",
        "--json",
    )
    found, fresh = json.loads(done.stdout), table[500:]
    assert (found["trained_on"], found["scored_rows"], found["best"]) == (500, 400, "new")
    for each, fit in zip(found["models"], (old, new), strict=True):
        expected = roc_auc_score(fresh["y"] == "yes", fit.model.predict(fresh)["proba_yes"])
        assert each["metrics"]["roc_auc"]["value"] == pytest.approx(expected)
    result = steelyard.compare(table, model={"A": old.model, "B": new.model}, metric="accuracy")
    expected = accuracy_score(fresh["y"], new.model.predict(fresh)["prediction"])
    assert result.models[1].metrics["accuracy"].value == pytest.approx(expected)
    assert "leaving out 500" in result.to_text()
    assert "Left out 500 rows" in result.to_html()
    with zipfile.ZipFile(tmp_path / "old" / "model.steelyard") as file:
        assert table["id"][0] not in file.read("manifest.json").decode()
    with pytest.raises(steelyard.InputError, match="every labelled row"):
        steelyard.compare(table[:500], model=[old.model, new.model])


def test_a_model_that_was_not_refitted_never_saw_its_test_rows(table, quick_recipe):
    fits = [
        steelyard.fit(table, "y", drop=d, recipe=quick_recipe(), refit=False) for d in ("b", None)
    ]
    assert steelyard.compare(table, model=[each.model for each in fits]).scored_rows == 180


@pytest.mark.parametrize("has_ids", [True, False])
def test_rows_that_are_alike_by_chance_are_not_left_out(table, quick_recipe, has_ids):
    coarse = table.with_columns((pl.col("a", "b") * 3).round()).drop([] if has_ids else "id")
    models = [
        steelyard.fit(coarse[:400], "y", drop=d, recipe=quick_recipe()).model for d in ("b", None)
    ]
    for rows, trained_on in ((coarse, 400), (coarse[600:], 0)):
        result = steelyard.compare(rows, model=models)
        assert result.trained_on == trained_on
        assert ("training-rows-unknown" in codes(result)) != has_ids


@pytest.mark.parametrize("has_ids", [False, True])
def test_coarse_rows_are_known_by_their_order_and_not_by_renumbered_ids(
    table, quick_recipe, has_ids
):
    coarse = table.with_columns((pl.col("a", "b") * 3).round()).drop([] if has_ids else "id")
    models = [steelyard.fit(coarse[:n], "y", recipe=quick_recipe()).model for n in (100, 200)]
    for rows, trained_on in ((coarse.reverse(), 200), (coarse[200:], 0), (coarse[150:], 50)):
        rows = rows.with_columns(id=table["id"][: len(rows)]) if has_ids else rows
        result = steelyard.compare(rows, model=models)
        assert result.trained_on == trained_on
        assert "training-rows-unknown" in codes(result)


def test_fractions_are_known_after_a_spreadsheet_or_single_precision():
    values = np.random.default_rng(0).normal(size=20_000)
    forms = [values, [float(f"{each:.15g}") for each in values], values.astype(np.float32)]
    forms.append([float(str(each)) for each in forms[-1]])
    first, *others = (hashes_of([pl.Series(each)]) for each in forms)
    assert all((each == first).all() for each in others)


def test_a_class_that_one_model_lacks_counts_against_it(table, quick_recipe):
    three = table.with_columns(y=pl.when(pl.col("a") > 0.3).then(pl.lit("very")).otherwise("y"))
    models = [
        steelyard.fit(each[:400], "y", recipe=quick_recipe()).model for each in (table, three)
    ]
    result = steelyard.compare(three, model=models)
    assert (result.metric, result.best, result.classes) == (
        "accuracy",
        "model 2",
        ["no", "very", "yes"],
    )


def test_what_cannot_be_compared_is_refused(table, quick_recipe):
    classes = steelyard.fit(table, "y", recipe=quick_recipe()).model
    amounts = steelyard.fit(table, "a", recipe=quick_recipe("ridge")).model
    for options, problem in (
        ({"model": [classes]}, "2 to 30 models"),
        ({"model": [classes, amounts]}, "classes, tags or amounts"),
        ({"model": [classes, classes], "pred": "y"}, "cannot be used together"),
        ({"pred": ["a", "b"]}, "Name the right answers"),
    ):
        with pytest.raises(steelyard.InputError, match=problem):
            steelyard.compare(table, **options)


def test_a_model_of_the_first_release_cannot_tell_its_rows():
    model = steelyard.load(OLD / "logistic.steelyard")
    rows = pl.read_csv(OLD / "rows.csv", infer_schema=False)
    rows = rows.with_columns(model.predict(rows)["prediction"].reverse().alias(model.target))
    result = steelyard.compare(rows, model=[model, model], metric="accuracy")
    assert "training-rows-unknown" in codes(result)
