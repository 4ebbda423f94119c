"""What each threshold would do, and the best one for a goal."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from steelyard.core.arrays import Floats
from steelyard.core.messages import Phrase
from steelyard.evaluation.results import BestThreshold, Gain, ThresholdRow
from steelyard.metrics.labels import Confusion, class_f
from steelyard.metrics.ranking import TOP_SHARES, TWENTIETHS, Objective, Ranking, gains
from steelyard.metrics.weighting import ratio


def threshold_table(ranked: Ranking, *, probabilities: bool) -> list[ThresholdRow]:
    """Step through probabilities by 0.05, and through raw scores by a twentieth of the rows."""
    return _rows(ranked, TWENTIETHS if probabilities else np.unique(ranked.twentieths())[::-1])


def _rows(ranked: Ranking, thresholds: Floats) -> list[ThresholdRow]:
    counts = ranked.at(np.r_[thresholds, -np.inf])
    flagged = counts.hits + counts.false_alarms
    f1 = class_f(Confusion.at_thresholds(counts))[:, 1]
    precision, recall, false_alarm_rate = counts.precision, counts.recall, counts.false_alarm_rate
    return [
        ThresholdRow(
            float(threshold),
            float(flagged[at] / flagged[-1]),
            float(precision[at]) if flagged[at] else None,
            float(recall[at]),
            float(false_alarm_rate[at]),
            float(f1[at]),
        )
        for at, threshold in enumerate(thresholds)
    ]


def gains_table(ranked: Ranking) -> list[Gain]:
    found = zip(TOP_SHARES, gains(ranked.counts, TOP_SHARES), strict=True)
    return [Gain(float(share), float(gain), float(gain / share)) for share, gain in found]


@dataclass(frozen=True)
class ThresholdGoal:
    title: Phrase
    objective: Objective  # -inf where a threshold does not reach the goal
    is_cost: bool = False

    def best(self, ranked: Ranking) -> BestThreshold:
        # Where errors have costs, flagging no row at all is a choice too.
        none = [np.nextafter(ranked.scores.max(), np.inf)] * self.is_cost
        thresholds = np.r_[none, ranked.thresholds]
        counts = ranked.at(thresholds)
        totals = counts.hits[-1], counts.false_alarms[-1]
        scores = self.objective(counts.hits, counts.false_alarms, *totals)
        if scores.max() == -np.inf:
            return BestThreshold(self.title, None)
        [row] = _rows(ranked, thresholds[[scores.argmax()]])
        return BestThreshold(
            self.title, row, float(-scores.max() / sum(totals)) if self.is_cost else None
        )


def cheapest(costs: Mapping[str, float]) -> ThresholdGoal:
    """Return the goal of the lowest cost, given that of any of fp, fn, tp and tn."""

    def objective(hits: Floats, alarms: Floats, positives: float, negatives: float) -> Floats:
        outcomes = {"tp": hits, "fp": alarms, "fn": positives - hits, "tn": negatives - alarms}
        return -np.sum([cost * outcomes[outcome] for outcome, cost in costs.items()], axis=0)

    stated = ", ".join(f"{outcome}={cost:g}" for outcome, cost in costs.items())
    return ThresholdGoal(
        Phrase(f"the lowest cost ({stated})", f"代价最低（{stated}）"), objective, True
    )


def with_precision(least: float) -> ThresholdGoal:
    def objective(hits: Floats, alarms: Floats, positives: float, _: float) -> Floats:
        return np.where(ratio(hits, hits + alarms, 1) >= least - 1e-12, hits / positives, -np.inf)

    title = Phrase(
        f"the most recall with precision ≥ {least:g}", f"精确率 ≥ {least:g} 时召回率最高"
    )
    return ThresholdGoal(title, objective)


def with_recall(least: float) -> ThresholdGoal:
    def objective(hits: Floats, alarms: Floats, positives: float, _: float) -> Floats:
        return np.where(hits / positives >= least - 1e-12, ratio(hits, hits + alarms, 1), -np.inf)

    title = Phrase(
        f"the most precision with recall ≥ {least:g}", f"召回率 ≥ {least:g} 时精确率最高"
    )
    return ThresholdGoal(title, objective)
