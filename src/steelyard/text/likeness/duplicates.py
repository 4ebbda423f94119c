"""Near-duplicates: each group is the texts that are near its first, and say the same."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from steelyard.core.arrays import Ints, Matrix
from steelyard.language.contrasts import negated_in, numbers_in
from steelyard.language.tokens import normalize
from steelyard.learners.predictors import dense
from steelyard.metrics.weighting import ratio
from steelyard.text.likeness.vectors import compare_rows, squared_lengths

NEIGHBOURS = 20  # that are found for every text at once; the few that have more are searched again
_WORD = re.compile("[a-z]{4,}")
# "Unhappy" is a negation where another text has "happy".
_PREFIXED = re.compile(r"\b(?:un|in|im|il|ir|dis|non-?)([a-z]{4,})")


def leaders_of(texts: Sequence[str], vectors: Matrix, nearest: Ints, least_cosine: float) -> Ints:
    """Give each text the first earlier leader that it is near, or make it one (Hartigan 1975).

    `nearest` holds each text's nearest others, the best first.
    """
    exists = nearest >= 0
    is_near = exists.copy()
    is_near[exists] = compare_rows(vectors, exists.nonzero()[0], nearest[exists])[0] >= least_cosine
    linked = np.flatnonzero(is_near.any(axis=1)).tolist()
    normalized = normalize([texts[at] for at in linked])
    vocabulary = {word for text in normalized for word in _WORD.findall(text)}
    # A negation or another number changes what a text says, however little it changes the cosine.
    by_claim = defaultdict[tuple[tuple[str, ...], ...], list[int]](list)
    for at, text in zip(linked, normalized, strict=True):
        prefixed = [word for word in _PREFIXED.findall(text) if word in vocabulary]
        by_claim[(*negated_in(text), *prefixed), tuple(numbers_in(text))].append(at)

    by_term = vectors.T.tocsr() if sparse.issparse(vectors) else vectors.T
    lengths = np.sqrt(squared_lengths(vectors))
    leaders = np.arange(len(texts))
    is_free = np.zeros(len(texts), dtype=bool)
    for alike in (np.array(places) for places in by_claim.values() if len(places) > 1):
        is_free[alike] = True
        for leader in alike.tolist():
            if not is_free[leader]:
                continue
            is_free[leader] = False
            near = nearest[leader, is_near[leader]]
            if len(near) == NEIGHBOURS:
                products = dense(vectors[[leader]] @ by_term)[0]
                near = np.flatnonzero(
                    ratio(products, lengths * lengths[leader], 0).round(12) >= least_cosine
                )
            members = near[is_free[near]]
            leaders[members] = leader
            is_free[members] = False
    return leaders
