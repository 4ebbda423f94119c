"""A quick model, for asking what some columns are worth or what a split would show."""

from steelyard.core.concurrency.parallel import Threads
from steelyard.core.recipe import RECIPE_FORMAT, Grid, Recipe, Split
from steelyard.search.problem import Problem
from steelyard.search.running.scheduler import Resources
from steelyard.search.selection import search
from steelyard.search.space.portfolio import bins_for
from steelyard.search.winner import SearchResult
from steelyard.tasks.catalog import behaviour_of

PROBE_ROWS = 4000  # a probe then takes a second or two, and tells apart scores 0.03 apart
_MOST_OUTPUTS_TO_BOOST = 20  # each has a tree of its own in every round


def probe(problem: Problem, threads: Threads, split: Split | None = None) -> SearchResult:
    """Return the better of one linear model and one small boosted one."""
    kinds = {column.kind for column in problem.columns}
    grids = [behaviour_of(problem.task).linear_grid(is_wide="text" in kinds)]
    if kinds != {"text"} and problem.task.outputs <= _MOST_OUTPUTS_TO_BOOST:
        settings = {"leaves": 15, "rounds": 60, "learning_rate": 0.15, "feature_share": 1}
        grids.append(Grid("lightgbm", {**settings, "bins": bins_for(problem, 255)}))
    recipe = Recipe(format=RECIPE_FORMAT, split=split or Split(folds=3), candidates=tuple(grids))
    return search(problem.by_wording, recipe, Resources(threads))
