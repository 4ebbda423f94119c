"""Learning which features to keep, or which directions to project them on."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn import decomposition, ensemble, feature_selection, linear_model, svm
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.utils.sparsefuncs import mean_variance_axis

from steelyard.core.arrays import Floats, Matrix, Targets
from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase
from steelyard.core.recipe import Steps
from steelyard.core.tasks import Task
from steelyard.features.matrix_steps import Projected, Selected

_BINS = 10  # deciles
MOST_LDA_FEATURES = 5000  # LDA needs the matrix dense


def learn_selection(matrix: Matrix, y: Targets, task: Task, steps: Steps, seed: int) -> Selected:
    """Keep the `keep` best features. One of no relevance at all, as a constant, is never kept."""
    with np.errstate(divide="ignore", invalid="ignore"):
        relevance = np.nan_to_num(_relevance(matrix, y, task, steps, seed), nan=0)
    best = np.argsort(-relevance, kind="stable")[: steps.keep]
    return Selected(matrix.shape[1], np.sort(best[relevance[best] > 0]))


def _relevance(matrix: Matrix, y: Targets, task: Task, steps: Steps, seed: int) -> Floats:
    classify = bool(task.classes)
    if classify:
        y = task.strata(y)  # a row of tags goes by its rarest
    variance = mean_variance_axis(sparse.csr_matrix(matrix), axis=0)[1]
    varies = np.flatnonzero((matrix.max(axis=0) - matrix.min(axis=0)).toarray())
    relevance = np.zeros(len(variance))
    matrix = matrix[:, varies]
    if steps.select == "variance" or not len(varies):
        relevance[varies] = variance[varies]
    elif steps.select == "chi2":
        _require(classify and matrix.min() >= 0, _CHI2)
        relevance[varies] = feature_selection.chi2(matrix, y)[0]
    elif steps.select == "f-test":
        test = feature_selection.f_classif if classify else feature_selection.f_regression
        relevance[varies] = test(matrix, y)[0]
    elif steps.select == "mutual-information":
        relevance[varies] = mutual_information(matrix, y if classify else _binned(y))
    else:
        relevance[varies] = _by_a_model(
            matrix, y if classify else (y - y.mean()) / (y.std() or 1), classify, steps, seed
        )
    return relevance


def _by_a_model(matrix: Matrix, y: Targets, classify: bool, steps: Steps, seed: int) -> Floats:
    model: Any
    if steps.select == "model":
        forest = ensemble.ExtraTreesClassifier if classify else ensemble.ExtraTreesRegressor
        return (
            forest(100, max_features="sqrt", random_state=seed).fit(matrix, y).feature_importances_
        )
    if steps.select == "rfe":
        model = svm.LinearSVC(dual=False) if classify else linear_model.Ridge(solver="lsqr")
        wanted = min(steps.keep, matrix.shape[1])
        return (
            feature_selection.RFE(model, n_features_to_select=wanted, step=0.1)
            .fit(matrix, y)
            .support_
        )
    # The lasso on each class's indicator: liblinear's L1 solver shares its generator among threads.
    columns = (y[:, None] == np.unique(y)) * 1.0 if classify else y[:, None]
    strongest = np.abs(matrix.T @ (columns - columns.mean(axis=0))).max() / len(y)
    lasso = linear_model.Lasso(alpha=0.02 * strongest or 1).fit(matrix, columns)
    return np.abs(np.atleast_2d(lasso.coef_)).sum(axis=0)


def _binned(values: Floats) -> Targets:
    return np.searchsorted(np.unique(np.quantile(values, np.arange(1, _BINS) / _BINS)), values)


def mutual_information(matrix: Matrix, labels: Targets) -> Floats:
    """Return it in nats. A mostly zero feature is present or absent; any other is cut in ten."""
    rows = len(labels)
    classes = int(labels.max()) + 1
    sizes = np.bincount(labels, minlength=classes)
    members = sparse.csr_array((np.ones(rows), (np.arange(rows), labels)), shape=(rows, classes))
    present = ((matrix != 0).T @ members).toarray()

    def information(table: np.ndarray) -> Floats:
        expected = table.sum(axis=-1, keepdims=True) * sizes / rows
        terms = table * np.log(np.where(table > 0, table / np.where(table > 0, expected, 1), 1))
        return terms.sum(axis=(-1, -2)) / rows

    found = information(np.stack([present, sizes - present], axis=1))
    dense = np.flatnonzero(present.sum(axis=1) > rows / 2)
    by_column = matrix.tocsc()
    for column in dense:
        cells = _binned(by_column[:, [column]].toarray()[:, 0]) * classes + labels
        found[column] = information(
            np.bincount(cells, minlength=_BINS * classes).reshape(_BINS, -1)
        )
    return found


def learn_projection(matrix: Matrix, y: Targets, task: Task, steps: Steps, seed: int) -> Projected:
    if steps.reduce == "lda":
        _require(task.is_exclusive and matrix.shape[1] <= MOST_LDA_FEATURES, _LDA)
        lda = LinearDiscriminantAnalysis().fit(matrix.toarray(), y)
        directions = lda.scalings_[:, : min(steps.components, len(lda.classes_) - 1)]
        return Projected(np.ascontiguousarray(directions), -lda.xbar_ @ directions)
    count = min(steps.components, *matrix.shape)
    if steps.reduce == "svd" and matrix.shape[1] == 1:
        return Projected(np.ones((1, 1)), np.zeros(1))
    if steps.reduce == "svd":
        svd = decomposition.TruncatedSVD(count, random_state=seed).fit(matrix)
        return Projected(np.ascontiguousarray(svd.components_.T), np.zeros(count))
    if min(matrix.shape) <= max(count, 500) and np.prod(matrix.shape) <= 50_000_000:
        pca = decomposition.PCA(count, svd_solver="full").fit(matrix.toarray())
    else:
        pca = decomposition.PCA(
            min(count, min(matrix.shape) - 1), svd_solver="arpack", random_state=seed
        ).fit(matrix)
    directions = np.ascontiguousarray(pca.components_.T)
    return Projected(directions, -np.ravel(pca.mean_) @ directions)


_CHI2 = Phrase(
    "select = 'chi2' needs classes, and features that are never negative (scale = 'min-max').",
    "select = 'chi2' 要求目标是类别，且特征不为负（scale = 'min-max'）。",
)
_LDA = Phrase(
    f"reduce = 'lda' needs classes, and at most {MOST_LDA_FEATURES:,} features (use select).",
    f"reduce = 'lda' 要求目标是类别，且特征不超过 {MOST_LDA_FEATURES:,} 个（可先用 select）。",
)


def _require(holds: bool, problem: Phrase) -> None:
    if not holds:
        raise InputError(problem)
