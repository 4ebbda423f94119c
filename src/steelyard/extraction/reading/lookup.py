"""Guessing: look for the values that the training texts have marked."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from steelyard.extraction.reading.marks import TextMarks
from steelyard.extraction.reading.searching import plain
from steelyard.language.heads.windows import markable_units
from steelyard.metrics.spans.tally import Mark

_Unit = tuple[str, int, int]  # its plain form, its start and its end


@dataclass(frozen=True)
class IndexedText:
    """A text that is looked through many times."""

    text: str
    units: list[_Unit]

    @classmethod
    def of(cls, text: str) -> "IndexedText":
        return cls(text, [(plain(u.text), u.start, u.end) for u in markable_units(text)])

    def value(self, mark: Mark) -> str:
        return plain(self.text[mark.start : mark.end])


class ValueLookup:
    """Each value under its commonest field, if it is marked in half of its occurrences or more."""

    def __init__(self, texts: Sequence[IndexedText], marked: Sequence[TextMarks]) -> None:
        pairs = Counter(
            (text.value(mark), mark.field)
            for text, own in zip(texts, marked, strict=True)
            for mark in (*own.marks, *own.repeats)
        )
        self.counts = Counter[str]()
        for (value, _), count in pairs.items():
            self.counts[value] += count
        self._fields = dict(pair for pair, _ in reversed(pairs.most_common()))
        self._beginnings = {value[:end] for value in self._fields for end in range(len(value) + 1)}
        occurrences = Counter(text.value(mark) for text in texts for mark in self.marks(text))
        self._fields = {
            value: field
            for value, field in self._fields.items()
            if 2 * self.counts[value] >= occurrences[value]
        }

    def marks(self, text: IndexedText) -> Iterator[Mark]:
        """Take the longest value at each place, from left to right."""
        units = text.units
        first = 0
        while first < len(units):
            value, longest = "", None
            for last in range(first, len(units)):
                if (value := value + units[last][0]) not in self._beginnings:
                    break
                if value in self._fields:
                    longest = last, self._fields[value]
            if longest:
                yield Mark(units[first][1], units[longest[0]][2], longest[1])
            first = longest[0] + 1 if longest else first + 1
