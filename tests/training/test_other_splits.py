"""Every split that matters has its score, and a wrong guess does not cost the model."""

import numpy as np
import polars as pl
import pytest

import steelyard

pytestmark = pytest.mark.slow


def purchases(name, seed=0):
    """Sixty buyers with tastes of their own. Each has 12 known purchases, and 6 to come."""
    rng, who = np.random.default_rng(seed), np.repeat(np.arange(60), 18)
    price = rng.normal(size=len(who)).round(2)
    y = rng.normal(0, 2, 60)[who] - price + rng.normal(size=len(who))
    table = pl.DataFrame({name: [f"H{n:03}" for n in who], "price": price, "y": y})
    is_known = np.arange(len(who)) % 18 < 12
    return table.filter(is_known), table.filter(~is_known)


def rmse(model, rows, without=()):
    predicted = model.predict(rows.drop("y", *without))["prediction"]
    return float(np.sqrt(((predicted - rows["y"]) ** 2).mean()))


def test_a_model_for_new_subjects_still_knows_those_that_it_has_seen(tmp_path):
    known, later = purchases("household")
    result = steelyard.fit(known, "y", effort="quick", out=tmp_path)
    model = steelyard.load(tmp_path / "model.steelyard")
    [seen] = result.other_splits
    assert (result.split.group, seen.scheme, seen.by) == ("household", "random", None)
    assert seen.metrics == result.random_split.metrics
    assert seen.metrics["rmse"].low < rmse(model, later) < seen.metrics["rmse"].high

    at_random = steelyard.fit(known, "y", effort="quick", split="random").model
    assert rmse(model, later) < 1.03 * rmse(at_random, later)
    # New subjects get no shift, and their column may be left out.
    renamed = later.with_columns(household=pl.col("household") + "x")
    assert rmse(model, renamed) == rmse(model, later, ["household"]) > 1.5 * rmse(model, later)
    assert list(model.inputs) == ["price"]


def test_a_category_that_recurs_has_the_score_for_new_values_beside_the_headline(quick_recipe):
    known, _ = purchases("store")
    result = steelyard.fit(known, "y", recipe=quick_recipe("ridge"))
    [new] = result.other_splits
    assert (result.split.group, result.random_split) == (None, None)
    assert (new.scheme, new.by) == ("group", "store")
    assert "--group 'store'" in result.to_text()

    asked = steelyard.fit(known, "y", recipe=quick_recipe("ridge"), group="store", test_share=0.2)
    assert new.metrics["rmse"].value == pytest.approx(asked.metrics["rmse"].value, rel=0.1)
    assert result.to_dict()["other_splits"][0].keys() >= {"scheme", "by", "metrics"}


def test_a_test_in_blocks_leaves_the_model_as_good_as_a_random_one_does():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1200, 3)).round(3)
    table = pl.DataFrame(x).with_columns(
        y=x[:, 0] * x[:, 1] + x[:, 2] + np.repeat(rng.normal(0, 2, 40), 30)
    )
    is_known = rng.random(1200) < 0.7
    blocks, random = (
        steelyard.fit(table.filter(is_known), "y", split=each) for each in ("auto", "random")
    )
    assert (blocks.split.blocks, blocks.split.time, blocks.split.group) == (True, None, None)
    fresh = table.filter(~is_known)
    assert rmse(blocks.model, fresh) < 1.03 * rmse(random.model, fresh)
    assert "later" not in blocks.to_text()


def test_the_score_for_seen_subjects_holds_where_the_user_names_the_group(quick_recipe):
    known, later = purchases("household")
    named, random = (
        steelyard.fit(known, "y", recipe=quick_recipe("ridge"), **each)
        for each in ({"group": "household"}, {"split": "random"})
    )
    [seen] = named.other_splits
    assert seen.metrics["rmse"].value == pytest.approx(random.metrics["rmse"].value, rel=0.1)
    assert rmse(named.model, later) == rmse(named.model, later, ["household"])


def test_predict_counts_the_rows_of_known_subjects(quick_recipe):
    known, later = purchases("household")
    model = steelyard.fit(known, "y", recipe=quick_recipe("ridge")).model
    new = later.with_columns(household=pl.col("household") + "x")
    [note] = steelyard.predict(model, pl.concat([later[:7], new])).findings
    assert (note.code, note.message.en[:10]) == ("known-subjects", "In 7 rows,")
    assert steelyard.predict(model, new).findings == []
