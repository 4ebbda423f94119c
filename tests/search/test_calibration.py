from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression

from steelyard.core.tasks import ABSENT, Binary, Multiclass
from steelyard.metrics.table import METRICS
from steelyard.schema.target import Target
from steelyard.tasks.calibration import calibrate, fit_scales
from steelyard.tasks.thresholds import best_threshold


def target_of(task, truth, weights=None):
    return Target("y", task, np.arange(len(truth)), truth, weights=weights)


def test_two_classes_get_platts_scaling():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(20_000, 1))
    truth = (rng.random(20_000) < expit(3 * scores[:, 0] - 1)).astype(int)
    oracle = LogisticRegression(C=1e9).fit(scores, truth)
    assert calibrate(target_of(Binary(("a", "b"), 1), truth), scores) == pytest.approx(
        (oracle.coef_[0, 0], *oracle.intercept_), 0.01
    )


def test_the_scores_own_unit_and_origin_change_no_probability():
    rng = np.random.default_rng(0)
    scores, task = rng.normal(0, 0.9, size=(300, 1)), Binary(("a", "b"), 1)
    truth = (rng.random(300) < expit(2 * scores[:, 0] - 1)).astype(int)
    narrow = scores / 100 - 3
    (a, b), (c, d) = (
        calibrate(target_of(task, truth), scores),
        calibrate(target_of(task, truth), narrow),
    )
    np.testing.assert_allclose(a * scores + b, c * narrow + d, atol=1e-3)


def test_more_classes_recover_their_temperature():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(20_000, 4))
    truth = rng.multinomial(1, softmax(2.5 * scores, axis=1)).argmax(axis=1)
    assert calibrate(target_of(Multiclass(tuple("abcd")), truth), scores) == pytest.approx(
        (2.5, 0), abs=0.06
    )


@pytest.mark.parametrize("wild", [1e3, 1e5, 1e12, -1e12, -0.3 * ABSENT])
@pytest.mark.parametrize("task", [Binary(("a", "b"), 1), Multiclass(tuple("abc"))])
def test_one_wild_row_hardly_moves_a_calibration_or_a_blend(task, wild):
    rng = np.random.default_rng(0)
    scores = rng.normal(0, 2, size=(2, 1000, task.outputs))
    truth = rng.multinomial(1, task.link(0.8 * scores[0] + 0.2 * scores[1])).argmax(axis=1)
    truth[0], spoiled = 0, scores.copy()
    spoiled[0, 0, -1] = wild
    for fit in (
        lambda s: calibrate(target_of(task, truth), s[0]),
        lambda s: fit_scales(target_of(task, truth), s),
    ):
        assert fit(spoiled)[0] == pytest.approx(fit(scores)[0], abs=0.1)


@pytest.mark.parametrize(("metric", "best"), [("accuracy", 0.5), ("balanced_accuracy", 0.25)])
def test_the_threshold_is_the_one_that_theory_gives(metric, best):
    rng = np.random.default_rng(0)
    proba = rng.beta(1, 3, 50_000)
    found = best_threshold(rng.random(50_000) < proba, proba, METRICS[metric])
    assert found == pytest.approx(best, abs=0.03)


def test_on_few_rows_the_labels_luck_hardly_moves_the_threshold():
    rng = np.random.default_rng(0)
    proba = rng.random(300)
    found = [best_threshold(rng.random(300) < proba, proba, METRICS["accuracy"]) for _ in range(20)]
    assert found == pytest.approx([0.5] * 20, abs=0.04)


def test_on_many_rows_the_labels_correct_a_miscalibration():
    rng = np.random.default_rng(0)
    proba = rng.random(200_000)
    found = best_threshold(rng.random(200_000) < proba**2, proba, METRICS["accuracy"])
    assert found == pytest.approx(0.5**0.5, abs=0.03)


def test_the_threshold_minimizes_a_metric_that_is_a_loss():
    accuracy, proba = METRICS["accuracy"], np.random.default_rng(0).beta(1, 3, 5000)
    errors = replace(accuracy, formula=lambda c: 1 - accuracy.formula(c), higher_is_better=False)
    truth = np.random.default_rng(1).random(5000) < proba
    ours, expected = (best_threshold(truth, proba, m) for m in (errors, accuracy))
    assert ours == expected


def test_a_weight_calibrates_as_so_many_copies_do():
    rng, task = np.random.default_rng(0), Binary(("a", "b"), 1)
    scores = rng.normal(size=(5000, 1))
    truth = (rng.random(5000) < expit(2 * scores[:, 0])).astype(int)
    counts = 1 + 3 * truth
    copied = calibrate(target_of(task, truth.repeat(counts)), scores.repeat(counts, axis=0))
    assert calibrate(target_of(task, truth, counts * 1.0), scores) == pytest.approx(copied, 0.01)
