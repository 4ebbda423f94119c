"""Finding a value in its text, whatever a person or a spreadsheet has changed in copying it."""

import re
import unicodedata
from datetime import date
from decimal import Decimal
from functools import cache, cached_property
from itertools import accumulate, permutations
from math import isclose

from steelyard.language.heads.token_states import AS_TYPED
from steelyard.language.heads.windows import markable_units
from steelyard.schema.written.dates import MONTHS

Stretch = tuple[int, int]

_NUMBER = re.compile(r"(?<![\d.])(\d+(?:,\d{3})*(?:\.\d+)?)(%?)")
_ISO_DATE = re.compile(r"(\d{4})[-/](\d\d?)[-/](\d\d?)(?:[ T]0?0:00(?::00)?)?")


@cache
def _plain_character(character: str) -> str:
    parts = unicodedata.normalize("NFKD", character).casefold().translate(AS_TYPED)
    return "".join(c for c in parts if not c.isspace() and unicodedata.category(c) != "Cf")


def plain(text: str) -> str:
    """Return a text without its differences of case, width, quotation marks and spaces."""
    return "".join(map(_plain_character, text))


class SearchedText:
    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def _plain(self) -> str:
        return plain(self.text)

    @cached_property
    def _sources(self) -> list[int]:
        """Where each plain character came from."""
        return [at for at, character in enumerate(self.text) for _ in _plain_character(character)]

    @cached_property
    def _edges(self) -> tuple[set[int], set[int]]:
        units = markable_units(self.text)
        return {unit.start for unit in units}, {unit.end for unit in units}

    @cached_property
    def word_edges(self) -> set[int]:
        """Where jieba's words begin and end."""
        import rjieba

        return {0, *accumulate(map(len, rjieba.cut(self.text)))}

    def is_whole(self, start: int, end: int) -> bool:
        """Return whether a stretch cuts no word or number, and has no space at an end."""
        starts, ends = self._edges
        return start in starts and end in ends and start < end

    def holds(self, value: str) -> bool:
        return bool(plain(value)) and (plain(value) in self._plain or bool(self._rewritten(value)))

    def places(self, value: str) -> list[Stretch]:
        """Return a value's occurrences, as whole words if there are any: `art` is not `part`."""
        wanted = plain(value)
        found = []
        at = self._plain.find(wanted) if wanted else -1
        while at >= 0:
            found.append((self._sources[at], self._sources[at + len(wanted) - 1] + 1))
            at = self._plain.find(wanted, at + 1)
        return (
            [place for place in found if self.is_whole(*place)] or self._rewritten(value) or found
        )

    def _rewritten(self, value: str) -> list[Stretch]:
        """A spreadsheet turns 1,200.50 into 1200.5, 15% into 0.15, and a date into its own form."""
        if day := _ISO_DATE.fullmatch(value):
            try:
                pattern = _date_pattern(date(*map(int, day.groups())))
            except ValueError:
                return []
            return [found.span() for found in re.finditer(pattern, self.text, re.I)]
        if not re.fullmatch(r"[0-9]+(\.[0-9]+)?", value):
            return []
        places = []
        for found in _NUMBER.finditer(self.text):
            number = Decimal(found[1].replace(",", ""))
            if number == Decimal(value):
                places.append(found.span(1))
            elif found[2] and isclose(number / 100, Decimal(value)):
                places.append(found.span())
        return places


def _date_pattern(day: date) -> str:
    month = rf"(?:0?{day.month}|{MONTHS[day.month - 1]}[a-z]*)"
    parts = str(day.year), month, rf"0?{day.day}(?:st|nd|rd|th|[日号])?"
    orders = (r"[-/.,年月 ]{1,3}".join(order) for order in permutations(parts))
    return rf"(?<![0-9a-z])(?:{'|'.join(orders)})(?![0-9])"
