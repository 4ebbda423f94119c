"""The labelled rows: their answers, and the marks that a split must follow."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from steelyard.core.arrays import Bools, Floats, Ints, Keys, Targets
from steelyard.core.messages import Phrase
from steelyard.core.tasks import Task, Unsupervised
from steelyard.core.values import Kind, Value
from steelyard.io.table import Table
from steelyard.schema.columns import ColumnReader
from steelyard.schema.history import Timeline
from steelyard.schema.labels import numbered

BY_ROW = (
    *("rows", "values", "groups", "times", "series", "copies"),
    *("linked_groups", "keys", "weights", "chosen", "original"),
    *("is_weak", "weak_answers", "has_weak"),
)


class TargetSummary(Value, frozen=True):
    name: str
    kind: Kind
    missing: int
    class_rows: dict[str, int] | None


@dataclass(frozen=True)
class Target:
    name: str  # empty where the task is unsupervised
    task: Task
    rows: Ints  # the table's rows that have a target
    values: Targets  # one for each of those rows
    groups: Ints | None = None  # rows that must stay on one side of a split
    times: Floats | None = None
    copies: Ints | None = None  # the same number for rows that are copies of each other
    keys: Keys | None = None  # a hash of each row's cells, which decides whether it is tested
    weights: Floats | None = None  # how much each row matters; all are above zero
    chosen: Bools | None = None  # rows that were labelled for being hard, and so are no fair test
    # The values before any were corrected where a model disputed them. Tests go by these, since
    # such corrections only ever move a label towards a model's answer.
    original: Targets | None = None
    is_weak: Bools | None = None  # rows whose value is only a machine's, and so is never tested on
    weak_answers: Targets | None = None  # the machine's, for the rows that `has_weak` marks
    has_weak: Bools | None = None
    series: Keys | None = None  # with times: the same number for the rows of one series
    timeline: Timeline | None = None  # likewise
    # Where groups cannot keep each text of a pair on one side: each row's texts' main groups.
    linked_groups: Ints | None = None

    def take(self, part: Ints) -> "Target":
        by_row: dict[str, Any] = {name: getattr(self, name) for name in BY_ROW}
        return replace(
            self, **{n: values[part] for n, values in by_row.items() if values is not None}
        )

    @property
    def relative_weights(self) -> Floats | None:
        """The weights with a mean of 1, so that they leave a penalty's strength as it is."""
        return None if self.weights is None else self.weights / self.weights.mean()

    @property
    def by_people(self) -> "Target":
        """The rows whose values are not only a machine's."""
        return self if self.is_weak is None else self.take(np.flatnonzero(~self.is_weak))

    @property
    def units(self) -> Ints:
        """The same number for rows that every split keeps together."""
        return next(marks for marks in (self.groups, self.copies, self.rows) if marks is not None)

    @property
    def unmarked(self) -> "Target":
        """The same without its groups and times."""
        return replace(
            self, groups=None, linked_groups=None, times=None, series=None, timeline=None
        )

    @property
    def as_tested(self) -> "Target":
        return self if self.original is None else replace(self, values=self.original)

    @property
    def codes(self) -> Targets:
        return self.task.codes(self.values)

    @property
    def is_skewed(self) -> bool:
        return self.task.is_skewed(self.values)

    @property
    def is_like_a_price(self) -> bool:
        return self.is_skewed and bool(self.values.all())

    @property
    def class_rows(self) -> Ints:
        return self.task.class_rows(self.values)

    def summarize(self, table_rows: int) -> TargetSummary:
        return self.summarize_counts(table_rows - len(self.rows), self.class_rows)

    def summarize_counts(self, missing: int, class_rows: Ints) -> TargetSummary:
        if not self.task.classes:
            return TargetSummary(self.name, "number", missing, None)
        counts = dict(zip(self.task.classes, class_rows.tolist(), strict=True))
        return TargetSummary(self.name, "category", missing, counts)


def groups_in(reader: ColumnReader, name: str, rows: Ints) -> Ints:
    name = reader.table.find(name)
    groups = numbered(reader.table.column(name).gather(rows))[1]
    reader.table.place(name, rows).refuse(groups < 0, Phrase("names no group", "没有指明所属的组"))
    return groups


def with_weights(reader: ColumnReader, target: Target, name: str) -> Target:
    """Read each row's weight. A row that has none takes no part."""
    name = reader.table.find(name)
    weights = reader.table.place(name, target.rows).weights(
        reader.numbers(name).to_numpy()[target.rows]
    )
    return replace(target, weights=weights).take(np.flatnonzero(weights))


def unlabelled(table: Table) -> Target:
    """Return a target that covers every row and has no values, for work that needs none."""
    return Target("", Unsupervised(), np.arange(len(table)), np.zeros(len(table)))
