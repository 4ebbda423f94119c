"""An expert's control: steps, learners, grids, splits and the budget."""

import itertools
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import steelyard
from steelyard import InputError
from steelyard.core.tasks import Binary, Multiclass, Regression
from steelyard.language.tokens import words
from steelyard.learners.catalog import LEARNERS
from steelyard.model.file import model_bytes
from steelyard.search.running import scheduler

LOGISTIC = '[[candidates]]\nlearner = "logistic"\n'


@pytest.fixture
def recipe(csv_file):
    return lambda text: csv_file(f'format = 1\ntarget = "y"\n{text}', "edited.toml")


def assert_survives(result, table, folder):
    """The model predicts the same once reloaded, alone or in a batch, and its recipe remakes it."""
    assert "candidate-failed" not in {each.code for each in result.findings}
    (folder / "model").write_bytes(model_bytes(result.model))
    expected, reloaded = result.model.predict(table), steelyard.load(folder / "model")
    assert reloaded.predict(table).equals(expected)
    assert reloaded.predict(table[7]).equals(expected[7])
    (folder / "written.toml").write_bytes(result.recipe.to_toml())
    again = steelyard.fit(table, recipe=folder / "written.toml", jobs=1)
    assert model_bytes(again.model) == model_bytes(result.model)


def tasks_of(learner):
    return [
        task.name for task in (Binary, Multiclass, Regression) if issubclass(task, learner.task)
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "task"),
    [
        (name, task)
        for name, each in LEARNERS.items()
        if not each.steps
        for task in tasks_of(each)[-2:]
    ],
)
def test_every_learner_survives_saving(name, task, table_for, recipe, tmp_path):
    grids = {
        "factors": 'user = "city", item = "kind"',
        "network": "epochs = 9",
        "forest": "trees = 9",
    }
    table = table_for(task).with_columns(kind=pl.col("note").str.slice(3, 2))
    text = (
        f'[split]\nfolds = 2\n[[candidates]]\nlearner = "{name}"\ngrid = {{{grids.get(name, "")}}}'
    )
    assert_survives(steelyard.fit(table, recipe=recipe(text)), table, tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize(
    "steps",
    [
        'weighting = "binary"\ntext_norm = "l1"\nscale = "binarize"\nabove = 90\nencode = "target"',
        'weighting = "counts"\nstop_words = "built-in"\nstem = "lemma"\nscale = "rank"',
        'idf = "textbook"\nstop_words = "stops.txt"\ndictionary = "words.txt"\nstem = "porter"',
        'scale = "min-max"\nselect = "chi2"\nkeep = 20\nreduce = "lda"\nnormalize = "l2"',
        'select = "rfe"\nreduce = "pca"\ncomponents = 5\nencode = "both"',
        'words = "none"\nreduce = "svd"',
    ],
)
def test_every_step_survives_saving(steps, table_for, recipe, csv_file, tmp_path):
    csv_file("的\n和\n", "stops.txt", "gbk"), csv_file("这家的 10 n\nvery good\n", "words.txt")
    table = table_for("multiclass")
    result = steelyard.fit(
        table, recipe=recipe(f"[split]\nfolds = 2\n[steps]\n{steps}\n{LOGISTIC}")
    )
    if "words.txt" in steps:
        assert (result.recipe.steps.stop_words, result.recipe.steps.dictionary) == (
            ("的", "和"),
            ("这家的 10 n", "very good"),
        )
    assert_survives(result, table, tmp_path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("fold = 3", "unknown field `fold`.*Allowed: format, target"),
        ("[split]\nfolds = 1", r"split\.folds.*int >= 2 and <= 100"),
        ('[steps]\nidf = "flat"', r"steps\.idf.*'plain', 'smooth', 'textbook'"),
        ('[[columns]]\nname = "note"\nkind = "words"', r"columns\[0\]\.kind.*'category'"),
        (
            '[[columns]]\nname = "note"\nkind = "text"\nsteps = {stem = "x"}',
            "column 'note', stem.*'porter'",
        ),
        ('[[candidates]]\nlearner = "ridge"', "learner cannot be 'ridge'.*logistic"),
        (LOGISTIC + "grid = {c = [1]}", "cannot be 'c'.*Choose from: C, words"),
        (LOGISTIC + "grid = {C = [-1]}", r"logistic\.grid\.C.*float > 0"),
        (LOGISTIC + "grid = {C = {from = 0, to = 1, steps = 3, log = true}}", "above 0"),
        ('[steps]\nselect = "chi2"\n' + LOGISTIC, "never negative"),
        ("[split", "not TOML"),
    ],
)
def test_a_mistake_names_the_key_and_what_is_allowed(table_for, recipe, text, message):
    with pytest.raises(InputError, match=message):
        steelyard.fit(table_for("binary"), recipe=recipe(text))


def test_a_grid_is_searched_whole_and_drawn(table_for, recipe):
    grid = (
        "grid.C = {from = 1e-4, to = 0.01, steps = 3, log = true}\n"
        "grid.above = {from = 0, to = 1, steps = 5}"
    )
    result = steelyard.fit(table_for("binary"), recipe=recipe(LOGISTIC + grid), metric="log_loss")
    points = [tuple(each.settings.values()) for each in result.candidates]
    assert points == list(itertools.product([1e-4, 1e-3, 0.01], [0, 0.25, 0.5, 0.75, 1]))
    assert {each.folds for each in result.candidates} == {5}
    [edge] = [each.message.en for each in result.findings if each.code == "grid-edge"]
    assert "best C, 0.01, is at the edge of its grid. Try larger" in edge
    assert "grid-1" in result.charts
    assert result.to_html().count('data-chart="grid-') == 1


@pytest.mark.slow
def test_a_networks_loss_curve_is_drawn(table_for, recipe):
    text = '[[candidates]]\nlearner = "network"\ngrid = {layers = [[8], [8, 4]], epochs = 12}'
    result = steelyard.fit(table_for("binary"), recipe=recipe(text), folds=2)
    assert result.loss_curve.losses[-1] < result.loss_curve.losses[0]
    assert 'data-chart="loss"' in result.to_html()


def test_counting_once_scores_as_a_vectorizer_refitted_in_each_fold(table_for, recipe):
    table = table_for("regression").select("note", "y")
    text = '[steps]\ncharacters = "none"\n[[candidates]]\nlearner = "ridge"\n'
    text += "grid = {words = [[1, 1], [1, 2]]}"
    result = steelyard.fit(table, recipe=recipe(text), test_share=0.2)
    rows = steelyard.split(table, "y").table.filter(split="train")
    for each in result.candidates:
        vectorizer = TfidfVectorizer(
            tokenizer=words,
            token_pattern=None,
            ngram_range=each.settings["words"],
            sublinear_tf=True,
        )
        pipeline = make_pipeline(vectorizer, Ridge(solver="lsqr", tol=1e-9))
        folds, metric = PredefinedSplit(rows["fold"]), "neg_root_mean_squared_error"
        expected = cross_val_score(
            pipeline, rows["note"].to_list(), rows["y"].to_numpy(), cv=folds, scoring=metric
        )
        assert each.fold_scores == pytest.approx(-expected, abs=1e-4)


@pytest.mark.slow
def test_selecting_from_noise_finds_nothing(recipe):
    rng = np.random.default_rng(0)
    table = pl.DataFrame(rng.normal(size=(100, 2000))).with_columns(y=np.arange(100) % 2)
    result = steelyard.fit(
        table,
        recipe=recipe(f'[steps]\nselect = "f-test"\nkeep = 20\n{LOGISTIC}'),
        metric="accuracy",
    )
    assert result.candidates[0].score == pytest.approx(0.5, abs=0.2)
    assert not result.guessing.beaten


def test_a_target_encoded_noise_category_scores_as_noise(recipe):
    rng = np.random.default_rng(0)
    table = pl.DataFrame(
        {"x": [f"c{n}" for n in rng.integers(900, size=3000)], "y": rng.integers(2, size=3000)}
    )
    result = steelyard.fit(
        table, recipe=recipe(f'[steps]\nencode = "target"\n{LOGISTIC}'), metric="roc_auc"
    )
    assert result.candidates[0].score == pytest.approx(0.5, abs=0.04)
    assert result.metrics["roc_auc"].value == pytest.approx(0.5, abs=0.06)


def test_groups_stay_together(table_for, recipe):
    table = table_for("binary").with_columns(who=pl.col("序号") % 40)
    parts = steelyard.split(table, "y", group="who").table
    assert parts.group_by("who").agg(pl.struct("split", "fold").n_unique())["split"].max() == 1
    assert parts.filter(split="test").height == 48
    result = steelyard.fit(table, recipe=recipe(LOGISTIC), group="who")
    assert result.test_predictions["序号"][:48].equals(parts.filter(split="test")["序号"])
    assert "who" not in result.model.inputs
    assert result.metrics["accuracy"].method == "bootstrap"


def test_later_rows_are_predicted_from_earlier(table_for, recipe):
    parts = steelyard.split(table_for("binary"), "y", time="day").table
    spans = (
        parts.group_by(pl.col("fold").fill_null(99))
        .agg(first=pl.col("day").min(), last=pl.col("day").max())
        .sort("fold")
    )
    assert spans["fold"].to_list() == [0, 1, 2, 3, 4, 5, 99]
    assert (spans["last"][:-1] < spans["first"][1:]).all()
    result = steelyard.fit(table_for("binary"), recipe=recipe(LOGISTIC), time="day")
    assert result.test_predictions["day"].min() == spans["first"][-1]


@pytest.mark.slow
def test_a_validation_set_and_repeats(table_for, recipe):
    path = recipe(f"[split]\nvalidation_share = 0.25\n{LOGISTIC}")
    counts = dict(
        steelyard.split(table_for("binary"), recipe=path).table["split"].value_counts().rows()
    )
    assert counts == {"train": 144, "validation": 48, "test": 48}
    assert "validation set of 48" in steelyard.fit(table_for("binary"), recipe=path).to_html()
    path = recipe(f"[split]\nfolds = 3\nrepeats = 2\n{LOGISTIC}")
    parts = steelyard.split(table_for("binary"), recipe=path).table
    assert not parts["fold_1"].equals(parts["fold_2"])
    assert len(steelyard.fit(table_for("binary"), recipe=path).candidates[0].fold_scores) == 6


@pytest.mark.slow
def test_nested_cross_validation_tests_every_row_once(table_for, recipe):
    result = steelyard.fit(
        table_for("binary"), recipe=recipe(f"[split]\nouter_folds = 3\n{LOGISTIC}")
    )
    assert sorted(result.test_predictions["row"]) == list(range(1, 241))
    assert "nested cross-validation" in result.to_html()


@pytest.mark.slow
def test_a_test_file_is_never_trained_on(table_for, recipe):
    table, path = table_for("binary"), recipe(LOGISTIC)
    first, second = (
        steelyard.fit(table[:160], recipe=path, test=each) for each in (table[160:], table[200:])
    )
    assert model_bytes(first.model) == model_bytes(second.model)
    assert (first.split.training_rows, first.split.test_rows) == (160, 80)
    assert first.test_predictions["proba_好评"].equals(
        first.model.predict(table[160:])["proba_好评"]
    )
    with pytest.raises(InputError, match="unknown label '中评'"):
        steelyard.fit(table, recipe=path, test=table[:9].with_columns(y=pl.lit("中评")))


@pytest.mark.slow
def test_clear_losers_stop_early():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(2000, 4))
    table = pl.DataFrame(x).with_columns(y=x[:, 0] * x[:, 1] + rng.normal(0, 0.3, 2000))
    result = steelyard.fit(table, "y")
    assert {each.folds for each in result.candidates if each.learner == "ridge"} == {3}
    assert result.metrics["rmse"].value < 0.36


@pytest.mark.slow
def test_a_blend_beats_its_members(recipe):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(600, 6))
    table = pl.DataFrame(x).with_columns(y=x.sum(axis=1) + 3 * (x[:, 0] * x[:, 1] > 0))
    learners = '[[candidates]]\nlearner = "ridge"\n[[candidates]]\nlearner = "forest"\n'
    result = steelyard.fit(table, recipe=recipe(f"blend = true\n{learners}"))
    ridge, forest, blend = result.candidates
    assert blend.chosen
    assert blend.score < min(ridge.score, forest.score)


@pytest.mark.slow
def test_a_budget_keeps_the_best_so_far(table_for, monkeypatch):
    clock = itertools.count()
    monkeypatch.setattr(scheduler, "monotonic", lambda: next(clock))
    for module in ("fit", "selection"):
        monkeypatch.setattr(f"steelyard.training.{module}.monotonic", lambda: 0)
    monkeypatch.setattr("steelyard.training.fit.deadline_after", lambda budget: budget)
    monkeypatch.setattr("steelyard.core.concurrency.deadline.monotonic", lambda: 0)
    result = steelyard.fit(table_for("binary"), "y", budget=20, jobs=1)
    assert "budget-reached" in {each.code for each in result.findings}
    assert max(each.folds for each in result.candidates if each.learner != "guess") < 5
    assert result.guessing.beaten


@pytest.mark.slow
def test_a_users_estimators_run_beside_ours(table_for, recipe):
    own = {"same": LogisticRegression(), "forest": RandomForestClassifier(9), "svm": LinearSVC()}
    result = steelyard.fit(
        table_for("binary"), recipe=recipe(LOGISTIC), estimator=own, metric="roc_auc"
    )
    same, *_ = result.estimators
    assert same.fold_scores == pytest.approx(result.candidates[0].fold_scores, abs=0.01)
    assert same.metrics["roc_auc"].value == pytest.approx(result.metrics["roc_auc"].value, abs=0.01)
    assert "'Steelyard' from 'same'" in result.to_html().replace("&#39;", "'")
    pipeline = make_pipeline(steelyard.TextVectorizer(), LogisticRegression())
    texts = table_for("binary").select("note", "y")
    [rival] = steelyard.fit(
        texts, recipe=recipe(LOGISTIC), estimator=pipeline, estimator_input="table"
    ).estimators
    assert rival.metrics["roc_auc"].low > 0.5


def test_the_features_and_split_commands(cli, table_for):
    table_for("binary").write_csv("orders.csv")
    assert cli("features", "orders.csv", "--target", "y").returncode == 0
    matrix = sparse.load_npz("features.npz")
    with np.load("features.npz") as saved:
        names = saved["names"].tolist()
    assert {"amount", "city=上海", "note: not good", "note: [好吃]", "day: month=3"} <= set(names)
    cli("features", "orders.csv", "--target", "y", "--out", "features.parquet")
    dense = pl.read_parquet("features.parquet")
    assert dense.columns == ["row", *names]
    np.testing.assert_array_equal(dense.drop("row").to_numpy(), matrix.toarray())
    header, *rows = cli("split", "orders.csv").stdout.splitlines()
    assert (header.endswith(",y,split,fold"), sum(",test," in row for row in rows)) == (True, 48)
    assert not Path("steelyard-run").exists()


def test_a_recipe_remembers_how_the_file_was_read_and_tested(csv_file, recipe, tmp_path):
    path = csv_file("x\ty\n" + "".join(f"{n * n}\t{n},{100 + n}\n" for n in range(1, 60)))
    ridge = recipe('[[candidates]]\nlearner = "ridge"')
    first = steelyard.fit(path, recipe=ridge, decimal="comma", out=tmp_path / "a")
    assert steelyard.fit(path, recipe=tmp_path / "a" / "recipe.toml").metrics == first.metrics
    steelyard.fit(
        path, recipe=ridge, test=csv_file("x\ty\n95\t9\n87\t7\n", "t.tsv"), out=tmp_path / "b"
    )
    with pytest.raises(InputError, match=r"tested on t\.tsv"):
        steelyard.fit(path, recipe=tmp_path / "b" / "recipe.toml")


@pytest.mark.slow
def test_an_svm_on_unscaled_numbers(recipe):
    table = steelyard.read("sample:breast-cancer").rename({"target": "y"})
    text = '[steps]\nscale = "none"\n[[candidates]]\nlearner = "linear_svm"'
    assert steelyard.fit(table, recipe=recipe(text)).candidates[0].score > 0.88


@pytest.mark.parametrize("seed", range(8))
def test_a_rare_class_in_three_groups_is_tested(seed):
    table = pl.DataFrame({"g": np.arange(200) // 5, "y": ["rare"] * 15 + ["usual"] * 185})
    parts = steelyard.split(table, "y", group="g", seed=seed).table.filter(y="rare")
    assert sorted(parts["split"].value_counts()["count"]) == [5, 10]


def test_a_failing_estimator_of_the_users_is_reported(table_for, recipe):
    options = {"estimator": [LogisticRegression()], "estimator_input": "table"}
    result = steelyard.fit(table_for("binary"), recipe=recipe(LOGISTIC), **options)
    assert result.estimators == []
    assert "candidate-failed" in {each.code for each in result.findings}


def test_guessing_alone_can_be_raced(quick_recipe):
    rng = np.random.default_rng(0)
    table = pl.DataFrame({"x": rng.normal(size=3000), "y": rng.random(3000) < 0.3})
    assert steelyard.fit(table, recipe=quick_recipe("guess")).summary.model.learner == "guess"
