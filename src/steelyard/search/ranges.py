"""Learning a model's ranges from its out-of-fold predictions."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from msgspec import structs
from scipy.optimize import minimize

from steelyard.core.arrays import Floats
from steelyard.core.concurrency.parallel import Threads
from steelyard.core.recipe import Split, Steps
from steelyard.features.pipeline import FeatureSpec
from steelyard.learners.trees.boosting import LIGHTGBM
from steelyard.model.pipeline import Pipeline
from steelyard.model.ranges import LEAST_FACTOR, Ranges, Spread
from steelyard.search.problem import Problem
from steelyard.search.validation import Validation
from steelyard.splits.schemes import validation_folds
from steelyard.tasks.catalog import behaviour_of

_MOST_ROWS = 20_000  # they give a coverage to within half a point
_QUANTILE = 0.85  # of the misses, which a spread follows: near the usual coverages, and steadier
_ROWS_A_KNOT = 250
_MOST_KNOTS = 8
_ROWS_A_GROUP = 2  # a subject's rows miss alike, so they are worth little more than one
_SMOOTHNESS = 0.1  # the penalty on the squared step between two knots' logarithms
_SOFTNESS = 0.1  # of the loss's corner, so that it has a slope everywhere
_SMALLEST_MISS = 1e-3  # of the mean one; a perfect answer has no logarithm
_FEWEST_ROWS_FOR_TREES = 200
_MOST_FEATURES_FOR_TREES = 1000
_TREES = {"leaves": 6, "learning_rate": 0.08, "leaf_rows": 20, "bins": 31, "feature_share": 0.5}
_ROUNDS = (15, 40, 100)
_CLEAR_GAIN = 1.5  # standard errors
_ROWS_ON_A_BOUND = 5, 0.01  # so many rows, and such a share, sit on the end of a scale


def learn_ranges(validation: Validation, training: Problem, threads: Threads | None) -> Ranges:
    """With `threads`, also try whether the columns tell how large a miss will be."""
    answers, rows = validation.predictions, validation.problem.unweighted
    firsts = validation.distinct
    some = firsts[np.linspace(0, len(firsts) - 1, min(len(firsts), _MOST_ROWS)).astype(int)]
    answers = answers.take(some)
    rows = rows.take(some)
    misses = behaviour_of(rows.task).nonconformity(answers)
    if answers.proba is not None:
        return Ranges(np.sort(misses))
    groups = np.arange(len(rows)) if rows.target.groups is None else rows.target.groups
    worth = min(len(rows), _ROWS_A_GROUP * len(np.unique(groups)))
    spread = _line(answers.answers, misses, worth)
    misses = misses / spread.along(answers.answers)
    if threads and worth >= _FEWEST_ROWS_FOR_TREES and (learned := _trees(rows, misses, threads)):
        spread = structs.replace(spread, trees=learned[0])
        misses = misses / learned[1]
    least, most = (_bound(training.target.values, end) for end in (np.min, np.max))
    floor = validation.decision.lowest
    return Ranges(np.sort(misses), spread, floor if least is None else least, most)


def _bound(amounts: Floats, end: Callable[[Floats], float]) -> float | None:
    value = float(end(amounts))
    rows, share = _ROWS_ON_A_BOUND
    return value if (amounts == value).sum() >= max(rows, share * len(amounts)) else None


def _losses(misses: Floats, sizes: Floats) -> tuple[Floats, Floats]:
    """Return a quantile's loss on logarithms, which one huge miss cannot sway, and its slope."""
    over = np.log(np.maximum(misses, _SMALLEST_MISS) / sizes)
    loss = _QUANTILE * over + _SOFTNESS * np.logaddexp(0, -over / _SOFTNESS)
    return loss, (0.5 - 0.5 * np.tanh(over / (2 * _SOFTNESS)) - _QUANTILE) / sizes


def _line(predicted: Floats, misses: Floats, worth: int) -> Spread:
    """The rows are `worth` so many independent ones."""
    count = int(np.clip(worth // _ROWS_A_KNOT, 2, _MOST_KNOTS))
    unit = misses.mean() or 1.0
    knots = np.unique(np.quantile(predicted, np.linspace(0, 1, count)))
    shares = np.column_stack([np.interp(predicted, knots, unit) for unit in np.eye(len(knots))])

    penalty = _SMOOTHNESS * len(misses) / worth

    def loss(logs: Floats) -> tuple[float, Floats]:
        losses, slopes = _losses(misses / unit, shares @ np.exp(logs))
        steps = np.diff(logs)
        smoothing = -2 * penalty * np.diff(steps, prepend=0, append=0)
        return losses.sum() + penalty * steps @ steps, slopes @ shares * np.exp(logs) + smoothing

    start = np.zeros(len(knots))
    bounds = [(-10, 10)] * len(knots)
    logs = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return Spread(knots, unit * np.exp(logs))


def _trees(rows: Problem, misses: Floats, threads: Threads) -> tuple[Pipeline, Floats] | None:
    """Return trees for the misses' size, and each row's by trees without it, if they help."""
    spec = FeatureSpec.of([column for column in rows.columns if not column.has_texts], Steps(), {})
    if not 0 < rows.size(spec).width <= _MOST_FEATURES_FOR_TREES:
        return None
    sizes = np.minimum(misses, np.quantile(misses, 0.98))
    target = replace(rows.target, values=sizes / (sizes.mean() or 1), times=None)
    features, whole = replace(rows, target=target).training_set(spec, augmented=False)
    defaults = LIGHTGBM.defaults | _TREES
    variants = [defaults | {"rounds": count} for count in _ROUNDS]
    folds = validation_folds(target, Split(), rows.seed)
    factors = np.ones((len(_ROUNDS), len(rows)))
    try:
        fitted = list(threads.map(lambda f: LIGHTGBM.fit(whole.take(f.training), variants), folds))
    except OSError:  # LightGBM cannot be loaded, which the search has reported
        return None
    for fold, predictors in zip(folds, fitted, strict=True):
        unseen = whole.matrix[fold.validation]
        factors[:, fold.validation] = [
            predictor.apply(unseen)[:, 0].clip(LEAST_FACTOR) for predictor in predictors
        ]

    def losses(sizes_expected: Floats) -> Floats:
        return _losses(
            misses,
            sizes_expected * max(np.quantile(misses / sizes_expected, _QUANTILE), _SMALLEST_MISS),
        )[0]

    gains = [losses(np.ones(len(rows))) - losses(factor) for factor in factors]
    best = int(np.argmax([gain.mean() for gain in gains]))
    groups = np.arange(len(rows)) if target.groups is None else target.groups
    error = np.linalg.norm(np.bincount(groups, gains[best] - gains[best].mean()))
    if gains[best].sum() <= _CLEAR_GAIN * error:
        return None
    [trees] = LIGHTGBM.fit(whole, [variants[best]])
    return Pipeline(features, ((1.0, trees),)), factors[best]
