"""Intervals and guessing under a split by time."""

import numpy as np
import polars as pl
import pytest
from pytest import approx  # noqa: PT013

import steelyard
from steelyard.core.tasks import Multiclass, Regression
from steelyard.evaluation.baseline import FromThePast
from steelyard.evaluation.periods import Period, score_ahead, time_blocks
from steelyard.metrics.predictions import Predictions
from steelyard.metrics.table import METRICS, metrics_for
from steelyard.schema.target import Target
from steelyard.tasks.catalog import behaviour_of

RMSE = METRICS["rmse"]


def test_blocks_follow_time_and_keep_each_moment_whole():
    times = np.random.default_rng(0).integers(50, size=500).astype(float)
    blocks = time_blocks(times)
    assert blocks.max() == 9
    assert (np.diff(blocks[np.argsort(times)]) >= 0).all()
    assert len(set(zip(times, blocks, strict=True))) == 50


def period(rows, tested, known):
    return Period(rows, tested, known, behaviour_of(rows.task).guesses(rows, known))


def random_walk(seed, step):
    """Return the periods of a model that is blind to a random walk, and the walk's levels."""
    rng, task, size = np.random.default_rng(seed), Regression(), 60
    level, x = rng.normal(0, step, (8, size)).cumsum().reshape(8, size), rng.normal(size=(8, size))
    truth, rows = x + level + rng.normal(size=(8, size)), np.arange(8 * size)
    history = Target("y", task, rows, truth.ravel(), times=1.0 * rows)
    periods = [
        period(
            Predictions(task, truth[at], x[at] + level[at - 1].mean()),
            history.take(rows.reshape(8, size)[at]),
            history.take(rows[: at * size]),
        )
        for at in range(1, 7)
    ]
    return periods, level


def next_period(seed, step):
    """Return the plain and the widened RMSE of that model, and its RMSE in the next period."""
    periods, level = random_walk(seed, step)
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


@pytest.mark.parametrize("seed", range(5))
def test_the_lead_over_guessing_lies_inside_its_interval(seed):
    lead = score_ahead(random_walk(seed, 0.3)[0], RMSE, {"rmse": RMSE})[1].lead
    assert lead.low < lead.value < lead.high


def test_independent_rows_are_not_widened_much():
    runs = [next_period(seed, 0) for seed in range(40)]
    ratios = [(wide.high - wide.low) / (plain.high - plain.low) for plain, wide, _ in runs]
    assert min(ratios) >= 1
    assert np.median(ratios) < 1.8


def test_guessing_knows_only_what_was_known_when_the_test_began(quick_recipe):
    rng = np.random.default_rng(0)
    y = np.linspace(0, 80, 400) + rng.normal(0, 0.01, 400)
    table = pl.DataFrame({"t": np.arange(400), "x": y + rng.normal(0, 1, 400), "y": y})
    result = steelyard.fit(
        table[rng.permutation(400)], recipe=quick_recipe("ridge"), time="t", keep="x"
    )
    assert result.guessing.value == approx(np.sqrt(np.mean((y[320:] - y[319]) ** 2)))
    assert result.guessing.beaten
    assert result.metrics[result.metric].method == "next-period"
    assert "repeating the last known value" in result.to_text()
    assert "In the next period" in result.to_html()


def quarterly_sales(rng, years=7, shops=15):
    """Each shop has a size and a season of its own."""
    usual = rng.lognormal(5, 1, (shops, 1)) * rng.uniform(0.5, 1.5, (shops, 4))
    sales = np.tile(usual, years) * rng.lognormal(0, 0.03, (shops, 4 * years))
    shop, period = np.indices(sales.shape).reshape(2, -1)
    return sales, pl.DataFrame(
        {
            "quarter": [f"{2017 + n // 4}Q{n % 4 + 1}" for n in period],
            "shop": [f"shop {n}" for n in shop],
            "y": sales.ravel(),
        }
    )


def test_guessing_repeats_each_series_own_season(quick_recipe):
    sales, table = quarterly_sales(np.random.default_rng(0), years=5)
    result = steelyard.fit(table, recipe=quick_recipe("ridge"))
    assert isinstance(result.guessing.strategy, FromThePast)
    assert result.guessing.strategy.en == "repeating the value of a year earlier for each 'shop'"
    assert result.guessing.value == approx(np.sqrt(np.mean((sales[:, 16:] - sales[:, 12:16]) ** 2)))
    assert not result.guessing.beaten


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_next_years_sales_are_not_clearly_worse_than_last_years(seed, tmp_path):
    sales, table = quarterly_sales(np.random.default_rng(seed))
    is_next = pl.col("quarter") >= "2023"
    steelyard.fit(table.filter(~is_next), "y", out=tmp_path)
    model = steelyard.load(tmp_path / "model.steelyard")
    predicted = model.predict(table.filter(is_next))["prediction"].to_numpy().reshape(-1, 4)
    ours, naive = (np.abs(each - sales[:, -4:]).mean() for each in (predicted, sales[:, -8:-4]))
    assert ours < 1.1 * naive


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
    periods = [
        period(whole.take(own), history.take(own), history.take(rows[: own[0]]))
        for own in rows.reshape(-1, size)[1:]
    ]
    scores, guessing = score_ahead(periods, metrics[task.default_metric()], metrics)
    for each in [*scores.values(), *([guessing.lead] if guessing else [])]:
        assert each.value is None or -np.inf < each.low <= each.value <= each.high < np.inf


HISTORY = """format = 3
target = "y"
[[candidates]]
learner = "history"
grid = { time = [["quarter"]], series = [["shop"]], cycle = 365.2425 }
"""


def test_a_test_file_is_set_against_the_same_guess_as_the_latest_rows(quick_recipe):
    _, table = quarterly_sales(np.random.default_rng(0), years=5)
    is_late, options = pl.col("quarter") >= "2021", {"recipe": quick_recipe("ridge")}
    split = steelyard.fit(table, **options)
    given = steelyard.fit(
        table.filter(~is_late), time="quarter", test=table.filter(is_late), **options
    )
    assert given.guessing.strategy == split.guessing.strategy
    assert given.guessing.value == approx(split.guessing.value)


def test_a_period_may_come_as_a_date_and_an_unreadable_one_is_the_latest(csv_file):
    sales, table = quarterly_sales(np.random.default_rng(0), years=5)
    model = steelyard.fit(table, recipe=csv_file(HISTORY, "r.toml")).model
    asked = pl.DataFrame({"quarter": ["2022Q2", "2022-04-01", None, "soon"], "shop": "shop 3"})
    assert model.predict(asked)["prediction"].to_list() == approx(sales[3, [17, 17, 19, 19]])
    assert steelyard.predict(model, asked[:1]).findings == []
    assert "'soon'" in steelyard.predict(model, asked).findings[0].message.en


def test_a_recipe_of_series_still_runs_without_their_column(csv_file):
    sales, table = quarterly_sales(np.random.default_rng(0), years=5)
    model = steelyard.fit(
        table, recipe=csv_file(HISTORY, "r.toml"), drop="shop", time="quarter"
    ).model
    [predicted] = model.predict(pl.DataFrame({"quarter": ["2022Q1"]}))["prediction"]
    assert predicted == approx(sales[:, 16].mean())
