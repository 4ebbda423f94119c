"""A dependency parse drawn as arcs over its words, a sentence to a line."""

from collections.abc import Iterator, Sequence
from html import escape

import numpy as np

from steelyard.core.display import columns_wide, printable
from steelyard.language.document import Document, Token

# In pixels.
_COLUMN = 9  # the width of a Latin letter; a Chinese character takes two
_GAP = 22  # between words
_LEVEL = 26  # between arcs, with room for a label
_WORDS = 52  # the height of the words and their tags
_MARGIN = 12
_INK, _ARC = "#1f2933", "#2563a8"


def parse_svg(documents: Sequence[Document]) -> str:
    parts = list[str]()
    width = 0.0
    top = _MARGIN
    for document in documents:
        for places in document.tokens_by_sentence:
            tokens = (document.tokens or [])[places.start : places.stop]
            sizes = [_GAP + _COLUMN * _columns(token) for token in tokens]
            centres = (_MARGIN + np.cumsum(sizes) - np.divide(sizes, 2)).tolist()
            arcs = _levels([(token.head or 0) - places.start for token in tokens])
            line = top + _LEVEL * max((level for _, _, level in arcs), default=0) + 8
            parts += _sentence(tokens, centres, arcs, line)
            width = max(width, sum(sizes))
            top = line + _WORDS
    size = f'width="{width + 2 * _MARGIN:g}" height="{top}"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" '
        f'text-anchor="middle"><rect {size} fill="#fff"/>{"".join(parts)}</svg>\n'
    )


def _columns(token: Token) -> float:
    """Return a width that fits the word, and the label of an arc to its neighbour."""
    return max(columns_wide(token.text), 4, 0.6 * len(token.relation or ""))


def _levels(heads: list[int]) -> list[tuple[int, int, int]]:
    """Return each arc's head, dependent and height, which is one above any arc under it."""
    heights = [0] * len(heads)
    arcs = []
    for at in sorted(range(len(heads)), key=lambda at: abs(heads[at] - at)):
        left, right = sorted((at, heads[at]))
        if left < right:
            level = max(heights[left:right]) + 1
            heights[left:right] = [level] * (right - left)
            arcs.append((heads[at], at, level))
    return arcs


def _sentence(
    tokens: list[Token], centres: list[float], arcs: list[tuple[int, int, int]], line: int
) -> Iterator[str]:
    def text(x: float, y: float, size: int, colour: str, words: str | None) -> str:
        place = f'x="{x:g}" y="{y:g}" font-size="{size}" fill="{colour}"'
        return f"<text {place}>{escape(printable(words or ''))}</text>"

    for token, x in zip(tokens, centres, strict=True):
        yield text(x, line + 18, 16, _INK, token.text)
        yield text(x, line + 34, 11, "#52606d", token.pos)
    for head, at, level in arcs:
        start, end = centres[head] + (6 if at > head else -6), centres[at]
        y = line - _LEVEL * level + 6
        yield f'<path d="M{start:g} {line}V{y}H{end:g}V{line - 6}" fill="none" stroke="{_ARC}"/>'
        yield f'<path d="M{end:g} {line}l-4 -7h8z" fill="{_ARC}"/>'
        yield text((start + end) / 2, y - 4, 11, _ARC, tokens[at].relation)
