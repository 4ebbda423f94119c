"""The verdict says what matters, and agrees with itself."""

import numpy as np
import polars as pl
import pytest
from msgspec import structs
from pytest import approx  # noqa: PT013

import steelyard
from steelyard.core.display import figure
from steelyard.report import doubts, method, verdict


def scored(truth, prediction, **options):
    return steelyard.score(
        pl.DataFrame({"truth": truth, "prediction": prediction}), "truth", **options
    )


def assert_consistent(result):
    guess, own = result.guessing, result.metrics[result.metric]
    words, tone = verdict.headline(result)
    said = verdict.how_good(result) + verdict.how_sure(result) + verdict.against_guessing(result)
    assert "nan" not in said.en + said.zh
    warned = [each for each in result.findings if each.code == "no-better-than-guessing"]
    if guess is None:
        assert (words.en, warned) == ("These rows cannot tell", [])
        return
    assert guess.lead.low <= guess.lead.value <= guess.lead.high
    assert abs(guess.lead.value) == approx(abs(own.value - guess.value))
    assert words.en.startswith(("Better", "Far better")) == guess.beaten == (not warned)
    assert ("not a clear difference" in said.en) == (guess.lead.low <= 0 <= guess.lead.high)
    if own.low <= guess.value <= own.high:
        is_explained = result.scored_rows >= 20 and "on the same rows" in said.en
        assert is_explained or "not a clear difference" in said.en
    if warned:
        assert words.en.lower() in warned[0].message.en
    if tone == "good":
        assert not [each for each in result.findings if each.severity == "warning"]
    if guess.beaten and "of the time" in said.en and "accuracy" in guess.scores:
        assert result.metrics["accuracy"].value > guess.scores["accuracy"]


@pytest.mark.parametrize("seed", range(120))
def test_the_verdict_of_a_score_never_contradicts_itself(seed):
    rng = np.random.default_rng(seed)
    rows = int(rng.choice([6, 15, 40, 150]))
    if seed % 2:
        truth = rng.standard_t(rng.choice([1.5, 3, 30]), rows)
        answers = rng.random() * truth + rng.normal(0, rng.choice([0.01, 0.5, 2]), rows)
        metric = rng.choice(["rmse", "mae", "r2", "pearson"])
    else:
        classes = rng.integers(2, 5)
        truth = rng.choice(classes, rows, p=rng.dirichlet(np.ones(classes)))
        truth[:classes] = np.arange(classes)
        answers = np.where(rng.random(rows) < rng.random(), truth, rng.choice(truth, rows))
        metric = rng.choice(["macro_f1", "accuracy", "mcc", "balanced_accuracy"])
    assert_consistent(scored(truth, answers, metric=str(metric)).summary)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(16))
def test_the_verdict_of_a_fit_never_contradicts_itself(quick_recipe, seed):
    rng = np.random.default_rng(seed)
    rows = int(rng.choice([30, 60, 90]))
    x = rng.normal(size=(rows, 2))
    y = 3 * rng.random() * x[:, 0] + rng.standard_t(2, rows) + rng.normal(0, 0.2, rows).cumsum()
    y = y if seed % 2 else y > np.quantile(y, rng.uniform(0.5, 0.8))
    table = pl.DataFrame(x).with_columns(y=y, t=np.arange(rows) // 2)
    recipe = quick_recipe("ridge" if seed % 2 else "logistic")
    result = steelyard.fit(table, recipe=recipe, time="t" if seed % 4 < 2 else None)
    assert result.to_json()
    assert_consistent(result.summary)


@pytest.mark.parametrize("positive", ["yes", "no"])
def test_imbalanced_classes_are_told_by_finds_and_calls(positive):
    truth = ["yes"] * 40 + ["no"] * 360
    answers = ["yes"] * 10 + ["no"] * 384 + ["yes"] * 6
    said = verdict.how_good(scored(truth, answers, positive=positive).summary)
    assert "model found 25.0% of the 40 'yes' rows, and 62.5% of its 'yes' calls" in said.en
    assert ("of the 360 'no' rows" in said.en) == (positive == "no")
    assert "91.0%" not in said.en + said.zh
    assert "never answered 'yes'" in scored(truth, ["no"] * 400).to_text()


def test_several_imbalanced_classes_name_the_weakest():
    truth = ["a"] * 80 + ["b"] * 10 + ["c"] * 10
    said = verdict.how_good(scored(truth, ["a"] * 85 + ["b"] * 5 + ["a"] * 10).summary).en
    assert "50.0% of each class's rows on average, from 0.0% of 'c' to 100.0% of 'a'" in said
    assert "right 100.0% of the time" in scored(list("abc") * 9, list("abc") * 9).to_text()


def test_a_few_rows_that_make_most_of_the_error_are_told():
    rng = np.random.default_rng(0)
    truth, misses = rng.normal(0, 9, 201), rng.normal(size=201)
    assert scored(truth, truth + misses).detail.few_rows is None
    misses[:3] = 40, -39, 38
    result = scored(truth, truth + misses)
    share, typical = (40**2 + 39**2) / (misses**2).sum(), figure(np.median(np.abs(misses)))
    assert f"Just 2 rows made {share:.0%} of the squared error" in result.to_text()
    assert f"miss is {typical}" in result.to_html()


def with_one_strong_column(weight, rows=500):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, 3))
    y = x @ [weight, 1, 1] + rng.normal(0, 2, rows)
    return pl.DataFrame(x, schema=["length", "b", "c"]).with_columns(y=y)


def test_a_dominant_column_is_a_question_and_no_warning(quick_recipe):
    table, recipe = with_one_strong_column(3), quick_recipe("ridge")
    result = steelyard.fit(table, recipe=recipe)
    [finding] = doubts.raised(result.summary)
    assert (finding.code, finding.severity) == ("dominant-column", "note")
    assert finding.advice == (("drop", ("length",)),)
    told = float(finding.message.en.split("about ")[1].split()[0])
    dropped = steelyard.fit(table, recipe=recipe, drop="length")
    assert told == approx(dropped.metrics["rmse"].value, rel=0.1)
    assert "'length' carries most of the model" in result.to_text()
    assert "No check raised a doubt" not in result.to_html()


@pytest.mark.parametrize("case", ["even", "twin", "kept", "suspect"])
def test_a_column_is_not_named_without_cause_or_twice(quick_recipe, case):
    table = with_one_strong_column({"even": 1, "suspect": 9}.get(case, 3))
    if case == "twin":
        table = table.with_columns(twin=pl.col("length") + np.resize([0.3, -0.3], len(table)))
    keep = ["length"] if case == "kept" else []
    result = steelyard.fit(table, recipe=quick_recipe("ridge"), keep=keep)
    codes = [each.code for each in doubts.raised(result.summary)]
    assert codes == (["possible-leak"] if case == "suspect" else [])


def test_only_checks_that_ran_are_said_to_raise_no_doubt(quick_recipe):
    table, recipe = with_one_strong_column(1), quick_recipe("ridge")
    assert "No check raised a doubt" in steelyard.fit(table, recipe=recipe).to_html()
    alone = steelyard.fit(table.select("length", "y"), recipe=recipe)
    assert "Not checked: leaks" in alone.to_text()
    assert "Skipped: leaks" in alone.to_html()
    for result in (alone, scored(table["y"], table["y"] + table["b"])):
        assert "No check raised a doubt" not in result.to_html()
        assert "Not checked" in result.to_html()


@pytest.mark.parametrize(
    ("group", "time", "english", "chinese"),
    [
        ("a + b", None, "the same 'a' and 'b' stay together", "'a'、'b' 都相同的行"),
        ("(similar rows)", None, "nearly the same numbers stay", "数值几乎相同的行"),
        ("a", "t", "the same 'a' never predict each other", "按 't' 的先后划分"),
    ],
)
def test_each_split_is_put_into_words(fitted, group, time, english, chinese):
    split = structs.replace(fitted("binary").split, group=group, time=time, audited=True)
    steps = method.split_steps(split)
    assert english in " ".join(each.en for each in steps)
    assert chinese in "".join(each.zh for each in steps)


def test_the_random_splits_figure_stands_beside_the_headline(quick_recipe):
    rng, who = np.random.default_rng(0), np.arange(600) % 150
    x = rng.normal(size=(150, 4))[who] + rng.normal(0, 0.02, (600, 4))
    table = pl.DataFrame(x).with_columns(ward=who, y=rng.integers(2, size=150)[who])
    result = steelyard.fit(table, recipe=quick_recipe())
    lines = result.to_text().splitlines()
    assert "guessing." in lines[lines.index(result.random_split.comparison.en) - 1]
    header = result.to_html().split("</header>")[0]
    assert "that it has seen" in header
    assert "For new subjects" in header
    assert "Found, and allowed for" in result.to_html()


def test_scores_and_agreement_say_nothing_of_splits():
    table = pl.DataFrame({"truth": list("abc") * 40, "prediction": list("abb") * 40})
    twice = pl.concat([table.with_row_index()] * 2)
    for result in (
        steelyard.score(twice, "truth"),
        steelyard.agree(twice, column=["truth", "prediction"]),
    ):
        assert "split" not in result.to_text() + result.to_json().decode()
