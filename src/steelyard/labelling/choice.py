"""Choosing a batch: some rows at random, some from unlabelled regions, and the uncertain."""

import heapq

import numpy as np
from sklearn.metrics import pairwise_distances, pairwise_distances_argmin_min

from steelyard.core.arrays import Bools, Floats, Ints
from steelyard.labelling.sheet import Why
from steelyard.splits.fair import row_hash

RANDOM_SHARE = 0.2
_FAIR_ROWS_WANTED = 50  # until there are so many, up to half of a batch is random
_UNCOVERED_SHARE = 0.2  # of the rows that are chosen
_UNCERTAIN_A_CHOICE = 12  # rows that each uncertain one is chosen among
_UNCERTAIN_ONE_IN = 6  # of all the rows, at most
_ROWS_TO_COVER = 3000  # a sample shows the regions, and their distances grow with the square


def is_reserved(rows: Ints) -> Bools:
    """Mark the rows that are kept for the random draws.

    Drawn from all that are left, those would grow easier as each round took the hard ones away.
    """
    return row_hash(rows, 1) < RANDOM_SHARE


def choose_batch(
    pool: Ints,
    points: Floats,
    labelled: Floats,
    doubt: Floats | None,
    count: int,
    fair: int,
    seed: int,
) -> tuple[Ints, list[Why]]:
    """Return places in the pool, each with its reason. `fair` labelled rows can be tested on."""
    rng = np.random.default_rng(seed)
    reserved = is_reserved(pool)
    if count >= len(pool):  # with every row labelled, none was singled out
        return rng.permutation(len(pool)), ["random"] * len(pool)
    drawable, free = (
        rng.permutation(np.flatnonzero(is_in_pool)) for is_in_pool in (reserved, ~reserved)
    )
    wanted = max(round(RANDOM_SHARE * count), min(_FAIR_ROWS_WANTED - fair, count // 2))
    picks: dict[Why, Ints] = {"random": drawable[: max(wanted, count - len(free))]}
    count -= len(picks["random"])
    if doubt is not None:
        wanted = count - round(_UNCOVERED_SHARE * count)
        most = max(
            min(_UNCERTAIN_A_CHOICE * wanted, len(free) // _UNCERTAIN_ONE_IN, _ROWS_TO_COVER),
            wanted,
        )
        unsure = free[np.argsort(-doubt[free], kind="stable")[:most]]
        picks["uncertain"] = own = unsure[covering(points[unsure], labelled, wanted, doubt[unsure])]
        free = free[~np.isin(free, own)]
        labelled = np.r_[labelled, points[own]]
        count = count - wanted
    free = free[: max(_ROWS_TO_COVER, count)]
    picks["uncovered"] = free[covering(points[free], labelled, count)]
    # Each kind is spread through the sheet, for whoever stops half way.
    along = np.concatenate(
        [(np.arange(len(pick)) + 0.5) / max(len(pick), 1) for pick in picks.values()]
    )
    order = np.argsort(along, kind="stable")
    reasons = [why for why in picks for _ in picks[why]]
    return np.concatenate([*picks.values()])[order], [reasons[at] for at in order]


def covering(points: Floats, covered: Floats, count: int, weights: Floats | float = 1) -> Ints:
    """Choose the points that bring all the points nearest to a chosen or a covered one.

    This is greedy facility location. A point's gain can only fall, so few are worked out again.
    """
    if not count or not points.shape[1]:
        return np.arange(count)
    apart = pairwise_distances(points.astype(np.float32), metric="euclidean")
    nearest = np.full(len(points), apart.max())
    if len(covered):
        nearest = pairwise_distances_argmin_min(points, covered)[1].astype(np.float32)

    def loss(at: int) -> float:
        return float((np.minimum(apart[at] - nearest, 0) * weights).sum())

    queue = sorted((loss(at), at) for at in range(len(points)))
    chosen = list[int]()
    while len(chosen) < count:
        _, at = heapq.heappop(queue)
        if queue and (own := loss(at)) > queue[0][0]:
            heapq.heappush(queue, (own, at))
        else:
            chosen.append(at)
            nearest = np.minimum(nearest, apart[at])
    return np.array(chosen)
