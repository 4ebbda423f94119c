"""Linear SVMs by dual coordinate descent (Hsieh et al. 2008), liblinear's method and objective.

It is written here because the library fits one class and one C at a time. This fits all classes
in each pass over a row, and starts each C from the last one's solution.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from steelyard.core.arrays import Bools, Floats, Ints
from steelyard.core.compiled import compiled

Singles = NDArray[np.float32]


def curvatures(
    starts: Ints, columns: Ints, values: Singles, scales: Singles, outputs: int
) -> Floats:
    """Return each row's squared length under each class's feature scales, plus 1 for the bias."""
    width = len(scales) or int(columns.max(initial=0)) + 1
    squares = sparse.csr_array((values**2, columns, starts), (len(starts) - 1, width), np.float64)
    return np.ones((1, outputs)) + squares @ (scales if len(scales) else np.ones((width, 1)))


@compiled(fastmath=True)
def descend(
    rows: tuple[Ints, Ints, Singles],
    order: Ints,
    belongs: Bools,
    scales: Singles,
    curvature: Floats,
    C: Floats,
    duals: Floats,
    weights: Singles,
) -> float:
    """Make one pass, updating the duals and the weights, whose last row is the bias.

    Each row has its own C. Return the largest violation of optimality that it met.
    """
    starts, columns, values = rows
    outputs = weights.shape[1]
    worst = 0.0
    scores = np.empty(outputs, dtype=np.float32)
    for row in order:
        first = starts[row]
        last = starts[row + 1]
        ridge = 0.5 / C[row]
        if outputs == 1:
            total = weights[-1, 0]
            for entry in range(first, last):
                total += values[entry] * weights[np.uint32(columns[entry]), 0]
            scores[0] = total
        else:
            for output in range(outputs):
                scores[output] = weights[-1, output]
            for entry in range(first, last):
                value = values[entry]
                column = np.uint32(columns[entry])
                for output in range(outputs):
                    scores[output] += value * weights[column, output]
        for output in range(outputs):
            sign = 1.0 if belongs[row, output] else -1.0
            dual = duals[row, output]
            slope = sign * scores[output] - 1 + ridge * dual
            if dual == 0 and slope >= 0:
                continue
            worst = max(worst, abs(slope))
            duals[row, output] = max(dual - slope / (curvature[row, output] + ridge), 0)
            step = np.float32(sign * (duals[row, output] - dual))
            weights[-1, output] += step
            for entry in range(first, last):
                column = np.uint32(columns[entry])
                scale = scales[column, output] if len(scales) else np.float32(1)
                weights[column, output] += step * values[entry] * scale
    return worst
