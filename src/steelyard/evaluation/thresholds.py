"""What each threshold would do, and the best one for a purpose."""

from collections.abc import Mapping

import numpy as np

from steelyard.arrays import Floats
from steelyard.metrics.labels import Confusion, class_f
from steelyard.metrics.ranking import Ranking, ThresholdCounts, gains
from steelyard.phrase import Phrase
from steelyard.results.evaluation import BestThreshold, Gain, ThresholdRow

_TOP_SHARES = np.array([0.01, 0.05, *np.arange(1, 11) / 10])


def threshold_table(ranked: Ranking, *, probabilities: bool) -> list[ThresholdRow]:
    if probabilities:
        thresholds = np.arange(19, 0, -1) / 20
    else:
        tops = np.quantile(ranked.scores, np.arange(19, 0, -1) / 20, method="higher")
        thresholds = np.unique(tops)[::-1]
    return _rows(ranked, thresholds)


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
    found = zip(_TOP_SHARES, gains(ranked.counts, _TOP_SHARES), strict=True)
    return [Gain(float(share), float(gain), float(gain / share)) for share, gain in found]


def cheapest(ranked: Ranking, costs: Mapping[str, float]) -> BestThreshold:
    """`costs` has any of fp, fn, tp and tn. Flagging no row at all is a choice too."""
    thresholds = np.r_[np.nextafter(ranked.scores.max(), np.inf), ranked.thresholds]
    counts = ranked.at(thresholds)
    hits, false_alarms = counts.hits, counts.false_alarms
    outcomes = {
        "tp": hits,
        "fp": false_alarms,
        "fn": hits[-1] - hits,
        "tn": false_alarms[-1] - false_alarms,
    }
    total = np.sum([cost * outcomes[outcome] for outcome, cost in costs.items()], axis=0)
    stated = ", ".join(f"{outcome}={cost:g}" for outcome, cost in costs.items())
    goal = Phrase(f"the lowest cost ({stated})", f"代价最低（{stated}）")
    [row] = _rows(ranked, thresholds[[total.argmin()]])
    return BestThreshold(goal, row, float(total.min() / (hits[-1] + false_alarms[-1])))


def with_precision(ranked: Ranking, least: float) -> BestThreshold:
    goal = Phrase(f"the most recall with precision ≥ {least:g}", f"精确率 ≥ {least:g} 时召回率最高")
    counts = ranked.counts
    return _best(ranked, goal, counts.precision >= least - 1e-12, counts.recall)


def with_recall(ranked: Ranking, least: float) -> BestThreshold:
    goal = Phrase(f"the most precision with recall ≥ {least:g}", f"召回率 ≥ {least:g} 时精确率最高")
    counts: ThresholdCounts = ranked.counts
    return _best(ranked, goal, counts.recall >= least - 1e-12, counts.precision)


def _best(ranked: Ranking, goal: Phrase, allowed: np.ndarray, merit: Floats) -> BestThreshold:
    if not allowed.any():
        return BestThreshold(goal, None)
    [row] = _rows(ranked, ranked.thresholds[[np.where(allowed, merit, -1).argmax()]])
    return BestThreshold(goal, row)
