import numpy as np
import polars as pl
import pytest

import steelyard


@pytest.mark.parametrize(
    ("rows", "task"),
    [
        ({0: 450, 1: 34, 2: 17, 3: 19, 7: 42, 12: 38}, "regression"),
        ({0: 410, 1: 70, 2: 38, 3: 34, 4: 17, 5: 13, 8: 8, 10: 13, 15: 14, 20: 3}, "regression"),
        ({0: 480, 1: 80, 2: 25, 3: 9, 4: 4, 5: 2}, "regression"),
        ({0: 328, 1: 110, 2: 72, 3: 70, 4: 26}, "multiclass"),  # grades of severity
        ({0: 200, 1: 150, 2: 100, 3: 90, 98: 30, 99: 30}, "multiclass"),  # with codes for "other"
        ({1: 20, 2: 40, 3: 100, 4: 200, 5: 240}, "multiclass"),
    ],
)
def test_counts_that_are_banded_or_mostly_zero_are_amounts(rows, task):
    rng = np.random.default_rng(0)
    y = rng.permutation(np.repeat(list(rows), list(rows.values())))
    table = pl.DataFrame({"x": rng.normal(size=len(y)), "y": y})
    assert steelyard.inspect(table, "y", missing="none").task == task


def test_a_count_is_an_amount_though_its_zeros_stand_apart():
    rng = np.random.default_rng(0)
    trips = rng.geometric(0.35, 600) * (rng.random(600) < 0.4)
    table = pl.DataFrame({"rating": rng.normal(4 * (trips > 0)), "y": trips})
    assert steelyard.inspect(table, "y").task == "regression"
