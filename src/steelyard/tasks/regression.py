"""Amounts: the scores are the answers, but for a line that suits the metric, and a floor."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import scipy
from msgspec import structs

from steelyard.core.arrays import Bools, Floats, Targets
from steelyard.core.recipe import BlankMeaning, Grid
from steelyard.core.tasks import Regression
from steelyard.evaluation.baseline import Guesses, constant_guesses
from steelyard.evaluation.residuals import describe_residuals
from steelyard.evaluation.results import RegressionDetail
from steelyard.metrics import losses
from steelyard.metrics.families import LossMetric, Metric
from steelyard.metrics.predictions import Predictions, Sample
from steelyard.metrics.table import METRICS
from steelyard.schema.columns import ColumnReader
from steelyard.schema.target import Target
from steelyard.tasks.behaviour import PULL, Behaviour, LabelDoubt
from steelyard.tasks.calibration import some_rows
from steelyard.tasks.decision import Decision
from steelyard.tasks.label_noise import times_the_limit
from steelyard.tasks.output import ModelOutput
from steelyard.tasks.reading.labels import read_labels

_BEST_AT_THE_MEAN = ("mse", "rmse")
_FEWEST_RATIOS = 30  # from which their tail can be carried on


class RegressionDecision(Decision, frozen=True, tag="regression"):
    floor: float | None = None  # of an amount that was never below it

    @property
    def task(self) -> Regression:
        return Regression()

    @property
    def lowest(self) -> float | None:
        return self.floor

    def expected(self, calibrated: Floats) -> Floats:
        return calibrated if self.floor is None else np.maximum(calibrated, self.floor)

    def apply(self, scores: Floats) -> ModelOutput:
        return ModelOutput(self.task, self.expected(self.calibrate(scores))[:, 0], None)

    def tuned(self, target: Target, scores: Floats, metric: Metric, seed: int) -> Decision:
        if not isinstance(metric, LossMetric) or metric.name in _BEST_AT_THE_MEAN:
            return self
        some = some_rows(target, seed)
        line = self._best_line(target.take(some), scores[some], metric, seed)
        return self._or_clearly_better([line], target, scores, metric, seed)

    def _best_line(self, target: Target, scores: Floats, metric: Metric, seed: int) -> Decision:
        """Scale and shift the amounts. A skewed one's median, which MAE wants, is not its mean."""
        centre, spread = float(scores.mean()), float(target.values.std())

        def line(point: Floats) -> Decision:
            scale = float(np.exp(point[0].clip(-3, 3)))
            shift = centre * (1 - scale) + spread * float(point[1])
            return structs.replace(self, scale=scale, shift=shift)

        def loss(point: Floats) -> float:
            return metric.measure(line(point).apply(scores).against(target, seed))

        start = {"initial_simplex": [[0, 0], [-0.1, 0], [0, -0.1]], "xatol": 1e-3, "fatol": np.inf}
        return line(
            scipy.optimize.minimize(loss, np.zeros(2), method="Nelder-Mead", options=start).x
        )


class RegressionBehaviour(Behaviour[Regression]):
    def read_test_file(self, reader: ColumnReader, name: str, blank: BlankMeaning | None) -> Target:
        return replace(read_labels(reader, name, "regression"), name=name)

    def read_again(
        self, reader: ColumnReader, like: Target, blank: BlankMeaning | None
    ) -> tuple[Targets, Bools]:
        return self.read_answers(reader, like.name)

    def read_answers(self, reader: ColumnReader, name: str) -> tuple[Targets, Bools]:
        amounts = reader.numbers(name).to_numpy()
        return amounts, ~np.isnan(amounts)

    def plain_decision(self, training: Target) -> Decision:
        """A price stays among those that were seen, unless time may take it further."""
        least = float(training.values.min())
        if least < 0:
            return RegressionDecision()
        is_bounded = training.is_like_a_price and training.times is None
        return RegressionDecision(floor=least if is_bounded else 0.0)

    def calibrated(self, decision: Decision, target: Target, scores: Floats, seed: int) -> Decision:
        return decision

    def blend_weights(self, target: Target, scores: Floats) -> Floats:
        """Non-negative least squares, with a ridge penalty."""
        members = len(scores)
        truth = target.values
        # With shares that sum to 1, the blend's error is the same blend of the errors.
        errors = scores[:, :, 0].T - truth[:, None]
        if target.weights is not None:
            errors *= np.sqrt(target.weights)[:, None]
        if target.is_like_a_price:  # or else the few dearest rows would price all the cheap ones
            errors /= scores[:, :, 0].clip(truth.min()).mean(axis=0)[:, None]
        lengths = np.linalg.norm(errors, axis=0)
        errors /= lengths.min() or 1
        # Where a few rows make most of the error, it is as if there were only those few.
        rows = 3 / (min((errors[:, lengths.argmin()] ** 4).sum(), 1) or 3 / len(truth))
        pull = np.sqrt(PULL / rows) * np.eye(members)
        wanted = np.r_[np.zeros(len(truth) + members), 1]
        return scipy.optimize.nnls(np.vstack([errors, pull, np.ones(members)]), wanted)[0]

    def losses(self, truth: Targets, scores: Floats) -> Floats:
        return (scores[:, 0] - truth) ** 2

    def negative_log_likelihood(self, summed_losses: Floats, rows: int) -> Floats:
        """That of a normal distribution, at its likeliest variance."""
        return rows / 2 * np.log(np.maximum(summed_losses, np.finfo(float).tiny))

    def linear_grid(self, *, is_wide: bool) -> Grid:
        return Grid("ridge")

    def nonconformity(self, rows: Predictions) -> Floats:
        return np.abs(rows.truth - rows.answers)

    def label_doubt(
        self, rows: Predictions, members: Iterable[Predictions], training: Target
    ) -> LabelDoubt:
        """A skewed amount's misses grow with it, so they are ratios. Its zeros have none."""
        doubt = np.zeros(len(rows))
        if not training.is_skewed:
            doubt = times_the_limit(rows.truth - rows.answers)
        elif (is_positive := rows.truth > 0).sum() >= _FEWEST_RATIOS:
            least = training.values[training.values > 0].min()
            log_ratios = np.log((rows.truth + least) / (rows.answers + least))
            doubt[is_positive] = times_the_limit(log_ratios[is_positive])
        return LabelDoubt(rows.answers, doubt, doubt > 1)

    def _guesses(self, rows: Sample, training: Sample) -> Guesses:
        return constant_guesses(rows, training)

    def skill(self, rows: Predictions) -> float:
        return float(np.nan_to_num(METRICS["r2"].measure(rows)))

    def describe(
        self, rows: Sample, *, beta: float | None = None, mirrored: bool = False
    ) -> RegressionDetail:
        return describe_residuals(rows)

    def mistake_sizes(self, wrong: Predictions) -> Floats:
        return losses.absolute_error(wrong)

    def shown(self, answer: Any) -> float:
        return float(answer)
