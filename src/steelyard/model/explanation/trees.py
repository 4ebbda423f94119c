"""Exact Shapley values of a sum of trees, against background rows (Lundberg and others 2020).

Where a row and a background row part at a node, a hybrid of them follows whichever gave it that
column. So a leaf is reached if `own` certain columns are the row's and `other` are not, and that
game's Shapley values are known. The background rows go down together, as the bits of one number.
"""

from dataclasses import dataclass
from math import comb

import numpy as np

from steelyard.core.arrays import Floats, Ints, Keys, Matrix
from steelyard.core.compiled import compiled
from steelyard.learners.predictors import Trees, dense


@dataclass(frozen=True)
class TreeEffects:
    """Checked trees with the background rows' way at each node."""

    trees: Trees
    read: Ints  # the features that the trees read
    nodes: tuple[Ints, Floats, Ints, Ints, Ints, Keys]
    weights: Floats
    players: int
    references: int

    @classmethod
    def of(cls, trees: Trees, owners: Ints, players: int, background: Matrix) -> "TreeEffects":
        read, places = np.unique(trees.features, return_inverse=True)
        goes_low = np.zeros(len(places), np.uint64)
        for bit, row in enumerate(dense(background[:, read])):
            goes_low |= (row[places] <= trees.thresholds).astype(np.uint64) << np.uint64(bit)
        children = trees.at_or_below, trees.above
        nodes = places, trees.thresholds, *children, owners[trees.features], goes_low
        most = range(min(players, _depth(trees)) + 1)
        weights = [[1 / (a * comb(a + b, a)) if a else 0.0 for b in most] for a in most]
        return cls(trees, read, nodes, np.array(weights), players, background.shape[0])

    def effects(self, matrix: Matrix) -> Floats:
        """Return (rows, players, outputs)."""
        trees = self.trees
        cells = np.ascontiguousarray(dense(matrix[:, self.read]), np.float64)
        effects = np.zeros((len(cells), self.players, len(trees.bias)))
        everyone = np.uint64(2**self.references - 1)
        parts = trees.roots, trees.outputs, self.nodes, trees.leaves
        _add_effects(cells, *parts, everyone, self.weights, effects)
        return effects / self.references


def _depth(trees: Trees) -> int:
    level = trees.roots
    depth = 0
    while len(level := np.unique(level[level >= 0])):
        level = np.r_[trees.at_or_below[level], trees.above[level]]
        depth = depth + 1
    return depth


@compiled()
def _add_effects(
    cells: Floats,
    roots: Ints,
    outputs: Ints,
    nodes: tuple[Ints, Floats, Ints, Ints, Ints, Keys],
    leaves: Floats,
    everyone: np.uint64,
    weights: Floats,
    effects: Floats,
) -> None:
    features, thresholds, at_or_below, above, owners, goes_low = nodes
    sides = np.zeros(effects.shape[1], np.int64)  # of each player: 1 the row's, -1 not, 0 open
    path = np.empty(len(weights), np.int64)  # the players that are not open
    # Ways still to go: the node, the path's length, the row's players on it, a player and its side.
    waiting = np.empty((2 * len(features) + 2, 5), np.int64)
    waiting_rows = np.empty(len(waiting), np.uint64)
    for tree in range(len(roots)):
        for row in range(len(cells)):
            node = roots[tree]
            rows = everyone
            length = 0
            own = 0
            count = 0
            while True:
                while node >= 0 and rows:
                    is_low = cells[row, features[node]] <= thresholds[node]
                    ours, theirs = at_or_below[node], above[node]
                    ours, theirs = (ours, theirs) if is_low else (theirs, ours)
                    parting = rows & (~goes_low[node] if is_low else goes_low[node])
                    player = owners[node]
                    if parting and sides[player] <= 0:
                        waiting[count] = theirs, length, own, player, -1 - sides[player]
                        waiting_rows[count] = parting
                        count = count + 1
                        if sides[player] == 0:
                            waiting[count] = ours, length, own, player, 1
                            waiting_rows[count] = parting
                            count = count + 1
                        rows &= ~parting
                    node = ours
                if rows and length:
                    reached = 0
                    while rows:  # the compiler makes one instruction of this
                        rows, reached = rows & (rows - np.uint64(1)), reached + 1
                    gain = reached * weights[own, length - own]
                    loss = -reached * weights[length - own, own]
                    for at in range(length):
                        weight = gain if sides[path[at]] > 0 else loss
                        for output in range(leaves.shape[1]):
                            value = weight * leaves[~node, output]
                            effects[row, path[at], outputs[tree] + output] += value
                kept = waiting[count - 1, 1] if count else 0
                for at in range(kept, length):
                    sides[path[at]] = 0
                if not count:
                    break
                count -= 1
                node, length, own, player, side = waiting[count]
                rows = waiting_rows[count]
                if side:
                    path[length] = player
                    sides[player] = side
                    length, own = length + 1, own + (side > 0)
