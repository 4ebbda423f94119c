import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import steelyard
from steelyard.training import holdout

ALPHAS = [1.0, 30.0, 100.0, 300.0, 1000.0]
RIDGES = f'format = 3\n[[candidates]]\nlearner = "ridge"\ngrid.alpha = {ALPHAS}\n'


def weak_signal(rows, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, 30))
    return pl.DataFrame(x).with_columns(y=0.5 * x[:, 0] + rng.normal(size=rows))


@pytest.fixture
def dealt(monkeypatch):
    """The folds of the latest fit."""
    folds, deal = [], holdout.every_row_in_turn

    def spy(*arguments):
        folds[:] = deal(*arguments)
        return folds

    monkeypatch.setattr(holdout, "every_row_in_turn", spy)
    return folds


def test_the_predictions_are_those_of_full_nesting_by_scikit_learn(csv_file, dealt):
    table = weak_signal(100)
    result = steelyard.fit(table, "y", recipe=csv_file(RIDGES, "r.toml"))
    x, y, fold_of = table.drop("y").to_numpy(), table["y"].to_numpy(), np.empty(100)
    for at, fold in enumerate(dealt):
        fold_of[fold.validation] = at
    expected, chosen = [], set()
    for fold in dealt:
        search = GridSearchCV(
            make_pipeline(StandardScaler(), Ridge()),
            {"ridge__alpha": ALPHAS},
            cv=PredefinedSplit(fold_of[fold.training]),
            scoring="neg_root_mean_squared_error",
        ).fit(x[fold.training], y[fold.training])
        expected += [*search.predict(x[fold.validation])]
        chosen.add(search.best_params_["ridge__alpha"])
    assert len(chosen) > 1
    assert result.test_predictions["prediction"].to_list() == pytest.approx(expected, abs=1e-3)
    assert (result.scored_rows, result.split.outer_folds, result.model.task) == (
        100,
        5,
        "regression",
    )


def test_the_first_turn_is_the_hold_out_that_split_writes(csv_file):
    table, recipe = weak_signal(200), csv_file(RIDGES, "r.toml")
    every = steelyard.fit(table, "y", recipe=recipe).test_predictions["row"]
    held = steelyard.fit(table, "y", recipe=recipe, test_share=0.2).test_predictions["row"]
    written = steelyard.split(table, "y").table.with_row_index(offset=1).filter(split="test")
    assert sorted(every) == list(range(1, 201))
    assert every[:40].to_list() == held.to_list() == written["index"].to_list()


@pytest.mark.parametrize(
    ("options", "rows"),
    [
        ({}, 200),
        ({"folds": 10}, 200),
        ({"budget": 600}, 200),
        ({"split": "blocks"}, 200),
        ({"test_share": 0.3}, 60),
        ({"effort": "quick"}, 40),
        ({"refit": False}, 40),
        ({"budget": 10}, 40),
        ({"folds": 2}, 40),
    ],
)
def test_which_options_keep_the_hold_out(csv_file, tmp_path, options, rows):
    table, recipe = weak_signal(200), csv_file(RIDGES, "r.toml")
    result = steelyard.fit(table, "y", recipe=recipe, out=tmp_path / "run", **options)
    assert result.scored_rows == rows
    assert steelyard.fit(table, recipe=tmp_path / "run" / "recipe.toml").metrics == result.metrics


@pytest.mark.parametrize(("effort", "rows"), [("standard", 20), ("best", 100)])
def test_a_recipe_of_format_2_tests_as_many_rows_as_it_did(csv_file, effort, rows):
    text = RIDGES.replace("format = 3", f'format = 2\neffort = "{effort}"\nsplit.test_share = 0.2')
    assert steelyard.fit(weak_signal(100), "y", recipe=csv_file(text, "r.toml")).scored_rows == rows


@pytest.mark.parametrize("share", [0, 1, 20, float("nan")])
def test_a_share_must_be_one(share):
    with pytest.raises(steelyard.InputError, match="test_share"):
        steelyard.fit(weak_signal(100), "y", test_share=share)


@pytest.mark.parametrize("options", [{}, {"test_share": 0.2}])
def test_classes_of_a_row_or_two_count_as_the_misses_that_they_would_be(csv_file, options):
    def addresses(rows, seed):
        districts = np.random.default_rng(seed).zipf(1.35, rows) % 5000
        codes = [f"c{each}" for each in districts]
        other = np.random.default_rng(seed).normal(size=rows)
        return pl.DataFrame({"code": codes, "other": other, "y": [f"d{n}" for n in districts]})

    text = 'format = 3\nkeep = ["code"]\n[[candidates]]\nlearner = "logistic"\ngrid.C = 100'
    known, fresh = addresses(400, 0), addresses(5000, 1)
    result = steelyard.fit(known, "y", recipe=csv_file(text, "r.toml"), **options)
    accuracy = (result.model.predict(fresh)["prediction"] == fresh["y"]).mean()
    # The tested models learned from fewer rows, and so know fewer of the classes.
    assert accuracy - 0.2 < result.metrics["accuracy"].value < accuracy
    assert result.new_classes == pytest.approx(1 - fresh["y"].is_in([*known["y"]]).mean(), abs=0.1)
    assert result.new_classes == known["y"].is_unique().mean()
    assert result.suspects.is_empty()
    sentence = f"About {result.new_classes:.0%} of new rows will be of a class"
    assert sentence in result.to_text()
    assert sentence in result.to_html()


def test_in_turns_of_time_guessing_knows_what_each_turn_s_model_knows(csv_file):
    rng = np.random.default_rng(0)
    table = pl.DataFrame({"t": np.arange(600), "x": rng.normal(size=600), "y": np.arange(600.0)})
    recipe = csv_file(RIDGES.replace("\n", "\nsplit.outer_folds = 5\n", 1), "r.toml")
    result = steelyard.fit(table, "y", recipe=recipe, time="t", keep="t")
    # Each of five periods of 100 rows is guessed by the last value before it.
    assert result.guessing.scores["mae"] == pytest.approx(50.5, abs=0.5)


def test_classes_of_one_row_leave_the_ranking_scores_alone(csv_file, recwarn):
    rng = np.random.default_rng(0)
    y = np.r_[np.arange(60) % 12, 12 + np.arange(25)]
    table = pl.DataFrame(rng.normal(0, 0.1, (85, 12)) + np.eye(37, 12)[y])
    table = table.with_columns(y=pl.Series([f"c{each}" for each in y]))
    recipe = csv_file('format = 3\n[[candidates]]\nlearner = "logistic"', "r.toml")
    result = steelyard.fit(table, "y", recipe=recipe, task="multiclass")
    assert result.metrics["accuracy"].value <= 60 / 85
    assert result.metrics["roc_auc"].value > 0.95
    assert not recwarn.list


def test_a_share_cannot_go_with_a_test_file():
    with pytest.raises(steelyard.InputError, match="cannot be used together"):
        steelyard.fit(weak_signal(100), "y", test=weak_signal(50, 1), test_share=0.3)
