"""Reading the columns that a split is told to follow: groups, or times."""

import dataclasses
import re
from collections.abc import Sequence

import numpy as np

from steelyard.core.arrays import Floats, Ints
from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, quoted
from steelyard.core.recipe import Split
from steelyard.schema.calendar import SECONDS_A_DAY, Calendar, are_year_and_parts
from steelyard.schema.columns import ColumnReader
from steelyard.schema.history import Timeline
from steelyard.schema.kinds import infer_kind
from steelyard.schema.labels import as_labels
from steelyard.schema.target import Target, groups_in
from steelyard.schema.written.periods import as_periods

_JOINT = re.compile(r" *\+ *")  # between the columns that give a time together


def with_groups_or_times(reader: ColumnReader, target: Target, split: Split) -> Target:
    if split.group:
        target = dataclasses.replace(target, groups=groups_in(reader, split.group, target.rows))
    if not split.time:
        return target
    table = reader.table
    is_one = split.time in table.cells.columns or "+" not in split.time
    columns = tuple(table.find(n) for n in ([split.time] if is_one else _JOINT.split(split.time)))
    numbers = time_numbers(reader, columns, target.rows)
    if len(columns) > 1 and not are_year_and_parts(numbers):
        raise InputError(
            Phrase(
                f"{quoted(split.time)} is no year with its parts.",
                f"{quoted(split.time)} 不是年份及其各部分。",
            ),
            hint=Phrase(
                "Give the year and then the quarter or week, or the year, month, day and hour. "
                "Give a column of dates alone.",
                "请依次给出年和季度（或周），或者年、月、日、时；日期列请单独给出。",
            ),
        )
    is_date = infer_kind(columns[0], table.column(columns[0])) == "date"
    calendar = Calendar() if is_date else Calendar.of(numbers)
    times = calendar.days(numbers)
    return dataclasses.replace(target, times=times, timeline=Timeline.of(columns, calendar, times))


def time_numbers(reader: ColumnReader, columns: Sequence[str], rows: Ints) -> Floats:
    return np.column_stack([_time_in(reader, name, rows) for name in columns])


def _time_in(reader: ColumnReader, name: str, rows: Ints) -> Floats:
    """Return a date's days, a period's digits, or else the numbers as they are."""
    cells = reader.table.column(name)
    if infer_kind(name, cells) == "date":
        values = reader.read(reader.describe(name, "date")).dt.epoch("ms") / 1000 / SECONDS_A_DAY
    elif (periods := as_periods(as_labels(cells))) is not None:
        values = periods
    else:
        values = reader.numbers(name)
    numbers = values.to_numpy().astype(np.float64)[rows]
    reader.table.place(name, rows).refuse(
        ~np.isfinite(numbers), Phrase("has no date or number", "没有日期或数字")
    )
    return numbers
