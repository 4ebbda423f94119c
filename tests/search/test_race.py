"""A race that failures or the clock interrupt still ends with a model."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import steelyard
from steelyard.search import race
from steelyard.search.running.folds import FoldResult, FoldRunner
from steelyard.search.running.scheduler import Scheduler
from steelyard.search.space import effort

X = np.random.default_rng(0).normal(size=(250, 3))
# A line, which trees and kernels clearly trail.
TABLE = pl.DataFrame(X).with_columns(y=X @ [3, 2, 1] + np.sin(np.arange(250)) / 10)


def fit_with(monkeypatch, **changes):
    monkeypatch.setitem(effort.EFFORTS, "quick", replace(effort.EFFORTS["quick"], **changes))
    return steelyard.fit(TABLE, "y", effort="quick", split="random", jobs=1)


def fail(monkeypatch, is_failing):
    fit = FoldRunner.fit

    def failing(runner, task, seconds):
        return FoldResult([], failure="broken") if is_failing(task) else fit(runner, task, seconds)

    monkeypatch.setattr(FoldRunner, "fit", failing)


@pytest.mark.parametrize("rows_to_race", [10, 60])
def test_a_dropped_member_can_win_once_the_leaders_fail(monkeypatch, rows_to_race):
    fail(monkeypatch, lambda task: task.place == 3 and task.learner != "guess")
    result = fit_with(monkeypatch, rows_to_race=rows_to_race, runs_every_fold=True)
    assert "candidate-failed" in {each.code for each in result.findings}
    assert result.metrics["r2"].value > 0.5


def test_every_member_may_fail_before_the_losers_are_dropped(monkeypatch):
    fail(monkeypatch, lambda task: task.place == 1 and task.learner != "guess")
    result = fit_with(monkeypatch, rows_to_race=60, runs_every_fold=True)
    assert result.summary.model.learner == "guess"


def test_time_that_runs_out_after_the_samples_keeps_the_best_of_them(monkeypatch):
    def time_to_stop(scheduler):
        has_sampled = any(each.rows is None for each in scheduler.trials)
        return -np.inf if has_sampled else np.inf

    monkeypatch.setattr(race, "_FEWEST_SAMPLED", 40)
    monkeypatch.setattr(Scheduler, "_time_to_stop", time_to_stop)
    result = fit_with(monkeypatch, work=1e6)
    assert "budget-reached" in {each.code for each in result.findings}
    assert result.metrics["r2"].value > 0.9
