"""Testing pairs whose texts are so interwoven that no groups keep each text on one side."""

import numpy as np

from steelyard.core.arrays import Bools, Ints, scrambled
from steelyard.splits.stratified import Fold


def of_new_texts(linked_groups: Ints, share: float, seed: int) -> Fold:
    """Hold out groups until this share of the rows is linked to those alone.

    The rows that are linked to none of them are trained on, and those in between take no part.
    """
    draws = scrambled(linked_groups.astype(np.uint64), seed)
    last_held = np.sort(draws.max(axis=1))[int(share * len(draws))]
    return _apart(draws <= last_held)


def folds_of_new_texts(linked_groups: Ints, count: int, seed: int) -> list[Fold]:
    dealt = scrambled(linked_groups.astype(np.uint64), seed) % np.uint64(count)
    return [_apart(dealt == at) for at in range(count)]


def _apart(is_held: Bools) -> Fold:
    return Fold(np.flatnonzero(~is_held.any(axis=1)), np.flatnonzero(is_held.all(axis=1)))
