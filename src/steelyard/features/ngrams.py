"""Counting word and character n-grams, once for all folds.

An n-gram is known by a 64-bit hash of its text, so counting needs no vocabulary and never
builds a string. Among ten million n-grams, the chance that any two share a hash is 3 in a
million. Saved models hold these hashes: the constants below must never change.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from steelyard.core.arrays import Floats, Ints, Keys, Matrix
from steelyard.core.compiled import compiled
from steelyard.core.recipe import NgramRange

_SPACE = 32
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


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
        return _texts_with(self.starts, self.columns, rows, len(self.keys))

    def weighted(self, rows: Ints, keys: Keys, weights: Floats, form: int, norm: int) -> Matrix:
        """Return a column for each of `keys`: its weight times 1, the count or 1 + ln count.

        `form` 0, 1 or 2 chooses which. Rows get unit length in the L1 or L2 `norm`, unless it is 0.
        """
        place = _match(self.keys, keys)
        room = int((self.starts[rows + 1] - self.starts[rows]).sum())
        values, columns = np.empty(room), np.empty(room, dtype=np.int32)
        starts = np.zeros(len(rows) + 1, dtype=np.int32 if room < 2**31 else np.int64)
        parts = (self.starts, self.columns, self.counts)
        _weigh(parts, rows, place, weights, form, norm, (starts, columns, values))
        found = (values[: starts[-1]], columns[: starts[-1]], starts)
        return sparse.csr_array(found, shape=(len(rows), len(keys)))


def count_ngrams(texts: Sequence[str], lengths: NgramRange, *, by_words: bool) -> Counts:
    """Count n-grams of characters or, with `by_words`, of words separated by spaces."""
    keys, first_seen, starts, columns, counts = _count(*_units(texts, by_words), *lengths)
    order = np.argsort(keys)
    _renumber(order, starts, columns, counts)
    counts = counts.astype(np.uint8 if counts.max(initial=0) < 256 else np.int32)
    return Counts(starts, columns, counts, keys[order], texts, by_words, first_seen[order])


def _units(texts: Sequence[str], by_words: bool) -> tuple[Keys, Ints]:
    """Return the hash of each word or character, and where each text ends among them."""
    code_points = np.frombuffer("".join(texts).encode("utf-32-le"), dtype=np.uint32)
    ends = np.cumsum([len(text) for text in texts], dtype=np.int64)
    return _hash_units(code_points, ends, by_words)


@compiled()
def _mix(state: np.uint64, unit: np.uint64) -> np.uint64:
    """Apply SplitMix64's finalizer to the state and one more unit."""
    mixed = (state + np.uint64(1)) * _GOLDEN + unit
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return mixed ^ (mixed >> np.uint64(31))


@compiled()
def _hash_units(code_points: NDArray[np.uint32], ends: Ints, by_words: bool) -> tuple[Keys, Ints]:
    units = np.empty(len(code_points), dtype=np.uint64)
    unit_ends = np.empty(len(ends), dtype=np.int64)
    found, start = 0, 0
    for text in range(len(ends)):
        state = np.uint64(0)
        for at in range(start, ends[text]):
            if by_words and code_points[at] == _SPACE:
                continue
            state = _mix(state, np.uint64(code_points[at]))
            if not by_words or at + 1 == ends[text] or code_points[at + 1] == _SPACE:
                units[found] = state
                found += 1
                state = np.uint64(0)
        unit_ends[text], start = found, ends[text]
    return units[:found], unit_ends


@compiled()
def _slot(table: NDArray[np.int32], keys: Keys, key: np.uint64) -> int:
    """Return where an open-addressed table holds this key's column, or would."""
    mask = len(table) - 1
    slot = int(np.int64(key >> np.uint64(1))) & mask
    while table[slot] >= 0 and keys[table[slot]] != key:
        slot = (slot + 1) & mask
    return slot


@compiled()
def _count(
    units: Keys, ends: Ints, shortest: int, longest: int
) -> tuple[Keys, NDArray[np.int32], Ints, NDArray[np.int32], NDArray[np.int32]]:
    # Room for every n-gram to be new. Pages that are never written cost no memory.
    most = len(units) * (longest - shortest + 1)
    keys, first_seen = np.empty(most, dtype=np.uint64), np.empty((most, 3), dtype=np.int32)
    latest = np.empty(most, dtype=np.int64)  # per column: its latest entry
    columns, counts = np.empty(most, dtype=np.int32), np.empty(most, dtype=np.int32)
    starts = np.zeros(len(ends) + 1, dtype=np.int64)
    table = np.full(1024, -1, dtype=np.int32)
    distinct, entries, start = 0, 0, 0
    for text in range(len(ends)):
        for first in range(start, ends[text]):
            key = np.uint64(0)
            for length in range(1, min(longest, ends[text] - first) + 1):
                key = _mix(key, units[first + length - 1])
                if length < shortest:
                    continue
                slot = _slot(table, keys, key)
                column = table[slot]
                if column < 0:
                    column = table[slot] = distinct
                    keys[column], latest[column] = key, -1
                    first_seen[column, 0], first_seen[column, 1] = text, first - start
                    first_seen[column, 2] = length
                    distinct += 1
                if latest[column] >= starts[text]:
                    counts[latest[column]] += 1
                else:
                    columns[entries], counts[entries], latest[column] = column, 1, entries
                    entries += 1
                if 2 * distinct > len(table):
                    table = np.full(4 * len(table), -1, dtype=np.int32)
                    for known in range(distinct):
                        table[_slot(table, keys, keys[known])] = known
        starts[text + 1], start = entries, ends[text]
    return keys[:distinct], first_seen[:distinct], starts, columns[:entries], counts[:entries]


@compiled()
def _renumber(
    order: Ints, starts: Ints, columns: NDArray[np.int32], counts: NDArray[np.int32]
) -> None:
    """Give the columns this order, and sort each row's entries by it."""
    place = np.empty(len(order), dtype=np.int64)
    for at, column in enumerate(order):
        place[column] = at
    for text in range(len(starts) - 1):
        own = slice(starts[text], starts[text + 1])
        packed = place[columns[own]] << 32 | counts[own]
        packed.sort()
        columns[own], counts[own] = packed >> 32, packed & 0xFFFFFFFF


@compiled()
def _texts_with(starts: Ints, columns: NDArray[np.int32], rows: Ints, width: int) -> Ints:
    found = np.zeros(width, dtype=np.int64)
    for row in rows:
        for entry in range(starts[row], starts[row + 1]):
            found[columns[entry]] += 1
    return found


@compiled()
def _match(keys: Keys, known: Keys) -> NDArray[np.int32]:
    """Return each key's place among the known ones, or -1. Both are in order."""
    place, at = np.full(len(keys), -1, dtype=np.int32), 0
    for column in range(len(keys)):
        if 50 * len(keys) < len(known):  # as for one text, against a whole vocabulary
            at += int(np.searchsorted(known[at:], keys[column]))
        while at < len(known) and known[at] < keys[column]:
            at += 1
        if at < len(known) and known[at] == keys[column]:
            place[column] = at
    return place


@compiled()
def _weigh(
    counted: tuple[Any, Any, Any],
    rows: Ints,
    place: NDArray[np.int32],
    weights: Floats,
    form: int,
    norm: int,
    result: tuple[Any, Any, Any],
) -> None:
    (firsts, keys, counts), (starts, columns, values) = counted, result
    filled = 0
    for at, row in enumerate(rows):
        length = 0.0
        for entry in range(firsts[row], firsts[row + 1]):
            column, count = place[keys[entry]], np.int64(counts[entry])
            if column >= 0:
                value = weights[column]
                if count > 1 and form:
                    value *= count if form == 1 else 1 + np.log(count)
                columns[filled], values[filled] = column, value
                length += abs(value) if norm == 1 else value * value
                filled += 1
        if norm and length:
            values[starts[at] : filled] /= length if norm == 1 else np.sqrt(length)
        starts[at + 1] = filled
