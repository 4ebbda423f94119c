"""How often the interval of a split by time holds the next period's score, and how wide it is.

python benchmarks/periods.py [RUNS] [ROWS_IN_A_PERIOD]

The predictions are simulated: each period is predicted with what the earlier ones show. The next
period's score is measured on twenty times its rows, so that it has little sampling error.
"""

import sys

import numpy as np
from scipy.signal import lfilter
from scipy.special import expit

from steelyard.core.tasks import Binary, Regression
from steelyard.evaluation.periods import Period, score_ahead
from steelyard.metrics.predictions import Predictions
from steelyard.metrics.table import METRICS
from steelyard.schema.target import Target
from steelyard.tasks.catalog import behaviour_of

PERIODS = 8  # one to start from, five folds, the test, and the next
DENSER = 20


def autoregressive(rng, rows, rho):
    return lfilter([np.sqrt(1 - rho**2)], [1, -rho], rng.normal(size=rows + 500))[500:]


# What the model cannot see, at each moment.
LEVELS = {
    "independent": lambda rng, rows: np.zeros(rows),
    "AR(1) 0.9": lambda rng, rows: 1.5 * autoregressive(rng, rows, 0.9),
    "AR(1) 0.99": lambda rng, rows: 1.5 * autoregressive(rng, rows, 0.99),
    "random walk": lambda rng, rows: rng.normal(0, 4 / np.sqrt(rows), rows).cumsum(),
    "trend": lambda rng, rows: np.linspace(-3, 3, rows),
    "growing trend": lambda rng, rows: np.geomspace(0.1, 8, rows),
}


def predicted(task, rng, level, learned):
    x = rng.normal(0, 2, len(level))
    if isinstance(task, Regression):
        return Predictions(task, x + level + rng.normal(size=len(x)), x + learned)
    truth, chance = 1 * (rng.random(len(x)) < expit(x + level)), expit(x + learned)
    return Predictions(task, truth, 1 * (chance > 0.5), np.c_[1 - chance, chance])


def run(task, metric, make_level, seed, size):
    """Return whether the plain and the widened intervals hold, and the ratio of their widths."""
    rng = np.random.default_rng(seed)
    levels = make_level(rng, PERIODS * size).reshape(PERIODS, size)
    learned = np.r_[0, levels.mean(axis=1).cumsum() / np.arange(1, PERIODS + 1)]
    parts = [predicted(task, rng, levels[at], learned[at]) for at in range(PERIODS - 1)]
    rows = np.arange((PERIODS - 1) * size)
    history = Target("y", task, rows, np.concatenate([p.truth for p in parts]), times=1.0 * rows)
    periods = [
        Period(
            parts[at],
            history.take(rows[at * size :][:size]),
            known := history.take(rows[: at * size]),
            behaviour_of(task).guesses(parts[at], known),
        )
        for at in range(1, PERIODS - 1)
    ]
    wide = score_ahead(periods, metric, {metric.name: metric})[0][metric.name]
    plain = metric.estimate(parts[-1])
    true = metric.measure(predicted(task, rng, levels[-1].repeat(DENSER), learned[-2]))
    if plain.value is None:
        return np.nan, np.nan, np.nan
    holds = [each.low <= true <= each.high for each in (plain, wide)]
    return *holds, (wide.high - wide.low) / (plain.high - plain.low)


if __name__ == "__main__":
    runs, size = map(int, [*sys.argv[1:], *["200", "200"][len(sys.argv) - 1 :]])
    amounts, classes = Regression(), Binary(("no", "yes"), 1)
    print(f"{'':24}plain  widened  median ratio of widths")
    for task, name in [(amounts, "rmse"), (amounts, "r2"), (classes, "macro_f1")]:
        for title, level in LEVELS.items():
            found = np.array([run(task, METRICS[name], level, seed, size) for seed in range(runs)])
            plain, wide = np.nanmean(found[:, :2], axis=0)
            print(f"{name:9}{title:15}{plain:5.0%}{wide:9.0%}{np.nanmedian(found[:, 2]):8.2f}")
