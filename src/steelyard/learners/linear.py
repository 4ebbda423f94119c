"""Linear models: logistic and ridge regression, SVMs and naive Bayes."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Literal

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import ComplementNB, MultinomialNB
from sklearn.svm import SVC, LinearSVC

from steelyard.core.arrays import Floats
from steelyard.core.messages import Phrase
from steelyard.core.recipe import Settings
from steelyard.core.tasks import Classification, Multilabel, Regression
from steelyard.learners.learner import LINK, Learner, Setting, Size, Strength, others_if_wanted
from steelyard.learners.predictors import Linear
from steelyard.learners.training_set import TrainingSet
from steelyard.learners.units import with_plain_targets
from steelyard.learners.views import FASTER

_TOLERANCE = 0.1  # liblinear's own, for its dual solver
_MOST_PASSES = 200  # text needs a few tens; past this, Newton's method is the quicker way


def plain_linear(estimator: Any, rows: TrainingSet) -> Linear:
    return Linear(*rows.to_outputs(np.atleast_2d(estimator.coef_).T, estimator.intercept_))


def fit_logistic(rows: TrainingSet, *, C: Sequence[float]) -> list[Linear]:
    """Start each C from the solution for the one before."""
    if rows.has_tags:
        return rows.tag_by_tag(partial(fit_logistic, C=C))
    estimator = LogisticRegression(max_iter=300, warm_start=True)
    matrix = rows.matrix
    fitted = (estimator.set_params(C=c).fit(matrix, rows.targets, rows.weights) for c in C)
    return [plain_linear(estimator, rows) for estimator in fitted]


def fit_ridge(rows: TrainingSet, *, alpha: Sequence[float]) -> list[Linear]:
    rows, units = with_plain_targets(rows)
    ridges = (Ridge(strength, solver="lsqr", tol=1e-5) for strength in alpha)
    fitted = (ridge.fit(rows.matrix, rows.targets, rows.weights) for ridge in ridges)
    return [units.linear_outputs(plain_linear(estimator, rows)) for estimator in fitted]


def fit_linear_svm(rows: TrainingSet, *, C: Sequence[float], solver: str) -> list[Linear]:
    """Fit each class against the rest."""
    if solver == "path":
        return _svm_path(rows, C, None)
    if solver == "liblinear":
        return [_by_liblinear(rows, c, None) for c in C]
    return [_libsvm(rows, c) for c in C]


def _libsvm(rows: TrainingSet, C: float) -> Linear:
    matrix = FASTER.of(rows)[0].matrix
    svms = [
        SVC(kernel="linear", C=C).fit(matrix, is_class, rows.weights)
        for is_class in rows.one_vs_rest.T
    ]
    weights = np.column_stack([sparse.csr_array(svm.coef_).toarray()[0] for svm in svms])
    return Linear(*rows.to_outputs(weights, np.array([svm.intercept_[0] for svm in svms])))


def fit_nb_svm(rows: TrainingSet, *, C: Sequence[float]) -> list[Linear]:
    """Fit an SVM on terms scaled by their naive Bayes log ratio (Wang and Manning 2012)."""
    return _svm_path(rows, C, log_count_ratios(rows))


def log_count_ratios(rows: TrainingSet) -> Floats:
    """Return a scale for each feature and scored class. It is 1 for all but terms."""
    holds = sparse.csr_array(rows.matrix != 0, dtype=np.float64).T
    inside = (holds @ sparse.csr_array(rows.one_vs_rest, dtype=np.float64)).toarray()
    outside = holds.sum(axis=1)[:, None] - inside
    own, rest = (1 + counts[rows.is_text] for counts in (inside, outside))
    ratios = np.ones_like(inside)
    ratios[rows.is_text] = np.log(own / own.sum(axis=0) / (rest / rest.sum(axis=0)))
    return ratios


def _svm_path(rows: TrainingSet, strengths: Sequence[float], scale: Floats | None) -> list[Linear]:
    from steelyard.learners import coordinate_descent  # which brings Numba with it

    belongs = np.ascontiguousarray(rows.one_vs_rest)
    matrix = rows.matrix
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
    duals = np.zeros(belongs.shape)
    weights = np.zeros((rows.width + 1, belongs.shape[1]), np.float32)
    rng = np.random.default_rng(rows.seed)
    found = []
    for C in strengths:
        for _ in range(_MOST_PASSES):
            order = rng.permutation(len(belongs))
            if (
                coordinate_descent.descend(
                    parts, order, belongs, scales, curvature, C * rows.row_weights, duals, weights
                )
                < _TOLERANCE
            ):
                found.append(Linear(*rows.to_outputs(weights[:-1], weights[-1])))
                break
        else:
            # Coordinate descent crawls on features of very unlike sizes; Newton's method does not.
            return found + [
                _by_liblinear(rows, strength, scale) for strength in strengths[len(found) :]
            ]
    return found


def _by_liblinear(rows: TrainingSet, C: float, scale: Floats | None) -> Linear:
    # Its dual solver draws from one generator that all threads share; the primal draws nothing.
    svm = LinearSVC(C=C, dual=False, tol=1e-3, random_state=0)
    if scale is None and rows.has_tags:
        return rows.tag_by_tag(lambda training_set: [_by_liblinear(training_set, C, None)])[0]
    if scale is None:
        return plain_linear(svm.fit(rows.matrix, rows.targets, rows.weights), rows)
    weights, offsets = np.empty(scale.shape), np.empty(scale.shape[1])
    for at, is_class in enumerate(rows.one_vs_rest.T):
        svm.fit(rows.matrix @ sparse.diags_array(scale[:, at]), is_class, rows.weights)
        weights[:, at] = svm.coef_[0] * scale[:, at]
        offsets[at] = svm.intercept_[0]
    return Linear(*rows.to_outputs(weights, offsets))


def fit_naive_bayes(rows: TrainingSet, *, alpha: Sequence[float], form: str) -> list[Linear]:
    """Use the features that are never negative: terms, one-hot, and numbers scaled to be so."""
    if rows.has_tags:
        return rows.tag_by_tag(partial(fit_naive_bayes, alpha=alpha, form=form))
    usable = np.ones(rows.width, dtype=bool)
    usable[rows.matrix.indices[rows.matrix.data < 0]] = False
    if not usable.any():
        raise ValueError(
            "naive Bayes needs features that are never negative; try scale = 'min-max'"
        )
    matrix = rows.matrix if usable.all() else rows.matrix[:, usable]
    found = []
    for smoothing in alpha:
        bayes = (ComplementNB if form == "complement" else MultinomialNB)(alpha=smoothing)
        bayes.fit(matrix, rows.targets, rows.weights)
        weights = np.zeros((rows.width, len(rows.present)))
        weights[usable] = bayes.feature_log_prob_.T
        bias = bayes.class_log_prior_ * (form != "complement")
        if len(bias) == 2:
            weights, bias = np.diff(weights), np.diff(bias)
        else:
            weights -= weights.mean(axis=1, keepdims=True)
        found.append(Linear(*rows.to_outputs(weights, bias)))
    return found


def _passes(nanoseconds: float) -> Callable[[Size, Settings], float]:
    """Return the work of a method that goes over every entry for every output."""
    return lambda size, settings: nanoseconds * size.entries * size.outputs


def _logistic_work(size: Size, settings: Settings) -> float:
    """A few hundred passes. On a dense matrix, further outputs cost little."""
    entry = 300 * size.outputs if size.terms else 100 + 8 * size.outputs
    return size.entries * entry + 8000 * size.rows * size.outputs + 3000 * size.width * size.outputs


_C = {"C": Setting(Strength, 1.0)}
_ALPHA = {"alpha": Setting(Strength, 1.0)}
_OTHERS = {"others": Setting(bool, True)}

LOGISTIC = Learner(
    name="logistic",
    title=Phrase("Logistic regression", "逻辑回归"),
    function=fit_logistic,
    settings=_C,
    work=_logistic_work,
    task=(Classification, Multilabel),
    view=FASTER,
    path="C",
)
RIDGE = Learner(
    name="ridge",
    title=Phrase("Ridge regression", "岭回归"),
    function=fit_ridge,
    settings=_ALPHA | _OTHERS | LINK,
    reads=others_if_wanted,
    work=_passes(100),
    task=Regression,
    view=FASTER,
    path="alpha",
)
LINEAR_SVM = Learner(
    name="linear_svm",
    title=Phrase("Linear SVM", "线性支持向量机"),
    function=fit_linear_svm,
    settings=_C | {"solver": Setting(Literal["path", "liblinear", "libsvm"], "path")},
    work=_passes(40),
    task=(Classification, Multilabel),
    path="C",
)
NB_SVM = Learner(
    name="nb_svm",
    title=Phrase("NB-weighted SVM", "朴素贝叶斯加权支持向量机"),
    function=fit_nb_svm,
    settings=_C | _OTHERS,
    reads=others_if_wanted,
    work=_passes(80),
    task=(Classification, Multilabel),
    path="C",
)
NAIVE_BAYES = Learner(
    name="naive_bayes",
    title=Phrase("Naive Bayes", "朴素贝叶斯"),
    function=fit_naive_bayes,
    settings=_ALPHA
    | {"form": Setting(Literal["multinomial", "complement"], "multinomial")}
    | _OTHERS,
    reads=others_if_wanted,
    work=_passes(10),
    task=(Classification, Multilabel),
    path="alpha",
)
