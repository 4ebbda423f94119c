"""The blend follows a proper loss, and the metric then sets the decision."""

import numpy as np
import pytest
from scipy.special import expit

from steelyard.core.tasks import Binary, Multiclass, Regression
from steelyard.metrics.table import METRICS
from steelyard.schema.target import Target
from steelyard.search.ensemble import blend_weights
from steelyard.search.problem import Problem
from steelyard.tasks.catalog import behaviour_of

RNG = np.random.default_rng(0)


def problem(task, truth, metric=None):
    target = Target("y", task, np.arange(len(truth)), truth)
    return Problem((), {}, target, METRICS[metric or task.default_metric()], 0)


def test_amounts_are_blended_by_their_precisions():
    truth, noise = RNG.normal(size=20_000), np.array([1, 2, 30])[:, None]
    scores = truth + noise * RNG.normal(size=(3, 20_000))
    shares = blend_weights(problem(Regression(), truth), scores[:, :, None])
    assert shares == pytest.approx([0.8, 0.2, 0], abs=0.02)


def test_one_wild_row_does_not_decide_the_shares():
    truth = RNG.normal(size=1000)
    scores = truth + 0.1 * RNG.normal(size=(2, 1000))
    scores[:, 0] += [100, 130]
    assert blend_weights(problem(Regression(), truth), scores[:, :, None]).min() > 0.3


def test_log_odds_are_blended_as_they_add_up():
    scores = RNG.normal(size=(3, 20_000))
    truth = (RNG.random(20_000) < expit(1.5 * scores[0] + 0.5 * scores[1])).astype(int)
    shares = blend_weights(problem(Binary(("a", "b"), 1), truth), scores[:, :, None])
    assert shares == pytest.approx([0.75, 0.25, 0], abs=0.03)


def tuned(rows, scores):
    plain = behaviour_of(rows.task).plain_decision(rows.target)
    return plain.tuned(rows.target, scores, rows.metric, rows.seed)


@pytest.mark.parametrize(
    ("metric", "power"), [("accuracy", 0), ("balanced_accuracy", 1), ("log_loss", 0)]
)
def test_classes_are_weighted_as_theory_has_it(metric, power):
    task, shares = Multiclass(("a", "b", "c")), np.array([0.85, 0.1, 0.05])
    truth = RNG.choice(3, 30_000, p=shares)
    logits = RNG.normal(size=(30_000, 3)) + np.eye(3)[truth] + np.log(shares)
    found = tuned(problem(task, truth, metric), logits)
    assert (found.weights or (1, 1, 1)) == pytest.approx(shares**-power, rel=0.1)


@pytest.mark.parametrize(("metric", "scale"), [("rmse", 1), ("mae", np.exp(-0.5))])
def test_mae_moves_a_skewed_amount_from_its_mean_to_its_median(metric, scale):
    means = RNG.uniform(1, 10, 20_000)
    rows = problem(Regression(), means * RNG.lognormal(-0.5, 1, 20_000), metric)
    found = tuned(rows, means[:, None])
    assert (found.scale, found.shift) == pytest.approx((scale, 0), abs=0.06)
