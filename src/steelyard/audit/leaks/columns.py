"""What one column tells of the target, on its own."""

import numpy as np

from steelyard.core.arrays import Floats
from steelyard.features.prepared import Categories, TextPairs, Texts
from steelyard.metrics.association import rank_correlation
from steelyard.metrics.predictions import Predictions
from steelyard.metrics.weighting import ratio
from steelyard.search.problem import Problem
from steelyard.splits.stratified import Fold
from steelyard.tasks.catalog import behaviour_of


def values_of(problem: Problem, name: str) -> Floats:
    """Return a number, a date in days, a category's code or 0 for texts. NaN is blank."""
    prepared, rows = problem.prepared[name], problem.target.rows
    if isinstance(prepared, Categories):
        blank = prepared.distinct.index("") if "" in prepared.distinct else -1
        return np.where(prepared.codes[rows] == blank, np.nan, prepared.codes[rows])
    if isinstance(prepared, Texts):
        return np.array([0 if prepared.texts[row].strip() else np.nan for row in rows])
    if isinstance(prepared, TextPairs):
        return np.zeros(len(rows))
    return prepared[rows] if prepared.ndim == 1 else prepared[rows, 0]


def is_recoding(values: Floats, truth: np.ndarray) -> bool:
    """Return whether a column is the target under other names, which needs no probe."""
    codes, own = (np.unique(column, return_inverse=True)[1] for column in (values, truth))
    count = own.max() + 1
    pairs = len(np.unique(codes * (own.max() + 1) + own))
    repeats = count <= len(truth) / 5
    return bool(np.array_equal(values, truth) or (repeats and codes.max() + 1 == count == pairs))


def skill_alone(problem: Problem, values: Floats, is_label: bool, folds: list[Fold]) -> float:
    """Score a model that gives a row the usual target of its value, or of the nearest number.

    A blank is a value of its own; and whether a cell is blank may tell more than what it holds.
    """
    target = problem.target
    task = target.task
    outcomes = target.task.encode(target.values)
    truth = target.values[np.concatenate([fold.validation for fold in folds])]

    def of(values: Floats) -> float:
        guesses = usual_outcomes(values, outcomes, folds, is_label, evened=bool(task.classes))
        return behaviour_of(task).skill(
            Predictions(task, truth, task.decide(guesses), seed=problem.seed)
        )

    blanks = np.isnan(values)
    if blanks.any():
        return max(of(values), of(blanks.astype(np.float64)))
    if is_label or task.classes:
        return of(values)
    # The nearest value misses far in a long tail, where the ranks still show a logarithm.
    return max(of(values), rank_correlation(values, target.values) ** 2)


def usual_outcomes(
    values: Floats, outcomes: Floats, folds: list[Fold], is_label: bool, *, evened: bool = False
) -> Floats:
    """Return for each validation row the mean outcomes of the training rows with its value."""
    keys = np.where(np.isnan(values), np.nanmax(np.r_[np.abs(values), 0]) * 4 + 1, values)
    return np.concatenate([_usual(keys, outcomes, fold, is_label, evened) for fold in folds])


def _usual(keys: Floats, outcomes: Floats, fold: Fold, is_label: bool, evened: bool) -> Floats:
    seen, place = np.unique(keys[fold.training], return_inverse=True)
    sums = np.column_stack([np.bincount(place, outcome) for outcome in outcomes[fold.training].T])
    overall = outcomes[fold.training].mean(axis=0)
    wanted = keys[fold.validation]
    nearest = np.searchsorted((seen[1:] + seen[:-1]) / 2, wanted)
    usual = (sums / np.bincount(place)[:, None])[nearest]
    if is_label:
        usual[seen[nearest] != wanted] = overall
    # Classes count equally, so a value speaks for the class that it is most typical of.
    return ratio(usual, overall, otherwise=0) if evened else usual
