"""About how many more labels would reach a score, by carrying the learning curve on."""

from collections.abc import Sequence
from math import floor, log10

import numpy as np

from steelyard.evaluation.results import Scores
from steelyard.metrics.families import Metric
from steelyard.search.results import CurvePoint, LabelForecast

_DOUBLINGS = (1, 2, 3)  # further out, a curve of a few points says nothing
# Errors fall by a power of the rows, but towards a floor: each doubling gains this share of what
# the last did. benchmarks/labelling.py checks it.
_FADING = 0.8
_LEAST_FALL = 0.03  # of the error, for a doubling; less is within the curve's noise


def forecast_labels(
    curve: Sequence[CurvePoint], metric: Metric, scores: Scores, trained: int, labelled: int
) -> list[LabelForecast]:
    """Start from the test's score, which a model of so many `trained` rows reached."""
    best = metric.bounds[1] if metric.higher_is_better else metric.bounds[0]
    errors = np.abs([point.score - best for point in curve])
    now = scores[metric.name].value
    if len(curve) < 2 or not errors.all() or now is None or now == best:
        return []
    fall = -np.polyfit(np.log2([point.rows for point in curve]), np.log(errors), 1)[0]
    if fall < _LEAST_FALL:
        return []
    # The slope is that of the curve's middle, which lies some doublings back.
    lead = np.log2(trained / np.exp(np.log([point.rows for point in curve]).mean()))
    doublings = np.linspace(0, _DOUBLINGS[-1] + 1, 200)
    fallen = fall * _FADING**lead * (1 - _FADING**doublings) / -np.log(_FADING)
    forecast: dict[float, int] = {}
    for step in _DOUBLINGS:
        score = best + (now - best) * np.exp(-np.interp(step, doublings, fallen))
        score = round(float(score), 1 - floor(log10(abs(score - best))))
        rows = trained * 2 ** np.interp(np.log((now - best) / (score - best)), fallen, doublings)
        if (more := rows - labelled) >= 10 and metric.sign * (score - now) > 0:
            forecast[score] = int(round(more, 1 - floor(log10(more))))
    return [LabelForecast(*pair) for pair in forecast.items()]
