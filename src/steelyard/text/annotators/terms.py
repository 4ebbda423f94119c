"""What may be a keyword: a content word, a set phrase of two, or a negation with all it negates."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property, lru_cache
from itertools import chain, islice, pairwise
from math import log
from typing import NamedTuple

from steelyard.language.detection import has_chinese
from steelyard.language.offsets import TokenSpan, token_spans
from steelyard.language.stop_words import CLAUSE_LINKS, LIGHT_WORDS, NO_KEYWORDS
from steelyard.language.tokenizer import Tokenizer
from steelyard.language.tokens import HAN, has_letters, is_word, join_words, tags_by_form
from steelyard.text.chinese.jieba_tags import jieba_tag

_NEGATION = re.compile(
    r"""
    no[tnr]? | none | never | neither | nothing | without | hardly | barely | rarely | seldom
    | cannot | .+n't | (?:do|does|did|is|are|was|were|has|have|ca|wo|would|could|should)nt
    | (?!不得不|要不|淹没|出没|沉没) \w* [不没沒]  # 不, 再也不会, 算不上, 不怎么
      (?: [有是太够夠会會能要用算再想敢该該如上了给給像比]
        | [怎那什][么麼] | [见見觉覺]得? )?
    | [没沒]\w+ | [毫并並全]?[无無] | [无無]法
    | [从從尚并並]?未必? | [并並绝絕]?非 | (?:千[万萬])?[别別]
    """,
    re.VERBOSE,
)
_JUDGEMENT = re.compile("(?!不[少过過仅僅但管然论論]|差不多).*[不没沒]|[太很挺].")
# Adjectives, but not to jieba.
_TELLING_CHARACTERS = "咸鹹凉涼香赞讚烂爛棒破腻膩馊糊焦苦涩亏值晚挤吵闷漏貴髒難"
# Chinese is often typed with a space or a new line in place of a comma.
_PAUSE = re.compile(rf"(?<=[{HAN}])\s|\n(?=\s*\n)")
_PAUSE_MARK = "|"
_AFTER_NONE = re.compile(rf"([没沒][{HAN}]{{1,2}})\s")  # 没有 may end its clause, as 不 may not
_REACH = 10  # tokens after a negation, which bounds it where a text has no punctuation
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
        if form in self.stop_words:
            return _Role.FUNCTION if role is _Role.CONTENT else role
        return _Role.CONTENT if form in self._listed else role

    @cached_property
    def _listed(self) -> frozenset[str]:
        """The user's nouns, verbs and adjectives, of which jieba may know nothing."""
        tags = tags_by_form(self.dictionary).items()
        return frozenset(
            form
            for form, tag in tags
            if (tag or "n")[0] in "nva"
            and form not in NO_KEYWORDS
            and not _NEGATION.fullmatch(form)
        )

    def _terms(self, tokens: Sequence[str]) -> Iterator[Term]:
        roles = list(map(self._role if self.stop_words or self.dictionary else _role, tokens))
        stop = 0
        for at, role in enumerate(roles):
            if at < stop:
                continue
            if role is _Role.CONTENT:
                stop = at + 1 + (tuple(tokens[at : at + 2]) in self.phrases)
                yield _term(tokens, at, stop)
            elif role is _Role.NEGATION:
                # 不了 also negates the verb before it, as in 退不了款.
                first = at - (tokens[at] == "不了" and at > stop and is_word(tokens[at - 1]))
                stop = _end_of_negation(roles, at)
                if stop > first + 1 or _is_content(tokens[at]):
                    yield _term(tokens, first, stop)


def _term(tokens: Sequence[str], first: int, stop: int) -> Term:
    if stop == first + 1:
        return Term(tokens[first], first, stop)
    return Term(join_words(list(filter(is_word, tokens[first:stop]))), first, stop)


def _with_pauses(texts: Sequence[str]) -> list[str]:
    return [_PAUSE.sub(_PAUSE_MARK, _AFTER_NONE.sub(r"\1,", text)) for text in texts]


def _end_of_negation(roles: Sequence[_Role], negation: int) -> int:
    """Return the place after the last word of its clause that says something.

    What is negated may come last, as in 没有路边的煎饼好吃 or "don't think the food is good".
    """
    stop = negation + 1
    for at, role in enumerate(roles[stop : stop + _REACH], start=stop):
        has_begun = stop > negation + 1
        if role is _Role.MARK or (has_begun and role in (_Role.LINK, _Role.NEGATION)):
            break
        if role is _Role.CONTENT or (role is _Role.LIGHT and not has_begun):
            stop = at + 1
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
    is_chinese_verb = form not in NO_KEYWORDS and jieba_tag(form) in ("v", "p")
    return _Role.LIGHT if is_chinese_verb or form in LIGHT_WORDS else _Role.FUNCTION


@lru_cache(maxsize=2**16)
def _is_content(form: str) -> bool:
    if form in NO_KEYWORDS or not has_letters(form):
        return False
    if not has_chinese(form):
        return len(form) > 1 and not _NEGATION.fullmatch(form)
    if len(form) == 1:
        return jieba_tag(form) in ("a", "n") or form in _TELLING_CHARACTERS
    # Not adverbs, pronouns, numbers and the like, though jieba takes 不好 and 很快 for adverbs.
    return jieba_tag(form)[0] not in "cdefmopqruy" or bool(_JUDGEMENT.match(form))
