import numpy as np
import polars as pl
import pytest
from sklearn.metrics import balanced_accuracy_score, roc_curve

import steelyard
from steelyard.audit.leaks.separation import best_range, dependence, youden

ROWS = 800


def orders(seed, classes=2):
    """Return a table with an honest, weak signal, and a column for each kind of leak."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(ROWS, 4)).round(3)
    risk = x[:, 0] + 1.5 * rng.normal(size=ROWS)
    y = np.digitize(risk, np.quantile(risk, np.arange(1, classes) / classes))
    bad = (y == 1) ^ (rng.random(ROWS) < 0.01)
    due, city = rng.integers(100, 5000, ROWS), rng.integers(0, 6, ROWS)
    placed = np.datetime64("2023-01-01") + rng.integers(0, 700, ROWS)
    promised, cities = placed + rng.integers(5, 30, ROWS), np.array(list("京沪穗深蓉杭"))

    def either(yes, no):
        return np.where(bad, rng.uniform(*yes, ROWS), rng.uniform(*no, ROWS))

    leaks = {
        "tie": (due * either((0, 0.9), (1, 1))).round(),
        "comparison": (due * either((1, 1.4), (0.7, 1))).round(2),
        "margin": (due * either((0.3, 0.9), (0.99, 1.01))).round(2),
        "cliff": (due * either((0.5, 0.8), (0.8, 1))).round(2),
        "duration": placed + either((90, 120), (0, 30)).astype(int),
        "late": promised + np.floor(either((1, 5), (-5, 1))).astype(int),
        "category": cities[(city + bad * rng.integers(1, 6, ROWS)) % 6],
    }
    known = {"due": due, "placed": placed, "promised": promised, "city": cities[city], "y": y}
    return pl.DataFrame(x).hstack(pl.DataFrame(known)), leaks


def left_out(result):
    return [each.name for each in result.columns if not each.used]


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("kind", ["tie", "comparison", "margin", "cliff", "duration", "late"])
def test_the_column_written_afterwards_goes(kind, classes):
    table, leaks = orders(classes, classes)
    assert left_out(steelyard.inspect(table.with_columns(later=leaks[kind]), "y")) == ["later"]


def test_one_of_two_categories_goes_in_any_order_of_columns():
    table, leaks = orders(0)
    table = table.with_columns(sent_to=leaks["category"])
    found = left_out(steelyard.inspect(table, "y"))
    assert found in (["city"], ["sent_to"])
    assert left_out(steelyard.inspect(table.select(table.columns[::-1]), "y")) == found


@pytest.mark.slow
@pytest.mark.parametrize("width", [50, 150])
def test_two_pairs_are_found_among_many_columns(width):
    table, leaks = orders(1)
    noise = np.random.default_rng(5).normal(size=(width, ROWS)).round(2)
    more = {f"n{at}": each for at, each in enumerate(noise)}
    table = table.with_columns(**more, paid=leaks["tie"], closed=leaks["duration"])
    assert left_out(steelyard.inspect(table, "y")) == ["paid", "closed"]


@pytest.mark.slow
def test_the_score_is_that_of_the_clean_table_and_keep_restores(quick_recipe):
    table, leaks = orders(0)
    leaky = table.with_columns(paid=leaks["tie"])
    result, clean = (
        steelyard.fit(each[:600], recipe=quick_recipe(), test=each[600:]) for each in (leaky, table)
    )
    assert result.metrics == clean.metrics
    assert result.with_leaks.metrics["accuracy"].value > 0.9
    assert left_out(steelyard.fit(leaky, recipe=quick_recipe(), keep="paid")) == []


@pytest.mark.parametrize("seed", range(4))
def test_an_easy_boundary_keeps_its_columns_and_is_named(seed):
    a, b, c, noise = np.random.default_rng(seed).normal(size=(4, ROWS)).round(3)
    found = steelyard.inspect(pl.DataFrame({"a": a, "b": b, "c": c, "y": a - b > noise / 20}), "y")
    assert left_out(found) == []
    assert [each.columns for each in found.findings if each.code == "possible-leak"] == [("a", "b")]


@pytest.mark.parametrize("seed", range(4))
def test_ratings_that_often_tie_are_no_leak(seed):
    rng = np.random.default_rng(seed)
    a, b = (3 + rng.normal(size=(2, ROWS)) + rng.normal(size=ROWS)).round().clip(1, 5)
    table = pl.DataFrame({"a": a, "b": b, "y": a - b > rng.normal(0, 0.4, ROWS)})
    assert left_out(steelyard.inspect(table, "y")) == []


@pytest.mark.parametrize("seed", range(5))
def test_the_best_range_agrees_with_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    actual = rng.random(200) < 0.3
    values = (actual + rng.normal(size=200)).round(1)
    called = best_range(values, actual)
    false_alarms, found, _ = roc_curve(actual, values, drop_intermediate=False)
    assert youden(called, actual) == pytest.approx(np.ptp(found - false_alarms))
    assert youden(called, actual) == pytest.approx(
        balanced_accuracy_score(actual, called, adjusted=True)
    )


def test_the_dependence_of_unrelated_series_is_about_standard_normal():
    draws = np.random.default_rng(0).normal(size=(300, 2, 400))
    scores = [dependence(a, b) for a, b in draws]
    assert (np.mean(scores), np.std(scores)) == pytest.approx((0, 1), abs=0.2)
    assert dependence(draws[0, 0], np.abs(draws[0, 0]) * draws[0, 1]) > 4


def test_a_wide_gap_between_two_bells_is_a_rule():
    rng = np.random.default_rng(0)
    defaulted, due = rng.random(600) < 0.3, rng.lognormal(7, 1, 600).round(2)
    share = np.where(defaulted, rng.normal(0.6, 0.07, 600), rng.normal(1, 0.004, 600))
    table = pl.DataFrame({"due": due, "paid": (due * share).round(2), "x": rng.random(600)})
    found = steelyard.inspect(table.with_columns(y=defaulted), "y")
    assert [each.name for each in found.columns if not each.used] == ["paid"]


def test_the_two_scores_of_a_match_give_its_winner_away():
    rng = np.random.default_rng(0)
    rating = rng.normal(size=ROWS).round(2)
    home, away = rng.normal(100 + 3 * rating, 12).round(1), rng.normal(100, 12, ROWS).round(1)
    table = pl.DataFrame({"rating": rating, "home": home, "away": away, "y": home > away})
    assert left_out(steelyard.inspect(table, "y")) in (["home"], ["away"])


def test_a_duration_is_judged_as_a_column_would_be_though_its_edge_is_blurred():
    table, _ = orders(0)
    rng = np.random.default_rng(1)
    days = rng.normal(np.where(table["y"], 64, 20), 9).round().clip(min=0).astype(int)
    closed = table["placed"].to_numpy() + days
    assert left_out(steelyard.inspect(table.with_columns(closed=closed), "y")) == ["closed"]
