"""Scores from different rows."""

import numpy as np
import pytest

from steelyard.evaluation.comparison import compare_estimates
from steelyard.metrics.intervals import wilson
from steelyard.metrics.table import METRICS


def compared(metric="accuracy", **counts):
    scores = {n: wilson(k / rows, rows).around(k / rows, (0, 1)) for n, (k, rows) in counts.items()}
    return compare_estimates(METRICS[metric], scores)[0]


@pytest.mark.parametrize(
    ("a", "b", "low", "high"),
    [
        ((56, 70), (48, 80), 0.0524, 0.3339),
        ((9, 10), (3, 10), 0.1705, 0.8090),
        ((0, 10), (0, 20), -0.1611, 0.2775),
    ],
)
def test_the_interval_is_that_of_newcombe_1998(a, b, low, high):
    found = compared(a=a, b=b)
    assert (found.low, found.high) == pytest.approx((low, high), abs=5e-5)
    assert found.better == ("a" if low > 0 else None)


def test_the_lower_error_is_the_better():
    assert compared("hamming_loss", a=(56, 70), b=(48, 80)).better == "b"


def test_equal_models_are_told_apart_one_time_in_twenty():
    hits = np.random.default_rng(0).binomial([60, 150], 0.8, (2000, 2))
    told = [compared(a=(a, 60), b=(b, 150)).better is not None for a, b in hits]
    assert np.mean(told) == pytest.approx(0.05, abs=0.015)
