import json

import numpy as np
import polars as pl
import pytest
from msgspec import structs

import steelyard


def comments(shares, rows=400, checked=0.25, seed=0):
    """A week for each share of bad ones. The guess is wrong on a quarter of the good ones."""
    rng = np.random.default_rng(seed)
    week = np.arange(len(shares)).repeat(rows)
    is_bad = rng.random(len(week)) < np.array(shares)[week]
    says_bad = rng.random(len(week)) < np.where(is_bad, 0.95, 0.25)
    table = pl.DataFrame(
        {
            "day": np.datetime64("2026-03-02") + 7 * week + rng.integers(7, size=len(week)),
            "x": rng.normal(2 * is_bad),
            "true": np.where(is_bad, "bad", "good"),
            "guess": np.where(says_bad, "bad", "good"),
        }
    )
    return table.with_columns(
        label=pl.when(pl.Series(rng.random(len(week)) < checked)).then("true")
    )


def of(found, label, by=None):
    return next(share for share in found.shares if (share.label, share.by) == (label, by))


def codes(found):
    return [finding.code for finding in found.findings]


@pytest.fixture(scope="module")
def model():
    return steelyard.fit(comments([0.67], 800, seed=1)["x", "true"], "true", effort="quick").model


def test_a_model_corrects_its_own_count_and_predict_points_to_that(model):
    table = comments([0.2], 800)
    share = of(steelyard.shares(table, model=model), "bad")
    assert share.low < 0.2 < share.high < share.counted
    predicted = steelyard.predict(model, table)
    assert predicted.counts["bad"] == round(800 * share.counted)
    assert f"'bad' {predicted.counts['bad']}" in predicted.to_text()
    assert "mix-moved" in codes(predicted)
    assert "mix-moved" not in codes(steelyard.predict(model, comments([0.67], 800)))


def test_rows_unlike_any_mix_of_the_classes_are_told(model):
    table = comments([0.1, 0.9])
    assert codes(steelyard.shares(table, model=model, by="day", period="week")) == []
    unsure = table.with_columns(x=pl.col("x") / 10 + 0.6)
    assert "rows-changed" in codes(steelyard.shares(unsure, model=model))


@pytest.mark.parametrize("checked", [0.04, 0.25])
def test_only_the_true_change_is_more_than_luck(checked):
    table = comments([0.2, 0.2, 0.2, 0.6, 0.6], checked=checked)
    found = steelyard.shares(table, pred="guess", truth="label", by="day", period="week")
    clear = [change for change in found.changes if change.beyond_chance and change.label == "bad"]
    assert [(change.before, change.by) for change in clear] == [("2026-03-16", "2026-03-23")]
    assert clear[0].value == pytest.approx(0.4, abs=clear[0].high - clear[0].low)
    assert codes(found) == []


def test_a_shop_is_compared_with_all_the_others():
    table = pl.DataFrame({"shop": [*"abc"] * 400, "guess": [*"nynnynnnnyyn"] * 100})
    changes = steelyard.shares(table, pred="guess", by="shop").changes
    a, b, c = (change for change in changes if change.label == "y")
    assert {(change.before, change.beyond_chance) for change in (a, b, c)} == {(None, True)}
    assert b.value == pytest.approx(0.75 - 0.125)
    error = (0.75 * 0.25 / 400 + 0.25 * 0.75 / 400 / 4) ** 0.5
    assert b.high - b.value == pytest.approx(1.96 * error, rel=0.02)


def test_rows_checked_by_their_predictions_are_noticed_and_allowed_for():
    table = comments([0.1], 4000)
    nth = pl.int_range(pl.len()).over("guess")
    found = steelyard.shares(
        table.with_columns(label=pl.when(nth < 150).then("true")), pred="guess", truth="label"
    )
    assert codes(found) == ["not-a-random-sample"]
    assert of(found, "bad").low < 0.1 < of(found, "bad").high < 0.15


def test_rows_checked_in_one_week_do_not_stand_for_the_others():
    table = comments([0.1, 0.7], checked=0.5)
    table = table.with_columns(pl.when(pl.int_range(pl.len()) < 400).then("label"))
    found = steelyard.shares(table, pred="guess", truth="label", by="day", period="week")
    assert codes(found) == ["not-a-random-sample"]
    assert of(found, "bad").low < 0.4 < of(found, "bad").high


def test_predictions_alone_are_only_counted_and_say_so():
    found = steelyard.shares({"guess": ["a"] * 300 + ["b"] * 600 + [None] * 100}, pred="guess")
    assert [(share.value, share.method) for share in found.shares] == [
        (0.3, "counted"),
        (0.6, "counted"),
    ]
    assert codes(found) == ["unknown-answers", "shares-uncorrected"]


def test_checking_as_many_as_it_says_gives_the_margin():
    table = comments([0.3], 5000, checked=0.02)
    more = steelyard.shares(table, pred="guess", truth="label", margin=0.03).more_to_check
    is_new = pl.col("label").is_null().cum_sum() <= more
    table = table.with_columns(label=pl.when(is_new).then("true").otherwise("label"))
    share = of(steelyard.shares(table, pred="guess", truth="label"), "bad")
    assert (share.high - share.low) / 2 == pytest.approx(0.03, abs=0.006)


def test_each_tag_has_a_share_of_its_own():
    rng = np.random.default_rng(0)
    has = rng.random((900, 3)) < [0.2, 0.5, 0.7]
    said = has | (rng.random(has.shape) < 0.2)
    true, guess = (
        [",".join(np.array([*"abc"])[row]) or "(none)" for row in m] for m in (has, said)
    )
    table = pl.DataFrame({"guess": guess, "true": true, "shop": [*"xyz"] * 300})
    for checked in (60, 300):
        own = table.with_columns(pl.when(pl.Series(rng.permutation(900) < checked)).then("true"))
        found = steelyard.shares(own, pred="guess", truth="true", by="shop")
        for tag, share in zip("abc", has.mean(axis=0), strict=True):
            assert of(found, tag).low < share < of(found, tag).high
            assert of(found, tag, "y").high > of(found, tag, "y").low


def test_checked_rows_overrule_a_models_record_also_in_slices_that_have_few(model):
    table = comments([0.2] * 16, checked=0.05).with_columns(x=pl.col("x") + 0.6)
    for truth, holds in ((None, False), ("label", True)):
        found = steelyard.shares(table, model=model, truth=truth, by="day", period="week")
        held = [share.low < 0.2 < share.high for share in found.shares if share.label == "bad"]
        assert (np.mean(held) > 0.8) == holds


def test_checks_that_pass_over_a_kind_of_row_are_refused():
    table = comments([0.3], 2000)
    flagged = table.with_columns(pl.when(pl.col("guess") == "bad").then("label"))
    with pytest.raises(steelyard.InputError, match="predicted as 'good' was checked"):
        steelyard.shares(flagged, pred="guess", truth="label")
    tags = table.with_columns(pl.col("guess", "label").replace({"bad": "a,b", "good": None}))
    with pytest.raises(steelyard.InputError, match="Every checked row has a tag"):
        steelyard.shares(tags, pred="guess", truth="label", separator=",")


def test_a_rare_class_that_no_checked_row_has_keeps_its_share():
    guess = ["a"] * 500 + ["b"] * 490 + ["c"] * 10
    label = [name if at % 10 == 0 and name != "c" else None for at, name in enumerate(guess)]
    found = steelyard.shares({"guess": guess, "label": label}, pred="guess", truth="label")
    assert of(found, "c").value == pytest.approx(0.01)


def test_none_may_be_a_class_and_numbers_may_be_shops():
    cells = {"guess": ["none", "mild", "severe", "none"] * 30, "shop": [101, 102, 103] * 40}
    found = steelyard.shares(cells, pred="guess", by="shop")
    assert (of(found, "none").value, found.is_ordered) == (0.5, False)
    assert steelyard.shares(cells | {"week": cells["shop"]}, pred="guess", by="week").is_ordered


def test_a_models_own_training_rows_do_not_check_it(model):
    training = comments([0.67], 800, seed=1)
    both = pl.concat([training, comments([0.67], 1000)])
    found = steelyard.shares(both, model=model, truth="true")
    assert (found.checked, "checked-in-training" in codes(found)) == (1000, True)
    with pytest.raises(steelyard.InputError, match="trained on most of these rows"):
        steelyard.shares(training, model=model)


@pytest.mark.parametrize(
    ("cells", "order"),
    [
        (["W10", "W9", "W11"], ["W9", "W10", "W11"]),
        (["W1", "W52", "W51"], ["W51", "W52", "W1"]),
        (["第10周", "第2周", "第3周"], ["第2周", "第3周", "第10周"]),
        (["2026Q1", "2025Q4", "2025Q3"], ["2025Q3", "2025Q4", "2026Q1"]),
        (["上周", "本周", "下周"], ["上周", "本周", "下周"]),
    ],
)
def test_slices_come_in_their_order(cells, order):
    found = steelyard.shares({"by": cells * 10, "guess": [*"ab"] * 15}, pred="guess", by="by")
    assert [share.by for share in found.shares if share.label == "a"] == [None, *order]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Give `model` or `pred`"),
        ({"pred": "x"}, "amounts or probabilities"),
        ({"pred": "guess", "truth": "Guess"}, "cannot be both"),
        ({"pred": "guess", "truth": ""}, "No column"),
        ({"pred": "guess", "truth": "flag"}, "no label in common"),
        ({"pred": "guess", "period": "week"}, "needs `by`"),
        ({"pred": "guess", "by": "true", "period": "week"}, "column of dates"),
        ({"pred": "guess", "by": "x"}, "slices"),
        ({"pred": "guess", "margin": 5}, "between 0 and 1"),
    ],
)
def test_what_cannot_be_measured_is_refused(options, message):
    table = comments([0.3], 600).with_columns(flag=pl.col("label") == "bad")
    with pytest.raises(steelyard.InputError, match=message):
        steelyard.shares(table, **options)


def test_an_earlier_model_needs_checked_rows(model):
    earlier = structs.replace(model, out_of_fold=None)
    found = steelyard.shares(comments([0.2]), model=earlier)
    assert codes(found) == ["mistakes-unknown", "shares-uncorrected"]
    share = of(steelyard.shares(comments([0.2]), model=earlier, truth="label"), "bad")
    assert share.low < 0.2 < share.high < share.counted


@pytest.mark.slow
def test_the_command_writes_a_page_in_which_labels_stay_text(cli, csv_file, tmp_path):
    table = comments([0.2, 0.6]).with_columns(pl.col("guess", "label").str.replace("bad", "<b>=1"))
    options = ("--pred", "guess", "--truth", "label", "--by", "day", "--out", "out", "--json")
    done = cli("shares", csv_file(table.write_csv()), *options)
    assert {"label", "by", "value", "low", "high", "counted"} <= json.loads(done.stdout)["shares"][
        0
    ].keys()
    page = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert "<b>=1" not in page
    assert 'data-chart="share-1"' in page
