"""Splitting: the rows to learn from, and those that are a fair test of them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf

import numpy as np
import polars as pl

from steelyard.audit.copies import find_copies
from steelyard.core.arrays import concatenated
from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, option
from steelyard.core.parallel import Threads
from steelyard.core.recipe import Recipe, Split
from steelyard.features.prepared import Segmenter
from steelyard.metrics.predictions import Predictions
from steelyard.schema.columns import ColumnReader
from steelyard.schema.history import Timeline, series_keys
from steelyard.schema.inputs import read_by_schema
from steelyard.schema.measured import measured
from steelyard.schema.target import BY_ROW, Target, groups_in, with_weights
from steelyard.search.effort import EFFORTS
from steelyard.search.lineup import may_fine_tune
from steelyard.search.problem import Problem
from steelyard.splits.fair import is_fair
from steelyard.splits.schemes import as_tested, every_row_in_turn, held_out
from steelyard.splits.stratified import Fold
from steelyard.tasks.catalog import behaviour_of
from steelyard.training.audited import Audited, audited_problem
from steelyard.training.dataset import Dataset, time_numbers

# Below this design effect, copies are too few to be worth giving up the closed-form intervals.
_NEGLIGIBLE_COPIES = 1.02
# Each tested row also trains the others' models, so the folds share their luck. Their pooled score
# needs intervals so many times as wide as those of independent rows: see benchmarks/verdicts.py.
_SHARED_TRAINING = 1.2
_FOLDS = range(3, 11)  # each pair of them costs a fit
SEARCHES_TO_TEST_ALL = 2.5  # the time that it takes, the search included


@dataclass(frozen=True)
class Holdout:
    """A test file's rows are numbered after the table's, so that both are prepared together."""

    values: Mapping[str, pl.Series]
    audited: Audited
    pairs: list[tuple[Problem, Target]]  # training and test rows; several if nested
    test_file: ColumnReader | None = None
    seen: Target | None = None  # the test file's copies of training rows, which are scored apart
    shared_folds: list[Fold] | None = None  # if the search's own folds are the test

    @property
    def whole(self) -> Problem:
        return self.audited.whole

    @property
    def is_nested(self) -> bool:
        return len(self.pairs) > 1 or bool(self.shared_folds or self.audited.split.outer_folds)

    @property
    def searches(self) -> int:
        return 1 + len(self.pairs) if self.is_nested and not self.shared_folds else 1

    @property
    def searched(self) -> Problem:
        """The rows on which the model to be saved is chosen."""
        return self.whole if self.is_nested else self.pairs[0][0]

    @cached_property
    def test(self) -> Target:
        return concatenated([test for _, test in self.pairs], BY_ROW)

    def predictions(self, predict: Callable[[Problem, Target], Predictions]) -> Predictions:
        """Predict each pair's test rows from its training rows, and join the answers.

        Their intervals resample whole groups, or whole families of copies, if there are several.
        """
        groups, copies = self.test.groups, self.test.copies
        if groups is None and copies is not None:
            sizes = np.unique(copies, return_counts=True)[1]
            groups = copies if (sizes**2).sum() > _NEGLIGIBLE_COPIES * sizes.sum() else None
        parts = [predict(*pair) for pair in self.pairs]
        rows = concatenated(parts, ("truth", "predicted", "proba", "scores", "weights"))
        groups = groups if groups is not None and np.ptp(groups) else None
        is_crossed = len(parts) > 1 and self.test.times is None
        widening, alone = _SHARED_TRAINING if is_crossed else 1, self.whole.target.class_rows == 1
        unlearned = frozenset(() if self.test_file else np.flatnonzero(alone).tolist())
        return replace(rows, groups=groups, unlearned=unlearned, widening=widening)


def hold_out(
    dataset: Dataset, test_file: ColumnReader | None, segment: Segmenter, threads: Threads
) -> Holdout:
    columns, values, test_option = dataset.inputs.columns, dataset.inputs.values, option("test")
    if test_file is not None:
        categories = [each.name for each in columns if each.kind == "category"]
        known = {name: values[name].drop_nulls().unique().to_list() for name in categories}
        more = read_by_schema(test_file, columns, known)
        values = {name: pl.concat([values[name], more[name]]) for name in values}
    elif name := dataset.recipe.tested_on:
        raise InputError(
            Phrase(f"This recipe was tested on {name}.", f"这份配方是在 {name} 上测试的。"),
            hint=Phrase(
                f"Give {test_option} again, or delete tested_on.",
                f"请再次给出 {test_option}，或删去 tested_on。",
            ),
        )
    copies = find_copies(columns, values)
    audited = audited_problem(dataset, values, copies, segment, threads, is_split=test_file is None)
    whole = audited.whole
    if test_file is None:
        return _from_one_table(values, audited, dataset.recipe)

    test = _test_target(dataset, test_file)
    test = _with_times(test, test_file, whole.target.timeline, values, len(dataset.table))
    test = replace(test, rows=test.rows + len(dataset.table))
    if copies is None:
        return Holdout(values, audited, [(whole, test)], test_file)
    test = replace(test, copies=copies[test.rows])
    is_seen = np.isin(copies[test.rows], copies[whole.target.rows])
    if is_seen.all():
        name = test_file.table.source.name
        raise InputError(
            Phrase(f"Every row of {name} is also a training row.", f"{name} 的每一行都是训练行。"),
            hint=Phrase(
                f"Give {test_option} rows that the model will not see.",
                f"请给 {test_option} 提供模型见不到的行。",
            ),
        )
    seen = test.take(np.flatnonzero(is_seen)) if is_seen.any() else None
    pairs = [(whole, test.take(np.flatnonzero(~is_seen)))]
    return Holdout(values, audited, pairs, test_file, seen)


def _from_one_table(values: Mapping[str, pl.Series], audited: Audited, recipe: Recipe) -> Holdout:
    whole, split = audited.whole, audited.split
    folds, shared = held_out(whole.target, split, whole.seed), None
    if _tests_every_row(whole, split, recipe):
        every = every_row_in_turn(whole.target, split, whole.seed)
        if len(every) >= _FOLDS[0]:
            # Blocks choose no model, so each of their folds needs a search of its own.
            folds, shared = every, None if split.scheme == "blocks" else every
    tested, fair = as_tested(whole.target, split), is_fair(whole.target)
    pairs = [
        (whole.take(fold.training), tested.take(rows))
        for fold in folds
        if len(rows := fold.validation[fair[fold.validation]])
    ]
    return Holdout(values, audited, pairs, shared_folds=shared)


def _tests_every_row(whole: Problem, split: Split, recipe: Recipe) -> bool:
    effort = EFFORTS[recipe.effort]
    is_small = len(whole) <= min(effort.rows_all_tested, split.search_rows)
    has_plain_folds = split.folds in _FOLDS and split.repeats == 1 and whole.target.times is None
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
    hashes = (measured("", "category", each).hashes for each in labels)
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
