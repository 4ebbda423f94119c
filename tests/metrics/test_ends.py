import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from steelyard.core.tasks import Regression, task_of
from steelyard.core.values import Estimate
from steelyard.metrics.intervals import Interval
from steelyard.metrics.predictions import Predictions
from steelyard.metrics.table import metrics_for


@settings(max_examples=60)
@given(st.integers(0, 9999), st.integers(6, 60), st.booleans(), st.sampled_from([0, 2, 3, 6]))
def test_no_interval_reaches_a_bound_that_its_value_is_not_at(seed, count, is_amount, groups):
    rng = np.random.default_rng(seed)
    if is_amount:
        truth = rng.lognormal(size=count)
        misses = rng.standard_cauchy(count) * (rng.random(count) < rng.uniform(0.05, 1))
        form = Regression(), truth, truth + misses
    else:
        truth = np.arange(count) % 2
        chance = (0.5 + (truth - 0.5) * 0.6 + rng.normal(0, 0.2, count)).clip(0.01, 0.99)
        form = task_of(("a", "b"), 1), truth, (chance > 0.5) * 1, np.c_[1 - chance, chance]
    units = np.arange(count) * groups // count if groups else None
    rows = Predictions(*form, groups=units, widening=rng.choice([1, 1.2]))
    for metric in metrics_for(rows.task.scope).values():
        found, (least, most) = metric.estimate(rows), metric.bounds
        if isinstance(found, Estimate) and least + 1e-9 < found.value < most - 1e-9:
            assert least < found.low <= found.value <= found.high < most, metric.name


def test_one_huge_miss_leaves_the_low_end_among_the_other_misses():
    misses = np.r_[np.random.default_rng(0).normal(size=99), 60]
    rows = Predictions(Regression(), np.arange(100.0), np.arange(100.0) + misses)
    assert metrics_for("regression")["rmse"].estimate(rows).low > 0.7


def test_stretching_is_by_ratios_towards_a_bound_and_even_elsewhere():
    low, high, _ = Interval(2, 5, "").stretched(4, 2, (0, np.inf))
    assert (low, high) == pytest.approx((1, 6))
