"""Refusing "ratings" that are something else: messages, ids, or labels in another coding."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from steelyard.agreement.rater_columns import NAME_THE_RATERS, RELATED, off_the_scale
from steelyard.core.arrays import Bools
from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, listed, quoted
from steelyard.metrics.association import rank_correlation
from steelyard.metrics.raters.agreement import Ratings

_FEWEST_TO_TELL = 10  # ratings; fewer may all differ by chance
_LEAST_SHARED = 0.1  # of a rater's ratings; a few messages are just the word "good"


def require_raters(
    ratings: Ratings, raters: Sequence[str], labels: Sequence[str], file: str
) -> None:
    """Only busy raters are judged, since a passer-by's few labels may well be unusual."""
    counts = np.bincount(ratings.rater)
    busy = np.flatnonzero(counts >= counts.max() / 2).tolist()
    is_stranger = _has_own_words if ratings.scale is None else _is_serial
    if strangers := [at for at in busy if is_stranger(ratings, ratings.rater == at)]:
        at = max(strangers, key=lambda at: len(np.unique(ratings.label[ratings.rater == at])))
        own, others = (
            listed([labels[code] for code in dict.fromkeys(ratings.label[rows].tolist())], 3)
            for rows in (ratings.rater == at, ratings.rater != at)
        )
        problem = Phrase(
            f"In {file}, {quoted(raters[at])} does not give the same sort of rating as the rest: "
            f"it has {own}, and they have {others}.",
            f"{file} 中，{quoted(raters[at])} 与其他评分者给出的不是同一类评分："
            f"它是 {own}，其他人是 {others}。",
        )
        alike = Phrase("All raters must use the same labels.", "所有评分者应使用相同的标签。")
        raise InputError(problem, alike + NAME_THE_RATERS)
    is_unanimous = ratings.scale is None and ratings.agreeing[ratings.peers > 0].min() == 1
    if is_unanimous and ratings.labels == len(ratings.per_item) >= _FEWEST_TO_TELL:
        problem = Phrase(
            f"In {file}, each item has a rating all its own, such as {quoted(labels[0])}, and it "
            "never varies. That is the item's name or text.",
            f"{file} 中，每个条目的评分各不相同（如 {quoted(labels[0])}），且从无分歧。"
            "这是条目的名称或文本，而不是评分。",
        )
        raise InputError(problem, NAME_THE_RATERS)


def _has_own_words(ratings: Ratings, is_own: Bools) -> bool:
    """Return whether a rater has several labels, and hardly uses any that another rater does."""
    is_shared = np.bincount(ratings.label[~is_own], minlength=ratings.labels) > 0
    if ratings.sets is not None:
        is_shared = ratings.sets @ ratings.sets[is_shared].any(axis=0)
    own = ratings.label[is_own]
    return bool(np.ptp(own) and is_shared[own].mean() < _LEAST_SHARED)


def _is_serial(ratings: Ratings, is_own: Bools) -> bool:
    """Return whether a rater's numbers all differ, and have nothing to do with the others'."""
    own = ratings.values[is_own]
    if len(np.unique(own)) < max(len(own), _FEWEST_TO_TELL):
        return False
    totals = np.bincount(ratings.item, ratings.values)[ratings.item[is_own]]
    peers = (pl.Series(totals - own) / ratings.peers[is_own]).to_numpy()
    has_peers = np.isfinite(peers)
    related = rank_correlation(own[has_peers], peers[has_peers])
    return related < RELATED and off_the_scale(own, [ratings.values[~is_own]])
