"""A model's misses: their spread, and the worst of them."""

import numpy as np

from steelyard.arrays import Ints
from steelyard.metrics import losses
from steelyard.metrics.predictions import Predictions
from steelyard.results.evaluation import RegressionDetail

_POINTS = 800
_BARS = 30


def describe_residuals(rows: Predictions) -> RegressionDetail:
    shown = np.sort(
        np.random.default_rng(rows.seed).choice(len(rows), min(len(rows), _POINTS), False)
    )
    residuals = rows.truth - rows.answers
    reach = float(np.abs(residuals).max()) or 1.0
    bars = min(_BARS, 2 * int(np.sqrt(len(rows))))
    counts, edges = np.histogram(residuals, bars, (-reach, reach))
    return RegressionDetail(
        rows.truth[shown].tolist(), rows.answers[shown].tolist(), edges.tolist(), counts.tolist()
    )


def worst_rows(rows: Predictions, most: int) -> Ints:
    """The widest misses, or the wrong answers that were most sure."""
    wrong = (
        rows.truth[:0] if rows.predicted is None else np.flatnonzero(rows.truth != rows.predicted)
    )
    if not len(wrong):
        return wrong
    misses = rows.take(wrong)
    if misses.is_ranked:
        each, scores = np.arange(len(wrong)), misses.class_scores
        size = scores[each, misses.answers.clip(max=rows.classes - 1)] - scores[each, misses.truth]
    else:
        size = losses.absolute_error(misses)
    return wrong[np.argsort(-size, kind="stable")[:most]]
