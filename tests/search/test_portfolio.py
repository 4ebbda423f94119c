import numpy as np
import pytest

from steelyard.core.recipe import Column
from steelyard.core.tasks import Multiclass
from steelyard.metrics.table import METRICS
from steelyard.schema.target import Target
from steelyard.search.portfolio import default_grids
from steelyard.search.problem import Problem


@pytest.mark.parametrize(
    ("rows", "classes", "trees"),
    [(2000, 10, {"forest", "lightgbm"}), (2001, 5, {"lightgbm"}), (2001, 6, set())],
)
def test_trees_beside_text_are_tried_only_while_they_are_quick(rows, classes, trees):
    names, places = tuple(map(str, range(classes))), np.arange(rows)
    target = Target("y", Multiclass(names), places, places % classes)
    columns = (Column("note", "text"), Column("amount", "number"))
    grids = default_grids(Problem(columns, {}, target, METRICS["macro_f1"], 0))
    assert {grid.learner for grid in grids} & {"forest", "lightgbm"} == trees
