"""The rows to score, a batch at a time. A table that can be held is one batch."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from steelyard.core.arrays import Floats, Ints
from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, option, quoted
from steelyard.metrics.predictions import Predictions
from steelyard.schema.columns import ColumnReader
from steelyard.schema.target import Target, groups_in
from steelyard.scoring.answers import read_answers
from steelyard.scoring.columns import ModelColumns, PredictionTable
from steelyard.scoring.config import TruthConfig


@dataclass(frozen=True)
class Batch:
    """Rows that have a truth and some weight."""

    table: PredictionTable
    target: Target
    weights: Floats | None
    groups: Ints | None
    seed: int

    def predictions(self, model: ModelColumns, threshold: float | None = None) -> Predictions:
        rows = read_answers(self.table, self.target, model, threshold)
        return replace(rows, weights=self.weights, groups=self.groups, seed=self.seed)


@dataclass
class Batches:
    """The one batch of a table that is held whole. `LongBatches` reads a file in many."""

    is_long: ClassVar[bool] = False

    table: PredictionTable
    target: Target
    config: TruthConfig
    rows_read: int = 0  # whether or not they are scored

    def __iter__(self) -> Iterator[Batch]:
        weight = self.config.weight
        group = self.config.group
        is_empty = True
        for table, target in self._labelled():
            reader = table.truth
            weights = None
            self.rows_read += len(reader.table)
            if weight is not None:
                weights = reader.numbers(weight).to_numpy()[target.rows]
                # One batch of many may well have no weight at all.
                if weights.any() or not self.is_long:
                    reader.table.place(weight, target.rows).weights(weights)
                target = target.take(np.flatnonzero(weights))
                weights = weights[weights > 0]
            if len(target.rows):
                groups = None if group is None else self._groups(reader, group, target.rows)
                is_empty = False
                yield Batch(table, target, weights, groups, self.config.seed)
        if is_empty:
            raise InputError(Phrase("No row has any weight.", "所有行的权重都是 0。"))

    def _labelled(self) -> Iterator[tuple[PredictionTable, Target]]:
        yield self.table, self.target

    def _groups(self, reader: ColumnReader, name: str, rows: Ints) -> Ints:
        groups = groups_in(reader, name, rows)
        if not groups.any():
            raise one_group(name)
        return groups


def one_group(name: str) -> InputError:
    problem = Phrase(f"{quoted(name)} has one group.", f"{quoted(name)} 只有一个组。")
    return InputError(
        problem, Phrase(f"{option('group')} needs several.", f"{option('group')} 需要多个组。")
    )
