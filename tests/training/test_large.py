"""`fit` on tables too large to search in full, or to hold."""

import numpy as np
import polars as pl
import pytest

import steelyard
from steelyard import InputError
from steelyard.learners.learner import Learner
from steelyard.training.setup import memory


def test_a_sample_chooses_and_all_rows_train(csv_file):
    rng = np.random.default_rng(0)
    x = rng.normal(size=3000)
    table = pl.DataFrame({"x": x, "y": np.where(x > 2.5, "rare", np.where(x > 0, "a", "b"))})
    recipe = (
        'format = 1\ntarget = "y"\n[split]\nsearch_rows = 300\n[[candidates]]\nlearner = "logistic"'
    )
    screened = steelyard.fit(table, recipe=csv_file(recipe, "r.toml"))
    everything = steelyard.fit(
        table, recipe=csv_file(recipe.replace("300", "9000"), "r.toml"), test_share=0.2
    )
    assert (screened.split.sampled_rows, everything.split.sampled_rows) == (
        pytest.approx(300, abs=30),
        None,
    )
    [(_, ours)], [(_, theirs)] = (
        each.model.pipelines[0].predictors for each in (screened, everything)
    )
    np.testing.assert_array_equal(ours.weights, theirs.weights)
    assert (screened.split.training_rows, screened.summary.model.rows) == (2400, 3000)
    assert screened.suspects["y"].equals(table["y"].gather(screened.suspects["row"] - 1))


def test_a_fit_that_cannot_fit_is_refused_at_once(table_for, tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "bytes_free", lambda: 200_000)
    with pytest.raises(InputError, match=r"240 rows needs about .* Keep about \d+ rows"):
        steelyard.fit(table_for("binary"), "y", out=tmp_path / "run")
    assert not (tmp_path / "run").exists()
    (tmp_path / "t.csv").write_bytes(bytes(150_000))
    with pytest.raises(InputError, match=r"Reading t\.csv needs"):
        steelyard.fit(tmp_path / "t.csv", "y")


def test_the_estimators_sample_and_guard_the_memory_as_fit_does(csv_file, monkeypatch):
    x = np.random.default_rng(0).normal(size=(3000, 2))
    recipe = 'format = 1\n[split]\nsearch_rows = 300\n[[candidates]]\nlearner = "ridge"'
    regressor, sizes = steelyard.SteelyardRegressor(recipe=csv_file(recipe, "r.toml")), []
    fit = Learner.fit
    monkeypatch.setattr(Learner, "fit", lambda *a: sizes.append(len(a[1].targets)) or fit(*a))
    regressor.fit(x, x.sum(axis=1))
    assert sizes == [240] * 5 + [3000]
    monkeypatch.setattr(memory, "bytes_free", lambda: 200_000)
    with pytest.raises(InputError, match="3,000 rows needs about"):
        regressor.fit(x, x.sum(axis=1))
