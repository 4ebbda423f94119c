"""A quick model, for asking what some columns are worth or what a split would show."""

import numpy as np

from steelyard.core.parallel import Threads
from steelyard.core.recipe import RECIPE_FORMAT, Grid, Recipe, Split
from steelyard.core.tasks import Multilabel, Regression, Task
from steelyard.metrics.labels import class_recall
from steelyard.metrics.predictions import Predictions
from steelyard.metrics.table import METRICS
from steelyard.metrics.weighting import mean_where_defined, ratio
from steelyard.search.portfolio import bins_for
from steelyard.search.problem import Problem
from steelyard.search.scheduler import Resources
from steelyard.search.selection import search
from steelyard.search.winner import SearchResult

PROBE_ROWS = 4000  # a probe then takes a second or two, and tells apart scores 0.03 apart
_MOST_OUTPUTS_TO_BOOST = 20  # each has a tree of its own in every round


def probe(problem: Problem, threads: Threads, split: Split | None = None) -> SearchResult:
    """Return the better of one linear model and one small boosted one."""
    kinds = {column.kind for column in problem.columns}
    linear = Grid("linear_svm", {"C": 0.3}) if "text" in kinds else Grid("logistic")
    grids = [Grid("ridge") if isinstance(problem.task, Regression) else linear]
    if kinds != {"text"} and problem.task.outputs <= _MOST_OUTPUTS_TO_BOOST:
        settings = {"leaves": 15, "rounds": 60, "learning_rate": 0.15, "feature_share": 1}
        grids.append(Grid("lightgbm", {**settings, "bins": bins_for(problem, 255)}))
    recipe = Recipe(format=RECIPE_FORMAT, split=split or Split(folds=3), candidates=tuple(grids))
    return search(problem.by_wording, recipe, Resources(threads))


def skill(task: Task, rows: Predictions) -> float:
    """Return 0 for guessing and 1 for perfection: R², or balanced accuracy beyond chance."""
    if isinstance(task, Regression):
        return float(np.nan_to_num(METRICS["r2"].measure(rows)))
    if isinstance(task, Multilabel):  # Youden's index, which is the same for a yes or no
        sums = rows.confusion
        assert sums.rows is not None
        false_alarms = ratio(sums.predicted - sums.correct, sums.rows - sums.actual)
        return float(np.nan_to_num(mean_where_defined(class_recall(sums) - false_alarms)))
    chance = 1 / max(int(np.count_nonzero(rows.confusion.actual)), 2)
    return (METRICS["balanced_accuracy"].measure(rows) - chance) / (1 - chance)
