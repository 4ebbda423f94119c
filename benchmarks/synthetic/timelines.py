"""Tables that drift. The fresh rows are the last fifth of the time."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from synthetic.draws import classes, days_after, ids, shuffled


def _walk(rng, steps, step, memory=1.0):
    """A random walk, which returns to zero if its memory is under 1."""
    return lfilter([1], [1, -memory], rng.normal(0, step, steps))


def _past_and_future(table, time):
    later = time >= np.quantile(time, 0.8)
    return table[~later], table[later]


def milliseconds(rng):
    """A log at uneven moments, of a load with a daily cycle."""
    hours = np.cumsum(rng.exponential(0.5, 2000))
    users = rng.poisson(60 + 30 * np.sin(hours * np.pi / 12))
    table = {
        "ts": (1.7e12 + hours * 3.6e6).astype("int64"),
        "sessions": users,
        "disk_gb": (400 + _walk(rng, 2000, 1)).round(1),
        "y": (200 + users + _walk(rng, 2000, 2.5, 0.998) + rng.normal(0, 4, 2000)).round(1),
    }
    return _past_and_future(pd.DataFrame(table), hours)


def dates_as_20240131(rng):
    """Several deals on most days, at a market price that wanders."""
    day = np.repeat(np.arange(300), rng.poisson(3, 300))
    grade, tons = rng.integers(0, 3, len(day)), rng.lognormal(3, 0.7, len(day))
    price = 3800 + _walk(rng, 300, 30)[day] + 60 * grade - 15 * np.log(tons)
    table = {
        "业务日": days_after("2023-06-01", day).strftime("%Y%m%d").astype(int),
        "牌号": np.array(["Q195", "Q235", "Q355"])[grade],
        "吨数": tons.round(1),
        "y": (price + rng.normal(0, 20, len(day))).round(),
    }
    return _past_and_future(pd.DataFrame(table), day)


def shuffled_dates(rng):
    """Day-first dates in no order, beside a second date that means nothing."""
    day, area = rng.integers(0, 1400, 800), rng.uniform(20, 120, 800)
    rent = 300 + 6 * area + 0.1 * day + _walk(rng, 1400, 7)[day] + rng.normal(0, 30, 800)
    table = {
        "naissance": days_after("1955-01-01", rng.integers(0, 16_000, 800)).strftime("%d/%m/%Y"),
        "signé": days_after("2020-01-01", day).strftime("%d/%m/%Y"),
        "surface": area.round(),
        "y": rent.round(),
    }
    return _past_and_future(pd.DataFrame(table), day)


def newest_first(rng):
    """A download of working days, with the latest at the top."""
    days, rain = pd.bdate_range("2021-03-01", periods=600), rng.gamma(0.4, 12, 600)
    table = {
        "观测": [f"{day.year}年{day.month}月{day.day}日" for day in days],
        "降雨": rain.round(1),
        "库容": (900 + _walk(rng, 600, 6)).round(),
        "y": (35 + _walk(rng, 600, 0.15) + rain / 40 + rng.normal(0, 0.08, 600)).round(2),
    }
    return [each[::-1] for each in _past_and_future(pd.DataFrame(table), np.arange(600))]


def short_monthly(rng):
    """Sixteen years of months, written as 2019-07."""
    month, spend = np.arange(200), rng.uniform(10, 50, 200)
    sales = 500 + _walk(rng, 200, 14) + month + 2 * spend + 20 * np.sin(month * np.pi / 6)
    table = {
        "Periode": pd.period_range("2008-01", periods=200, freq="M").astype(str),
        "Werbung": spend.round(1),
        "Preisindex": (90 + np.cumsum(rng.normal(0.15, 0.25, 200))).round(1),
        "y": (sales + rng.normal(0, 6, 200)).round(),
    }
    return _past_and_future(pd.DataFrame(table), month)


def panel_of_shops(rng):
    """The same twelve shops every week, sorted by shop. Each drifts in its own way."""
    shop, week = np.divmod(np.arange(12 * 130), 130)
    drift = np.concatenate([_walk(rng, 130, 12) for _ in range(12)]) + _walk(rng, 130, 14)[week]
    offer = rng.random(len(shop)) < 0.25
    sales = rng.normal(1500, 200, 12)[shop] + drift + 90 * offer + rng.normal(0, 25, len(shop))
    table = {
        "Store": shop + 1,
        "W/E": days_after("2022-01-02", 7 * week),
        "Sq ft": rng.integers(800, 5000, 12)[shop],
        "Promo": np.where(offer, "Y", "N"),
        "y": sales.round(),
    }
    return _past_and_future(pd.DataFrame(table), week)


def drifting_classes(rng):
    """The shares of the classes wander. The time is a spreadsheet's serial number."""
    day, x = np.sort(rng.uniform(0, 500, 1300)), rng.normal(size=(1300, 4))
    score = _walk(rng, 500, 0.35, 0.97)[day.astype(int)] + 0.7 * x[:, 0] + rng.normal(0, 0.4, 1300)
    table = pd.DataFrame((50 + 5 * x).round(1), columns=["水分", "温度", "转速", "压力"])
    table.insert(0, "抽检", (44_927 + day).round(4))
    label = classes(score, [-0.7, 0.7], ["二等", "一等", "优等"])
    return _past_and_future(table.assign(y=label), day)


def cohorts_over_time(rng):
    """Groups and time together: each batch is tested for a week, while the process drifts."""
    batch = np.repeat(np.arange(220), rng.integers(2, 8, 220))
    start, cement = np.sort(rng.integers(0, 900, 220)), rng.normal(350, 30, 220)
    age = rng.integers(1, 8, len(batch))
    level = cement / 10 + _walk(rng, 900, 0.4)[start] + rng.normal(0, 2.5, 220)
    table = {
        "lotto": ids(rng, "L{:06}", 220)[batch],
        "prova": days_after("2021-02-01", start[batch] + age),
        "cemento": cement.round(1)[batch],
        "acqua": rng.normal(175, 10, 220).round(1)[batch],
        "giorni": age,
        "y": (level[batch] + 0.8 * age + rng.normal(0, 0.7, len(batch))).round(1),
    }
    return [shuffled(rng, each) for each in _past_and_future(pd.DataFrame(table), start[batch])]


TRAPS = (
    milliseconds,
    dates_as_20240131,
    shuffled_dates,
    newest_first,
    short_monthly,
    panel_of_shops,
    drifting_classes,
    cohorts_over_time,
)
