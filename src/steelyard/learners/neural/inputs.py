"""A network's inputs: embedded numbers, flags, labels to look up, and terms."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from steelyard.core.arrays import Ints, Matrix
from steelyard.learners.bases import Ramps, Squashed
from steelyard.learners.predictors import dense
from steelyard.learners.training_set import TrainingSet
from steelyard.learners.views import most_associated

MOST_EMBEDDED = 64  # numbers; each adds about ten inputs, and a wide table has few rows for them
FEWEST_LABELS = 17  # with fewer, one-hot inputs are as few as an embedding's, and quicker


class MiniBatch(NamedTuple):
    """Some rows. A label is a place in the table of embeddings, and its value is 0 if unknown."""

    plain: np.ndarray  # flags, ramps, squashed numbers
    labels: Ints
    values: np.ndarray
    terms: Matrix | None

    def take(self, rows: Ints | slice) -> "MiniBatch":
        terms = None if self.terms is None else self.terms[rows]
        return MiniBatch(self.plain[rows], self.labels[rows], self.values[rows], terms)


@dataclass(frozen=True)
class NetworkInputs:
    """Which features are which. `embedded` has places among the numbers."""

    flags: Ints
    numbers: Ints
    categories: list[Ints]
    terms: Ints
    embedded: Ints
    ramps: Ramps
    squashed: Squashed

    @classmethod
    def learn(cls, rows: TrainingSet, pieces: int) -> "NetworkInputs":
        categories = [places for places in rows.categories.values() if len(places) >= FEWEST_LABELS]
        terms = np.flatnonzero(rows.is_text)
        numbers = rows.numbers
        flags = np.setdiff1d(np.arange(rows.width), np.concatenate([terms, numbers, *categories]))
        values = dense(rows.matrix[:, numbers])
        embedded = np.searchsorted(numbers, most_associated(rows, numbers, MOST_EMBEDDED))
        ramps = Ramps.learn(values, embedded, pieces)
        return cls(flags, numbers, categories, terms, embedded, ramps, Squashed.learn(values))

    @property
    def plain_width(self) -> int:
        return len(self.flags) + self.ramps.width + self.squashed.width

    def batch(self, matrix: Matrix, dtype: type = np.float32) -> MiniBatch:
        numbers = dense(matrix[:, self.numbers])
        count = matrix.shape[0]
        plain = (
            dense(matrix[:, self.flags]),
            self.ramps.apply(numbers),
            self.squashed.apply(numbers),
        )
        labels = np.zeros((count, len(self.categories)), dtype=np.int64)
        first = 0
        values: np.ndarray = np.zeros(labels.shape, dtype)
        for at, places in enumerate(self.categories):
            entries = sparse.coo_array(matrix[:, places])
            labels[entries.row, at] = first + entries.col
            values[entries.row, at] = entries.data
            first += len(places)
        terms = sparse.csr_array(matrix[:, self.terms], dtype=dtype) if len(self.terms) else None
        return MiniBatch(np.hstack(plain, dtype=dtype), labels, values, terms)
