"""Properties that hold across the whole table of metrics."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

from steelyard import InputError, metrics
from steelyard.core.tasks import Binary, Multiclass, Regression
from steelyard.metrics import weighting
from steelyard.metrics.predictions import Predictions
from steelyard.metrics.table import MEASURES, METRICS, metrics_for

SCOPES = {"binary": 2, "ordered": 4, "regression": 0}
every_metric = pytest.mark.parametrize(
    ("scope", "name"), [(s, name) for s in SCOPES for name in metrics_for(s, averages=True)]
)


def sample(scope, rows=120, noise=1.0):
    rng, classes = np.random.default_rng(0), SCOPES[scope]
    if not classes:
        truth = rng.uniform(5, 10, rows)
        return Predictions(Regression(), truth, truth + noise * rng.normal(size=rows))
    truth = rng.permutation(np.arange(rows) % classes)
    scores = 1.5 * np.eye(classes)[truth] + noise * rng.normal(size=(rows, classes))
    proba = softmax(scores, axis=1) if noise else np.eye(classes)[truth]
    task = (
        Binary(("a", "b"), 1) if classes == 2 else Multiclass(tuple("0123"), scale=np.arange(4.0))
    )
    return Predictions(task, truth, proba.argmax(axis=1), proba)


def test_every_metric_has_a_function_and_two_languages():
    for name, measure in MEASURES.items():
        assert callable(getattr(metrics, "f_beta" if name.endswith("f_beta") else name))
        assert measure.meaning.en != measure.meaning.zh


@every_metric
def test_row_order_is_irrelevant_and_weights_are_repeats(scope, name):
    rows, metric = sample(scope), METRICS[name]
    assert metric.measure(rows.take(np.arange(120)[::-1])) == pytest.approx(metric.measure(rows))
    times = np.arange(120) % 3 + 1
    repeated = metric.measure(rows.take(np.repeat(np.arange(120), times)))
    assert metric.measure(replace(rows, weights=times * 1.0)) == pytest.approx(repeated)


@every_metric
def test_direction_and_range(scope, name):
    metric = METRICS[name]
    noisy, perfect = metric.estimate(sample(scope)), metric.estimate(sample(scope, noise=0))
    assert metric.sign * (perfect.value - noisy.value) > 0
    for each in (noisy, perfect):
        assert metric.bounds[0] <= each.low <= each.value <= each.high <= metric.bounds[1]
    assert noisy.low < noisy.value < noisy.high
    # An error in the target's own units has no scale to give a flawless result a width.
    assert perfect.low < perfect.high or (scope == "regression" and not metric.higher_is_better)


@every_metric
def test_grouped_copies_count_once(scope, name):
    rows, metric = sample(scope), METRICS[name]
    copies = np.repeat(np.arange(120), 9)
    once, grouped = (
        metric.estimate(rows),
        metric.estimate(replace(rows.take(copies), groups=copies)),
    )
    assert grouped.high - grouped.low == pytest.approx(once.high - once.low, rel=0.2)


@pytest.mark.parametrize(
    ("scope", "name"),
    [
        ("binary", "average_precision"),
        ("ordered", "roc_auc"),
        ("regression", "rmse"),
        ("regression", "spearman"),
    ],
)
def test_pooled_blocks_vary_as_resampled_rows_do(scope, name):
    rows, metric = sample(scope, rows=6000), METRICS[name]
    rng = np.random.default_rng(1)
    plain = [metric.measure(rows.take(rng.integers(6000, size=6000))) for _ in range(200)]
    assert rows.resamples.draws.shape == (weighting.RESAMPLES, 2000)
    assert metric.replicates(rows).std() == pytest.approx(np.std(plain), rel=0.15)


def test_ties():
    assert metrics.ranking_metrics([1] + [0] * 9, [0.5] * 10) == (0.5, 0.1, 0)
    for order in ([0, 1, 2, 3], [2, 1, 3, 0]):
        truth, scores = np.array([1, 1, 0, 0])[order], np.array([0.9, 0.5, 0.5, 0.1])[order]
        assert metrics.ranking_metrics(truth, scores) == pytest.approx(
            (0.875, 0.8333, 0.5), abs=1e-4
        )


def test_columns_match_by_name():
    proba = pd.DataFrame({"dog": [0.9, 0.2], "cat": [0.1, 0.8]})
    assert metrics.log_loss(["dog", "cat"], proba) == pytest.approx(0.1643, abs=1e-4)
    assert metrics.accuracy([1, 0, 1], [1.0, 0.0, 1.0]) == metrics.accuracy(["1"], [True]) == 1


def test_a_share_has_wilsons_interval():
    nine, ten = (metrics.estimate("accuracy", [1] * 10, [1] * n + [0] * (10 - n)) for n in (9, 10))
    assert (nine.low, nine.high, ten.low, ten.high) == pytest.approx(
        (0.596, 0.982, 0.722, 1), abs=1e-3
    )


@pytest.mark.parametrize(
    ("name", "truth", "prediction", "options", "message"),
    [
        ("roc_auc", [1, 0, 1], [0.1, np.nan, 0.3], {}, "Row 2 of prediction is blank, NaN"),
        ("mae", [1, "x"], [1, 2], {}, "Row 2 of truth"),
        ("accuracy", ["a", float("nan")], ["a", "b"], {}, "Row 2 of truth is blank"),
        ("accuracy", [1, 0, 1], [1, 0], {}, "3 rows and prediction has 2: row 3"),
        ("log_loss", [0, 1], [[0.5, 0.5], [0.5, 0.7]], {}, "Row 2 of prediction sums to 1.2"),
        ("brier", [0, 1], [0.5, 1.5], {}, "Row 2 of prediction is not between"),
        ("f1", ["a", "b"], ["a", "c"], {"labels": ["a", "b"]}, "Row 2 .* unknown label 'c'"),
        ("roc_auc", [0, 1, 2], [0.1, 0.2, 0.3], {}, "do not match the classes"),
        ("recall", [0, 1], [0, 1], {"weights": [1, -1]}, "Row 2 of weights is a negative"),
        ("quadratic_kappa", ["低", "中", "高"], ["低", "高", "高"], {}, "no order"),
    ],
)
def test_bad_arrays_name_the_row(name, truth, prediction, options, message):
    with pytest.raises(InputError, match=message):
        getattr(metrics, name)(truth, prediction, **options)


@pytest.mark.parametrize(
    ("truth", "proba", "options"),
    [
        (["dog", "cat"], {"dog": [0.9, 0.2], "cat": [0.1, 0.8]}, {"labels": ["cat", "dog"]}),
        (["dog", "cat"], {"Dog": [0.9, 0.2], "Cat": [0.1, 0.8]}, {}),
        ([1, 0], {1: [0.9, 0.2], 0: [0.1, 0.8]}, {}),
        ([True, False], {"proba_True": [0.9, 0.2], "proba_False": [0.1, 0.8]}, {}),
        (["ham", "spam"], {"ham": [0.9, 0.2]}, {"positive": "spam"}),
    ],
)
def test_names_win_however_they_are_spelled(truth, proba, options):
    assert metrics.log_loss(truth, pd.DataFrame(proba), **options) == pytest.approx(
        0.1643, abs=1e-4
    )


@pytest.mark.parametrize(
    ("name", "truth", "prediction"),
    [
        ("mae", [1, 2], [[1, 2], [3, 4]]),
        ("accuracy", [1, 0], [0.9, 0.1]),
        ("f1", ["y", "n"], [1, 0]),
    ],
)
def test_predictions_of_another_kind_are_refused(name, truth, prediction):
    with pytest.raises(InputError):
        getattr(metrics, name)(truth, prediction)


def test_one_mistake_does_not_narrow_a_grouped_interval():
    truth, groups = [0, 1] * 100, np.arange(200) // 50
    perfect, flawed = (
        metrics.estimate("accuracy", truth, [n, *truth[1:]], groups=groups) for n in (0, 1)
    )
    assert flawed.low < perfect.low < 0.6
