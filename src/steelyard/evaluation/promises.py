"""Thresholds that promise a share on new rows, and so leave room for the luck of these rows."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from steelyard.core.arrays import Bools, Floats
from steelyard.core.display import percent
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, counted
from steelyard.core.recipe import Goal
from steelyard.metrics.intervals import wilson_ends
from steelyard.metrics.ranking import Ranking
from steelyard.metrics.weighting import ratio

_Z = 1.645  # a promise fails one time in twenty


@dataclass(frozen=True)
class Shares:
    """A share at each threshold from the highest down, and the rows that it is a share of."""

    thresholds: Floats
    shares: Floats
    rows: Floats  # with weights, as many equal rows as would be worth the same (Kish)

    @classmethod
    def of(cls, is_hit: Bools, scores: Floats, weights: Floats | None, *, recall: bool) -> "Shares":
        """Return the precision or the recall."""
        thresholds = np.unique(scores)[::-1]
        weights = None if weights is None else weights / weights.max()
        sums, squares = (
            Ranking(is_hit, scores, row_weights).at(thresholds)
            for row_weights in (weights, None if weights is None else weights**2)
        )
        total, square = (
            np.full(len(thresholds), threshold_counts.hits[-1])
            if recall
            else threshold_counts.hits + threshold_counts.false_alarms
            for threshold_counts in (sums, squares)
        )
        return cls(thresholds, ratio(sums.hits, total, 0), ratio(total**2, square, 0))

    @property
    def floors(self) -> Floats:
        """The least that each share can be trusted to be."""
        return wilson_ends(self.shares, self.rows, _Z)[0]


def promised_threshold(
    is_positive: Bools, proba: Floats, weights: Floats | None, goal: Goal
) -> tuple[float, list[Finding]]:
    """Return the threshold that keeps the promise or else comes nearest, and then a warning."""
    is_recall = goal.min_recall is not None
    least = goal.min_recall or goal.min_precision or 1
    if not is_positive.any():
        return 0.5, [_too_few(least, 0, is_recall=is_recall)]
    found = Shares.of(is_positive, proba, weights, recall=is_recall)
    # The most precision goes with the highest threshold, and the most recall with the lowest.
    end = 0 if is_recall else -1
    if len(kept := np.flatnonzero(found.floors >= least)):
        return float(found.thresholds[kept[end]]), []
    if len(reached := np.flatnonzero(found.shares >= least - 1e-12)):
        at = np.flatnonzero(found.shares == 1)[0] if is_recall else reached[end]
        return float(found.thresholds[at]), [_too_few(least, found.rows[at], is_recall=is_recall)]
    at = found.floors.argmax()
    wanted, best = percent(least), percent(found.shares[at])
    message = Phrase(
        f"No threshold gave a precision of {wanted} on the training folds, so it cannot be "
        f"promised. The one saved gave the best that holds up, {best}.",
        f"在训练折上，任何阈值的精确率都达不到 {wanted}，因此无法保证。"
        f"保存的阈值给出了站得住的最高精确率：{best}。",
    )
    return float(found.thresholds[at]), [Finding("goal-not-met", message, severity="warning")]


def _too_few(least: float, rows: float, *, is_recall: bool) -> Finding:
    what = Phrase("recall", "召回率") if is_recall else Phrase("precision", "精确率")
    wanted = percent(least)
    count = round(rows)
    message = Phrase(
        f"There are too few rows to promise a {what.en} of {wanted}. The threshold saved reached "
        f"it on the training folds, but on {counted(count, 'row')} that may be luck.",
        f"行数太少，无法保证{what.zh}达到 {wanted}。保存的阈值在训练折上达到了要求，"
        f"但只依据 {count:,} 行，可能是运气。",
    )
    if least < 1 and (needed := ceil(_Z**2 * least / (1 - least))) > count:
        message += Phrase(
            f"Even with no mistake, it takes {needed:,}.", f"即使一行不错，也需要 {needed:,} 行。"
        )
    return Finding("goal-not-met", message, severity="warning")


def accepting_threshold(is_right: Bools, confidence: Floats, accuracy: float) -> float | None:
    """Return the least confidence from which answers can be promised to be so accurate."""
    digits = np.where(confidence < 0.999, 1e3, 1e6)  # so that the threshold is easy to type
    found = Shares.of(is_right, np.floor(confidence * digits) / digits, None, recall=False)
    kept = found.thresholds[found.floors >= accuracy]
    return float(kept[-1]) if len(kept) else None
