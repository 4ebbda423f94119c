"""How far off an answer may be, by conformal prediction on the out-of-fold predictions."""

from collections.abc import Mapping
from math import ceil

import numpy as np

from steelyard.core.arrays import Bools, Floats, Ints
from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, option, remedy
from steelyard.core.recipe import Part
from steelyard.features.prepared import Prepared
from steelyard.learners.predictors import dense
from steelyard.model.pipeline import Pipeline
from steelyard.tasks.output import ModelOutput

LEAST_FACTOR = 0.2  # trees that have seen no miss among some rows have still seen few of them


class Spread(Part, frozen=True, eq=False):
    """The usual size of a miss: a line through knots of the prediction, times any trees' factor."""

    knots: Floats
    sizes: Floats
    trees: Pipeline | None = None
    beyond: Pipeline | None = None  # what is added to it past the ends of the training numbers

    def __post_init__(self) -> None:
        fits = self.knots.ndim == 1 and self.knots.size and self.sizes.shape == self.knots.shape
        if not fits or (np.diff(self.knots) <= 0).any() or (self.sizes <= 0).any():
            raise ValueError("the knots must rise, and each have a size")

    def along(self, predicted: Floats) -> Floats:
        """Past either end, the line goes on if it widens."""
        sizes = np.interp(predicted, self.knots, self.sizes)
        for end, inner in ((0, 1), (-1, -2)) if len(self.knots) > 1 else ():
            past = (predicted - self.knots[end]) / (self.knots[end] - self.knots[inner])
            sizes += past.clip(0) * max(self.sizes[end] - self.sizes[inner], 0)
        return sizes

    def of(self, predicted: Floats, prepared: Mapping[str, Prepared], rows: Ints) -> Floats:
        sizes = self.along(predicted)
        if trees := self.trees:
            sizes *= trees.scores(trees.features.apply(prepared, rows))[:, 0].clip(LEAST_FACTOR)
        if beyond := self.beyond:
            distances = dense(beyond.features.apply(prepared, rows))
            sizes += sizes * distances.max(axis=1) + beyond.scores(distances)[:, 0]
        return sizes


class Ranges(Part, frozen=True, eq=False):
    """The sorted nonconformity scores of split conformal prediction. An amount's are in spreads."""

    nonconformity: Floats
    spread: Spread | None = None
    # That the amount is known not to pass.
    least: float | None = None
    most: float | None = None

    def __post_init__(self) -> None:
        if (
            self.nonconformity.ndim != 1
            or not self.nonconformity.size
            or (np.diff(self.nonconformity) < 0).any()
        ):
            raise ValueError("the nonconformity scores must be in order")

    def reaches(self, coverage: float) -> bool:
        return self._rank(coverage) <= len(self.nonconformity)

    def _rank(self, coverage: float) -> int:
        return max(ceil((len(self.nonconformity) + 1) * coverage - 1e-9), 1)

    def miss_at(self, coverage: float) -> float:
        """Return the miss that a new row exceeds in no more than 1 - coverage of cases."""
        if self.reaches(coverage):
            return float(self.nonconformity[self._rank(coverage) - 1])
        rows = len(self.nonconformity)
        asked = option("coverage", f"{coverage:g}")
        most = remedy("coverage", f"{1000 * rows // (rows + 1) / 1000:g}")
        raise InputError(
            Phrase(
                f"The model was validated on {rows:,} rows, which are too few for {asked}.",
                f"模型只在 {rows:,} 行上验证过，不足以给出 {asked}。",
            ),
            hint=Phrase(f"The most that they allow is {most}.", f"最多只能给出 {most}。"),
        )

    def ends(
        self, output: ModelOutput, prepared: Mapping[str, Prepared], rows: Ints, coverage: float
    ) -> tuple[Floats, Floats]:
        """Return each amount's low and high end."""
        assert self.spread is not None
        predicted = output.predicted
        reach = self.miss_at(coverage) * self.spread.of(predicted, prepared, rows)
        low, high = np.clip([predicted - reach, predicted + reach], self.least, self.most)
        return np.minimum(low, predicted), np.maximum(high, predicted)

    def possible(self, output: ModelOutput, coverage: float) -> Bools:
        """Mark each row's possible classes, among which its answer always is."""
        assert output.proba is not None
        possible = 1 - output.proba <= self.miss_at(coverage)
        return possible | (output.task.encode(output.predicted) > 0)
