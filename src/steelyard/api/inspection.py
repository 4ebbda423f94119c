"""`steelyard inspect`, and `steelyard.read`."""

from concurrent.futures import ThreadPoolExecutor
from typing import Unpack

import polars as pl

from steelyard.audit.copies import about_copies, find_copies, with_copies
from steelyard.core.findings import Finding
from steelyard.core.keywords import ReadOptions, public
from steelyard.core.messages import Lang
from steelyard.core.options import Kinds, kinds_of
from steelyard.core.result import Result
from steelyard.core.values import TaskName
from steelyard.io.reader import Data, read_table
from steelyard.report.terminal import inspect_text
from steelyard.schema.columns import ColumnReader
from steelyard.schema.inputs import Inputs, choose_inputs, marked_as_leaks
from steelyard.schema.kinds import infer_kind
from steelyard.schema.target import Target, read_target, unlabelled
from steelyard.training.result import InspectSummary

_FEWEST_ROWS_TO_AUDIT = 25


class InspectResult(Result[InspectSummary]):
    def to_text(self) -> str:
        return inspect_text(self.summary, self.lang)


@public
def inspect(
    data: Data,
    target: str | None = None,
    *,
    task: TaskName | None = None,
    positive: str | None = None,
    kind: Kinds = None,
    lang: Lang = "en",
    **reading: Unpack[ReadOptions],
) -> InspectResult:
    """How a table is read: each column's kind and, given a target, the task."""
    expected = [] if target is None else [target]
    table = read_table(data, reading, expected=expected)
    reader = ColumnReader(table, reading)
    goal = None if target is None else read_target(reader, target, task, positive)
    inputs = choose_inputs(reader, goal.name if goal else None, kinds=kinds_of(kind))
    audited, leaks = _audit(inputs, goal or unlabelled(table)) if inputs.columns else ([], [])
    summary = InspectSummary(
        source=table.source,
        rows=len(table),
        columns=marked_as_leaks(inputs.summaries, leaks),
        findings=[*audited, *table.findings, *reader.findings],
        task=goal.task.name if goal else None,
        target=goal.summarize(len(table)) if goal else None,
        classes=list(goal.task.classes) if goal and goal.task.classes else None,
        positive=goal.task.positive_label if goal else None,
    )
    return InspectResult(summary, lang)


def _audit(inputs: Inputs, goal: Target) -> tuple[list[Finding], list[str]]:
    """Copies; and, from the rows that a default fit would train on, the columns that leak."""
    goal = with_copies(goal, find_copies(inputs.columns, inputs.values))
    if not goal.name or len(goal.rows) < _FEWEST_ROWS_TO_AUDIT:
        return about_copies(goal), []
    # Imported only now, since it takes scikit-learn with it.
    from steelyard.audit.leaks import leaks_in

    leaks = leaks_in(inputs, goal)
    return about_copies(goal) + leaks.findings() + leaks.as_forecast(), leaks.left_out


@public
def read(
    data: Data,
    *,
    lang: Lang = "en",
    **reading: Unpack[ReadOptions],
) -> pl.DataFrame:
    """A table as `fit` sees it: numbers as floats, dates as datetimes, the rest as strings."""
    reader = ColumnReader.open(data, reading)

    def typed(name: str) -> pl.Series:
        kind = infer_kind(name, reader.table.column(name))
        return reader.read(reader.describe(name, kind)).alias(name)

    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        return pl.DataFrame(pool.map(typed, reader.table.cells.columns))
