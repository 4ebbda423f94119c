"""How much of their wording two texts share. Saved models depend on each of these measures."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
from rapidfuzz.distance import Indel, JaroWinkler, Postfix
from rapidfuzz.process import cpdist

from steelyard.core.arrays import Floats, Ints, Keys, Matrix
from steelyard.language.contrasts import negated_in, numbers_in
from steelyard.metrics.weighting import ratio

if TYPE_CHECKING:
    from steelyard.features.ngrams import Counts

OverlapUnit = Literal["characters", "runs", "words", "numbers"]
# A name that stands twice is measured for the first text, and then for the second.
OVERLAPS = ("cosine", "share in common", "share in common", "unshared", "unshared")
SPELLINGS = (
    *("same order", "same start", "same end", "other negation", "near numbers"),
    *("shorter", "shorter"),
)
_CHARACTERS_SPELLED = 2000  # the time to compare two spellings grows with the square of this


class Overlap(NamedTuple):
    """Whether each pair's first text has each term, whether its second has, and whether both."""

    keys: Keys
    first: Matrix
    second: Matrix
    shared: Matrix

    @classmethod
    def of(cls, counts: "Counts", first: Ints, second: Ints) -> "Overlap":
        """`first` and `second` are places among the texts that were counted."""
        from scipy import sparse  # which `inspect` waits for only if it meets a pair

        entries = np.ones(len(counts.columns), np.int8), counts.columns, counts.starts
        has = sparse.csr_array(entries, shape=(len(counts.texts), len(counts.keys)))
        return cls(counts.keys, has[first], has[second], has[first].multiply(has[second]))

    def take(self, rows: Ints) -> "Overlap":
        return Overlap(self.keys, self.first[rows], self.second[rows], self.shared[rows])

    @property
    def differing(self) -> Matrix:
        return abs(self.first - self.second)

    @property
    def texts_with(self) -> Ints:
        """For each term, how many of the pairs' texts hold it."""
        both = np.r_[self.first.indices, self.second.indices]
        return np.bincount(both, minlength=len(self.keys))

    def measures(self, weights: Floats) -> Floats:
        """Return the `OVERLAPS`, with a weight for each term."""
        sides = self.first, self.second
        shared = self.shared @ weights
        masses = [side @ weights for side in sides]
        has_none = masses[0] + masses[1] == 0  # two texts without numbers agree in their numbers
        lengths = np.sqrt((self.first @ weights**2) * (self.second @ weights**2))
        cosine = ratio(self.shared @ weights**2, lengths, 0) + has_none
        in_common = (ratio(shared, mass, 0) + has_none for mass in masses)
        unshared = (np.log1p(mass - shared) for mass in masses)
        return np.column_stack([cosine, *in_common, *unshared])


def spellings(normalized: Sequence[str], first: Ints, second: Ints) -> Floats:
    """Return the `SPELLINGS` of pairs of these texts. They need no weights."""
    # Without punctuation, the code AB-123 is ab123.
    bare = ["".join(filter(str.isalnum, text[:_CHARACTERS_SPELLED])) or text for text in normalized]
    # Jaro's measure may depend on which text is which.
    ordered = [sorted((bare[a], bare[b])) for a, b in zip(first, second, strict=True)]
    lower, higher = ([pair[side] for pair in ordered] for side in (0, 1))
    lengths = np.log1p([len(text) for text in normalized])
    edits = [
        cpdist(lower, higher, scorer=metric.normalized_similarity)
        for metric in (Indel, JaroWinkler, Postfix)
    ]
    negations = np.array([len(negated_in(text)) for text in normalized])
    other_negation = np.abs(negations[first] - negations[second]).clip(max=2)
    largest = np.array([_largest_number(text) for text in normalized])
    smaller, larger = np.sort([largest[first], largest[second]], axis=0)
    longer = np.maximum(lengths[first], lengths[second])
    shortfalls = (longer - lengths[side] for side in (first, second))
    near_numbers = ratio(smaller, larger, 1)
    return np.column_stack([*edits, other_negation, near_numbers, *shortfalls])


def _largest_number(text: str) -> float:
    """It is the price, if there is one."""
    sizes = (abs(float(number[:100])) for number in numbers_in(text) if number.isascii())
    return max(sizes, default=0.0)


def without_order(measures: Floats, names: Sequence[str]) -> Floats:
    """Put the lesser of each two measures of one name first, whichever text it is of."""
    firsts = [at for at in range(len(names) - 1) if names[at] == names[at + 1]]
    measures = measures.copy()
    for at in firsts:
        measures[:, at : at + 2].sort(axis=1)
    return measures
