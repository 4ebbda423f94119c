"""A budget ends long fits. The clock here is one that ticks whenever it is read."""

from dataclasses import replace
from itertools import count

import numpy as np
import polars as pl
import pytest

import steelyard
from steelyard.core.concurrency import deadline
from steelyard.core.tasks import Regression
from steelyard.learners.catalog import LEARNERS
from steelyard.learners.training_set import TrainingSet

X = np.random.default_rng(0).normal(size=(30_000, 4))
ROWS = TrainingSet(X, X[:, 0] * X[:, 1], Regression(), np.zeros(4, bool), 0)


@pytest.fixture
def ticking(monkeypatch):
    ticks = count()
    monkeypatch.setattr(deadline, "monotonic", lambda: next(ticks) / 100)


@pytest.mark.parametrize(
    ("name", "settings", "size", "most"),
    [
        ("lightgbm", {"rounds": 20_000}, lambda each: len(each.roots), 10),
        ("forest", {"trees": 5000}, lambda each: len(each.roots), 10),
        ("network", {"epochs": 10_000}, lambda each: len(each.inner.losses) + 1, 1),
        ("rbf_svm", {}, lambda each: len(each.weights), 3000),
        ("kernel_ridge", {}, lambda each: len(each.inner.weights), 2000),
    ],
)
def test_every_long_fit_ends_with_what_it_has(name, settings, size, most, ticking):
    learner, rows = LEARNERS[name], replace(ROWS, deadline=deadline.Deadline.after(0.1))
    defaults = {key: each.default for key, each in learner.settings.items()}
    [fitted] = learner.fit(rows, [defaults | settings])
    assert 0 < size(fitted) <= most
    assert rows.deadline.was_reached
    assert np.isfinite(fitted.apply(X[:10])).all()


def test_a_deadline_that_is_not_reached_changes_no_forest():
    settings = {key: each.default for key, each in LEARNERS["forest"].settings.items()} | {
        "trees": 9
    }
    rows = ROWS.sample(300)
    timed = replace(rows, deadline=deadline.Deadline.after(1e6))
    first, second = (LEARNERS["forest"].fit(each, [settings])[0] for each in (rows, timed))
    np.testing.assert_array_equal(first.thresholds, second.thresholds)


@pytest.mark.slow
def test_the_only_candidate_is_cut_short_in_the_search_and_in_the_final_fits(csv_file, ticking):
    text = 'format = 2\n[[candidates]]\nlearner = "lightgbm"\ngrid.rounds = 20000\n'
    table = pl.DataFrame(X[:300]).with_columns(y=ROWS.targets[:300])
    result = steelyard.fit(table, "y", recipe=csv_file(text, "recipe.toml"), budget=0.01)
    [(_, trees)] = result.model.pipelines[0].predictors
    assert 10 < len(trees.roots) <= 200
    assert "budget-reached" in {each.code for each in result.findings}
