"""Each row's loss, for the metrics that are a mean over rows."""

import numpy as np

from steelyard.core.arrays import Floats
from steelyard.core.tasks import Multilabel
from steelyard.metrics.predictions import Predictions
from steelyard.metrics.weighting import ratio

_EPSILON = np.finfo(np.float64).eps


def _true_class_probability(rows: Predictions) -> Floats:
    return rows.probabilities[np.arange(len(rows)), rows.truth]


def log_loss(rows: Predictions) -> Floats:
    """For tags, it is the mean of each tag's own."""
    if isinstance(rows.task, Multilabel):
        right = np.where(rows.truth, rows.probabilities, 1 - rows.probabilities)
        return -np.log(np.clip(right, _EPSILON, 1 - _EPSILON)).mean(axis=1)
    return -np.log(np.clip(_true_class_probability(rows), _EPSILON, 1 - _EPSILON))


def brier(rows: Predictions) -> Floats:
    """Sum the squares over the classes or, by convention, take the positive's alone of two."""
    if isinstance(rows.task, Multilabel):
        return ((rows.probabilities - rows.truth) ** 2).mean(axis=1)
    if (positive := rows.task.positive) is not None:
        return (rows.probabilities[:, positive] - (rows.truth == positive)) ** 2
    right = _true_class_probability(rows)
    return (rows.probabilities**2).sum(axis=1) - right**2 + (1 - right) ** 2


def hamming(rows: Predictions) -> Floats:
    return (rows.truth != rows.answers).mean(axis=1)


def absolute_error(rows: Predictions) -> Floats:
    truth, predicted = rows.numbers
    return np.abs(truth - predicted)


def squared_error(rows: Predictions) -> Floats:
    return absolute_error(rows) ** 2


def relative_error(rows: Predictions) -> Floats:
    return ratio(absolute_error(rows), np.abs(rows.truth))
