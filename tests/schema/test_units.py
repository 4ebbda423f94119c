"""Amounts whose units vary from cell to cell, and times that a program counted."""

from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest

import steelyard
from steelyard.schema.columns import ColumnReader

STEPS = np.arange(40)


def read(cells):
    return steelyard.read(pl.DataFrame({"x": cells}))["x"]


@pytest.mark.parametrize(
    ("write", "amounts"),
    [
        (lambda n: f"{20 + n}g" if n % 5 == 0 else f"{20 + n}", 20 + STEPS),
        (lambda n: f"{20 + n} 元" if n % 5 == 0 else f"{20 + n}", 20 + STEPS),
        (lambda n: f"{3 + n // 12}岁{n % 12}个月".replace("岁0个月", "岁"), 3 + STEPS / 12),
        (lambda n: f"{n // 12}y {n % 12}m" if n > 11 else f"{n}m", STEPS / 12),
        (lambda n: f"{4 + n // 12}'{n % 12}\"", 4 + STEPS / 12),
        (lambda n: f"{4 + n // 12} ft {n % 12} in", 4 + STEPS / 12),
        (lambda n: f"{n // 6}h{n % 6}0m" if n > 5 else f"{n}0m", STEPS / 6),
        (lambda n: f"{n // 6}小时{n % 6}0分钟", STEPS / 6),
        (lambda n: f"{30 + n // 7}w{n % 7}d" if n % 7 else f"{30 + n // 7}w", 30 + STEPS / 7),
        (lambda n: f"{n}00g" if n < 10 else f"{n / 10}kg", STEPS / 10),
        (lambda n: f"{n}w" if n < 30 else f"{n - 29}m", np.r_[:30, (1 + STEPS[:10]) * 365.25 / 84]),
    ],
)
def test_amounts_are_read_in_their_usual_unit(write, amounts):
    assert read([*map(write, STEPS)]).to_list() == pytest.approx(amounts)


@pytest.mark.parametrize(
    "cells",
    [
        ["1年", "6个月", "3个月", "2年"] * 10,
        [f"{n}a" if n % 5 == 0 else f"{n}" for n in range(10, 30)] * 2,
        [f"{n}{('g', 'kg', '')[n % 3]}" for n in range(10, 30)] * 2,
        [f"{n}{('m', 'm', 'k')[n % 3]}" for n in range(10, 30)] * 2,
        [f"{n}{('g', 'ml')[n % 2]}" for n in range(10, 30)] * 2,
    ],
    ids=["terms", "house numbers", "bare among two units", "millions", "two sorts"],
)
def test_what_cannot_be_put_on_one_scale_stays_as_it_is(cells):
    assert read(cells).to_list() == cells


@pytest.mark.parametrize("few", [["3 months", "6 months", "9 months"], ["0.5kg", "0.2kg", "0.8kg"]])
def test_a_few_cells_do_not_give_their_unit_to_numbers_unlike_them(few):
    assert read([*map(str, range(1, 80)), *few]).to_list() == [*range(1, 80), None, None, None]


def test_a_date_among_others_is_never_unix_time():
    days = [f"2024-01-{day:02}" for day in range(1, 29)]
    assert read([*days, "1381234567"]).null_count() == 1


def test_a_model_converts_new_cells_to_its_own_unit(quick_recipe):
    table = pl.DataFrame({"x": [f"{n / 10}kg" for n in STEPS], "y": STEPS + STEPS % 3 * 5.5})
    model = steelyard.fit(table, recipe=quick_recipe("ridge"), split="random").model
    assert model.predict({"x": ["1.5kg", "1500g", "3斤"]})["prediction"].n_unique() == 1


@pytest.mark.parametrize("name", ["_input_hash", "taskHash", "crc32", "row checksum"])
def test_hashes_are_ids(name):
    hashes = np.random.default_rng(0).integers(-(2**31), 2**31, 40)
    assert steelyard.inspect(pl.DataFrame({name: hashes, "x": STEPS / 3})).columns[0].kind == "id"


@pytest.mark.parametrize("ticks", [1, 1.0, 1000, 10**6, 10**9])
def test_unix_time_is_a_date_when_it_is_said_to_be(ticks):
    moments = [datetime(2023, 11, 5) + timedelta(seconds=int(n) * 90_001) for n in STEPS]
    counts = [int(each.replace(tzinfo=UTC).timestamp()) * ticks for each in moments]
    reader = ColumnReader.open({"x": counts}, {})
    assert reader.read(reader.describe("x", "date")).to_list() == moments


def test_a_date_with_its_hour_is_no_unix_time():
    reader = ColumnReader.open({"x": [2024010518, 202401051830]}, {})
    moments = reader.read(reader.describe("x", "date")).to_list()
    assert moments == [datetime(2024, 1, 5, 18), datetime(2024, 1, 5, 18, 30)]


@pytest.mark.parametrize("form", ["%Y %b", "%Y-%b", "%Y %B", "%Y-%b-%d", "%Y年%m月"])
def test_a_year_before_a_months_name(form):
    months = [datetime(2009 + n // 12, n % 12 + 1, 1) for n in range(40)]
    assert read([each.strftime(form) for each in months]).cast(pl.Datetime).to_list() == months
