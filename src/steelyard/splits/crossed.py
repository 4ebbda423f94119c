"""Testing pairs whose texts are so interwoven that no groups keep each text on one side."""

import numpy as np

from steelyard.core.arrays import Ints, scrambled
from steelyard.splits.stratified import Fold


def of_new_texts(homes: Ints, share: float, seed: int) -> Fold:
    """Hold out texts until this share of the rows has two of them, and train on those with none.

    Texts go by their `homes`, so that few rows have one of each. Those rows take no part.
    """
    draws = scrambled(homes.astype(np.uint64), seed)
    later = draws.max(axis=1)
    last_held = np.sort(later)[int(share * len(homes))]
    return Fold(np.flatnonzero(draws.min(axis=1) > last_held), np.flatnonzero(later <= last_held))
