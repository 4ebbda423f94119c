"""The residuals of a regression."""

import numpy as np

from steelyard.evaluation.results import FewRows, RegressionDetail
from steelyard.metrics.predictions import Sample

# More points would hide each other in the scatter plot, and make the report larger.
_POINTS = 800
# More bars would be too narrow to read in a chart of the report's width.
_MOST_BARS = 30
# Half of the squared error takes 12% of the rows if misses are normal, and 5% if they are Laplace.
_FEW = 0.03
# Among fewer rows, one often has half of the squared error by chance.
_FEWEST_ROWS = 20
# Of a longer file, the median miss is that of evenly spaced rows.
_MOST_FOR_THE_MEDIAN = 1_000_000


def describe_residuals(rows: Sample) -> RegressionDetail:
    rng = np.random.default_rng(rows.form.seed)
    shown = np.sort(rng.choice(len(rows), min(len(rows), _POINTS), replace=False))
    reach = max(float(np.abs(part.truth - part.answers).max()) for part in rows.parts()) or 1.0
    bars = min(_MOST_BARS, 2 * int(np.sqrt(len(rows))))
    counts = np.zeros(bars, np.int64)
    actual = []
    predicted = []
    for part in rows.parts():
        found, edges = np.histogram(part.truth - part.answers, bars, (-reach, reach))
        counts += found
        own = shown[shown < len(part)]
        shown = shown[shown >= len(part)] - len(part)
        actual += part.truth[own].tolist()
        predicted += part.answers[own].tolist()
    return RegressionDetail(
        actual, predicted, edges.tolist(), counts.tolist(), _median_miss(rows), _few_rows(rows)
    )


def _median_miss(rows: Sample) -> float:
    step = -(-len(rows) // _MOST_FOR_THE_MEDIAN)
    misses, weights = [], []
    for part in rows.parts():
        misses.append(np.abs(part.truth[::step] - part.answers[::step]))
        weights.append(
            np.ones(len(misses[-1])) if part.weights is None else part.weights[::step].copy()
        )
    every, weighted = np.concatenate(misses), np.concatenate(weights)
    return float(np.quantile(every, 0.5, weights=weighted, method="inverted_cdf"))


def _few_rows(rows: Sample) -> FewRows | None:
    few = max(int(_FEW * len(rows)), 1)
    worst = np.zeros(0)
    total = 0.0
    for part in rows.parts():
        squares = (part.truth - part.answers) ** 2 * (1 if part.weights is None else part.weights)
        total = total + squares.sum()
        worst = np.r_[worst, squares]
        worst = np.partition(worst, -min(few, len(worst)))[-few:]
    if len(rows) < _FEWEST_ROWS or worst.sum() <= total / 2:
        return None
    shares = np.sort(worst)[::-1].cumsum() / total
    at = int(np.argmax(shares > 0.5))
    return FewRows(at + 1, float(shares[at]))
