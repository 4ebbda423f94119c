import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import steelyard
from steelyard import InputError

RNG = np.random.default_rng(0)
PASSED = RNG.random(300) < 0.75
NEW, OLD = (1 / (1 + np.exp(gap / 2 - gap * PASSED - RNG.normal(size=300))) for gap in (2.5, 1))


def table(classes=("pass", "fail"), **columns):
    return {"y": np.where(PASSED, *classes).tolist(), **columns}


@pytest.mark.parametrize(
    ("classes", "name"),
    [
        (("pass", "fail"), "{}_proba_pass"),
        (("pass", "fail"), "p_pass_{}"),
        (("pass", "fail"), "{} P(pass)"),
        (("pass", "fail"), "{}_pass_probability"),
        (("pass", "fail"), "{}ProbPass"),
        (("not spam", "spam"), "{} prob not spam"),
        (("合格", "不合格"), "{}_合格概率"),
        (("不合格", "合格"), "{}_不合格的概率"),
        (("0", "1"), "{}_1_proba_0"),
    ],
)
@pytest.mark.parametrize("asks_for_other", [False, True])
def test_the_class_comes_from_the_columns_names(classes, name, asks_for_other):
    new, old = name.format("new"), name.format("old")
    rows, positive = table(classes, **{new: NEW, old: OLD}), classes[1] if asks_for_other else None
    compared = steelyard.compare(rows, "y", proba=[old, new], positive=positive)
    assert (compared.best, compared.positive) == (new, positive or classes[0])
    scored = steelyard.score(rows, "y", proba=new, positive=positive)
    assert scored.metrics["roc_auc"].value == pytest.approx(roc_auc_score(PASSED, NEW))


def test_two_models_may_each_give_another_class():
    rows = table(a_proba_fail=1 - NEW, b_proba_pass=OLD)
    assert steelyard.compare(rows, "y", proba=[*rows][1:]).best == "a_proba_fail"


@pytest.mark.parametrize("name", ["proba_{}", "model_{}_proba", "run_{}"])
def test_digits_that_number_the_models_name_no_class(name):
    rows = table(("1", "0"), **{name.format(0): NEW, name.format(1): OLD})
    assert steelyard.compare(rows, "y", proba=[*rows][1:]).best == name.format(0)


@pytest.mark.parametrize("name", ["score_0", "score_0-1", "xgb_prob_0.5"])
def test_a_stray_zero_turns_no_model_round(name):
    rows = table(("1", "0"), **{name: NEW, "score_v2": OLD})
    assert steelyard.compare(rows, "y", proba=[*rows][1:]).best == name


@pytest.mark.parametrize("convert", [np.log, lambda price: price / 1000, lambda price: price * 100])
def test_amounts_in_another_unit_are_refused(convert):
    price = np.exp(10 + NEW)
    rows = {"y": price * (1 + OLD / 10), "other": convert(price), "biased": price * 2}
    with pytest.raises(InputError, match="'other' follows the truth, but on another scale"):
        steelyard.compare(rows, "y", pred=["other", "biased"])
    assert steelyard.score(rows, "y", pred="biased").metrics["r2"].value < 0


def test_labels_in_another_coding_get_a_warning_and_no_winner():
    stars = 1 + np.arange(300) % 5
    rows = {"y": stars, "from_zero": stars - 1, "poor": np.random.default_rng(1).permutation(stars)}
    for name in ("from_zero", "poor"):
        codes = [finding.code for finding in steelyard.score(rows, "y", pred=name).findings]
        assert ("other-coding" in codes) == (name == "from_zero")
    with pytest.raises(InputError, match="right 100% of the time, not 0%"):
        steelyard.compare(rows, "y", pred=["from_zero", "poor"])


def test_a_negated_class_is_not_that_class():
    rows = table(("ham", "spam"), not_spam_score=NEW)
    with pytest.raises(InputError, match="Does higher mean 'ham'"):
        steelyard.score(rows, "y", score="not_spam_score")


@pytest.mark.parametrize("kind", ["score", "proba"])
def test_scores_that_rank_backwards_raise_a_question(kind):
    rows = table(new=NEW, old=OLD, mirrored=1 - OLD)
    for ask in (
        lambda: steelyard.score(rows, "y", **{kind: "new"}),
        lambda: steelyard.compare(rows, "y", **{kind: ["new", "old"]}),
        lambda: steelyard.compare(rows, "y", **{kind: ["new", "old"]}, positive="fail"),
        lambda: steelyard.compare(rows, "y", **{kind: ["new", "mirrored"]}),
    ):
        with pytest.raises(InputError, match="Does higher mean 'pass'"):
            ask()
    assert steelyard.compare(rows, "y", **{kind: ["new", "old"]}, positive="pass").best == "new"
    told = steelyard.score(rows, "y", **{kind: "new"}, positive="fail")
    assert "scores-reversed" in [finding.code for finding in told.findings]


def test_distances_to_several_classes_are_refused():
    truth = np.arange(90) % 3
    rows = {"y": truth, **{f"d_{at}": RNG.random(90) + (truth != at) for at in range(3)}}
    with pytest.raises(InputError, match="Put a minus before distances"):
        steelyard.score(rows, "y", score=["d_0", "d_1", "d_2"])


def test_useless_models_are_scored_and_not_questioned():
    for seed in range(1, 21):
        rows = table(a=np.random.default_rng(seed).random(300))
        assert steelyard.score(rows, "y", proba="a").metrics["roc_auc"].method == "delong-logit"
