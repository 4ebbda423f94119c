"""Accuracy with defaults on real data: rows 0, 5, 10, ... are the test set.

python benchmarks/accuracy.py [NAME ...]
"""

import os
import sys
import time
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import f1_score, root_mean_squared_error

import steelyard

DATA = Path(os.environ.get("STEELYARD_DATA", Path(__file__).parents[2] / "shared" / "data"))
# The target, whether it is a regression, and the columns that are not inputs.
SETS = {
    "zh_waimai_10k": ("label", False, []),
    "zh_thucnews_titles": ("label", False, ["split"]),
    "en_sms_spam": ("label", False, []),
    "en_banking77": ("category", False, ["split"]),
    "en_emobank": ("V", True, ["id", "split", "A", "D"]),
    "titanic": ("Survived", False, []),
    "german_credit": ("creditability", False, []),
    "adult": ("income", False, ["split"]),
    "ames_housing": ("Sale_Price", True, []),
    "wine_quality_white": ("quality", True, []),
}


def measure(name):
    target, regression, unused = SETS[name]
    table = pl.read_csv(next(DATA.glob(f"{name}.csv*")), infer_schema_length=None).drop(unused)
    tested = np.arange(len(table)) % 5 == 0
    start = time.perf_counter()
    result = steelyard.fit(table.filter(~tested), target, task="regression" if regression else None)
    seconds = time.perf_counter() - start
    found = result.model.predict(table.filter(tested))
    if regression:
        return root_mean_squared_error(found[target], found["prediction"]), seconds
    return f1_score(found[target], found["prediction"], average="macro"), seconds


if __name__ == "__main__":
    for name in sys.argv[1:] or SETS:
        score, seconds = measure(name)
        print(f"{name:20} {score:10.4f} {seconds:6.1f} s", flush=True)
