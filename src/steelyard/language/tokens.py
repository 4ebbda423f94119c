"""One tokenizer for Chinese, English and text that mixes them.

It works on many texts at once, joined by line breaks, so that every loop is a library's own.
Saved models depend on what it returns: a change needs a new tokenizer name in the model file.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import lru_cache

import rjieba

HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"

_LETTER = rf"[^\W{HAN}]"
_ACCENT = "[\u0300-\u036f]"
_CHINESE = re.compile(f"([{HAN}]+)")
_OTHER = re.compile(
    rf"\d+(?:[.,:]\d+)+|{_LETTER}+(?:{_ACCENT}+{_LETTER}*|'{_LETTER}+)*"
    # Any other mark stands alone, since "!" and emoji carry meaning.
    r"|[^ \ufe0f]"
)
_UNSEEN = re.compile("[\x00-\x08\x0e-\x1b\x7f\u00ad\u200b\u200e\u200f\u2060\ufeff]")
# The commonest that NFKC would change come first: with them gone, most text needs no NFKC at all.
_STRAIGHTENED = dict(zip("，！？：；（）～‘’“”", ",!?:;()~''\"\"", strict=True))
_GAP_IN_CHINESE = re.compile(rf"(?<=[{HAN}]) (?=[{HAN}])")
_RUN_END = "\0"


def normalize(texts: Sequence[str]) -> list[str]:
    """Lower case, half width, straight quotes and single spaces."""
    joined = "\n".join([" ".join(text.split()) for text in texts])
    for mark, plain in _STRAIGHTENED.items():
        joined = joined.replace(mark, plain)
    lines = _UNSEEN.sub("", joined).split("\n")[: len(texts)]
    return [" ".join(unicodedata.normalize("NFKC", line).lower().split()) for line in lines]


def segment(normalized: Sequence[str], dictionary: tuple[str, ...] = ()) -> list[str]:
    """Each text with spaces, one or more, between its tokens. rjieba cuts the Chinese."""
    cut, phrases = _segmenter(dictionary)
    joined = "\n".join(normalized)
    if phrases is None:
        return _spaced(joined, cut).split("\n")[: len(normalized)]
    parts = phrases.split(joined)
    parts[::2] = [_spaced(part, cut) for part in parts[::2]]
    parts[1::2] = [phrase.replace(" ", "_") for phrase in parts[1::2]]
    return " ".join(parts).split("\n")[: len(normalized)]


def _spaced(text: str, cut: Callable[[str], list[str]]) -> str:
    parts = _CHINESE.split(text)
    parts[::2] = " ".join(_OTHER.findall(_RUN_END.join(parts[::2]))).split(_RUN_END)
    if len(parts) > 1:
        parts[1::2] = " ".join(cut("\n".join(parts[1::2]))).split("\n")
    return " ".join(parts)


@lru_cache(maxsize=4)
def _segmenter(
    dictionary: tuple[str, ...],
) -> tuple[Callable[[str], list[str]], re.Pattern[str] | None]:
    """rjieba learns the Chinese words. Others, such as 卡拉ok or new york, are matched whole."""
    if not dictionary:
        return rjieba.cut, None
    segmenter, phrases = rjieba.Jieba(), []
    for word in filter(None, normalize(dictionary)):
        if _CHINESE.fullmatch(word):
            segmenter.add_word(word, None, None)
        else:
            before = rf"(?<!{_LETTER})" if re.match(_LETTER, word) else ""
            after = rf"(?!{_LETTER})" if re.match(_LETTER, word[-1]) else ""
            phrases.append((-len(word), before + re.escape(word) + after))
    pattern = "|".join(phrase for _, phrase in sorted(phrases))
    return segmenter.cut, re.compile(f"({pattern})") if phrases else None


def words(text: str) -> list[str]:
    return segment(normalize([text]))[0].split()


def join_words(tokens: list[str]) -> str:
    """Tokens as a reader would write them: no spaces between Chinese words."""
    return _GAP_IN_CHINESE.sub("", " ".join(tokens))
