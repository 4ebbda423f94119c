import re
import shutil
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect

import steelyard

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def sales():
    random, rows = np.random.default_rng(0), 400
    off, hours = random.integers(0, 60, rows), random.integers(0, 24 * 300, rows)
    times = [f"{datetime(2025, 1, 1) + timedelta(hours=int(h)):%Y-%m-%d %H:%M}" for h in hours]
    sold = 100 + 3 * off + 80 * (hours % 24 > 11) + random.normal(0, 5, rows)
    return pl.DataFrame({"off": [f"{n}%" for n in off], "at": times, "sold": sold.round(1)})


@pytest.fixture(scope="module")
def fit(server, sales):
    return server.fit(server.keep(sales, "sales.csv"), "sold")["id"]


def test_one_row_is_read_as_the_table_was(screen, fit):
    screen.open(f"model/{fit}")
    screen.sees("form.one label:has-text('off (%)')", "0 to 59|0 到 59")
    screen("[type=number][step=any]").fill("30")
    screen("[type=date]").fill("2025-06-01")
    for time, expected in (("18:00", 270), ("05:00", 190)):
        screen("[type=time]").fill(time)
        expect(screen(".answer b")).to_have_count(0)
        screen.press("Predict|预测")
        assert float(screen(".answer b").inner_text()) == pytest.approx(expected, abs=25)
    screen.sees(".answer", "Nine times in ten|十次里有九次")
    screen.sees(".reasons", "off = 30%")


def test_a_file_gets_reasons_ranges_and_a_ranking(screen, server, fit, sales):
    screen.open(f"model/{fit}")
    _, model = screen.download("Download the model|下载模型")
    screen.choose(sales.drop("sold"), "june.csv")
    screen.pick(reasons="1", coverage="0.9")
    screen("[name=top]").fill("5")
    screen.press("Predict the file|预测这个文件")
    expect(screen(".preview tbody tr")).to_have_count(5)
    name, path = screen.download("Download the predictions|下载预测结果")
    assert name == screen.word("june-sold-predictions.csv|june-sold-预测结果.csv")
    options = {"reasons": 1, "coverage": 0.9, "top": 5, "lang": screen.lang}
    expected = steelyard.predict(model, sales.drop("sold"), **options).predictions
    assert pl.read_csv(path).equals(expected)

    for output in (server.folder / "steelyard-data" / ".outputs").iterdir():
        shutil.rmtree(output)
    screen.press("Download the predictions|下载预测结果")
    screen.sees(".outcome .error", "no longer on the server|已没有这个文件")


def test_a_class_comes_with_its_chances(screen):
    screen.open("model/orders")
    screen.page.get_by_label("amount").fill("80")
    screen.page.keyboard.press("Enter")
    expect(screen(".answer")).to_contain_text(re.compile(r"\d\.\d% · .*\d\.\d%"))
