"""Dividing the rows into those to learn from and those to test on, with copies kept together."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from steelyard.audit.copies import find_copies, with_copies
from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase
from steelyard.features.prepared import Segmenter, prepare
from steelyard.metrics.arraylike import refuse_unknown
from steelyard.metrics.table import METRICS
from steelyard.schema.columns import ColumnReader
from steelyard.schema.inputs import read_by_schema
from steelyard.schema.labels import match_labels
from steelyard.schema.target import Target, groups_in, read_labels
from steelyard.search.problem import Problem
from steelyard.splits.schemes import held_out
from steelyard.training.dataset import Plan


@dataclass(frozen=True)
class Division:
    # DATA's rows and then any test file's, so that both are segmented and counted together.
    values: Mapping[str, pl.Series]
    whole: Problem  # all of DATA's labelled rows
    tests: list[tuple[Problem, Target]]  # one pair, unless the cross-validation is nested
    has_test_file: bool = False
    seen: Target | None = None  # the test file's copies of training rows, which are scored apart


def divide(plan: Plan, test_file: ColumnReader | None, segment: Segmenter) -> Division:
    columns, values = plan.inputs.columns, plan.inputs.values
    rows_in_data = len(next(iter(values.values())))
    if test_file is None and (name := plan.recipe.tested_on):
        raise InputError(
            Phrase(f"This recipe was tested on {name}.", f"这份配方是在 {name} 上测试的。"),
            hint=Phrase(
                "Give --test again, or delete tested_on.", "请再次给出 --test，或删去 tested_on。"
            ),
        )
    if test_file is not None:
        more = read_by_schema(test_file, columns)
        values = {name: pl.concat([values[name], more[name]]) for name in values}
    copies = find_copies(columns, values)
    target = with_copies(plan.target, copies)
    whole = Problem(
        columns, prepare(columns, values, segment), target, METRICS[plan.metric], plan.seed
    )
    if test_file is None:
        folds = held_out(target, plan.recipe.split, plan.seed)
        return Division(
            values, whole, [(whole.take(f.training), target.take(f.validation)) for f in folds]
        )

    test = _test_target(plan, test_file)
    test = replace(test, rows=test.rows + rows_in_data)
    if copies is None:
        return Division(values, whole, [(whole, test)], True)
    test = replace(test, copies=copies[test.rows])
    seen = np.isin(copies[test.rows], copies[target.rows])
    if seen.all():
        name = test_file.table.source.name
        raise InputError(
            Phrase(f"Every row of {name} is also a training row.", f"{name} 的每一行都是训练行。"),
            hint=Phrase(
                "Give --test rows that the model will not see.", "请给 --test 提供模型见不到的行。"
            ),
        )
    apart = test.take(np.flatnonzero(seen)) if seen.any() else None
    return Division(values, whole, [(whole, test.take(np.flatnonzero(~seen)))], True, apart)


def _test_target(plan: Plan, reader: ColumnReader) -> Target:
    target, split = plan.target, plan.recipe.split
    if split.outer_folds:
        raise InputError(
            Phrase(
                "--test and outer_folds are two ways to test; choose one.",
                "--test 和 outer_folds 是两种测试方式，请任选其一。",
            )
        )
    test = read_labels(reader, target.name, target.task.name)
    truth = test.values
    if target.task.classes:
        truth = np.array(match_labels(test.task.classes, target.task.classes))[test.values]
        place, label = (
            reader.table.place(test.name, test.rows),
            test.task.classes[test.values[truth.argmin()]],
        )
        refuse_unknown(place, truth < 0, label, list(target.task.classes))
    grouped = split.group is not None and split.group in reader.table.cells.columns
    groups = groups_in(reader, split.group or "", test.rows) if grouped else None
    return replace(target, rows=test.rows, values=truth, groups=groups, times=None)
