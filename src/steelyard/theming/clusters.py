"""Spectral clustering (Ng, Jordan and Weiss 2002) of each point's nearest neighbours."""

from dataclasses import dataclass
from functools import cached_property
from math import isqrt

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import eigsh
from sklearn.cluster import KMeans
from sklearn.preprocessing import normalize

from steelyard.core.arrays import Bools, Floats, Ints, Matrix

MOST_CHOSEN = 40
# An eigenvalue is about the share of a cluster's links that stay inside it. There are surely as
# many clusters as eigenvalues above the first of these, and at most as many as above the second.
_SURELY_APART, _BARELY_APART = 0.82, 0.7
_WHOLLY_APART, _WELL_APART = 0.98, 0.9  # with none between these, those above are tried as a count
# Texts that shade into each other still have subjects, and merging is easier than splitting.
_FEWEST_OF_FEW_TEXTS, _FEWEST_OF_MANY = 3, 7
_COUNTS_TRIED = 8
_RESAMPLES, _RESAMPLED_SHARE = 8, 0.8
_SHRINKAGE = 0.01  # of the points' whole variance
_DENSE_UP_TO = 500  # points


@dataclass(frozen=True)
class NeighbourGraph:
    points: Floats  # of unit length
    nearest: Ints  # each point's neighbours in order, with some to spare for a resample
    links: int  # from each point

    @classmethod
    def of(cls, points: Floats) -> "NeighbourGraph":
        size = len(points)
        links = max(min(10, size // 6), isqrt(size) // 3, 2)
        distances = -(points @ points.T)
        np.fill_diagonal(distances, np.inf)
        spare = min(2 * links, size - 1)
        nearest = np.argpartition(distances, spare - 1, axis=1)[:, :spare]
        order = np.take_along_axis(distances, nearest, 1).argsort(axis=1, kind="stable")
        return cls(points, np.take_along_axis(nearest, order, 1), links)

    def clusters(self, count: int | None, seed: int) -> Ints:
        """Return each point's cluster. With no count, the best silhouette chooses one."""
        size = len(self.points)
        most = count or int(np.clip(isqrt(size), 2, MOST_CHOSEN))
        values, vectors = _spectrum(self._adjacency(np.ones(size, dtype=bool)), most, seed)
        count = count or max(
            _counts_to_try(values, size),
            key=lambda tried: silhouette(self.points, _k_means(vectors[:, :tried], seed, 2)),
        )
        return _k_means(vectors[:, :count], seed, 10)

    def discriminants(self, points: Floats, clusters: Ints) -> Floats:
        """Return the centres, turned away from the directions in which all the points vary most.

        This is regularized discriminant analysis. It files better than the plain centres do.
        """
        return normalize(linalg.cho_solve(self._spread, centres_of(points, clusters).T).T)

    @cached_property
    def _spread(self) -> tuple[Floats, bool]:
        spread = self.points.T @ self.points / len(self.points)
        spread[np.diag_indices_from(spread)] += _SHRINKAGE
        return linalg.cho_factor(spread)

    def stability(self, clusters: Ints, count: int, seed: int) -> Floats:
        """Return each cluster's mean Jaccard index with its best match in a resample (Hennig 2007).

        Points of cluster `count` are in none.
        """
        rng = np.random.default_rng(seed)
        size = len(self.points)
        found = len(np.setdiff1d(clusters, [count]))
        totals = np.zeros(count)
        draws = np.zeros(count)
        for _ in range(_RESAMPLES):
            is_kept = rng.permutation(size) < _RESAMPLED_SHARE * size
            points = self.points[is_kept]
            _, vectors = _spectrum(self._adjacency(is_kept), max(found, 1), seed)
            centres = self.discriminants(points, _k_means(vectors, seed, 2))
            again = (points @ centres.T).argmax(axis=1)
            shared = np.zeros((count + 1, again.max() + 1))
            np.add.at(shared, (clusters[is_kept], again), 1)
            shared = shared[:count]
            either = shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared
            totals += (shared / either.clip(min=1)).max(axis=1)
            draws += shared.any(axis=1)
        return totals / draws.clip(min=1)

    def _adjacency(self, is_kept: Bools) -> Matrix:
        nearest = self.nearest[is_kept]
        is_link = is_kept[nearest] & (is_kept[nearest].cumsum(axis=1) <= self.links)
        ends = (is_link.nonzero()[0], (is_kept.cumsum() - 1)[nearest[is_link]])
        links = sparse.csr_array((np.ones(len(ends[0])), ends), shape=(len(nearest),) * 2)
        return links + links.T


def centres_of(points: Floats, clusters: Ints) -> Floats:
    """Return the direction of each cluster's mean."""
    return normalize(_members(clusters).T @ points)


def silhouette(points: Floats, clusters: Ints) -> float:
    """Return the mean silhouette by cosine distance, which for unit vectors needs only sums."""
    sizes = np.bincount(clusters)
    totals = sizes - points @ (_members(clusters).T @ points).T
    own = (np.arange(len(points)), clusters)
    inside = totals[own] / np.maximum(sizes[clusters] - 1, 1)
    totals[own] = 2 * len(points) ** 2  # further than any other cluster
    outside = (totals / sizes).min(axis=1)
    widths = (outside - inside) / np.maximum(inside, outside).clip(min=1e-9)
    return float((widths * (sizes[clusters] > 1)).mean())


def _counts_to_try(values: Floats, size: int) -> list[int]:
    floor = np.clip(isqrt(size) // 4, _FEWEST_OF_FEW_TEXTS, _FEWEST_OF_MANY)
    ends = (
        max((values > _SURELY_APART).sum(), floor),
        max((values > _BARELY_APART).sum(), floor + 3),
    )
    counts = np.linspace(*ends, _COUNTS_TRIED).round().astype(int).clip(max=len(values)).tolist()
    islands = int((values > _WHOLLY_APART).sum())
    if 1 < islands == (values > _WELL_APART).sum():
        counts.append(islands)
    return sorted(set(counts))


def _members(clusters: Ints) -> np.ndarray:
    return np.eye(clusters.max() + 1, dtype=np.float32)[clusters]


def _spectrum(adjacency: Matrix, count: int, seed: int) -> tuple[Floats, Floats]:
    """Return the top eigenpairs of the normalized adjacency.

    Each connected part is solved alone, since Lanczos' method can miss a repeated eigenvalue.
    """
    scale = sparse.diags_array(adjacency.sum(axis=1).clip(min=1) ** -0.5)
    matrix = (scale @ adjacency @ scale).tocsr()
    _, parts = connected_components(adjacency, directed=False)
    pairs = []
    for part in np.argsort(-np.bincount(parts), kind="stable")[:count]:
        rows = np.flatnonzero(parts == part)
        block = matrix[rows][:, rows]
        size = len(rows)
        if size <= max(_DENSE_UP_TO, 2 * count):
            values, vectors = linalg.eigh(block.toarray(), driver="evd")
        else:
            start = np.random.default_rng(seed).random(size)
            values, vectors = eigsh(block, count, which="LA", tol=1e-4, v0=start)
        top = zip(values[-count:].round(9), vectors.T[-count:], strict=True)
        pairs += [(value, rows, vector) for value, vector in top]
    pairs = sorted(pairs, key=lambda pair: -pair[0])[:count]
    embedding = np.zeros((len(parts), len(pairs)))
    for at, (_, rows, vector) in enumerate(pairs):
        embedding[rows, at] = vector
    return np.array([pair[0] for pair in pairs]), embedding


def _k_means(vectors: Floats, seed: int, starts: int) -> Ints:
    """Find as many clusters as there are vectors, and number them with no gaps."""
    points = normalize(vectors)
    found = KMeans(points.shape[1], n_init=starts, random_state=seed).fit_predict(points)
    return np.unique(found, return_inverse=True)[1]
