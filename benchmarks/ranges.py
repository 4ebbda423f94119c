"""How often 90% ranges hold the truth, and their width beside MAPIE's around the same model.

python benchmarks/ranges.py [NAME ...] [--seeds 0 1]

The held-out rows are the fit's own test rows, so they follow the split that the audit chose. MAPIE
(`pip install mapie`) calibrates on each half of them in turn, and is measured on the other half.
"""

import argparse

import numpy as np
from mapie.regression import SplitConformalRegressor
from public_data import AUDITED, SETS, whole
from sklearn.base import BaseEstimator, RegressorMixin

import steelyard

TABLES = {name: each for name, each in (SETS | AUDITED).items() if each.regression}
TABLES = {name: each for name, each in TABLES.items() if not name.startswith(("en_", "zh_"))}


class Answered(RegressorMixin, BaseEstimator):
    """Our model as MAPIE sees it: the one feature is its prediction."""

    def fit(self, X, y):
        self.fitted_, self.n_features_in_ = True, 1
        return self

    def predict(self, X):
        return X[:, 0]


def constant_width(predicted, truth):
    widths, X = [], predicted[:, None]
    for own in (slice(0, None, 2), slice(1, None, 2)):
        mapie = SplitConformalRegressor(Answered().fit(X, truth), confidence_level=0.9, prefit=True)
        ends = mapie.conformalize(X[own], truth[own]).predict_interval(X[:1])[1]
        widths.append(float(np.ptp(ends)))
    return np.mean(widths)


def measure(name, seed):
    data_set = TABLES[name]
    options = {"task": "regression", "refit": False, "seed": seed, "encoder": "none"}
    fit = steelyard.fit(whole(name, data_set), data_set.target, **options)
    rows = fit.model.predict(fit.test_predictions.drop("prediction"), coverage=0.9)
    truth, predicted, low, high = rows[data_set.target, "prediction", "low", "high"].to_numpy().T
    is_held = (low <= truth) & (truth <= high)
    lowest, _, highest = np.array_split(is_held[np.argsort(predicted, kind="stable")], 3)
    width = (high - low).mean() / constant_width(predicted, truth)
    return is_held.mean(), lowest.mean(), highest.mean(), width


def show(name, held, lowest, highest, width):
    print(
        f"{name:20} held {held:.1%}, lowest third {lowest:.1%}, highest third {highest:.1%}; "
        f"{width:.2f} of MAPIE's width",
        flush=True,
    )


parser = argparse.ArgumentParser()
parser.add_argument("names", nargs="*", default=list(TABLES))
parser.add_argument("--seeds", nargs="+", type=int, default=[0])
asked, found = parser.parse_args(), []
for name in asked.names:
    found.append(np.mean([measure(name, seed) for seed in asked.seeds], axis=0))
    show(name, *found[-1])
show("Mean", *np.mean(found, axis=0))
