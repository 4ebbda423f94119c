"""The shares of one set of rows, in a form that lets two sets be compared."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from steelyard.core.arrays import Floats, Ints
from steelyard.metrics.intervals import wilson_ends
from steelyard.metrics.weighting import Z, ratio

ShareMethod = Literal["counted", "adjusted", "checked"]


@dataclass(frozen=True)
class ShareEstimate:
    """A value for each class, with its 95% interval."""

    method: ShareMethod
    values: Floats
    low: Floats
    high: Floats
    variance: Floats  # that no other set of rows has a part in
    # (reference rows, classes): how each row from which the mistakes are known moves the values.
    influence: Floats = field(default_factory=lambda: np.zeros((1, 1)))

    @classmethod
    def counted(cls, has: Floats, method: ShareMethod = "counted") -> "ShareEstimate":
        """Take the (rows, classes) marks as they stand."""
        values = has.mean(axis=0)
        low, high = wilson_ends(values, len(has), Z)
        return cls(method, values, low, high, variance_within(low, high))

    def less(self, before: "ShareEstimate") -> tuple[Floats, Floats]:
        """Return the changes and their standard errors. Shared doubt of the mistakes cancels."""
        shared = self.influence - before.influence
        variance = self.variance + before.variance + (shared**2).sum(axis=0)
        return self.values - before.values, np.sqrt(variance)


def less_the_rest(parts: Sequence[ShareEstimate], sizes: Ints) -> Iterator[tuple[Floats, Floats]]:
    """Yield each part's shares less those of all the other parts together, as `less` does."""
    weighted = list(zip(sizes / sizes.sum(), parts, strict=True))
    values = sum(weight * part.values for weight, part in weighted)
    variance = sum(weight**2 * part.variance for weight, part in weighted)
    influence = sum(weight * part.influence for weight, part in weighted)
    for weight, part in weighted:
        rest = replace(
            part,
            values=(values - weight * part.values) / (1 - weight),
            variance=(variance - weight**2 * part.variance) / (1 - weight) ** 2,
            influence=(influence - weight * part.influence) / (1 - weight),
        )
        yield part.less(rest)


def variance_within(low: Floats, high: Floats) -> Floats:
    return ((high - low) / (2 * Z)) ** 2


def side_by_side(tags: list[ShareEstimate]) -> ShareEstimate:
    """Join estimates that each have a tag's absence and its presence, keeping the second."""
    arrays = (
        np.stack([getattr(tag, name)[..., -1] for tag in tags], axis=-1)
        for name in ("values", "low", "high", "variance", "influence")
    )
    return ShareEstimate(tags[0].method, *arrays)


def summing_to_one(values: Floats) -> Floats:
    values = values.clip(min=0)
    return ratio(values, values.sum(keepdims=True), 1 / len(values))
