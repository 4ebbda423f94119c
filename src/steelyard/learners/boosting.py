"""Gradient-boosted trees, fitted by LightGBM and kept as node arrays."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from steelyard.arrays import Ints
from steelyard.learners.predictors import Trees
from steelyard.learners.training import TrainingSet

if TYPE_CHECKING:
    from lightgbm import Booster

_MOST_TERMS = 1000


def fit_lightgbm(
    rows: TrainingSet, *, rounds: Sequence[int], leaves: int, learning_rate: float
) -> list[Trees]:
    """One predictor for each number of rounds, all from a single run."""
    booster, columns = train_booster(rows, max(rounds), leaves, learning_rate)
    return [plain_trees(booster, count, columns, rows) for count in rounds]


def train_booster(
    rows: TrainingSet, rounds: int, leaves: int, learning_rate: float
) -> tuple["Booster", Ints]:
    """The booster, and the columns of the matrix that it was shown."""
    # Imported here, so that a system without OpenMP loses this candidate and not the whole run.
    import lightgbm

    columns = _useful_columns(rows)
    classes = len(rows.present) if rows.classes else 0
    settings = {
        "objective": {0: "regression", 2: "binary"}.get(classes, "multiclass"),
        "num_class": classes if classes > 2 else 1,
        "num_leaves": leaves,
        "learning_rate": learning_rate,
        "min_data_in_leaf": int(np.clip(len(rows.targets) // 100, 2, 20)),
        "min_data_in_bin": 1,
        "feature_fraction": 0.6,
        # A rare class's leaves have almost no curvature, and unchecked steps diverge.
        "lambda_l2": 1.0,
        "use_missing": False,
        "feature_pre_filter": False,
        "seed": rows.seed,
        "deterministic": True,
        "force_row_wise": True,
        "num_threads": 1,
        "verbosity": -1,
    }
    labels = np.searchsorted(rows.present, rows.targets) if classes else rows.targets
    data = lightgbm.Dataset(sparse.csr_matrix(rows.matrix[:, columns]), labels, params=settings)
    return lightgbm.train(settings, data, rounds), columns


def _useful_columns(rows: TrainingSet) -> Ints:
    """All but the terms least tied to the target: trees are slow on a whole vocabulary."""
    terms = np.flatnonzero(rows.is_text)
    if len(terms) <= _MOST_TERMS:
        return np.arange(rows.width)
    matrix = rows.matrix[:, terms]
    if rows.classes:
        count = len(rows.targets)
        members = sparse.csr_array((np.ones(count), (rows.targets, np.arange(count))))
        observed = (members @ matrix).tocoo()
        shares, totals = np.bincount(rows.targets) / count, matrix.sum(axis=0)
        expected = shares[observed.row] * totals[observed.col]
        # Chi-squared, arranged so that empty cells need not be visited.
        tie = np.bincount(observed.col, observed.data**2 / expected, len(terms)) - totals
    else:
        covariance = (rows.targets - rows.targets.mean()) @ matrix
        tie = covariance**2 / matrix.sum(axis=0)
    best = terms[np.argsort(-tie, kind="stable")[:_MOST_TERMS]]
    return np.union1d(np.flatnonzero(~rows.is_text), best)


def plain_trees(booster: "Booster", rounds: int, columns: Ints, rows: TrainingSet) -> Trees:
    # The text form is many times quicker to read than dump_model's nested dicts.
    text = booster.model_to_string(num_iteration=rounds).partition("\nend of trees")[0]
    trees = [
        dict(line.split("=", 1) for line in block.splitlines()[1:] if line)
        for block in text.split("\nTree=")[1:]
    ]

    def joined(key: str, dtype: type) -> np.ndarray:
        return np.array(" ".join(tree[key] for tree in trees).split(), dtype=dtype)

    leaves = joined("num_leaves", np.int64)
    first_leaf = np.cumsum(leaves) - leaves
    first_node = first_leaf - np.arange(len(trees))
    tree_of_node = np.repeat(np.arange(len(trees)), leaves - 1)

    def links(key: str) -> Ints:
        local = joined(key, np.int64)
        return local + np.where(local < 0, -first_leaf[tree_of_node], first_node[tree_of_node])

    outputs, bias = rows.outputs(booster.num_model_per_iteration())
    return Trees(
        width=rows.width,
        bias=bias,
        roots=np.where(leaves > 1, first_node, ~first_leaf),
        outputs=np.resize(outputs, len(trees)),
        features=columns[joined("split_feature", np.int64)],
        thresholds=joined("threshold", np.float64),
        at_or_below=links("left_child"),
        above=links("right_child"),
        leaves=joined("leaf_value", np.float64),
    )
