"""Splitting: the rows to learn from, and those that are a fair test of them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf
from typing import NamedTuple

import numpy as np
import polars as pl

from steelyard.core.arrays import Bools, Ints, concatenated
from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, option
from steelyard.core.recipe import Recipe, Split, needs_test_file
from steelyard.io.cells import as_text
from steelyard.metrics.predictions import Predictions
from steelyard.schema.columns import ColumnReader
from steelyard.schema.history import Timeline, series_keys
from steelyard.schema.inputs import read_by_schema
from steelyard.schema.labels import numbered
from steelyard.schema.measured import measured
from steelyard.schema.target import BY_ROW, Target, groups_in, with_weights
from steelyard.search.lineup import may_fine_tune
from steelyard.search.problem import Problem
from steelyard.search.space.effort import EFFORTS
from steelyard.search.weak import WeakRows
from steelyard.splits.columns import time_numbers
from steelyard.splits.fair import is_fair
from steelyard.splits.schemes import SHARED_TRAINING, as_tested, every_row_in_turn, held_out
from steelyard.splits.stratified import Fold
from steelyard.tasks.catalog import behaviour_of
from steelyard.training.setup.dataset import Dataset

# Below this design effect, copies are too few to be worth giving up the closed-form intervals.
_NEGLIGIBLE_COPIES = 1.02
_FOLDS = range(3, 11)  # each pair of them costs a fit
SEARCHES_TO_TEST_ALL = 2.5  # the time that it takes, the search included


class OuterFold(NamedTuple):
    """Some test rows, and the rows that their model may learn from."""

    training: Problem
    test: Target
    shared: int | None = None  # its place among the search's own folds, if it is one of them


@dataclass(frozen=True)
class Holdout:
    """The test, as one outer fold or several."""

    whole: Problem
    searched: Problem  # the rows on which the model to be saved is chosen
    folds: list[OuterFold]
    shared_folds: list[Fold] | None = None  # if the search's own folds are the test
    test_file: ColumnReader | None = None
    seen: Target | None = None  # the test file's copies of training rows, which are scored apart

    @property
    def tests_the_winner(self) -> bool:
        """Whether the search saw no test row, so that its own winner can be tested."""
        return self.folds[0].training is self.searched

    @property
    def searches(self) -> int:
        return 1 if self.tests_the_winner or self.shared_folds else 1 + len(self.folds)

    @cached_property
    def test(self) -> Target:
        return concatenated([fold.test for fold in self.folds], BY_ROW)

    def predictions(self, predict: Callable[[Problem, Target], Predictions]) -> Predictions:
        """Predict each fold's test rows from its training rows, and join the answers.

        Their intervals resample whole groups, or whole families of copies, if there are several.
        """
        groups, copies = self.test.groups, self.test.copies
        if groups is None and copies is not None:
            sizes = np.unique(copies, return_counts=True)[1]
            groups = copies if (sizes**2).sum() > _NEGLIGIBLE_COPIES * sizes.sum() else None
        parts = [predict(fold.training, fold.test) for fold in self.folds]
        rows = concatenated(parts, ("truth", "predicted", "proba", "scores", "weights"))
        groups = groups if groups is not None and np.ptp(groups) else None
        is_crossed = len(parts) > 1 and self.test.times is None
        widening = SHARED_TRAINING if is_crossed else 1
        alone = self.whole.target.class_rows == 1
        unlearned = frozenset(() if self.test_file else np.flatnonzero(alone).tolist())
        return replace(rows, groups=groups, unlearned=unlearned, widening=widening)


def with_test_rows(dataset: Dataset, test_file: ColumnReader | None) -> Mapping[str, pl.Series]:
    """Return the inputs, with a test file's rows after the table's, to be prepared together."""
    columns, values = dataset.inputs.columns, dataset.inputs.values
    if test_file is not None:
        categories = [column.name for column in columns if column.kind == "category"]
        known = {name: values[name].drop_nulls().unique().to_list() for name in categories}
        more = read_by_schema(test_file, columns, known)
        return {name: pl.concat([values[name], more[name]]) for name in values}
    if name := dataset.recipe.tested_on:
        raise needs_test_file(name)
    return values


def hold_out_file(
    whole: Problem,
    dataset: Dataset,
    test_file: ColumnReader,
    values: Mapping[str, pl.Series],
    copies: Ints | None,
) -> Holdout:
    """Test on a file's rows, but for those that are copies of training rows."""
    test = _test_target(dataset, test_file)
    test = _with_times(test, test_file, whole.target.timeline, values, len(dataset.table))
    test = replace(test, rows=test.rows + len(dataset.table))
    if weak := whole.weak:
        is_telling = _gives_away(weak, test, dataset, test_file, copies)
        whole = replace(whole, weak=weak.without(is_telling))
    if copies is None:
        return Holdout(whole, whole, [OuterFold(whole, test)], test_file=test_file)
    test = replace(test, copies=copies[test.rows])
    is_seen = np.isin(copies[test.rows], copies[whole.target.rows])
    if is_seen.all():
        name = test_file.table.source.name
        raise InputError(
            Phrase(f"Every row of {name} is also a training row.", f"{name} 的每一行都是训练行。"),
            hint=Phrase(
                f"Give {option('test')} rows that the model will not see.",
                f"请给 {option('test')} 提供模型见不到的行。",
            ),
        )
    seen = test.take(np.flatnonzero(is_seen)) if is_seen.any() else None
    fold = OuterFold(whole, test.take(np.flatnonzero(~is_seen)))
    return Holdout(whole, whole, [fold], test_file=test_file, seen=seen)


def _gives_away(
    weak: WeakRows, test: Target, dataset: Dataset, test_file: ColumnReader, copies: Ints | None
) -> Bools:
    """Mark the weak rows that are copies of a test file's rows, of its subjects, or of its time."""
    marks = [] if copies is None else [copies]
    if test.groups is not None:
        name = str(dataset.recipe.split.group)
        both = (
            as_text(table.column(table.find(name))) for table in (dataset.table, test_file.table)
        )
        marks.append(numbered(pl.concat(both))[1])
    is_telling = np.zeros(len(weak.rows.rows), dtype=bool)
    for mark in marks:
        is_telling |= np.isin(mark[weak.rows.rows], mark[test.rows])
    if (times := weak.rows.times) is not None and (labelled := weak.labelled.times) is not None:
        is_telling |= times > labelled.max() if test.times is None else times >= test.times.min()
    return is_telling


def hold_out(whole: Problem, split: Split, recipe: Recipe) -> Holdout:
    """Test on a share of the table's rows or, if it is small, on every row in turn."""
    folds = held_out(whole.target, split, whole.seed)
    shared = None
    if _tests_every_row(whole, split, recipe):
        every = every_row_in_turn(whole.target, split, whole.seed)
        if len(every) >= _FOLDS[0]:
            # Blocks choose no model, so each of their folds needs a search of its own.
            folds = every
            shared = None if split.scheme == "blocks" else every
    tested = as_tested(whole.target, split)
    fair = is_fair(whole.target)
    outer = [
        OuterFold(whole.take(fold.training), tested.take(rows), place if shared else None)
        for place, fold in enumerate(folds)
        if len(rows := fold.validation[fair[fold.validation]])
    ]
    is_one_test = len(outer) == 1 and not shared and not split.outer_folds
    return Holdout(whole, outer[0].training if is_one_test else whole, outer, shared)


def _tests_every_row(whole: Problem, split: Split, recipe: Recipe) -> bool:
    effort = EFFORTS[recipe.effort]
    is_small = len(whole) <= min(effort.rows_all_tested, split.search_rows)
    can_take_turns = whole.target.times is None and whole.target.linked_groups is None
    has_plain_folds = split.folds in _FOLDS and split.repeats == 1 and can_take_turns
    is_settled = split.test_share or split.validation_share or split.outer_folds
    has_time = (recipe.budget or inf) >= SEARCHES_TO_TEST_ALL * effort.work / 1e9
    is_open = recipe.refit and has_time and not is_settled
    return bool(is_small and has_plain_folds and is_open and not may_fine_tune(whole, recipe))


def _with_times(
    test: Target,
    reader: ColumnReader,
    timeline: Timeline | None,
    values: Mapping[str, pl.Series],
    first_row: int,
) -> Target:
    """Mark a test file's times and series, so that guessing may repeat the training file's."""
    if timeline is None or not {*timeline.time} <= {*reader.table.cells.columns}:
        return test
    times = timeline.calendar.days(time_numbers(reader, timeline.time, test.rows))
    labels = (values[name].gather(test.rows + first_row) for name in timeline.series)
    hashes = (measured("", "category", column).hashes for column in labels)
    return replace(test, times=times, series=series_keys(hashes, len(times)))


def _test_target(dataset: Dataset, reader: ColumnReader) -> Target:
    """Read a test file's target, with the training file's classes."""
    target, split = dataset.target, dataset.recipe.split
    if split.outer_folds:
        raise InputError(
            Phrase(
                f"{option('test')} and outer_folds are two ways to test; choose one.",
                f"{option('test')} 和 outer_folds 是两种测试方式，请任选其一。",
            )
        )
    test = behaviour_of(target.task).read_test_file(reader, target.name, dataset.recipe.blank)
    grouped = split.group is not None and split.group in reader.table.cells.columns
    groups = groups_in(reader, split.group or "", test.rows) if grouped else None
    test = replace(test, groups=groups)
    return with_weights(reader, test, weight) if (weight := dataset.recipe.weight) else test
