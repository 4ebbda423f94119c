"""Which numbers are taken for codes."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import steelyard
from steelyard.schema.codes import ValueCounts, find_codes

RNG = np.random.default_rng(0)
DRAWS = {
    "temperature": lambda rows: RNG.normal(18, 8, rows).round(1),
    "sensor": lambda rows: RNG.normal(1100, 200, rows).round(),
    "age": lambda rows: RNG.integers(18, 91, rows),
    "rating": lambda rows: RNG.integers(1, 6, rows),
    "flag": lambda rows: RNG.integers(0, 2, rows),
    "count": lambda rows: RNG.poisson(3, rows),
    "days": lambda rows: RNG.integers(0, 400, rows),
    "income": lambda rows: RNG.lognormal(8, 1.2, rows).round(),
    "profit": lambda rows: RNG.normal(0, 900, rows).round(),
    "pareto": lambda rows: (10 * RNG.pareto(1, rows)).round(),
    "student": lambda rows: (10 * RNG.standard_t(2, rows)).round(),
    "zero-inflated": lambda rows: RNG.normal(5000, 50, rows).round() * (RNG.random(rows) < 0.3),
    "capped": lambda rows: RNG.lognormal(5.5, 1, rows).round().clip(max=999),
    "floored": lambda rows: RNG.normal(0, 80, rows).round().clip(min=-99),
    "difference": lambda rows: RNG.poisson(6, rows) - RNG.poisson(1, rows),
    "of-a-city": lambda rows: RNG.choice(RNG.lognormal(12, 2, 25).round(), rows),
}


def coded(draw, codes, share=0.2, rows=500):
    values = DRAWS[draw](rows).astype(float)
    count = round(share * rows)
    values[:count] = np.resize(codes, count)
    return values


def codes_of(*columns):
    numbers = {str(at): np.asarray(each, float) for at, each in enumerate(columns)}
    return list(find_codes(numbers).values())


@pytest.mark.parametrize("share", [0.02, 0.2, 0.9])
@pytest.mark.parametrize(
    ("draw", "codes"),
    [
        ("temperature", (-200,)),
        ("temperature", (999.9,)),
        ("temperature", (-999.25,)),
        ("temperature", (-1.7e308,)),
        ("sensor", (-200,)),
        ("sensor", (32767,)),
        ("sensor", (54321,)),
        ("age", (-1,)),
        ("age", (998, 999)),
        ("age", (-999, 9999)),
        ("rating", (99,)),
        ("rating", (-1,)),
        ("rating", (8, 9)),
        ("flag", (-999,)),
        ("count", (-9, -8)),
        ("days", (-1,)),
        ("income", (-1,)),
    ],
)
def test_a_code_is_found(draw, codes, share):
    assert codes_of(coded(draw, codes, share)) == [codes]


@pytest.mark.parametrize("rows", [15, 100, 3000])
@pytest.mark.parametrize("draw", DRAWS)
def test_a_clean_column_has_none(draw, rows):
    assert codes_of(*(DRAWS[draw](rows) for _ in range(10))) == [()] * 10


@pytest.mark.parametrize(
    "rows_by_value",
    [
        {-1: 50, 1: 50},
        {-1: 30, 0: 40, 1: 30},
        {-2: 20, -1: 30, 1: 30, 2: 20},
        {0: 90, 1000: 5, 1001: 5, 1002: 5},
        {1: 20, 2: 20, 3: 20, 365: 10},
        {1: 10, 2: 10, 3: 10, 99: 70},
        {5: 10, 10: 10, 999: 80},
        {9: 30, 19: 30, 29: 20, 49: 10, 999: 10},
        {-80: 20, -20: 20, 4: 30, 25: 30},
    ],
    ids=str,
)
def test_few_values_are_what_they_say(rows_by_value):
    assert codes_of(np.repeat([*rows_by_value], [*rows_by_value.values()])) == [()]


def test_a_code_must_recur_even_in_a_small_table():
    ages = [23, 31, 35, 42, 47, 58, 64]
    assert codes_of([*ages, 999]) == [()]
    assert codes_of([*ages, 999, 999]) == [(999,)]


@pytest.mark.parametrize("slip", [450, 4500])
def test_a_slip_does_not_hide_a_code(slip):
    assert codes_of([*coded("age", [999]), slip]) == [(999,)]


@pytest.mark.parametrize(("draw", "code"), [("profit", -200), ("income", 9999), ("count", -1)])
def test_other_columns_show_a_code_that_is_less_far_out(draw, code):
    column = coded(draw, [code], 0.02)
    assert codes_of(column) == [()]
    assert codes_of(column, coded("age", [code])) == [(code,), (code,)]


def test_a_cap_stays_though_it_is_another_columns_code():
    assert codes_of(DRAWS["capped"](500), coded("age", [999])) == [(), (999,)]


@given(st.lists(st.integers(0, 900), max_size=5), st.sampled_from(sorted(DRAWS)))
def test_the_batches_ends_are_the_whole_columns(cuts, draw):
    values = RNG.permutation(coded(draw, [-999], rows=900))
    first, *others = (ValueCounts.of(each).ends() for each in np.split(values, sorted(cuts)))
    added, whole = sum(others, first), ValueCounts.of(values).ends()
    assert added.values == pytest.approx(whole.values)
    assert added.rows.tolist() == whole.rows.tolist()


@pytest.mark.parametrize("draw", DRAWS)
def test_a_long_columns_ends_are_found_without_sorting_it(draw):
    values = RNG.permutation([*coded(draw, [-999], 0.001, rows=30_000), np.nan, np.inf])
    quick, sorted_ = ValueCounts.ends_of(values), ValueCounts.of(values).ends()
    assert quick.values == pytest.approx(sorted_.values)
    assert quick.rows.tolist() == sorted_.rows.tolist()


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["adult.csv.gz", "ames_housing.csv.gz", "la_homes.csv", "doctor_visits.csv"]
)
def test_real_caps_and_top_codes_stay(data, name):
    numbers = steelyard.read(data / name, missing="none").select(pl.col(pl.Float64))
    for rows in (numbers, numbers.head(1000), numbers.tail(300)):
        assert not any(codes_of(*(each.to_numpy() for each in rows)))
