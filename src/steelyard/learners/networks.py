"""A neural network with several hidden layers, fitted by scikit-learn's back-propagation."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from itertools import pairwise
from time import monotonic
from typing import Annotated, Any

import numpy as np
from msgspec import Meta
from sklearn.metrics import log_loss
from sklearn.neural_network import MLPClassifier, MLPRegressor

from steelyard.core.messages import Phrase
from steelyard.core.recipe import Settings
from steelyard.learners.learner import Learner, Setting, Share, Size, Strength, whole_number
from steelyard.learners.predictors import Linear, Network
from steelyard.learners.training_set import TrainingSet
from steelyard.learners.views import FASTER

_MOST_TERMS = 5000  # each one adds a weight for every unit of the first layer
_FEWEST_ROWS_TO_WATCH = 200  # a tenth of fewer is too noisy to stop on
_PATIENCE = 15  # epochs; the loss on few rows often rises for several before it falls again
_LEAST_GAIN = 1e-4  # scikit-learn's own tolerance


def fit_network(rows: TrainingSet, **settings: Any) -> Network:
    return plain_network(train_network(rows, **settings), rows)


def train_network(
    rows: TrainingSet, *, layers: Sequence[int], learning_rate: float, alpha: float, epochs: int
) -> Any:
    """Train until the loss on a tenth of the rows, set aside, no longer falls.

    With too few rows to spare a tenth, it goes by the loss on the rows that it trains on.
    """
    inputs, count, rng = rows.matrix, len(rows.targets), np.random.default_rng(rows.seed)
    targets = rows.targets if rows.classifies else rows.standardized[0]
    order = rng.permutation(count)
    watched, taught = (
        np.split(order, [count // 10]) if count >= _FEWEST_ROWS_TO_WATCH else (order, order)
    )
    network = (MLPClassifier if rows.classifies else MLPRegressor)(
        hidden_layer_sizes=tuple(layers),
        learning_rate_init=learning_rate,
        alpha=alpha,
        batch_size=int(np.clip(count // 20, 1, 200)),
        random_state=np.random.RandomState(rows.seed),
    )
    labels = {"classes": rows.present} if rows.classifies else {}
    least, best, stale = np.inf, None, 0
    for _ in range(epochs):
        network.partial_fit(inputs[taught], targets[taught], **labels)
        if rows.classifies:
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
    return network


def plain_network(network: Any, rows: TrainingSet) -> Network:
    weights, offsets = list(network.coefs_), list(network.intercepts_)
    _, mean, unit = (None, 0.0, 1.0) if rows.classifies else rows.standardized
    weights[-1], offsets[-1] = rows.to_outputs(weights[-1] * unit, offsets[-1] * unit + mean)
    layers = tuple(Linear(*each) for each in zip(weights, offsets, strict=True))
    return Network(layers, tuple(map(float, network.loss_curve_)))


def _work(size: Size, settings: Settings) -> float:
    """Each step of about 200 rows updates every weight."""
    widths = (min(size.width, _MOST_TERMS), *settings["layers"], size.outputs)
    weights = sum(a * b for a, b in pairwise(widths))
    return settings["epochs"] * size.rows * (1000 + weights / 5)


_Layers = Annotated[tuple[Annotated[int, Meta(ge=1, le=4096)], ...], Meta(min_length=1)]

NETWORK = Learner(
    name="network",
    title=Phrase("Neural network", "神经网络"),
    function=fit_network,
    settings={
        "layers": Setting(_Layers, (64, 32)),
        "learning_rate": Setting(Share, 0.001),
        "alpha": Setting(Strength, 0.0001),
        "epochs": whole_number(1, 10_000, 200),
    },
    work=_work,
    view=replace(FASTER, most_terms=_MOST_TERMS),
)
