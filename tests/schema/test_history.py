"""Naive forecasts and calendars, against searches row by row and the standard library."""

from datetime import date, datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx  # noqa: PT013

from steelyard.schema.calendar import Calendar
from steelyard.schema.history import Totals


def panel(seed, rows=300):
    rng = np.random.default_rng(seed)
    keys = rng.integers(1, 9, rows).astype(np.uint64)
    return keys, 1.0 * rng.integers(30, size=rows), rng.normal(size=(rows, 2))


@pytest.mark.parametrize("window", [1, 4, 52])
@pytest.mark.parametrize("seed", range(3))
def test_a_recent_level_is_the_mean_of_the_series_last_moments(seed, window):
    keys, times, values = panel(seed)
    weights = np.random.default_rng(seed).uniform(1, 9, len(keys)) if seed else np.ones(len(keys))
    history = Totals(keys, times, values, weights, are_shares=False).history(window)
    for key in range(10):  # 0 and 9 are unknown, and get the level of all the series
        own = keys == key if key in keys else np.ones(len(keys), dtype=bool)
        recent = own & np.isin(times, np.unique(times[own])[-window:])
        [found] = history.at(np.array([key], np.uint64), np.array([45.0]))
        assert found == approx(np.average(values[recent], 0, weights[recent]))


@pytest.mark.parametrize("cycle", [4, 7])
def test_a_season_repeats_the_latest_known_one_however_far_ahead(cycle):
    sales = np.random.default_rng(0).normal(size=(3, 30))
    keys, times = np.indices(sales.shape).reshape(2, -1)
    totals = Totals(keys.astype(np.uint64), 1.0 * times, sales.reshape(-1, 1), are_shares=False)
    ahead = np.arange(30, 60)
    for key, own in enumerate(sales):
        found = totals.history(cycle=cycle).at(np.full(30, key, np.uint64), 1.0 * ahead)
        assert found[:, 0] == approx(np.resize(own[-cycle:], 30))


def test_a_thinned_history_answers_the_future_as_the_whole_does():
    rng = np.random.default_rng(0)
    keys, times = (each.ravel() for each in np.indices((40, 1500)))
    values = rng.normal(size=(len(keys), 1))
    whole = Totals(keys.astype(np.uint64), 1.0 * times, values, are_shares=False).history(cycle=7)
    asked = rng.integers(45, size=500).astype(np.uint64), 1.0 * rng.integers(1500, 1600, 500)
    assert len(whole.thinned().values) < len(whole.values) / 2
    np.testing.assert_array_equal(whole.thinned().at(*asked), whole.at(*asked))


WRITTEN = {
    "parts": lambda t: [t.year, t.month, t.day, t.hour],
    "digits": lambda t: [int(f"{t:%Y%m%d%H}")],
    "seconds": lambda t: [(t - datetime(1970, 1, 1)).total_seconds()],
    "serial": lambda t: [(t - datetime(1899, 12, 30)) / timedelta(days=1)],
}


@pytest.mark.parametrize("form", WRITTEN)
@given(
    st.lists(
        st.tuples(st.dates(date(1991, 1, 1), date(2039, 1, 1)), st.integers(0, 23)), min_size=2
    )
)
def test_the_days_between_two_moments_are_the_calendars(form, moments):
    moments = [datetime(day.year, day.month, day.day, hour) for day, hour in moments]
    numbers = np.array([WRITTEN[form](each) for each in moments], dtype=float)
    days = Calendar.of(numbers).days(numbers)
    expected = [(each - moments[0]) / timedelta(days=1) for each in moments]
    assert days - days[0] == approx(expected, abs=1e-6)
