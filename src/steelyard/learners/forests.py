"""Random and extremely randomized forests, fitted by scikit-learn and kept as node arrays."""

from typing import Any

import numpy as np
from sklearn import ensemble

from steelyard.core.arrays import Floats, Ints
from steelyard.learners.predictors import Trees
from steelyard.learners.screening import useful_columns
from steelyard.learners.training_set import TrainingSet

_FLOOR = 0.01
_MOST_DENSE_CELLS = 50_000_000


def fit_forest(rows: TrainingSet, **settings: Any) -> Trees:
    return plain_forest(*train_forest(rows, **settings), rows)


def train_forest(
    rows: TrainingSet, *, form: str, trees: int, feature_share: float, leaf_rows: int
) -> tuple[Any, Ints]:
    """The forest, and the columns of the matrix that it was shown."""
    name = {"extra": "ExtraTrees", "random": "RandomForest"}[form]
    forest = getattr(ensemble, name + ("Classifier" if rows.classes else "Regressor"))(
        trees, max_features=feature_share, min_samples_leaf=leaf_rows, random_state=rows.seed
    )
    columns = useful_columns(rows)
    matrix = rows.matrix[:, columns].astype(np.float32)
    if np.prod(matrix.shape) <= _MOST_DENSE_CELLS:
        matrix = matrix.toarray(order="F")
    return forest.fit(matrix, rows.targets), columns


def plain_forest(forest: Any, columns: Ints, rows: TrainingSet) -> Trees:
    trees = [each.tree_ for each in forest.estimators_]
    sizes = np.array([tree.node_count for tree in trees])
    firsts = np.cumsum(sizes) - sizes

    def joined(name: str) -> np.ndarray:
        return np.concatenate([getattr(tree, name) for tree in trees])

    inner = joined("children_left") >= 0
    number = np.where(inner, np.cumsum(inner) - 1, -1 * np.cumsum(~inner))
    offset = np.repeat(firsts, sizes)[inner]
    shares = joined("value")[~inner, 0] / len(trees)
    leaves, bias = rows.spread(shares[:, 1:] if rows.classes == 2 else shares, 0)
    return Trees(
        width=rows.width,
        bias=bias,
        roots=number[firsts],
        outputs=np.zeros(len(trees), dtype=np.int64),
        features=columns[joined("feature")[inner]],
        thresholds=_in_double_precision(joined("threshold")[inner]),
        at_or_below=number[joined("children_left")[inner] + offset],
        above=number[joined("children_right")[inner] + offset],
        leaves=leaves,
        floor=_FLOOR if rows.classes else None,
    )


def _in_double_precision(thresholds: Floats) -> Floats:
    """scikit-learn rounds a value to single precision first; these give the same branch without."""
    below = thresholds.astype(np.float32)
    below = np.where(below > thresholds, np.nextafter(below, -np.inf), below)
    return (below.astype(np.float64) + np.nextafter(below, np.inf)) / 2
