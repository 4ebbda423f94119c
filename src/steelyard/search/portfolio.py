"""The default candidates, chosen by the shape of the training rows."""

import numpy as np

from steelyard.core.recipe import Grid
from steelyard.core.tasks import Multiclass, Regression, Task
from steelyard.features.prepared import Categories
from steelyard.search.problem import Problem

# Past this, one-hot features are too thin for a tree to pick from, and a column may name users.
_MANY_LABELS = 30
_MOST_ROWS_FOR_KERNELS = 6000  # their time grows with the square of the rows
_MOST_ROWS_FOR_FORESTS = 20_000  # their size grows with the rows: each is a leaf of every tree
# Kernels, forests and boosting all cost about as much again for every class.
_MANY_CLASSES = 20
_MOST_CLASSES_TO_ENCODE = 10  # target encoding makes a dense feature for each class
_MANY_TEXTS = 2000  # on n-grams a forest's trees grow very deep, and take minutes
_MOST_CLASSES_ON_TEXT = 5  # beside many texts, boosting more than these takes minutes too
_ROUNDS = [25, 50, 100, 150, 200, 300, 450, 700, 1000, 1500]


def default_grids(problem: Problem) -> tuple[Grid, ...]:
    """Return the grids to search. The simplest come first, and so win ties."""
    kinds, task = {column.kind for column in problem.columns}, problem.task
    guess = Grid("guess", {"answer": ["mean", "median"]} if isinstance(task, Regression) else {})
    linear = _linear(task, "text" in kinds)
    if kinds != {"text"}:
        return (guess, *linear, *_for_ratings(problem), *_nonlinear(problem, "text" in kinds))
    # Each round grows a tree for every class, and on text alone trees only ever help a blend.
    if isinstance(task, Multiclass):
        return (guess, *linear)
    boosted = Grid("lightgbm", {"leaves": [15], "feature_share": [0.2], "rounds": _ROUNDS[:6]})
    return (guess, *linear, boosted)


def _linear(task: Task, has_text: bool) -> list[Grid]:
    if isinstance(task, Regression):
        alphas = [0.3, 1.0, 3.0, 10.0] if has_text else [0.1, 1.0, 10.0, 100.0]
        return [Grid("ridge", {"alpha": alphas})]
    if not has_text:
        return [Grid("logistic", {"C": [0.01, 0.1, 1.0, 10.0]})]
    return [
        Grid("naive_bayes", {"alpha": [0.03, 0.1, 0.3], "form": ["complement"]}),
        Grid("linear_svm", {"C": [0.03, 0.1, 0.3, 1.0]}),
        Grid("nb_svm", {"C": [0.03, 0.1, 0.3, 1.0]}),
    ]


def _label_counts(problem: Problem) -> dict[str, int]:
    """Return how many labels each category column has, the most first."""
    counts = {
        name: len(np.unique(labels.codes[problem.target.rows]))
        for name, labels in problem.prepared.items()
        if isinstance(labels, Categories)
    }
    return dict(sorted(counts.items(), key=lambda each: (-each[1], each[0])))


def _for_ratings(problem: Problem) -> list[Grid]:
    """Take two columns of many labels that each recur for users and items."""
    counts = _label_counts(problem)
    recurring = [name for name in counts if _MANY_LABELS < counts[name] < len(problem) / 4]
    if not isinstance(problem.task, Regression) or len(recurring) < 2:
        return []
    return [Grid("factors", {"user": recurring[:1], "item": recurring[1:2]})]


def _nonlinear(problem: Problem, has_text: bool) -> list[Grid]:
    rows, outputs = len(problem), problem.task.outputs
    crowded = max(_label_counts(problem).values(), default=0) > _MANY_LABELS
    steps = {"encode": ["both"]} if crowded and outputs <= _MOST_CLASSES_TO_ENCODE else {}
    # Among few columns, a tree must see most of them to find how they act together.
    grids, share = [], round(float(np.clip(4 / len(problem.columns), 0.4, 1)), 2)
    if rows <= _MOST_ROWS_FOR_KERNELS and outputs <= _MANY_CLASSES:
        grids.append(Grid("rbf_svm", {"C": [1.0, 3.0, 10.0], "gamma": [0.2, 1.0]}))
    many_texts = has_text and rows > _MANY_TEXTS
    if rows <= _MOST_ROWS_FOR_FORESTS and outputs <= _MANY_CLASSES and not many_texts:
        grids.append(Grid("forest", {"feature_share": [0.1 if has_text else share], **steps}))
    if many_texts and outputs > _MOST_CLASSES_ON_TEXT:
        return grids
    if outputs > _MANY_CLASSES:
        boosted = {"leaves": [7], "learning_rate": [0.2], "rounds": _ROUNDS[:3]}
    elif isinstance(problem.task, Multiclass):
        boosted = {"leaves": [15], "learning_rate": [0.1], "rounds": _ROUNDS[:7]}
    else:
        rate = 0.05 if rows < 10_000 else 0.1
        boosted = {"leaves": [7, 31], "learning_rate": [rate], "rounds": _ROUNDS}
    return [*grids, Grid("lightgbm", {**boosted, "feature_share": [share], **steps})]
