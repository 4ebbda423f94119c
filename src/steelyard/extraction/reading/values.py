"""Values that were copied out of their texts: several in a cell, and each one's place."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from steelyard.extraction.reading.cells import WrittenSpan
from steelyard.extraction.reading.marks import TextMarks
from steelyard.extraction.reading.searching import SearchedText, plain
from steelyard.io.cells import NO_VALUE
from steelyard.metrics.spans.tally import Mark
from steelyard.tasks.reading.tags import NO_TAG

# From the surest to the least sure. No comma of 1,200 parts two values.
_SEPARATORS = (
    r"[\r\n]+",
    ";",
    "；",
    r"[|｜┋]",
    r"、",
    r"(?<!\d)[,，]|[,，](?!\d{3})",
    "/",
    r"\s+",
)
_SAYS_NONE = {*map(plain, (*NO_VALUE, NO_TAG, "(无)", "没有", "[]"))}
_MAY_BE_MEANT = (
    "missing",
    "unknown",
    "na",
    "nan",
    "nat",
    "nil",
    "null",
)  # as in "the lid was missing"

Contexts = Counter[tuple[str, str, str]]  # of a field, a side and the character there


def says_none(value: str, text: SearchedText) -> bool:
    if plain(value) in _MAY_BE_MEANT:
        return not any(text.is_whole(*place) for place in text.places(value))
    return plain(value) in _SAYS_NONE


def split_cells(
    cells: Sequence[str], texts: Sequence[SearchedText], separator: str | None
) -> list[list[str]]:
    """Return the values in each of a column's cells.

    A list such as 北京、上海 may stand in its text just so. It is two values if the mark is the
    column's separator: one that a good part of its lists need.
    """
    usual = [re.escape(separator)] if separator else [*_usual_separators(cells, texts)]
    others = () if separator else _SEPARATORS
    return [
        [
            value
            for part in _listed(cell, usual)
            for value in _found_parts(part, text, others) or [part]
        ]
        for cell, text in zip(cells, texts, strict=True)
    ]


def _usual_separators(cells: Sequence[str], texts: Sequence[SearchedText]) -> list[str]:
    votes = Counter[str]()
    for cell, text in zip(cells, texts, strict=True):
        for separator in _SEPARATORS[:-1]:
            if len(parts := _split(cell, separator)) > 1 and all(map(text.holds, parts)):
                # A line break vanishes in a search, so it tells nothing.
                votes[separator] += -(separator != _SEPARATORS[0]) if text.holds(cell) else 4
    return [separator for separator, count in votes.items() if count > 0]


def _split(cell: str, separator: str) -> list[str]:
    return [part.strip() for part in re.split(separator, cell) if plain(part)]


def _listed(cell: str, separators: Sequence[str]) -> list[str]:
    if cell.startswith(('["', "['")):
        with suppress(ValueError):
            return [
                str(value) for value in json.loads(cell if '"' in cell else cell.replace("'", '"'))
            ]
    return _split(cell, "|".join(separators) or "$^")


def _found_parts(value: str, text: SearchedText, separators: Sequence[str]) -> list[str] | None:
    """Split no further than it takes to find every part."""
    if text.holds(value):
        return [value]
    for at, separator in enumerate(separators):
        if (parts := _split(value, separator)) != [value]:
            # English words that are each somewhere in the text are no list of values.
            if separator == _SEPARATORS[-1] and value.isascii():
                return None
            found = [_found_parts(part, text, separators[at + 1 :]) for part in parts]
            if found and all(found):
                return [value for part in found for value in part or ()]
    return None


def located(
    spans: Sequence[WrittenSpan], text: SearchedText, placed: TextMarks, contexts: Contexts
) -> TextMarks:
    """Add values to the marks that have a place.

    Of several occurrences, one that no other value takes is marked, and then the one whose
    neighbours are most usual for its field.
    """
    marks, lost = list(placed.marks), list(placed.lost)
    choices = [
        [Mark(*place, span.field) for place in text.places(span.value or "")] for span in spans
    ]
    lost += [(s.field, str(s)) for s, places in zip(spans, choices, strict=True) if not places]
    repeats = dict[Mark, Mark]()

    def usualness(mark: Mark) -> int:
        return sum(contexts[context] for context in contexts_of(mark, text.text))

    for places in sorted(filter(None, choices), key=lambda p: (len(p), p[0].start - p[0].end)):
        free = [place for place in places if not any(map(place.overlaps, marks))]
        if not free and any(place in marks for place in places):
            continue  # it was listed twice
        marks.append(chosen := max(free or places, key=usualness))
        repeats |= dict.fromkeys(free, chosen)
    repeats = {p: mark for p, mark in repeats.items() if not any(map(p.overlaps, marks))}
    return TextMarks(sorted(marks), repeats, lost)


def contexts_of(mark: Mark, text: str) -> list[tuple[str, str, str]]:
    """Return the word or the character on each side."""
    before = re.search(r"([A-Za-z]+|\S)?\s*$", text[max(mark.start - 20, 0) : mark.start])
    after = re.match(r"\s*([A-Za-z]+|\S)?", text[mark.end : mark.end + 20])
    assert before
    assert after
    return [(mark.field, "before", before[1] or ""), (mark.field, "after", after[1] or "")]
