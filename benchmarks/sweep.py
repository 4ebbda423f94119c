"""Error beside the expert recipe's, on synthetic tables of many shapes.

python benchmarks/sweep.py [CASE ...] [--effort NAME ...] [--seed N] [--keep FILE]

A case is RULE:ROWS:COLUMNS:CLASSES, where 0 classes is an amount. Both sides are tested on fresh
rows. --keep saves the expert's errors, which take most of the time, for the next run.
"""

import argparse
import json
import runpy
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from public_data import EXPERT, DataSet
from sklearn.model_selection import KFold, cross_val_score

import steelyard

FRESH_ROWS = 5000
TELLING = 12  # columns at most; any others are noise
CASES = [
    *(f"clusters:3000:16:{classes}" for classes in (2, 5, 20, 21, 60, 200)),
    "clusters:20000:16:26",
    *(f"steps:{rows}:10:3" for rows in (100, 300, 1000, 6000, 8000, 30_000)),
    "steps:100000:10:2",
    "steps:3000:10:40",
    *(f"steps:1000:{columns}:2" for columns in (3, 30, 300, 3000)),
    *(f"smooth:{rows}:10:0" for rows in (100, 2000, 20_000)),
    *(f"linear:600:{columns}:2" for columns in (10, 1000)),
    *(f"text:{rows}:5:{classes}" for rows, classes in ((500, 2), (3000, 0), (3000, 8))),
]


def table_of(rule, rows, columns, classes, rng):
    x, used, outputs = rng.normal(size=(rows, columns)), min(columns, TELLING), max(classes, 1)
    extra = {}
    if rule == "clusters":
        centres = rng.normal(0, 1.25, (3 * classes, used))
        cluster = rng.integers(len(centres), size=rows)
        x[:, :used] += centres[cluster]
        scores = np.eye(classes)[cluster % classes]
    elif rule == "steps":
        pairs, cuts = rng.integers(used, size=(2, 16)), rng.normal(0, 0.7, (2, 16))
        boxes = (x[:, pairs[0]] > cuts[0]) & (x[:, pairs[1]] > cuts[1])
        scores = (boxes - boxes.mean(axis=0)) @ rng.normal(0, 2.5, (16, outputs))
        shop = rng.integers(12, size=rows)
        extra["shop"] = [f"s{each}" for each in shop]
        scores += rng.normal(0, 1, (12, outputs))[shop] + rng.gumbel(size=scores.shape)
    elif rule == "smooth":
        scores = np.sin(x[:, :1] * x[:, 1:2]) + x[:, 2:3] ** 2 / 2 + x[:, 3:4] / 2
        scores += rng.normal(0, 0.3, scores.shape)
    else:
        scores = x @ rng.normal(0, 2 / columns**0.5, (columns, outputs))
        scores += rng.gumbel(size=scores.shape) / 2
    if rule == "text":
        words = rng.zipf(1.4, (rows, 12)) % 800
        letters = list("abcdefghijklmnopqrstuvwxyz")
        spelled = np.array(["".join(rng.choice(letters, 6)) for _ in range(800)])
        extra["note"] = [" ".join(each) for each in spelled[words]]
        effects = rng.normal(0, 1.2, (800, outputs)) * (np.arange(800) > 3)[:, None]
        scores += effects[words].sum(axis=1) - effects[words].sum(axis=1).mean(axis=0)
    y = np.char.add("c", scores.argmax(axis=1).astype(str)) if classes else scores[:, 0]
    table = pd.DataFrame(x[:, rng.permutation(columns)].round(3)).add_prefix("x")
    return table.assign(**extra, y=y)


def expert(training, fresh, measure):
    """Its recipe takes either the text or the other columns, so it gets the better of the two."""
    recipe, errors = runpy.run_path(EXPERT), []
    for is_text in {False, "note" in training}:
        features = recipe["text_features" if is_text else "table_features"]()
        seen, unseen = (
            each["note"] if is_text else each.drop(columns=["y", "note"], errors="ignore")
            for each in (training, fresh)
        )
        x, y = features.fit_transform(seen), training["y"].to_numpy()
        scoring = "neg_root_mean_squared_error" if measure.regression else "f1_macro"
        folds = KFold(3, shuffle=True, random_state=0)
        best = max(
            recipe["candidates"](is_text, measure.regression, len(y)),
            key=lambda model: cross_val_score(model, x, y, cv=folds, scoring=scoring).mean(),
        )
        predicted = best.fit(x, y).predict(features.transform(unseen))
        errors.append(measure.error(measure.score(fresh["y"], predicted)))
    return min(errors)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("cases", nargs="*", default=CASES)
    parser.add_argument("--effort", nargs="*", default=["quick", "standard"])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path)
    given = parser.parse_args()
    known = json.loads(given.keep.read_text()) if given.keep and given.keep.exists() else {}
    for case in given.cases:
        rule, (rows, columns, classes) = case.split(":")[0], map(int, case.split(":")[1:])
        rng, key = np.random.default_rng(given.seed), f"{case}:{given.seed}"
        table = table_of(rule, rows + FRESH_ROWS, columns, classes, rng)
        training, fresh, measure = table[:rows], table[rows:], DataSet("y", regression=not classes)
        if key not in known:
            start = time.process_time()
            with warnings.catch_warnings(action="ignore"):
                known[key] = expert(training, fresh, measure), time.process_time() - start
            if given.keep:
                given.keep.write_text(json.dumps(known))
        line = "{:22} expert {:.4f} {:4.0f} s".format(case, *known[key])
        for effort in given.effort:
            start = time.process_time()
            model = steelyard.fit(training, "y", effort=effort, jobs=1).model
            seconds, predicted = time.process_time() - start, model.predict(fresh)["prediction"]
            ratio = measure.error(measure.score(fresh["y"], predicted)) / known[key][0]
            line += f"   {effort} {ratio:.2f} {seconds:4.0f} s"
        print(line, flush=True)


if __name__ == "__main__":
    main()
