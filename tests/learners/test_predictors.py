"""Each plain predictor gives the scores of the library that trained it."""

import numpy as np
import pytest
from msgspec.structs import replace
from scipy import sparse
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.svm import LinearSVC

from steelyard.learners import boosting, guessing, linear
from steelyard.learners.predictors import ABSENT
from steelyard.learners.training import TrainingSet
from steelyard.model.decision import Decision

RNG = np.random.default_rng(0)
MATRIX = sparse.random_array((400, 30), density=0.2, rng=RNG, data_sampler=RNG.normal).tocsr()
SIGNAL = MATRIX @ RNG.normal(size=30) + RNG.normal(size=400)
UNSEEN = MATRIX[300:]


def training(classes, labels=None):
    targets = SIGNAL[:300]
    if classes:
        labels = np.arange(classes) if labels is None else np.array(labels)
        targets = labels[np.digitize(targets, np.linspace(-2, 2, len(labels) + 1)[1:-1])]
    return TrainingSet(MATRIX[:300], targets, classes, np.arange(30) >= 10, seed=0)


def assert_same(ours, theirs, tolerance=1e-10):
    np.testing.assert_allclose(ours, theirs.reshape(ours.shape), atol=tolerance, rtol=0)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(
    ("fit", "estimator"),
    [
        (linear.fit_logistic, LogisticRegression(C=0.5)),
        (linear.fit_linear_svm, LinearSVC(C=0.5, dual=False, tol=1e-3)),
    ],
)
def test_linear_classifiers(classes, fit, estimator):
    rows = training(classes)
    expected = estimator.fit(rows.matrix, rows.targets).decision_function(UNSEEN)
    assert_same(fit(rows, C=0.5).apply(UNSEEN), expected)


def test_ridge():
    rows = training(0)
    expected = Ridge(alpha=2).fit(rows.matrix.toarray(), rows.targets).predict(UNSEEN)
    assert_same(linear.fit_ridge(rows, alpha=2).apply(UNSEEN), expected, 1e-4)


def test_nb_svm():
    rows = training(2)
    present = rows.matrix.toarray()[:, 10:] != 0
    negative, positive = (1 + present[rows.targets == label].sum(axis=0) for label in (0, 1))
    scale = np.r_[np.ones(10), np.log(positive / positive.sum() / (negative / negative.sum()))]
    svm = LinearSVC(dual=False, tol=1e-3).fit(rows.matrix.toarray() * scale, rows.targets)
    expected = svm.decision_function(UNSEEN.toarray() * scale)
    assert_same(linear.fit_nb_svm(rows, C=1).apply(UNSEEN), expected, 1e-5)


@pytest.mark.parametrize("classes", [0, 2, 4])
@pytest.mark.parametrize("most_terms", [5, 1000])
def test_lightgbm(classes, most_terms, monkeypatch):
    monkeypatch.setattr(boosting, "_MOST_TERMS", most_terms)
    rows = training(classes)
    rows = TrainingSet(abs(rows.matrix), rows.targets, classes, rows.is_text, seed=0)
    booster, columns = boosting.train_booster(rows, 40, 7, 0.1)
    predictors = boosting.fit_lightgbm(rows, rounds=[10, 40], leaves=7, learning_rate=0.1)
    for rounds, predictor in zip([10, 40], predictors, strict=True):
        dense = abs(UNSEEN).toarray()[:, columns]
        expected = booster.predict(dense, raw_score=True, num_iteration=rounds)
        assert_same(predictor.apply(abs(UNSEEN)), expected)


def test_lightgbm_with_nothing_to_split_on():
    rows = TrainingSet(sparse.csr_array((50, 2)), np.arange(50.0), 0, np.zeros(2, bool), seed=0)
    [stump] = boosting.fit_lightgbm(rows, rounds=[5], leaves=7, learning_rate=0.1)
    assert stump.apply(rows.matrix) == pytest.approx(24.5)


def test_guessing():
    rows = training(4)
    scores = guessing.fit_guess(rows, answer="shares").apply(UNSEEN)
    expected = DummyClassifier().fit(rows.matrix, rows.targets).predict_proba(UNSEEN)
    assert_same(Decision(tuple("abcd")).probabilities(scores), expected)


@pytest.mark.parametrize("labels", [[0, 3], [0, 1, 3]])
def test_a_class_that_training_lacks_is_never_predicted(labels):
    rows = training(4, labels)
    [trees] = boosting.fit_lightgbm(rows, rounds=[20], leaves=7, learning_rate=0.1)
    for predictor in (trees, linear.fit_logistic(rows, C=1)):
        scores = predictor.apply(rows.matrix)
        assert (scores[:, 2] == ABSENT).all()
        assert (scores.argmax(axis=1) == rows.targets).mean() > 0.7


@pytest.mark.parametrize("field", ["features", "roots", "outputs", "at_or_below", "above"])
def test_trees_that_point_outside_themselves_are_refused(field):
    [trees] = boosting.fit_lightgbm(training(2), rounds=[3], leaves=7, learning_rate=0.1)
    for bad in (10**6, -(10**6)):
        with pytest.raises(ValueError, match="outside"):
            replace(trees, **{field: np.full_like(getattr(trees, field), bad)})
    with pytest.raises(ValueError, match="loop"):
        replace(trees, above=np.zeros_like(trees.above))
