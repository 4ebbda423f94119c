"""Names for the array types that every layer passes around."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]
Keys: TypeAlias = NDArray[np.uint64]
# Class numbers, or the numbers of a regression.
Targets: TypeAlias = NDArray[Any]
# A scipy.sparse.csr_array, which SciPy ships no types for.
Matrix: TypeAlias = Any
