import numpy as np
import polars as pl
import pytest

import steelyard

RNG = np.random.default_rng(0)


def found(result, code):
    return [each for each in result.findings if each.code == code]


def test_a_repeated_subject(quick_recipe):
    who = np.arange(800) % 80
    x = RNG.normal(size=(80, 3))[who] + RNG.normal(0, 0.02, (800, 3))
    table = pl.DataFrame(x).with_columns(patient=who, y=RNG.integers(2, size=80)[who])
    [finding] = found(steelyard.fit(table, recipe=quick_recipe()), "repeated-subject")
    assert finding.columns == ("patient",)
    harmless = table.with_columns(column_0=RNG.normal(size=800)).with_columns(
        y=pl.col("column_0") + RNG.normal(size=800) > 0
    )
    assert not found(steelyard.fit(harmless, recipe=quick_recipe()), "repeated-subject")


def test_a_timeline(quick_recipe):
    table = pl.DataFrame(
        {"day": np.datetime64("2020-01-01") + np.arange(800), "x": RNG.normal(size=800)}
    )
    wandering = table.with_columns(y=np.sin(np.arange(800) / 70) * 5 + RNG.normal(size=800))
    assert found(steelyard.fit(wandering, recipe=quick_recipe("ridge")), "timeline")
    steady = table.with_columns(y=pl.col("x") + RNG.normal(size=800))
    assert not found(steelyard.fit(steady, recipe=quick_recipe("ridge")), "timeline")


def test_flipped_labels_head_the_suspects(quick_recipe):
    x, flipped = RNG.normal(size=(2000, 2)), RNG.random(2000) < 0.04
    table = pl.DataFrame(x).with_columns(y=(x.sum(axis=1) > 0) ^ flipped)
    suspects = steelyard.fit(table, recipe=quick_recipe()).suspects
    assert flipped[suspects["row"][:40] - 1].all()
    assert suspects["doubt"].is_sorted(descending=True)


def test_suspects_come_from_the_common_class_too(quick_recipe):
    x = RNG.normal(size=(3000, 2))
    truth = x.sum(axis=1) + RNG.normal(0, 0.7, 3000) > 2
    y = np.where(RNG.random(3000) < 0.12, RNG.permutation(truth), truth)
    suspects = steelyard.fit(pl.DataFrame(x).with_columns(y=y), recipe=quick_recipe()).suspects
    top = suspects["row"][:50] - 1
    assert 0.1 < np.mean(~y[top]) < 0.9
    assert np.mean(y[top] != truth[top]) > 10 * np.mean(y != truth)
    assert (suspects["suggested"].cast(pl.String) != suspects["y"].cast(pl.String)).all()


def test_a_weak_slice_and_only_that(quick_recipe):
    x, shop = RNG.normal(size=(2000, 2)), RNG.choice(list("abcdefgh"), 2000)
    y = x.sum(axis=1) + RNG.normal(size=2000) * np.where(shop == "c", 2, 0.3)
    result = steelyard.fit(
        pl.DataFrame(x).with_columns(shop=shop, y=y), recipe=quick_recipe("ridge")
    )
    assert [each.message.en[:19] for each in found(result, "weak-slice")] == ["Where 'shop' is 'c'"]
    assert found(result, "learning-flat")
    assert {each.code for each in result.checks if not each.passed} == {"weak-slice"}
    assert "No column gives the target away" in result.to_html()


@pytest.mark.slow
def test_more_labels_help_a_small_set_of_texts():
    assert found(steelyard.fit("sample:reviews", "label"), "more-labels-help")


def test_predict_names_the_columns_that_drifted(fitted, table_for):
    model, rows = fitted("binary").model, table_for("binary")
    assert steelyard.predict(model, rows[::3]).findings == []
    moved = rows.with_columns(pl.col("amount") * 2, city=pl.lit("北京"))
    named = {each.code: each.columns for each in steelyard.predict(model, moved).findings}
    assert named == {"extrapolated": ("amount",), "drift": ("amount", "city"), "mix-moved": ()}


def test_a_subject_with_one_label_is_named_though_its_column_is_left_out(quick_recipe):
    rng, who = np.random.default_rng(1), np.arange(600) % 60
    x = rng.normal(size=(60, 3))[who] + rng.normal(0, 0.2, (600, 3))
    table = pl.DataFrame(x).with_columns(
        patient=np.char.add("P", who.astype(str)), y=rng.integers(2, size=60)[who]
    )
    result = steelyard.fit(table, recipe=quick_recipe())
    assert "patient" not in result.model.inputs
    assert found(result, "repeated-subject")[0].columns == ("patient",)


def test_outcomes_that_are_partly_luck_are_no_suspects(quick_recipe):
    counts = []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=(500, 3))
        table = pl.DataFrame(x).with_columns(
            y=(1 + seed % 3) * x[:, 0] + rng.logistic(size=500) > 0
        )
        result = steelyard.fit(table, recipe=quick_recipe(), effort="quick")
        assert bool(found(result, "suspect-labels")) == bool(result.suspect_labels)
        counts.append(result.suspect_labels)
    assert np.count_nonzero(counts) <= 1


def test_of_skewed_sales_only_a_slipped_decimal_point_is_a_suspect(quick_recipe):
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 10, 600)
    sales = 100 * (x + 3) * rng.lognormal(0, 0.4, 600)
    table = pl.DataFrame({"x": x, "y": sales})
    assert steelyard.fit(table, recipe=quick_recipe("ridge")).suspects.is_empty()
    slipped = table.with_columns(y=sales * np.where(np.arange(600) == 41, 30, 1))
    assert steelyard.fit(slipped, recipe=quick_recipe("ridge")).suspects["row"].to_list() == [42]


def test_the_few_claims_among_zeros_are_no_suspects(quick_recipe):
    rng = np.random.default_rng(0)
    claims = (rng.random(1000) < 0.04) * rng.lognormal(6, 0.5, 1000)
    table = pl.DataFrame({"x": rng.normal(size=1000), "y": claims})
    assert steelyard.fit(table, recipe=quick_recipe("ridge")).suspects.is_empty()
