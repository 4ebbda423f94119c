"""The network's gradients, its plain form, and its training."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import log_loss

from steelyard.core.tasks import task_of
from steelyard.learners.neural.inputs import NetworkInputs
from steelyard.learners.neural.layers import Layers
from steelyard.learners.neural.network import NETWORK
from steelyard.learners.neural.training import loss_and_slopes
from steelyard.learners.predictors import Derived, Network
from steelyard.learners.training_set import TrainingSet

RNG = np.random.default_rng(0)


def mixed_rows(classes, count=60):
    """Three numbers, a flag, two categories with some unknown labels, and terms."""
    x, labels = RNG.normal(size=(count, 3)), RNG.integers(-1, 20, size=(2, count, 1))
    terms = RNG.random((count, 6)) * (RNG.random((count, 6)) < 0.4)
    matrix = np.c_[x, x[:, 0] > 0, labels[0] == np.arange(20), labels[1] == np.arange(20), terms]
    value = np.sin(2 * x[:, 1]) + labels[0, :, 0] % 2 + terms[:, 0]
    targets = np.digitize(value, [0.6, 1.4][: classes - 1]) if classes else value
    task = task_of(tuple("abc"[:classes]), 1 if classes == 2 else None)
    categories = {"a": np.arange(4, 24), "b": np.arange(24, 44)}
    return TrainingSet(sparse.csr_array(matrix), targets, task, np.arange(50) >= 44, 0, categories)


def untrained(rows, activation):
    inputs = NetworkInputs.learn(rows, pieces=3)
    shape = Layers(inputs, (5, 4), rows.task.outputs, waves=2, dimensions=3, activation=activation)
    return shape, inputs.batch(rows.matrix, np.float64), RNG.normal(0, 0.5, shape.size)


def fitted(rows, *variants):
    defaults = {key: each.default for key, each in NETWORK.settings.items()}
    return NETWORK.fit(rows, [defaults | each for each in variants])


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("activation", ["silu", "relu"])
def test_every_gradient_is_the_losss_numerical_slope(classes, activation):
    rows = mixed_rows(classes)
    shape, batch, flat = untrained(rows, activation)
    wanted = rows.one_vs_rest.astype(float) if classes else rows.targets[:, None]
    masks = [(RNG.random((60, width)) > 0.3) / 0.7 for width in (5, 4)]

    def loss(point):
        scores, _ = shape.forward(shape.parts(point), batch, masks)
        return loss_and_slopes(scores, wanted, rows.task)[0]

    scores, backward = shape.forward(shape.parts(flat), batch, masks)
    gradient = np.full(shape.size, np.nan)
    backward(loss_and_slopes(scores, wanted, rows.task)[1], shape.parts(gradient))
    numerical = [
        (loss(flat + step) - loss(flat - step)) / 2e-7 for step in 1e-7 * np.eye(len(flat))
    ]
    np.testing.assert_allclose(gradient, numerical, atol=1e-6)
    assert all(np.any(part[0]) for part in shape.parts(gradient))
    if classes:
        assert loss(flat) == pytest.approx(log_loss(rows.targets, rows.task.link(scores)))


@pytest.mark.parametrize("activation", ["silu", "relu"])
def test_the_saved_network_is_the_trained_one(activation):
    rows = mixed_rows(3)
    shape, batch, flat = untrained(rows, activation)
    expansion, layers = shape.plain(flat)
    saved = Derived(rows.width, expansion, Network(tuple(layers), (), activation))
    expected, _ = shape.forward(shape.parts(flat), batch)
    np.testing.assert_allclose(saved.apply(rows.matrix), expected, atol=1e-10)


@pytest.mark.parametrize("schedule", ["average", "cosine"])
def test_it_learns_a_curve_a_category_and_a_term(schedule):
    rows = mixed_rows(0, 1500)
    seen, unseen = rows.take(np.arange(1000)), rows.take(np.arange(1000, 1500))
    settings = {"schedule": schedule, "patience": 0}
    short, long = fitted(seen, settings | {"epochs": 4}, settings | {"epochs": 24})
    assert np.std(long.apply(unseen.matrix)[:, 0] - unseen.targets) < 0.15 * unseen.targets.std()
    assert len(long.inner.losses) == 24
    assert long.inner.losses[-1] < long.inner.losses[0] / 5
    [alone] = fitted(seen, settings | {"epochs": 4})
    np.testing.assert_array_equal(alone.apply(unseen.matrix), short.apply(unseen.matrix))


def test_it_stops_early_on_noise():
    rows = replace(mixed_rows(0, 400), targets=RNG.normal(size=400))
    [patient] = fitted(rows, {"epochs": 500, "patience": 3})
    assert len(patient.inner.losses) < 20
    watching = replace(rows, watched=(rows.matrix, RNG.normal(size=400)))
    assert len(fitted(watching, *({"epochs": 2**n, "patience": 0} for n in range(2, 9)))) == 3


def test_heavy_weight_decay_leaves_little_but_the_mean():
    rows = mixed_rows(0, 200)
    free, decayed = (fitted(rows, {"epochs": 20, "alpha": alpha})[0] for alpha in (0, 100))
    assert decayed.apply(rows.matrix).std() < free.apply(rows.matrix).std() / 5
