"""A user's dictionary, in jieba's format: a word a line, then maybe a frequency and a tag."""

import re
from collections.abc import Iterable

_ENTRY = re.compile(
    r"(?P<word>.+?)\s+(?P<frequency>\d+)(?:\s+(?P<tag>[a-z]+))?"
    # In "new york", york is no tag.
    r"|(?P<tagged>.*[^\x00-\x7f])\s+(?P<its_tag>[a-z]+)"
    r"|(?P<latin>.+?)\s+(?P<noun_tag>n|nr|ns|nt|nz|eng)"
)


def parse_dictionary(lines: Iterable[str]) -> dict[str, str | None]:
    """Each word with its tag. To jieba, a frequency of 0 means that it is no word."""
    entries: dict[str, str | None] = {}
    for line in filter(None, map(str.strip, lines)):
        if not (found := _ENTRY.fullmatch(line)):
            entries[line] = None
        elif found["frequency"] != "0":
            word = found["word"] or found["tagged"] or found["latin"]
            entries[word] = found["tag"] or found["its_tag"] or found["noun_tag"]
    return entries
