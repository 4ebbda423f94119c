"""The kernel ridge and the additive model, against scikit-learn."""

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge

from steelyard.core.tasks import Regression
from steelyard.learners.additive import fit_additive
from steelyard.learners.kernel.ridge import fit_kernel_ridge
from steelyard.learners.training_set import TrainingSet

X = np.random.default_rng(0).normal(size=(900, 8))
Y = 50 + 10 * np.sin(2 * X[:, 0]) + 5 * X[:, 1] ** 2
ROWS = TrainingSet(X[:600], Y[:600], Regression(), np.zeros(8, bool), 0)
UNSEEN = sparse.csr_array(X[600:])


def kernel_ridge(rows=ROWS, **settings):
    return fit_kernel_ridge(
        rows, **{"alpha": [0.1], "width": 2, "passes": 1, "centres": 600} | settings
    )[0]


@pytest.mark.parametrize("centres", [600, 100])
def test_kernel_ridge_solves_its_equations(centres):
    ours = kernel_ridge(centres=centres)
    points, mean = ours.expansion.apply(X) * ours.inner.scales, Y[:600].mean()
    kernel = np.exp(-cdist(points, points[ROWS.spread(centres)]))
    if centres == 600:
        oracle, features = KernelRidge(0.1, kernel="precomputed"), kernel
    else:  # Nyström's features, as scikit-learn makes them
        sizes, directions = np.linalg.eigh(kernel[ROWS.spread(centres)])
        oracle, features = Ridge(0.1, fit_intercept=False), kernel @ (directions / sizes**0.5)
    expected = mean + oracle.fit(features[:600], Y[:600] - mean).predict(features[600:])
    np.testing.assert_allclose(ours.apply(UNSEEN)[:, 0], expected, atol=0.1)


def test_kernel_ridge_learns_which_features_count():
    blind, ours = kernel_ridge(passes=0), kernel_ridge(passes=2)
    assert ours.inner.scales[:2].min() > 10 * ours.inner.scales[2:].max()
    misses = [np.std(each.apply(UNSEEN)[:, 0] - Y[600:]) for each in (blind, ours)]
    assert misses[1] < misses[0] / 2


def test_kernel_ridge_takes_copies_and_a_constant_target():
    copies = TrainingSet(np.tile(X[:3], (300, 1)), np.full(900, 7.0), Regression(), ROWS.is_text, 0)
    for centres in (900, 100):
        assert kernel_ridge(copies, alpha=[1e-9], centres=centres).apply(UNSEEN) == pytest.approx(7)


def test_the_additive_model_is_a_ridge_on_linear_splines():
    knots = np.quantile(X[:600], np.linspace(0, 1, 13), axis=0, method="nearest")
    ramps = [
        np.interp(x, own, step)
        for x, own in zip(X.T, knots.T, strict=True)
        for step in 1 - np.tri(12, 13)
    ]
    features = np.c_[0.3 * X, np.transpose(ramps)]
    expected = Ridge(0.5).fit(features[:600], Y[:600]).predict(features[600:])
    [ours] = fit_additive(ROWS, C=[2], pieces=12)
    np.testing.assert_allclose(ours.apply(UNSEEN)[:, 0], expected, atol=0.05)
    assert np.std(expected - Y[600:]) < 0.25 * Y.std()


def test_a_huge_table_is_sampled_to_fit_in_memory(monkeypatch):
    monkeypatch.setattr("steelyard.learners.training_set._MOST_DENSE_CELLS", 8 * 250)
    assert len(kernel_ridge().inner.weights) == 250
