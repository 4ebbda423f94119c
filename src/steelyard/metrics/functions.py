"""The public functions on arrays. Each returns a float, and NaN where it is undefined."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple, get_args

import numpy as np

from steelyard.core.arrays import Targets
from steelyard.core.errors import InputError, require_one_of
from steelyard.core.messages import Phrase
from steelyard.core.tasks import Regression
from steelyard.core.values import Estimate, Undefined
from steelyard.metrics.checks import Place
from steelyard.metrics.families import LabelMetric, LossMetric, Metric, RankingMetric
from steelyard.metrics.inputs import arraylike
from steelyard.metrics.inputs.arraylike import ArrayLike, as_arrays, as_numbers, number_labels
from steelyard.metrics.inputs.tag_arrays import holds_tags, of_tags
from steelyard.metrics.predictions import Predictions
from steelyard.metrics.raters.agreement import Level, Ratings
from steelyard.metrics.raters.intraclass import ICC_NAMES, intraclass
from steelyard.metrics.spans.functions import span_estimate
from steelyard.metrics.table import AGREEMENT, MEASURES, METRICS, f_metrics, metrics_for
from steelyard.metrics.table.docstrings import documented
from steelyard.metrics.table.spans import SPAN_METRICS

# Below this, importing the compiler costs more than it saves.
_COMPILED_FROM_ROWS = 200_000


class RankingMetrics(NamedTuple):
    roc_auc: float
    average_precision: float
    ks: float


def _rows(
    metric: Metric,
    truth: ArrayLike,
    prediction: ArrayLike,
    positive: Any = None,
    labels: ArrayLike = None,
    weights: ArrayLike = None,
) -> Predictions:
    probabilities = isinstance(metric, LossMetric) and metric.of_probabilities
    suits_tags = metric.name.endswith("_f_beta") or metric.name in metrics_for(
        "multilabel", averages=True
    )
    if metric.scopes == {"multilabel"} or (suits_tags and holds_tags(truth)):
        ranked = probabilities or isinstance(metric, RankingMetric)
        rows = of_tags(truth, prediction, ranked=ranked, probabilities=probabilities)
    elif isinstance(metric, LabelMetric):
        rows = arraylike.of_labels(truth, prediction, positive, labels)
        if metric.scopes == {"ordered"} and rows.task.scale is None:
            raise arraylike.needs_order()
    elif probabilities or isinstance(metric, RankingMetric):
        rows = arraylike.of_scores(truth, prediction, positive, labels, probabilities=probabilities)
    else:
        truth, prediction = as_arrays(truth=truth, prediction=prediction)
        if truth.ndim > 1 or prediction.ndim > 1:
            raise InputError(Phrase("Expected one number for each row.", "每一行应当只有一个数。"))
        numbers = as_numbers("truth", truth), as_numbers("prediction", prediction)
        rows = Predictions(Regression(), *numbers)
    return rows if weights is None else replace(rows, weights=_weights(rows.truth, weights))


def _weights(truth: Targets, weights: ArrayLike) -> np.ndarray:
    weights = as_arrays(truth=truth, weights=weights)[1]
    return Place("weights").weights(as_numbers("weights", weights))


def _ratings(
    metric: str, table: ArrayLike, second: ArrayLike, level: Level = "nominal", labels: Any = None
) -> Ratings:
    require_one_of("level", level, get_args(Level))
    if second is not None:
        table = np.column_stack(
            [array.astype(object) for array in as_arrays(first=table, second=second)]
        )
    return arraylike.of_table(table, level if metric in AGREEMENT else "interval", labels)


def estimate(
    metric: str,
    truth: ArrayLike,
    prediction: ArrayLike = None,
    *,
    groups: ArrayLike = None,
    seed: int = 0,
    **options: Any,
) -> Estimate | Undefined:
    """Return a metric with its 95% interval.

    Parameters
    ----------
    metric
        The name of one of this module's metrics, such as "roc_auc" or "fleiss_kappa".
    truth, prediction
        As in that metric's function. For a metric of raters, `truth` is the table of ratings.
    groups
        A value for each row. Rows with the same one are resampled together.
    seed
        Seeds the bootstrap.
    **options
        The keywords of that metric's function.

    Returns
    -------
    Estimate or Undefined
        With `value`, `low`, `high` and `method`, or with the `reason` why there is no value.

    Examples
    --------
    >>> from steelyard import metrics
    >>> found = metrics.estimate("accuracy", [1, 1, 0, 0], [1, 0, 0, 0])
    >>> found.value, round(found.low, 2), round(found.high, 2), found.method
    (0.75, 0.3, 0.95, 'wilson')
    """
    require_one_of("metric", metric, [*METRICS, *AGREEMENT, *ICC_NAMES, *SPAN_METRICS])
    if metric in SPAN_METRICS:
        units = None if groups is None else arraylike.number_groups(np.asarray(groups))
        return span_estimate(metric, truth, prediction, units, seed)
    if metric not in METRICS:
        ratings = replace(_ratings(metric, truth, prediction, **options), seed=seed)
        if metric in AGREEMENT:
            return AGREEMENT[metric].estimate(ratings)
        return intraclass(ratings)[metric]
    rows = replace(_rows(METRICS[metric], truth, prediction, **options), seed=seed)
    if groups is not None:
        groups = as_arrays(truth=rows.truth, groups=groups)[1]
        rows = replace(rows, groups=arraylike.number_groups(groups))
    return METRICS[metric].estimate(rows)


def f_beta(
    truth: ArrayLike,
    prediction: ArrayLike,
    beta: float,
    *,
    average: str | None = None,
    **options: Any,
) -> float:
    """Return the F score in which recall counts `beta` times as much as precision.

    Parameters
    ----------
    truth
        The true labels.
    prediction
        The predicted labels.
    beta
        A number above 0. With 1, this is F1.
    average
        "micro", "macro" or "weighted". Default: the positive class's of two, else "macro".
    **options
        `positive`, `labels` and `weights`, as in `accuracy` or `roc_auc`.

    Returns
    -------
    float
        From 0 to 1, or NaN where it is undefined.

    Examples
    --------
    >>> from steelyard import metrics
    >>> round(metrics.f_beta([1, 1, 0, 0], [1, 0, 0, 0], 2), 3)
    0.556
    """
    if average is not None:
        require_one_of("average", average, ("micro", "macro", "weighted"))
    metric = f_metrics(beta)[f"{average}_f_beta" if average else "f_beta"]
    return metric.measure(_rows(metric, truth, prediction, **options))


def ranking_metrics(truth: ArrayLike, prediction: ArrayLike, **options: Any) -> RankingMetrics:
    """Return ROC AUC, average precision and KS together, for the price of one sort.

    Parameters
    ----------
    truth
        The true labels.
    prediction
        The positive class's scores, or a column of scores for each class.
    **options
        `positive`, `labels` and `weights`, as in `accuracy` or `roc_auc`.

    Returns
    -------
    RankingMetrics
        A named tuple of `roc_auc`, `average_precision` and `ks`.

    Examples
    --------
    >>> from steelyard import metrics
    >>> metrics.ranking_metrics([1, 1, 0, 0], [0.9, 0.5, 0.5, 0.1]).ks
    0.5
    """
    if found := _compiled_ranking(truth, prediction, **options):
        return found
    rows = _rows(METRICS["roc_auc"], truth, prediction, **options)
    return RankingMetrics(*(METRICS[name].measure(rows) for name in RankingMetrics._fields))


def _compiled_ranking(truth: ArrayLike, scores: ArrayLike, **options: Any) -> RankingMetrics | None:
    """Use the compiled pass if there are many rows of 0 and 1 and no options; else return None."""
    if any(value is not None for value in options.values()) or holds_tags(truth):
        return None
    truth, scores = as_arrays(truth=truth, prediction=scores)
    if len(truth) < _COMPILED_FROM_ROWS or truth.dtype.kind not in "biuf" or scores.ndim > 1:
        return None
    is_positive = truth.astype(bool, copy=False)
    positives = np.count_nonzero(is_positive)
    if not 0 < positives < len(truth) or np.count_nonzero(truth == 1) != positives:
        return None
    from steelyard.metrics.kernels import ranking_areas

    return RankingMetrics(*ranking_areas(is_positive, as_numbers("prediction", scores)))


def confusion_matrix(
    truth: ArrayLike, prediction: ArrayLike, *, labels: ArrayLike = None, weights: ArrayLike = None
) -> np.ndarray:
    """Count the rows that have each pair of a true and a predicted label.

    Parameters
    ----------
    truth
        The true labels.
    prediction
        The predicted labels.
    labels
        All the labels, in the order wanted. Default: sorted.
    weights
        How much each row matters. The cells are then sums of weights.

    Returns
    -------
    numpy.ndarray
        A row for each true label and a column for each predicted one.

    Examples
    --------
    >>> from steelyard import metrics
    >>> metrics.confusion_matrix(["a", "a", "b"], ["a", "b", "b"]).tolist()
    [[1, 1], [0, 1]]
    """
    truth, prediction = as_arrays(truth=truth, prediction=prediction)
    integers = all(array.dtype.kind in "iu" and array.ndim == 1 for array in (truth, prediction))
    if integers and len(truth) >= _COMPILED_FROM_ROWS and labels is None and weights is None:
        from steelyard.metrics.kernels import count_small_labels

        if (counts := count_small_labels(truth, prediction)) is not None:
            used = counts.any(axis=0) | counts.any(axis=1)
            return counts[np.ix_(used, used)]
    classes, (actual, predicted) = number_labels(labels, truth=truth, prediction=prediction)
    weights = None if weights is None else _weights(truth, weights)
    size = len(classes)
    return np.bincount(actual * size + predicted, weights, size**2).reshape(size, size)


class Curves(NamedTuple):
    thresholds: np.ndarray
    recall: np.ndarray
    precision: np.ndarray
    false_alarm_rate: np.ndarray


def curves(truth: ArrayLike, prediction: ArrayLike, **options: Any) -> Curves:
    """Return the points of the ROC and precision-recall curves of two classes.

    Parameters
    ----------
    truth
        The true labels.
    prediction
        The positive class's scores.
    **options
        `positive`, `labels` and `weights`, as in `accuracy` or `roc_auc`.

    Returns
    -------
    Curves
        The arrays `thresholds`, `recall`, `precision` and `false_alarm_rate`, with an entry for
        each distinct score from the highest down.

    Examples
    --------
    >>> from steelyard import metrics
    >>> metrics.curves([1, 1, 0, 0], [0.9, 0.5, 0.5, 0.1]).recall.tolist()
    [0.5, 1.0, 1.0]
    """
    rows = _rows(METRICS["roc_auc"], truth, prediction, **options)
    require_one_of("the number of classes", str(rows.classes), ["2"])
    [ranked] = map(rows.ranking, rows.scored_classes)
    thresholds = np.unique(ranked.scores)[::-1]
    counts = ranked.at(thresholds)
    return Curves(thresholds, counts.recall, counts.precision, counts.false_alarm_rate)


def of_predictions(name: str, example: float) -> Callable[..., float]:
    """Make a metric's function. `example` is the result that its docstring's example shows."""

    def function(
        truth: ArrayLike,
        prediction: ArrayLike,
        *,
        positive: Any = None,
        labels: ArrayLike = None,
        weights: ArrayLike = None,
    ) -> float:
        options = {"positive": positive, "labels": labels, "weights": weights}
        if name in RankingMetrics._fields and (
            found := _compiled_ranking(truth, prediction, **options)
        ):
            return getattr(found, name)
        return METRICS[name].measure(_rows(METRICS[name], truth, prediction, **options))

    return documented(function, MEASURES[name], example)


def of_ratings(name: str, example: float) -> Callable[..., float]:
    def function(
        ratings: ArrayLike,
        second: ArrayLike = None,
        *,
        level: Level = "nominal",
        labels: Any = None,
    ) -> float:
        table = _ratings(name, ratings, second, level, labels)
        if name in AGREEMENT:
            return AGREEMENT[name].measure(table)
        value = intraclass(table)[name].value
        return np.nan if value is None else value

    return documented(function, MEASURES[name], example)
