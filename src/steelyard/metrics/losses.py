"""Each row's loss, for the metrics that are a mean over rows."""

import numpy as np

from steelyard.core.arrays import Floats
from steelyard.metrics.predictions import Predictions
from steelyard.metrics.weighting import ratio

_EPSILON = np.finfo(np.float64).eps


def log_loss(rows: Predictions) -> Floats:
    """For tags, it is the mean of each tag's own."""
    likelihoods = rows.task.likelihoods(rows.truth, rows.probabilities)
    return -np.log(np.clip(likelihoods, _EPSILON, 1 - _EPSILON)).mean(axis=1)


def brier(rows: Predictions) -> Floats:
    return rows.task.brier(rows.truth, rows.probabilities)


def hamming(rows: Predictions) -> Floats:
    return (rows.truth != rows.answers).mean(axis=1)


def absolute_error(rows: Predictions) -> Floats:
    truth, predicted = rows.numbers
    return np.abs(truth - predicted)


def squared_error(rows: Predictions) -> Floats:
    return absolute_error(rows) ** 2


def relative_error(rows: Predictions) -> Floats:
    return ratio(absolute_error(rows), np.abs(rows.truth))
