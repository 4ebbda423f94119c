"""Steps on the whole matrix, as they are saved and applied."""

from typing import Literal, TypeAlias

import numpy as np
from scipy import sparse

from steelyard.core.arrays import Floats, Ints, Matrix
from steelyard.core.recipe import Part


class Selected(Part, frozen=True, eq=False, tag_field="step", tag="selected"):
    inputs: int
    kept: Ints

    def __post_init__(self) -> None:
        if self.kept.ndim != 1 or ((self.kept < 0) | (self.kept >= self.inputs)).any():
            raise ValueError("a selected feature does not exist")

    @property
    def width(self) -> int:
        return len(self.kept)

    def carry(self, names: np.ndarray) -> np.ndarray:
        """Map a fact about each input, such as its name, to the outputs."""
        return names[self.kept]

    def apply(self, matrix: Matrix) -> Matrix:
        return matrix[:, self.kept]


class Projected(Part, frozen=True, eq=False, tag_field="step", tag="projected"):
    """A linear projection. Centring is in the offset, so a sparse matrix is never made dense."""

    directions: Floats  # (inputs, outputs)
    offset: Floats

    def __post_init__(self) -> None:
        if self.offset.ndim != 1 or self.directions.shape[1:] != self.offset.shape:
            raise ValueError("each direction needs one offset")

    @property
    def inputs(self) -> int:
        return len(self.directions)

    @property
    def width(self) -> int:
        return len(self.offset)

    def carry(self, names: np.ndarray) -> np.ndarray:
        return np.full(self.width, None, dtype=object)

    def apply(self, matrix: Matrix) -> Matrix:
        return sparse.csr_array(matrix @ self.directions + self.offset)


class Normalized(Part, frozen=True, eq=False, tag_field="step", tag="normalized"):
    """Scales each row to unit length. A zero row stays zero."""

    inputs: int
    norm: Literal["l1", "l2"]

    @property
    def width(self) -> int:
        return self.inputs

    def carry(self, names: np.ndarray) -> np.ndarray:
        return names

    def apply(self, matrix: Matrix) -> Matrix:
        power = 1 if self.norm == "l1" else 2
        matrix = matrix.copy()
        lengths = (abs(matrix) ** power).sum(axis=1) ** (1 / power)
        matrix.data /= np.repeat(np.where(lengths > 0, lengths, 1), np.diff(matrix.indptr))
        return matrix


MatrixStep: TypeAlias = Selected | Projected | Normalized
