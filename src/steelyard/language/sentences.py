"""Where sentences end, in Chinese, English and text that mixes them."""

import re
from collections.abc import Iterator

_CLOSERS = "”’\"')）」』】》"
_END = re.compile(
    rf"[。！？!?]+[”’)）」』】》]*(?:[\"'](?=\s|$))?|…+(?![，,])[{_CLOSERS}]*"
    rf"|(?<!\.)\.++[{_CLOSERS}]*+(?=\s+[^\sa-z]|[\u4e00-\u9fff])"
    r"|\n\s*\n|(?<=[\u3001-\u9fff\uff01-\uff1f])\r?\n"
)
_ABBREVIATION = re.compile(
    r"(?:^|[\s(.])(?:[A-Z]|Mrs?|Ms|Dr|Prof|Sr|Jr|St|Mt|No|Fig|Gen|Sen|Rep|Gov|vs|e\.g|i\.e|cf"
    r"|Jan|Feb|Aug|Sept?|Oct|Nov|Dec)$"
)
_BREAK = re.compile(r".*[\s，,；;、]", re.S)


def sentence_spans(text: str) -> Iterator[tuple[int, int]]:
    """Yield each sentence's start and end. A lone line break ends only a Chinese sentence."""
    start = 0
    for end in [*_ends(text), len(text)]:
        sentence = text[start:end]
        if bare := sentence.strip():
            first = start + sentence.index(bare[0])
            yield first, first + len(bare)
        start = end


def _ends(text: str) -> Iterator[int]:
    for found in _END.finditer(text):
        before = text[max(found.start() - 6, 0) : found.start()]
        after = text[found.end() : found.end() + 1]
        is_abbreviation = found[0] == "." and _ABBREVIATION.search(before)
        # As in a URL.
        is_inside = found[0][-1] in "?!" and (before[-1:] + after).isascii() and after.isalnum()
        if not (is_abbreviation or is_inside):
            yield found.end()


def passages(text: str, most: int) -> list[tuple[int, int]]:
    """Return runs of whole sentences of up to `most` characters, splitting any longer one."""
    found: list[tuple[int, int]] = []
    for start, end in sentence_spans(text):
        if found and end - found[-1][0] <= most:
            start = found.pop()[0]
        while end - start > most:
            gap = _BREAK.match(text, start + most // 2, start + most)
            found.append((start, gap.end() if gap else start + most))
            start = found[-1][1]
        found.append((start, end))
    return found
