"""Texts that are the same but for case, spacing, punctuation or, if long, a few characters."""

import numpy as np
import polars as pl
from numba import njit
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from steelyard.core.arrays import Bools, Ints
from steelyard.schema.labels import places_in

# Ten Chinese characters or thirty letters. Shorter texts differ in meaning when they differ at all.
_LONG_BYTES = 30
_CHARACTERS_AN_EDIT, _MOST_EDITS = 20, 10
_LARGE_FAMILY = 10
_ORDERINGS, _NEIGHBOURS = 8, 2
_NEGATION = r"[不没无未别非]|n't\b|\b(?:not|no|never|cannot)\b"


def text_families(texts: pl.Series) -> tuple[Ints, Ints]:
    """Each text's family, and the bytes in it that are neither space nor punctuation."""
    plain = texts.fill_null("").str.normalize("NFKC").str.to_lowercase().str.replace_all("’", "'")
    bare = plain.str.replace_all(r"[\s\p{P}\p{Cc}~]+", "")
    sizes = bare.str.len_bytes().to_numpy().astype(np.int64)
    distinct = bare.unique(maintain_order=True)
    codes = places_in(distinct, bare)
    negations = np.zeros(len(distinct), dtype=np.int64)
    negations[codes] = plain.str.count_matches(_NEGATION).to_numpy()

    long = np.flatnonzero(distinct.str.len_bytes().to_numpy() >= _LONG_BYTES)
    a, b = (long[each] for each in _alike_pairs(distinct.gather(long).to_list()))
    same_sense = negations[a] == negations[b]
    families = joined_by(len(distinct), a[same_sense], b[same_sense])
    # Texts made from a template chain into one family, edit by edit, whatever they mean.
    chained = np.bincount(families)[families] > max(_LARGE_FAMILY, len(distinct) / 20)
    return np.where(chained, len(distinct) + np.arange(len(distinct)), families)[codes], sizes


def joined_by(count: int, a: Ints, b: Ints) -> Ints:
    """A number for each set of things that the links join."""
    links = sparse.coo_array((np.ones(len(a)), (a, b)), shape=(count, count))
    return connected_components(links, directed=False)[1].astype(np.int64)


def _alike_pairs(texts: list[str]) -> tuple[Ints, Ints]:
    """Sorted by MinHash, near-copies are neighbours, so the work grows only with the rows."""
    points = np.frombuffer("".join(texts).encode("utf-32-le"), dtype=np.uint32)
    starts = np.r_[0, np.cumsum([len(text) for text in texts], dtype=np.int64)]
    pairs = []
    for ordering in range(_ORDERINGS):
        order = np.argsort(_sort_keys(points, starts, ordering), kind="stable")
        for gap in range(1, _NEIGHBOURS + 1):
            a, b = order[:-gap], order[gap:]
            pairs.append(np.c_[a, b][_within_reach(points, starts, a, b)])
    found = np.concatenate(pairs)
    return found[:, 0], found[:, 1]


@njit(cache=True, nogil=True)
def _sort_keys(points: NDArray[np.uint32], starts: Ints, ordering: int) -> Ints:
    """Three least hashes of each text's runs of three characters, twenty bits of each."""
    keys = np.zeros(len(starts) - 1, dtype=np.int64)
    for text in range(len(keys)):
        for salt in range(3 * ordering, 3 * ordering + 3):
            least = np.uint64(2**63)
            for at in range(starts[text], starts[text + 1] - 2):
                mixed = np.uint64(salt + 1)
                for point in points[at : at + 3]:
                    mixed = (mixed ^ np.uint64(point)) * np.uint64(0x9E3779B97F4A7C15)
                    mixed ^= mixed >> np.uint64(29)
                least = min(least, mixed >> np.uint64(1))
            keys[text] = (keys[text] << 20) | np.int64(least & np.uint64(2**20 - 1))
    return keys


@njit(cache=True, nogil=True)
def _within_reach(points: NDArray[np.uint32], starts: Ints, a: Ints, b: Ints) -> Bools:
    """Levenshtein's distance, along only the band that a few edits can reach."""
    near = np.zeros(len(a), dtype=np.bool_)
    costs = np.empty(2 * _MOST_EDITS + 3, dtype=np.int64)
    for pair in range(len(a)):
        x, y = (
            points[starts[a[pair]] : starts[a[pair] + 1]],
            points[starts[b[pair]] : starts[b[pair] + 1]],
        )
        reach = min(1 + min(len(x), len(y)) // _CHARACTERS_AN_EDIT, _MOST_EDITS)
        if abs(len(x) - len(y)) > reach:
            continue
        # costs[1 + reach + d] is the distance between x[:i] and y[:i + d].
        costs[:] = reach + 1
        for d in range(reach + 1):
            costs[1 + reach + d] = d
        for i in range(1, len(x) + 1):
            for at in range(1, 2 * reach + 2):
                j = i + at - 1 - reach
                if 0 <= j <= len(y):
                    changed = costs[at] + (j == 0 or x[i - 1] != y[j - 1])
                    costs[at] = min(changed, costs[at + 1] + 1, costs[at - 1] + 1)
                else:
                    costs[at] = reach + 1
            if costs[: 2 * reach + 2].min() > reach:
                break
        near[pair] = costs[1 + reach + len(y) - len(x)] <= reach
    return near
