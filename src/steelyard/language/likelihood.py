"""Which language some Latin words are in, by how common each is in each language."""

from collections.abc import Mapping, Sequence
from functools import cache
from math import log

_UNLISTED_FREQUENCY = 1e-7  # a tenth of that of the rarest word in wordfreq's small lists
_CLEAR_ODDS = 7  # log odds, about 1,000 to 1, by which another language must lead English

RELATED_LANGUAGES = ("de", "fr", "es", "it", "pt", "nl")  # they share many words with English
LATIN_LANGUAGES = (
    *RELATED_LANGUAGES,
    *("ca", "cs", "da", "fi", "fil", "hu", "id", "lt", "lv", "pl", "ro", "sh", "sv", "tr", "vi"),
)


@cache
def frequencies(language: str) -> Mapping[str, float]:
    import wordfreq

    return wordfreq.get_frequency_dict(language, "small")


def is_foreign(words: Sequence[str], languages: Sequence[str]) -> bool:
    """Return whether the words are clearly likelier in one of these languages than in English."""

    def likelihood(language: str) -> float:
        return sum(log(frequencies(language).get(word, _UNLISTED_FREQUENCY)) for word in words)

    english = likelihood("en")
    return any(likelihood(language) > english + _CLEAR_ODDS for language in languages)
