"""Predictors: arrays with one `apply`, which gives a raw score for each output.

A regression has one output. So do two classes: the score of the second. More classes have one each.
Products go through sparse matrices, whose rows are summed alike alone or in any batch.
"""

from functools import cached_property
from typing import Annotated, TypeAlias

import numpy as np
from msgspec import Meta, structs
from scipy import sparse

from steelyard.core.arrays import Floats, Ints, Matrix
from steelyard.core.recipe import Part
from steelyard.learners.tree_walker import TreeWalker

# The score of a class that the training rows did not contain.
ABSENT = -1e6
_CELLS_AT_ONCE = 4_000_000  # 32 MB of distances


class _Predictor(Part, frozen=True, eq=False, tag_field="shape"):
    """Subclasses are saved in model files under their tags, which must never change.

    Each has the `width` of its input, a `bias` for each output, and `apply`. One whose learner's
    view drops terms also has `widened`, which moves its features to their places among all.
    """


def _require(holds: object, problem: str) -> None:
    if not holds:
        raise ValueError(problem)


class Linear(_Predictor, frozen=True, eq=False, tag="linear"):
    weights: Floats  # (features, outputs)
    bias: Floats

    def __post_init__(self) -> None:
        fits = self.bias.ndim == 1 and self.weights.shape[1:] == self.bias.shape
        _require(fits, "each output needs one column of weights")

    @property
    def width(self) -> int:
        return len(self.weights)

    def apply(self, matrix: Matrix) -> Floats:
        return matrix @ self.weights + self.bias

    def widened(self, places: Ints, width: int) -> "Linear":
        weights = np.zeros((width, len(self.bias)))
        weights[places] = self.weights
        return Linear(weights, self.bias)


class Trees(_Predictor, frozen=True, eq=False, dict=True, tag="trees"):
    """A sum of trees. A node or root below zero is the leaf numbered by its complement (~)."""

    width: int
    bias: Floats
    roots: Ints
    outputs: Ints  # per tree: the first that its leaves add to
    features: Ints  # per node, as are the next three
    thresholds: Floats
    at_or_below: Ints
    above: Ints
    leaves: Floats  # (leaves, outputs that each adds to)
    # A forest's sums are shares of votes, which become scores as ln(share + floor).
    floor: Annotated[float, Meta(gt=0)] | None = None

    def __post_init__(self) -> None:
        # The compiled walker checks no bounds, so everything that it follows is checked here.
        nodes = (self.features, self.thresholds, self.at_or_below, self.above)
        flat = all(each.ndim == 1 for each in (*nodes, self.bias, self.roots, self.outputs))
        _require(flat and self.leaves.ndim == 2, "the trees' arrays have the wrong shape")
        alike = len({len(each) for each in nodes}) == 1 and len(self.roots) == len(self.outputs)
        _require(alike, "the trees' arrays differ in length")
        count, (leaves, each) = len(self.features), self.leaves.shape
        for values, low, high in (
            (np.r_[self.roots, self.at_or_below, self.above], -leaves, count),
            (self.features, 0, self.width),
            (self.outputs, 0, len(self.bias) - each + 1),
        ):
            _require(((values >= low) & (values < high)).all(), "a tree points outside its arrays")
        for children in (self.at_or_below, self.above):
            _require(((children < 0) | (children > np.arange(count))).all(), "a tree has a loop")

    @cached_property
    def _walker(self) -> TreeWalker:
        nodes = (self.features, self.thresholds, self.at_or_below, self.above)
        return TreeWalker.of(self.width, self.roots, self.outputs, nodes, self.leaves)

    def apply(self, matrix: Matrix) -> Floats:
        _require(matrix.shape[1] == self.width, "the matrix has the wrong width")
        sums = self._walker.sums(matrix, len(self.bias))
        if self.floor is None:
            return sums + self.bias
        shares = sums.clip(0, 1)
        others = 1 - shares + self.floor if len(self.bias) == 1 else 1
        return np.log((shares + self.floor) / others) + self.bias

    def widened(self, places: Ints, width: int) -> "Trees":
        return structs.replace(self, width=width, features=places[self.features])


class Kernel(_Predictor, frozen=True, eq=False, tag="kernel"):
    """A weighted sum of exp(-gamma × squared distance) to support rows, kept as a CSR matrix."""

    width: int
    starts: Ints
    columns: Ints
    values: Floats
    gamma: Annotated[float, Meta(gt=0)]
    weights: Floats  # (support rows, outputs)
    bias: Floats

    def __post_init__(self) -> None:
        fits = self.bias.ndim == 1 and self.weights.shape == (len(self.starts) - 1, len(self.bias))
        _require(fits, "each support row needs a weight for each output")
        self._support().check_format(full_check=True)

    def _support(self) -> Matrix:
        shape = (len(self.weights), self.width)
        return sparse.csr_array((self.values, self.columns, self.starts), shape=shape)

    def apply(self, matrix: Matrix) -> Floats:
        support, weights = self._support(), sparse.csr_array(self.weights.T)
        step = max(1, _CELLS_AT_ONCE // max(len(self.weights), 1))
        parts = [
            (weights @ np.exp(-self.gamma * squared_distances(matrix[at : at + step], support)).T).T
            for at in range(0, matrix.shape[0], step)
        ]
        return np.concatenate(parts) + self.bias


def squared_distances(rows: Matrix, others: Matrix) -> Floats:
    narrow = np.prod(others.shape) <= 5 * _CELLS_AT_ONCE
    products = rows @ others.T.toarray(order="C") if narrow else (rows @ others.T).toarray()
    products *= -2
    products += (rows**2).sum(axis=1)[:, None]
    products += (others**2).sum(axis=1)
    return products.clip(min=0, out=products)


class Network(_Predictor, frozen=True, eq=False, tag="network"):
    """Linear layers with a rectifier between each and the next."""

    layers: Annotated[tuple[Linear, ...], Meta(min_length=1)]
    losses: tuple[float, ...] = ()  # after each pass over the training rows

    def __post_init__(self) -> None:
        pairs = zip(self.layers, self.layers[1:], strict=False)
        _require(all(len(a.bias) == b.width for a, b in pairs), "the layers do not fit together")

    @property
    def width(self) -> int:
        return self.layers[0].width

    @property
    def bias(self) -> Floats:
        return self.layers[-1].bias

    def apply(self, matrix: Matrix) -> Floats:
        for layer in self.layers[:-1]:
            matrix = sparse.csr_array(layer.apply(matrix).clip(min=0))
        return self.layers[-1].apply(matrix)

    def widened(self, places: Ints, width: int) -> "Network":
        return Network((self.layers[0].widened(places, width), *self.layers[1:]), self.losses)


class Factors(_Predictor, frozen=True, eq=False, tag="factors"):
    """Biases, plus a user's factors times an item's. A new one has neither, and gets the mean."""

    biases: Linear
    users: Floats  # (features, factors); zero but for the user column's features
    items: Floats

    def __post_init__(self) -> None:
        fits = self.users.ndim == 2 and self.users.shape == self.items.shape
        _require(
            fits and self.biases.weights.shape == (len(self.users), 1), "the factors do not fit"
        )

    @property
    def width(self) -> int:
        return self.biases.width

    @property
    def bias(self) -> Floats:
        return self.biases.bias

    def apply(self, matrix: Matrix) -> Floats:
        affinity = (matrix @ self.users) * (matrix @ self.items)
        return self.biases.apply(matrix) + affinity.sum(axis=1, keepdims=True)


Predictor: TypeAlias = Linear | Trees | Kernel | Network | Factors
