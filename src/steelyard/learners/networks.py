"""A neural network with several hidden layers, fitted by scikit-learn's back-propagation."""

from collections.abc import Sequence
from copy import deepcopy
from time import monotonic
from typing import Any

import numpy as np
from sklearn.metrics import log_loss
from sklearn.neural_network import MLPClassifier, MLPRegressor

from steelyard.core.arrays import Ints
from steelyard.learners.predictors import Linear, Network
from steelyard.learners.screening import useful_columns
from steelyard.learners.training_set import TrainingSet

_MOST_TERMS = 5000
_FEWEST_ROWS_TO_WATCH = 200
_PATIENCE, _LEAST_GAIN = 15, 1e-4


def fit_network(rows: TrainingSet, **settings: Any) -> Network:
    return plain_network(*train_network(rows, **settings), rows)


def train_network(
    rows: TrainingSet, *, layers: Sequence[int], learning_rate: float, alpha: float, epochs: int
) -> tuple[Any, Ints]:
    """It stops when its loss on a tenth of the rows, set aside, no longer falls.

    With too few rows to spare a tenth, it goes by the loss on the rows that it trains on.
    """
    columns, rng = useful_columns(rows, _MOST_TERMS), np.random.default_rng(rows.seed)
    inputs, count = rows.in_faster_form[:, columns], len(rows.targets)
    targets = rows.targets if rows.classes else rows.standardized[0]
    order = rng.permutation(count)
    watched, taught = (
        np.split(order, [count // 10]) if count >= _FEWEST_ROWS_TO_WATCH else (order, order)
    )
    network = (MLPClassifier if rows.classes else MLPRegressor)(
        hidden_layer_sizes=tuple(layers),
        learning_rate_init=learning_rate,
        alpha=alpha,
        batch_size=int(np.clip(count // 20, 1, 200)),
        random_state=np.random.RandomState(rows.seed),
    )
    labels = {"classes": rows.present} if rows.classes else {}
    least, best, stale = np.inf, None, 0
    for _ in range(epochs):
        network.partial_fit(inputs[taught], targets[taught], **labels)
        if rows.classes:
            loss = log_loss(
                targets[watched], network.predict_proba(inputs[watched]), labels=rows.present
            )
        else:
            loss = np.mean((network.predict(inputs[watched]) - targets[watched]) ** 2)
        stale += 1
        if best is None or loss < least - _LEAST_GAIN:
            least, best, stale = loss, deepcopy((network.coefs_, network.intercepts_)), 0
        if stale == _PATIENCE or monotonic() > rows.deadline:
            break
    assert best is not None
    network.coefs_, network.intercepts_ = best
    return network, columns


def plain_network(network: Any, columns: Ints, rows: TrainingSet) -> Network:
    weights, offsets = list(network.coefs_), list(network.intercepts_)
    weights[0] = np.zeros((rows.width, len(offsets[0])))
    weights[0][columns] = network.coefs_[0]
    _, mean, unit = (None, 0.0, 1.0) if rows.classes else rows.standardized
    weights[-1], offsets[-1] = rows.spread(weights[-1] * unit, offsets[-1] * unit + mean)
    layers = tuple(Linear(*each) for each in zip(weights, offsets, strict=True))
    return Network(layers, tuple(map(float, network.loss_curve_)))
