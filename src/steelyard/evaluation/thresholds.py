"""What each threshold would do, and the best one for a purpose."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from steelyard.core.arrays import Floats
from steelyard.core.messages import Phrase
from steelyard.evaluation.results import BestThreshold, Gain, ThresholdRow
from steelyard.metrics.labels import Confusion, class_f
from steelyard.metrics.long_ranking import Merit
from steelyard.metrics.ranking import Ranking, gains
from steelyard.metrics.weighting import ratio

TOP_SHARES = np.array([0.01, 0.05, *np.arange(1, 11) / 10])
TWENTIETHS = np.arange(19, 0, -1) / 20


def threshold_table(
    ranked: Ranking, *, probabilities: bool, cuts: Floats | None = None
) -> list[ThresholdRow]:
    """For raw scores, at the `cuts` that flag each twentieth of the rows."""
    if probabilities:
        return _rows(ranked, TWENTIETHS)
    cuts = np.quantile(ranked.scores, TWENTIETHS, method="higher") if cuts is None else cuts
    return _rows(ranked, np.unique(cuts)[::-1])


def _rows(ranked: Ranking, thresholds: Floats) -> list[ThresholdRow]:
    counts = ranked.at(np.r_[thresholds, -np.inf])
    flagged, f1 = counts.hits + counts.false_alarms, class_f(Confusion.at_thresholds(counts))[:, 1]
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
class Purpose:
    goal: Phrase
    merit: Merit  # -inf where a threshold does not reach the goal
    is_cost: bool = False

    def best(self, ranked: Ranking) -> BestThreshold:
        # Where errors have costs, flagging no row at all is a choice too.
        none = [np.nextafter(ranked.scores.max(), np.inf)] * self.is_cost
        thresholds = np.r_[none, ranked.thresholds]
        counts = ranked.at(thresholds)
        totals = counts.hits[-1], counts.false_alarms[-1]
        merits = self.merit(counts.hits, counts.false_alarms, *totals)
        if merits.max() == -np.inf:
            return BestThreshold(self.goal, None)
        [row] = _rows(ranked, thresholds[[merits.argmax()]])
        return BestThreshold(
            self.goal, row, float(-merits.max() / sum(totals)) if self.is_cost else None
        )


def cheapest(costs: Mapping[str, float]) -> Purpose:
    """`costs` has any of fp, fn, tp and tn."""

    def merit(hits: Floats, alarms: Floats, positives: float, negatives: float) -> Floats:
        outcomes = {"tp": hits, "fp": alarms, "fn": positives - hits, "tn": negatives - alarms}
        return -np.sum([cost * outcomes[outcome] for outcome, cost in costs.items()], axis=0)

    stated = ", ".join(f"{outcome}={cost:g}" for outcome, cost in costs.items())
    return Purpose(Phrase(f"the lowest cost ({stated})", f"代价最低（{stated}）"), merit, True)


def with_precision(least: float) -> Purpose:
    def merit(hits: Floats, alarms: Floats, positives: float, _: float) -> Floats:
        return np.where(ratio(hits, hits + alarms, 1) >= least - 1e-12, hits / positives, -np.inf)

    goal = Phrase(f"the most recall with precision ≥ {least:g}", f"精确率 ≥ {least:g} 时召回率最高")
    return Purpose(goal, merit)


def with_recall(least: float) -> Purpose:
    def merit(hits: Floats, alarms: Floats, positives: float, _: float) -> Floats:
        return np.where(hits / positives >= least - 1e-12, ratio(hits, hits + alarms, 1), -np.inf)

    goal = Phrase(f"the most precision with recall ≥ {least:g}", f"召回率 ≥ {least:g} 时精确率最高")
    return Purpose(goal, merit)
