"""The residuals of a regression."""

import numpy as np

from steelyard.evaluation.results import RegressionDetail
from steelyard.metrics.predictions import Sample

# More points would hide each other in the scatter plot, and make the report larger.
_POINTS = 800
# More bars would be too narrow to read in a chart of the report's width.
_MOST_BARS = 30


def describe_residuals(rows: Sample) -> RegressionDetail:
    rng = np.random.default_rng(rows.form.seed)
    shown = np.sort(rng.choice(len(rows), min(len(rows), _POINTS), replace=False))
    reach = max(float(np.abs(part.truth - part.answers).max()) for part in rows.parts()) or 1.0
    bars = min(_MOST_BARS, 2 * int(np.sqrt(len(rows))))
    counts, actual, predicted = np.zeros(bars, np.int64), [], []
    for part in rows.parts():
        found, edges = np.histogram(part.truth - part.answers, bars, (-reach, reach))
        counts += found
        own, shown = shown[shown < len(part)], shown[shown >= len(part)] - len(part)
        actual += part.truth[own].tolist()
        predicted += part.answers[own].tolist()
    return RegressionDetail(actual, predicted, edges.tolist(), counts.tolist())
