"""The default candidates, chosen by the shape of the training rows."""

from typing import Any

import numpy as np

from steelyard.core.recipe import Grid
from steelyard.features.prepared import Categories
from steelyard.search.problem import Problem

_MANY_LABELS = 30
_MOST_ROWS_FOR_KERNELS = 6000
_MOST_ROWS_FOR_FORESTS = 20_000
# On n-grams a forest's trees grow very deep, and boosting grows one for every class in each round.
_MANY_TEXTS, _MOST_CLASSES_ON_TEXT = 2000, 5
_ROUNDS = [25, 50, 100, 150, 200, 300, 450, 700, 1000, 1500]


def default_grids(problem: Problem) -> tuple[Grid, ...]:
    """The simplest come first, and so win ties."""
    kinds, classes = {column.kind for column in problem.columns}, len(problem.target.task.classes)
    guess = Grid("guess", {} if classes else {"answer": ["mean", "median"]})
    if kinds == {"text"}:
        return (guess, *_for_text(classes), *_boosted_text(classes))
    linear = _for_text(classes) if "text" in kinds else [_for_tables(classes)]
    return (guess, *linear, *_for_ratings(problem), *_nonlinear(problem, "text" in kinds))


def _for_text(classes: int) -> list[Grid]:
    if not classes:
        return [Grid("ridge", {"alpha": [0.3, 1.0, 3.0, 10.0]})]
    return [
        Grid("naive_bayes", {"alpha": [0.03, 0.1, 0.3], "form": ["complement"]}),
        Grid("linear_svm", {"C": [0.03, 0.1, 0.3, 1.0]}),
        Grid("nb_svm", {"C": [0.03, 0.1, 0.3, 1.0]}),
    ]


def _boosted_text(classes: int) -> list[Grid]:
    """Each round grows a tree for every class, and on text alone trees only ever help a blend."""
    if classes > 2:
        return []
    return [Grid("lightgbm", {"leaves": [15], "feature_share": [0.2], "rounds": _ROUNDS[:6]})]


def _for_tables(classes: int) -> Grid:
    if classes:
        return Grid("logistic", {"C": [0.01, 0.1, 1.0, 10.0]})
    return Grid("ridge", {"alpha": [0.1, 1.0, 10.0, 100.0]})


def _labels_in(problem: Problem) -> dict[str, int]:
    """How many each category column has, the most first."""
    counts = {
        name: len(np.unique(labels.codes[problem.target.rows]))
        for name, labels in problem.prepared.items()
        if isinstance(labels, Categories)
    }
    return dict(sorted(counts.items(), key=lambda each: (-each[1], each[0])))


def _for_ratings(problem: Problem) -> list[Grid]:
    """Two columns of many labels that each recur may be users and items."""
    recurring = [
        n for n, count in _labels_in(problem).items() if _MANY_LABELS < count < len(problem) / 4
    ]
    if problem.target.task.classes or len(recurring) < 2:
        return []
    user, item = recurring[:2]
    return [Grid("factors", {"user": [user], "item": [item]})]


def _nonlinear(problem: Problem, has_text: bool) -> list[Grid]:
    rows, classes = len(problem), len(problem.target.task.classes)
    # Trees are poor at picking from thousands of one-of-K features.
    crowded = max(_labels_in(problem).values(), default=0) > _MANY_LABELS and classes <= 10
    steps: dict[str, Any] = {"encode": ["both"]} if crowded else {}
    # Among few columns, a tree must see most of them to find how they act together.
    grids, share = [], round(float(np.clip(4 / len(problem.columns), 0.4, 1)), 2)
    if rows <= _MOST_ROWS_FOR_KERNELS and classes <= 20:
        grids.append(Grid("rbf_svm", {"C": [1.0, 3.0, 10.0], "gamma": [0.2, 1.0]}))
    many_texts = has_text and rows > _MANY_TEXTS
    if rows <= _MOST_ROWS_FOR_FORESTS and classes <= 20 and not many_texts:
        grids.append(Grid("forest", {"feature_share": [0.1 if has_text else share], **steps}))
    if many_texts and classes > _MOST_CLASSES_ON_TEXT:
        return grids
    if classes > 20:
        boosted = {"leaves": [7], "learning_rate": [0.2], "rounds": _ROUNDS[:3]}
    elif classes > 2:
        boosted = {"leaves": [15], "learning_rate": [0.1], "rounds": _ROUNDS[:7]}
    else:
        boosted = {
            "leaves": [7, 31],
            "learning_rate": [0.05 if rows < 10_000 else 0.1],
            "rounds": _ROUNDS,
        }
    return [*grids, Grid("lightgbm", {**boosted, "feature_share": [share], **steps})]
