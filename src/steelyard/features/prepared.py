"""The stateless work on each column, done once before any fold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import polars as pl

from steelyard.arrays import Floats, Ints
from steelyard.language import tokens
from steelyard.recipe import Column
from steelyard.tables.spelling import places_in

if TYPE_CHECKING:
    from steelyard.features.ngrams import Counts


@dataclass(frozen=True)
class Labels:
    """Each row's place among the distinct labels, where a blank is the empty label."""

    codes: Ints
    distinct: list[str]


@dataclass(frozen=True)
class TextCounts:
    words: "Counts | None"
    characters: "Counts | None"


# Numbers have the shape (rows,), and dates (rows, 5 parts); NaN is missing.
Prepared: TypeAlias = Floats | Labels | TextCounts


def prepare(columns: Sequence[Column], values: Mapping[str, pl.Series]) -> dict[str, Prepared]:
    return {column.name: _prepare(column, values[column.name]) for column in columns}


def _prepare(column: Column, values: pl.Series) -> Prepared:
    if column.kind == "number":
        return values.to_numpy()
    if column.kind == "date":
        when = values.dt
        parts = (when.epoch("s") / 86_400, when.month(), when.day(), when.weekday(), when.hour())
        return np.column_stack([part.cast(pl.Float64).to_numpy() for part in parts])
    filled = values.fill_null("")
    if column.kind == "text":
        return _count(column, filled.to_list())
    distinct = filled.unique().sort()
    return Labels(places_in(distinct, filled), distinct.to_list())


def _count(column: Column, texts: list[str]) -> TextCounts:
    # Numba takes half a second to import, which a table without text need not wait for.
    from steelyard.features.ngrams import count_ngrams

    texts = [tokens.normalize(text) for text in texts]
    words = characters = None
    if column.words:
        segmented = [" ".join(tokens.words(text)) for text in texts]
        words = count_ngrams(segmented, column.words, by_words=True)
    if column.characters:
        characters = count_ngrams(texts, column.characters, by_words=False)
    return TextCounts(words, characters)
