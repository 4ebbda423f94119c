import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import steelyard

NAMES = ["name_a", "name_b", "y"]


def pairs_in(table, **options):
    found = steelyard.inspect(table, target="y", **options).summary.pairs
    return [(*pair.columns, pair.ordered) for pair in found]


def other(name):
    return name[:-1] + {"a": "b", "b": "a"}[name[-1]] if name[-2:] in ("_a", "_b") else name


def test_each_pair_of_two_records_is_found_and_swapping_changes_nothing(fitted_on_records, records):
    fit = fitted_on_records
    assert [pair.name for pair in fit.summary.pairs] == [
        f"{field}_a ~ {field}_b" for field in ("name", "street", "zip")
    ]
    assert "Compared  'name_a' with 'name_b', in either order" in fit.to_text()
    assert fit.metrics["accuracy"].value > 0.93
    assert sorted(fit.model.inputs) == sorted(records.columns[:-1])
    chances = (fit.model.predict(table)["proba_same"] for table in (records, records.rename(other)))
    assert next(chances).equals(next(chances))


def test_identical_and_unrelated_pairs_are_called_rightly(fitted_on_names, made_up_names):
    own, others = (made_up_names(np.random.default_rng(seed), 100) for seed in (1, 2))
    found = fitted_on_names.model.predict({"name_a": own * 2, "name_b": own + others})
    assert found["prediction"].to_list() == ["same"] * 100 + ["other"] * 100


def test_a_saved_model_and_its_recipe_give_the_same_answers(fitted_on_records, records, tmp_path):
    fitted_on_records.save(tmp_path)
    expected = fitted_on_records.model.predict(records)
    assert steelyard.load(tmp_path / "model.steelyard").predict(records).equals(expected)
    again = steelyard.fit(records, recipe=tmp_path / "recipe.toml", jobs=1)
    assert again.model.predict(records).equals(expected)
    apart = steelyard.fit(records, recipe=tmp_path / "recipe.toml", pair="none")
    assert apart.summary.pairs == []
    assert apart.metrics["accuracy"].value < 0.9


def test_a_reason_names_what_is_shared_and_what_differs(fitted_on_names):
    rows = {"name_a": ["acme steel ltd", "哇好漂亮"], "name_b": ["Acme Steel Inc", "太漂亮"]}
    model = fitted_on_names.model
    first, second = model.predict(rows, reasons=1)["reason_1"]
    assert "both have “steel”, “acme”; only name_a has “ltd”; only name_b has “inc”" in first
    assert "both have “漂亮”" in second
    [row, _] = steelyard.explain(model, rows).predictions.to_dicts()
    assert row["differing_name_a ~ name_b"] == "ltd | inc"
    assert row["baseline"] + row["effect_name_a ~ name_b"] == pytest.approx(row["proba_other"])


@pytest.mark.parametrize(
    "pair",
    ["name_a,name_b", "NAME_A， name_b", ("name_a", "name_b"), [("name_a", "name_b")] * 2],
)
def test_a_pair_is_named_in_any_form(records, pair):
    assert pairs_in(records, pair=pair) == [("name_a", "name_b", False)]


def test_a_name_may_hold_a_comma(records):
    table = records[NAMES].rename({"name_a": "last, first"})
    assert pairs_in(table, pair="last, first,name_b") == [("last, first", "name_b", False)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pair": "name_a"}, "not a pair"),
        ({"pair": "name_a,name_a"}, "not a pair"),
        ({"pair": "name_a,nme_b"}, "No column 'nme_b'"),
        ({"pair": "name_a,y"}, "cannot be in a pair"),
        ({"pair": "name_a,name_b", "drop": "name_b"}, "cannot be in a pair"),
    ],
)
def test_a_bad_pair_is_refused(records, options, message):
    with pytest.raises(steelyard.InputError, match=message):
        pairs_in(records, **options)


def test_codes_are_compared_but_ids_only_on_request(records):
    codes = records.select(
        pl.format("K-{}", "zip_a").alias("a"), pl.format("k{}", "zip_b").alias("b"), "y"
    )
    assert pairs_in(codes) == [("a", "b", False)]
    ids = codes.rename({"a": "left_id", "b": "right_id"})
    assert pairs_in(ids) == []
    assert pairs_in(ids, pair="left_id,right_id") == [("left_id", "right_id", False)]


def test_texts_that_are_alike_only_by_their_class_are_no_pair(made_up_names):
    rng = np.random.default_rng(0)
    is_glad = rng.random(400) < 0.5
    sides = {
        side: np.char.add(made_up_names(rng, 400), np.where(is_glad, " really lovely", ""))
        for side in ("title", "review")
    }
    table = pl.DataFrame(sides | {"y": is_glad})
    assert pairs_in(table) == []
    assert pairs_in(table, pair="title,review")[0][:2] == ("title", "review")


def test_a_pair_whose_direction_matters_is_ordered(made_up_names):
    rng = np.random.default_rng(0)
    rows = []
    for text, more, unrelated in zip(*(made_up_names(rng, 240) for _ in range(3)), strict=True):
        ways = [
            (text, f"{text} {more}", "in"),
            (f"{text} {more}", text, "out"),
            (text, unrelated, "no"),
        ]
        rows.append(ways[len(rows) % 3])
    fit = steelyard.fit(pl.DataFrame(rows, ["a", "b", "y"], orient="row"), "y", effort="quick")
    assert [pair.ordered for pair in fit.summary.pairs] == [True]
    assert fit.metrics["accuracy"].value > 0.95


def test_a_label_that_is_written_into_a_pair_is_masked(records):
    is_marked = (pl.col("y") == "same") & (pl.int_range(pl.len()) % 2 == 0)
    table = records[NAMES].with_columns(
        name_b=pl.when(is_marked).then(pl.col("name_b") + " [same]").otherwise("name_b")
    )
    fit = steelyard.fit(table, "y", effort="quick")
    assert "leak" in [finding.code for finding in fit.findings]
    chances = (fit.model.predict(rows)["proba_same"] for rows in (table, records))
    assert next(chances).equals(next(chances))


@pytest.mark.parametrize("pair", [None, "a,b"])
@pytest.mark.parametrize(("firsts", "seconds"), [(50, 5000), (70, 70), (300, 300)])
def test_a_text_in_many_pairs_does_not_flatter(made_up_names, firsts, seconds, pair):
    """The target depends only on which texts they are, so on new ones a model can only guess."""
    rng = np.random.default_rng(0)
    columns, total = {}, 0
    for side, count in (("a", firsts), ("b", seconds)):
        drawn = rng.integers(count, size=900)
        columns[side] = np.array(made_up_names(rng, count))[drawn]
        total += rng.normal(size=count)[drawn] * (count < 1000)
    table = pl.DataFrame(columns | {"y": total > 0})
    options = {"pair": pair, "kind": {"a": "text", "b": "text"}}
    fit = steelyard.fit(table, "y", effort="quick", **options)
    assert fit.summary.split.group == "(shared texts)"
    assert fit.metrics["roc_auc"].low < 0.55
    assert fit.summary.random_split.metrics["roc_auc"].value > 0.7
    parts = steelyard.split(table, target="y", **options).table
    training, test = (parts.filter(split=part) for part in ("train", "test"))
    assert test["a"].is_in(training["a"].to_list()).mean() < 0.05


def test_an_encoder_of_pairs_is_saved_in_the_model(records, tiny_bert, quick_recipe, tmp_path):
    table = records[NAMES]
    options = {"recipe": quick_recipe(), "pair": NAMES[:2], "encoder": str(tiny_bert)}
    fit = steelyard.fit(table, "y", out=tmp_path, **options)
    model = steelyard.load(tmp_path / "model.steelyard")
    assert len(model.encoders) == 1
    assert model.predict(table, reasons=1).equals(fit.model.predict(table, reasons=1))


def test_a_test_file_estimators_and_suggestions_take_pairs(records):
    training, test = records[:200], records[200:]
    fit = steelyard.fit(training, "y", test=test, effort="quick", estimator=LogisticRegression())
    assert fit.summary.estimators[0].metrics["accuracy"].value > 0.9
    assert fit.metrics["accuracy"].value > 0.9
    classifier = steelyard.SteelyardClassifier(effort="quick").fit(
        training.drop("y"), training["y"]
    )
    assert classifier.score(test.drop("y"), test["y"]) > 0.9
    unlabelled = pl.concat([training, test.with_columns(y=None)])
    assert steelyard.suggest(unlabelled, "y", count=5).summary.labelled == 200


@pytest.mark.slow
def test_real_pairs_score_on_a_fresh_file_as_reported(data):
    table = pl.read_csv(data / "pairs_zh_oppo.csv.gz")
    fit = steelyard.fit(table[:1200], "y", effort="quick")
    fresh = roc_auc_score(table["y"][1200:], fit.model.predict(table[1200:])["proba_1"])
    assert fresh > 0.74
    assert fit.metrics["roc_auc"].low < fresh < fit.metrics["roc_auc"].high


@pytest.mark.slow
def test_a_real_title_and_its_review_are_no_pair(data):
    table = pl.read_csv(data / "en_clothing_reviews.csv.gz").rename({"Recommended IND": "y"})
    assert pairs_in(table) == []
    assert pairs_in(table, pair="Title,Review Text") == [("Title", "Review Text", True)]


@pytest.mark.usefixtures("pretrained")
def test_texts_in_two_languages_are_compared_by_meaning(data):
    english, chinese = (pl.read_csv(data / f"{lang}_stsb_dev.csv")[:200] for lang in ("en", "zh"))
    fit = steelyard.fit(english.with_columns(chinese["sentence2"]), "score", test_share=0.3)
    assert fit.metrics["r2"].value > 0.6


@pytest.mark.slow
@pytest.mark.parametrize("rows", [200, 900])
def test_a_copy_ranks_above_real_near_misses(data, rows):
    """These pairs hold no copies, and their true matches all differ a little."""
    table = pl.read_csv(data / "pairs_en_amazon_google.csv.gz")
    model = steelyard.fit(table[:rows], "y", effort="quick").model
    names = table["b"][1000:].unique().sort().to_list()
    found = steelyard.text.similar(names[::3], among=names, model=model, top=1).table
    assert (found["text"] == found["match_text"]).sum() >= 0.95 * len(found)


def test_a_column_that_is_rewritten_after_the_answer_stays_a_leak():
    rng = np.random.default_rng(0)
    has_left, plans = (
        rng.random(400) < 0.4,
        np.char.add("plan", rng.choice([*"abcdefghijklmnopqrstuvwxyz"], 400)),
    )
    after = np.where(has_left, "cancelled", plans)
    table = pl.DataFrame(
        {"plan": plans, "after": after, "age": rng.normal(size=400), "y": has_left}
    )
    fit = steelyard.fit(table, "y", effort="quick")
    assert sorted(fit.model.inputs) == ["age", "plan"]


def test_shared_texts_hide_no_subjects(made_up_names):
    rng = np.random.default_rng(0)
    person, query = rng.integers(200, size=1000), rng.integers(250, size=1000)
    table = pl.DataFrame(
        {
            "patient": np.char.add("P", person.astype(str)),
            "a": np.array(made_up_names(rng, 250))[query],
            "b": made_up_names(rng, 1000),
            "y": rng.normal(size=200)[person] + rng.normal(size=250)[query],
        }
    )
    parts = steelyard.split(table, target="y", pair="a,b").table
    training, test = (parts.filter(split=part) for part in ("train", "test"))
    for name in ("patient", "a"):
        assert not test[name].is_in(training[name].to_list()).any()


def test_a_query_beside_long_passages_is_tested_as_new_but_a_product_recurs(made_up_names):
    rng = np.random.default_rng(0)
    queries = np.char.add("what is ", made_up_names(rng, 80)).repeat(5)
    passages = [" ".join(made_up_names(rng, 8)) for _ in queries]
    table = pl.DataFrame(
        {"query": queries, "passage": passages, "y": (rng.random(80) < 0.5).repeat(5)}
    )
    assert steelyard.fit(table, "y", effort="quick").metrics["accuracy"].value < 0.7
    found = steelyard.inspect(table.rename({"query": "product"}), target="y").findings
    assert "recurring-category" in [finding.code for finding in found]


def test_two_phone_numbers_are_compared(records):
    phones = records.select(
        (pl.col("zip_a", "zip_b").cast(pl.Int64) % 200 * 7919 * 1013 + 13_000_000_000), "y"
    )
    assert pairs_in(phones.with_columns(y=pl.col("zip_a") == pl.col("zip_b")))[0][2] is False
    assert pairs_in(phones) == [("zip_a", "zip_b", False)]
