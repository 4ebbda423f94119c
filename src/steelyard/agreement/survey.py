"""A table's columns as codes, with what they show before anyone knows their roles."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from steelyard.core.arrays import Floats, Ints
from steelyard.core.values import Kind
from steelyard.io.cells import tidy, with_a_value
from steelyard.io.numbers import numbers_if_any
from steelyard.io.table import Table
from steelyard.schema.kinds import holds_numbers, infer_kind
from steelyard.schema.labels import numbered


class Sameness(NamedTuple):
    """How alike the values within groups are, beyond chance."""

    share: float  # 1 if they are all the same
    z: float  # in standard errors


@dataclass(frozen=True, eq=False)
class Surveyed:
    name: str
    cells: pl.Series
    labels: list[str]
    codes: Ints  # -1 for a blank

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.codes[self.codes >= 0], minlength=len(self.labels))

    @cached_property
    def kind(self) -> Kind:
        return infer_kind("", self.cells)

    @cached_property
    def numbers(self) -> Floats | None:
        """Each row's number or NaN, if the column is one of numbers."""
        if not holds_numbers(with_a_value(tidy(self.cells))):
            return None
        distinct = numbers_if_any(tidy(pl.Series(self.labels, dtype=pl.String)))
        return np.r_[distinct.to_numpy(), np.nan][self.codes]

    def values_with(self, other: "Surveyed") -> Ints:
        """Return the rows of each pair of values that occurs."""
        both = (self.codes >= 0) & (other.codes >= 0)
        pairs = self.codes[both] * len(other.labels) + other.codes[both]
        return np.unique(pairs, return_counts=True)[1]

    def follows(self, other: "Surveyed") -> bool:
        """Return whether each of the other's values goes with one value here."""
        filled = other.codes[(self.codes >= 0) & (other.codes >= 0)]
        return len(self.values_with(other)) == len(np.unique(filled))

    def sameness_within(self, groups: "Surveyed") -> Sameness:
        """Compare every two rows of a group: as names and, if they are numbers, as ranks."""
        both = (self.codes >= 0) & (groups.codes >= 0)
        pairs = pairs_among(np.bincount(groups.codes[both]))
        chance = pairs_among(np.bincount(self.codes[both])) / max(pairs_among(both.sum()), 1)
        if not pairs or chance == 1:
            return Sameness(0, 0)
        excess = pairs_among(self.values_with(groups)) / pairs - chance
        # One match among values that hardly ever match is luck, whatever its z.
        error = np.sqrt(max(chance * (1 - chance), 1 / pairs) / pairs)
        found = [Sameness(excess / (1 - chance), excess / error)]
        if self.numbers is not None:
            ranks = pl.Series(self.numbers[both]).rank().to_numpy()
            scores = (ranks - ranks.mean()) / (ranks.std() or 1)
            products = (np.bincount(groups.codes[both], scores) ** 2).sum() - (scores**2).sum()
            found.append(Sameness(products / 2 / pairs, products / 2 / np.sqrt(pairs)))
        return max(found, key=lambda sameness: sameness.z)


def survey(table: Table) -> list[Surveyed]:
    columns = ((name, table.column(name)) for name in table.cells.columns)
    return [Surveyed(name, cells, *numbered(cells)) for name, cells in columns]


def pairs_among(sizes: Ints | np.integer) -> int:
    return int(np.sum(sizes * (sizes - 1) // 2))
