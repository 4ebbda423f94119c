"""The time by which a fit should end, under a budget."""

from dataclasses import dataclass
from math import inf
from time import monotonic


@dataclass
class Deadline:
    at: float = inf  # on the clock of time.monotonic
    was_reached: bool = False  # whether any work was cut short for it

    @classmethod
    def after(cls, seconds: float) -> "Deadline":
        return cls(monotonic() + seconds)

    @property
    def seconds_left(self) -> float:
        return self.at - monotonic()

    def stops(self) -> bool:
        """Return whether the work that would come next must be left undone."""
        self.was_reached |= self.seconds_left < 0
        return self.seconds_left < 0


def deadline_after(budget: float | None) -> float:
    return monotonic() + (budget or inf)
