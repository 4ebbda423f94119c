"""Raters who give sets of tags: reading them, each tag's agreement, and their consensus."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import polars as pl

from steelyard.agreement import breakdown
from steelyard.agreement.result import CategoryAgreement
from steelyard.core.arrays import Floats
from steelyard.core.tasks import Multilabel
from steelyard.metrics.raters import consensus
from steelyard.metrics.raters.agreement import Ratings
from steelyard.tasks.reading.tags import NO_TAG


def _of_tag(ratings: Ratings, tag: int) -> Ratings:
    assert ratings.sets is not None
    return replace(ratings, label=ratings.sets[ratings.label, tag] * 1, labels=2, sets=None)


def by_tag(ratings: Ratings, task: Multilabel) -> list[CategoryAgreement]:
    """Return each tag's agreement as a yes or no: Cohen's kappa of two raters, or else Fleiss'."""
    found = []
    for at, tag in enumerate(task.classes):
        own = _of_tag(ratings, at)
        _, given = breakdown.by_category(own, ["", tag])
        if ratings.rater.max() == 1:
            pairs = breakdown.rater_pairs(own, ["", ""])
            given = CategoryAgreement(
                tag, given.ratings, given.repeated, pairs[0].value if pairs else None
            )
        found.append(given)
    return found


def agreed_tags(
    ratings: Ratings, task: Multilabel, support: Callable[[Ratings], Floats]
) -> pl.Series:
    """Settle each tag on its own. An item is blank if any of its tags is tied."""
    leaders = np.column_stack(
        [consensus.leaders(support(_of_tag(ratings, at))) for at in range(task.outputs)]
    )
    labels = task.labels(leaders == 1).replace("", NO_TAG)
    return labels.set(pl.Series((leaders == consensus.TIE).any(axis=1)), None)
