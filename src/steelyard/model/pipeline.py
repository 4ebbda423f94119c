"""Some steps, and the predictors that read their features."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from steelyard.core.arrays import Floats, Matrix
from steelyard.core.recipe import Part
from steelyard.features.pipeline import Features
from steelyard.learners.predictors import Predictor


class Pipeline(Part, frozen=True, eq=False):
    """Features of some or all of a model's columns, and the weighted predictors that read them."""

    features: Features
    predictors: Annotated[tuple[tuple[float, Predictor], ...], Meta(min_length=1)]

    def __post_init__(self) -> None:
        if any(predictor.width != self.features.width for _, predictor in self.predictors):
            raise ValueError("a predictor and its steps differ in width")

    def scores(self, matrix: Matrix) -> Floats:
        return np.sum(
            [weight * predictor.apply(matrix) for weight, predictor in self.predictors], axis=0
        )
