"""Guesses of later rows, which know what the model knows: each series' past, up to the test."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from steelyard.core.arrays import Keys
from steelyard.core.messages import Phrase, listed
from steelyard.evaluation.baseline import FromThePast, Guesses
from steelyard.metrics.predictions import Predictions
from steelyard.schema.calendar import DAYS_A_YEAR
from steelyard.schema.history import WINDOWS, History, Timeline, Totals
from steelyard.schema.target import Target

_A_YEAR = Phrase("a year", "一年")
_CYCLES = {
    1: Phrase("a day", "一天"),
    7: Phrase("a week", "一周"),
    364: _A_YEAR,
    DAYS_A_YEAR: _A_YEAR,
}


def naive_forecasts(rows: Predictions, tested: Target, known: Target) -> Guesses:
    """Return each rule's answers for the tested rows, under the rule's name."""
    assert tested.times is not None
    task = rows.task
    guesses = Guesses()
    timeline = known.timeline or Timeline(())
    names = listed(timeline.series)
    per_series = Phrase(f" for each {names}", f"各 {names} ") if names else Phrase("", "")
    for rule, history in _histories(known, timeline):
        expected = history.at(_keys(tested), tested.times)
        name = FromThePast(f"repeating {rule.en}{per_series.en}", f"沿用{per_series.zh}{rule.zh}")
        proba = expected if task.classes else None
        guesses[name] = replace(rows, predicted=task.decide(expected), proba=proba, scores=None)
    return guesses


def _histories(known: Target, timeline: Timeline) -> Iterator[tuple[Phrase, History]]:
    assert known.times is not None
    task = known.task
    moments = len(np.unique(known.times))
    outcomes = task.encode(known.values)
    totals = Totals(
        _keys(known), known.times, outcomes, known.weights, are_shares=bool(task.classes)
    )
    yield Phrase("the last known value", "最后一个已知值"), totals.history()
    for window in (window for window in WINDOWS[1:] if window <= moments):
        rule = Phrase(f"the mean of the last {window} periods", f"最近 {window} 期的平均值")
        yield rule, totals.history(window)
    for cycle in timeline.cycles:
        length = Phrase(f"{cycle:g} periods", f" {cycle:g} 期")
        length = length if timeline.calendar.form == "count" else _CYCLES[cycle]
        rule = Phrase(f"the value of {length.en} earlier", f"{length.zh}前的值")
        yield rule, totals.history(cycle=cycle)


def _keys(target: Target) -> Keys:
    return np.zeros(len(target.rows), np.uint64) if target.series is None else target.series
