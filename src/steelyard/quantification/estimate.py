"""The shares of one set of rows, in a form that lets two sets be compared."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from steelyard.core.arrays import Floats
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
    influence: Floats | None = None

    @classmethod
    def counted(cls, has: Floats, method: ShareMethod = "counted") -> "ShareEstimate":
        """Take the (rows, classes) marks as they stand."""
        values = has.mean(axis=0)
        low, high = wilson_ends(values, len(has), Z)
        return cls(method, values, low, high, variance_within(low, high))

    def less(self, before: "ShareEstimate") -> tuple[Floats, Floats]:
        """Return the changes and their standard errors. Shared doubt of the mistakes cancels."""
        influences = [own.influence for own in (self, before) if own.influence is not None]
        shared = influences[0] - sum(influences[1:]) if influences else np.zeros((1, 1))
        variance = self.variance + before.variance + (shared**2).sum(axis=0)
        return self.values - before.values, np.sqrt(variance)


def variance_within(low: Floats, high: Floats) -> Floats:
    return ((high - low) / (2 * Z)) ** 2


def side_by_side(tags: list[ShareEstimate]) -> ShareEstimate:
    """Join estimates that each have a tag's absence and its presence, keeping the second."""
    first = tags[0]
    arrays = (
        np.stack([getattr(tag, name)[..., 1] for tag in tags], axis=-1)
        for name in ("values", "low", "high", "variance", "influence")
        if getattr(first, name) is not None
    )
    return ShareEstimate(first.method, *arrays)


def summing_to_one(values: Floats) -> Floats:
    values = values.clip(min=0)
    return ratio(values, values.sum(keepdims=True), 1 / len(values))
