"""SVMs with the radial basis kernel, fitted by libsvm."""

from collections.abc import Sequence

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC, SVR

from steelyard.core.messages import Phrase
from steelyard.learners.learner import Learner, Setting, Strength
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
    inputs, kernel = rows.matrix, {"kernel": "rbf", "gamma": gamma}
    if matrix.shape[0] <= _MOST_ROWS_PRECOMPUTED:
        inputs, kernel = rbf_kernel(inputs, gamma=gamma), {"kernel": "precomputed"}

    found = []
    for c in C:
        if rows.classifies:
            mean, unit = 0.0, 1.0
            svms = [SVC(C=c, **kernel).fit(inputs, y) for y in rows.one_vs_rest.T]
        else:
            targets, mean, unit = rows.standardized
            svms = [SVR(C=c, **kernel).fit(inputs, targets)]
        weights = np.zeros((matrix.shape[0], len(svms)))
        for place, svm in enumerate(svms):
            duals = svm.dual_coef_
            weights[svm.support_, place] = (
                unit * (duals if isinstance(duals, np.ndarray) else duals.toarray())[0]
            )
        used = weights.any(axis=1)
        support, offsets = matrix[used], np.array([mean + unit * svm.intercept_[0] for svm in svms])
        parts = (support.indptr.astype(np.int64), support.indices.astype(np.int64), support.data)
        found.append(Kernel(rows.width, *parts, gamma, *rows.to_outputs(weights[used], offsets)))
    return found


RBF_SVM = Learner(
    name="rbf_svm",
    title=Phrase("RBF SVM", "径向基核支持向量机"),
    function=fit_rbf_svm,
    settings={"C": Setting(Strength, 1.0), "gamma": Setting(Strength, 1.0)},
    work=lambda size, settings: size.rows * (size.entries + 20 * size.rows * size.outputs),
    view=FASTER,
    path="C",
)
