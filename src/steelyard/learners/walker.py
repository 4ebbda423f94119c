"""The compiled tree walker."""

import numpy as np
from numba import njit

from steelyard.arrays import Floats, Ints


@njit(cache=True, nogil=True)
def walk(
    rows: tuple[Ints, Ints, Floats],
    width: int,
    roots: Ints,
    outputs: Ints,
    nodes: tuple[Ints, Floats, Ints, Ints],
    leaves: Floats,
    scores: Floats,
) -> None:
    """Adds each tree's leaf to `scores`, for each row of a CSR matrix."""
    starts, columns, values = rows
    features, thresholds, at_or_below, above = nodes
    dense = np.zeros(width)
    for row in range(len(starts) - 1):
        for entry in range(starts[row], starts[row + 1]):
            dense[columns[entry]] = values[entry]
        for tree in range(len(roots)):
            node = roots[tree]
            while node >= 0:
                low = dense[features[node]] <= thresholds[node]
                node = at_or_below[node] if low else above[node]
            scores[row, outputs[tree]] += leaves[~node]
        for entry in range(starts[row], starts[row + 1]):
            dense[columns[entry]] = 0
