"""A count of rows with the numbers of the first few, kept across the batches of a file."""

from dataclasses import dataclass

from steelyard.core.arrays import Ints
from steelyard.core.messages import listed

_ROWS_NAMED = 5  # enough to find the problem, in a message of one line


@dataclass(frozen=True)
class Tally:
    count: int = 0
    first: tuple[int, ...] = ()

    def plus(self, row_numbers: Ints) -> "Tally":
        first = (*self.first, *row_numbers[: _ROWS_NAMED + 1].tolist())
        return Tally(self.count + len(row_numbers), first[: _ROWS_NAMED + 1])

    @property
    def where(self) -> str:
        return listed(self.first, _ROWS_NAMED)
