"""Rows whose numbers lie far closer together than chance allows."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from steelyard.audit.dependence.likeness import standardized
from steelyard.audit.near_copies import joined_by
from steelyard.core.arrays import Ints
from steelyard.schema.measured import Measured

_FEWEST_VALUES = 30  # in a column of fewer, rows are close only because its values are few
_MOST_COLUMNS = 200  # spread over the table; near rows are near in any of them
_DIMENSIONS = 10  # a tree finds neighbours quickly in up to about this many
_ROWS_TRIED = 300  # enough to tell a share of 5% from none
_NEIGHBOURS = 48  # the inner half may be a row's own cluster; the outer half shows the density
_UNLIKELY = 1e-3
_LEAST_GAP = 1.5  # between the distances to a row's own cluster and to the next row
_LEAST_SHARE = 0.05  # of the rows; fewer could not flatter a score by much


def near_rows(columns: Sequence[Measured]) -> Ints | None:
    """Number the clusters of near rows, or return None if they are no more than chance gives.

    Among independent rows in D dimensions, the distances r to a row's neighbours make
    (r[j] / r[j + 1]) ** (D * j) uniform, whatever their density. A cluster makes it tiny.
    """
    numbers = [
        each.numbers
        for each in columns
        if each.kind == "number" and each.numbers is not None and each.codes.max() >= _FEWEST_VALUES
    ]
    if len(numbers) < 2:
        return None
    points = standardized(np.column_stack(numbers[:: -(-len(numbers) // _MOST_COLUMNS)]))
    points = points @ np.linalg.eigh(points.T @ points)[1][:, -_DIMENSIONS:]
    # Equal rows are left to the searches for copies and fingerprints, which know what chance gives.
    _, distinct, place = np.unique(
        points.round(9).sum(axis=1), return_index=True, return_inverse=True
    )
    points = points[distinct]
    if len(points) <= 2 * _NEIGHBOURS:
        return None
    tree = KDTree(points, balanced_tree=False)
    tried = np.random.default_rng(0).permutation(len(points))[:_ROWS_TRIED]
    distances = tree.query(points[tried], _NEIGHBOURS + 1)[0][:, 1:].clip(min=1e-12)
    half = _NEIGHBOURS // 2
    dimensions = np.log(2) / max(np.median(np.log(distances[:, -1] / distances[:, half - 1])), 1e-9)
    gaps = np.log(distances[:, 1 : half + 1] / distances[:, :half])
    surprise = gaps * min(dimensions, points.shape[1]) * np.arange(1, half + 1)
    is_edge = (surprise > -np.log(_UNLIKELY)) & (gaps > np.log(_LEAST_GAP))
    clustered = np.flatnonzero(is_edge.any(axis=1))
    if len(clustered) < _LEAST_SHARE * len(tried):
        return None
    edge = np.where(is_edge, gaps, 0)[clustered].argmax(axis=1)
    inside, outside = distances[clustered, edge], distances[clustered, edge + 1]
    # Wide enough for nearly every cluster, and short of the usual distance between two.
    radius = min(1.2 * np.quantile(inside, 0.95), np.quantile(outside, 0.1))
    found = tree.query(points, half, distance_upper_bound=radius)[1]
    rows, nth = np.nonzero(found < len(points))
    return joined_by(len(points), rows, found[rows, nth])[place]
