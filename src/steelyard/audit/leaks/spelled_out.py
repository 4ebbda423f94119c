"""A class that two or three columns spell out, as a bid's lower and upper bound do its answer."""

from collections.abc import Collection, Mapping

import numpy as np
import polars as pl

from steelyard.audit.evidence import ENOUGH, FEW, FEWEST, NEGLIGIBLE
from steelyard.core.arrays import Floats, Ints
from steelyard.metrics.predictions import Predictions
from steelyard.search.problem import Problem
from steelyard.tasks.catalog import behaviour_of

_MOST_COLUMNS = 3  # a rule of more is what a model is there to find


def spelling_columns(
    problem: Problem, values: Mapping[str, Floats], labels: Collection[str]
) -> list[str]:
    """Return the columns of a small decision tree that gets all but a few rows right, if any."""
    from sklearn.tree import DecisionTreeClassifier

    truth, task = problem.target.values, problem.task
    names = sorted(name for name in values if _may_be_coded(values[name], name in labels))
    if len(names) < 2 or len(task.classes) > ENOUGH:
        return []
    table = np.column_stack(
        [_ranks(_usual_class(values[n], truth) if n in labels else values[n]) for n in names]
    )
    tree = DecisionTreeClassifier(
        max_leaf_nodes=_MOST_COLUMNS * len(task.classes),
        min_samples_leaf=FEWEST,
        min_impurity_decrease=NEGLIGIBLE / len(task.classes),
        class_weight="balanced",
        random_state=0,
    ).fit(table, truth)
    used = [name for name, share in zip(names, tree.feature_importances_, strict=True) if share]
    is_exact = (
        behaviour_of(task).skill(Predictions(task, truth, tree.predict(table))) >= 1 - NEGLIGIBLE
    )
    return used if is_exact and 1 < len(used) <= _MOST_COLUMNS else []


def _may_be_coded(values: Floats, is_label: bool) -> bool:
    """Measures that part the classes are only good ones, and many labels are learned by heart."""
    rows = np.unique(values, return_counts=True)[1]
    return bool(len(rows) <= ENOUGH if is_label else rows.max() >= FEW * len(values))


def _usual_class(codes: Floats, truth: Ints) -> Floats:
    """Put the labels in an order in which one cut parts those of different classes."""
    places = np.unique(codes, return_inverse=True)[1]
    return (np.bincount(places, truth) / np.bincount(places))[places]


def _ranks(values: Floats) -> Floats:
    """The tree works in single precision, which would blur times and long numbers."""
    return pl.Series(values, nan_to_null=True).rank("dense").to_numpy()
