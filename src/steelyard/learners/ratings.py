"""Ratings from a user and an item: biases and factors, averaged over Gibbs samples.

This is Bayesian matrix factorization (Salakhutdinov and Mnih 2008). With a few ratings a user, the
single best fit of the factors overfits unless it is shrunk to nothing; their average does not, and
how much to shrink is learned along the way. Which items a user chose to rate tells of the user
too, so each item also learns how it fares with each kind of user.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from steelyard.core.arrays import Floats, Matrix
from steelyard.core.errors import require_one_of
from steelyard.core.messages import Phrase
from steelyard.core.recipe import Column, Settings
from steelyard.core.tasks import Regression
from steelyard.learners.learner import Learner, Setting, Size, Strength, whole_number
from steelyard.learners.predictors import Factors, Linear
from steelyard.learners.training_set import TrainingSet

_MOST_RANK = 32  # of the averaged samples' product; it bounds the size of the model file


class _Side:
    """The users or the items. Each one's first number is its bias, and the others its factors."""

    def __init__(self, owners: Matrix, factors: int, rng: np.random.Generator) -> None:
        self.owners = owners
        self.rng = rng
        self.precision: np.ndarray = np.full(1 + factors, 10.0)
        self.values: np.ndarray = rng.normal(0, 0.3, (owners.shape[1], 1 + factors)) * (
            np.arange(1 + factors) > 0
        )

    @property
    def by_rating(self) -> Floats:
        return self.owners @ self.values

    def sample(self, other: "_Side", targets: Floats, weights: Floats, noise: float) -> None:
        """Draw each one's numbers, which given the other side are a small Bayesian regression."""
        partners = other.by_rating
        size = len(self.precision)
        left_over = targets - partners[:, 0]
        partners[:, 0] = 1
        grams, sums = _normal_equations(self.owners, partners, left_over, weights)
        precisions = grams / noise + np.diag(self.precision)
        draws = np.linalg.cholesky(precisions) @ self.rng.normal(size=(len(grams), size, 1))
        self.values = np.linalg.solve(precisions, sums[..., None] / noise + draws)[..., 0]
        squares = (self.values**2).sum(axis=0)
        self.precision = self.rng.gamma(1 + len(grams) / 2, 1 / (0.1 + squares / 2))


def _normal_equations(
    owners: Matrix, inputs: Floats, targets: Floats, weights: Floats
) -> tuple[Floats, Floats]:
    """Return X'X and X'y of a regression for each user or item, on its own ratings."""
    gather = owners.T
    size = inputs.shape[1]
    weighted = inputs * weights[:, None]
    grams = np.empty((owners.shape[1], size, size))
    for at in range(size):
        grams[:, at] = gather @ (weighted * inputs[:, [at]])
    return grams, gather @ (weighted * targets[:, None])


def _habits(users: Matrix, items: Matrix, count: int, seed: int) -> Floats:
    """Return a unit vector for each user, alike for users who rate the same items."""
    rated = (users.T @ items).sign()
    count = min(count, min(rated.shape) - 1)
    if count < 1:
        return np.zeros((rated.shape[0], 0))
    rated = normalize(rated @ sparse.diags_array(1 / np.sqrt(1 + rated.sum(axis=0))))
    directions, sizes, _ = randomized_svd(rated, count, random_state=seed)
    return normalize(directions * sizes)


def fit_factors(
    rows: TrainingSet, *, user: str, item: str, factors: int, sweeps: int, habits: int, alpha: float
) -> Factors:
    if user == item or not {user, item} <= rows.categories.keys():
        raise ValueError(f"user and item must be two of the categories {list(rows.categories)}")
    places = (rows.categories[user], rows.categories[item])
    rng = np.random.default_rng(rows.seed)
    users, items = (_Side(rows.matrix[:, place], factors, rng) for place in places)
    targets, mean, unit = rows.standardized
    noise = 1.0
    samples = []
    weights = rows.row_weights
    for _ in range(sweeps):
        users.sample(items, targets, weights, noise)
        items.sample(users, targets, weights, noise)
        u = users.by_rating
        v = items.by_rating
        misses = targets - u[:, 0] - v[:, 0] - (u[:, 1:] * v[:, 1:]).sum(axis=1)
        noise = max(float(np.mean(weights * misses**2)), 1e-4)
        samples.append((users.values, items.values))
    kept = samples[sweeps // 5 :]

    biases = np.zeros((rows.width, 1))
    vectors = []
    for side, place in enumerate(places):
        biases[place, 0] = np.mean([sample[side][:, 0] for sample in kept], axis=0)
        vectors.append(np.hstack([sample[side][:, 1:] for sample in kept]) / len(kept) ** 0.5)
    left, right = _compressed(vectors[0], vectors[1])
    fitted = rows.matrix @ biases[:, 0] + ((users.owners @ left) * (items.owners @ right)).sum(
        axis=1
    )
    kinds = _habits(users.owners, items.owners, habits, rows.seed)
    grams, sums = _normal_equations(items.owners, users.owners @ kinds, targets - fitted, weights)
    appeal = np.linalg.solve(grams + alpha * np.eye(kinds.shape[1]), sums[..., None])[..., 0]
    left, right = np.c_[left, kinds], np.c_[right, appeal]
    of_users, of_items = np.zeros((2, rows.width, left.shape[1]))
    of_users[places[0]] = left
    of_items[places[1]] = right
    return Factors(Linear(unit * biases, np.array([mean])), unit * of_users, of_items)


def _compressed(left: Floats, right: Floats) -> tuple[Floats, Floats]:
    """Return the few factors whose product is nearest to that of many, without forming it."""
    (left_basis, left_part), (right_basis, right_part) = np.linalg.qr(left), np.linalg.qr(right)
    if not left_part.size or not right_part.size:
        return left[:, :0], right[:, :0]
    u, sizes, vt = np.linalg.svd(left_part @ right_part.T, full_matrices=False)
    return left_basis @ (u * sizes)[:, :_MOST_RANK], right_basis @ vt[:_MOST_RANK].T


def _user_and_item(columns: Sequence[Column], settings: Settings) -> list[Column]:
    categories = [column.name for column in columns if column.kind == "category"]
    for key in ("user", "item"):
        require_one_of(f"factors.grid.{key}", settings[key], categories)
    return [column for column in columns if column.name in (settings["user"], settings["item"])]


def _work(size: Size, settings: Settings) -> float:
    return 20 * size.rows * (settings["sweeps"] * (1 + settings["factors"]) ** 2)


FACTORS = Learner(
    name="factors",
    title=Phrase("User and item factors", "用户与物品因子"),
    function=fit_factors,
    settings={
        "user": Setting(str, "user"),
        "item": Setting(str, "item"),
        "factors": whole_number(0, 50, 4),
        "sweeps": whole_number(1, 1000, 80),
        "habits": whole_number(0, 200, 48),
        "alpha": Setting(Strength, 10.0),
    },
    work=_work,
    task=Regression,
    reads=_user_and_item,
)
