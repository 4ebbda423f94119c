"""Gradient-boosted trees, fitted by LightGBM and kept as node arrays."""

from collections.abc import Sequence
from time import monotonic
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec.structs import replace
from scipy import sparse

from steelyard.core.arrays import Ints
from steelyard.learners.predictors import Trees
from steelyard.learners.screening import useful_columns
from steelyard.learners.training_set import TrainingSet

if TYPE_CHECKING:
    from lightgbm import Booster

_LEAST_GAIN = 0.001
# One fold of few rows is too noisy to stop on at once.
_FEWEST_ROUNDS, _ROWS_TO_TRUST = 200, 2000


def fit_lightgbm(rows: TrainingSet, *, rounds: Sequence[int], **settings: Any) -> list[Trees]:
    """One predictor for each number of rounds, all from a single run.

    With watched rows the list ends at the first number that did no better than the one before.
    """
    booster, columns, reached = train_booster(rows, rounds, **settings)
    whole, each = plain_trees(booster, columns, rows), booster.num_model_per_iteration()
    return [
        replace(whole, roots=whole.roots[: count * each], outputs=whole.outputs[: count * each])
        for count in reached
    ]


def train_booster(
    rows: TrainingSet,
    rounds: Sequence[int],
    *,
    leaves: int,
    learning_rate: float,
    feature_share: float,
) -> tuple["Booster", Ints, list[int]]:
    """The booster, the columns that it was shown, and the numbers of rounds that it reached."""
    # Imported here, so that a system without OpenMP loses this candidate and not the whole run.
    import lightgbm

    columns = useful_columns(rows)
    classes = len(rows.present) if rows.classes else 0
    settings = {
        "objective": {0: "regression", 2: "binary"}.get(classes, "multiclass"),
        "num_class": classes if classes > 2 else 1,
        "num_leaves": leaves,
        "learning_rate": learning_rate,
        "min_data_in_leaf": int(np.clip(len(rows.targets) // 200, 2, 20)),
        "min_data_in_bin": 1,
        "feature_fraction": feature_share,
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

    def dataset(matrix: Any, targets: Any, like: Any = None) -> Any:
        if classes:
            known = np.isin(targets, rows.present)
            matrix, targets = matrix[known], np.searchsorted(rows.present, targets[known])
        return lightgbm.Dataset(
            sparse.csr_matrix(matrix[:, columns]), targets, like, params=settings
        )

    training = dataset(rows.matrix, rows.targets)
    booster, watched = lightgbm.Booster(settings, training), rows.watched
    if watched and (not classes or np.isin(watched[1], rows.present).any()):
        booster.add_valid(dataset(*watched, training), "watched")
    patient_until = _FEWEST_ROUNDS if watched and len(watched[1]) < _ROWS_TO_TRUST else 0
    reached, best = list[int](), np.inf
    for count in rounds:
        for _ in range(count - max(reached, default=0)):
            if monotonic() > rows.deadline:
                return booster, columns, reached
            booster.update()
        reached.append(count)
        for loss in (each[2] for each in booster.eval_valid()):
            if loss > best * (1 - _LEAST_GAIN) and count >= patient_until:
                return booster, columns, reached
            best = min(best, loss)
    return booster, columns, reached


def plain_trees(booster: "Booster", columns: Ints, rows: TrainingSet) -> Trees:
    # The text form is many times quicker to read than dump_model's nested dicts.
    text = booster.model_to_string().partition("\nend of trees")[0]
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
        leaves=joined("leaf_value", np.float64)[:, None],
    )
