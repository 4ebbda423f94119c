"""The compiled tree walker."""

import numpy as np

from steelyard.core.arrays import Floats, Ints
from steelyard.core.compiled import compiled

_CELLS_AT_ONCE = 65_536  # 512 kB of rows, which a core's own cache holds


@compiled()
def walk(
    rows: tuple[Ints, Ints, Floats],
    width: int,
    roots: Ints,
    outputs: Ints,
    nodes: tuple[Ints, Floats, Ints, Ints],
    leaves: Floats,
    scores: Floats,
) -> None:
    """Add each tree's leaf to `scores`, for each row of a CSR matrix."""
    starts, columns, values = rows
    features, thresholds, at_or_below, above = nodes
    # A few rows at a time go down each tree, so that the tree stays in the cache for all of them.
    count = len(starts) - 1
    batch = max(1, min(count, _CELLS_AT_ONCE // max(width, 1)))
    dense = np.zeros((batch, width))
    for first in range(0, count, batch):
        last = min(first + batch, count)
        for row in range(first, last):
            for entry in range(starts[row], starts[row + 1]):
                dense[row - first, columns[entry]] = values[entry]
        for tree in range(len(roots)):
            for row in range(first, last):
                node = roots[tree]
                while node >= 0:
                    low = dense[row - first, features[node]] <= thresholds[node]
                    node = at_or_below[node] if low else above[node]
                for output in range(leaves.shape[1]):
                    scores[row, outputs[tree] + output] += leaves[~node, output]
        for row in range(first, last):
            for entry in range(starts[row], starts[row + 1]):
                dense[row - first, columns[entry]] = 0
