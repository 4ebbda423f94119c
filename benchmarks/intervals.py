"""How often 95% intervals hold the true value, and how often equal models are called different.

python benchmarks/intervals.py [RUNS] [binary ordered regression raters compare]

Each family is simulated at 200 and 2,000 rows, balanced and with 10% positives. The true value is
the metric on two million rows.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import product

import numpy as np
from scipy.special import expit, logit, ndtri

from steelyard.core.tasks import Binary, Multiclass, Regression
from steelyard.metrics import paired
from steelyard.metrics.predictions import Predictions
from steelyard.metrics.raters.agreement import Ratings
from steelyard.metrics.table import AGREEMENT, METRICS

SCENARIOS = list(product((200, 2000), (0.5, 0.1)))
SEPARATION = 1.5  # an AUC of 0.856


def binary(rng, rows, share, truth=None, shared=0):
    truth = (rng.random(rows) < share).astype(np.int64) if truth is None else truth
    noise = rng.normal(size=rows) if np.isscalar(shared) else 0.6 * rng.normal(size=rows) + shared
    signal = noise + SEPARATION * truth
    proba = expit(SEPARATION * (signal - SEPARATION / 2) + logit(share))
    labels = (signal > SEPARATION / 2 + (0.5 - share)).astype(np.int64)
    return Predictions(Binary(("0", "1"), 1), truth, labels, np.column_stack([1 - proba, proba]))


def graded(rng, rows, share, raters, cuts):
    """Raters see an item's level through noise. `share` of their labels are above the lowest."""
    seen = rng.normal(size=(rows, 1)) * 0.85 + rng.normal(size=(rows, raters)) * 0.527
    return np.digitize(seen, ndtri(1 - share * np.array(cuts)))


def ordered(rng, rows, share):
    labels = graded(rng, rows, share, 2, [1, 0.6, 0.25])
    return Predictions(Multiclass(tuple("0123"), scale=np.arange(4.0)), *labels.T)


def regression(rng, rows, share, truth=None, shared=0):
    """Normal errors; in the uneven scenario, 10% of rows have errors three times the size."""
    truth = rng.normal(size=rows) * 2 if truth is None else truth
    sizes = np.where(rng.random(rows) < (share < 0.5) * share, 3, 1)
    return Predictions(Regression(), truth, truth + sizes * rng.normal(size=rows) + shared)


def raters(rng, rows, share):
    labels = graded(rng, rows, share, 3, [1]).ravel()
    return Ratings(np.repeat(np.arange(rows), 3), np.tile(np.arange(3), rows), labels, 2)


FAMILIES = {
    "binary": (
        binary,
        "accuracy precision recall f1 macro_f1 mcc cohen_kappa roc_auc average_precision ks "
        "log_loss brier",
    ),
    "ordered": (ordered, "linear_kappa quadratic_kappa"),
    "regression": (regression, "mae rmse r2 pearson spearman"),
    "raters": (raters, "fleiss_kappa krippendorff_alpha gwet_ac1"),
}
COMPARED = {
    binary: "accuracy macro_f1 roc_auc average_precision ks log_loss",
    regression: "mae rmse",
}


def coverage(family, rows, share, runs):
    draw, names = FAMILIES[family]
    metrics = [(METRICS | AGREEMENT)[name] for name in names.split()]
    rng = np.random.default_rng(rows)
    population = draw(rng, 2_000_000, share)
    truths = [metric.measure(population) for metric in metrics]
    held = dict.fromkeys(names.split(), 0.0)
    for _ in range(runs):
        sample = draw(rng, rows, share)
        for metric, true in zip(metrics, truths, strict=True):
            found = metric.estimate(sample)
            held[metric.name] += (
                found.value is not None and found.low <= true <= found.high
            ) / runs
    return held


def false_claims(family, rows, share, runs):
    rng, claims = np.random.default_rng(rows), {}
    for draw, names in COMPARED.items():
        for _ in range(runs):
            truth, shared = draw(rng, rows, share).truth, 0.8 * rng.normal(size=rows)
            a, b = (draw(rng, rows, share, truth, shared) for _ in range(2))
            for name in names.split():
                claimed = paired.difference(METRICS[name], a, b).p < paired.SIGNIFICANCE
                claims[name] = claims.get(name, 0) + claimed / runs
    return claims


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 1000
    print(f"{'rows, positives':20}", *(f"{n:>5},{s:<4.0%}" for n, s in SCENARIOS), "   mean")
    with ProcessPoolExecutor() as pool:
        for family in sys.argv[2:] or [*FAMILIES, "compare"]:
            simulate = false_claims if family == "compare" else coverage
            tasks = [pool.submit(simulate, family, *each, runs) for each in SCENARIOS]
            print(f"[{family}]")
            for name in tasks[0].result():
                rates = [task.result()[name] for task in tasks]
                print(f"{name:20}", *(f"{r:10.1%}" for r in [*rates, np.mean(rates)]), flush=True)
