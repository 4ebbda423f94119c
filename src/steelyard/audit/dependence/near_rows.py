"""Rows whose numbers lie far closer together than chance allows."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from steelyard.audit.dependence.likeness import MOST_DIMENSIONS, standardized
from steelyard.audit.evidence import ENOUGH, FEW, MANY
from steelyard.audit.near_copies import joined_by
from steelyard.core.arrays import Floats, Ints
from steelyard.schema.measured import Measured

_MOST_COLUMNS = 200  # spread over the table; near rows are near in any of them
_NEIGHBOURS = 48  # the inner half may be a row's own cluster; the outer half shows the density
_UNLIKELY = 1e-3  # a row has two dozen gaps, so that one in forty shows such a one by luck
_LIKELY = 1e-2  # will do once the table is known to hold clusters
_LEAST_GAP = 1.4  # between the distances to a row's own cluster and to the next row
_WIDE_GAP = 4  # one that no density of independent rows leaves, in two dimensions or more


def near_rows(columns: Sequence[Measured]) -> Ints | None:
    """Number the clusters of near rows, or return None if they are no more than chance gives.

    Among independent rows in D dimensions, the distances r to a row's neighbours make
    (r[j] / r[j + 1]) ** (D * j) uniform, whatever their density. A cluster makes it tiny.
    """
    numbers = [
        column.numbers
        for column in columns
        if column.kind == "number" and column.numbers is not None and column.codes.max() >= ENOUGH
    ]
    if len(numbers) < 2:
        return None
    points = standardized(np.column_stack(numbers[:: -(-len(numbers) // _MOST_COLUMNS)]))
    points = points @ np.linalg.eigh(points.T @ points)[1][:, -MOST_DIMENSIONS:]
    # Equal rows are left to the searches for copies and fingerprints, which know what chance gives.
    _, distinct, place = np.unique(
        points.round(9).sum(axis=1), return_index=True, return_inverse=True
    )
    points = points[distinct]
    if len(points) <= 2 * _NEIGHBOURS:
        return None
    tree = KDTree(points, balanced_tree=False)
    tried = np.random.default_rng(0).permutation(len(points))[:MANY]
    distances = tree.query(points[tried], _NEIGHBOURS + 1)[0][:, 1:].clip(min=1e-12)
    half = _NEIGHBOURS // 2
    spread = np.median(np.log(distances[:, -1] / distances[:, half - 1]))
    dimensions = min(np.log(2) / max(spread, 1e-9), points.shape[1])
    sizes = _cluster_sizes(distances[:, : half + 1], dimensions)
    if np.mean(sizes > 0) < FEW:
        return None
    # The search is far quicker within a bound, and no wider gap than this one is needed.
    clustered = np.flatnonzero(sizes)
    bound = _WIDE_GAP * np.quantile(distances[clustered, sizes[clustered] - 1], 0.95)
    distances, found = (
        found[:, 1:] for found in tree.query(points, half + 2, distance_upper_bound=bound)
    )
    sizes = _cluster_sizes(distances.clip(1e-12, bound), dimensions, _LIKELY)
    rows, nth = np.nonzero(np.arange(half + 1) < sizes[:, None])
    return joined_by(len(points), rows, found[rows, nth])[place]


def _cluster_sizes(distances: Floats, dimensions: float, chance: float = _UNLIKELY) -> Ints:
    """Return how many neighbours of each row lie before its widest unlikely gap, or 0."""
    gaps = np.log(distances[:, 1:] / distances[:, :-1])
    surprise = gaps * dimensions * np.arange(1, gaps.shape[1] + 1)
    gaps = np.where((surprise > -np.log(chance)) & (gaps > np.log(_LEAST_GAP)), gaps, 0)
    # The last of a few wide gaps: within a cluster, two rows may be closer still.
    is_edge = gaps >= np.minimum(gaps.max(axis=1, keepdims=True), np.log(_WIDE_GAP))
    return np.where(gaps.any(axis=1), gaps.shape[1] - is_edge[:, ::-1].argmax(axis=1), 0)
