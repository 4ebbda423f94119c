"""Groupings of the rows that may be subjects: by a column, by a fingerprint or by nearness."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from steelyard.audit.dependence.fingerprints import fingerprints, shared_by
from steelyard.audit.dependence.likeness import (
    Likeness,
    Outcomes,
    likeness,
    neighbours,
    standardized,
)
from steelyard.audit.dependence.near_rows import near_rows
from steelyard.audit.near_copies import reworded
from steelyard.core.arrays import Ints
from steelyard.schema.measured import Measured

FEWEST_GROUPS = 5  # one for each fold; fewer values are an ordinary category
_MOST_SHARE = 1 / 3  # of the grouped rows in one group; with more, the folds cannot be even
_SMALL = 30  # rows; a value with more recurs so often that new rows may well have it too
_FEW_ROWS = 8  # a category with fewer rows a value could hardly be learned as one
# The share of another column's variance that the groups explain, for it to give them away.
_TELLING = 0.4
_NESTED = 0.8  # of the pairs in finer groups, for those to be parts of coarser ones
# The users and the items of a rating table: both are many and recur, and few pairs of them do.
_FEWEST_RATED = 20
_FEWEST_RATINGS = 5
_DISTINCT_PAIRS = 0.85


@dataclass(frozen=True, eq=False)
class Grouping:
    """Rows of the same number may be one subject's."""

    columns: tuple[str, ...]  # none, if the rows were grouped by nearness
    groups: Ints
    likeness: Likeness
    is_label: bool = False  # its one column only names the groups, and says nothing of new ones

    @cached_property
    def sizes(self) -> Ints:
        return np.unique(self.groups, return_counts=True)[1]

    @property
    def typical_size(self) -> float:
        """The size of the median row's group, among the rows that share one."""
        shared = self.sizes[self.sizes > 1]
        return float(np.quantile(shared, 0.5, weights=shared, method="inverted_cdf"))

    @property
    def is_small(self) -> bool:
        return self.typical_size <= _SMALL

    @property
    def has_few_rows(self) -> bool:
        return self.typical_size <= _FEW_ROWS

    @property
    def is_collected(self) -> bool:
        """Whether the groups look gathered one by one: in runs, of one size, or never of one row.

        The values of a category that recurs come all through the file and in any numbers. However
        unevenly they are drawn, the counts of values seen once, twice and thrice then have
        once * thrice >= 2/3 * twice**2.
        """
        runs = 1 + np.count_nonzero(np.diff(self.groups))
        once, twice, thrice = np.bincount(self.sizes, minlength=4)[1:4]
        lacks_singles = twice >= 10 and once < twice**2 / max(thrice, 1) / 4
        is_even = self.sizes.var() < (self.sizes.mean() - 1) / 4
        return bool(runs < 1.1 * len(self.sizes) or is_even or lacks_singles)

    @property
    def is_closed(self) -> bool:
        """Whether no more rows of these groups are to be expected."""
        return self.has_few_rows and self.is_collected

    @property
    def may_recur(self) -> bool:
        """Whether the groups could as well be places or products, which new rows will have too."""
        return self.typical_size > (_SMALL if self.is_collected else _FEW_ROWS)

    def lies_within(self, other: "Grouping") -> bool:
        """Return whether its groups are parts of the other's, but for a few chance matches."""
        a, b = within(self.groups, np.arange(len(self.groups)))
        return bool(np.mean(other.groups[a] == other.groups[b]) >= _NESTED)


def within(groups: Ints, together: Ints) -> tuple[Ints, Ints]:
    """Pair rows of one group that a split could still part."""
    a, b = neighbours(groups, together)
    same = groups[a] == groups[b]
    return a[same], b[same]


def groupings(
    columns: Sequence[Measured], texts: Mapping[str, list[str]], outcomes: Outcomes, together: Ints
) -> list[Grouping]:
    """Return the groupings whose rows have like targets, the most alike first."""
    found = [each for c in columns if (each := _by_column(c, outcomes, together))]
    recurring = [each for each in found if each.is_label and _recurs(each)]
    sets = [(tuple(c.name for c in each), shared_by(each)) for each in fingerprints(columns)]
    sets += [((), reworded(each)) for each in texts.values()]
    if (near := near_rows(columns)) is not None:
        sets.append(((), near))
    found += [
        Grouping(n, groups, outcomes.between(*within(groups, together))) for n, groups in sets
    ]
    found = [
        each
        for each in found
        if _may_be_subjects(each) and not any(_rate_each_other(each, other) for other in recurring)
    ]
    # A column is the better name for the same groups, so it wins a near tie.
    # Of a shop's number and its area, which group alike, the smaller numbers are the name.
    span = {c.name: 0 if c.numbers is None else np.ptp(np.nan_to_num(c.numbers)) for c in columns}
    found.sort(key=lambda g: [(span[name], name) for name in g.columns])
    return sorted(
        found, key=lambda g: -round(g.likeness.correlation * (1.2 if g.is_label else 1), 2)
    )


def _by_column(column: Measured, outcomes: Outcomes, together: Ints) -> Grouping | None:
    if column.kind == "date" or not 3 <= column.codes.max() + 1 < len(together):
        return None
    groups = shared_by([column])
    same = within(groups, together)
    grouping = Grouping((column.name,), groups, outcomes.between(*same), column.kind != "text")
    if not grouping.likeness.is_real:
        return None
    if column.numbers is None or column.kind == "id":
        return grouping
    # Rows with the same amount are alike, but so are those with the next amount. A number that
    # names subjects shows no such smoothness.
    by_value = np.zeros((column.codes.max() + 2, outcomes.raw.shape[1]))
    np.add.at(by_value, column.codes, outcomes.raw)
    sizes = np.bincount(column.codes[column.codes >= 0])
    means = by_value[: len(sizes)][sizes > 0] / sizes[sizes > 0, None]
    weights = np.minimum(sizes[sizes > 0][1:], sizes[sizes > 0][:-1])
    products, variance = (means[1:] * means[:-1]).sum(axis=1), (outcomes.raw**2).sum() / len(groups)
    smooth = np.average(products, weights=weights) / variance
    if smooth > max(likeness(outcomes.raw, *same).correlation, grouping.likeness.correlation) / 2:
        return None
    return replace(grouping, is_label=not column.has_fractions)


def _may_be_subjects(grouping: Grouping) -> bool:
    # One common value among distinct ones, such as a zero, makes no subjects.
    is_even = grouping.sizes.max() <= _MOST_SHARE * grouping.sizes[grouping.sizes > 1].sum()
    # Three or four groups never choose the split, but the user is told if they matter.
    is_enough = is_even if len(grouping.sizes) >= FEWEST_GROUPS else grouping.is_collected
    return grouping.likeness.may_flatter and is_enough


def _recurs(grouping: Grouping) -> bool:
    return len(grouping.sizes) >= _FEWEST_RATED and grouping.typical_size >= _FEWEST_RATINGS


def _rate_each_other(grouping: Grouping, other: Grouping) -> bool:
    if not _recurs(grouping):
        return False
    pairs = grouping.groups * (other.groups.max() + 1) + other.groups
    return pl.Series(pairs).n_unique() >= _DISTINCT_PAIRS * len(pairs)


def is_given_away(grouping: Grouping, inputs: Sequence[Measured], together: Ints) -> bool:
    """Return whether the other inputs could let a model recognize a group's rows."""
    a, b = within(grouping.groups, together)
    told = 0.0
    for column in inputs:
        if grouping.is_label and column.name in grouping.columns:
            continue
        if column.kind == "text":
            return True
        if column.numbers is None:
            chance = ((np.bincount(column.codes + 1) / len(column.codes)) ** 2).sum()
            agreed = np.mean(column.codes[a] == column.codes[b])
            told += max((agreed - chance) / max(1 - chance, 1e-9), 0) ** 2
        else:
            told += max(likeness(standardized(column.numbers[:, None]), a, b).correlation, 0) ** 2
    return told >= _TELLING**2
