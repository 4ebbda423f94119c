import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier

import steelyard
from steelyard.splits.iterative import dealt_by_tags

TAGS = np.array(["价格", "物流", "质量"])
WORDS = ["cheap", "courier", "sturdy"]


@pytest.fixture(scope="module")
def drawn():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(600, 3))
    marks = x + rng.normal(0, 0.5, x.shape) > [0, 0.5, 1]
    table = pl.DataFrame(x, schema=list("abc"))
    return table.with_columns(y=pl.Series(["、".join(TAGS[row]) for row in marks])), marks


@pytest.fixture(scope="module")
def fit(drawn):
    return steelyard.fit(drawn[0], "y", effort="quick")


def as_marks(cells):
    return np.array([[tag in (cell or "") for tag in TAGS] for cell in cells])


def test_the_whole_path(drawn, fit, tmp_path):
    fit.save(tmp_path)
    tested, model = fit.test_predictions, steelyard.load(tmp_path / "model.steelyard")
    f1 = f1_score(as_marks(tested["y"]), as_marks(tested["prediction"]), average="micro")
    assert (fit.task, fit.metrics["micro_f1"].value) == ("multilabel", pytest.approx(f1))
    assert f1 > 0.75
    assert fit.guessing.beaten
    assert steelyard.score(tmp_path / "test-predictions.csv", "y").metrics[
        "micro_f1"
    ].value == pytest.approx(f1)
    answers = model.predict(drawn[0].drop("y"))
    assert answers.columns[3:] == ["prediction", *(f"proba_{each}" for each in TAGS)]
    proba = answers[:, 4:].to_numpy()
    assert answers["prediction"].to_list() == [
        "、".join(TAGS[row]) for row in proba >= fit.tag_thresholds
    ]
    assert (as_marks(model.predict(drawn[0], threshold=0.9)["prediction"]) == (proba >= 0.9)).all()
    again = steelyard.fit(drawn[0], recipe=tmp_path / "recipe.toml")
    assert again.model_file == fit.model_file


def test_possible_tags_and_reasons_for_each_tag(drawn, fit):
    held = (as_marks(fit.model.predict(drawn[0], coverage=0.95)["possible"]) >= drawn[1]).all(
        axis=1
    )
    assert 0.93 < held.mean() < 1
    row = {"a": 2.5, "b": 2.5, "c": -1.0}
    reasons = fit.model.predict(row, reasons=2).select("reason_1", "reason_2").row(0)
    assert sorted(each.split(" by ")[0] for each in reasons) == [
        "a = 2.5 raises the chance of '价格'",
        "b = 2.5 raises the chance of '物流'",
    ]
    [found] = steelyard.explain(fit.model, row).predictions.to_dicts()
    total = found["baseline"] + sum(found[f"effect_{each}"] for each in row)
    assert total == pytest.approx(found[f"proba_{found['explained']}"])


@pytest.mark.parametrize(
    "candidate",
    [
        *("logistic", "linear_svm", "nb_svm", "additive", "rbf_svm", "kernel_ridge", "lightgbm"),
        *(
            "forest",
            "network",
            'linear_svm"\ngrid.solver = "liblinear',
            'lightgbm"\ngrid.pairs = 3 #',
        ),
        'logistic"\ngrid.select = "f-test',
    ],
)
def test_each_learner_learns_tags_even_if_a_fold_lacks_one(drawn, quick_recipe, candidate):
    table = drawn[0].with_columns(y=pl.col("y") + "、常有")
    table[0, "y"] += "、罕见"
    found = steelyard.fit(table, recipe=quick_recipe(candidate))
    assert not [each for each in found.findings if each.code == "candidate-failed"]
    answers = found.model.predict(table)
    assert f1_score(drawn[1], as_marks(answers["prediction"]), average="micro") > 0.72
    assert answers["prediction"].str.contains("常有").all()


@pytest.mark.parametrize("learner", ["nb_svm", "naive_bayes"])
def test_texts_and_their_words(drawn, quick_recipe, learner):
    texts = [
        f"order {at} came {' '.join(np.compress(row, WORDS))} at last"
        for at, row in enumerate(drawn[1])
    ]
    found = steelyard.fit(drawn[0].select("y", text=pl.Series(texts)), recipe=quick_recipe(learner))
    assert found.metrics["micro_f1"].value > 0.9
    assert all(word in group.words[0].text for group, word in zip(found.words, WORDS, strict=True))
    assert "cheap" in found.model.predict(["order 1 came cheap at last"], reasons=1)["reason_1"][0]


@pytest.mark.parametrize("seed", range(4))
def test_splits_balance_every_tag(seed):
    rng = np.random.default_rng(seed)
    tags = rng.random((1000, 30)) < np.geomspace(0.005, 0.3, 30)
    parts = dealt_by_tags(tags, [0.2] * 5, rng.integers(2**63, size=1000, dtype=np.uint64))
    counts = np.array([tags[parts == at].sum(axis=0) for at in range(5)])
    assert (np.abs(counts - (wanted := tags.sum(axis=0) / 5)) <= 1.5 + 0.1 * wanted).all()
    assert np.abs(np.bincount(parts) - 200).max() <= 20


def test_rows_with_a_tag_of_their_own_are_tested_as_often_as_any():
    parts = dealt_by_tags(np.eye(100, dtype=bool), [0.2, 0.8], np.arange(100, dtype=np.uint64))
    assert (parts == 0).sum() == 20


def test_the_audit_leaves_out_what_gives_a_tag_away(drawn, quick_recipe):
    table, marks = drawn
    text = [f"note {at} is here #{' #'.join(TAGS[row])}" for at, row in enumerate(marks)]
    topic = np.where(marks[:, 2] | (table["a"] > 0.5).to_numpy(), "goods", "other")
    more = {"refund": marks[:, 1] * 1, "old": table["y"], "topic": topic, "note": text}
    found = steelyard.fit(
        table.hstack(pl.DataFrame(more)), recipe=quick_recipe(), kind={"note": "text"}
    )
    assert {each.name for each in found.columns if not each.used} == {"refund", "old"}
    assert found.metrics["micro_f1"].value < 0.92


def test_a_flipped_tag_heads_the_suspects(drawn, quick_recipe):
    table = drawn[0].with_columns(
        y=pl.when(pl.col("a") > 2.2).then(pl.col("y").str.replace("价格", "")).otherwise("y")
    )
    top = steelyard.fit(table, recipe=quick_recipe()).suspects.head(4)
    assert (top["a"] > 2.2).all()
    assert top["suggested"].str.contains("价格").all()


def test_columns_of_yes_and_no_go_through_test_and_compare(drawn, quick_recipe, tmp_path):
    wide = drawn[0].drop("y").hstack(pl.DataFrame(drawn[1] * 1, schema=TAGS.tolist()))
    options = {"task": "multilabel", "recipe": quick_recipe(), "test": wide[400:]}
    fits = [steelyard.fit(wide[:400], TAGS.tolist(), drop=d, **options) for d in (None, "a")]
    assert (fits[0].scored_rows, fits[0].model.inputs) == (200, ["a", "b", "c"])
    result = steelyard.compare(wide, model=[each.model for each in fits])
    assert (result.trained_on, result.best) == (400, "model 1")
    assert result.models[0].metrics["micro_f1"].value == pytest.approx(
        fits[0].metrics["micro_f1"].value
    )
    fits[0].save(tmp_path)
    assert (
        steelyard.fit(wide[:400], recipe=tmp_path / "recipe.toml", test=wide[400:]).model_file
        == fits[0].model_file
    )


def test_a_tag_that_only_the_test_has_counts_against_the_model(drawn, quick_recipe):
    test = drawn[0][400:].with_columns(y=pl.col("y") + "、新")
    found = steelyard.fit(drawn[0][:400], recipe=quick_recipe(), test=test)
    assert (found.detail.per_class[-1].label, found.detail.per_class[-1].recall.value) == ("新", 0)


@pytest.mark.parametrize(
    "options", [{"group": "g"}, {"time": "t"}, {"weight": "t"}, {"metric": "macro_f1"}]
)
def test_other_options_work_with_tags(drawn, quick_recipe, options):
    table = drawn[0].with_columns(g=pl.int_range(600) // 5, t=pl.int_range(1, 601))
    own = OneVsRestClassifier(LogisticRegression())
    found = steelyard.fit(table, recipe=quick_recipe(), estimator=own, **options)
    assert found.guessing.beaten
    assert found.estimators[0].metrics["micro_f1"].value > 0.7
    assert "Tag by tag" in found.to_html()


def test_the_estimator_takes_a_matrix_or_sets(drawn, quick_recipe):
    x, marks = drawn[0].drop("y").to_numpy(), drawn[1]
    models = [
        steelyard.SteelyardClassifier(recipe=str(quick_recipe())).fit(x, y)
        for y in (marks * 1, [set(TAGS[row]) for row in marks])
    ]
    assert (models[0].predict(x) == models[1].predict(x)).all()
    assert models[1].classes_.tolist() == TAGS.tolist()
    assert f1_score(marks, models[0].predict(x), average="micro") > 0.75
