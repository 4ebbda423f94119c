"""A quick model, for asking what some columns are worth or what a split would show."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from steelyard.core.parallel import Threads
from steelyard.core.recipe import RECIPE_FORMAT, Grid, Recipe, Split
from steelyard.metrics.predictions import Predictions
from steelyard.metrics.table import METRICS
from steelyard.search.problem import Problem
from steelyard.search.scheduler import Resources
from steelyard.search.selection import SearchResult, search

MOST_ROWS = 4000
_FEWEST_OF_A_CLASS = 20


def sampled(problem: Problem, most: int = MOST_ROWS) -> Problem:
    """Whole groups, or whole families of copies, until there are enough rows."""
    if len(problem) <= most:
        return problem
    target = problem.target
    units = next(each for each in (target.groups, target.copies, target.rows) if each is not None)
    luck = np.random.default_rng(problem.seed).random(int(units.max()) + 1)[units]
    return problem.take(np.sort(np.argsort(luck, kind="stable")[:most]))


def screening_sample(problem: Problem, most: int) -> Problem:
    """A sample that still has enough rows of every class for the folds to judge it."""
    if len(problem) <= most:
        return problem
    target = problem.target
    kept = np.isin(target.rows, sampled(problem, most).target.rows)
    if target.task.classes:
        for rare in np.flatnonzero(
            np.bincount(target.values[kept], minlength=len(target.task.classes))
            < _FEWEST_OF_A_CLASS
        ):
            kept[np.flatnonzero(target.values == rare)[:_FEWEST_OF_A_CLASS]] = True
    return problem.take(np.flatnonzero(kept))


def without(problem: Problem, names: Collection[str]) -> Problem:
    columns = tuple(each for each in problem.columns if each.name not in names)
    prepared = {each.name: problem.prepared[each.name] for each in columns}
    return replace(problem, columns=columns, prepared=prepared)


def probe(problem: Problem, executor: Threads, split: Split | None = None) -> SearchResult:
    """The better of one linear model and one small boosted one."""
    classes, kinds = len(problem.target.task.classes), {column.kind for column in problem.columns}
    linear = Grid("linear_svm", {"C": 0.3}) if "text" in kinds else Grid("logistic")
    grids = [linear if classes else Grid("ridge")]
    if kinds != {"text"} and classes <= 20:
        grids.append(
            Grid(
                "lightgbm", {"leaves": 15, "rounds": 60, "learning_rate": 0.15, "feature_share": 1}
            )
        )
    recipe = Recipe(
        format=RECIPE_FORMAT, target="", split=split or Split(folds=3), candidates=tuple(grids)
    )
    return search(problem, recipe, Resources(executor))[0]


def skill(rows: Predictions) -> float:
    """0 for guessing and 1 for perfection: R², or balanced accuracy beyond chance."""
    if not rows.classes:
        return float(np.nan_to_num(METRICS["r2"].measure(rows)))
    chance = 1 / max(int(np.count_nonzero(rows.confusion.actual)), 2)
    return (METRICS["balanced_accuracy"].measure(rows) - chance) / (1 - chance)
