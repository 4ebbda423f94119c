"""A classifier's metrics, details and guessing, from merged counts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from steelyard.core.arrays import Floats
from steelyard.core.messages import Phrase
from steelyard.core.values import Estimate, Undefined
from steelyard.evaluation import classes as whole
from steelyard.evaluation.baseline import best_guesses
from steelyard.evaluation.results import CalibrationBin, ClassDetail, ClassScores, Curve
from steelyard.evaluation.thresholds import TOP_SHARES, TWENTIETHS
from steelyard.metrics import intervals, labels, ranking
from steelyard.metrics.families import LabelMetric, LossMetric, Metric, RankingMetric
from steelyard.metrics.long_ranking import LongRanking, Merit
from steelyard.metrics.ranking import Ranking, ThresholdCounts
from steelyard.metrics.weighting import Weighting, mean_where_defined, ratio
from steelyard.scoring.merged_scores import bounded, loss_estimate
from steelyard.scoring.merging import Merged

_FORMULAS = {
    "roc_auc": ranking.roc_auc,
    "average_precision": ranking.average_precision,
    "ks": ranking.ks,
}


@dataclass(frozen=True)
class _Ranked:
    """One class against the rest."""

    sketch: Ranking
    figures: dict[str, tuple[float, Floats]]  # each metric's exact value, and its replicates
    cuts: Floats  # the scores that flag each twentieth of the rows


class MergedClasses:
    def __init__(self, merged: Merged, names: Sequence[str], merits: Sequence[Merit]) -> None:
        self.merged, self.names, self.bootstrap = merged, names, merged.bootstrap()
        self.form = merged.form
        cells = merged.sums["cells"]
        truth, answers = np.divmod(np.flatnonzero(cells), len(names) + 1)
        # A row for each cell of the confusion matrix, weighted by its count.
        self.cells = replace(
            self.form.take(np.zeros(len(truth), np.int64)),
            truth=truth,
            predicted=None if self.form.predicted is None else answers,
            weights=cells[cells > 0],
        )
        self.totals = self.cells.weighting.sum_by(truth, len(names))
        if self.form.predicted is not None:
            self.confusion, self.resampled = self.bootstrap.confusions(merged.sums["confusion"])
        can_rank = (merged.class_rows > 0) & (merged.class_rows < merged.rows) & self.form.is_ranked
        self.ranked = {int(at): self._rank(int(at), merits) for at in np.flatnonzero(can_rank)}
        self.positive = None if self.form.positive is None else self.ranked.get(self.form.positive)

    def estimate(self, metric: Metric) -> Estimate | Undefined:
        if reason := metric.lacks(self.form):
            return Undefined(reason)
        if isinstance(metric, LossMetric):
            return loss_estimate(metric, self.merged, self.bootstrap)
        if isinstance(metric, LabelMetric):
            value = float(metric.formula(self.confusion))
            if self.form.is_plain and metric.share_of and (rows := metric.share_of(self.confusion)):
                return intervals.wilson(value, rows).around(value, metric.bounds)
            return self._bounded(metric, value, metric.formula(self.resampled))
        assert isinstance(metric, RankingMetric)
        scored = [each for at, each in self.ranked.items() if self.form.positive in (None, at)]
        if not scored:
            return Undefined(metric.undefined_when)
        values, replicates = zip(*(each.figures[metric.name] for each in scored), strict=True)
        return self._bounded(
            metric, float(np.mean(values)), mean_where_defined(np.stack(replicates, -1))
        )

    def _bounded(self, metric: Metric, value: float, replicates: Floats) -> Estimate | Undefined:
        # With no miss in any resample, it is the rarest class that limits what is known.
        rarest = self.merged.class_rows[self.merged.class_rows > 0].min()
        units = rarest if self.form.groups is None else self.bootstrap.resamples.units
        return bounded(metric, value, replicates, self.bootstrap, units)

    def guesses(self) -> dict[str, tuple[Phrase, float]]:
        return best_guesses(self.cells, None, self.merged.metrics)[0]

    def detail(self, beta: float | None, *, mirrored: bool) -> ClassDetail:
        drawn = {
            at: each for at, each in self.ranked.items() if not mirrored or at == self.form.positive
        }
        points = whole.points_for(len(self.names))

        def curve(draw: whole.Drawing, metric: str, at: int) -> Curve:
            found = draw(self.names[at], drawn[at].sketch.counts, points)
            return Curve(found.label, drawn[at].figures[metric][0], found.x, found.y)

        return ClassDetail(
            per_class=[self._of_class(at, beta) for at in range(len(self.names))],
            confusion=whole.confusion_of(
                self.cells, self.names, whole_rows=self.form.weights is None
            ),
            roc=[curve(whole.roc_curve, "roc_auc", at) for at in drawn],
            precision_recall=[curve(whole.pr_curve, "average_precision", at) for at in drawn],
            separation=whole.separation_of(self.positive.sketch) if self.positive else None,
            calibration=[] if self.form.proba is None else self._calibration(),
        )

    def _share(self, value: float, replicates: Floats, rows: float) -> Estimate | None:
        if np.isnan(value):
            return None
        found = self.bootstrap.percentile(replicates)
        return (found if found.high > found.low else intervals.wilson(value, max(rows, 1))).around(
            value, (0, 1)
        )

    def _of_class(self, at: int, beta: float | None) -> ClassScores:
        rows, figures = int(self.merged.class_rows[at]), list[Estimate | None]()
        f_beta = partial(labels.class_f, beta=beta) if beta else None
        for formula in (labels.class_precision, labels.class_recall, labels.class_f, f_beta):
            if formula is None or self.form.predicted is None:
                figures.append(None)
            else:
                value, replicates = (
                    formula(_only(each, at)) for each in (self.confusion, self.resampled)
                )
                figures.append(self._share(float(value), replicates, rows))
        for name in ("roc_auc", "average_precision"):
            figures.append(
                self._share(*self.ranked[at].figures[name], rows) if at in self.ranked else None
            )
        return ClassScores(self.names[at], rows, *figures)

    def _calibration(self) -> list[CalibrationBin]:
        weights, claimed, hits, rows = self.merged.sums["calibration"]
        replicates = ratio(self.bootstrap.of(hits), self.bootstrap.of(weights))
        means, shares = (ratio(each.sum(axis=0), weights.sum(axis=0)) for each in (claimed, hits))
        return [
            CalibrationBin(float(means[at]), observed, int(count))
            for at, count in enumerate(rows.sum(axis=0))
            if (observed := self._share(shares[at], replicates[:, at], count))
        ]

    def _rank(self, label: int, merits: Sequence[Merit]) -> _Ranked:
        name, is_own = f"scores-{label}", np.arange(len(self.names)) == label
        long = LongRanking(self.merged.ordered(name, is_own), self.merged.ordered(name, ~is_own))
        exact, best = long.areas(merits)
        cuts = long.top_scores(1 - TWENTIETHS)
        sketch = long.sketch(np.r_[best, TWENTIETHS, cuts, long.top_scores(TOP_SHARES[:-1])])
        rising = sketch.thresholds[sketch.coarse][::-1]
        is_multiclass, present = self.form.positive is None, self.totals > 0
        sums, outranked = np.zeros((2, 1, 2 * len(rising))), np.zeros(len(self.names))
        for by, truth, scores in self.merged.parts("truth", name):
            keys = 2 * (len(rising) - np.searchsorted(rising, scores, "right")) + (truth == label)
            balance = 1 / self.totals[truth]
            sums = sums + np.stack(
                [by.sum_by(keys, 2 * len(rising), each) for each in (None, balance)]
            )
            if is_multiclass:
                places = (1 - long.positives.share_below(scores)) * balance
                outranked += Weighting(by.weights).sum_by(truth, len(self.names), places)

        def figure(
            formula: Callable[[ThresholdCounts], Floats], value: float, by_block: Floats
        ) -> tuple[float, Floats]:
            # The resamples use fewer thresholds; what that costs the exact value is added back.
            coarse, resampled = (
                formula(ThresholdCounts(s[..., 1::2].cumsum(axis=-1), s[..., ::2].cumsum(axis=-1)))
                for s in (by_block.sum(axis=0), self.bootstrap.of(by_block))
            )
            return value, resampled + value - coarse

        figures = {name: figure(_FORMULAS[name], value, sums[0]) for name, value in exact.items()}
        if is_multiclass:
            hand_till = float(outranked[present & ~is_own].mean())
            figures["hand_till_auc"] = figure(ranking.roc_auc, hand_till, sums[1])
        return _Ranked(sketch, figures, cuts)


def _only(confusion: labels.Confusion, at: int) -> labels.Confusion:
    return labels.Confusion(
        confusion.correct[..., at], confusion.actual[..., at], confusion.predicted[..., at]
    )
