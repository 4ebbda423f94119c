"""Gradient-boosted trees, fitted by LightGBM."""

from collections.abc import Sequence
from dataclasses import replace
from math import log2
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from scipy import sparse
from scipy.special import expit

from steelyard.core.messages import Phrase
from steelyard.core.recipe import Settings
from steelyard.learners.bases import Pairs
from steelyard.learners.learner import Learner, Setting, Share, Size, text_if_wanted, whole_number
from steelyard.learners.predictors import Derived, Expansion, Trees
from steelyard.learners.training_set import TrainingSet
from steelyard.learners.trees.booster_trees import CategoryCodes, first_trees, plain_trees
from steelyard.learners.units import with_plain_targets
from steelyard.learners.views import TERMS_FOR_TREES, View

if TYPE_CHECKING:
    from lightgbm import Booster

_EARLY_ROUNDS = 10  # divided by the learning rate
_MOST_LABELS_A_SPLIT = 16  # each is a step of a prediction
_FEWEST_BAGGED = 20  # rows on average; LightGBM fails if a round happens to draw none
_TREES_TO_RANK = 30  # enough to tell which numbers are used most


def fit_lightgbm(
    rows: TrainingSet, *, rounds: Sequence[int], pairs: int, categories: str, **settings: Any
) -> Sequence[Trees | Derived]:
    """Return one predictor for each number of rounds, all from a single run.

    With watched rows the list ends at the first number that did no better than the one before.
    """
    width = rows.width
    (rows, units) = with_plain_targets(rows)
    if expansion := pairs > 1 and _with_arithmetic(rows, pairs, settings):
        watched = rows.watched and (expansion.apply(rows.watched[0]), rows.watched[1])
        rows = replace(rows, matrix=expansion.apply(rows.matrix), watched=watched)
    codes = CategoryCodes.of(rows, native=categories == "native")
    booster, reached = train_booster(rows, rounds, codes, **settings)
    whole = units.tree_outputs(plain_trees(booster, rows, codes))
    found = [first_trees(whole, count * booster.num_model_per_iteration()) for count in reached]
    return [Derived(width, expansion, trees) for trees in found] if expansion else found


def _with_arithmetic(rows: TrainingSet, count: int, settings: Settings) -> Expansion | None:
    """Return the features and the arithmetic of the numbers that a few quick trees use most."""
    if rows.zeros is None or len(numbers := rows.numbers[~np.isnan(rows.zeros[rows.numbers])]) < 2:
        return None
    if len(numbers) > count:
        quick: Settings = settings | {"learning_rate": 0.2, "extra_trees": False}
        rounds = -(-_TREES_TO_RANK // rows.task.outputs)
        codes = CategoryCodes.of(rows, native=False)
        booster, _ = train_booster(replace(rows, watched=None), [rounds], codes, **quick)
        gains = booster.feature_importance("gain")[numbers]
        numbers = numbers[np.argsort(-gains, kind="stable")[:count]]
    return Expansion(np.arange(rows.width), numbers, (Pairs.among(rows.zeros[numbers]),))


def train_booster(
    rows: TrainingSet,
    rounds: Sequence[int],
    codes: CategoryCodes,
    *,
    leaves: int,
    learning_rate: float,
    feature_share: float,
    row_share: float,
    leaf_rows: int,
    bins: int,
    extra_trees: bool,
) -> tuple["Booster", list[int]]:
    """Return the booster, and the numbers of rounds that it reached."""
    # Imported here, so that a system without OpenMP loses this candidate and not the whole run.
    import lightgbm

    outputs = len(rows.scored) if rows.classifies else 1
    objective = "multiclass" if outputs > 1 else "binary" if rows.classifies else "regression"
    settings = {
        "objective": "custom" if rows.has_tags else objective,
        "num_class": outputs,
        "num_leaves": leaves,
        "learning_rate": learning_rate,
        "min_data_in_leaf": leaf_rows or int(np.clip(len(rows.targets) // 200, 2, 20)),
        "min_data_in_bin": 1,
        "max_bin": bins,
        "feature_fraction": feature_share,
        "bagging_fraction": min(max(row_share, _FEWEST_BAGGED / len(rows.targets)), 1),
        "bagging_freq": 1,
        "extra_trees": extra_trees,
        "min_data_per_group": 10,
        "max_cat_threshold": _MOST_LABELS_A_SPLIT,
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
        weights = rows.weights if like is None else None
        if rows.has_tags:
            targets = np.zeros(len(targets))
        elif rows.classifies:
            known = np.isin(targets, rows.present)
            matrix = matrix[known]
            targets = np.searchsorted(rows.present, targets[known])
        matrix = codes.apply(matrix)
        matrix = matrix if isinstance(matrix, np.ndarray) else sparse.csr_matrix(matrix)
        return lightgbm.Dataset(
            matrix, targets, like, weights, categorical_feature=codes.places, params=settings
        )

    training = dataset(rows.matrix, rows.targets)
    booster = lightgbm.Booster(settings, training)
    watched = rows.watched
    is_classes = rows.task.is_exclusive
    if watched and (not is_classes or np.isin(watched[1], rows.present).any()):
        booster.add_valid(dataset(*watched, training), "watched")
    slopes, loss = _of_tags(rows) if rows.has_tags else (None, None)
    done = 0
    losses = list[float]()
    for at, count in enumerate(rounds, start=1):
        for _ in range(count - done):
            if booster.current_iteration() and rows.deadline.stops():
                return booster, [*rounds[: max(at - 1, 1)]]
            booster.update(fobj=slopes)
        done = count
        losses += [result[2] for result in booster.eval_valid(loss)]
        if rows.has_stopped_gaining(losses, is_early=count < _EARLY_ROUNDS / learning_rate):
            return booster, [*rounds[:at]]
    return booster, [*rounds]


def _of_tags(rows: TrainingSet) -> tuple[Any, Any]:
    """Return the objective and the watched loss of a tree for each tag, which LightGBM lacks."""
    prior = rows.tag_logits.astype(np.float32)
    marks = np.asfortranarray(rows.one_vs_rest)
    weights = rows.row_weights[:, None].astype(np.float32)

    def slopes(scores: np.ndarray, _: Any) -> tuple[np.ndarray, np.ndarray]:
        proba = expit(scores.reshape(marks.shape).astype(np.float32) + prior)
        first, second = weights * (proba - marks), weights * proba * (1 - proba)
        return first.reshape(scores.shape), second.reshape(scores.shape)

    def loss(scores: np.ndarray, _: Any) -> tuple[str, float, bool]:
        assert rows.watched is not None
        truth = rows.marks(rows.watched[1])
        logits = scores.reshape(truth.shape) + prior
        return "log_loss", float((np.logaddexp(0, logits) - truth * logits).mean()), False

    return slopes, loss


def _work(size: Size, settings: Settings) -> float:
    """Each level of each tree goes over the entries, and each leaf over the features' bins."""
    numbers = size.numbers + 2 * min(settings["pairs"], size.numbers) ** 2
    # A class's tree soon runs out of rows of that class to split.
    leaves = min(settings["leaves"], size.rows / (10 * size.outputs**0.5) + 2)
    bins = numbers * min(settings["bins"], size.rows) * 0.7 + 6 * size.labels + 12 * size.terms
    entries = size.rows * (numbers + size.categories + 3 * size.row_terms)
    scans = leaves * bins * (11 if settings["extra_trees"] else 15)
    tree = settings["feature_share"] * (scans + 0.5 * entries * log2(leaves))
    tree += 2e4 + 3000 * leaves + size.rows * (25 + 3 * log2(leaves))
    return settings["rounds"] * size.outputs * tree + 100 * entries


LIGHTGBM = Learner(
    name="lightgbm",
    title=Phrase("LightGBM", "LightGBM"),
    function=fit_lightgbm,
    settings={
        "leaves": whole_number(2, 4096, 31),
        "learning_rate": Setting(Share, 0.1),
        "feature_share": Setting(Share, 0.6),
        "rounds": whole_number(1, 20_000, 100),
        "row_share": Setting(Share, 1.0),
        "leaf_rows": whole_number(0, 10**6, 0),
        "bins": whole_number(2, 1023, 255),
        "extra_trees": Setting(bool, False),
        "categories": Setting(Literal["one-of-k", "native"], "one-of-k"),
        "pairs": whole_number(0, 30, 0),
        "text": Setting(bool, True),
    },
    work=_work,
    reads=text_if_wanted,
    view=View(most_terms=TERMS_FOR_TREES),
    path="rounds",
    stops=True,
    averages=True,
)
