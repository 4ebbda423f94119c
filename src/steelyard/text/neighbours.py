"""Exact nearest neighbours, with one row of dot products in memory at a time.

sparse_dot_topn does not serve here. On 2,000 to 100,000 texts it took two to three times as long,
it does not give a tie to the earlier row, and it skips rows that share no term with the query,
which can be the nearest by Euclidean distance.
"""

from collections.abc import Callable
from concurrent.futures import Executor

import numpy as np
from scipy import sparse

from steelyard.core.arrays import Floats, Ints, Matrix
from steelyard.core.compiled import compiled
from steelyard.metrics.weighting import ratio
from steelyard.text.options import SimilarityMeasure
from steelyard.text.vectors import squared_lengths

_PRODUCTS_AT_ONCE = 20_000_000  # 160 MB a thread, where the vectors are dense
_MOST_QUERIES_AT_ONCE = 2000  # so that even a small table is shared among the threads


def nearest(
    vectors: Matrix,
    queries: Ints,
    top: int,
    measure: SimilarityMeasure,
    threads: Executor,
    advance: Callable[[int, int], None],
) -> Ints:
    """Return each query's nearest rows, best first. The earlier row wins a tie.

    -1 fills in where too few rows have anything in common with the query.
    """
    lengths = squared_lengths(vectors)
    # A row ranks by its product with the query, times its scale, less its offset.
    scales = ratio(np.ones(1), np.sqrt(lengths), 0) if measure == "cosine" else lengths * 0 + 2
    offsets, least = (lengths * 0, 0.0) if measure == "cosine" else (lengths, -np.inf)
    offsets = np.where(lengths > 0, offsets, np.inf)
    found = np.full((len(queries), top), -1, dtype=np.int64)
    step = int(np.clip(_PRODUCTS_AT_ONCE // len(lengths), 1, _MOST_QUERIES_AT_ONCE))
    if sparse.issparse(vectors):
        by_row, by_term = ((m.indptr, m.indices, m.data) for m in (vectors, vectors.tocsc()))

    def products_of(rows: Ints) -> Floats:
        products = vectors[rows] @ vectors.T
        return products.round(12, out=products)  # BLAS rounds equal rows by their place

    def search(start: int) -> None:
        rows = queries[start : start + step]
        best = found[start : start + step]
        if sparse.issparse(vectors):
            _search_inverted_index(by_row, by_term, rows, (scales, offsets, least), best)
        else:
            for row, products, best_of_row in zip(rows, products_of(rows), best, strict=True):
                _keep_top(products, row, (scales, offsets, least), best_of_row)

    for done, _ in enumerate(threads.map(search, range(0, len(queries), step))):
        advance(done * step, len(queries))
    found[lengths[queries] == 0] = -1
    return found


@compiled()
def _search_inverted_index(
    by_row: tuple[Ints, Ints, Floats],
    by_term: tuple[Ints, Ints, Floats],
    rows: Ints,
    ranking: tuple[Floats, Floats, float],
    found: Ints,
) -> None:
    """Sum each query's dot products, visiting only the rows that share a term with it."""
    (starts, terms, values) = by_row
    (firsts, rows_with_term, weights) = by_term
    products = np.zeros(len(starts) - 1)
    for at, row in enumerate(rows):
        for entry in range(starts[row], starts[row + 1]):
            first = firsts[terms[entry]]
            last = firsts[terms[entry] + 1]
            value = values[entry]
            others = rows_with_term[first:last]
            theirs = weights[first:last]
            for other in range(len(others)):
                products[np.uint32(others[other])] += value * theirs[other]
        _keep_top(products, row, ranking, found[at])
        products[:] = 0


@compiled()
def _keep_top(
    products: Floats, itself: int, ranking: tuple[Floats, Floats, float], best: Ints
) -> None:
    """Fill `best` with the rows that score highest, by insertion into a sorted list."""
    scales, offsets, cutoff = ranking
    scores = np.full(len(best), cutoff)
    for row in range(len(products)):
        score = products[row] * scales[row] - offsets[row]
        if score > cutoff and row != itself:
            at = len(best) - 1
            while at and scores[at - 1] < score:
                scores[at] = scores[at - 1]
                best[at] = best[at - 1]
                at -= 1
            scores[at] = score
            best[at] = row
            cutoff = scores[-1]
