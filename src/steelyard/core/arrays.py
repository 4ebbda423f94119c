"""The array types that every layer passes around."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]
Keys: TypeAlias = NDArray[np.uint64]
# Class numbers, the numbers of a regression, or for tags a matrix of true and false.
Targets: TypeAlias = NDArray[Any]
# A scipy.sparse.csr_array, which SciPy ships no types for; or, where it says so, a NumPy array.
Matrix: TypeAlias = Any
Record = TypeVar("Record")

ROWS_A_BLOCK = 16  # a multiple of the rows that BLAS takes at a time, and little for a lone row


def concatenated(records: Sequence[Record], names: Iterable[str]) -> Record:
    """Return the first of some dataclasses, with these array fields joined from all of them."""
    first: Any = records[0]
    present = [name for name in names if getattr(first, name) is not None]
    return replace(first, **{n: np.concatenate([getattr(r, n) for r in records]) for n in present})


def scrambled(keys: Keys, salt: int = 0) -> Keys:
    """Hash 64-bit numbers by SplitMix64. A library's hash may change with its version."""
    mixed = keys + np.uint64((salt + 1) * 0x9E3779B97F4A7C15 % 2**64)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return mixed ^ (mixed >> np.uint64(31))


def product(matrix: Matrix, weights: np.ndarray) -> Floats:
    """Return matrix @ weights. BLAS rounds by the shape, so it is always given the same one."""
    if not isinstance(matrix, np.ndarray):
        return matrix @ weights
    count, width = matrix.shape
    blocks = -(-count // ROWS_A_BLOCK)
    if count % ROWS_A_BLOCK:
        matrix = np.concatenate([matrix, np.zeros((-count % ROWS_A_BLOCK, width), weights.dtype)])
    rows = np.ascontiguousarray(matrix, weights.dtype).reshape(blocks, ROWS_A_BLOCK, width)
    # Transposed, a block's rows share one set of vector lanes, and so are all summed alike.
    sums = np.ascontiguousarray(weights).T @ rows.swapaxes(1, 2)
    return sums.swapaxes(1, 2).reshape(blocks * ROWS_A_BLOCK, weights.shape[1])[:count]


def as_sparse(matrix: Matrix) -> Matrix:
    from scipy import sparse  # which only the commands that make features wait for

    return sparse.csr_array(matrix) if isinstance(matrix, np.ndarray) else matrix
