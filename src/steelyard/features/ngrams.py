"""Counting word and character n-grams, once for all folds.

An n-gram is known by a 64-bit hash of its text, so counting needs no vocabulary and never
builds a string. Among ten million n-grams, the chance that any two share a hash is 3 in a
million. Saved models hold these hashes: the constants below must never change.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from itertools import pairwise
from math import log
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from steelyard.core.arrays import Bools, Floats, Ints, Keys, Matrix
from steelyard.core.recipe import NgramRange

_SPACE = 32
_AT_ONCE = 131_072  # characters or entries, so that the arrays in between stay in the cache
_FEWEST_WORDS_TOGETHER = 16  # fewer are hashed sooner by Python than by NumPy
_BITS = 2**64 - 1


@dataclass(frozen=True)
class Counts:
    """N-gram counts. Columns are in the order of their keys, whichever texts were counted."""

    # The three arrays of a CSR matrix, since making one takes longer than counting one text.
    starts: Ints
    columns: NDArray[np.int32]
    counts: NDArray[Any]
    keys: Keys
    texts: Sequence[str]
    by_words: bool
    first_seen: NDArray[np.int32]  # per key: the text, the place in it and the n-gram's length

    @property
    def lengths(self) -> NDArray[np.int32]:
        return self.first_seen[:, 2]

    def units(self, keys: Keys) -> list[list[str]]:
        """Return the words or characters of the n-grams with these keys."""
        split = cache(lambda text: self.texts[text].split() if self.by_words else self.texts[text])
        places = self.first_seen[np.searchsorted(self.keys, keys)].tolist()
        return [list(split(text)[start : start + length]) for text, start, length in places]

    def texts_with(self, rows: Ints) -> Ints:
        """Return, for each key, how many of these texts hold it."""
        found = np.zeros(len(self.keys), dtype=np.int64)
        for _, entries in self._entries(rows):
            np.add.at(found, self.columns.take(entries), 1)
        return found

    def weighted(self, rows: Ints, keys: Keys, weights: Floats, form: int, norm: int) -> Matrix:
        """Return a column for each of `keys`: its weight times 1, the count or 1 + ln count.

        `form` 0, 1 or 2 chooses which. Rows get unit length in the L1 or L2 `norm`, unless it is 0.
        """
        place = places_among(self.keys, keys)
        room = int((self.starts[rows + 1] - self.starts[rows]).sum())
        values, columns = np.empty(room), np.empty(room, dtype=np.int32)
        starts = np.zeros(len(rows) + 1, dtype=np.int32 if room < 2**31 else np.int64)
        done = 0
        for ends, entries in self._entries(rows):
            own = place.take(self.columns.take(entries))
            known = np.flatnonzero(own >= 0)
            own = own.take(known)
            ends = known.searchsorted(ends)
            weighted = weights.take(own)
            if form:
                counts = self.counts.take(entries.take(known))
                weighted *= counts if form == 1 else _one_plus_log(counts)
            if norm:
                _normalize(weighted, ends, norm)
            filled = slice(starts[done], starts[done] + len(own))
            values[filled] = weighted
            columns[filled] = own
            starts[done : done + len(ends)], done = filled.start + ends, done + len(ends) - 1
        found = (values[: starts[-1]], columns[: starts[-1]], starts)
        return sparse.csr_array(found, shape=(len(rows), len(keys)))

    def _entries(self, rows: Ints) -> Iterator[tuple[Ints, Ints]]:
        """Yield the bounds of some rows among their entries, and those entries' places."""
        firsts = self.starts[rows]
        sizes = self.starts[rows + 1] - firsts
        for part in _parts(sizes):
            bounds = _bounds(sizes[part])
            yield bounds, (firsts[part] - bounds[:-1]).repeat(sizes[part]) + np.arange(bounds[-1])


def places_among(keys: Keys, known: Keys) -> NDArray[np.int32]:
    """Return each key's place among the known ones, or -1. Both are in order."""
    places = np.full(len(keys), -1, dtype=np.int32)
    if not len(keys) or not len(known):
        return places
    fewer, more = (keys, known) if len(keys) < len(known) else (known, keys)
    at = more.searchsorted(fewer).clip(max=len(more) - 1)
    shared = np.flatnonzero(more[at] == fewer)
    own, other = (shared, at[shared]) if fewer is keys else (at[shared], shared)
    places[own] = other
    return places


def _one_plus_log(counts: NDArray[Any]) -> Floats:
    # NumPy's logarithm differs in the last bit from one processor to another.
    table = [0.0, *(1 + log(count) for count in range(1, int(counts.max(initial=0)) + 1))]
    return np.array(table).take(counts)


def _normalize(values: Floats, bounds: Ints, norm: int) -> None:
    sizes = bounds[1:] - bounds[:-1]
    rows = np.arange(len(sizes)).repeat(sizes)
    # Unlike a sum, bincount adds one value after another, as saved models expect.
    lengths = np.bincount(rows, np.abs(values) if norm == 1 else values * values, len(sizes))
    values /= np.where(lengths == 0, 1, lengths if norm == 1 else np.sqrt(lengths)).repeat(sizes)


def _bounds(sizes: Ints) -> Ints:
    bounds = np.zeros(len(sizes) + 1, dtype=np.int64)
    sizes.cumsum(out=bounds[1:])
    return bounds


def _parts(sizes: Ints) -> list[slice]:
    """Divide items into runs whose sizes add up to about `_AT_ONCE`."""
    if sizes.sum() <= _AT_ONCE:
        return [slice(0, len(sizes))]
    cuts = np.flatnonzero(np.diff(sizes.cumsum() // _AT_ONCE)) + 1
    return [slice(*ends) for ends in pairwise([0, *cuts.tolist(), len(sizes)])]


def count_ngrams(texts: Sequence[str], lengths: NgramRange, *, by_words: bool) -> Counts:
    """Count n-grams of characters or, with `by_words`, of words separated by spaces."""
    sizes = np.fromiter(map(len, texts), np.int64, len(texts))
    parts = [_count(texts[at], sizes[at], at.start, lengths, by_words) for at in _parts(sizes)]
    return _joined(parts, texts) if len(parts) > 1 else parts[0]


def _count(
    texts: Sequence[str], sizes: Ints, before: int, lengths: NgramRange, by_words: bool
) -> Counts:
    """Count some texts, which come after `before` others."""
    points = np.frombuffer("".join(texts).encode("utf-32-le"), dtype=np.uint32).astype(np.uint64)
    bounds = _bounds(sizes)
    units, bounds = _words(points, bounds) if by_words else (_mix(0, points), bounds)
    text_of = np.arange(len(texts)).repeat(bounds[1:] - bounds[:-1])

    # An n-gram's place is that of its first unit, times `longest`, plus its length less one.
    longest = lengths[1]
    left = bounds[1:].take(text_of) - np.arange(len(units))
    hashes = []
    places = []
    state = np.zeros(len(units), dtype=np.uint64)
    for length in range(1, longest + 1):
        state = _mix(state[: len(units[length - 1 :])], units[length - 1 :])
        if length >= lengths[0]:
            fitting = np.flatnonzero(left >= length)
            hashes.append(state.take(fitting))
            places.append(fitting * longest + (length - 1))
    keys, columns = _numbered(np.concatenate(hashes))
    place, earliest = np.concatenate(places), np.full(len(keys), len(units) * longest)
    np.minimum.at(earliest, columns, place)
    unit, longer = np.divmod(earliest, longest)
    first_seen = np.empty((len(keys), 3), dtype=np.int32)
    first_seen.T[:] = text_of[unit] + before, unit - bounds[text_of[unit]], longer + 1

    cells = text_of.take(place // longest) << 32 | columns
    cells.sort()
    runs = np.flatnonzero(_is_new(cells))
    cells, counts = cells.take(runs), np.append(runs[1:], len(cells))[: len(runs)] - runs
    counts = counts.astype(np.uint8 if counts.max(initial=0) < 256 else np.int32)
    starts = cells.searchsorted(np.arange(len(texts) + 1) << 32)
    return Counts(starts, cells.astype(np.int32), counts, keys, texts, by_words, first_seen)


def _joined(parts: list[Counts], texts: Sequence[str]) -> Counts:
    """Join the counts of consecutive texts. It empties the list, to free each part when done."""
    keys = np.concatenate([part.keys for part in parts])
    keys.sort()
    keys = keys[_is_new(keys)]
    by_words = parts[0].by_words
    starts = _bounds(np.concatenate([np.diff(part.starts) for part in parts]))
    counts = np.concatenate([part.counts for part in parts])
    columns, first_seen = np.empty(len(counts), np.int32), np.empty((len(keys), 3), np.int32)
    end = len(columns)
    while parts:  # from the last, so that the earliest sight of a key is written last
        part = parts.pop()
        places = keys.searchsorted(part.keys)
        first_seen[places] = part.first_seen
        columns[end - len(part.columns) : end] = places.take(part.columns)
        end -= len(part.columns)
    return Counts(starts, columns, counts, keys, texts, by_words, first_seen)


def _numbered(hashes: Keys) -> tuple[Keys, Ints]:
    """Return the distinct hashes in order, and each one's place among them."""
    order = hashes.argsort()
    places = np.empty(len(hashes), dtype=np.int64)
    is_new = _is_new(ordered := hashes.take(order))
    places[order] = is_new.cumsum() - 1
    return ordered.compress(is_new), places


def _is_new(ordered: NDArray[Any]) -> Bools:
    is_new = np.ones(len(ordered), dtype=bool)
    np.not_equal(ordered[1:], ordered[:-1], out=is_new[1:])
    return is_new


def _words(points: Keys, bounds: Ints) -> tuple[Keys, Ints]:
    """Return the hash of each word, and the texts' bounds among the words."""
    is_letter = points != _SPACE
    is_gap = np.ones(len(points) + 1, dtype=bool)
    is_gap[1:-1] = ~(is_letter[1:] & is_letter[:-1])
    is_gap[bounds] = True
    starts, ends = np.flatnonzero(is_letter & is_gap[:-1]), np.flatnonzero(is_letter & is_gap[1:])
    hashes = np.zeros(len(starts), dtype=np.uint64)
    open_ = np.arange(len(starts))
    done = 0
    while len(open_) >= _FEWEST_WORDS_TOGETHER:  # a letter of each word at a time
        at, done = starts.take(open_) + done, done + 1
        hashes[open_] = _mix(hashes.take(open_), points.take(at))
        open_ = open_.compress(at < ends.take(open_))
    for word in open_.tolist():
        letters = points[starts[word] + done : ends[word] + 1].tolist()
        hashes[word] = reduce(_mix, letters, int(hashes[word]))
    return hashes, starts.searchsorted(bounds)


def _mix(state: Any, unit: Any) -> Any:
    """Apply SplitMix64's finalizer to the state and one more unit: integers, or arrays of them."""
    mixed = ((state + 1) * 0x9E3779B97F4A7C15 + unit) & _BITS
    mixed = (mixed ^ (mixed >> 30)) * 0xBF58476D1CE4E5B9 & _BITS
    mixed = (mixed ^ (mixed >> 27)) * 0x94D049BB133111EB & _BITS
    return mixed ^ (mixed >> 31)
