"""Taking rows down trees: one loop, which NumPy runs for small jobs and Numba compiles for large.

A lane is one row in one tree. The nodes at the top of a tree may be swept: each is put to all the
rows, which a processor does several at a time. Lanes that have not reached a leaf then go down a
level together. Neither stage has a branch to mispredict.

The loop handles lanes only through `_every`, `_index` and `_keep`. In Python these take all lanes
at once, as arrays; compiled, they take one at a time. The arithmetic is the same to the bit.
"""

import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from math import log2
from typing import Any

import numpy as np

from steelyard.core.arrays import Floats, Ints, Matrix

_CELLS_AT_ONCE = 131_072  # 1 MB of rows, which a core's own cache holds
_ROWS_AT_ONCE = 1024  # enough to repay bringing a tree into the cache
_LANES_AT_ONCE = 4096  # enough to hide what a call to NumPy costs
_MOST_SWEPT = 63  # nodes of a tree; a level that goes past this is sooner walked
_FEWEST_ROWS_SWEPT = 32  # fewer do not repay starting a pass over them for each node
_STEPS_WORTH_COMPILING = 40_000_000  # NumPy takes about as long over these as Numba takes to start
_LANES_A_TREE = 100  # what NumPy's calls for each tree cost, however few the rows


@dataclass(frozen=True)
class TreeWalker:
    """Checked trees, laid out for walking. It follows their links without checking any bounds."""

    roots: Ints
    outputs: Ints
    places: Ints  # per feature: its place among those that the trees read, or one past the last
    read: Ints
    nodes: tuple[Ints, Floats, Ints]  # the feature's place, the threshold, and the two children
    leaves: Floats

    @classmethod
    def of(
        cls,
        width: int,
        roots: Ints,
        outputs: Ints,
        nodes: tuple[Ints, Floats, Ints, Ints],
        leaves: Floats,
    ) -> "TreeWalker":
        features, thresholds, at_or_below, above = nodes
        read = np.flatnonzero(np.bincount(features))
        places = np.full(width, len(read))
        places[read] = np.arange(len(read))
        laid_out = places[features], _plain(thresholds), np.c_[above, at_or_below].ravel()
        return cls(_plain(roots), _plain(outputs), places, read, laid_out, _plain(leaves))

    def sums(self, matrix: Matrix, outputs: int) -> Floats:
        """Return the sum of each row's leaves. The matrix is CSR or a NumPy array."""
        count = matrix.shape[0]
        trees = len(self.roots)
        depth = log2(2 + len(self.leaves) / max(trees, 1))
        walk = _LOOP.chosen_for(trees * (count + _LANES_A_TREE) * depth)
        batch = max(1, min(count, _ROWS_AT_ONCE, _CELLS_AT_ONCE // (len(self.read) + 1)))
        # NumPy would spend longer on its calls for each node than sweeping saves.
        sweeps = walk is not _walk and batch >= _FEWEST_ROWS_SWEPT
        tops = self._tops if sweeps else (np.zeros(trees + 1, np.int64), *[self.roots[:0]] * 2)
        sums = np.empty((count, outputs))
        for first in range(0, count, batch):
            rows = min(batch, count - first)
            cells = self._by_feature(matrix, first, rows)
            own = np.zeros((outputs, rows))
            together = max(1, min(trees, _LANES_AT_ONCE // rows))
            lanes = np.arange(together * rows)
            room = (lanes, *np.divmod(lanes, rows), *np.empty((2, len(lanes)), np.int64))
            walk(cells, self.roots, self.outputs, self.nodes, tops, self.leaves, room, own)
            sums[first : first + rows] = own.T
        return sums

    @cached_property
    def _tops(self) -> tuple[Ints, Ints, Ints]:
        """Return where each tree's swept nodes start, those nodes from the top, and their trees."""
        count = len(self.roots)
        children = self.nodes[2].reshape(-1, 2)
        level = self.roots
        trees = np.arange(count)
        sizes = np.zeros(count, np.int64)
        swept = [level[:0]]
        owners = [trees[:0]]
        while len(level):
            level, trees = level[level >= 0], trees[level >= 0]
            sizes += np.bincount(trees, minlength=count)
            fits = sizes[trees] <= _MOST_SWEPT
            swept.append(level[fits])
            owners.append(trees[fits])
            level = children[swept[-1]].ravel()
            trees = owners[-1].repeat(2)
        order = np.argsort(trees := np.concatenate(owners), kind="stable")
        starts = trees[order].searchsorted(np.arange(count + 1))
        return starts, np.concatenate(swept)[order], trees[order]

    def _by_feature(self, matrix: Matrix, first: int, rows: int) -> Floats:
        """Return these rows' values of one feature after another."""
        if isinstance(matrix, np.ndarray):
            return matrix[first : first + rows, self.read].T.astype(np.float64, "C").ravel()
        starts = matrix.indptr[first : first + rows + 1]
        entries = slice(starts[0], starts[-1])
        cells = np.zeros((len(self.read) + 1) * rows)
        row_of_entry = np.arange(rows).repeat(starts[1:] - starts[:-1])
        cells[self.places.take(matrix.indices[entries]) * rows + row_of_entry] = matrix.data[
            entries
        ]
        return cells


def _plain(array: np.ndarray) -> np.ndarray:
    """Numba would compile the loop again for an array that is strided or read-only."""
    return np.require(array, requirements=["C_CONTIGUOUS", "WRITEABLE"])


def _walk(
    cells: Floats,
    roots: Ints,
    outputs: Ints,
    nodes: tuple[Ints, Floats, Ints],
    tops: tuple[Ints, Ints, Ints],
    leaves: Floats,
    room: tuple[Ints, ...],
    sums: Floats,
) -> None:
    """Add each tree's leaves to the sums, which have the shape (outputs, rows)."""
    features, thresholds, children = nodes
    starts, swept, owners = tops
    lanes, tree_of, row_of, at, live = room
    rows = sums.shape[1]
    together = len(lanes) // rows
    for first in range(0, len(roots), together):
        trees = min(together, len(roots) - first)
        count = 0
        for lane in _every(trees * rows):
            at[lane] = roots[_index(first + tree_of[lane])]
        for top in range(starts[first], starts[first + trees]):
            node = swept[top]
            own = at[(owners[top] - first) * rows :]
            column = cells[features[node] * rows :]
            above = children[2 * node]
            low = children[2 * node + 1]
            threshold = thresholds[node]
            for row in _every(rows):
                step = above - node + (column[row] <= threshold) * (low - above)
                own[row] += (own[row] == node) * step
        for lane in _every(trees * rows):
            count = _keep(live, count, lanes[lane], at[lane] >= 0)
        while count:
            walking = count
            count = 0
            for place in _every(walking):
                lane = _index(live[place])
                node = _index(at[lane])
                value = cells[_index(features[node] * rows + row_of[lane])]
                child = children[_index(2 * at[lane] + (value <= thresholds[node]))]
                at[lane] = child
                count = _keep(live, count, lane, child >= 0)
        for tree in range(trees):
            ends = at[tree * rows :]
            for output in range(leaves.shape[1]):
                values = leaves[:, output]
                total = sums[outputs[first + tree] + output]
                for row in _every(rows):
                    total[row] += values[_index(~ends[row])]


def _every(count: int) -> Iterable[Any]:
    return (slice(count),)


def _index(places: Any) -> Any:
    return places


def _keep(kept: Ints, count: int, lanes: Any, is_wanted: Any) -> int:
    """Put the wanted lanes after the first `count`, and return the new count."""
    wanted = lanes.compress(is_wanted)
    kept[count : count + len(wanted)] = wanted
    return count + len(wanted)


def _compiled_walk() -> Callable[..., None]:
    from numba.extending import overload

    from steelyard.core.compiled import compiled

    def keep_one(kept: Any, count: Any, lanes: Any, is_wanted: Any) -> Any:
        kept[np.uint64(count)] = lanes  # to be overwritten if it is not wanted
        return count + is_wanted

    # An unsigned index spares the test for one that counts from the end, which would also keep
    # the sweep from being vectorized.
    overload(_every, strict=False)(lambda count: lambda count: range(np.uint64(count)))
    overload(_index, strict=False)(lambda places: lambda places: np.uint64(places))
    overload(_keep, strict=False)(lambda kept, count, lanes, is_wanted: keep_one)
    return compiled()(_walk)


class _Loop:
    """Leaves the loop to NumPy until this process has asked enough of it to repay compiling."""

    def __init__(self) -> None:
        self._steps = 0.0
        self._walk = _walk
        self._lock = threading.Lock()

    def chosen_for(self, steps: float) -> Callable[..., None]:
        with self._lock:
            self._steps += steps
            if self._walk is _walk and self._steps > _STEPS_WORTH_COMPILING:
                self._walk = _compiled_walk()
            return self._walk


_LOOP = _Loop()
