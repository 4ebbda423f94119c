"""What every step on one column has in common."""

from typing import Any, ClassVar

from steelyard.core.arrays import Ints, Matrix
from steelyard.core.recipe import Part
from steelyard.core.values import Kind


class Step(Part, frozen=True, eq=False, tag_field="step"):
    """Subclasses are saved in model files under their tags, which must never change."""

    reads: ClassVar[Kind]
    work: ClassVar[float] = 60  # about the nanoseconds that a row takes
    column: str

    @property
    def width(self) -> int:
        """The number of features that it makes."""
        raise NotImplementedError

    def names(self, prepared: Any) -> list[str]:
        """Return its features' names, given the column that it was learned from."""
        raise NotImplementedError

    def apply(self, prepared: Any, rows: Ints) -> Matrix:
        """Return these rows' features: CSR, or a NumPy array if they are dense by nature."""
        raise NotImplementedError
