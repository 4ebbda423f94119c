"""Linear models, fitted by scikit-learn."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.svm import LinearSVC

from steelyard.arrays import Floats, Matrix
from steelyard.learners.predictors import Linear
from steelyard.learners.training import TrainingSet

_DENSE_ABOVE = 0.3


def fit_logistic(rows: TrainingSet, *, C: float) -> Linear:
    estimator = LogisticRegression(C=C, max_iter=300)
    return plain_linear(estimator.fit(_in_faster_form(rows.matrix), rows.targets), rows)


def fit_ridge(rows: TrainingSet, *, alpha: float) -> Linear:
    estimator = Ridge(alpha=alpha, solver="lsqr", tol=1e-6)
    return plain_linear(estimator.fit(_in_faster_form(rows.matrix), rows.targets), rows)


def fit_linear_svm(rows: TrainingSet, *, C: float) -> Linear:
    return plain_linear(_svm(C).fit(rows.matrix, rows.targets), rows)


def fit_nb_svm(rows: TrainingSet, *, C: float) -> Linear:
    """A linear SVM on terms scaled by their naive Bayes log ratio (Wang and Manning 2012)."""
    scale = np.ones(rows.width)
    scale[rows.is_text] = _log_count_ratio(rows)
    fitted = _svm(C).fit(rows.matrix @ sparse.diags_array(scale), rows.targets)
    scaled = plain_linear(fitted, rows)
    return Linear(scaled.weights * scale[:, None], scaled.bias)


def plain_linear(estimator: Any, rows: TrainingSet) -> Linear:
    coefficients = np.atleast_2d(estimator.coef_)
    outputs, bias = rows.outputs(len(coefficients))
    weights = np.zeros((rows.width, len(bias)))
    weights[:, outputs] = coefficients.T
    bias[outputs] += estimator.intercept_
    return Linear(weights, bias)


def _svm(C: float) -> LinearSVC:
    # The dual solver draws from one generator that all threads share; the primal draws nothing.
    return LinearSVC(C=C, dual=False, tol=1e-3, random_state=0)


def _log_count_ratio(rows: TrainingSet) -> Floats:
    shares = []
    for label in (0, 1):
        entries = rows.matrix[rows.targets == label].indices
        texts_with = 1 + np.bincount(entries, minlength=rows.width)[rows.is_text]
        shares.append(texts_with / texts_with.sum())
    return np.log(shares[1] / shares[0])


def _in_faster_form(matrix: Matrix) -> Matrix:
    return matrix.toarray() if matrix.nnz > _DENSE_ABOVE * np.prod(matrix.shape) else matrix
