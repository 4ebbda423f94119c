"""Linear models: logistic and ridge regression, SVMs and naive Bayes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import ComplementNB, MultinomialNB
from sklearn.svm import SVC, LinearSVC

from steelyard.core.arrays import Floats
from steelyard.learners import coordinate_descent
from steelyard.learners.predictors import Linear
from steelyard.learners.training_set import TrainingSet

_TOLERANCE, _MOST_PASSES = 0.1, 200


def plain_linear(estimator: Any, rows: TrainingSet) -> Linear:
    return Linear(*rows.spread(np.atleast_2d(estimator.coef_).T, estimator.intercept_))


def fit_logistic(rows: TrainingSet, *, C: Sequence[float]) -> list[Linear]:
    """Each C starts from the solution for the last."""
    estimator, matrix = LogisticRegression(max_iter=300, warm_start=True), rows.in_faster_form
    return [plain_linear(estimator.set_params(C=c).fit(matrix, rows.targets), rows) for c in C]


def fit_ridge(rows: TrainingSet, *, alpha: float) -> Linear:
    estimator = Ridge(alpha=alpha, solver="lsqr", tol=1e-5)
    return plain_linear(estimator.fit(rows.in_faster_form, rows.targets), rows)


def fit_linear_svm(rows: TrainingSet, *, C: Sequence[float], solver: str) -> list[Linear]:
    """Each class against the rest."""
    if solver == "path":
        return _svm_path(rows, C, None)
    if solver == "liblinear":
        return [_by_liblinear(rows, c, None) for c in C]
    return [_libsvm(rows, c) for c in C]


def _libsvm(rows: TrainingSet, C: float) -> Linear:
    matrix = rows.in_faster_form
    svms = [SVC(kernel="linear", C=C).fit(matrix, own) for own in rows.against_the_rest.T]
    weights = np.column_stack([sparse.csr_array(svm.coef_).toarray()[0] for svm in svms])
    return Linear(*rows.spread(weights, np.array([svm.intercept_[0] for svm in svms])))


def fit_nb_svm(rows: TrainingSet, *, C: Sequence[float]) -> list[Linear]:
    """A linear SVM on terms scaled by their naive Bayes log ratio (Wang and Manning 2012)."""
    return _svm_path(rows, C, log_count_ratios(rows))


def log_count_ratios(rows: TrainingSet) -> Floats:
    """For each feature and scored class. Features other than terms keep their scale."""
    holds = sparse.csr_array(rows.matrix != 0, dtype=np.float64).T
    inside = (holds @ sparse.csr_array(rows.against_the_rest, dtype=np.float64)).toarray()
    outside = holds.sum(axis=1)[:, None] - inside
    own, rest = (1 + each[rows.is_text] for each in (inside, outside))
    ratios = np.ones_like(inside)
    ratios[rows.is_text] = np.log(own / own.sum(axis=0) / (rest / rest.sum(axis=0)))
    return ratios


def _svm_path(rows: TrainingSet, strengths: Sequence[float], scale: Floats | None) -> list[Linear]:
    belongs, matrix = np.ascontiguousarray(rows.against_the_rest), rows.matrix
    parts = (
        matrix.indptr.astype(np.int64),
        matrix.indices.astype(np.int32),
        matrix.data.astype(np.float32),
    )
    scales = (
        np.empty((0, 0), np.float32)
        if scale is None
        else np.ascontiguousarray(scale**2, np.float32)
    )
    curvature = coordinate_descent.curvatures(*parts, scales, belongs.shape[1])
    duals, weights = (
        np.zeros(belongs.shape),
        np.zeros((rows.width + 1, belongs.shape[1]), np.float32),
    )
    rng, found = np.random.default_rng(rows.seed), []
    for C in strengths:
        for _ in range(_MOST_PASSES):
            order = rng.permutation(len(belongs))
            if (
                coordinate_descent.descend(
                    parts, order, belongs, scales, curvature, C, duals, weights
                )
                < _TOLERANCE
            ):
                found.append(Linear(*rows.spread(weights[:-1], weights[-1])))
                break
        else:
            # Coordinate descent crawls on features of very unlike sizes; Newton's method does not.
            return found + [_by_liblinear(rows, each, scale) for each in strengths[len(found) :]]
    return found


def _by_liblinear(rows: TrainingSet, C: float, scale: Floats | None) -> Linear:
    # Its dual solver draws from one generator that all threads share; the primal draws nothing.
    svm = LinearSVC(C=C, dual=False, tol=1e-3, random_state=0)
    if scale is None:
        return plain_linear(svm.fit(rows.matrix, rows.targets), rows)
    weights, offsets = np.empty(scale.shape), np.empty(scale.shape[1])
    for at, own in enumerate(rows.against_the_rest.T):
        svm.fit(rows.matrix @ sparse.diags_array(scale[:, at]), own)
        weights[:, at], offsets[at] = svm.coef_[0] * scale[:, at], svm.intercept_[0]
    return Linear(*rows.spread(weights, offsets))


def fit_naive_bayes(rows: TrainingSet, *, alpha: Sequence[float], form: str) -> list[Linear]:
    """On the features that are never negative: terms, one-of-K, and numbers scaled to be so."""
    usable = np.ones(rows.width, dtype=bool)
    usable[rows.matrix.indices[rows.matrix.data < 0]] = False
    if not usable.any():
        raise ValueError(
            "naive Bayes needs features that are never negative; try scale = 'min-max'"
        )
    matrix, found = rows.matrix if usable.all() else rows.matrix[:, usable], []
    for smoothing in alpha:
        bayes = (ComplementNB if form == "complement" else MultinomialNB)(alpha=smoothing)
        bayes.fit(matrix, rows.targets)
        weights = np.zeros((rows.width, len(rows.present)))
        weights[usable] = bayes.feature_log_prob_.T
        bias = bayes.class_log_prior_ * (form != "complement")
        if len(bias) == 2:
            weights, bias = np.diff(weights), np.diff(bias)
        else:
            weights -= weights.mean(axis=1, keepdims=True)
        found.append(Linear(*rows.spread(weights, bias)))
    return found
