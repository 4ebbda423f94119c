"""Whether a default fit's verdict on a small table is true, over simulated tables.

python benchmarks/verdicts.py [--fits 300] [--seed 0]

The truth is the saved model's score on fresh rows, by scikit-learn. A quarter of the tables are
pure noise, half of those with more columns than rows.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import polars as pl
from sklearn.metrics import f1_score, root_mean_squared_error

import steelyard

FRESH = 5000
SIZES = (100, 150, 200, 300, 600, 1000, 2000)
KINDS = ("two", "rare", "three", "linear", "curved", "price", "noise", "wide noise")


def table(kind, rows, rng):
    x = rng.normal(size=(rows, 250 if kind == "wide noise" else rng.integers(3, 15)))
    weights = rng.normal(size=3)
    line = x[:, :3] @ weights * rng.uniform(0.5, 2.5) / np.linalg.norm(weights)
    curve, luck = np.sin(2 * x[:, 0]) + x[:, 1] * x[:, 2] / 2, rng.normal(size=rows)
    y = {
        "two": line + rng.logistic(size=rows) > 0,
        "rare": line + curve + rng.logistic(size=rows) > 2,
        "three": (np.c_[line, curve, -line / 2] + rng.gumbel(size=(rows, 3))).argmax(axis=1),
        "linear": line + luck,
        "curved": line + curve + luck,
        "price": 100 * np.exp(0.3 * line + 0.4 * luck),
    }.get(kind, luck if rng.random() < 0.5 else luck > 0)
    return pl.DataFrame(x).with_columns(
        y=y if y.dtype == float else np.char.add("c", y.astype(str))
    )


def verdict(seed):
    kind = KINDS[seed % len(KINDS)]
    rows = SIZES[seed % (3 if kind == "wide noise" else len(SIZES))]
    drawn = table(kind, rows + FRESH, np.random.default_rng(seed))
    result, fresh = steelyard.fit(drawn[:rows], "y", seed=seed, jobs=1), drawn[rows:]
    answers, score = result.model.predict(fresh)["prediction"], result.metrics[result.metric]
    if result.task == "regression":
        truth = root_mean_squared_error(fresh["y"], answers)
    else:
        truth = f1_score(fresh["y"], answers, average="macro")
    flattery = (score.value - truth) / (score.high - score.low) * 3.92
    return {
        "kind": kind,
        "holds": score.low <= truth <= score.high,
        "errors too good": -flattery if result.task == "regression" else flattery,
        "beats guessing": result.guessing.beaten,
        "has suspects": result.suspect_labels > 0,
    }


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--fits", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    with ProcessPoolExecutor(2, mp_context=get_context("spawn")) as workers:
        found = pl.DataFrame([*workers.map(verdict, range(given.seed, given.seed + given.fits))])
    print(found.group_by("kind", maintain_order=True).mean(), found.drop("kind").mean(), sep="\n")


if __name__ == "__main__":
    main()
