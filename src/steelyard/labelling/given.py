"""Labels that were given one at a time, as on the page."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from steelyard.labelling.sheet import Why

Origin = Why | Literal["suspect"]


class GivenLabel(NamedTuple):
    row: int  # as a spreadsheet numbers it
    label: str | None  # empty if the row was skipped, and None if the label was taken back
    why: Origin
    version: int = 0  # how often the row's label has been set


@dataclass(frozen=True)
class GivenLabels:
    """A column's labels and reviews, in the order given. `labels=` takes it as it does a sheet."""

    entries: Sequence[GivenLabel] = ()

    @property
    def has_labels(self) -> bool:
        return any(entry.label for entry in self.entries)

    @property
    def reviewed(self) -> set[int]:
        """The rows whose suspect labels have been confirmed or corrected."""
        return {entry.row for entry in self.entries if entry.why == "suspect" and entry.label}

    @property
    def versions(self) -> dict[int, int]:
        return {entry.row: entry.version for entry in self.entries}
