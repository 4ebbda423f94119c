"""What may be a keyword: a content word, a set phrase of two, or a negation with all it negates."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import lru_cache
from itertools import chain, islice, pairwise
from math import log
from typing import NamedTuple

from steelyard.language.detection import has_chinese
from steelyard.language.offsets import TokenSpan, token_spans
from steelyard.language.stop_words import CLAUSE_LINKS, LIGHT_WORDS, NO_KEYWORDS
from steelyard.language.tokenizer import Tokenizer
from steelyard.language.tokens import HAN, is_word, join_words
from steelyard.text.chinese.jieba_tags import jieba_tag

_NEGATION = re.compile(
    r"not?|never|without|hardly|barely|cannot|nothing|.+n't|(?:do|does|did|is|was|ca|would|could)nt"
    r"|(?!不得不|要不|淹没|出没|沉没)\w*[不没沒](?:[有是太够夠会會能要用算再想敢该該如上给給放送见見]|[怎那什][么麼]|啥)?"
    r"|[毫并並全]?[无無]|[从從尚并並]?未|[无無]法|[并並绝絕]非|(?:千万|千萬)?[别別]"
)
_JUDGEMENT = re.compile("(?!不[少过過仅僅但管然论論]|差不多).*[不没沒]|[太很挺].")
_TELLING_CHARACTERS = (
    "咸鹹凉涼香赞讚烂爛棒破腻膩馊糊焦苦涩亏值晚挤吵闷漏貴髒"  # adjectives, but not to jieba
)
# Chinese is often typed with a space or a new line in place of a comma.
_PAUSE = re.compile(rf"(?<=[{HAN}])\s|\n(?=\s*\n)")
_PAUSE_MARK = "|"
_MOST_NEGATED = 2  # content words, which bounds the phrase where a text has no punctuation
_TEXTS_FOR_PHRASES = 20_000  # the first ones, which bounds the memory
_LEAST_ASSOCIATION = 0.5  # halfway from words that meet by chance to words that never part


class _Role(Enum):
    CONTENT = auto()
    LIGHT = auto()  # says something only when it is negated, as "like" does
    FUNCTION = auto()
    NEGATION = auto()
    LINK = auto()  # begins another clause
    MARK = auto()


class Term(NamedTuple):
    form: str
    first: int  # of its tokens
    stop: int


@dataclass(frozen=True)
class TermFinder:
    dictionary: tuple[str, ...] = ()
    stop_words: frozenset[str] = frozenset()
    phrases: frozenset[tuple[str, str]] = frozenset()

    def with_phrases_of(self, batches: Iterable[Sequence[str]]) -> "TermFinder":
        """Learn the pairs that recur, by normalized pointwise mutual information (Bouma 2009)."""
        texts = dict.fromkeys(islice(chain.from_iterable(batches), _TEXTS_FOR_PHRASES))
        words = Counter[str]()
        pairs = Counter[tuple[str, str]]()
        for tokens in self._tokens(list(texts)):
            words.update(tokens)
            pairs.update(pairwise(tokens))
        total = words.total()

        def is_phrase(first: str, second: str, count: int) -> bool:
            if first == second or not self._role(first) is self._role(second) is _Role.CONTENT:
                return False
            information = log(count * total / (words[first] * words[second]))
            return information >= _LEAST_ASSOCIATION * log(total / count)

        found = (pair for pair, count in pairs.items() if count > 1 and is_phrase(*pair, count))
        return replace(self, phrases=frozenset(found))

    def forms(self, texts: Sequence[str]) -> list[set[str]]:
        """Return the terms that each text has."""
        return [{term.form for term in self._terms(tokens)} for tokens in self._tokens(texts)]

    def located(self, texts: Sequence[str]) -> Iterator[tuple[list[Term], list[TokenSpan]]]:
        """Yield each text's terms in their order, and its tokens."""
        for tokens in token_spans(_with_pauses(texts), self.dictionary):
            yield list(self._terms([token.form for token in tokens])), tokens

    def _tokens(self, texts: Sequence[str]) -> list[list[str]]:
        return Tokenizer(self.dictionary).words(_with_pauses(texts))

    def _role(self, form: str) -> _Role:
        role = _role(form)
        # Many stop lists have "not", and leaving it out would reverse the words after it.
        return _Role.FUNCTION if form in self.stop_words and role is _Role.CONTENT else role

    def _terms(self, tokens: Sequence[str]) -> Iterator[Term]:
        roles = list(map(self._role if self.stop_words else _role, tokens))
        stop = 0
        for first, role in enumerate(roles):
            if first < stop:
                continue
            if role is _Role.CONTENT:
                stop = first + 1 + (tuple(tokens[first : first + 2]) in self.phrases)
            elif role is _Role.NEGATION:
                stop = _end_of_negation(roles, first)
            else:
                continue
            if stop > first + 1:
                words = [token for token in tokens[first:stop] if token != _PAUSE_MARK]
                yield Term(join_words(words), first, stop)
            elif _is_content(tokens[first]):
                yield Term(tokens[first], first, stop)


def _with_pauses(texts: Sequence[str]) -> list[str]:
    return [_PAUSE.sub(_PAUSE_MARK, text) for text in texts]


def _end_of_negation(roles: Sequence[_Role], negation: int) -> int:
    """Return the place after the last word of its clause that says something."""
    stop = negation + 1
    negated = 0
    for at in range(stop, len(roles)):
        role = roles[at]
        has_begun = stop > negation + 1
        if role is _Role.MARK or (has_begun and role in (_Role.LINK, _Role.NEGATION)):
            break
        if role is _Role.CONTENT or (role is _Role.LIGHT and not negated):
            stop = at + 1
        negated += role is _Role.CONTENT
        if negated == _MOST_NEGATED:
            break
    return stop


@lru_cache(maxsize=2**16)
def _role(form: str) -> _Role:
    if form in CLAUSE_LINKS or form == _PAUSE_MARK:
        return _Role.LINK
    if not is_word(form):
        return _Role.FUNCTION if form in "\"'-/" else _Role.MARK
    if _NEGATION.fullmatch(form):
        return _Role.NEGATION
    if _is_content(form):
        return _Role.CONTENT
    is_chinese_verb = form not in NO_KEYWORDS and jieba_tag(form) == "v"
    return _Role.LIGHT if is_chinese_verb or form in LIGHT_WORDS else _Role.FUNCTION


@lru_cache(maxsize=2**16)
def _is_content(form: str) -> bool:
    if form in NO_KEYWORDS or not any(map(str.isalpha, form)):
        return False
    if not has_chinese(form):
        return len(form) > 1 and not _NEGATION.fullmatch(form)
    if len(form) == 1:
        return jieba_tag(form) in ("a", "n") or form in _TELLING_CHARACTERS
    # Not adverbs, pronouns, numbers and the like, though jieba takes 不好 and 很快 for adverbs.
    return jieba_tag(form)[0] not in "cdefmopqruy" or bool(_JUDGEMENT.match(form))
