"""Near copies and oversampled rows. The fresh rows have neither."""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from synthetic.draws import classes, ids, made_up_words, shuffled


def relisted_cars(rng):
    """Half of the cars are advertised again, with a few more miles and a small discount."""

    def rows(count):
        year, power = rng.integers(2008, 2024, count), rng.integers(60, 260, count)
        miles = ((2025 - year) * rng.lognormal(9, 0.4, count)).round()
        value = 4000 + 60 * power + 500 * (year - 2008) + rng.normal(0, 2500, count)
        table = {"year": year, "bhp": power, "miles": miles, "kg": rng.integers(950, 2100, count)}
        colour = rng.choice(["black", "white", "silver", "blue", "red"], count)
        return pd.DataFrame(table).assign(colour=colour, y=value.clip(500).round(-1))

    cars = rows(400)
    again = cars.iloc[rng.choice(200, 450)].copy()
    again["miles"] += rng.integers(5, 400, len(again))
    again["y"] = (again.y * rng.uniform(0.96, 1, len(again))).round(-1)
    tables = shuffled(rng, pd.concat([cars, again])), rows(3000)
    return [each.assign(advert=ids(rng, "AD{:06}", len(each))) for each in tables]


def reworded_messages(rng):
    """Text was augmented beforehand: each message is there again with two words changed."""
    words = made_up_words(rng, 1500)

    def rows(count, versions):
        found = []
        for topic in rng.integers(0, 4, count):
            message = rng.choice(words, rng.integers(12, 25))
            if rng.random() < 0.55:
                message[rng.integers(len(message))] = words[3 * topic + rng.integers(3)]
            for _ in range(versions):
                version = message.copy()
                version[rng.integers(0, len(message), 2)] = rng.choice(words, 2)
                found.append((" ".join(version), ["billing", "access", "bug", "other"][topic]))
        return shuffled(rng, pd.DataFrame(found, columns=["message", "y"]))

    return rows(240, 3), rows(2500, 1)


def _customers(rng, count, cuts, names):
    months, calls = rng.integers(1, 120, count), rng.poisson(3, count)
    fee, traffic = rng.lognormal(4.3, 0.5, count), rng.gamma(2, 6, count)
    score = -(months - 60) / 45 + (calls - 3) / 3 + 1.2 * rng.normal(size=count)
    table = {"在网月数": months, "投诉次数": calls, "月费": fee.round(2), "流量": traffic.round(2)}
    age, plan = rng.integers(18, 75, count), rng.choice(["基础", "家庭", "商务"], count)
    return pd.DataFrame(table).assign(年龄=age, 套餐=plan, y=classes(score, cuts, names))


def resampled_and_renumbered(rng):
    """Two rare classes were drawn with replacement, and then every row got a new number."""
    shape = [1.5, 2.3], ["留存", "降档", "流失"]
    real = _customers(rng, 500, *shape)
    made = [
        real[real.y == name].sample(300, replace=True, random_state=rng) for name in shape[1][1:]
    ]
    tables = shuffled(rng, pd.concat([real, *made])), _customers(rng, 8000, *shape)
    return [each.assign(序号=np.arange(len(each)) + 1) for each in tables]


def smote_with_categories(rng):
    """SMOTE on scaled columns, to half the majority. Counts are rounded and categories copied."""
    shape = [2.0], ["否", "是"]
    real = _customers(rng, 900, *shape)
    rare = real[real.y == "是"]
    x = rare.select_dtypes("number")
    scaled = ((x - x.mean()) / x.std()).to_numpy()
    nearest = KDTree(scaled).query(scaled, 4)[1][:, 1:]
    start = rng.integers(0, len(rare), (len(real) - len(rare)) // 2 - len(rare))
    a, b = x.to_numpy()[start], x.to_numpy()[nearest[start, rng.integers(0, 3, len(start))]]
    between = pd.DataFrame(a + rng.random((len(start), 1)) * (b - a), columns=x.columns)
    between = between.round({name: 0 if x[name].dtype.kind == "i" else 2 for name in x})
    made = between.astype(x.dtypes).assign(套餐=rare["套餐"].to_numpy()[start], y="是")
    return pd.concat([real, made], ignore_index=True), _customers(rng, 10_000, *shape)


def smoothed_bootstrap(rng):
    """The few faulty parts were repeated with noise of a tenth of each column's spread."""

    def rows(count):
        x = rng.normal(size=(count, 9))
        faulty = x[:, 0] - 0.7 * x[:, 4] + 1.3 * rng.normal(size=count) > 2.3
        return pd.DataFrame(x).add_prefix("Sensor ").assign(y=np.where(faulty, "NOK", "OK"))

    real = rows(450)
    made = real[real.y == "NOK"].sample(250, replace=True, random_state=rng)
    made.iloc[:, :9] += rng.normal(0, 0.1, (250, 9))
    return shuffled(rng, pd.concat([real, made])).round(3), rows(10_000).round(3)


TRAPS = (
    relisted_cars,
    reworded_messages,
    resampled_and_renumbered,
    smote_with_categories,
    smoothed_bootstrap,
)
