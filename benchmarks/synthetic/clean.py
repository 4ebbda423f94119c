"""Tables of independent rows with no leak and no code, in as many shapes as real ones have."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from synthetic.draws import classes, days_after, ids

FRESH_ROWS = 3000


class CleanTable(NamedTuple):
    table: pd.DataFrame
    fresh: pd.DataFrame
    about: str


# Ways to write a standard normal column down.
SHAPES = (
    lambda z: z.round(4),
    lambda z: (50 + 12 * z).round(),
    lambda z: np.exp(7 + 1.2 * z).round(2),  # skewed
    lambda z: np.where(z > 0.3, np.exp(6 + 0.5 * z), 0).round(),  # true zeros, far from the rest
    lambda z: (80 + 20 * z).clip(0, 100).round(1),  # capped
    lambda z: np.exp(5.5 + z).clip(0, 999).round(),  # top-coded
    lambda z: (3 + 1.2 * z).round().clip(1, 5),
    lambda z: np.exp(0.8 * z).astype(int),
    lambda z: (z > 0.6).astype(int),
    lambda z: classes(z, [-0.8, 0, 1], ["低", "中", "高", "很高"]),
    lambda z: (-200 + 150 * z).round(-2),  # round numbers, with -200 in their midst
)


def _standard(values):
    return (values - values.mean()) / values.std()


def _inputs(rng, rows, width, layout):
    """Return the columns, and the part of the target that they explain."""
    z = rng.normal(size=(rows, width))
    if layout == "correlated":
        z = rng.uniform(0.1, 0.6) * z + rng.normal(size=(rows, 2)) @ rng.normal(size=(2, width))
    if layout == "clustered":
        centres = rng.normal(size=(rng.integers(3, 9), width))
        z = rng.uniform(0.15, 0.5) * z + rng.choice(centres, rows)
    z = (z - z.mean(axis=0)) / z.std(axis=0)
    shapes = rng.integers(0, len(SHAPES), width)
    if layout == "few-valued":
        shapes = rng.integers(6, 10, width)
    elif rng.random() < 0.3:
        shapes[:] = 0
    prefix = rng.choice(["v", "指标", "Q", "feature_"])
    table = pd.DataFrame({f"{prefix}{n + 1}": SHAPES[s](z[:, n]) for n, s in enumerate(shapes)})
    if rng.random() < 0.3:
        table = table.mask(rng.random(table.shape) < rng.uniform(0, 0.15, width))
    used = min(width, rng.integers(2, 9))
    signal = z[:, :used] @ (rng.uniform(0.4, 1, used) * rng.choice([-1, 1], used))
    return table, _standard(signal + rng.choice([0, 0.6]) * z[:, 0] * z[:, 1])


def _recurring(rng, rows, count):
    """Draw members of a fixed set, some of them far more often than others."""
    weight = rng.lognormal(0, 0.6, count)
    return rng.choice(count, rows, p=weight / weight.sum())


# Each extra returns more columns, and their effect on the target. `size` is the table's rows.
def nothing(rng, rows, size):
    return {}, 0


def birth_date(rng, rows, size):
    day = rng.integers(0, 20_000, rows)
    return {"出生日期": days_after("1950-01-01", day)}, rng.uniform(0.5, 1.5) * _standard(day)


def idle_date(rng, rows, size):
    day = rng.integers(0, rng.choice([60, 700, 4000]), rows)
    return {"created": days_after("2014-01-01", day)}, 0


def year_built(rng, rows, size):
    year = rng.integers(1920, 2024, rows)
    return {"Baujahr": year}, _standard(np.abs(year - 1965))


def neighbourhoods(rng, rows, size):
    count = int(np.clip(size // rng.integers(20, 80), 5, 80))
    at, distance = _recurring(rng, rows, count), rng.uniform(1, 25, count)
    columns = {"板块": ids(rng, "片区{}", count)[at], "距市中心": distance.round(1)[at]}
    return columns, (rng.normal(0, 0.8, count) - distance / 12)[at]


def products(rng, rows, size):
    count = int(np.clip(size // rng.integers(15, 50), 6, 200))
    which, price = _recurring(rng, rows, count), rng.lognormal(3, 0.7, count)
    columns = {
        "SKU": ids(rng, "SKU-{:06}", count)[which],
        "list price": price.round(2)[which],
        "grams": rng.integers(50, 3000, count)[which],
    }
    return columns, (rng.normal(0, 0.7, count) - 0.5 * np.log(price))[which]


def ratings(rng, rows, size):
    users, items = max(size // 20, 12), max(size // 35, 10)
    user, item = _recurring(rng, rows, users), _recurring(rng, rows, items)
    columns = {"rater": ids(rng, "u{}", users)[user], "film": ids(rng, "tt{}", items)[item]}
    return columns, rng.normal(0, 2, users)[user] + rng.normal(0, 2, items)[item]


EXTRAS = (nothing, birth_date, neighbourhoods, idle_date, products, ratings, year_built)
TARGETS = {
    "binary": lambda s: (s > 0).astype(int),
    "rare class": lambda s: np.where(s > np.quantile(s, 0.88), "是", "否"),
    "classes": lambda s: classes(rankdata(s) / len(s), [0.15, 0.5, 0.8], list("ABCD")),
    "amount": lambda s: (100 + 15 * s).round(2),
    "skewed amount": lambda s: np.exp(10 + 0.7 * s).round(),
    "amount with zeros": lambda s: np.where(s > -0.2, 800 + 200 * s, 0).round(),
    "capped amount": lambda s: (330_000 + 120_000 * s).clip(15_000, 500_001).round(),
}


def clean_table(seed):
    rng = np.random.default_rng(seed)
    size, width = (int(np.exp(rng.uniform(*np.log(ends)))) for ends in ((100, 5001), (2, 57)))
    extra, rows = EXTRAS[seed % len(EXTRAS)], size + FRESH_ROWS
    layout = rng.choice(
        ["plain", "correlated", "clustered", "few-valued"], p=[0.35, 0.25, 0.25, 0.15]
    )
    noise, target = rng.choice([0.05, 0.3, 0.7, 1.5, 3]), rng.choice(list(TARGETS))
    if extra is ratings:
        width, noise = 2, max(noise, 0.7)

    table, signal = _inputs(rng, rows, width, layout)
    columns, effect = extra(rng, rows, size)
    score = _standard(_standard(signal + effect) + noise * rng.normal(size=rows))
    if extra is ratings:
        target, y = "stars", (3.4 + 1.1 * score).round().clip(1, 5)
    else:
        y = TARGETS[target](score)
    table = table.assign(**columns, y=y)

    # A file is sorted by its label, by an input, or by its place, product, rater or date.
    order = [None, "y", table.columns[0], next(iter(columns), None)][rng.integers(4)]
    numbering = rng.choice(["no id", "row number", "string id"])
    if numbering == "string id":
        table.insert(0, "ref", ids(rng, "R{:06}", rows))
    table, fresh = table[:size], table[size:]
    if order:
        table = table.sort_values(order, kind="stable", ignore_index=True)
    if numbering == "row number":
        table, fresh = (each.assign(No=each.index + 1) for each in (table, fresh))
    about = f"{size} x {table.shape[1] - 1}, {layout}, {target}, noise {noise}, {extra.__name__}"
    return CleanTable(table, fresh, f"{about}, {numbering}, sorted by {order or 'nothing'}")
