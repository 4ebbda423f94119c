"""Kernel ridge regression with Laplace's kernel, which learns how much each feature counts.

A feature's weight in the distance is the size of the fitted function's slope along it, as in the
recursive feature machine (Radhakrishnan and others 2024). Classes are fitted as one-of-K amounts.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from msgspec import structs
from scipy.linalg import cho_factor, cho_solve

from steelyard.core.arrays import Floats, Ints
from steelyard.core.messages import Phrase
from steelyard.core.recipe import Settings
from steelyard.learners.bases import Squashed
from steelyard.learners.learner import (
    Learner,
    Setting,
    Size,
    Strength,
    text_if_wanted,
    whole_number,
)
from steelyard.learners.predictors import Derived, Expansion, Kernel, dense
from steelyard.learners.training_set import TrainingSet
from steelyard.learners.views import FASTER

_MOST_FEATURES = 500  # among more, all distances are nearly equal
_ROWS_FOR_SCALES = 1500  # enough to rank the features, in a tenth of a second
_ROWS_FOR_SLOPES = 600
_MOST_OUTPUTS_FOR_SLOPES = 12  # each costs a pass over the kernel
_ALPHA_FOR_SCALES = 0.1
_EXACT_UP_TO = 1.5  # times the centres; for so few rows, the exact fit is also the quicker
_ROWS_AT_ONCE = 1000
_LEAST_ALPHA = 1e-3  # less is lost in single precision
_MOST_ALPHA = 1e30  # and more overflows it
_SAME_POINT = 0.01  # a distance at which the slope is only rounding
_LOGIT_UNIT = 6.0  # about the log-odds between a fitted share of 0 and of 1, before calibration


def fit_kernel_ridge(
    rows: TrainingSet, *, alpha: Sequence[float], width: float, passes: int, centres: int
) -> list[Derived]:
    rows = rows.for_dense(rows.width)
    numbers = dense(rows.matrix[:, rows.numbers])
    others = np.setdiff1d(np.arange(rows.width), rows.numbers)
    expansion = Expansion(others, rows.numbers, (Squashed.learn(numbers),))
    inputs = expansion.apply(rows.matrix)
    targets, offset, unit = as_amounts(rows)
    means = np.average(targets, axis=0, weights=rows.weights)

    deviations = inputs.std(axis=0)
    scales = 1 / np.where((deviations > 0) & (np.arange(rows.width) >= len(others)), deviations, 1)
    centred = inputs - inputs.mean(axis=0)
    some = rows.spread(_ROWS_FOR_SCALES)
    scales = learn_scales(centred[some], (targets - means)[some], scales, width, passes)
    support = support_rows(rows, centres)
    return [
        Derived(
            rows.width,
            expansion,
            structs.replace(
                Kernel.of(
                    inputs[support], 1.0, *rows.to_outputs(unit * duals, unit * means + offset)
                ),
                form="laplace",
                scales=scales,
            ),
        )
        for duals in solve(centred * scales, targets - means, rows, support, alpha, _laplace)
    ]


def as_amounts(rows: TrainingSet) -> tuple[np.ndarray, float, float]:
    """Return the targets to fit, with the offset and the unit that make scores of them."""
    if rows.classifies:
        return rows.one_vs_rest - 0.5, 0.0, _LOGIT_UNIT
    amounts, offset, unit = rows.standardized
    return amounts[:, None], offset, unit


def support_rows(rows: TrainingSet, centres: int) -> Ints:
    count = len(rows.targets)
    return rows.spread(count if count <= _EXACT_UP_TO * centres else centres)


def learn_scales(
    inputs: Floats, targets: Floats, start: Floats, width: float, passes: int
) -> Floats:
    """Return each feature's weight, such that two rows are typically 1 / `width` apart."""

    def at_width(scales: Floats) -> Floats:
        return scales / (width * np.sqrt(2 * inputs.var(axis=0) @ scales**2) or 1)

    scales = at_width(start)
    for _ in range(passes):
        points = (inputs * scales).astype(np.float32)
        distances = _distances(points, points)
        kernel = np.exp(-distances)
        near = slice(None, None, -(-len(points) // _ROWS_FOR_SLOPES))
        duals = _solved(kernel, _ALPHA_FOR_SCALES, targets.astype(np.float32))
        pull = kernel[near] / np.where(distances[near] > _SAME_POINT, distances[near], np.inf)
        squares = np.zeros(len(scales))
        for output_duals in duals.T[:: -(-duals.shape[1] // _MOST_OUTPUTS_FOR_SLOPES)]:
            slopes = (
                pull @ (output_duals[:, None] * points)
                - (pull @ output_duals)[:, None] * points[near]
            )
            squares += (slopes**2).sum(axis=0)
        if squares.any():  # and not so if the target is constant
            scales = at_width(np.sqrt(squares) * scales)
    return scales


def solve(
    inputs: np.ndarray,
    targets: Floats,
    rows: TrainingSet,
    support: Ints,
    alphas: Sequence[float],
    kernel: Callable[[np.ndarray, np.ndarray], np.ndarray],
) -> Iterator[Floats]:
    """Yield the support rows' weights for each alpha. With fewer than all, by Nyström's method."""
    points = inputs.astype(np.float32, copy=False)
    centres = points if len(support) == len(points) else points[support]
    among = kernel(centres, centres)
    np.fill_diagonal(among, 1)
    if len(support) == len(points):
        for alpha in alphas:
            ridges = np.clip(alpha / rows.row_weights, _LEAST_ALPHA, _MOST_ALPHA)
            duals = _solved(among, ridges, targets.astype(np.float32))
            yield duals.astype(np.float64)  # the target's unit may be beyond single precision
        return
    # The normal equations square the condition number, so they need double precision.
    gram, sums = np.zeros(among.shape), np.zeros((len(support), targets.shape[1]))
    roots = np.sqrt(rows.row_weights)[:, None]
    for at in range(0, len(points), _ROWS_AT_ONCE):
        own = slice(at, at + _ROWS_AT_ONCE)
        part = kernel(points[own], centres) * roots[own]
        gram += part.T @ part
        sums += part.T @ (targets[own] * roots[own])
    del centres, part
    for alpha, before in zip(alphas, (0, *alphas), strict=False):
        gram += (alpha - before) * among
        yield _solved(gram, alpha * _LEAST_ALPHA, sums)


def _distances(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    squares = points @ (-2 * others.T)
    squares += (points**2).sum(axis=1)[:, None]
    squares += (others**2).sum(axis=1)
    return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)


def _laplace(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    values = _distances(points, others)
    return np.exp(np.negative(values, out=values), out=values)


def _solved(matrix: np.ndarray, ridge: float | Floats, targets: np.ndarray) -> np.ndarray:
    """Solve (matrix + ridge) x = targets. Rounding among near-copies may call for more ridge."""
    raised = matrix.T.copy(order="F")
    raised[np.diag_indices(len(raised))] += ridge
    try:
        factor = cho_factor(raised, lower=True, overwrite_a=True, check_finite=False)
    except np.linalg.LinAlgError:
        return _solved(matrix, 10 * ridge, targets)
    return cho_solve(factor, targets, check_finite=False)


def _exact_work(count: float, features: float, outputs: int, solves: int) -> float:
    return count**2 * (5 + 0.02 * features + solves * (1 + 0.004 * count + 0.05 * outputs))


def work_to_solve(size: Size, features: float, centres: int) -> float:
    if size.rows <= _EXACT_UP_TO * centres:
        return _exact_work(size.rows, features, size.outputs, 3)
    row = 6 + 0.02 * features + 0.018 * centres + 0.06 * size.outputs
    return _exact_work(centres, features, size.outputs, 6) + size.rows * centres * row


def _work(size: Size, settings: Settings) -> float:
    features, some = min(size.width, _MOST_FEATURES), min(size.rows, _ROWS_FOR_SCALES)
    scales = settings["passes"] * 2 * _exact_work(some, features, size.outputs, 1)
    return scales + 100 * size.rows * features + work_to_solve(size, features, settings["centres"])


KERNEL_RIDGE = Learner(
    name="kernel_ridge",
    title=Phrase("Kernel ridge regression", "核岭回归"),
    function=fit_kernel_ridge,
    settings={
        "alpha": Setting(Strength, 0.1),
        "width": Setting(Strength, 2.0),
        "passes": whole_number(0, 10, 2),
        "centres": whole_number(10, 10_000, 2500),
        "text": Setting(bool, True),
    },
    work=_work,
    reads=text_if_wanted,
    view=replace(FASTER, most_terms=_MOST_FEATURES, most_features=_MOST_FEATURES),
    path="alpha",
)
