"""A user's dictionary, in jieba's format: a word a line, then maybe a frequency and a tag."""

import re
from typing import NamedTuple

_WITH_FREQUENCY = re.compile(r"(.+?)\s+(\d{1,12})(?:\s+([a-z]+))?")
# In "new york", york is no tag.
_WITH_TAG = re.compile(r"(.*[\u3400-\u9fff].*?)\s+([a-z]{1,4})|(.+?)\s+(n|nr|ns|nt|nz|eng)")


class DictionaryEntry(NamedTuple):
    word: str
    frequency: int | None = None
    tag: str | None = None


def parse_entry(line: str) -> DictionaryEntry:
    if found := _WITH_FREQUENCY.fullmatch(line.strip()):
        return DictionaryEntry(found[1], int(found[2]), found[3])
    if found := _WITH_TAG.fullmatch(line.strip()):
        return DictionaryEntry(found[1] or found[3], None, found[2] or found[4])
    return DictionaryEntry(line.strip())
