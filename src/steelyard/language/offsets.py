"""Finding the tokenizer's normalized tokens again in the original text."""

import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from steelyard.language.tokens import normalize, segment


class Piece(NamedTuple):
    """A token: the form that models count, and where it stands in the original."""

    form: str
    start: int
    end: int


def pieces(texts: Sequence[str], dictionary: tuple[str, ...] = ()) -> list[list[Piece]]:
    normalized = normalize(texts)
    forms = segment(normalized, dictionary)
    return [_located(*each) for each in zip(texts, normalized, forms, strict=True)]


def _located(text: str, normalized: str, forms: list[str]) -> list[Piece]:
    starts, ends = _origins(text, len(normalized) - normalized.count(" "))
    found: list[Piece] = []
    at = done = 0  # in the normalized text: with its spaces, and without
    for form in forms:
        at += normalized[at] == " "
        # A dictionary's phrase has an underscore where the text has a space.
        size = len(form) - normalized.count(" ", at, at + len(form))
        start, end = starts[done], ends[done + size - 1]
        if found and start < found[-1].end:  # one character, such as …, gave several tokens
            found[-1] = Piece(found[-1].form + form, found[-1].start, end)
        else:
            found.append(Piece(form, start, end))
        at, done = at + len(form), done + size
    return found


@lru_cache(maxsize=2**16)
def _size(cluster: str) -> int:
    return len(normalize([cluster])[0].replace(" ", ""))


def _origins(text: str, size: int) -> tuple[list[int], list[int]]:
    """For each normalized character but the spaces, where its source starts and ends."""
    clusters: Sequence[str] = text
    if "\ufe0f" in text or sum(map(_size, text)) != size:
        clusters = list(_clusters(text))
    bounds = [0, *accumulate(map(len, clusters))]
    places = [at for at, count in enumerate(map(_size, clusters)) for _ in range(count)]
    # Should normalizing the whole ever outgrow its parts, the last one takes the excess.
    places += places[-1:] * (size - len(places))
    return [bounds[at] for at in places], [bounds[at + 1] for at in places]


def _clusters(text: str) -> Iterator[str]:
    """Characters that normalize together, as a letter does with its accents."""
    cluster = ""
    for char in text:
        joins = char == "\ufe0f" or (
            not char.isascii()
            and len(cluster) < 32
            and (
                unicodedata.combining(char) or _size(cluster + char) < _size(cluster) + _size(char)
            )
        )
        if cluster and not (joins and _size(cluster)):
            yield cluster
            cluster = ""
        cluster += char
    yield cluster
