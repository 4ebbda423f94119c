"""The docstrings of the metrics' functions, written from the table."""

from collections.abc import Callable

from steelyard.metrics.families import LabelMetric, LossMetric, Measure, Metric, RankingMetric

_LAYOUT = """{meaning}

Parameters
----------
{parameters}

Returns
-------
float
    From {low:g} to {high:g}; {better} is better. NaN where it is undefined.

Examples
--------
>>> from steelyard import metrics
>>> round(metrics.{name}({arguments}), 3)
{result}
"""
_OF_RATINGS = {
    "ratings": "A row for each item and a column for each rater. None and NaN are blanks.",
    "second": "A second rater's ratings, if `ratings` holds only the first's.",
    "level": '"nominal", "ordinal" or "interval": how Krippendorff\'s alpha counts a near miss.',
    "labels": "All the labels, from lowest to highest. Words have no order without it.",
}
_OF_NUMBERS = {
    "truth": "The true amounts, as a list, an array or a series.",
    "prediction": "The predicted amounts.",
    "positive": "Not used with amounts.",
    "labels": "Not used with amounts.",
    "weights": "How much each row matters. Default: all the same.",
}
_OF_LABELS = _OF_NUMBERS | {
    "truth": "The true labels, as a list, an array or a series.",
    "prediction": "The predicted labels.",
    "positive": "Of two classes, the one to find. Default: one such as 1 or yes, else the rarer.",
    "labels": "All the classes, in their order. Default: those that occur, sorted.",
}
_OF_TAGS = _OF_NUMBERS | {
    "truth": "A set of tags for each row, or a matrix of 0 and 1 with a column for each tag.",
    "prediction": "The predicted tags, in the same form.",
    "positive": "Not used with tags.",
    "labels": "Not used with tags.",
}
_COLUMNS = "of the positive class, or a column for each class, matched by name or else in order."


def documented(
    function: Callable[..., float], measure: Measure, result: float
) -> Callable[..., float]:
    """Give a metric's function its name and its docstring."""
    parameters, arguments = _inputs(measure)
    function.__name__ = function.__qualname__ = measure.name
    function.__module__ = "steelyard.metrics"  # where pickle looks for it
    function.__doc__ = _LAYOUT.format(
        name=measure.name,
        meaning=measure.meaning.en,
        parameters="\n".join(f"{name}\n    {text}" for name, text in parameters.items()),
        low=measure.bounds[0],
        high=measure.bounds[1],
        better="higher" if measure.higher_is_better else "lower",
        arguments=arguments,
        result=result,
    )
    return function


def _inputs(measure: Measure) -> tuple[dict[str, str], str]:
    """Return what each parameter means for this metric, and the arguments of an example."""
    scored = "[1, 1, 0, 0], [0.9, 0.5, 0.5, 0.1]"
    if not isinstance(measure, Metric):
        return _OF_RATINGS, "[[1, 1], [2, 3], [3, 3], [1, 2]]"
    if measure.scopes == {"multilabel"}:
        return _OF_TAGS, '[{"a", "b"}, {"b"}], [{"a"}, {"b"}]'
    if isinstance(measure, LabelMetric):
        return _OF_LABELS, "[1, 1, 1, 0, 0], [1, 1, 0, 0, 0]"
    if isinstance(measure, RankingMetric):
        return _OF_LABELS | {"prediction": f"The scores {_COLUMNS}"}, scored
    if isinstance(measure, LossMetric) and measure.of_probabilities:
        return _OF_LABELS | {"prediction": f"The probabilities {_COLUMNS}"}, scored
    return _OF_NUMBERS, "[1, 2, 3, 4], [2, 1, 3, 6]"
