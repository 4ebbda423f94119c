"""Macro F1 or RMSE on tables, beside an expert's hand-written recipe and AutoGluon.

python benchmarks/accuracy.py [NAME ...] [--autogluon PYTHON]

PYTHON is an interpreter with autogluon.tabular[lightgbm,catboost], which pins other libraries.
"""

import argparse
import json
import runpy
import subprocess
import time
import warnings
from pathlib import Path
from statistics import geometric_mean

from public_data import EXPERT, RATINGS, SETS, TABLES, halves, whole

import steelyard


def ours(name, data_set):
    training, test = halves(name, data_set)
    task = "regression" if data_set.regression else None
    start = time.perf_counter()
    result = steelyard.fit(training, data_set.target, task=task)
    predicted = result.model.predict(test)["prediction"]
    return data_set.score(test[data_set.target], predicted), time.perf_counter() - start


def expert(name, data_set):
    text = [data_set.text] if data_set.text else []
    options = (data_set.target, text, data_set.unused_by_the_expert, data_set.regression)
    with warnings.catch_warnings(action="ignore"):
        found = runpy.run_path(EXPERT)["baseline"](whole(name, data_set), *options)
    return found["rmse" if data_set.regression else "macro_f1"]


def autogluon(name, python):
    script = Path(__file__).with_name("autogluon_peer.py")
    done = subprocess.run([python, script, name], capture_output=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("names", nargs="*")
    parser.add_argument("--autogluon")
    given = parser.parse_args()
    over_expert, over_autogluon, seconds = [], [], []
    for name in given.names or [*TABLES, "ratings_insteval"]:
        data_set = SETS.get(name, RATINGS)
        score, taken = ours(name, data_set)
        line = f"{name:20} ours {score:11.4f} {taken:5.1f} s"
        if name in SETS:
            theirs = expert(name, data_set)
            over_expert.append(data_set.error(score) / data_set.error(theirs))
            line += f"   expert {theirs:11.4f}  error ratio {over_expert[-1]:.3f}"
        if given.autogluon and name in TABLES:
            theirs, their_time = autogluon(name, given.autogluon)
            over_autogluon.append(data_set.error(score) / data_set.error(theirs))
            seconds.append((taken, their_time))
            line += f"   AutoGluon {theirs:11.4f} {their_time:5.1f} s  {over_autogluon[-1]:.3f}"
        print(line, flush=True)
    if over_expert:
        print(f"Error over the expert's, geometric mean: {geometric_mean(over_expert):.3f}")
    if over_autogluon:
        own, theirs = map(sum, zip(*seconds, strict=True))
        ratio = geometric_mean(over_autogluon)
        print(f"Error over AutoGluon's: {ratio:.3f}, in {own / theirs:.2f} of its time")


if __name__ == "__main__":
    main()
