"""Sums, means and ratios under row weights."""

import numpy as np
from scipy import sparse

from steelyard.arrays import Floats, Ints


def sum_by(groups: Ints, size: int, weights: Floats | None) -> Floats:
    """The weight in each of `size` groups."""
    if weights is None or weights.ndim == 1:
        return np.bincount(groups, weights, size).astype(np.float64)
    rows = len(groups)
    members = sparse.csc_array((np.ones(rows), groups, np.arange(rows + 1)), shape=(size, rows))
    return (members @ weights.T).T


def mean(values: Floats, weights: Floats | None) -> Floats:
    if weights is None:
        return values.mean(axis=-1)
    # Unlike a matrix product, einsum adds in the same order whatever the thread count.
    return np.einsum("...i,...i->...", values, weights) / weights.sum(axis=-1)


def ratio(top: Floats, bottom: Floats, otherwise: float = np.nan) -> Floats:
    """top / bottom, and `otherwise` where the bottom is zero."""
    return np.where(bottom != 0, top / np.where(bottom != 0, bottom, 1), otherwise)


def mean_where_defined(values: Floats) -> Floats:
    """The mean along the last axis, passing over NaN."""
    return ratio(np.nansum(values, axis=-1), np.sum(~np.isnan(values), axis=-1))
