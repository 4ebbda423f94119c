"""What sets of tags need of their own: their tallies, the pairs that get confused, and guesses."""

from dataclasses import replace

import numpy as np

from steelyard.core.arrays import Bools, Floats
from steelyard.core.messages import Phrase
from steelyard.evaluation.results import ConfusionCell
from steelyard.metrics.predictions import Predictions

_MOST_PAIRS = 200


def confused_pairs(rows: Predictions) -> list[ConfusionCell]:
    """Count the rows in which one tag was missed and another wrongly given, the most first."""
    missed, extra = rows.truth & ~rows.answers, rows.answers & ~rows.truth
    both = missed.any(axis=1) & extra.any(axis=1)
    row_weights = np.ones(len(rows)) if rows.weights is None else rows.weights
    counts = (missed[both] * row_weights[both, None]).T @ extra[both]
    order = np.argsort(-counts, axis=None, kind="stable")[:_MOST_PAIRS]
    amount = int if rows.weights is None else float
    tags = rows.task.classes
    pairs = zip(*np.unravel_index(order, counts.shape), strict=True)
    return [ConfusionCell(tags[a], tags[b], amount(counts[a, b])) for a, b in pairs if counts[a, b]]


def tag_guesses(rows: Predictions, training: Predictions) -> dict[Phrase, Predictions]:
    """Return the sets that are best for each metric, if every row is to get the same one."""
    shares: Floats = np.average(training.truth, axis=0, weights=training.weights)
    order = np.argsort(-shares, kind="stable")
    codes = training.task.codes(training.truth)
    f1 = shares[order].cumsum() / (shares.sum() + np.arange(1, len(order) + 1))
    usual = np.flatnonzero(codes == training.weighting.sum_by(codes, 0).argmax())[0]
    answers: dict[Phrase, Bools] = {
        Phrase("always giving the commonest tags", "总是给出最常见的几个标签"): np.isin(
            np.arange(len(order)), order[: f1.argmax() + 1]
        ),
        Phrase("always giving the commonest set", "总是给出最常见的那组标签"): training.truth[
            usual
        ],
        Phrase("giving only the tags that most rows have", "只给出多数行都有的标签"): shares > 0.5,
    }
    blank = replace(rows, proba=np.broadcast_to(shares, rows.truth.shape), scores=None)
    answers[EVERY_TAG] = shares > 0
    return {how: blank.answering(tags) for how, tags in answers.items()}


EVERY_TAG = Phrase("always giving every tag", "总是给出所有标签")
