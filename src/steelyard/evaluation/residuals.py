"""A model's misses: their spread, and the worst of them."""

import numpy as np

from steelyard.core.arrays import Floats, Ints
from steelyard.evaluation.results import RegressionDetail
from steelyard.metrics import losses
from steelyard.metrics.predictions import Predictions

POINTS = 800
BARS = 30


def describe_residuals(rows: Predictions) -> RegressionDetail:
    shown = np.sort(
        np.random.default_rng(rows.seed).choice(len(rows), min(len(rows), POINTS), False)
    )
    residuals = rows.truth - rows.answers
    reach = float(np.abs(residuals).max()) or 1.0
    bars = min(BARS, 2 * int(np.sqrt(len(rows))))
    counts, edges = np.histogram(residuals, bars, (-reach, reach))
    return RegressionDetail(
        rows.truth[shown].tolist(), rows.answers[shown].tolist(), edges.tolist(), counts.tolist()
    )


def worst_rows(rows: Predictions, most: int) -> Ints:
    """The widest misses, or the wrong answers that were most sure."""
    wrong = np.arange(0) if rows.predicted is None else np.flatnonzero(rows.truth != rows.predicted)
    return wrong[np.argsort(-miss_sizes(rows, wrong), kind="stable")[:most]]


def miss_sizes(rows: Predictions, wrong: Ints) -> Floats:
    if not len(wrong):
        return np.zeros(0)
    misses = rows.take(wrong)
    if not misses.is_ranked:
        return losses.absolute_error(misses)
    each, scores = np.arange(len(wrong)), misses.class_scores
    return scores[each, misses.answers.clip(max=rows.classes - 1)] - scores[each, misses.truth]
