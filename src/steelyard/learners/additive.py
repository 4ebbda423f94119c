"""An additive model: a curve for each number, plus an effect for each label."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from steelyard.core.messages import Phrase
from steelyard.core.recipe import Settings
from steelyard.learners.bases import Ramps
from steelyard.learners.learner import (
    LINK,
    Learner,
    Setting,
    Size,
    Strength,
    text_if_wanted,
    whole_number,
)
from steelyard.learners.linear import LOGISTIC, fit_logistic, fit_ridge
from steelyard.learners.predictors import Derived, Expansion, Linear, dense
from steelyard.learners.training_set import TrainingSet
from steelyard.learners.views import FASTER, most_associated

_MOST_CURVES = 100  # any other numbers get a straight line, or a wide table would not fit in memory
# A number's own scale beside its ramps'. Small, so that the line mainly serves to extrapolate.
_LINE_SCALE = 0.3


def fit_additive(rows: TrainingSet, *, C: Sequence[float], pieces: int) -> list[Derived]:
    """Fit linear splines. Each piece's rise is penalized, so a curve bends only on evidence."""
    curved = most_associated(rows, rows.numbers, _MOST_CURVES)
    rows = rows.for_dense(len(rows.numbers) + pieces * len(curved))
    ramps = Ramps.learn(dense(rows.matrix[:, curved]), np.arange(len(curved)), pieces)
    expansion = Expansion(np.arange(rows.width), curved, (ramps,))
    scales = np.ones(expansion.width)
    scales[rows.numbers] = _LINE_SCALE
    matrix = expansion.apply(rows.matrix) @ sparse.diags_array(scales)
    shown, _ = FASTER.of(replace(rows, matrix=matrix, is_text=np.zeros(len(scales), dtype=bool)))
    if rows.classifies:
        lines = fit_logistic(shown, C=C)
    else:
        lines = fit_ridge(shown, alpha=[1 / strength for strength in C])
    return [
        Derived(rows.width, expansion, Linear(line.weights * scales[:, None], line.bias))
        for line in lines
    ]


def _work(size: Size, settings: Settings) -> float:
    numbers = size.numbers + settings["pieces"] * min(size.numbers, _MOST_CURVES)
    return LOGISTIC.work(size._replace(numbers=numbers), settings)


ADDITIVE = Learner(
    name="additive",
    title=Phrase("Additive splines", "加性样条模型"),
    function=fit_additive,
    settings={"C": Setting(Strength, 0.3), "pieces": whole_number(1, 100, 8), **LINK},
    work=_work,
    reads=text_if_wanted,
    view=FASTER,
    path="C",
)
