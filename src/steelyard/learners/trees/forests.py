"""Random and extremely randomized forests, fitted by scikit-learn and kept as node arrays."""

from dataclasses import replace
from math import isfinite, log2
from typing import Any, Literal

import numpy as np
from sklearn import ensemble

from steelyard.core.arrays import Floats
from steelyard.core.messages import Phrase
from steelyard.core.recipe import Settings
from steelyard.learners.learner import Learner, Setting, Share, Size, text_if_wanted, whole_number
from steelyard.learners.predictors import Trees
from steelyard.learners.training_set import TrainingSet
from steelyard.learners.units import plain_features, with_plain_targets
from steelyard.learners.views import DENSE, TERMS_FOR_TREES, View

_FLOOR = 0.01  # about one tree's vote, so that a class with none is unlikely and not impossible
_BYTES_A_NODE = 32  # its feature, its threshold and its two children
_MOST_DENSE_CELLS = 50_000_000  # 200 MB in single precision
_SINGLES = replace(DENSE, most_dense_cells=_MOST_DENSE_CELLS, dtype=np.float32)


def fit_forest(rows: TrainingSet, **settings: Any) -> Trees:
    matrix, of_features = plain_features(rows.sparse)
    rows, of_targets = with_plain_targets(_SINGLES.of(replace(rows, matrix=matrix))[0])
    forest = plain_forest(train_forest(rows, **settings), rows)
    return of_targets.tree_outputs(of_features.tree_inputs(forest))


def train_forest(
    rows: TrainingSet,
    *,
    form: str,
    trees: int,
    feature_share: float,
    leaf_rows: int,
    megabytes: int,
) -> Any:
    name = {"extra": "ExtraTrees", "random": "RandomForest"}[form]
    leaves = max(megabytes * 2**20 // (trees * (_BYTES_A_NODE + 8 * rows.task.outputs)), 2)
    # Tags are fitted together, as amounts of 0 and 1.
    form = "Classifier" if rows.task.is_exclusive else "Regressor"
    targets = np.squeeze(rows.one_vs_rest * 1.0) if rows.has_tags else rows.targets
    forest = getattr(ensemble, name + form)(
        max_features=feature_share,
        min_samples_leaf=leaf_rows,
        max_leaf_nodes=leaves if leaves * leaf_rows < len(rows.targets) else None,
        random_state=rows.seed,
        warm_start=True,
    )
    # A split reads one feature of many rows.
    is_dense = isinstance(rows.matrix, np.ndarray)
    matrix = np.asfortranarray(rows.matrix) if is_dense else rows.matrix.tocsc()
    # Under a budget the trees are grown one by one, which gives the same trees.
    for count in range(1 if isfinite(rows.deadline.at) else trees, trees + 1):
        forest.set_params(n_estimators=count).fit(matrix, targets, rows.weights)
        if count < trees and rows.deadline.stops():
            break
    return forest


def plain_forest(forest: Any, rows: TrainingSet) -> Trees:
    trees = [estimator.tree_ for estimator in forest.estimators_]
    sizes = np.array([tree.node_count for tree in trees])
    firsts = np.cumsum(sizes) - sizes

    def joined(name: str) -> np.ndarray:
        return np.concatenate([getattr(tree, name) for tree in trees])

    inner = joined("children_left") >= 0
    number = np.where(inner, np.cumsum(inner) - 1, -1 * np.cumsum(~inner))
    offset = np.repeat(firsts, sizes)[inner]
    shares = joined("value").reshape(len(inner), -1)[~inner] / len(trees)
    leaves, bias = rows.to_outputs(shares[:, -rows.task.outputs :], 0)
    return Trees(
        width=rows.width,
        bias=bias,
        roots=number[firsts],
        outputs=np.zeros(len(trees), dtype=np.int64),
        features=joined("feature")[inner],
        thresholds=_in_double_precision(joined("threshold")[inner]),
        at_or_below=number[joined("children_left")[inner] + offset],
        above=number[joined("children_right")[inner] + offset],
        leaves=leaves,
        floor=_FLOOR if rows.classifies else None,
        as_odds=rows.has_tags,
    )


def _in_double_precision(thresholds: Floats) -> Floats:
    """Return thresholds that branch as scikit-learn's do, which round values to float32 first."""
    below = thresholds.astype(np.float32)
    below = np.where(below > thresholds, np.nextafter(below, -np.inf), below)
    return (below.astype(np.float64) + np.nextafter(below, np.inf)) / 2


def _work(size: Size, settings: Settings) -> float:
    """Each level tries its features on each row. One-hot features and terms make trees deep."""
    features = max(settings["feature_share"] * size.width, 1)
    depth = log2(size.rows) * (1 + (size.labels + size.terms) / 400)
    return settings["trees"] * (1e6 + size.rows * depth * (40 + size.outputs + 8 * features))


FOREST = Learner(
    name="forest",
    title=Phrase("Randomized forest", "随机化森林"),
    function=fit_forest,
    settings={
        "form": Setting(Literal["extra", "random"], "extra"),
        "trees": whole_number(1, 5000, 150),
        "feature_share": Setting(Share, 0.4),
        "leaf_rows": whole_number(1, 10**6, 1),
        "megabytes": whole_number(1, 4000, 4000),
        "text": Setting(bool, True),
    },
    work=_work,
    reads=text_if_wanted,
    view=View(most_terms=TERMS_FOR_TREES),
    stops=True,
)
