"""Finding the tokenizer's normalized tokens again in the original text."""

import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from steelyard.language.tokens import normalize, segment

_LONGEST_CLUSTER = 32  # longer than any real letter with its marks; bounds the time on junk


class TokenSpan(NamedTuple):
    """A token: the form that models count, and where it stands in the original."""

    form: str
    start: int
    end: int


def token_spans(texts: Sequence[str], dictionary: tuple[str, ...] = ()) -> list[list[TokenSpan]]:
    normalized = normalize(texts)
    forms = segment(normalized, dictionary)
    return [_locate(*row) for row in zip(texts, normalized, forms, strict=True)]


def _locate(text: str, normalized: str, forms: list[str]) -> list[TokenSpan]:
    starts, ends = _source_offsets(text, len(normalized) - normalized.count(" "))
    found: list[TokenSpan] = []
    at = done = 0  # in the normalized text: with its spaces, and without
    for form in forms:
        at += normalized[at] == " "
        # A dictionary's phrase has an underscore where the text has a space.
        size = len(form) - normalized.count(" ", at, at + len(form))
        start, end = starts[done], ends[done + size - 1]
        if found and start < found[-1].end:  # one character, such as …, gave several tokens
            found[-1] = TokenSpan(found[-1].form + form, found[-1].start, end)
        else:
            found.append(TokenSpan(form, start, end))
        at, done = at + len(form), done + size
    return found


@lru_cache(maxsize=2**16)
def _normalized_length(cluster: str) -> int:
    return len(normalize([cluster])[0].replace(" ", ""))


def _source_offsets(text: str, size: int) -> tuple[list[int], list[int]]:
    """Return where each normalized character, other than a space, starts and ends in `text`."""
    clusters: Sequence[str] = text
    if "\ufe0f" in text or sum(map(_normalized_length, text)) != size:
        clusters = list(_clusters(text))
    bounds = [0, *accumulate(map(len, clusters))]
    places = [
        at for at, count in enumerate(map(_normalized_length, clusters)) for _ in range(count)
    ]
    # Should normalizing the whole ever outgrow its parts, the last one takes the excess.
    places += places[-1:] * (size - len(places))
    return [bounds[at] for at in places], [bounds[at + 1] for at in places]


def _clusters(text: str) -> Iterator[str]:
    """Yield the runs of characters that normalize together, such as a letter and its accents."""
    cluster = ""
    for char in text:
        joins = char == "\ufe0f" or (
            not char.isascii()
            and len(cluster) < _LONGEST_CLUSTER
            and (
                unicodedata.combining(char)
                or _normalized_length(cluster + char)
                < _normalized_length(cluster) + _normalized_length(char)
            )
        )
        if cluster and not (joins and _normalized_length(cluster)):
            yield cluster
            cluster = ""
        cluster += char
    yield cluster
