"""Texts that are the same but for case, spacing, punctuation or, if long, a few characters."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cpdist

from steelyard.audit.evidence import FEW, FEWEST
from steelyard.core.arrays import Bools, Ints
from steelyard.schema.labels import places_in

# Ten Chinese characters or thirty letters. Shorter texts differ in meaning when they differ at all.
_LONG_BYTES = 30
_CHARACTERS_AN_EDIT = 20  # a copy is about 95% the same; looser risks joining other sentences
_MOST_EDITS = 10  # bounds the work on a pair of long texts
_CHARACTERS_A_REWORDING = 3  # unrelated texts differ in about three characters of four
_START = 120  # characters, which show a rewording as well as the whole text
_ORDERINGS = 8  # each is another chance for two copies to meet, and another pass over the texts
_NEIGHBOURS = 2  # so that one unrelated text between two copies does not part them
_CHARACTERS_AT_ONCE = 32_768  # their hashes stay in the cache for all the passes over them
_NEGATION = r"[不没无未别非]|n't\b|\b(?:not|no|never|cannot)\b"


def text_families(texts: pl.Series) -> tuple[Ints, Ints]:
    """Return each text's family, and its size in bytes without spaces and punctuation."""
    plain = texts.fill_null("").str.normalize("NFKC").str.to_lowercase().str.replace_all("’", "'")
    bare = plain.str.replace_all(r"[\s\p{P}\p{Cc}~]+", "")
    sizes = bare.str.len_bytes().to_numpy().astype(np.int64)
    distinct = bare.unique(maintain_order=True)
    codes = places_in(distinct, bare)
    negations = np.zeros(len(distinct), dtype=np.int64)
    negations[codes] = plain.str.count_matches(_NEGATION).to_numpy()

    long = np.flatnonzero(distinct.str.len_bytes().to_numpy() >= _LONG_BYTES)
    a, b = (
        long[pair]
        for pair in _near_pairs(distinct.gather(long).to_list(), _CHARACTERS_AN_EDIT, _MOST_EDITS)
    )
    same_sense = negations[a] == negations[b]
    families = joined_by(len(distinct), a[same_sense], b[same_sense])
    # Texts made from a template chain into one family, edit by edit, whatever they mean.
    chained = np.bincount(families)[families] > max(FEWEST, FEW * len(distinct))
    return np.where(chained, len(distinct) + np.arange(len(distinct)), families)[codes], sizes


def pair_families(first: pl.Series, second: pl.Series) -> tuple[Ints, Ints]:
    """Return the families of each pair's two texts, with -1 for a blank, and the pair's size."""
    families, sizes = text_families(pl.concat([first, second]))
    return np.where(sizes > 0, families, -1).reshape(2, -1).T, sizes.reshape(2, -1).sum(axis=0)


def reworded(texts: Sequence[str]) -> Ints:
    """Number the small families of long texts that differ by a few words, as augmented ones do."""
    starts = pl.Series(texts, dtype=pl.String).str.slice(0, _START).str.to_lowercase()
    long = np.flatnonzero(starts.str.len_bytes().to_numpy() >= _LONG_BYTES)
    a, b = _near_pairs(starts.gather(long).to_list(), _CHARACTERS_A_REWORDING, _START)
    families = joined_by(len(texts), long[a], long[b])
    own = len(texts) + np.arange(len(texts))
    return np.where(np.bincount(families)[families] > FEWEST, own, families)


def joined_by(count: int, a: Ints, b: Ints) -> Ints:
    """Return the connected component of each of `count` nodes, given edges from `a` to `b`."""
    # SciPy's takes longer to import than `inspect` has in all.
    lowest = np.arange(count)
    while len(apart := np.flatnonzero(a != b)):
        a, b = a[apart], b[apart]
        np.minimum.at(lowest, np.maximum(a, b), np.minimum(a, b))
        while not np.array_equal(further := lowest[lowest], lowest):
            lowest = further
        a, b = lowest[a], lowest[b]
    return (np.cumsum(lowest == np.arange(count)) - 1)[lowest]


def _near_pairs(texts: list[str], per_edit: int, most_edits: int) -> tuple[Ints, Ints]:
    """Return the pairs of texts that are within a few edits of each other.

    Sorted by MinHash, near-copies are neighbours, so the work grows only with the rows.
    """
    lengths = np.array([len(text) for text in texts], dtype=np.int64)
    strings = np.array(texts, dtype=object)
    pairs = []
    for keys in _minhash_keys(texts, lengths):
        order = np.argsort(keys, kind="stable")
        for gap in range(1, _NEIGHBOURS + 1):
            a, b = order[:-gap], order[gap:]
            reach = np.minimum(1 + np.minimum(lengths[a], lengths[b]) // per_edit, most_edits)
            pairs.append(np.c_[a, b][_within_reach(strings, lengths, a, b, reach)])
    found = np.concatenate(pairs)
    return found[:, 0], found[:, 1]


def _within_reach(
    texts: NDArray[np.object_], lengths: Ints, a: Ints, b: Ints, reach: Ints
) -> Bools:
    """Return whether each pair's Levenshtein distance is at most its `reach`."""
    near = np.abs(lengths[a] - lengths[b]) <= reach  # which rules out most pairs
    # A call takes one cut-off, and the lower that is, the sooner it gives up on a pair.
    for most in np.unique(reach[near]).tolist():
        at = np.flatnonzero(near & (reach == most))
        edits = cpdist(texts[a[at]], texts[b[at]], scorer=Levenshtein.distance, score_cutoff=most)
        near[at] = edits <= most
    return near


def _minhash_keys(texts: list[str], lengths: Ints) -> Ints:
    """Return, for each ordering, three MinHashes of each text's trigrams, as twenty bits each."""
    keys, hashed = np.zeros((_ORDERINGS, len(texts)), dtype=np.int64), np.flatnonzero(lengths > 2)
    cuts = np.flatnonzero(np.diff(lengths[hashed].cumsum() // _CHARACTERS_AT_ONCE)) + 1
    for part in filter(len, np.split(hashed, cuts)):
        joined = "".join([texts[at] for at in part.tolist()]).encode("utf-32-le")
        points = np.frombuffer(joined, np.uint32).astype(np.uint64)
        ends = lengths[part].cumsum()
        # Every other stretch is a text's trigrams; those between them run into the next text.
        stretches = np.c_[ends - lengths[part], ends - 2].ravel()[:-1]
        for salt in range(3 * _ORDERINGS):
            mixed = np.full(len(points) - 2, salt + 1, dtype=np.uint64)
            for point in (points[:-2], points[1:-1], points[2:]):
                mixed ^= point
                mixed *= 0x9E3779B97F4A7C15
                mixed ^= mixed >> 29
            least = np.minimum.reduceat(mixed, stretches)[::2] >> 1 & 2**20 - 1
            keys[salt // 3, part] = keys[salt // 3, part] << 20 | least.astype(np.int64)
    return keys
