"""Shapley values of any function of some players: exactly, or along orders and their reverses.

A walk takes the players from a reference row's values to the explained row's, one at a time, and
credits each with the change. An order and its reverse together are exact for any function in which
no three players interact.
"""

from collections.abc import Callable
from math import comb

import numpy as np

from steelyard.core.arrays import Bools, Floats, Ints


def orders_for(references: int, players: int, draw: int = 0) -> Ints:
    """Return (references, 2, players): an order and its reverse. They are the same for any row."""
    rng = np.random.default_rng([players, draw])
    orders = np.array([rng.permutation(players) for _ in range(references)], dtype=np.int64)
    return np.stack([orders, orders[:, ::-1]], axis=1)


def exact(value: Callable[[Bools], Floats], players: int) -> Floats:
    """Return (rows, players), from every row's value under each coalition."""
    members = (np.arange(2**players)[:, None] >> np.arange(players) & 1).astype(bool)
    values = [value(member) for member in members]
    effects = np.zeros((len(values[0]), players))
    for coalition, player in zip(*np.nonzero(~members), strict=True):
        weight = 1 / (players * comb(players - 1, int(members[coalition].sum())))
        effects[:, player] += weight * (values[coalition + (1 << player)] - values[coalition])
    return effects


def walked(
    value: Callable[[Ints, Bools], Floats],
    differs: Bools,
    orders: Ints,
    ends: tuple[Floats, Floats],
) -> Floats:
    """Return (walks, players, outputs). Only the players that a walk `differs` in take a step.

    `value` gets walks and a coalition for each. `ends` are each walk's with none and with all.
    """
    walk, step = np.nonzero(np.take_along_axis(differs, orders, axis=1))
    is_first, is_last = np.diff(walk, prepend=-1) > 0, np.diff(walk, append=len(orders)) > 0
    after = ends[1][walk]
    if len(inner := np.flatnonzero(~is_last)):
        ranks = orders.argsort(axis=1).astype(np.int32)
        after[inner] = value(walk[inner], ranks[walk[inner]] <= step[inner, None])
    before = np.roll(after, 1, axis=0)
    before[is_first] = ends[0][walk[is_first]]
    gains = np.zeros((*orders.shape, after.shape[1]))
    gains[walk, orders[walk, step]] = after - before
    return gains


def through_link(
    link: Callable[[Floats], Floats], starts: Floats, gains: Floats, orders: Ints
) -> Floats:
    """Return each walk's gains after a link, as (rows, references, players), from those before.

    `starts` are the references' scores, and `gains` (rows, references, 1 or 2, players, outputs).
    """
    references = np.arange(len(orders))[:, None]
    effects = []
    first = np.broadcast_to(starts[:, None], (*gains.shape[:2], 1, gains.shape[-1]))
    for way, order in zip((0, -1), orders.swapaxes(0, 1), strict=True):
        scores = np.concatenate([first, gains[:, references, way, order]], axis=2).cumsum(axis=2)
        effects.append(np.diff(link(scores))[:, references, order.argsort(axis=1)])
    return (effects[0] + effects[1]) / 2


def herded(points: Floats) -> Ints:
    """Return the points' places in an order whose every start has nearly the mean of them all."""
    centred = (points - points.mean(axis=0)).reshape(len(points), -1)
    inner = np.einsum("ik,jk->ij", centred, centred)
    order = list[int]()
    distances = inner.diagonal()
    while len(order) < len(points):
        order.append(int(distances.argmin()))
        distances = distances + 2 * inner[order[-1]]
        distances[order] = np.inf
    return np.array(order)


def mean_in_turn(values: Floats) -> Floats:
    """Average along the second axis. NumPy's own mean rounds differently as the rows vary."""
    total = np.zeros(values[:, 0].shape)
    for at in range(values.shape[1]):
        total += values[:, at]
    return total / values.shape[1]
