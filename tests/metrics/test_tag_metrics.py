import numpy as np
import polars as pl
import pytest
from nltk.metrics.agreement import AnnotationTask
from sklearn import metrics as oracle

import steelyard
from steelyard import metrics

TAGS = np.array(list("abcde"))


def drawn(seed, rows=200):
    rng = np.random.default_rng(seed)
    proba = rng.beta(0.5, [1, 2, 3, 4, 5], (rows, 5))
    return rng.random(proba.shape) < proba, proba > 0.4, proba, rng.uniform(0.1, 3, rows)


def joined(marks, separator="|"):
    return [separator.join(TAGS[row]) for row in marks]


def expected(truth, answers, proba, weights):
    own = {"sample_weight": weights}
    found = {
        f"{average}_{name}": getattr(oracle, f"{name}_score")(
            truth, answers, average=average, **own
        )
        for average in ("micro", "macro", "weighted")
        for name in ("f1", "precision", "recall")
    }
    cells = truth.ravel(), proba.ravel()
    by_cell = {"sample_weight": None if weights is None else weights.repeat(5)}
    return found | {
        "exact_match": oracle.accuracy_score(truth, answers, **own),
        "hamming_loss": oracle.hamming_loss(truth, answers, **own),
        "roc_auc": oracle.roc_auc_score(truth, proba, **own),
        "average_precision": oracle.average_precision_score(truth, proba, **own),
        "log_loss": oracle.log_loss(*cells, **by_cell),
        "brier": oracle.brier_score_loss(*cells, **by_cell),
    }


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_score_and_the_functions_match_scikit_learn(seed, weighted):
    truth, answers, proba, weights = drawn(seed)
    table = pl.DataFrame({"y": joined(truth), "prediction": joined(answers), "w": weights})
    table = table.hstack(pl.DataFrame(proba, schema=[f"proba_{each}" for each in TAGS]))
    result = steelyard.score(table, "y", weight="w" if weighted else None)
    weights = weights if weighted else None
    assert (result.task, result.metric, result.scored_rows) == ("multilabel", "micro_f1", 200)
    for name, value in expected(truth, answers, proba, weights).items():
        own = result.metrics[name]
        assert own.low < own.value == pytest.approx(value)
        assert own.value < own.high
        given = proba if name in ("roc_auc", "average_precision", "log_loss", "brier") else answers
        assert getattr(metrics, name)(truth, given, weights=weights) == pytest.approx(value)
    by_tag = oracle.precision_recall_fscore_support(truth, answers, sample_weight=weights)[:3]
    ours = [[c.precision.value, c.recall.value, c.f1.value] for c in result.detail.per_class]
    assert np.allclose(ours, np.transpose(by_tag))


def test_sets_in_any_order_and_tags_that_are_never_true():
    table = pl.DataFrame(
        {"y": ["a;b", "b;c", "c;a", "a"] * 5, "p": ["b;a", "c", "a; c;z", "c"] * 5}
    )
    result = steelyard.score(table, "y", pred="p")
    assert result.metrics["micro_f1"].value == pytest.approx(2 * 5 / (7 + 7))
    assert result.metrics["exact_match"].value == 0.25
    assert [(c.truth, c.prediction, c.rows) for c in result.detail.confusion] == [("a", "c", 5)]
    assert metrics.micro_f1([{"a", "b"}, {"c"}], [["b", "a"], []]) == pytest.approx(0.8)
    assert "Tag by tag" in result.to_html()


def test_the_intervals_hold_the_score_of_many_rows():
    truth, answers, *_ = drawn(0, 60_000)
    for name in ("micro_f1", "macro_f1", "exact_match", "hamming_loss"):
        whole = getattr(metrics, name)(truth, answers)
        parts = (metrics.estimate(name, truth[at::400], answers[at::400]) for at in range(100))
        assert 88 <= sum(each.low <= whole <= each.high for each in parts) <= 100


def test_compare_pairs_the_rows():
    truth, answers, proba, _ = drawn(0)
    table = pl.DataFrame({"y": joined(truth), "good": joined(answers), "poor": joined(proba > 0.9)})
    result = steelyard.compare(table, "y", pred=["good", "poor"])
    gap = np.subtract(
        *(oracle.f1_score(truth, each, average="micro") for each in (answers, proba > 0.9))
    )
    assert (result.best, result.comparisons[0].difference) == ("good", pytest.approx(gap))


def masi(a, b):
    if a == b:
        return 0
    return 1 - len(a & b) / len(a | b) * (2 / 3 if a <= b or b <= a else 1 / 3)


@pytest.mark.parametrize("raters", [2, 3])
def test_agreement_is_alpha_with_masi_and_each_tags_kappa(raters):
    rng, (truth, *_) = np.random.default_rng(1), drawn(0, 120)
    marks = [truth ^ (rng.random(truth.shape) < 0.1) for _ in range(raters)]
    cells = {
        f"r{at}": ["，".join(rng.permutation(TAGS[row])) or "无" for row in own]
        for at, own in enumerate(marks)
    }
    result = steelyard.agree(pl.DataFrame(cells))
    data = [
        (r, i, frozenset(TAGS[row])) for r, own in enumerate(marks) for i, row in enumerate(own)
    ]
    assert result.metrics["krippendorff_alpha"].value == pytest.approx(
        AnnotationTask(data, masi).alpha()
    )
    for at, each in enumerate(result.categories):
        own = np.column_stack([m[:, at] for m in marks]) * 1
        kappa = oracle.cohen_kappa_score(*own.T) if raters == 2 else metrics.fleiss_kappa(own)
        assert (each.label, each.kappa) == (TAGS[at], pytest.approx(kappa))
    if raters == 3:
        majority = [each or "(none)" for each in joined(np.sum(marks, axis=0) > 1, "，")]
        assert result.consensus["majority"]["label"].to_list() == majority
    assert "Tag by tag" in result.to_html()


def test_macro_f1s_interval_allows_for_classes_of_a_row_or_two():
    rng = np.random.default_rng(0)
    truth = rng.integers(77, size=40_000)
    answers = np.where(rng.random(len(truth)) < 0.8, truth, rng.integers(77, size=len(truth)))
    whole = oracle.f1_score(truth, answers, average="macro")
    parts = (metrics.estimate("macro_f1", truth[at::600], answers[at::600]) for at in range(50))
    assert sum(each.low <= whole <= each.high for each in parts) >= 45


@pytest.mark.parametrize("around", ["{}\n", "```csv\n{}```\n", "{}(32 rows)\n"])
def test_a_row_of_empty_cells_has_no_tag(csv_file, around):
    file = csv_file(around.format("t,p\n" + "a;b,a;b\nb;a,a\n,\n" * 10 + ",a\n,\n"))
    result = steelyard.score(file, "t", pred="p")
    assert (result.scored_rows, result.metrics["exact_match"].value) == (32, 21 / 32)
    assert steelyard.agree(file, blank="no-tag").items == 32


def test_matrices_sets_and_frames_are_matched_or_refused():
    truth, _, proba, _ = drawn(0)
    frame = pl.DataFrame(truth * 1, schema=TAGS.tolist())
    numbered, named = ([set(tags[row].tolist()) for row in truth] for tags in (np.arange(5), TAGS))
    for pair in ((truth, numbered), (named, truth), (frame, named), (frame, frame[:, ::-1])):
        assert metrics.micro_f1(*pair) == 1
    with pytest.raises(steelyard.InputError, match="same rows and tags"):
        metrics.micro_f1(truth, proba)
