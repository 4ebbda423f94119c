"""Leaks of tags: a column that gives one away, and cells that list them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from steelyard.audit.evidence import FEWEST, MOST, MOST_TRIED
from steelyard.audit.leaks.columns import usual_outcomes, values_of
from steelyard.core.recipe import Split
from steelyard.core.tasks import YES_OR_NO
from steelyard.features.prepared import Categories
from steelyard.metrics import labels
from steelyard.metrics.labels import Confusion
from steelyard.metrics.weighting import Weighting
from steelyard.search.problem import Problem
from steelyard.splits.schemes import validation_folds


def tags_nearly_given(problem: Problem) -> Iterator[Problem]:
    """Yield, as a problem of yes or no, each tag that some column alone nearly gives."""
    target = problem.target
    chosen = set[int]()
    folds = validation_folds(target, Split(), problem.seed)
    truth = target.values[np.concatenate([fold.validation for fold in folds])]
    is_common = np.minimum(truth.sum(axis=0), (~truth).sum(axis=0)) >= FEWEST
    for name in problem.names:
        values = values_of(problem, name)
        is_label = isinstance(problem.prepared[name], Categories)
        given = usual_outcomes(values, target.task.encode(target.values), folds, is_label) > 0.5
        # A topic holds all the rows of a rare tag, and many more. So both sides need a high F1.
        sides = (
            labels.class_f(Confusion.count(target.task, *pair, Weighting()))
            for pair in ((truth, given), (~truth, ~given))
        )
        f1 = np.nan_to_num(np.minimum(*sides)) * is_common
        chosen.update(at for at in np.argsort(-f1)[:MOST_TRIED] if f1[at] >= MOST)
    for at in sorted(chosen):
        own = target.values[:, at].astype(np.int64)
        yield replace(problem, target=replace(target, task=YES_OR_NO, values=own))
