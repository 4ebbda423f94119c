"""What a quick model of the labelled points says of the others, and how sure it is."""

from dataclasses import dataclass

import numpy as np

from steelyard.core.arrays import Floats, Targets
from steelyard.core.concurrency.parallel import Threads
from steelyard.core.recipe import Split
from steelyard.learners.kernel.cosine import COSINE_KERNEL
from steelyard.learners.kernel.ridge import KERNEL_RIDGE
from steelyard.learners.predictors import Predictor
from steelyard.learners.training_set import TrainingSet
from steelyard.metrics.table import METRICS
from steelyard.schema.target import Target
from steelyard.search.problem import Problem
from steelyard.search.validation import Validator
from steelyard.splits.schemes import validation_folds
from steelyard.splits.stratified import Fold
from steelyard.tasks.catalog import behaviour_of

_FEWEST_LABELS = 6
_ALPHAS = (0.1, 0.5, 2.5)
_CENTRES = 1000  # of the kernel; a round is to feel immediate


@dataclass(frozen=True)
class Opinion:
    answers: Targets
    acquisition_scores: Floats  # the higher, the more a label would teach


def opinion_of(
    target: Target, labelled: Floats, others: Floats, *, is_text: bool, seed: int, threads: Threads
) -> Opinion | None:
    """Return None if there are too few labels, or too few kinds of them, to learn anything."""
    if len(labelled) < _FEWEST_LABELS or not labelled.size or not target.values.size:
        return None
    if not np.ptp(target.codes):
        return None
    learner = COSINE_KERNEL if is_text else KERNEL_RIDGE
    task = target.task
    usual = learner.defaults | {"centres": _CENTRES}
    variants = [usual | {"alpha": alpha} for alpha in _ALPHAS]
    rows = TrainingSet(labelled, target.values, task, np.zeros(labelled.shape[1], bool), seed)
    folds = validation_folds(target, Split(), seed)

    def fit(fold: Fold) -> list[Predictor]:
        return learner.fit(rows.take(fold.training), variants)

    by_variant = list(zip(*threads.map(fit, folds), strict=True))
    validator = Validator(Problem((), {}, target, METRICS[task.default_metric()], seed), folds)
    validated = [
        validator.validate(
            np.concatenate(
                [m.apply(labelled[f.validation]) for m, f in zip(predictors, folds, strict=True)]
            ),
            len(folds),
        )
        for predictors in by_variant
    ]
    best = int(np.argmin([validation.loss for validation in validated]))
    if not task.classes:  # the folds' models disagree where labels are wanting
        scores = np.stack(
            [*threads.map(lambda predictor: predictor.apply(others), by_variant[best])]
        )
        return Opinion(
            validated[best].decision.apply(scores.mean(axis=0)).predicted, scores.std(axis=0)[:, 0]
        )
    [model] = learner.fit(rows, [variants[best]])
    scores = model.apply(others)
    output = validated[best].decision.apply(scores)
    assert output.proba is not None
    return Opinion(output.predicted, behaviour_of(task).acquisition_scores(output.proba))
