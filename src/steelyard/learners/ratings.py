"""Ratings from a user and an item: biases by ridge, factors by alternating least squares."""

import numpy as np
from sklearn.linear_model import Ridge

from steelyard.arrays import Floats, Matrix
from steelyard.learners.predictors import Factors, Linear
from steelyard.learners.training import TrainingSet

_SWEEPS = 8


def fit_factors(
    rows: TrainingSet, *, user: str, item: str, factors: int, alpha: float, factor_alpha: float
) -> Factors:
    if user == item or not {user, item} <= rows.categories.keys():
        raise ValueError(f"user and item must be two of the categories {list(rows.categories)}")
    places = rows.categories[user], rows.categories[item]
    users, items = (rows.matrix[:, each] for each in places)
    targets, mean, unit = rows.standardized
    ridge = Ridge(alpha=alpha, solver="lsqr", tol=1e-6).fit(
        rows.matrix[:, np.concatenate(places)], targets
    )
    weights = np.zeros((rows.width, 1))
    weights[np.concatenate(places), 0] = ridge.coef_
    left_over = targets - (rows.matrix @ weights)[:, 0] - ridge.intercept_

    of_users, of_items = np.zeros((2, rows.width, factors))
    of_items[places[1]] = np.random.default_rng(rows.seed).normal(0, 0.3, (items.shape[1], factors))
    for _ in range(_SWEEPS if factors else 0):
        of_users[places[0]] = _solve(users, rows.matrix @ of_items, left_over, factor_alpha)
        of_items[places[1]] = _solve(items, rows.matrix @ of_users, left_over, factor_alpha)
    biases = Linear(unit * weights, np.array([mean + unit * ridge.intercept_]))
    return Factors(biases, unit * of_users, of_items)


def _solve(owners: Matrix, partners: Floats, targets: Floats, alpha: float) -> Floats:
    """A small ridge regression for each user, or each item, on its own ratings."""
    factors = partners.shape[1]
    grams = np.stack([owners.T @ (partners * partners[:, [at]]) for at in range(factors)], axis=1)
    sums = owners.T @ (partners * targets[:, None])
    return np.linalg.solve(grams + alpha * np.eye(factors), sums[..., None])[..., 0]
