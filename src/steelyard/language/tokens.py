"""One tokenizer for Chinese, English and text that mixes them.

It works on many texts at once, joined by line breaks, so that every loop is a library's own.
Saved models depend on what it returns: a change needs a new tokenizer name in the model file.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any

from steelyard.language.dictionary import parse_entry

HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"

_LETTER = rf"[^\W{HAN}]"
# Accents, and the vowel signs of Arabic, Indic and other scripts.
_MARKS = (char for char in map(chr, range(0x300, 0x2100)) if unicodedata.category(char)[0] == "M")
_ACCENT = f"[{''.join(_MARKS)}]"
_FLAG_LETTER, _SKIN_TONE = "[\U0001f1e6-\U0001f1ff]", "[\U0001f3fb-\U0001f3ff]"
_PICTURE = "[\u2190-\u2bff\U0001f300-\U0001faff]"
# The patterns are compiled when first used: those with Chinese take milliseconds each.
CHINESE_RUN = f"([{HAN}]+)"
_OTHER = (
    rf"\d+(?:[.,:]\d+)+|{_LETTER}+(?:{_ACCENT}+{_LETTER}*|'{_LETTER}+|(?<=\d)\.\d+)*"
    # Any other mark stands alone, since "!" and emoji carry meaning.
    rf"|{_FLAG_LETTER}{{2}}|[^ ](?:{_SKIN_TONE}|\u200d{_PICTURE})*"
)
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\u00ad\u200b\u200e\u200f\u2060\ufe0f\ufeff]")
# The commonest that NFKC would change come first: with them gone, most text needs no NFKC at all.
_PLAIN_PUNCTUATION = dict(zip("，！？：；（）～‘’“”", ",!?:;()~''\"\"", strict=True))
_GAP_IN_CHINESE = rf"(?<=[{HAN}]) (?=[{HAN}])"
# Common marks stay with the Chinese, since rjieba too takes each alone and fewer runs are quicker.
_NOT_CHINESE = rf'([^{HAN}\n,。!?、;:~()"《》【】][^{HAN}\n]*)'
_RUN, _PHRASE = "\0", "\1"  # stand-ins; normalizing removes any that a text has


def normalize(texts: Sequence[str]) -> list[str]:
    """Return the texts in lower case and half width, with straight quotes and single spaces."""
    joined = "\n".join([text.replace("\n", " ") for text in texts])
    for mark, plain in _PLAIN_PUNCTUATION.items():
        joined = joined.replace(mark, plain)
    lines = _INVISIBLE.sub("", joined).split("\n")[: len(texts)]
    return [" ".join(unicodedata.normalize("NFKC", line).lower().split()) for line in lines]


def token_forms(written: Sequence[str]) -> list[str]:
    """Return words or phrases as the tokens that they would be, with underscores for spaces."""
    return [form.replace(" ", "_") for form in normalize(written)]


def segment(normalized: Sequence[str], dictionary: tuple[str, ...] = ()) -> list[list[str]]:
    """Return each text's tokens. rjieba cuts the Chinese, and a pattern cuts what lies between."""
    phrases = segmenter(dictionary)[1] if dictionary else None
    joined = "\n".join(normalized) + "\n"
    parts = phrases.split(joined) if phrases else [joined]
    whole = iter(parts[1::2])
    parts = re.split(_NOT_CHINESE, f" {_PHRASE} ".join(parts[::2]))
    chinese = _RUN.join(parts[::2])
    runs = map(re.compile(_OTHER).findall, parts[1::2])
    # rjieba takes a quarter of a second to start, which English need not wait for.
    cut = list(chinese) if chinese.isascii() else segmenter(dictionary)[0].cut(chinese)
    texts = []
    start = 0
    for line in chinese.split("\n")[: len(normalized)]:
        end = cut.index("\n", start)
        tokens = cut[start:end]
        start = end + 1
        if _RUN in line:
            tokens = _with_runs(tokens, line.count(_RUN), runs)
        if phrases:
            tokens = [next(whole).replace(" ", "_") if t == _PHRASE else t for t in tokens]
        texts.append(tokens)
    return texts


def _with_runs(marked: list[str], count: int, runs: Iterator[list[str]]) -> list[str]:
    """Replace each stand-in among the Chinese tokens by the tokens of its run."""
    tokens = []
    start = 0
    for run in islice(runs, count):
        end = marked.index(_RUN, start)
        tokens += marked[start:end]
        tokens += run
        start = end + 1
    return tokens + marked[start:]


@lru_cache(maxsize=4)
def segmenter(dictionary: tuple[str, ...]) -> tuple[Any, re.Pattern[str] | None]:
    """Return rjieba with the user's Chinese words, and a pattern for others such as 卡拉ok."""
    import rjieba

    if not dictionary:
        return rjieba, None
    jieba = rjieba.Jieba()
    phrases = []
    entries = [parse_entry(line) for line in dictionary]
    for entry, word in zip(entries, normalize([entry.word for entry in entries]), strict=True):
        if re.fullmatch(CHINESE_RUN, word):
            jieba.add_word(word, entry.frequency, None)
        elif word and entry.frequency != 0:
            before = rf"(?<!{_LETTER})" if re.match(_LETTER, word) else ""
            after = rf"(?!{_LETTER})" if re.match(_LETTER, word[-1]) else ""
            phrases.append((-len(word), before + re.escape(word) + after))
    pattern = "|".join(phrase for _, phrase in sorted(phrases))
    return jieba, re.compile(f"({pattern})") if phrases else None


@lru_cache(maxsize=1)
def tags_by_form(dictionary: tuple[str, ...]) -> dict[str, str | None]:
    """Return each word that a user's dictionary keeps whole, as its token, and any tag of it."""
    entries = [entry for entry in map(parse_entry, dictionary) if entry.frequency != 0]
    forms = token_forms([entry.word for entry in entries])
    return {form: entry.tag for form, entry in zip(forms, entries, strict=True)}


def words(text: str) -> list[str]:
    return segment(normalize([text]))[0]


def half_width(text: str) -> str:
    """Return the text in half width and with straight quotes, keeping its case."""
    return unicodedata.normalize("NFKC", text).translate(str.maketrans(_PLAIN_PUNCTUATION))


def is_word(token: str) -> bool:
    """Return whether a token has a letter or a digit, unlike punctuation and emoji."""
    return any(map(str.isalnum, token))


def has_letters(text: str) -> bool:
    return any(map(str.isalpha, text))


def join_words(tokens: list[str]) -> str:
    """Join tokens as a reader would write them, with no spaces between Chinese words."""
    return re.sub(_GAP_IN_CHINESE, "", " ".join(tokens))
