"""Kernel ridge regression on embeddings, with the kernel exp(gamma × (cosine − 1))."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from steelyard.core.messages import Phrase
from steelyard.core.recipe import Settings
from steelyard.language.encoders.weights import Quantized, Singles, lengths_of
from steelyard.learners.kernel.ridge import as_amounts, solve, support_rows, work_to_solve
from steelyard.learners.learner import (
    ENCODER_ALONE,
    Learner,
    Setting,
    Size,
    Strength,
    text_only,
    whole_number,
)
from steelyard.learners.predictors import CosineKernel
from steelyard.learners.training_set import TrainingSet
from steelyard.learners.views import View

_MOST_FEATURES = 10_000  # three long embeddings; more can only be terms


def fit_cosine_kernel(
    rows: TrainingSet, *, alpha: Sequence[float], gamma: float, centres: int
) -> list[CosineKernel]:
    targets, offset, unit = as_amounts(rows)
    points = rows.matrix
    means = np.average(targets, axis=0, weights=rows.weights)
    support = support_rows(rows, centres)
    kernel = partial(_kernel, gamma=gamma)
    rounded = Quantized.of(points[support]).values
    kept = np.ascontiguousarray(rounded.T), lengths_of(rounded.astype(np.float32))
    return [
        CosineKernel(*kept, gamma, *rows.to_outputs(unit * duals, unit * means + offset))
        for duals in solve(points, targets - means, rows, support, alpha, kernel)
    ]


def _kernel(points: Singles, others: Singles, gamma: float) -> Singles:
    values = points @ others.T
    values /= lengths_of(points)[:, None]
    values /= lengths_of(others)
    values -= 1
    values *= gamma
    return np.exp(values, out=values)


def _work(size: Size, settings: Settings) -> float:
    features = min(size.width, _MOST_FEATURES)
    return work_to_solve(size, features, settings["centres"]) + 10 * size.rows * features


COSINE_KERNEL = Learner(
    name="cosine_kernel",
    title=Phrase("Kernel on embeddings", "嵌入向量核方法"),
    function=fit_cosine_kernel,
    settings={
        "alpha": Setting(Strength, 0.1),
        "gamma": Setting(Strength, 1.0),
        "centres": whole_number(10, 20_000, 3000),
    },
    work=_work,
    reads=text_only,
    steps=ENCODER_ALONE | {"embedding": "standard"},
    view=View(dense_above=-1, most_features=_MOST_FEATURES, dtype=np.float32),
    path="alpha",
)
