import json

import numpy as np
import polars as pl
import pytest
from sklearn import metrics as sk
from statsmodels.stats.contingency_tables import mcnemar

import steelyard
from steelyard import InputError

RNG = np.random.default_rng(0)
TRUTH = (RNG.random(400) < 0.3).astype(int)
ROWS = pl.DataFrame(
    {
        "id": [f"r{n}" for n in range(400)],
        "y": TRUTH,
        "good": (RNG.normal(size=400) + 2 * TRUTH).round(1),
        "twin": (RNG.normal(size=400) + 2 * TRUTH).round(1),
        "weak": (RNG.normal(size=400) + TRUTH / 2).round(1),
        "shop": RNG.choice(["东", "西"], 400),
        "weight": RNG.integers(0, 4, 400),
    }
)


def score(columns, **options):
    return steelyard.score(pl.DataFrame(columns, strict=False), "y", **options)


def codes(result):
    return {each.code for each in result.findings}


def test_probabilities_match_classes_by_name():
    result = score(
        {"y": ["dog", "cat"], "dog": [0.9, 0.2], "cat": [0.1, 0.8]}, proba=["dog", "cat"]
    )
    assert result.metrics["log_loss"].value == pytest.approx(0.1643, abs=1e-4)


def test_a_column_named_after_a_class_is_that_classs():
    table = {"y": ["好评", "好评", "差评", "差评"], "好评": [0.9, 0.8, 0.2, 0.1]}
    result = score(table, score="好评")
    assert (result.positive, result.metrics["roc_auc"].value) == ("好评", 1)
    assert "positive class '好评'" in result.to_text()
    assert score(table, proba="好评", positive="差评").metrics["roc_auc"].value == 1


def test_a_backwards_score_is_pointed_out_and_not_flipped():
    result = score({"y": [1, 1, 0, 0], "s": [0.1, 0.2, 0.8, 0.9]}, score="s")
    assert result.metrics["roc_auc"].value == 0
    assert "scores-reversed" in codes(result)  # four rows may be backwards by luck


def test_hard_labels_have_no_auc():
    found = score({"y": [1, 0, 1], "p": ["1.0", "0.0", "1.0"]}, pred="p").to_dict()["metrics"]
    assert found["accuracy"]["value"] == 1
    assert found["roc_auc"] == {
        "value": None,
        "reason": "hard labels do not rank the rows; give --score or --proba",
    }


def test_mape_is_undefined_with_zeros():
    found = score({"y": [0, 10], "p": [1, 10]}, pred="p", task="regression").to_dict()["metrics"]
    assert (found["mae"]["value"], found["mape"]["reason"]) == (0.5, "the truth contains zeros")


def test_fractions_for_whole_numbers_are_a_regression():
    assert score({"y": [1, 3, 5], "p": [1.2, 2.9, 4]}, pred="p").task == "regression"


def test_never_saying_spam_is_no_better_than_guessing():
    result = score({"y": ["spam"] + ["ham"] * 99, "p": ["ham"] * 100}, pred="p")
    assert (result.metrics["accuracy"].value, result.metrics["recall"].value) == (0.99, 0)
    assert "<h1>No better than guessing</h1>" in result.to_html()


@pytest.mark.parametrize("answers", [{"pred": "p"}, {"proba": "s"}, {"score": "s"}])
def test_one_class_is_scored_as_far_as_it_can_be(answers):
    result = score({"y": [1, 1, 1], "p": [1, 1, 1], "s": [0.9, 0.8, 0.7]}, **answers)
    assert result.metrics["roc_auc"].value is None
    assert "</html>" in result.to_html()


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        (
            {"y": [1, 0], "s": [0.5, float("nan")]},
            {"score": "s"},
            r"Row 2 of data \('s'\) is blank",
        ),
        ({"y": [1, 0], "s": ["0.5", "high"]}, {"score": "s"}, "Row 2"),
        ({"y": [1, 0], "p": [1, None]}, {"pred": "p"}, "Row 2 .* is blank"),
        (
            {"y": ["a", "b"], "a": [0.5, 0.9], "b": [0.5, 0.3]},
            {"proba": ["a", "b"]},
            "Row 2 .* 1.2",
        ),
        ({"y": ["a", "c"], "a": [1, 0], "b": [0, 1]}, {"proba": ["a", "b"]}, "Row 2 .* label 'c'"),
        ({"y": ["a", "b"], "p": ["a", "maybe"]}, {"pred": "p"}, "Row 2 .* unknown label 'maybe'"),
        ({"y": ["a", "b", "c"], "s": [1, 2, 3]}, {"score": "s"}, "do not match the classes"),
        ({"y": [1, 0], "p": [0.9, 0.2]}, {"pred": "p"}, "`proba`"),
        ({"y": [1, 0], "s": [0.9, 0.2]}, {"score": "s", "cost": "1,5"}, "fp=1,fn=5"),
        ({"y": [1, 0]}, {}, "No predictions"),
    ],
)
def test_bad_predictions_name_the_row(columns, options, message):
    with pytest.raises(InputError, match=message):
        score(columns, **options)


def test_unknown_answers_are_misses_and_not_classes():
    truth = ["spam"] * 60 + ["ham"] * 140
    answers = ["Sorry", None, "N/A", *truth[3:]]
    result = score({"y": truth, "p": answers}, pred="p", allow_unknown=True)
    assert (result.classes, result.positive, result.guessing.beaten) == (
        ["ham", "spam"],
        "spam",
        True,
    )
    pooled = ["?"] * 3 + truth[3:]
    expected = sk.f1_score(truth, pooled, labels=["ham", "spam"], average="macro")
    assert result.metrics["macro_f1"].value == pytest.approx(expected)
    assert result.metrics["mcc"].value == pytest.approx(sk.matthews_corrcoef(truth, pooled))
    assert result.metrics["cohen_kappa"].value == pytest.approx(sk.cohen_kappa_score(truth, pooled))
    assert "(?)" in result.to_html()


def test_a_wild_number_is_no_step_on_the_scale():
    table = {"y": [1, 2, 4, 4], "p": [1, 3, 5, 99]}
    with pytest.raises(InputError, match=r"Row 4 .* '99'"):
        score(table, pred="p")
    assert score(table, pred="p", allow_unknown=True).metrics["mae"].value == (0 + 1 + 1 + 3) / 4


def test_true_is_one():
    assert score({"y": [True, False], "p": [1, 0]}, pred="p").metrics["accuracy"].value == 1


def test_one_class_of_words_needs_positive():
    with pytest.raises(InputError, match="`positive`"):
        score({"y": ["spam"] * 3, "p": [0.9] * 3}, proba="p")


def test_the_widest_gaps_and_the_fewest_rows():
    extreme = pl.DataFrame({"y": TRUTH, "a": TRUTH, "b": 0 * TRUTH})
    assert steelyard.compare(extreme, "y", pred=["a", "b"], metric="f1").best == "a"
    assert steelyard.compare(extreme, "y", score=["b", "a"]).best == "a"
    few = pl.DataFrame({"y": [0.5, 1, 2], "a": [0.5, 1, 2], "b": [1.5, 2.2, 3.5]})
    assert steelyard.compare(few, "y", pred=["a", "b"]).comparisons[0].p == 0.25


def test_fits_own_predictions_score_the_same(fitted, task):
    again = steelyard.score(fitted(task).test_predictions, "y", positive=fitted(task).positive)
    for name, own in fitted(task).metrics.items():
        assert own.value == (other := again.metrics[name]).value
        # Only the fit knows that its folds shared their training rows.
        if own.value is not None:
            assert 1.1 < (own.high - own.low) / (other.high - other.low) < 1.3


def test_two_files_are_joined_by_id():
    answers = pl.concat([ROWS[2:].reverse(), ROWS[:1].with_columns(id=pl.lit("extra"))])
    result = steelyard.score(ROWS["id", "y"], "y", score="good", pred_file=answers, id="id")
    assert result.metrics == steelyard.score(ROWS[2:], "y", score="good").metrics
    messages = " ".join(each.message.en for each in result.findings)
    assert "'r0', 'r1'" in messages
    assert "'extra'" in messages
    with pytest.raises(InputError, match="1 repeated id: 'r7'"):
        steelyard.score(ROWS, "y", score="good", pred_file=pl.concat([ROWS, ROWS[7]]), id="id")


def test_weights_slices_and_beta():
    result = steelyard.score(
        ROWS, "y", score="good", threshold=1, weight="weight", by="shop", beta=2
    )
    expected = sk.fbeta_score(TRUTH, ROWS["good"] >= 1, beta=2, sample_weight=ROWS["weight"])
    assert result.metrics["f_beta"].value == pytest.approx(expected)
    assert [each.value for each in result.slices] == ["东", "西"]
    for each in result.slices:
        own = ROWS.filter(shop=each.value)
        expected = sk.roc_auc_score(own["y"], own["good"], sample_weight=own["weight"])
        assert each.metrics["roc_auc"].value == pytest.approx(expected)
    json.loads(result.to_json(), parse_constant=pytest.fail)


def test_thresholds_against_trying_every_one():
    goals = {"cost": "fp=1,fn=5", "min_precision": 0.9, "min_recall": 0.95}
    result = steelyard.score(ROWS, "y", score="good", **goals)
    scores = ROWS["good"].to_numpy()
    cells = {t: sk.confusion_matrix(TRUTH, scores >= t).ravel() for t in np.unique(scores)}
    tried = [(tp / (tp + fp), tp / (tp + fn), fp + 5 * fn) for _, fp, fn, tp in cells.values()]
    cheapest, precise, thorough = result.best_thresholds
    assert cheapest.cost == pytest.approx(min(cost for *_, cost in tried) / 400)
    assert precise.outcome.recall == pytest.approx(max(r for p, r, _ in tried if p >= 0.9))
    assert thorough.outcome.precision == pytest.approx(max(p for p, r, _ in tried if r >= 0.95))
    assert result.to_text().count("Optimistic") == 3
    for row in result.thresholds:
        assert row.f1 == pytest.approx(sk.f1_score(TRUTH, scores >= row.threshold))


def test_gains_and_lift():
    result = score({"y": [1, 0, 1] + [0] * 7, "s": range(10, 0, -1)}, score="s")
    found = {round(each.top, 2): (each.gain, each.lift) for each in result.gains}
    assert (found[0.1], found[0.3], found[1]) == (
        pytest.approx((0.5, 5)),
        pytest.approx((1, 10 / 3)),
        (1, 1),
    )


def test_compare_corrects_for_three_pairs():
    result = steelyard.compare(ROWS, "y", score=["good", "twin", "weak"])
    assert [each.better for each in result.comparisons] == [None, "good", "twin"]
    assert result.best is None
    smallest = min(result.comparisons, key=lambda each: each.p)
    assert smallest.p_adjusted == pytest.approx(3 * smallest.p)
    undecided = result.comparisons[0]
    assert undecided.low < 0 < undecided.high
    assert f"about {undecided.rows_needed:,} rows" in undecided.sentence.en


def test_the_rows_needed_would_tell():
    [found] = steelyard.compare(ROWS, "y", score=["good", "twin"]).comparisons
    more = pl.concat([ROWS] * round(found.rows_needed / 400))
    [again] = steelyard.compare(more, "y", score=["good", "twin"]).comparisons
    assert again.p == pytest.approx(
        0.005, abs=0.004
    )  # 2.8 standard errors: 80% power at the 5% level


def test_accuracy_gets_mcnemars_exact_test():
    table = ROWS.select("y", a=(pl.col("good") > 1).cast(int), b=(pl.col("twin") > 0.3).cast(int))
    result = steelyard.compare(table, "y", pred=["a", "b"], metric=["accuracy", "macro_f1"])
    right = sk.confusion_matrix(table["a"] == table["y"], table["b"] == table["y"])
    accuracy, f1 = result.comparisons
    assert (accuracy.method, accuracy.p) == (
        "mcnemar",
        pytest.approx(mcnemar(right, exact=True).pvalue),
    )
    expected = [sk.f1_score(TRUTH, table[name], average="macro") for name in "ab"]
    assert (f1.method, f1.difference) == (
        "paired-bootstrap",
        pytest.approx(expected[0] - expected[1]),
    )


def test_lower_error_wins_and_equal_models_tie():
    table = ROWS.select(y="good", near=pl.col("good") + pl.col("weak") / 9, far="twin", same="twin")
    assert steelyard.compare(table, "y", pred=["far", "near"]).best == "near"
    [tie] = steelyard.compare(table, "y", pred=["far", "same"]).comparisons
    assert (tie.p, tie.rows_needed) == (1, None)


def test_the_lead_over_guessing_is_paired_as_scipy_pairs_it():
    from scipy.stats import bootstrap

    rng = np.random.default_rng(0)
    known = rng.normal(size=150)
    truth = 0.8 * known + rng.standard_t(3, 150)
    table = pl.DataFrame({"y": truth, "p": 0.8 * known})
    result = steelyard.score(table, truth="y", pred="p", metric="rmse")

    def lead(ours, guessed, axis):
        return np.sqrt((guessed**2).mean(axis)) - np.sqrt((ours**2).mean(axis))

    misses = truth - 0.8 * known, truth - truth.mean()
    ends = bootstrap(misses, lead, paired=True, method="percentile", rng=0).confidence_interval
    assert (result.guessing.lead.low, result.guessing.lead.high) == pytest.approx(ends, abs=0.03)
    assert result.guessing.beaten
    assert result.metrics["rmse"].high > result.guessing.value
