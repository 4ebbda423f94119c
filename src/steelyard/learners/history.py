"""Naive forecasts: each series' last value, its recent level, or its value a season earlier."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from msgspec import Meta, structs

from steelyard.core.errors import require_one_of
from steelyard.core.messages import Phrase
from steelyard.core.recipe import Column, Settings
from steelyard.learners.learner import Learner, Setting, whole_number
from steelyard.learners.predictors import Lookup, keys_in
from steelyard.learners.training_set import TrainingSet
from steelyard.learners.views import DENSE
from steelyard.schema.calendar import Calendar
from steelyard.schema.history import BLANK_KEY, Totals

# The steps under which each column's first feature is its plain number, or its label's hash.
AS_KEYS = {"scale": "none", "encode": "hash", "separator": "none"}
AS_KEYS |= dict.fromkeys(("select", "reduce", "normalize"), "none")


def fit_history(
    rows: TrainingSet, *, time: Sequence[str], series: Sequence[str], window: int, cycle: float
) -> Lookup:
    clock = np.array([rows.firsts[name] for name in time])
    names = np.array([rows.firsts[name] for name in series if name in rows.firsts], np.int64)
    is_dated = (rows.matrix[:, clock] != BLANK_KEY).all(axis=1)
    dated, task = rows.matrix[is_dated], rows.task
    calendar = Calendar() if time[0] in rows.dates else Calendar.of(dated[:, clock])
    totals = Totals(
        keys_in(dated[:, names]),
        calendar.days(dated[:, clock]),
        task.encode(rows.targets[is_dated]),
        rows.row_weights[is_dated],
        are_shares=rows.classifies,
    )
    history = totals.history(window, cycle).thinned()
    scores = structs.replace(history, values=task.unlink(history.values))
    return Lookup(rows.width, names, clock, calendar, scores)


def _time_and_series(columns: Sequence[Column], settings: Settings) -> list[Column]:
    usable = [column.name for column in columns if column.kind != "text"]
    for name in settings["time"]:
        require_one_of("history.grid.time", name, usable)
    # A series' column may have been dropped since, or be the group of this run.
    read = {*settings["time"], *settings["series"]} & {*usable}
    return [column for column in columns if column.name in read]


HISTORY = Learner(
    name="history",
    title=Phrase("Each series' past", "各序列的历史值"),
    function=fit_history,
    settings={
        "time": Setting(Annotated[tuple[str, ...], Meta(min_length=1, max_length=5)], ("date",)),
        "series": Setting(tuple[str, ...], ()),
        "window": whole_number(1, 100_000, 1),
        "cycle": Setting(Annotated[float, Meta(ge=0, le=1e18)], 0.0),
    },
    work=lambda size, settings: size.rows * (500 + 50 * size.outputs),
    reads=_time_and_series,
    steps=AS_KEYS,
    view=DENSE,
)
