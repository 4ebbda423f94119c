"""The words that a pair's two texts share, and those that only one of them has."""

from collections.abc import Mapping
from typing import NamedTuple, cast

import numpy as np

from steelyard.features.pairs import Compared
from steelyard.features.prepared import Prepared, TextPairs
from steelyard.language.detection import has_chinese
from steelyard.language.tokens import is_word
from steelyard.model.core import ModelCore

_WORDS_NAMED = 5


class Contrast(NamedTuple):
    """The rarest words come first, since they count most in the likeness."""

    sources: tuple[str, ...]
    is_blank: bool
    shared: list[str]
    first: list[str]
    second: list[str]


def contrasts_of(model: ModelCore, prepared: Mapping[str, Prepared]) -> dict[str, list[Contrast]]:
    """Return those of every row, for each pair that the model reads."""
    steps = (step for pipeline in model.pipelines for step in pipeline.features.steps)
    compared = {step.column: step for step in steps if isinstance(step, Compared)}
    contrasts = {}
    for column in (column for column in model.pairs if column.name in compared):
        pairs = cast("TextPairs", prepared[column.name])
        keys, first, second, _ = pairs.overlap("words")
        words = np.array([word for [word] in pairs.counts("words").units(keys)], dtype=object)
        rarities = compared[column.name].rarities(keys)
        rank = dict(zip(words, -rarities, strict=True))
        of_first, of_second = (np.split(words[s.indices], s.indptr[1:-1]) for s in (first, second))
        rows = zip(pairs.first, pairs.second, of_first, of_second, strict=True)
        texts = pairs.unique.normalized
        contrasts[column.name] = [
            Contrast(
                column.sources,
                not (texts[a] and texts[b]),
                *_contrasted(texts[a], texts[b], {*own}, {*other}, rank),
            )
            for a, b, own, other in rows
        ]
    return contrasts


def _contrasted(
    first: str, second: str, own: set[str], other: set[str], rank: Mapping[str, float]
) -> list[list[str]]:
    """Return the shared words of two texts, and then each one's own."""
    # A Chinese word may be cut as part of a longer one in the other text.
    inside = {
        word for word in own | other if has_chinese(word) and word in first and word in second
    }
    shared = (own & other) | inside
    return [
        sorted(filter(is_word, words), key=lambda word: (rank[word], -len(word), word))[
            :_WORDS_NAMED
        ]
        for words in (shared, own - shared, other - shared)
    ]
