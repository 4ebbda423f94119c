"""Each plain predictor gives the scores of the library that trained it."""

from dataclasses import replace as changed

import numpy as np
import pytest
from msgspec.structs import replace
from scipy import sparse
from sklearn import naive_bayes
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC, SVR, LinearSVC

from steelyard.core.tasks import ABSENT, Multiclass, Regression, task_of
from steelyard.learners import baseline, linear, ratings
from steelyard.learners.catalog import LEARNERS
from steelyard.learners.kernel import svm as kernels
from steelyard.learners.training_set import TrainingSet
from steelyard.learners.trees import boosting, forests
from steelyard.learners.trees.booster_trees import CategoryCodes
from steelyard.learners.views import View

RNG = np.random.default_rng(0)
MATRIX = sparse.random_array((400, 30), density=0.12, rng=RNG).tocsr()
SIGNAL = MATRIX @ RNG.normal(0, 2, size=30) + RNG.normal(0, 0.5, size=400)
UNSEEN = MATRIX[300:]
BOOSTER = {"leaves": 7, "learning_rate": 0.1, "feature_share": 0.6, "row_share": 1.0}
BOOSTER |= {"leaf_rows": 0, "bins": 255, "extra_trees": False}
TREES = BOOSTER | {"pairs": 0, "categories": "one-of-k"}

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def task_with(classes):
    return task_of(tuple("abcd"[:classes]), 1 if classes == 2 else None)


def training(classes, labels=None):
    targets = SIGNAL[:300]
    if classes:
        labels = np.arange(classes) if labels is None else np.array(labels)
        targets = labels[
            np.digitize(targets, np.quantile(targets, np.arange(1, len(labels)) / len(labels)))
        ]
    return TrainingSet(MATRIX[:300], targets, task_with(classes), np.arange(30) >= 10, seed=0)


def assert_same(ours, theirs, tolerance=1e-9):
    np.testing.assert_allclose(ours, theirs.reshape(ours.shape), atol=tolerance, rtol=0)


def probabilities(predictor, classes):
    return task_with(classes).link(predictor.apply(UNSEEN))


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(
    ("learner", "settings", "estimator"),
    [
        ("logistic", {}, LogisticRegression(C=0.5)),
        ("linear_svm", {"solver": "liblinear"}, LinearSVC(C=0.5, dual=False, tol=1e-3)),
        ("linear_svm", {"solver": "libsvm"}, OneVsRestClassifier(SVC(kernel="linear", C=0.5))),
    ],
)
def test_linear_classifiers(classes, learner, settings, estimator):
    rows = training(classes)
    expected = estimator.fit(rows.matrix, rows.targets).decision_function(UNSEEN)
    assert_same(LEARNERS[learner].fit(rows, [{"C": 0.5, **settings}])[0].apply(UNSEEN), expected)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("tolerance", "within"), [(1e-5, 1e-4), (linear._TOLERANCE, 0.08)])
def test_our_descent_reaches_liblinears_optimum(classes, weighted, tolerance, within, monkeypatch):
    monkeypatch.setattr(linear, "_TOLERANCE", tolerance)
    rows, dense = training(classes), MATRIX.toarray()
    strengths = [0.1, 1.0]
    path = (
        linear.fit_nb_svm(rows, C=strengths)
        if weighted
        else linear.fit_linear_svm(rows, C=strengths, solver="path")
    )
    for C, predictor in zip(strengths, path, strict=True):
        for output, own in enumerate(rows.one_vs_rest.T):
            inside, outside = (
                1 + (dense[:300][each, 10:] != 0).sum(axis=0) for each in (own, ~own)
            )
            ratios = np.log(inside / inside.sum() / (outside / outside.sum()))
            scaled = dense * np.r_[np.ones(10), ratios] if weighted else dense
            svm = LinearSVC(C=C, dual=False, tol=1e-9).fit(scaled[:300], own)
            assert_same(
                predictor.apply(UNSEEN)[:, output], svm.decision_function(scaled[300:]), within
            )


def test_ridge():
    rows = training(0)
    expected = Ridge(alpha=2).fit(rows.matrix.toarray(), rows.targets).predict(UNSEEN)
    assert_same(linear.fit_ridge(rows, alpha=[2])[0].apply(UNSEEN), expected, 1e-3)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("form", ["multinomial", "complement"])
def test_naive_bayes(classes, form):
    rows, oracle = training(classes), getattr(naive_bayes, f"{form.title()}NB")(alpha=0.5)
    [ours] = linear.fit_naive_bayes(rows, alpha=[0.5], form=form)
    assert_same(
        probabilities(ours, classes), oracle.fit(rows.matrix, rows.targets).predict_proba(UNSEEN)
    )


@pytest.mark.parametrize("classes", [0, 2, 4])
@pytest.mark.parametrize("precomputed", [0, 10**6])
def test_rbf_svm(classes, precomputed, monkeypatch):
    monkeypatch.setattr(kernels, "_MOST_ROWS_PRECOMPUTED", precomputed)
    rows = training(classes)
    [ours] = kernels.fit_rbf_svm(rows, C=[2], gamma=0.5)
    gamma = 0.5 / rows.matrix.toarray().var(axis=0).sum()
    if classes:
        svm = OneVsRestClassifier(SVC(C=2, gamma=gamma)).fit(rows.matrix, rows.targets)
        expected = svm.decision_function(UNSEEN)
    else:
        targets, mean, unit = rows.standardized
        expected = mean + unit * SVR(C=2, gamma=gamma).fit(rows.matrix, targets).predict(UNSEEN)
    assert_same(ours.apply(UNSEEN), expected, 5e-3)


@pytest.mark.parametrize("classes", [0, 2, 4])
@pytest.mark.parametrize("most_terms", [5, 1000])
def test_lightgbm(classes, most_terms):
    rows, learner = training(classes), changed(boosting.LIGHTGBM, view=View(most_terms=most_terms))
    shown, columns = learner.view.of(rows)
    assert shown.width == 10 + min(most_terms, 20)
    booster, _ = boosting.train_booster(
        shown, [40], CategoryCodes.of(shown, native=False), **BOOSTER
    )
    fitted = learner.fit(rows, [{"rounds": rounds, **TREES} for rounds in (10, 40)])
    for rounds, ours in zip([10, 40], fitted, strict=True):
        expected = booster.predict(
            UNSEEN.toarray()[:, columns], raw_score=True, num_iteration=rounds
        )
        assert_same(ours.apply(UNSEEN), expected)


@pytest.mark.parametrize("classes", [0, 2, 4])
@pytest.mark.parametrize("stored", [np.array, sparse.csr_array])
def test_splits_by_sets_of_labels_are_lightgbms(classes, stored):
    labels, x = RNG.integers(-1, 70, size=2000), RNG.normal(size=(2000, 1))
    value = RNG.normal(size=71)[labels] + x[:, 0]
    targets = np.digitize(value, [-1, 0, 1][: classes - 1]) if classes else value
    matrix = np.c_[labels[:, None] == np.arange(70), x]  # a label of -1 was never met
    rows = TrainingSet(
        stored(matrix), targets, task_with(classes), np.zeros(71, bool), 0, {"c": np.arange(70)}
    )
    booster, _ = boosting.train_booster(rows, [20], CategoryCodes.of(rows, native=True), **BOOSTER)
    assert "cat_threshold=" in booster.model_to_string()
    fitted = boosting.fit_lightgbm(rows, rounds=[7, 20], **TREES | {"categories": "native"})
    for rounds, ours in zip([7, 20], fitted, strict=True):
        expected = booster.predict(np.c_[x, labels], raw_score=True, num_iteration=rounds)
        assert_same(ours.apply(sparse.csr_array(matrix)), expected, 1e-6)


def test_arithmetic_lets_trees_learn_a_ratio_of_scaled_numbers():
    raw = RNG.lognormal(size=(1000, 12))
    scaled, ratio = (raw - raw.mean(axis=0)) / raw.std(axis=0), raw[:, 3] / raw[:, 8]
    zeros, above = -raw.mean(axis=0) / raw.std(axis=0), (ratio > 1.3).astype(int)
    rows = TrainingSet(scaled[:300], above[:300], task_with(2), np.zeros(12, bool), 0, zeros=zeros)
    fitted = (boosting.fit_lightgbm(rows, rounds=[50], **TREES | {"pairs": n})[0] for n in (0, 3))
    plain, ours = (((each.apply(scaled[300:])[:, 0] > 0) != above[300:]).mean() for each in fitted)
    assert ours < 0.01 < 0.03 < plain


def test_a_forest_keeps_within_its_megabytes():
    x = RNG.normal(size=(3000, 3))
    rows = TrainingSet(x, RNG.normal(size=3000), Regression(), np.zeros(3, bool), 0)
    trees = forests.fit_forest(
        rows, form="extra", trees=30, feature_share=1.0, leaf_rows=1, megabytes=1
    )
    assert 0.9 * 2**20 < 4 * trees.features.nbytes + trees.leaves.nbytes <= 2**20


@pytest.mark.parametrize(
    "name", [name for name in LEARNERS if name not in ("factors", "fine_tuned", "history")]
)
def test_a_row_scores_the_same_alone_and_in_any_batch(name):
    learner = LEARNERS[name]
    rows = training(0 if learner.task is Regression else 4)
    [fitted] = learner.fit(rows, [{key: each.default for key, each in learner.settings.items()}])
    together = fitted.apply(UNSEEN)
    for part in (slice(0, 1), slice(41, 42), slice(7, 40)):
        np.testing.assert_array_equal(fitted.apply(UNSEEN[part]), together[part])


def test_boosting_stops_once_it_overfits():
    rows = changed(training(0), watched=(UNSEEN, RNG.normal(size=100)))
    assert len(boosting.fit_lightgbm(rows, rounds=[100, 200, 400, 800], **TREES)) == 2


def test_lightgbm_with_nothing_to_split_on():
    rows = TrainingSet(
        sparse.csr_array((50, 2)), np.arange(50.0), Regression(), np.zeros(2, bool), seed=0
    )
    [stump] = boosting.fit_lightgbm(rows, rounds=[5], **TREES)
    assert stump.apply(rows.matrix) == pytest.approx(24.5)


@pytest.mark.parametrize("classes", [0, 2, 4])
@pytest.mark.parametrize("form", ["extra", "random"])
def test_forests(classes, form):
    rows = training(classes)
    forest = forests.train_forest(
        rows, form=form, trees=20, feature_share=0.4, leaf_rows=2, megabytes=9
    )
    ours = forests.plain_forest(forest, rows)
    if classes:
        expected = (forest.predict_proba(UNSEEN) + ours.floor) / (1 + classes * ours.floor)
        assert_same(probabilities(ours, classes), expected)
    else:
        assert_same(ours.apply(UNSEEN), forest.predict(UNSEEN))


def test_factors_find_tastes_and_fall_back_on_biases():
    users, items = RNG.integers(40, size=(2, 3000))
    taste, style = RNG.normal(size=(2, 40, 2))
    marks = 3 + users / 40 + (taste[users] * style[items]).sum(axis=1)
    matrix = sparse.csr_array(np.c_[np.eye(40)[users], np.eye(40)[items]])
    places = {"u": np.arange(40), "i": np.arange(40, 80)}
    rows = TrainingSet(matrix, marks, Regression(), np.zeros(80, bool), 0, places)
    ours = ratings.fit_factors(rows, user="u", item="i", factors=4, sweeps=60, habits=3, alpha=10)
    assert np.std(ours.apply(matrix)[:, 0] - marks) < 0.1 * marks.std()
    newcomers = sparse.csr_array(np.r_[np.eye(80)[[3, 50]], np.zeros((1, 80))])
    assert_same(ours.apply(newcomers), marks.mean() + np.r_[ours.biases.weights[[3, 50], 0], 0])
    assert np.corrcoef(ours.biases.weights[:40, 0], np.arange(40))[0, 1] > 0.9


def test_guessing():
    rows = training(4)
    expected = DummyClassifier().fit(rows.matrix, rows.targets).predict_proba(UNSEEN)
    assert_same(probabilities(baseline.fit_guess(rows, answer="shares"), 4), expected)


@pytest.mark.parametrize("labels", [[0, 3], [0, 1, 3]])
@pytest.mark.parametrize(
    "name",
    [
        name
        for name in LEARNERS
        if issubclass(Multiclass, LEARNERS[name].task)
        and name not in ("guess", "fine_tuned", "history")
    ],
)
def test_a_class_that_training_lacks_is_never_predicted(name, labels):
    rows, learner = training(4, labels), LEARNERS[name]
    settings = {key: each.default for key, each in learner.settings.items()}
    scores = learner.fit(rows, [settings])[0].apply(rows.matrix)
    assert (scores[:, 2] < ABSENT / 2).all()
    assert (scores.argmax(axis=1) == rows.targets).mean() > 0.55


@pytest.mark.parametrize("field", ["features", "roots", "outputs", "at_or_below", "above"])
def test_trees_that_point_outside_themselves_are_refused(field):
    [trees] = boosting.fit_lightgbm(training(2), rounds=[3], **TREES)
    for bad in (10**6, -(10**6)):
        with pytest.raises(ValueError, match="outside"):
            replace(trees, **{field: np.full_like(getattr(trees, field), bad)})
    with pytest.raises(ValueError, match="loop"):
        replace(trees, above=np.zeros_like(trees.above))
