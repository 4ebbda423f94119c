"""Estimates from merged counts: what classes and numbers share, and all of a regression's."""

import numpy as np

from steelyard.core.arrays import Floats
from steelyard.core.messages import Phrase
from steelyard.core.values import Estimate, Undefined
from steelyard.evaluation.baseline import AVERAGE, MEDIAN
from steelyard.evaluation.residuals import BARS, POINTS
from steelyard.evaluation.results import RegressionDetail
from steelyard.metrics import blocks, intervals
from steelyard.metrics.blocks import BlockBootstrap
from steelyard.metrics.families import LossMetric, Metric
from steelyard.metrics.intervals import Interval
from steelyard.metrics.predictions import Predictions
from steelyard.scoring.merging import Merged


def bounded(
    metric: Metric, value: float, replicates: Floats, bootstrap: BlockBootstrap, units: float
) -> Estimate | Undefined:
    if not np.isfinite(value):
        return Undefined(metric.undefined_when)
    found = bootstrap.percentile(value + metric.allowance * (replicates - value))
    if value > 1 - 1e-12:  # every resample of flawless rows is flawless too
        found = intervals.wilson(1, units)
    return found.around(value, metric.bounds)


def loss_estimate(
    metric: LossMetric, merged: Merged, bootstrap: BlockBootstrap
) -> Estimate | Undefined:
    if not np.isfinite(merged.sums[metric.name]).all():
        return Undefined(metric.undefined_when)
    mean, (low, high, method) = bootstrap.of_mean(merged.sums[metric.name])
    if mean < 1e-12 and merged.form.classes:  # any row that might be a miss is taken to cost 1
        low, high, method = 0, 1 - intervals.wilson(1, merged.rows).low, "wilson"
    interval = Interval(max(low, 0) ** metric.power, max(high, 0) ** metric.power, method)
    return interval.around(mean**metric.power, metric.bounds)


class MergedNumbers:
    def __init__(self, merged: Merged) -> None:
        self.merged, self.bootstrap = merged, merged.bootstrap()
        truths, answers = merged.ordered("truth"), merged.ordered("predicted")
        [self.median] = truths.quantiles(np.array([0.5]))
        self.varies = truths.values[0] < truths.values[-1]
        sums, self.reach = np.zeros((2, 1, 7)), 0.0
        for by, truth, predicted in merged.parts("truth", "predicted"):
            ranks = truths.share_below(truth) - 0.5, answers.share_below(predicted) - 0.5
            centred = truth - self.median, predicted - self.median
            sums = sums + np.stack([blocks.moments(x, y, by) for x, y in (centred, ranks)])
            self.reach = max(self.reach, float(np.abs(truth - predicted).max()))
        self.mean = self.median + sums[0, :, 1].sum() / sums[0, :, 0].sum()
        self._associations = {
            "r2": (blocks.r2_of, sums[0]),
            "pearson": (blocks.correlation_of, sums[0]),
            "spearman": (blocks.correlation_of, sums[1]),
        }

    def estimate(self, metric: Metric) -> Estimate | Undefined:
        if isinstance(metric, LossMetric):
            return loss_estimate(metric, self.merged, self.bootstrap)
        formula, sums = self._associations[metric.name]
        value, replicates = float(formula(sums.sum(axis=0))), formula(self.bootstrap.of(sums))
        return bounded(metric, value, replicates, self.bootstrap, self.merged.rows)

    def guesses(self) -> dict[str, tuple[Phrase, float]]:
        """A constant explains none of the variance, and correlates with nothing."""
        losses = {n: m for n, m in self.merged.metrics.items() if isinstance(m, LossMetric)}
        totals, weight = np.zeros((len(losses), 2)), self.bootstrap.weights.sum()
        for by, truth in self.merged.parts("truth"):
            guesses = [
                Predictions(truth, np.full(len(truth), at)) for at in (self.mean, self.median)
            ]
            totals += [
                [by.sums(each.loss(guess)).sum() for guess in guesses] for each in losses.values()
            ]
        best = dict.fromkeys(self._associations, (AVERAGE, 0.0))
        for (name, metric), own in zip(losses.items(), np.nan_to_num(totals), strict=True):
            best[name] = (
                (AVERAGE, MEDIAN)[own.argmin()],
                float((own.min() / weight) ** metric.power),
            )
        return best

    def detail(self) -> RegressionDetail:
        reach, rng = self.reach or 1.0, np.random.default_rng(self.merged.form.seed)
        counts, actual, answers = np.zeros(BARS, dtype=np.int64), list[float](), list[float]()
        for _, truth, predicted in self.merged.parts("truth", "predicted"):
            counts += np.histogram(truth - predicted, BARS, (-reach, reach))[0]
            shown = rng.random(len(truth)) < POINTS / self.merged.rows
            actual += truth[shown].tolist()
            answers += predicted[shown].tolist()
        edges = np.linspace(-reach, reach, BARS + 1)
        return RegressionDetail(actual, answers, edges.tolist(), counts.tolist())
