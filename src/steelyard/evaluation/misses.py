"""A model's misses: their spread, and the worst of them."""

import numpy as np

from steelyard.arrays import Ints
from steelyard.metrics import losses
from steelyard.metrics.predictions import Predictions
from steelyard.results.evaluation import RegressionDetail

_POINTS = 800
_BARS = 30


def describe_residuals(rows: Predictions, seed: int) -> RegressionDetail:
    shown = np.sort(np.random.default_rng(seed).permutation(len(rows))[:_POINTS])
    residuals = rows.truth - rows.predicted
    reach = float(np.abs(residuals).max()) or 1.0
    bars = min(_BARS, 2 * int(np.sqrt(len(rows))))
    counts, edges = np.histogram(residuals, bars, (-reach, reach))
    return RegressionDetail(
        rows.truth[shown].tolist(), rows.predicted[shown].tolist(), edges.tolist(), counts.tolist()
    )


def worst_rows(rows: Predictions, most: int) -> Ints:
    """The widest misses, or the wrong answers that gave the truth the least probability."""
    loss = losses.absolute_error(rows) if rows.proba is None else losses.log_loss(rows)
    wrong = np.flatnonzero(rows.truth != rows.predicted)
    return wrong[np.argsort(-loss[wrong], kind="stable")[:most]]
