"""Groups of rows that may be one subject's, and the values of columns that will recur."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from steelyard.audit.dependence import names
from steelyard.audit.dependence.fingerprints import fingerprints, shared_by
from steelyard.audit.dependence.likeness import (
    Likeness,
    Outcomes,
    distinct_pairs,
    in_groups,
    likeness,
    runs_a_value,
)
from steelyard.audit.dependence.names import says
from steelyard.audit.dependence.near_rows import near_rows
from steelyard.audit.evidence import ENOUGH, FEW, HALF, MANY, MOST, NEGLIGIBLE, SOME
from steelyard.audit.near_copies import reworded
from steelyard.core.arrays import Ints
from steelyard.schema.measured import Measured

_FEWEST_GROUPS = 5  # one for each fold; fewer values are an ordinary category
_SMALL = 15  # rows; a value with more, scattered through the file, will come again


@dataclass(frozen=True, eq=False)
class Grouping:
    """Rows with the same number belong together."""

    columns: tuple[str, ...]  # none, if the rows were grouped by nearness
    groups: Ints
    likeness: Likeness
    will_recur: bool = False  # as places and products do, unlike subjects
    is_counted: bool = False  # whether another column numbers each group's rows, as visits are
    shares_texts: bool = False  # whether the rows are pairs, and grouped by their texts
    linked_groups: Ints | None = None  # see `Target.linked_groups`

    @cached_property
    def sizes(self) -> Ints:
        return np.unique(self.groups, return_counts=True)[1]

    @property
    def is_small(self) -> bool:
        """Whether most rows that share a group share a small one."""
        shared = self.sizes[self.sizes > 1]
        return bool(shared[shared <= _SMALL].sum() >= HALF * shared.sum())

    @property
    def is_followed(self) -> bool:
        """Whether each group's rows follow each other, in the file or by a counter."""
        return self.is_counted or MOST * runs_a_value(self.groups) <= 1

    @property
    def can_be_split(self) -> bool:
        # One common value among distinct ones, such as a zero, makes no groups.
        shared = self.sizes[self.sizes > 1].sum()
        is_even = self.sizes.max() < HALF * shared and shared >= SOME * len(self.groups)
        return bool(len(self.sizes) >= _FEWEST_GROUPS and is_even)


Label = tuple[Measured, Grouping]


def named_groups(columns: Sequence[Measured], outcomes: Outcomes, together: Ints) -> list[Grouping]:
    """Return the columns whose values group like targets, the likeliest subjects first."""
    found = []
    for column in columns:
        if column.kind == "date" or column.has_fractions:
            continue
        if not _FEWEST_GROUPS <= column.distinct < len(together):
            continue
        groups = shared_by([column])
        alike = outcomes.between(in_groups(together, groups))
        grouping = Grouping((column.name,), groups, alike, is_counted=_is_counted(column, columns))
        if grouping.can_be_split and _is_label(column, grouping, outcomes, together):
            found.append((column, grouping))

    found.sort(key=_rank)
    found = [pair for pair in found if not _is_trait(pair, found)]
    labels = [grouping for _, grouping in found]
    return [replace(g, will_recur=not _names_subjects(column, g, labels)) for column, g in found]


def unnamed_groups(
    inputs: Sequence[Measured], texts: Mapping[str, list[str]], outcomes: Outcomes, together: Ints
) -> list[Grouping]:
    """Return the small groups that the inputs give away, the most alike first."""

    def proposals() -> Iterator[tuple[tuple[str, ...], Ints | None]]:
        for columns in fingerprints(inputs) if inputs else ():
            yield tuple(column.name for column in columns), shared_by(columns)
        for column_texts in texts.values():
            yield (), reworded(column_texts)
        yield (), near_rows(inputs)

    found = (
        Grouping(columns, groups, outcomes.between(in_groups(together, groups)))
        for columns, groups in proposals()
        if groups is not None
    )
    small = [grouping for grouping in found if grouping.can_be_split and grouping.is_small]
    small = [grouping for grouping in small if grouping.likeness.reaches(HALF)]
    return sorted(
        small, key=lambda grouping: -grouping.likeness.correlation * grouping.likeness.paired
    )


def is_series(column: Measured, moments: int, *, is_counter: bool) -> bool:
    """Return whether the units of a panel will be met again, as shops are and patients are not."""
    if says(column.name, names.RECURRING, names.PERSON):
        return says(column.name, names.RECURRING)
    return not column.is_code or (not is_counter and moments >= column.distinct)


def _names_subjects(column: Measured, grouping: Grouping, labels: Sequence[Grouping]) -> bool:
    """Codes that repeat are subjects, and words recur, unless the name says otherwise."""
    if says(column.name, names.RECURRING) or any(_cross(grouping, other) for other in labels):
        return False
    if says(column.name, names.PERSON):
        return column.is_code or len(grouping.sizes) >= ENOUGH
    do_repeat = grouping.sizes[grouping.sizes > 1].sum() >= HALF * len(grouping.groups)
    is_id = says(column.name, names.ID) and len(grouping.sizes) >= ENOUGH
    return column.is_code and do_repeat and (is_id or grouping.is_followed or grouping.is_small)


def _is_trait(label: Label, ranked: Sequence[Label]) -> bool:
    """Return whether a number only describes what a plainer column names, as a weight does."""
    column, grouping = label
    if column.numbers is None or says(column.name, names.PERSON, names.RECURRING, names.CODE):
        return False
    if not grouping.is_followed and any(says(other.name, names.PERSON) for other, _ in ranked):
        return True
    plainer = [
        g for at, (c, g) in enumerate(ranked) if c.numbers is None or at < ranked.index(label)
    ]
    return any(
        distinct_pairs(grouping.groups, other.groups) == len(other.sizes) for other in plainer
    )


def _is_label(column: Measured, grouping: Grouping, outcomes: Outcomes, together: Ints) -> bool:
    """Return whether a column's values name things, and are no amounts or common categories."""
    has_many = len(grouping.sizes) >= ENOUGH
    if says(column.name, names.PERSON, names.RECURRING, names.CODE):
        return column.numbers is None or has_many or grouping.is_followed
    if column.numbers is None and column.is_code and grouping.is_followed:
        return True
    if not has_many or not grouping.likeness.reaches(FEW):
        return False
    if column.numbers is None:
        return True
    has_default = grouping.sizes.max() > max(_SMALL, FEW * len(together))  # such as an amount of 0
    is_plain = grouping.is_small and not has_default and grouping.likeness.reaches(HALF)
    if not (grouping.is_followed or is_plain):
        return False
    # Rows with the same amount are alike, but so are those with the next amount.
    known = column.codes >= 0
    codes, sizes = np.unique(column.codes[known], return_inverse=True, return_counts=True)[1:]
    means = np.column_stack(
        [np.bincount(codes, outcome) / sizes for outcome in outcomes.raw[known].T]
    )
    products = (means[1:] * means[:-1]).sum(axis=1)
    weights = np.minimum(sizes[1:], sizes[:-1])
    of_next = np.average(products, weights=weights) / (outcomes.raw**2).sum(axis=1).mean()
    of_same = likeness(outcomes.raw, in_groups(together, grouping.groups)).correlation
    return of_next < HALF * max(of_same, grouping.likeness.correlation)


def _is_counted(column: Measured, columns: Sequence[Measured]) -> bool:
    """Return whether each value has about one row for each of another column's few numbers."""
    values = column.distinct
    rows = len(column.codes)
    some = np.argsort(column.codes, kind="stable")[-MANY:]
    for counter in (column for column in columns if column.numbers is not None):
        counts = counter.distinct
        if counts < values and HALF * counts * values <= rows <= (counts + 1) * values:
            cells = np.unique(column.codes[some] * (counts + 1) + counter.codes[some])
            if len(cells) >= (1 - NEGLIGIBLE) * len(some):
                return True
    return False


def _cross(users: Grouping, items: Grouping) -> bool:
    """Return whether these are the users and the items of a rating table, which both recur."""
    counts = (len(users.sizes), len(items.sizes))
    rows = len(users.groups)
    if min(counts) < ENOUGH or max(counts) * _FEWEST_GROUPS > rows or rows > HALF * np.prod(counts):
        return False
    return distinct_pairs(users.groups, items.groups) >= MOST * rows


def _rank(label: Label) -> tuple[float, float, str]:
    """Of a shop's number and its area, which group alike, the smaller numbers are the name."""
    column, grouping = label
    span = 0 if column.numbers is None else float(np.ptp(np.nan_to_num(column.numbers)))
    return -round(grouping.likeness.correlation, 2), span, column.name
