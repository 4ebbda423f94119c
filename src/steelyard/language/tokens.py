"""One tokenizer for Chinese, English and text that mixes them.

Saved models depend on what it returns: a change needs a new tokenizer name in the model file.
"""

import re
import unicodedata

import rjieba

HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"

_LETTER = rf"(?:[^\W{HAN}]|[\u0300-\u036f])"
_PIECES = re.compile(
    rf"([{HAN}]+)"
    rf"|(\d+(?:[.,:]\d+)+|{_LETTER}+(?:'{_LETTER}+)*"
    # Any other mark stands alone, since "!" and emoji carry meaning.
    r"|[^\s\ufe0f])"
)
_CURLY_QUOTES = str.maketrans("‘’“”", "''\"\"")
_UNSEEN = re.compile("[\x00-\x08\x0e-\x1b\x7f\u00ad\u200b\u200e\u200f\u2060\ufeff]")


def normalize(text: str) -> str:
    """Lower case, half width, straight quotes and single spaces."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_CURLY_QUOTES)
    return " ".join(_UNSEEN.sub("", text).lower().split())


def words(normalized: str) -> list[str]:
    """The tokens of normalized text. Runs of Chinese characters are segmented by rjieba."""
    tokens: list[str] = []
    for chinese, other in _PIECES.findall(normalized):
        if chinese:
            tokens += rjieba.cut(chinese)
        else:
            tokens.append(other)
    return tokens


_GAP_IN_CHINESE = re.compile(rf"(?<=[{HAN}]) (?=[{HAN}])")


def join_words(tokens: list[str]) -> str:
    """Tokens as a reader would write them: no spaces between Chinese words."""
    return _GAP_IN_CHINESE.sub("", " ".join(tokens))
