"""Amounts near 1e-9, or 1.7e9 ± 1, give what they give when rescaled."""

import numpy as np
import polars as pl
import pytest
from scipy import sparse

import steelyard
from steelyard import metrics
from steelyard.core.display import digits_to_tell, figure_beside
from steelyard.core.recipe import Steps
from steelyard.core.tasks import Regression
from steelyard.features.numbers import ScaledNumber
from steelyard.learners.catalog import LEARNERS
from steelyard.learners.training_set import TrainingSet
from steelyard.learners.trees import forests
from steelyard.metrics.table import metrics_for

RNG = np.random.default_rng(0)
X = RNG.normal(size=(400, 3))
Y = np.sign(X[:, 0]) / 2 + X[:, 1] / 4 + RNG.normal(0, 0.1, 400)
NOISE = RNG.normal(0, 0.2, (2, 400))
SCALES = pytest.mark.parametrize(("unit", "origin"), [(1e-9, 0), (1, 1.7e9), (1e-20, 0), (1e20, 0)])


def rmse(name, x, unit, origin):
    """Return a learner's error on the last hundred rows, in the units of Y."""
    learner, y = LEARNERS[name], Y * unit + origin
    rows = TrainingSet(x[:300], y[:300], Regression(), np.zeros(3, dtype=bool), seed=0)
    [fitted] = learner.fit(rows, [{key: each.default for key, each in learner.settings.items()}])
    return np.sqrt(np.mean((fitted.apply(sparse.csr_array(x[300:]))[:, 0] - y[300:]) ** 2)) / unit


@SCALES
@pytest.mark.parametrize(
    "name",
    [
        n
        for n, each in LEARNERS.items()
        if issubclass(Regression, each.task) and n not in ("factors", "fine_tuned", "history")
    ],
)
def test_every_learner_learns_as_much(name, unit, origin):
    assert rmse(name, X, unit, origin) == pytest.approx(rmse(name, X, 1, 0), rel=0.05)


@SCALES
@pytest.mark.parametrize("name", ["forest", "lightgbm"])
def test_trees_split_unscaled_inputs_as_well(name, unit, origin):
    assert rmse(name, X * unit + origin, 1, 0) == pytest.approx(rmse(name, X, 1, 0), rel=0.05)


@pytest.mark.parametrize("unit", [1e-50, 1e50])
@pytest.mark.parametrize("name", ["kernel_ridge", "network", "lightgbm", "additive"])
def test_amounts_may_lie_beyond_single_precision(name, unit):
    assert rmse(name, X, unit, 0) == pytest.approx(rmse(name, X, 1, 0), rel=0.05)


def test_ordinary_amounts_are_fitted_to_the_last_digit_as_scikit_learn_does():
    rows = TrainingSet(X, 150 + 70 * Y, Regression(), np.zeros(3, dtype=bool), seed=0)
    settings = {"form": "extra", "trees": 8, "feature_share": 0.7, "leaf_rows": 3, "megabytes": 9}
    expected = forests.train_forest(rows, **settings).predict(X)
    ours = forests.fit_forest(rows, **settings).apply(sparse.csr_array(X))
    np.testing.assert_allclose(ours[:, 0], expected, rtol=1e-12)


@SCALES
@pytest.mark.parametrize("name", sorted(set(metrics_for("regression")) - {"mape"}))
def test_metrics_and_intervals_scale_along(name, unit, origin):
    plain, scaled = (
        metrics.estimate(name, Y * a + b, (Y + NOISE[0]) * a + b)
        for a, b in ((1, 0), (unit, origin))
    )
    size = {"mae": unit, "rmse": unit, "mse": unit**2}.get(name, 1)
    found = np.array([scaled.value, scaled.low, scaled.high]) / size
    assert found == pytest.approx([plain.value, plain.low, plain.high], rel=1e-4)


@SCALES
def test_score_compare_and_agree_find_the_same(unit, origin):
    def figures(a, b):
        table = pl.DataFrame({"y": Y, "p": Y + NOISE[0], "q": Y + 1.1 * NOISE[1]}) * a + b
        scored, agreed = steelyard.score(table, "y", pred="p"), steelyard.agree(table)
        [pair] = steelyard.compare(table, "y", pred=["p", "q"]).comparisons
        own = (agreed.metrics[name] for name in ("krippendorff_alpha", "icc2", "icc3k"))
        return [scored.guessing.lead.low / a, pair.p, *(x for e in own for x in (e.value, e.low))]

    assert figures(unit, origin) == pytest.approx(figures(1, 0), rel=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize(("unit", "origin"), [(1e-9, 0), (1, 1.7e9)])
def test_a_saved_model_and_its_report_keep_the_digits(unit, origin, csv_file, tmp_path):
    table = pl.DataFrame(X).with_columns(y=Y * unit + origin)
    recipe = csv_file('format = 1\n[[candidates]]\nlearner = "lightgbm"', "r.toml")
    result = steelyard.fit(csv_file(table.write_csv()), "y", recipe=recipe, out=tmp_path / "run")
    assert result.metrics["r2"].value > 0.9
    predicted = steelyard.load(tmp_path / "run/model.steelyard").predict(table)["prediction"]
    assert np.std((predicted.to_numpy() - origin) / unit - Y) < 0.1
    again = steelyard.score(tmp_path / "run/test-predictions.csv", "y")
    assert again.metrics["rmse"].value == pytest.approx(result.metrics["rmse"].value, 1e-6, 0)
    assert "<td>1,700,000,000</td>" not in result.to_html()


@pytest.mark.slow
def test_a_leaking_pair_of_tiny_numbers_is_found():
    table = pl.DataFrame(X * 1e-10).with_columns(y=X[:, 0] > X[:, 1] + 0.3)
    assert "possible-leak" in {each.code for each in steelyard.inspect(table, "y").findings}


def test_near_values_are_printed_apart():
    assert figure_beside(1.7e9 + 0.25, 1.7e9 - 0.5) == "1,700,000,000.25"
    assert figure_beside(151.0, 97.2) == "151.0"
    assert (digits_to_tell([1.7e9, 1.7e9 + 1]), digits_to_tell([1e-9, 2e-9])) == (10, 6)


@pytest.mark.parametrize("size", [1e-200, 1, 1e200])
def test_numbers_of_any_size_are_standardized(size):
    step = ScaledNumber.learn("x", X[:, 0] * size, np.arange(len(X)), Steps())
    assert step.unit == pytest.approx(X[:, 0].std() * size, rel=1e-12, abs=0)
