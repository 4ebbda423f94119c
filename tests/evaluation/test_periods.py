"""Intervals and guessing under a split by time."""

import numpy as np
import polars as pl
import pytest
from pytest import approx  # noqa: PT013

import steelyard
from steelyard.core.tasks import Multiclass, Regression
from steelyard.evaluation.baseline import LAST_KNOWN
from steelyard.evaluation.periods import Period, last_known, score_ahead, time_blocks
from steelyard.metrics.predictions import Predictions
from steelyard.metrics.table import METRICS, metrics_for
from steelyard.schema.target import Target

RMSE = METRICS["rmse"]


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("task", [Regression(), Multiclass(tuple("abc"))], ids=["amount", "class"])
def test_the_last_known_value_matches_a_search_row_by_row(task, grouped):
    rng = np.random.default_rng(0)
    times, groups = 1.0 * rng.integers(40, size=200), rng.integers(60, size=200)
    values = rng.integers(3, size=200)
    history = Target("y", task, np.arange(200), values, groups if grouped else None, times)
    tested = np.flatnonzero(times > 25)
    usual, count = last_known(history, history.take(tested))
    for place, row in enumerate(tested):
        earlier = times < times[row]
        if grouped and (own := earlier & (groups == groups[row])).any():
            earlier = own
        latest = earlier & (times == times[earlier].max())
        assert usual[place] == approx(task.encode(values[latest]).mean(axis=0))
        assert count[place] == latest.sum()


def test_blocks_follow_time_and_keep_each_moment_whole():
    times = np.random.default_rng(0).integers(50, size=500).astype(float)
    blocks = time_blocks(times)
    assert blocks.max() == 9
    assert (np.diff(blocks[np.argsort(times)]) >= 0).all()
    assert len(set(zip(times, blocks, strict=True))) == 50


def next_period(seed, step):
    """Return the plain and the widened RMSE of a model blind to a random walk, and the next."""
    rng, task, size = np.random.default_rng(seed), Regression(), 60
    level, x = rng.normal(0, step, (8, size)).cumsum().reshape(8, size), rng.normal(size=(8, size))
    truth, rows = x + level + rng.normal(size=(8, size)), np.arange(8 * size)
    history = Target("y", task, rows, truth.ravel(), times=1.0 * rows)
    periods = [
        Period(
            Predictions(task, truth[at], x[at] + level[at - 1].mean()),
            history.take(rows.reshape(8, size)[at]),
            history,
        )
        for at in range(1, 7)
    ]
    wide = score_ahead(periods, RMSE, {"rmse": RMSE})[0]["rmse"]
    return (
        RMSE.estimate(periods[-1].rows),
        wide,
        np.sqrt(1 + np.mean((level[7] - level[6].mean()) ** 2)),
    )


def test_the_next_period_of_a_random_walk_is_covered():
    runs = [next_period(seed, 0.3) for seed in range(60)]
    assert np.mean([plain.low <= true <= plain.high for plain, _, true in runs]) < 0.6
    assert np.mean([wide.low <= true <= wide.high for _, wide, true in runs]) >= 0.88


def test_independent_rows_are_not_widened_much():
    runs = [next_period(seed, 0) for seed in range(40)]
    ratios = [(wide.high - wide.low) / (plain.high - plain.low) for plain, wide, _ in runs]
    assert min(ratios) >= 1
    assert np.median(ratios) < 1.8


@pytest.mark.parametrize("learner", ["ridge", "logistic"])
def test_a_fit_by_time_is_set_against_the_last_known_value(quick_recipe, learner):
    rng = np.random.default_rng(0)
    walk = rng.normal(size=400).cumsum()
    y = walk if learner == "ridge" else np.arange(400) // 15 % 2
    table = pl.DataFrame({"t": np.arange(400), "x": y + rng.normal(0, 5, 400), "y": y})
    result = steelyard.fit(table[rng.permutation(400)], recipe=quick_recipe(learner), time="t")
    assert (result.guessing.strategy, result.guessing.beaten) == (LAST_KNOWN, False)
    if learner == "ridge":
        assert result.guessing.value == approx(np.sqrt(np.mean(np.diff(y)[-80:] ** 2)))
    else:
        assert result.guessing.scores["accuracy"] == approx(np.mean(np.diff(y)[-80:] == 0))
    assert result.metrics[result.metric].method == "next-period"
    assert "repeating the last known value" in result.to_text()
    assert "In the next period" in result.to_html()


@pytest.mark.parametrize("moments", [3, 7])
def test_few_moments_and_groups_still_give_finite_intervals(quick_recipe, moments):
    rng = np.random.default_rng(0)
    x, rows = rng.normal(size=210), np.arange(210)
    table = pl.DataFrame(
        {"t": rows % moments, "who": rows // 7, "x": x, "y": x + rng.normal(size=210)}
    )
    result = steelyard.fit(table, recipe=quick_recipe("ridge"), time="t", group="who")
    assert result.to_json()
    assert all(np.isfinite([each.low, each.high]).all() for each in result.metrics.values())
    assert "For new subjects in the next period" in result.to_html()


@pytest.mark.parametrize("seed", range(24))
def test_tiny_flawless_or_one_class_periods_give_ordered_finite_intervals(seed):
    rng, size = np.random.default_rng(seed), [2, 5, 30][seed % 3]
    task = Regression() if seed % 2 else Multiclass(tuple("abc"))
    rows = np.arange(size * rng.integers(2, 7))
    truth = (rows // rng.choice([1, 7, 40]) % 3).astype(float if seed % 2 else int)
    answers = np.where(rng.random(len(rows)) < rng.choice([0, 0.1, 0.9]), truth[::-1], truth)
    proba = None if seed % 2 else task.encode(answers)
    whole, metrics = Predictions(task, truth, answers, proba), metrics_for(task.scope)
    history = Target("y", task, rows, truth, times=1.0 * rows)
    periods = [Period(whole.take(p), history.take(p), history) for p in rows.reshape(-1, size)[1:]]
    scores, guessing = score_ahead(periods, metrics[task.default_metric()], metrics)
    for each in [*scores.values(), *([guessing.lead] if guessing else [])]:
        assert each.value is None or -np.inf < each.low <= each.value <= each.high < np.inf
