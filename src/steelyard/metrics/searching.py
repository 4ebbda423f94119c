"""Finding millions of values among sorted ones, sooner than a binary search for each would."""

import numpy as np

from steelyard.core.arrays import Floats, Ints

_AT_ONCE = 8192  # rising values, which lie among few enough others to keep those in the cache
_CELLS = 65_536  # of a grid, so that nearly all of them hold no edge


def run_starts(ordered: Floats) -> Ints:
    """Return where each distinct value first occurs."""
    is_new = np.ones(len(ordered), dtype=bool)
    np.not_equal(ordered[1:], ordered[:-1], out=is_new[1:])
    return np.flatnonzero(is_new)


def below_and_through(ordered: Floats, rising: Floats) -> tuple[Ints, Ints]:
    """Return how many of the ordered values lie below each rising one, and at or below it."""
    through = np.zeros(len(rising), dtype=np.int64)
    if not len(ordered):
        return through, through
    for start in range(0, len(rising), _AT_ONCE):
        own = rising[start : start + _AT_ONCE]
        low, high = ordered.searchsorted(own[[0, -1]], "right")
        through[start : start + _AT_ONCE] = low + ordered[low:high].searchsorted(own, "right")
    below = through.copy()
    tied = np.flatnonzero(ordered[through - 1] == rising)
    below[tied] = ordered.searchsorted(rising[tied])
    return below, through


def places_among(edges: Floats, values: Floats) -> Ints:
    """Return how many of a few rising edges lie at or below each value."""
    with np.errstate(all="ignore"):
        scale = (_CELLS - 1) / (edges[-1] - edges[0])
    if len(values) < _CELLS or not 0 < scale < np.inf:
        return edges.searchsorted(values, "right")

    def cell_of(some: Floats) -> Ints:
        return ((some.clip(edges[0], edges[-1]) - edges[0]) * scale).astype(np.int64)

    # Cells rise with the values, so only a value that shares one with an edge needs a search.
    in_cell = np.bincount(cell_of(edges))
    known, places = np.where(in_cell, -1, in_cell.cumsum()), np.empty(len(values), dtype=np.int64)
    for start in range(0, len(values), _CELLS):
        own = values[start : start + _CELLS]
        found = places[start : start + _CELLS]
        found[:] = known.take(cell_of(own))
        unsure = np.flatnonzero(found < 0)
        found[unsure] = edges.searchsorted(own[unsure], "right")
    return places
