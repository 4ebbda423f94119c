import numpy as np
import polars as pl
import pytest

import steelyard

RNG = np.random.default_rng(0)
X = RNG.normal(size=(600, 3)).round(3)
Y = (X[:, 0] + RNG.normal(size=600) > 0.5).astype(int)
TABLE = pl.DataFrame(X, schema=["a", "b", "c"]).with_columns(y=Y)
LEAKS = {
    "renamed": np.where(Y, "churned", "stayed"),
    "amount": Y * RNG.uniform(10, 900, 600).round(),
    "blanks": pl.Series(np.where(Y, RNG.normal(size=600), np.nan), nan_to_null=True),
    "nearly": np.where(RNG.random(600) < 0.01, 1 - Y, Y),
    "many codes": np.char.add(np.where(Y, "p", "n"), RNG.integers(9, size=600).astype(str)),
}


def left_out(result):
    return [each.name for each in result.columns if not each.used]


def alleged(result):
    return [each for each in result.findings if each.code in ("leak", "possible-leak")]


@pytest.mark.slow
@pytest.mark.parametrize("names", [[name] for name in LEAKS] + [["amount", "blanks"]])
def test_leaks_are_left_out_and_both_scores_shown(names, quick_recipe):
    leaky = TABLE.with_columns(**{name: pl.Series(LEAKS[name]) for name in names})
    result, clean = (
        steelyard.fit(each[:480], recipe=quick_recipe(), test=each[480:]) for each in (leaky, TABLE)
    )
    assert left_out(result) == names
    assert result.metrics == clean.metrics
    assert result.with_leaks.metrics["accuracy"].value > 0.95
    assert f"{clean.metrics['macro_f1'].value:.3f} without" in result.to_text()
    assert result.model.predict(TABLE).height == 600


def test_keep_restores_a_leak_and_the_recipe_remembers(quick_recipe, tmp_path):
    table = TABLE.with_columns(outcome=LEAKS["renamed"])
    result = steelyard.fit(table, recipe=quick_recipe(), keep="outcome", out=tmp_path)
    assert result.metrics["accuracy"].value == 1
    assert steelyard.fit(table, recipe=tmp_path / "recipe.toml").metrics == result.metrics


def test_inspect_foresees_it():
    assert left_out(steelyard.inspect(TABLE.with_columns(paid=LEAKS["amount"]), "y")) == ["paid"]


def test_a_weaker_suspect_stays_and_is_named():
    found = steelyard.inspect(
        TABLE.with_columns(hint=np.where(RNG.random(600) < 0.06, 1 - Y, Y)), "y"
    )
    assert left_out(found) == []
    assert [(each.code, each.columns) for each in alleged(found)] == [("possible-leak", ("hint",))]


def test_an_only_input_and_free_text_stay():
    assert left_out(steelyard.inspect(pl.DataFrame({"x": LEAKS["amount"], "y": Y}), "y")) == []
    notes = np.where(Y, "the customer has now left us", "the customer is still with us")
    assert left_out(steelyard.inspect(TABLE.with_columns(note=notes), "y")) == []


@pytest.mark.parametrize("start", [1, 20_240_001])
def test_a_row_number_in_a_sorted_file_is_an_id(start):
    found = steelyard.inspect(TABLE.sort("y").with_columns(n=pl.int_range(600) + start), "y")
    assert [(each.name, each.kind) for each in found.columns if not each.used] == [("n", "id")]


@pytest.mark.parametrize("name", ["iris", "breast-cancer", "digits", "diabetes"])
def test_no_leak_is_alleged_in_the_samples(name):
    assert alleged(steelyard.inspect(f"sample:{name}", "target")) == []


@pytest.mark.parametrize(
    ("name", "target"),
    [("penguins.csv", "species"), ("titanic.csv", "Survived"), ("en_sms_spam.csv", "label")],
)
def test_no_leak_is_alleged_in_clean_data(data, name, target):
    assert alleged(steelyard.inspect(data / name, target)) == []


def test_goodbooks(data):
    [leak] = alleged(steelyard.inspect(data / "goodbooks_books.csv.gz", "average_rating"))
    assert leak.columns == tuple(f"ratings_{n}" for n in range(1, 6))


def test_a_kept_leak_does_not_pass_the_check(quick_recipe):
    table = TABLE.with_columns(outcome=LEAKS["renamed"])
    result = steelyard.fit(table, recipe=quick_recipe(), keep="outcome")
    assert [check.passed for check in result.summary.checks if check.code == "leak"] == [False]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("form", ["flags", "a word and an amount", "amounts"])
def test_two_records_that_each_slip_in_a_twentieth_are_left_out_together(form, seed):
    rng = np.random.default_rng(seed)
    slips, table = rng.random((2, 600)) < 0.05, TABLE
    s, t = Y ^ slips
    if form == "a word and an amount":
        s, t = np.where(s, "left", "stayed"), t * rng.integers(10, 900, 600)
    if form == "amounts":
        y = (50 + 5 * X[:, 0] + rng.normal(0, 8, 600)).round(1)
        s, t = np.where(slips, rng.permutation(y), y) * [[1], [2.54]]
        table = TABLE.with_columns(y=y)
    found = steelyard.inspect(table.with_columns(s=s, t=t), "y")
    assert left_out(found) == ["s", "t"]
    assert [each.code for each in found.findings if each.code != "leak"] == []
    dropped = steelyard.inspect(table.with_columns(s=s, t=t), "y", drop=["s", "t"])
    assert dropped.findings == []


def test_a_suspect_and_its_recoding_are_named_but_stay():
    hint = Y ^ (np.random.default_rng(1).random(600) < 0.05)
    found = steelyard.inspect(TABLE.with_columns(s=hint, t=np.where(hint, "p", "q")), "y")
    assert left_out(found) == []
    assert [(each.code, each.columns) for each in alleged(found)] == [("possible-leak", ("s", "t"))]


@pytest.mark.parametrize("form", ["bounds", "dummies"])
def test_a_class_that_a_few_columns_spell_out_is_a_leak(form):
    rng = np.random.default_rng(0)
    answer, bid = np.digitize(X[:, 0] + 2 * rng.normal(size=600), [-1, 0, 1]), rng.choice(9, 600)
    spelling = {f"is_{n}": 1 * (answer == n) for n in range(3)}
    if form == "bounds":
        answer = answer.clip(max=2)
        spelling = {"lower": np.where(answer, 5 + bid, 0), "upper": np.where(answer < 2, bid, 999)}
    table = TABLE.with_columns(**spelling, y=np.array(list("pqrs"))[answer])
    assert left_out(steelyard.inspect(table, "y")) == list(spelling)


def test_measures_that_together_part_the_classes_stay():
    y = (X[:, 0] > 0) & (X[:, 1] > -0.5)
    assert left_out(steelyard.inspect(TABLE.with_columns(y=y), "y")) == []


def test_a_perfect_column_among_good_ones_is_named():
    good = X + 3.5 * Y[:, None]
    table = pl.DataFrame(good).with_columns(paid=LEAKS["amount"], y=Y)
    [finding] = alleged(steelyard.inspect(table, "y"))
    assert (finding.code, finding.columns[0]) == ("possible-leak", "paid")


def test_the_logarithm_of_a_skewed_target_is_left_out():
    log = X[:, 0] + 2 * np.random.default_rng(1).normal(size=600)
    table = TABLE.with_columns(log=log.round(2), y=np.exp(log + 10).round())
    assert left_out(steelyard.inspect(table, "y")) == ["log"]


def test_a_perfect_column_is_left_out_though_the_others_are_fair():
    table = pl.DataFrame(X + 1.6 * Y[:, None]).with_columns(paid=LEAKS["amount"], y=Y)
    assert left_out(steelyard.inspect(table, "y")) == ["paid"]


@pytest.mark.parametrize(("blank", "noise"), [(0.3, 0), (0, 70)])
def test_a_derived_column_is_found_with_blanks_and_among_many(blank, noise):
    rng = np.random.default_rng(0)
    area = rng.uniform(30, 200, 600).round(1)
    price = (area * rng.lognormal(1, 0.3, 600)).round()
    rate = np.where(rng.random(600) < blank, np.nan, (1e4 * price / area).round())
    table = pl.DataFrame({"area": area, "rate": pl.Series(rate, nan_to_null=True), "y": price})
    table = table.with_columns(**{f"n{at}": rng.normal(size=600) for at in range(noise)})
    assert [each.name for each in steelyard.inspect(table, "y").columns if not each.used] == [
        "rate"
    ]


def test_an_amount_that_marks_a_class_by_being_zero_is_a_suspect():
    rng = np.random.default_rng(0)
    y = X[:, 0] + rng.normal(size=600) > 1.6
    refund = (y ^ (rng.random(600) < 0.05)) * rng.uniform(10, 900, 600).round(2)
    [finding] = alleged(steelyard.inspect(TABLE.with_columns(refund=refund, y=y), "y"))
    assert finding.columns == ("refund",)


def test_the_target_under_other_names_goes_however_easy_the_task():
    table = pl.DataFrame(X + 9 * Y[:, None]).with_columns(outcome=LEAKS["renamed"], y=Y)
    assert left_out(steelyard.inspect(table, "y")) == ["outcome"]
