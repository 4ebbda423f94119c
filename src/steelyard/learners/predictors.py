"""Predictors: arrays with one `apply`, which gives a raw score for each output.

A regression has one output. So do two classes: the score of the second. More classes have one each.
A row's scores are the same alone as in any batch: see `product`.
"""

from collections.abc import Callable
from functools import cached_property
from itertools import pairwise
from math import log2
from typing import Annotated, Literal, TypeAlias

import numpy as np
from msgspec import Meta, structs
from scipy import sparse

from steelyard.core.arrays import ROWS_A_BLOCK, Floats, Ints, Keys, Matrix, product
from steelyard.core.recipe import Part
from steelyard.language.encoders.bert import Bert
from steelyard.language.encoders.vocabulary import MOST_TOKENS, Tokens, Vocabulary
from steelyard.language.encoders.weights import Int8s, Singles, unit_rows
from steelyard.learners.bases import Basis
from steelyard.learners.tree_walker import TreeWalker
from steelyard.schema.calendar import Calendar
from steelyard.schema.history import BLANK_KEY, History, series_keys

_CELLS_AT_ONCE = 250_000  # 2 MB of distances or derived features, which stay in the cache
_SUPPORT_AT_ONCE = 256  # embeddings, which in single precision take four times the room
_WIDEST_DENSE = 600  # features; more are mostly terms and labels, and nearly all zero


class _Predictor(Part, frozen=True, eq=False, tag_field="shape"):
    """Subclasses are saved in model files under their tags, which must never change.

    Each has the `width` of its input, a `bias` for each output, `apply`, and `work`, which is about
    the nanoseconds that a row takes. One whose learner's view drops features also has `widened`,
    which moves its features to their places among all.
    """


def _require(holds: object, problem: str) -> None:
    if not holds:
        raise ValueError(problem)


def dense(matrix: Matrix) -> Floats:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def _in_parts(score: Callable[[Matrix], Floats], matrix: Matrix, cells_a_row: int) -> Floats:
    step = max(_CELLS_AT_ONCE // max(cells_a_row, 1) // ROWS_A_BLOCK, 1) * ROWS_A_BLOCK
    if matrix.shape[0] <= step:
        return score(matrix)
    return np.concatenate([score(matrix[at : at + step]) for at in range(0, matrix.shape[0], step)])


class Linear(_Predictor, frozen=True, eq=False, tag="linear"):
    weights: Floats  # (features, outputs)
    bias: Floats

    def __post_init__(self) -> None:
        fits = self.bias.ndim == 1 and self.weights.shape[1:] == self.bias.shape
        _require(fits, "each output needs one column of weights")

    @property
    def width(self) -> int:
        return len(self.weights)

    @property
    def work(self) -> float:
        return 50 + 0.15 * min(self.width, _WIDEST_DENSE) * (4 + len(self.bias))

    def apply(self, matrix: Matrix) -> Floats:
        return product(matrix, self.weights) + self.bias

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
    as_odds: bool = False  # whether each share is against its own rest, as a lone one always is

    def __post_init__(self) -> None:
        # The compiled walker checks no bounds, so everything that it follows is checked here.
        nodes = (self.features, self.thresholds, self.at_or_below, self.above)
        flat = all(array.ndim == 1 for array in (*nodes, self.bias, self.roots, self.outputs))
        _require(flat and self.leaves.ndim == 2, "the trees' arrays have the wrong shape")
        alike = len({len(node) for node in nodes}) == 1 and len(self.roots) == len(self.outputs)
        _require(alike, "the trees' arrays differ in length")
        count = len(self.features)
        (leaves, per_leaf) = self.leaves.shape
        for values, low, high in (
            (np.r_[self.roots, self.at_or_below, self.above], -leaves, count),
            (self.features, 0, self.width),
            (self.outputs, 0, len(self.bias) - per_leaf + 1),
        ):
            _require(((values >= low) & (values < high)).all(), "a tree points outside its arrays")
        for children in (self.at_or_below, self.above):
            _require(((children < 0) | (children > np.arange(count))).all(), "a tree has a loop")

    @property
    def work(self) -> float:
        depth = log2(1 + len(self.leaves) / max(len(self.roots), 1))
        return 50 + len(self.roots) * (3 * depth + self.leaves.shape[1])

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
        others = 1 - shares + self.floor if self.as_odds or len(self.bias) == 1 else 1
        return np.log((shares + self.floor) / others) + self.bias

    def widened(self, places: Ints, width: int) -> "Trees":
        return structs.replace(self, width=width, features=places[self.features])


class Kernel(_Predictor, frozen=True, eq=False, dict=True, tag="kernel"):
    """A weighted sum of a kernel's values at the support rows, which are kept as a CSR matrix.

    The Gaussian kernel is exp(-gamma × squared distance), and Laplace's exp(-gamma × distance).
    """

    width: int
    starts: Ints
    columns: Ints
    values: Floats
    gamma: Annotated[float, Meta(gt=0)]
    weights: Floats  # (support rows, outputs)
    bias: Floats
    form: Literal["gaussian", "laplace"] = "gaussian"
    scales: Floats | None = None  # of each feature, in the distance

    def __post_init__(self) -> None:
        fits = self.bias.ndim == 1 and self.weights.shape == (len(self.starts) - 1, len(self.bias))
        _require(fits, "each support row needs a weight for each output")
        _require(self.scales is None or self.scales.shape == (self.width,), "a scale is missing")
        self._support().check_format(full_check=True)

    @classmethod
    def of(cls, support: Matrix, gamma: float, weights: Floats, bias: Floats) -> "Kernel":
        support = sparse.csr_array(support)
        parts = (support.indptr.astype(np.int64), support.indices.astype(np.int64), support.data)
        return cls(support.shape[1], *parts, gamma, weights, bias)

    @property
    def work(self) -> float:
        return 50 + len(self.weights) * (9 + 0.08 * min(self.width, _WIDEST_DENSE))

    def _support(self) -> Matrix:
        shape = (len(self.weights), self.width)
        return sparse.csr_array((self.values, self.columns, self.starts), shape=shape)

    @cached_property
    def _terms(self) -> tuple[Matrix, Floats, Floats]:
        """The scaled squared distance is rows @ the first, plus rows² @ the second, plus the third.

        If the first is dense, it has the sum of all three, for rows with those two columns added.
        """
        squares = np.ones(self.width) if self.scales is None else self.scales**2
        squares = squares * (self.gamma**2 if self.form == "laplace" else self.gamma)
        crossed = sparse.csr_array(sparse.diags_array(-2 * squares) @ self._support().T)
        lengths = self._support() ** 2 @ squares
        if self.width <= _WIDEST_DENSE:
            crossed = np.vstack([crossed.toarray(), np.ones(len(lengths)), lengths])
        return crossed, squares[:, None], lengths

    def apply(self, matrix: Matrix) -> Floats:
        return _in_parts(self._scores, matrix, len(self.weights))

    def _scores(self, rows: Matrix) -> Floats:
        crossed, squares, lengths = self._terms
        if isinstance(crossed, np.ndarray):
            rows = dense(rows)
            own = product(rows**2, squares)
            values = product(np.hstack([rows, own, np.ones_like(own)]), crossed)
        else:
            rows = sparse.csr_array(rows)
            values = (rows @ crossed).toarray() + rows**2 @ squares + lengths
        np.abs(values, out=values)  # which rounding may have taken below zero
        if self.form == "laplace":
            np.sqrt(values, out=values)
        np.exp(np.negative(values, out=values), out=values)
        return product(values, self.weights) + self.bias


class CosineKernel(_Predictor, frozen=True, eq=False, tag="cosine-kernel"):
    """A weighted sum of exp(gamma × (cosine − 1)) with the support rows, which are embeddings."""

    support: Int8s  # (features, support rows)
    lengths: Singles  # of the support rows
    gamma: Annotated[float, Meta(gt=0)]
    weights: Floats  # (support rows, outputs)
    bias: Floats

    def __post_init__(self) -> None:
        fits = self.lengths.ndim == self.bias.ndim == 1 and bool((self.lengths > 0).all())
        fits = fits and self.support.shape[1:] == self.lengths.shape
        fits = fits and self.weights.shape == (len(self.lengths), len(self.bias))
        _require(fits, "each support row needs a length, and a weight for each output")

    @property
    def width(self) -> int:
        return len(self.support)

    @property
    def work(self) -> float:
        return 50 + len(self.weights) * (6 + 0.03 * self.width + 0.15 * len(self.bias))

    def apply(self, matrix: Matrix) -> Floats:
        return _in_parts(self._scores, matrix, _SUPPORT_AT_ONCE)

    def _scores(self, rows: Matrix) -> Floats:
        points = unit_rows(dense(rows))
        scores = np.tile(self.bias, (rows.shape[0], 1))
        for start in range(0, len(self.weights), _SUPPORT_AT_ONCE):
            some = slice(start, start + _SUPPORT_AT_ONCE)
            cosines = product(points, self.support[:, some].astype(np.float32)) / self.lengths[some]
            values = np.exp(self.gamma * (cosines.astype(np.float64) - 1))
            scores += product(values, self.weights[some])
        return scores

    def widened(self, places: Ints, width: int) -> "CosineKernel":
        support = np.zeros((width, len(self.weights)), np.int8)
        support[places] = self.support
        return structs.replace(self, support=support)


class Network(_Predictor, frozen=True, eq=False, tag="network"):
    """Linear layers, with an activation between each and the next."""

    layers: Annotated[tuple[Linear, ...], Meta(min_length=1)]
    losses: tuple[float, ...] = ()  # after each pass over the training rows
    activation: Literal["relu", "silu"] = "relu"

    def __post_init__(self) -> None:
        pairs = zip(self.layers, self.layers[1:], strict=False)
        _require(all(len(a.bias) == b.width for a, b in pairs), "the layers do not fit together")

    @property
    def width(self) -> int:
        return self.layers[0].width

    @property
    def bias(self) -> Floats:
        return self.layers[-1].bias

    @property
    def work(self) -> float:
        return sum(layer.work + 12 * len(layer.bias) for layer in self.layers)

    def apply(self, matrix: Matrix) -> Floats:
        for layer in self.layers[:-1]:
            sums = layer.apply(matrix)
            matrix = sums * gate(sums, self.activation)
        return self.layers[-1].apply(matrix)

    def widened(self, places: Ints, width: int) -> "Network":
        first, *others = self.layers
        return structs.replace(self, layers=(first.widened(places, width), *others))


def gate(sums: np.ndarray, activation: str) -> np.ndarray:
    """Return the share of each sum that a unit lets through: a step, or the logistic function."""
    if activation == "relu":
        return (sums > 0).astype(sums.dtype)
    return 0.5 + 0.5 * np.tanh(0.5 * sums)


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

    @property
    def work(self) -> float:
        return 100 + 5 * self.users.shape[1]

    def apply(self, matrix: Matrix) -> Floats:
        affinity = product(matrix, self.users) * product(matrix, self.items)
        return self.biases.apply(matrix) + affinity.sum(axis=1, keepdims=True)


class Lookup(_Predictor, frozen=True, eq=False, tag="lookup"):
    """A table of scores. Some features name a row's series, and others may tell its time."""

    width: int
    names: Ints
    clock: Ints
    calendar: Calendar
    scores: History

    def __post_init__(self) -> None:
        _require(self.names.ndim == self.clock.ndim == 1, "the features must be lists")
        read = np.r_[self.names, self.clock]
        _require(((read >= 0) & (read < self.width)).all(), "a feature does not exist")

    @property
    def bias(self) -> Floats:
        return np.zeros(self.scores.values.shape[1])

    @property
    def work(self) -> float:
        return 300

    def apply(self, matrix: Matrix) -> Floats:
        clock = dense(matrix[:, self.clock])
        clock = np.where(clock == BLANK_KEY, np.nan, clock)
        times = self.calendar.days(clock) if len(self.clock) else np.zeros(len(clock))
        return self.scores.at(keys_in(matrix[:, self.names]), times)


def keys_in(features: Matrix) -> Keys:
    """Return one number for the rows that agree in all these features."""
    columns = np.ascontiguousarray(dense(features).T, np.float64) + 0.0  # which turns -0.0 into 0.0
    return series_keys(columns.view(np.uint64), features.shape[0])


class Expansion(Part, frozen=True, eq=False):
    """Features that are passed on as they are, and then those of some bases."""

    passed: Ints
    numbers: Ints  # the features that the bases read
    bases: tuple[Basis, ...]

    def __post_init__(self) -> None:
        _require(self.passed.ndim == self.numbers.ndim == 1, "the features must be lists")
        inside = (((b.read >= 0) & (b.read < len(self.numbers))).all() for b in self.bases)
        _require(all(inside), "a basis reads a number that does not exist")

    @property
    def width(self) -> int:
        return len(self.passed) + sum(basis.width for basis in self.bases)

    def apply(self, matrix: Matrix) -> Matrix:
        if matrix.shape[1] <= _WIDEST_DENSE:
            matrix = dense(matrix)
        passed = matrix[:, self.passed]
        numbers = dense(matrix[:, self.numbers])
        derived = [basis.apply(numbers) for basis in self.bases]
        if len(self.passed) <= _WIDEST_DENSE:
            return np.hstack([dense(passed), *derived])
        return sparse.hstack([*map(sparse.csr_array, (passed, *derived))], format="csr")


class Derived(_Predictor, frozen=True, eq=False, tag="derived"):
    """A predictor that reads an expansion of the features."""

    width: int
    expansion: Expansion
    inner: Linear | Trees | Kernel | Network

    def __post_init__(self) -> None:
        read = np.r_[self.expansion.passed, self.expansion.numbers]
        _require(((read >= 0) & (read < self.width)).all(), "a feature does not exist")
        _require(self.expansion.width == self.inner.width, "the expansion has the wrong width")

    @property
    def bias(self) -> Floats:
        return self.inner.bias

    @property
    def work(self) -> float:
        return self.inner.work + 12 * sum(basis.width for basis in self.expansion.bases)

    def apply(self, matrix: Matrix) -> Floats:
        width = min(self.inner.width, _WIDEST_DENSE)
        return _in_parts(lambda part: self.inner.apply(self.expansion.apply(part)), matrix, width)

    def widened(self, places: Ints, width: int) -> "Derived":
        passed, numbers, bases = structs.astuple(self.expansion)
        return Derived(width, Expansion(places[passed], places[numbers], bases), self.inner)


class Exponential(_Predictor, frozen=True, eq=False, tag="exponential"):
    """An amount from a predictor of its logarithm, which one wild input must not blow up."""

    inner: Linear | Derived
    factor: Annotated[float, Meta(gt=0)]
    ceiling: float  # of the logarithm

    @property
    def width(self) -> int:
        return self.inner.width

    @property
    def bias(self) -> Floats:
        return self.inner.bias

    @property
    def work(self) -> float:
        return self.inner.work + 10

    def apply(self, matrix: Matrix) -> Floats:
        return self.factor * np.exp(np.minimum(self.inner.apply(matrix), self.ceiling))


class FineTuned(_Predictor, frozen=True, eq=False, tag="fine-tuned"):
    """An encoder of its own, which reads each text column's tokens, and a linear layer on top."""

    width: int
    encoder: Bert
    head: Linear
    tokens: Annotated[float, Meta(ge=0)]  # of a typical row
    losses: tuple[float, ...] = ()  # after each pass over the training rows

    def __post_init__(self) -> None:
        _require(self.head.width == self.encoder.weights.width, "the head does not fit")

    @property
    def bias(self) -> Floats:
        return self.head.bias

    @property
    def work(self) -> float:
        return self.tokens * self.encoder.work_a_token

    def apply(self, matrix: Matrix) -> Floats:
        texts = tokens_in(matrix, self.encoder.vocabulary)
        return self.head.apply(self.encoder.encode_tokens(texts)[:, -1])


def tokens_in(matrix: Matrix, vocabulary: Vocabulary) -> list[Tokens]:
    """Return each row's texts as one list of tokens, from the features of `Tokenized` steps."""
    matrix = sparse.csr_array(matrix).sorted_indices()
    texts = []
    columns = np.arange(MOST_TOKENS, matrix.shape[1], MOST_TOKENS)
    for start, end in pairwise(matrix.indptr):
        tokens = (matrix.data[start:end] - 1).clip(0, vocabulary.size - 1).astype(np.int64)
        parts = np.split(tokens, np.searchsorted(matrix.indices[start:end], columns))
        texts.append(vocabulary.joined([part.tolist() for part in parts]))
    return texts


Predictor: TypeAlias = (
    Linear
    | Trees
    | Kernel
    | CosineKernel
    | Network
    | Factors
    | Lookup
    | Derived
    | Exponential
    | FineTuned
)
