"""Thresholds with a goal, and weighted rows."""

import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from statsmodels.stats.proportion import proportion_confint

import steelyard
from steelyard.core.tasks import Binary, Regression
from steelyard.evaluation.promises import Shares
from steelyard.learners.catalog import LEARNERS


def leads(rows, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=rows)
    return pl.DataFrame({"x": x, "y": np.where(rng.random(rows) < expit(2.5 * x - 1), "yes", "no")})


def counts(found):
    is_yes, flagged = (found[each].to_numpy() == "yes" for each in ("y", "prediction"))
    return (is_yes & flagged).sum(), (~is_yes & flagged).sum(), (is_yes & ~flagged).sum()


@pytest.mark.parametrize(
    ("cost", "even"), [("fp=1,fn=5", 1 / 6), ({"fp": 9, "fn": 1}, 0.9), ("fp=2，fn=0，tp=-6", 0.25)]
)
def test_the_cheapest_threshold_is_where_both_answers_cost_the_same(cost, even, quick_recipe):
    result = steelyard.fit(leads(1500), "y", cost=cost, recipe=quick_recipe())
    assert result.threshold == result.model.decision.threshold == pytest.approx(even, abs=0.03)


def test_the_cost_is_reported_saved_and_repeated(quick_recipe, tmp_path):
    result = steelyard.fit(leads(1500), "y", cost="fp=1,fn=5", recipe=quick_recipe(), out=tmp_path)
    usual = steelyard.fit(leads(1500), "y", recipe=quick_recipe())
    for each, reported in (
        (result, result.decision.cost.value),
        (usual, result.decision.usual_cost),
    ):
        _, alarms, misses = counts(each.test_predictions)
        assert reported == pytest.approx((alarms + 5 * misses) / 1500)
    assert (
        result.decision.cost.value < result.decision.usual_cost < 5 * result.decision.blanket_cost
    )
    assert "fp=1, fn=5" in result.to_text()
    again = steelyard.fit(leads(1500), recipe=tmp_path / "recipe.toml")
    assert again.threshold == result.threshold
    other = steelyard.fit(leads(1500), recipe=tmp_path / "recipe.toml", min_recall=0.5)
    assert other.recipe.cost is None

    predicted = steelyard.predict(tmp_path / "model.steelyard", leads(200, 1))
    found = predicted.predictions
    is_overruled = (found["prediction"] == "yes") & (found["proba_yes"] < 0.5)
    assert found["decision_note"].is_not_null().to_list() == is_overruled.to_list()
    assert predicted.overruled == is_overruled.sum() > 0
    assert "'no' is likelier" in found["decision_note"].drop_nulls()[0]
    assert "the lowest cost (fp=1, fn=5)" in predicted.to_text()


@pytest.mark.parametrize("goal", ["min_precision", "min_recall"])
def test_a_promise_holds_on_new_rows_and_is_not_overdone(goal, quick_recipe):
    fresh, shares = leads(30_000, 99), []
    for seed in range(4):
        result = steelyard.fit(leads(2500, seed), "y", recipe=quick_recipe(), **{goal: 0.85})
        hits, alarms, misses = counts(result.model.predict(fresh))
        shares.append(hits / (hits + (alarms if goal == "min_precision" else misses)))
        assert "goal-not-met" not in [each.code for each in result.findings]
    assert min(shares) > 0.835
    assert 0.85 < np.mean(shares) < 0.9


@pytest.mark.parametrize("goal", ["min_precision", "min_recall"])
def test_too_few_rows_promise_nothing(goal, quick_recipe):
    table = leads(60).with_columns(y=pl.col("x") > 0.5)
    result = steelyard.fit(table, "y", recipe=quick_recipe(), **{goal: 0.95})
    [warning] = [each for each in result.findings if each.code == "goal-not-met"]
    assert warning.severity == "warning"
    assert "too few rows to promise" in warning.message.en
    assert "it takes 52" in warning.message.en


def test_the_floors_are_one_sided_wilson_bounds():
    found = Shares.of(np.arange(80) % 8 > 0, -np.arange(80.0), None, recall=False)
    expected, _ = proportion_confint(70, 80, alpha=0.1, method="wilson")
    assert found.floors[-1] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("target", "options", "problem"),
    [
        ("y", {"cost": "fp=1,fn=5", "min_recall": 0.9}, "one threshold"),
        ("y", {"cost": "fn=5"}, "always the cheaper"),
        ("y", {"cost": "miss=5"}, "Cannot read the costs"),
        ("y", {"min_precision": 90}, "between 0 and 1"),
        ("x", {"min_recall": 0.9}, "two classes"),
        ("y", {"weight": "x"}, "negative weight"),
        ("y", {"weight": "w"}, "No column 'w'"),
    ],
)
def test_a_goal_or_a_weight_that_cannot_work_is_refused(target, options, problem):
    with pytest.raises(steelyard.InputError, match=problem):
        steelyard.fit(leads(50), target, **options)


def test_weights_count_in_learning_and_in_the_scores(quick_recipe):
    table = leads(3000).with_columns(w=pl.when(y="yes").then(4.0).otherwise(1.0))
    table = table.with_columns(pl.col("w") * (pl.int_range(pl.len()) >= 100))
    result = steelyard.fit(table, "y", weight="w", recipe=quick_recipe())
    assert result.model.inputs == ["x"]
    assert result.summary.model.rows == 2900
    oracle = LogisticRegression().fit(table[["x"]], table["y"], table["w"])
    found = result.model.predict(table)["proba_yes"]
    np.testing.assert_allclose(found, oracle.predict_proba(table[["x"]])[:, 1], atol=0.03)
    tested = result.test_predictions
    expected = f1_score(
        tested["y"], tested["prediction"], average="macro", sample_weight=tested["w"]
    )
    assert result.metrics["macro_f1"].value == pytest.approx(expected)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", sorted(LEARNERS.keys() - {"fine_tuned", "cosine_kernel", "history"})
)
def test_every_learner_sides_with_the_heavier_rows(name, csv_file):
    """Every sort of row comes with both answers, so only the weights can decide."""
    rng, learner = np.random.default_rng(0), LEARNERS[name]
    user, item, is_heavy = *rng.integers(4, size=(2, 600)), rng.random(600) < 0.4
    is_amount = issubclass(Regression, learner.task) or not issubclass(Binary, learner.task)
    truth = np.ones(600, bool) if name == "guess" else user < 2
    table = pl.DataFrame(
        {
            "user": [f"u{each}" for each in user],
            "item": [f"i{each}" for each in item],
            "w": np.where(is_heavy, 20.0, 1.0),
            "y": (truth == is_heavy) * 1,
        }
    )
    recipe = csv_file(f'format = 2\n[[candidates]]\nlearner = "{name}"', "r.toml")
    task = "regression" if is_amount else "binary"
    model = steelyard.fit(table, "y", weight="w", task=task, recipe=recipe, split="random").model
    assert ((model.predict(table)["prediction"].to_numpy() > 0.5) == truth).all()
