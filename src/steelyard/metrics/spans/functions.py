"""The public functions on lists of spans."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from steelyard.core.arrays import Ints
from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase
from steelyard.core.values import Estimate, Undefined
from steelyard.metrics.spans.tally import Mark, SpanTally
from steelyard.metrics.table.spans import SPAN_METRICS
from steelyard.metrics.weighting import Resamples

SpansByText = Iterable[Iterable[Sequence[Any]]]

_DOCSTRING = """{meaning}

Parameters
----------
truth, prediction
    For each text, a list of its spans as (start, end, field).

Returns
-------
float
    The value, or NaN where it is undefined.

Examples
--------
>>> from steelyard import metrics
>>> truth = [[(0, 2, "city"), (3, 6, "road")], [(0, 2, "city")]]
>>> round(metrics.{name}(truth, [[(0, 2, "city"), (3, 5, "road")], []]), 3)
{example}
"""


def span_estimate(
    name: str,
    truth: SpansByText,
    prediction: SpansByText,
    groups: Ints | None = None,
    seed: int = 0,
) -> Estimate | Undefined:
    return _tally(truth, prediction, groups, seed).estimate(SPAN_METRICS[name])


def _tally(
    truth: SpansByText, prediction: SpansByText, groups: Ints | None = None, seed: int = 0
) -> SpanTally:
    try:
        marked, found = (
            [[Mark(int(start), int(end), str(field)) for start, end, field in own] for own in side]
            for side in (truth, prediction)
        )
        if {len(marked), len(marked if groups is None else groups)} != {len(found)} or not found:
            raise ValueError
    except (TypeError, ValueError) as error:
        problem = Phrase(
            "Expected a list of (start, end, field) for each text, and as many texts on each side.",
            "每条文本应当对应一个 (起点, 终点, 字段) 列表，且两边的文本数相同。",
        )
        raise InputError(problem) from error
    fields = sorted({mark.field for own in (*marked, *found) for mark in own}) or [""]
    resamples = Resamples.draw(len(marked), seed, groups=groups)
    return SpanTally.of(marked, found, fields, resamples)


def of_spans(name: str, example: float) -> Callable[[SpansByText, SpansByText], float]:
    def function(truth: SpansByText, prediction: SpansByText) -> float:
        return _tally(truth, prediction).value(SPAN_METRICS[name])

    function.__name__ = function.__qualname__ = name
    function.__module__ = "steelyard.metrics"
    meaning = SPAN_METRICS[name].meaning.en
    function.__doc__ = _DOCSTRING.format(meaning=meaning, name=name, example=example)
    return function
