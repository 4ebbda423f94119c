"""The mark of a long table: two columns whose values recur, while their pairs do not."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from math import log

import numpy as np

from steelyard.agreement.survey import Surveyed, pairs_among

_RECURRING = 0.5  # of the rows; an item may be rated once, and a rater may pass by once
_FILLED = 0.9  # a few blank ids are mistakes, which are named later
# Of the repeats that chance would give. Raters who share a scale have all of them, and more.
_MOST_REPEATS = 0.25
_SURE = 6.0  # -ln of the chance: one wide table in 400, if its raters agreed no more than by luck
_RIVAL = 0.8  # of the best evidence


@dataclass(frozen=True)
class Crossing:
    """Two columns that may be the item and the rater, the one with more values first."""

    first: Surveyed
    second: Surveyed
    repeats: int  # pairs of rows that are the same in both
    evidence: float  # about -ln of the chance of so few

    @property
    def names(self) -> list[str]:
        return [self.first.name, self.second.name]

    @property
    def filled_share(self) -> float:
        """How much of the grid of items by raters has a row."""
        return len(self.first.codes) / len(self.first.labels) / len(self.second.labels)

    @property
    def is_in_runs(self) -> bool:
        """Whether the rows come item by item, or rater by rater."""
        both = self.first, self.second
        return any(
            np.count_nonzero(np.diff(surveyed.codes)) < len(surveyed.labels) for surveyed in both
        )


@dataclass(frozen=True)
class Crossings:
    best: Crossing
    tried: int  # pairs of columns, any of which might have crossed by luck
    has_rival: bool  # another pair fits about as well

    @property
    def is_sure(self) -> bool:
        return self.best.evidence >= _SURE + log(self.tried)


def find_crossings(columns: Sequence[Surveyed], given: Sequence[str]) -> Crossings | None:
    """Find the pairs of columns that include the given ones and hardly ever repeat."""
    recurring = [column for column in columns if column.name in given or _recurs(column)]
    pairs = [(a, b) for a, b in combinations(recurring, 2) if {a.name, b.name} >= set(given)]
    found = [*filter(None, (_crossing(*pair) for pair in pairs))]
    if not found:
        return None
    # Of an id and the text that goes with it, the id names the item better.
    best = max(found, key=lambda c: (c.evidence, -sum(_length(e) for e in (c.first, c.second))))
    has_rival = any(
        crossing.evidence >= _RIVAL * best.evidence
        and crossing.repeats <= best.repeats
        and not _same_columns(crossing, best)
        for crossing in found
    )
    return Crossings(best, len(pairs), has_rival)


def _recurs(column: Surveyed) -> bool:
    sizes = column.sizes
    rows = len(column.codes)
    recurs = sizes.sum() >= _FILLED * rows and sizes[sizes > 1].sum() >= _RECURRING * rows
    return bool(len(sizes) > 1 and recurs and column.kind != "date")


def _crossing(a: Surveyed, b: Surveyed) -> Crossing | None:
    rows = len(a.codes)
    if 2 * len(a.labels) * len(b.labels) < rows:
        return None  # as for two raters on a short scale, whose pairs then need no counting
    repeats = pairs_among(a.values_with(b))
    expected = pairs_among(a.sizes) * pairs_among(b.sizes) / max(pairs_among(np.int64(rows)), 1)
    if not expected or repeats > _MOST_REPEATS * expected:
        return None
    # The log-likelihood ratio of a Poisson count.
    evidence = expected - repeats + (repeats and repeats * log(repeats / expected))
    first, second = (a, b) if len(a.labels) >= len(b.labels) else (b, a)
    return Crossing(first, second, repeats, evidence)


def _length(column: Surveyed) -> int:
    return len(column.labels[0])


def are_twins(a: Surveyed, b: Surveyed) -> bool:
    """Return whether two columns divide the rows alike, as a name and an address do."""
    return len(a.labels) == len(b.labels) and a.follows(b)


def _same_columns(a: Crossing, b: Crossing) -> bool:
    return all(any(are_twins(x, y) for y in (b.first, b.second)) for x in (a.first, a.second))
