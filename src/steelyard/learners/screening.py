"""Cutting a vocabulary down for the learners that are slow on a whole one."""

import numpy as np
from scipy import sparse

from steelyard.core.arrays import Floats, Ints, Matrix, Targets
from steelyard.learners.training_set import TrainingSet
from steelyard.metrics.weighting import ratio

MOST_TERMS = 1000


def useful_columns(rows: TrainingSet, most_terms: int | None = None) -> Ints:
    """All but the terms least tied to the target."""
    terms, most_terms = np.flatnonzero(rows.is_text), most_terms or MOST_TERMS
    if len(terms) <= most_terms:
        return np.arange(rows.width)
    ties = association(rows.matrix, rows.targets, bool(rows.classes))[terms]
    best = terms[np.argsort(-ties, kind="stable")[:most_terms]]
    return np.union1d(np.flatnonzero(~rows.is_text), best)


def association(matrix: Matrix, targets: Targets, classify: bool) -> Floats:
    """The variation in each feature that the target explains, over the feature's total size."""
    count = len(targets)
    if classify:
        sums = (sparse.csr_array((np.ones(count), (targets, np.arange(count)))) @ matrix).tocoo()
        # Arranged so that the empty cells of classes by features need not be visited.
        between = np.bincount(
            sums.col, sums.data**2 / np.bincount(targets)[sums.row], matrix.shape[1]
        )
        explained = between - matrix.sum(axis=0) ** 2 / count
    else:
        explained = ((targets - targets.mean()) @ matrix) ** 2
    return ratio(explained, abs(matrix).sum(axis=0), otherwise=0)
