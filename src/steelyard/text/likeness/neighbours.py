"""Exact nearest neighbours, with one row of dot products in memory at a time.

sparse_dot_topn does not serve here. On 2,000 to 100,000 texts it took two to three times as long,
it does not give a tie to the earlier row, and it skips rows that share no term with the query,
which can be the nearest by Euclidean distance.
"""

import numpy as np
from scipy import sparse

from steelyard.core.arrays import Floats, Ints, Matrix
from steelyard.core.compiled import compiled
from steelyard.core.concurrency.parallel import local_threads
from steelyard.core.messages import Phrase
from steelyard.core.values import no_progress
from steelyard.metrics.weighting import ratio
from steelyard.text.likeness.vectors import squared_lengths
from steelyard.text.options import SimilarityMeasure, TextOptions

_STAGE = Phrase("Comparing", "比较")
_PRODUCTS_AT_ONCE = 20_000_000  # 160 MB a thread, where the vectors are dense
_MOST_QUERIES_AT_ONCE = 2000  # so that even a small table is shared among the threads


def search(
    queries: Matrix,
    vectors: Matrix,
    top: int,
    measure: SimilarityMeasure,
    options: TextOptions,
    *,
    is_own: bool = False,
) -> Ints:
    """Return each query's nearest rows, best first. The earlier row wins a tie.

    -1 fills in where too few rows have anything in common with the query. With `is_own`, the
    queries are the rows themselves, and none is its own neighbour.
    """
    lengths = squared_lengths(vectors)
    # A row ranks by its product with the query, times its scale, less its offset.
    scales = ratio(np.ones(1), np.sqrt(lengths), 0) if measure == "cosine" else lengths * 0 + 2
    offsets, least = (lengths * 0, 0.0) if measure == "cosine" else (lengths, -np.inf)
    ranking = scales, np.where(lengths > 0, offsets, np.inf), least
    count = queries.shape[0]
    found = np.full((count, max(min(top, len(lengths) - is_own), 1)), -1, dtype=np.int64)
    step = int(np.clip(_PRODUCTS_AT_ONCE // max(len(lengths), 1), 1, _MOST_QUERIES_AT_ONCE))
    if sparse.issparse(vectors):
        by_row, by_term = ((m.indptr, m.indices, m.data) for m in (queries, vectors.tocsc()))

    def fill(start: int) -> None:
        rows = np.arange(start, min(start + step, count))
        best = found[start : start + step]
        if sparse.issparse(vectors):
            _search_inverted_index(by_row, by_term, rows, is_own, ranking, best)
            return
        products = queries[rows] @ vectors.T
        products.round(12, out=products)  # BLAS rounds equal rows by their place
        for row, own, best_of_row in zip(rows, products, best, strict=True):
            _keep_top(own, row if is_own else -1, ranking, best_of_row)

    progress = options.get("progress") or no_progress
    with local_threads(options.get("jobs")) as threads:
        for done, _ in enumerate(threads.map(fill, range(0, count, step))):
            progress(_STAGE, done * step, count)
    found[squared_lengths(queries) == 0] = -1
    return found


@compiled()
def _search_inverted_index(
    by_row: tuple[Ints, Ints, Floats],
    by_term: tuple[Ints, Ints, Floats],
    rows: Ints,
    is_own: bool,
    ranking: tuple[Floats, Floats, float],
    found: Ints,
) -> None:
    """Sum each query's dot products, visiting only the rows that share a term with it."""
    (starts, terms, values) = by_row
    (firsts, rows_with_term, weights) = by_term
    products = np.zeros(len(ranking[0]))
    for at, row in enumerate(rows):
        for entry in range(starts[row], starts[row + 1]):
            first = firsts[terms[entry]]
            last = firsts[terms[entry] + 1]
            value = values[entry]
            others = rows_with_term[first:last]
            theirs = weights[first:last]
            for other in range(len(others)):
                products[np.uint32(others[other])] += value * theirs[other]
        _keep_top(products, row if is_own else -1, ranking, found[at])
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
