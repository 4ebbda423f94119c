"""What every feature step has in common."""

from typing import Any

from steelyard.arrays import Ints, Matrix
from steelyard.recipe import Part


class Step(Part, frozen=True, eq=False, tag_field="step"):
    """Subclasses are saved in model files under their tags, which must never change."""

    column: str

    @property
    def width(self) -> int:
        """The number of features that it makes."""
        raise NotImplementedError

    def apply(self, prepared: Any, rows: Ints) -> Matrix:
        raise NotImplementedError
