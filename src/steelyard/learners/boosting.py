"""Gradient-boosted trees, fitted by LightGBM and kept as node arrays."""

from collections.abc import Sequence
from math import log2
from time import monotonic
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec.structs import replace
from scipy import sparse

from steelyard.core.arrays import Ints
from steelyard.core.messages import Phrase
from steelyard.core.recipe import Settings
from steelyard.learners.learner import Learner, Setting, Share, Size, whole_number
from steelyard.learners.predictors import Trees
from steelyard.learners.training_set import TrainingSet
from steelyard.learners.units import with_plain_targets
from steelyard.learners.views import TERMS_FOR_TREES, View

if TYPE_CHECKING:
    from lightgbm import Booster

_LEAST_GAIN = 0.001  # of the loss; less is not worth half as many rounds again
# Fewer watched rows are too noisy to stop on before this many rounds.
_ROWS_TO_TRUST = 2000
_FEWEST_ROUNDS = 200


def fit_lightgbm(rows: TrainingSet, *, rounds: Sequence[int], **settings: Any) -> list[Trees]:
    """Return one predictor for each number of rounds, all from a single run.

    With watched rows the list ends at the first number that did no better than the one before.
    """
    rows, units = with_plain_targets(rows)
    booster, reached = train_booster(rows, rounds, **settings)
    whole, each = units.tree_outputs(plain_trees(booster, rows)), booster.num_model_per_iteration()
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
) -> tuple["Booster", list[int]]:
    """Return the booster, and the numbers of rounds that it reached."""
    # Imported here, so that a system without OpenMP loses this candidate and not the whole run.
    import lightgbm

    outputs = len(rows.scored) if rows.classifies else 1
    objective = "multiclass" if outputs > 1 else "binary" if rows.classifies else "regression"
    settings = {
        "objective": objective,
        "num_class": outputs,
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
        if rows.classifies:
            known = np.isin(targets, rows.present)
            matrix, targets = matrix[known], np.searchsorted(rows.present, targets[known])
        return lightgbm.Dataset(sparse.csr_matrix(matrix), targets, like, params=settings)

    training = dataset(rows.matrix, rows.targets)
    booster, watched = lightgbm.Booster(settings, training), rows.watched
    if watched and (not rows.classifies or np.isin(watched[1], rows.present).any()):
        booster.add_valid(dataset(*watched, training), "watched")
    patient_until = _FEWEST_ROUNDS if watched and len(watched[1]) < _ROWS_TO_TRUST else 0
    reached, best = list[int](), np.inf
    for count in rounds:
        for _ in range(count - max(reached, default=0)):
            if monotonic() > rows.deadline:
                return booster, reached
            booster.update()
        reached.append(count)
        for loss in (each[2] for each in booster.eval_valid()):
            if loss > best * (1 - _LEAST_GAIN) and count >= patient_until:
                return booster, reached
            best = min(best, loss)
    return booster, reached


def plain_trees(booster: "Booster", rows: TrainingSet) -> Trees:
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
        features=joined("split_feature", np.int64),
        thresholds=joined("threshold", np.float64),
        at_or_below=links("left_child"),
        above=links("right_child"),
        leaves=joined("leaf_value", np.float64)[:, None],
    )


def _work(size: Size, settings: Settings) -> float:
    """Each level of each tree goes over its share of the entries, and each leaf over the bins."""
    features = settings["feature_share"] * min(size.width, TERMS_FOR_TREES)
    entries = min(settings["feature_share"] * size.entries, size.rows * features)
    tree = (entries + 10 * size.rows) * log2(settings["leaves"]) + 200 * settings[
        "leaves"
    ] * features
    return settings["rounds"] * size.outputs * tree


LIGHTGBM = Learner(
    name="lightgbm",
    title=Phrase("LightGBM", "LightGBM"),
    function=fit_lightgbm,
    settings={
        "leaves": whole_number(2, 4096, 31),
        "learning_rate": Setting(Share, 0.1),
        "feature_share": Setting(Share, 0.6),
        "rounds": whole_number(1, 20_000, 100),
    },
    work=_work,
    view=View(most_terms=TERMS_FOR_TREES),
    path="rounds",
)
