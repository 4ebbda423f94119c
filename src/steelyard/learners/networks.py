"""A neural network with several hidden layers, fitted by scikit-learn's back-propagation."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.neural_network import MLPClassifier, MLPRegressor

from steelyard.arrays import Ints
from steelyard.learners.predictors import Linear, Network
from steelyard.learners.screening import useful_columns
from steelyard.learners.training import TrainingSet

_MOST_TERMS = 5000
_FEWEST_ROWS_TO_WATCH = 200
_PATIENCE = 15


def fit_network(rows: TrainingSet, **settings: Any) -> Network:
    return plain_network(*train_network(rows, **settings), rows)


def train_network(
    rows: TrainingSet, *, layers: Sequence[int], learning_rate: float, alpha: float, epochs: int
) -> tuple[Any, Ints]:
    """It stops when a tenth of the training rows, set aside, no longer improve.

    With too few rows to spare a tenth, it stops when the training loss no longer does.
    """
    count = len(rows.targets)
    rarest = np.bincount(rows.targets)[rows.present].min() if rows.classes else count
    network = (MLPClassifier if rows.classes else MLPRegressor)(
        hidden_layer_sizes=tuple(layers),
        learning_rate_init=learning_rate,
        alpha=alpha,
        max_iter=epochs,
        batch_size=int(np.clip(count // 20, 1, 200)),
        early_stopping=bool(count >= max(_FEWEST_ROWS_TO_WATCH, 10 * rows.classes) and rarest > 1),
        n_iter_no_change=_PATIENCE,
        random_state=rows.seed,
    )
    columns = useful_columns(rows, _MOST_TERMS)
    targets = rows.targets if rows.classes else rows.standardized[0]
    return network.fit(rows.in_faster_form[:, columns], targets), columns


def plain_network(network: Any, columns: Ints, rows: TrainingSet) -> Network:
    weights, offsets = list(network.coefs_), list(network.intercepts_)
    weights[0] = np.zeros((rows.width, len(offsets[0])))
    weights[0][columns] = network.coefs_[0]
    _, mean, unit = (None, 0.0, 1.0) if rows.classes else rows.standardized
    weights[-1], offsets[-1] = rows.spread(weights[-1] * unit, offsets[-1] * unit + mean)
    layers = tuple(Linear(*each) for each in zip(weights, offsets, strict=True))
    return Network(layers, tuple(map(float, network.loss_curve_)))
