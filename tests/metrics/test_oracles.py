"""Every metric against an independent implementation, with ties, weights and string labels."""

import krippendorff
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as sk
from statsmodels.stats import inter_rater
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from steelyard import metrics
from steelyard.metrics import functions, intervals, paired

NAMES = np.array(["丙", "乙", "甲", "戊"])
cases = given(
    st.integers(0, 2**32 - 1).map(np.random.default_rng), st.integers(12, 80), st.booleans()
)


def same(ours, theirs):
    assert ours == pytest.approx(theirs, abs=1e-9)


def labels(rng, rows, classes):
    return rng.permutation(np.r_[np.arange(classes), rng.integers(classes, size=rows - classes)])


def weights_of(rng, rows, weighted):
    return rng.uniform(0.1, 3, rows) if weighted else None


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("classes", [2, 4])
@cases
def test_labels(classes, rng, rows, weighted):
    truth, guess = NAMES[labels(rng, rows, classes)], NAMES[rng.integers(classes, size=rows)]
    w = weights_of(rng, rows, weighted)
    for name, oracle in {
        "accuracy": sk.accuracy_score,
        "balanced_accuracy": sk.balanced_accuracy_score,
        "mcc": sk.matthews_corrcoef,
        "cohen_kappa": sk.cohen_kappa_score,
    }.items():
        same(getattr(metrics, name)(truth, guess, weights=w), oracle(truth, guess, sample_weight=w))
    for average in ("micro", "macro", "weighted"):
        options = {"average": average, "sample_weight": w}
        expected = sk.precision_recall_fscore_support(truth, guess, **options)
        for name, value in zip(("precision", "recall", "f1"), expected, strict=False):
            same(getattr(metrics, f"{average}_{name}")(truth, guess, weights=w), value)
        ours = metrics.f_beta(truth, guess, 0.5, average=average, weights=w)
        same(ours, sk.fbeta_score(truth, guess, beta=0.5, **options))
    same(
        metrics.confusion_matrix(truth, guess, weights=w),
        sk.confusion_matrix(truth, guess, sample_weight=w),
    )
    for kind in ("linear", "quadratic"):
        order = list(NAMES[:classes][::-1])
        expected = sk.cohen_kappa_score(truth, guess, labels=order, weights=kind, sample_weight=w)
        same(getattr(metrics, f"{kind}_kappa")(truth, guess, labels=order, weights=w), expected)
    if classes == 2:
        expected = sk.fbeta_score(truth, guess, beta=2, pos_label="丙", sample_weight=w)
        same(metrics.f_beta(truth, guess, 2, positive="丙", weights=w), expected)


@cases
def test_two_classes_scores(rng, rows, weighted):
    own, w = labels(rng, rows, 2) == 0, weights_of(rng, rows, weighted)
    truth, proba = np.where(own, "丙", "乙"), rng.integers(1, 10, rows) / 10
    ours = {"positive": "丙", "weights": w}
    for name, oracle in {
        "roc_auc": sk.roc_auc_score,
        "average_precision": sk.average_precision_score,
        "log_loss": sk.log_loss,
        "brier": sk.brier_score_loss,
    }.items():
        same(getattr(metrics, name)(truth, proba, **ours), oracle(own, proba, sample_weight=w))
    alarms, hits, _ = sk.roc_curve(own, proba, sample_weight=w, drop_intermediate=False)
    same(metrics.ks(truth, proba, **ours), np.abs(hits - alarms).max())
    curves = metrics.curves(truth, proba, **ours)
    same(np.c_[curves.recall, curves.false_alarm_rate], np.c_[hits, alarms][1:])
    same(curves.precision[::-1], sk.precision_recall_curve(own, proba, sample_weight=w)[0][:-1])


@cases
def test_several_classes_scores(rng, rows, weighted):
    truth, w = labels(rng, rows, 4), weights_of(rng, rows, weighted)
    proba = rng.multinomial(8, [0.25] * 4, rows) / 8
    expected = sk.roc_auc_score(truth, proba, multi_class="ovr", sample_weight=w)
    same(metrics.roc_auc(truth, proba, weights=w), expected)
    same(metrics.hand_till_auc(truth, proba), sk.roc_auc_score(truth, proba, multi_class="ovo"))
    same(metrics.log_loss(truth, proba, weights=w), sk.log_loss(truth, proba, sample_weight=w))
    same(metrics.brier(truth, proba, weights=w), sk.brier_score_loss(truth, proba, sample_weight=w))


@cases
def test_numbers(rng, rows, weighted):
    truth, w = 1.0 + labels(rng, rows, 6), weights_of(rng, rows, weighted)
    guess = truth + labels(rng, rows, 3) / 2
    for name, oracle in {
        "mae": sk.mean_absolute_error,
        "mse": sk.mean_squared_error,
        "rmse": sk.root_mean_squared_error,
        "r2": sk.r2_score,
        "mape": sk.mean_absolute_percentage_error,
    }.items():
        same(getattr(metrics, name)(truth, guess, weights=w), oracle(truth, guess, sample_weight=w))
    times = rng.integers(1, 4, rows)
    repeated = np.repeat(truth, times), np.repeat(guess, times)
    same(metrics.pearson(truth + 1e6, guess, weights=times), stats.pearsonr(*repeated)[0])
    same(metrics.spearman(truth, guess, weights=times), stats.spearmanr(*repeated)[0])


@cases
def test_raters(rng, rows, blanks):
    table = np.column_stack([labels(rng, rows, 4) for _ in range(3)]).astype(float) ** 2
    same(
        metrics.fleiss_kappa(table),
        inter_rater.fleiss_kappa(inter_rater.aggregate_raters(table)[0]),
    )
    table[blanks & (rng.random(table.shape) < 0.3)] = np.nan
    assume((np.isfinite(table).sum(axis=1) > 1).sum() > 3)
    for level in ("nominal", "ordinal", "interval"):
        expected = krippendorff.alpha(table.T, level_of_measurement=level)
        same(metrics.krippendorff_alpha(table, level=level), expected)


@cases
def test_the_compiled_kernels(rng, rows, ties):
    truth, scores = labels(rng, rows, 2), rng.normal(size=rows).round(0 if ties else 9)
    actual, guess = rng.integers(3, 9, rows), rng.integers(-ties, 9, rows)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(functions, "_COMPILED_FROM_ROWS", 0)
        found, matrix = (
            metrics.ranking_metrics(truth, scores),
            metrics.confusion_matrix(actual, guess),
        )
    same(found.roc_auc, sk.roc_auc_score(truth, scores))
    same(found.average_precision, sk.average_precision_score(truth, scores))
    same(found.ks, stats.ks_2samp(scores[truth == 1], scores[truth == 0], method="asymp").statistic)
    same(matrix, sk.confusion_matrix(actual, guess))


@given(st.integers(0, 50), st.integers(1, 50))
def test_wilson(hits, misses):
    expected = proportion_confint(hits, hits + misses, method="wilson")
    same(intervals.wilson(hits / (hits + misses), hits + misses)[:2], expected)


@pytest.mark.slow
@settings(max_examples=8)  # the oracle collects all garbage on each call
@given(st.lists(st.floats(0, 1), min_size=1, max_size=8))
def test_holm(p):
    with np.errstate(divide="ignore"):
        same(paired.holm(p), multipletests(p, method="holm")[1])
