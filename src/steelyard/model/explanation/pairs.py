"""The words that a pair's two texts share, and those that only one of them has."""

from collections.abc import Mapping
from typing import NamedTuple, cast

import numpy as np

from steelyard.core.arrays import Floats, Matrix
from steelyard.features.pairs import Compared
from steelyard.features.prepared import Pairs, Prepared
from steelyard.language.tokens import is_word
from steelyard.model.core import ModelCore

_WORDS_NAMED = 5


class Contrast(NamedTuple):
    """The rarest words come first, since they count most in the likeness."""

    sources: tuple[str, ...]
    shared: list[str]
    first: list[str]
    second: list[str]


def contrasts_of(model: ModelCore, prepared: Mapping[str, Prepared]) -> dict[str, list[Contrast]]:
    """Return those of every row, for each pair that the model reads."""
    steps = (step for pipeline in model.pipelines for step in pipeline.features.steps)
    compared = {step.column: step for step in steps if isinstance(step, Compared)}
    contrasts = {}
    for column in (column for column in model.pairs if column.name in compared):
        pairs = cast("Pairs", prepared[column.name])
        keys, first, second, shared = pairs.overlap("words")
        words = [word for [word] in pairs.counts("words").units(keys)]
        rarities = compared[column.name].rarities(keys)
        parts = (_rarest(has, words, rarities) for has in (shared, first - shared, second - shared))
        contrasts[column.name] = [
            Contrast(column.sources, *row) for row in zip(*parts, strict=True)
        ]
    return contrasts


def _rarest(has: Matrix, words: list[str], rarities: Floats) -> list[list[str]]:
    def of_row(places: list[int]) -> list[str]:
        ranked = sorted(places, key=lambda at: (-rarities[at], -len(words[at]), words[at]))
        return [words[at] for at in ranked if is_word(words[at])][:_WORDS_NAMED]

    return [of_row(places.tolist()) for places in np.split(has.indices, has.indptr[1:-1])]
