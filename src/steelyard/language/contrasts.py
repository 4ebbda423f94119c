"""Negations and numbers: small differences between two texts that change what they say.

Models of pairs depend on what these find, so a change needs a new step in the model file.
"""

import re

_NUMERALS = "零一二两三四五六七八九十百千万"
_NUMBER_WORDS = "two three four five six seven eight nine ten eleven twelve"
_VALUES = {word: str(value) for value, word in enumerate(_NUMBER_WORDS.split(), start=2)}
_VALUES |= {numeral: str(value) for value, numeral in enumerate("二三四五六七八九十", start=2)}
_VALUES["两"] = "2"
_NUMBER = (
    r"(?:(?<![0-9a-z.])-)?[0-9]+(?:,[0-9]{3}(?![0-9]))*(?:\.[0-9]+)?"
    # Like "one", a lone 一 is mostly an article.
    rf"|一个半|[{_NUMERALS}]{{2,}}|[半二两三四五六七八九十百千万]"
    rf"|\b(?:{_NUMBER_WORDS.replace(' ', '|')})\b"
)
_NEGATED = (
    r"(?:不(?![错过])|没有?|无(?!论)|未(?!来)|非(?!常)|勿|(?<![特区分级类性个告识差])别(?![的人])"
    r"|\b(?:not|no|never|none|nothing|nobody|neither|nor|without|cannot)\b"
    r"|n't\b|\b(?:do|does|did|is|was|are|were|ca|wo|could|would|should|has|have)nt\b)"
    r"(?= ?([a-z]+|\w)?)"
)


def numbers_in(normalized: str) -> list[str]:
    """Return a text's numbers in order, with 1,000.50 as 1000.5, and 两 and "two" as 2."""
    written = (number.replace(",", "") for number in re.findall(_NUMBER, normalized))
    return [_VALUES.get(number) or _without_zeros(number) for number in written]


def _without_zeros(number: str) -> str:
    return number.rstrip("0").rstrip(".") if "." in number else number


def negated_in(normalized: str) -> list[str]:
    """Return the word or the Chinese character after each negation, or "" if none follows."""
    return re.findall(_NEGATED, normalized)
