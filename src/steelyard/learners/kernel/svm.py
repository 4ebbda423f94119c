"""SVMs with the radial basis kernel, fitted by libsvm."""

from collections.abc import Sequence

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC, SVR

from steelyard.core.messages import Phrase
from steelyard.core.recipe import Settings
from steelyard.learners.learner import Learner, Setting, Size, Strength, text_if_wanted
from steelyard.learners.predictors import Kernel
from steelyard.learners.training_set import TrainingSet
from steelyard.learners.views import FASTER

# Up to here the kernel is computed once, in 400 MB at most, for every class and every C.
_MOST_ROWS_PRECOMPUTED = 7000


def fit_rbf_svm(rows: TrainingSet, *, C: Sequence[float], gamma: float) -> list[Kernel]:
    """Fit each class against the rest. `gamma` is relative to the features' total variance."""
    matrix = rows.sparse
    variance = ((matrix**2).mean(axis=0) - matrix.mean(axis=0) ** 2).sum()
    gamma = float(gamma / variance) if variance > 1e-12 else gamma
    inputs = rows.matrix
    kernel = {"kernel": "rbf", "gamma": gamma}
    if matrix.shape[0] <= _MOST_ROWS_PRECOMPUTED:
        inputs = rbf_kernel(inputs, gamma=gamma)
        kernel = {"kernel": "precomputed"}

    found = []
    for c in C:
        if rows.classifies:
            mean, unit = 0.0, 1.0
            svms = [SVC(C=c, **kernel).fit(inputs, y, rows.weights) for y in rows.one_vs_rest.T]
        else:
            targets, mean, unit = rows.standardized
            svms = [SVR(C=c, **kernel).fit(inputs, targets, rows.weights)]
        weights = np.zeros((matrix.shape[0], len(svms)))
        for place, svm in enumerate(svms):
            duals = svm.dual_coef_
            weights[svm.support_, place] = (
                unit * (duals if isinstance(duals, np.ndarray) else duals.toarray())[0]
            )
        used = weights.any(axis=1)
        offsets = np.array([mean + unit * svm.intercept_[0] for svm in svms])
        found.append(Kernel.of(matrix[used], gamma, *rows.to_outputs(weights[used], offsets)))
    return found


def _work(size: Size, settings: Settings) -> float:
    """Each class's fit visits most pairs of rows, and works out the kernel if that is not kept."""
    pair = 10 + min(0.05 * size.width, 2 * size.entries / size.rows)
    if size.rows > _MOST_ROWS_PRECOMPUTED:
        return size.rows**2 * size.outputs**0.5 * (60 + 5 * size.entries / size.rows)
    return size.rows**2 * (pair + 25 + 8 * size.outputs)


RBF_SVM = Learner(
    name="rbf_svm",
    title=Phrase("RBF SVM", "径向基核支持向量机"),
    function=fit_rbf_svm,
    settings={
        "C": Setting(Strength, 1.0),
        "gamma": Setting(Strength, 1.0),
        "text": Setting(bool, True),
    },
    work=_work,
    reads=text_if_wanted,
    view=FASTER,
    path="C",
)
