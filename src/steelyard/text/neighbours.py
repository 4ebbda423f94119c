"""Each row's nearest others, exactly, with one row of products in memory at a time."""

from collections.abc import Callable
from concurrent.futures import Executor

import numpy as np
from numba import njit
from scipy import sparse

from steelyard.core.arrays import Floats, Ints, Matrix
from steelyard.metrics.weighting import ratio
from steelyard.text.options import SimilarityMeasure
from steelyard.text.vectors import squared_lengths

_PRODUCTS_AT_ONCE = 20_000_000


def nearest(
    vectors: Matrix,
    queries: Ints,
    top: int,
    measure: SimilarityMeasure,
    threads: Executor,
    advance: Callable[[int, int], None],
) -> Ints:
    """The best first, and the earlier row in a tie. -1 fills in where too few rows have anything
    in common with the query."""
    lengths = squared_lengths(vectors)
    # A row ranks by its product with the query, times its scale, less its offset.
    scales = ratio(np.ones(1), np.sqrt(lengths), 0) if measure == "cosine" else lengths * 0 + 2
    offsets, least = (lengths * 0, 0.0) if measure == "cosine" else (lengths, -np.inf)
    offsets = np.where(lengths > 0, offsets, np.inf)
    found = np.full((len(queries), top), -1, dtype=np.int64)
    step = int(np.clip(_PRODUCTS_AT_ONCE // len(lengths), 1, 2000))
    if sparse.issparse(vectors):
        by_row, by_term = ((m.indptr, m.indices, m.data) for m in (vectors, vectors.tocsc()))

    def search(start: int) -> None:
        rows, best = queries[start : start + step], found[start : start + step]
        if sparse.issparse(vectors):
            _search_inverted_index(by_row, by_term, rows, (scales, offsets, least), best)
        else:
            for row, products, own in zip(rows, vectors[rows] @ vectors.T, best, strict=True):
                _keep_top(products, row, (scales, offsets, least), own)

    for done, _ in enumerate(threads.map(search, range(0, len(queries), step))):
        advance(done * step, len(queries))
    found[lengths[queries] == 0] = -1
    return found


@njit(cache=True, nogil=True)
def _search_inverted_index(
    by_row: tuple[Ints, Ints, Floats],
    by_term: tuple[Ints, Ints, Floats],
    rows: Ints,
    ranking: tuple[Floats, Floats, float],
    found: Ints,
) -> None:
    """Only rows that share a term with the query are touched."""
    (starts, terms, values), (firsts, rows_with_term, weights) = by_row, by_term
    products = np.zeros(len(starts) - 1)
    for at, row in enumerate(rows):
        for entry in range(starts[row], starts[row + 1]):
            first, last, value = firsts[terms[entry]], firsts[terms[entry] + 1], values[entry]
            others, theirs = rows_with_term[first:last], weights[first:last]
            for other in range(len(others)):
                products[np.uint32(others[other])] += value * theirs[other]
        _keep_top(products, row, ranking, found[at])
        products[:] = 0


@njit(cache=True, nogil=True)
def _keep_top(
    products: Floats, own: int, ranking: tuple[Floats, Floats, float], best: Ints
) -> None:
    scales, offsets, cutoff = ranking
    scores = np.full(len(best), cutoff)
    for row in range(len(products)):
        score = products[row] * scales[row] - offsets[row]
        if score > cutoff and row != own:
            at = len(best) - 1
            while at and scores[at - 1] < score:
                scores[at], best[at] = scores[at - 1], best[at - 1]
                at -= 1
            scores[at], best[at] = score, row
            cutoff = scores[-1]
