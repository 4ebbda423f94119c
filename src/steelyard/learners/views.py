"""The forms in which a learner can ask for its features."""

from dataclasses import dataclass, replace
from math import inf

import numpy as np
from scipy import sparse

from steelyard.core.arrays import Floats, Ints, Matrix, Targets
from steelyard.core.tasks import Task
from steelyard.learners.training_set import TrainingSet
from steelyard.metrics.weighting import ratio

# A tree tries every feature at every split, and few terms beyond the best thousand get picked.
TERMS_FOR_TREES = 1000


@dataclass(frozen=True)
class View:
    """A CSR matrix or a NumPy array, of all the features or of fewer terms."""

    dense_above: float = inf  # the share of entries that are not zero
    most_dense_cells: float = inf
    most_terms: int | None = None  # those most associated with the target are kept
    most_features: int | None = None  # likewise, of all sorts
    dtype: type = np.float64

    def of(self, rows: TrainingSet) -> tuple[TrainingSet, Ints]:
        """Return the training set in this view, and the places of the features that it keeps."""
        kept = self._kept(rows)
        shown = rows.with_features(kept) if len(kept) < rows.width else rows
        fits = len(rows.targets) * len(kept) <= self.most_dense_cells
        is_dense = fits and rows.density > self.dense_above
        matrix = (shown.matrix if is_dense else shown.sparse).astype(self.dtype, copy=False)
        matrix = matrix.toarray() if is_dense and sparse.issparse(matrix) else matrix
        return replace(shown, matrix=matrix), kept

    def _kept(self, rows: TrainingSet) -> Ints:
        kept = np.arange(rows.width)
        if self.most_terms is not None:
            terms = most_associated(rows, np.flatnonzero(rows.is_text), self.most_terms)
            kept = np.union1d(np.flatnonzero(~rows.is_text), terms)
        return (
            kept if self.most_features is None else most_associated(rows, kept, self.most_features)
        )


SPARSE = View()
DENSE = View(dense_above=-1)
# For a library that takes either. Dense products are several times faster for each entry.
FASTER = View(dense_above=0.15)


def most_associated(rows: TrainingSet, features: Ints, most: int) -> Ints:
    """Return, in order, those of some features that tell most about the target on their own."""
    if len(features) <= most:
        return features
    strength = association(rows.sparse, rows.targets, rows.task)[features]
    return np.sort(features[np.argsort(-strength, kind="stable")[:most]])


def association(matrix: Matrix, targets: Targets, task: Task) -> Floats:
    """Return the variation in each feature that the target explains, over the feature's size."""
    count = len(targets)
    if not task.classes:
        explained = ((targets - targets.mean()) @ matrix) ** 2
    else:
        labels, rows = np.nonzero(targets.T) if targets.ndim > 1 else (targets, np.arange(count))
        members = sparse.csr_array((np.ones(len(rows)), (labels, rows)), (len(task.classes), count))
        sums = sparse.coo_array(members @ matrix)
        mean = matrix.sum(axis=0) / count
        # Arranged so that the empty cells of classes by features need not be visited.
        by_cell = sums.data * (sums.data / np.bincount(labels)[sums.row] - 2 * mean[sums.col])
        explained = np.bincount(sums.col, by_cell, matrix.shape[1]) + len(rows) * mean**2
    return ratio(explained, abs(matrix).sum(axis=0), otherwise=0)
