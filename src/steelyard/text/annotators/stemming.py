"""Stems by NLTK's stemmers, and lemmas by simplemma. Chinese words have neither, and stay."""

import re
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import get_args

from steelyard.core.errors import InputError, require_one_of
from steelyard.core.messages import Phrase
from steelyard.language.detection import detect, has_chinese
from steelyard.language.document import Document, Language, Token
from steelyard.language.offsets import token_spans
from steelyard.language.tokens import half_width
from steelyard.text.annotators.downloads import missing_model
from steelyard.text.options import Stemmer

_SNOWBALL = (
    *("danish", "dutch", "finnish", "french", "german", "hungarian", "italian", "norwegian"),
    *("portuguese", "romanian", "russian", "spanish", "swedish"),
)
# Each language's stemmers, its default first. Chinese text may have English words in it.
STEMMERS: dict[str, tuple[Stemmer, ...]] = {
    "english": ("porter", "lancaster", "snowball"),
    "chinese": ("porter", "lancaster", "snowball"),
    "arabic": ("isri", "snowball"),
    **dict.fromkeys(_SNOWBALL, ("snowball",)),
    "portuguese": ("snowball", "rslp"),
}
_LONGEST_WORD = 100  # anything longer is no word, and would only slow the stemmers
_CONTRACTION = re.compile(
    r"(\w+)(n't|'(?:ll|ve|re|m|d))|(it|he|she|that|there|here|what|who)('s)", re.I
)
_SHORT_VERBS = {"'s": "be", "'d": "would"}


@cache
def stemmer_for(language: str, name: Stemmer | None) -> Callable[[str], str]:
    require_one_of("language", language, list(STEMMERS))
    name = name or STEMMERS[language][0]
    require_one_of("stemmer", name, get_args(Stemmer))
    if name not in STEMMERS[language]:
        choices = ", ".join(STEMMERS[language])
        raise InputError(
            Phrase(f"The {name} stemmer is not for {language}.", f"{name} 不适用于 {language}。"),
            hint=Phrase(f"Choose from: {choices}.", f"可选值：{choices}。"),
        )
    from nltk import stem

    makers = {
        "porter": stem.PorterStemmer,
        "lancaster": stem.LancasterStemmer,
        "snowball": lambda: stem.SnowballStemmer(language.replace("chinese", "english")),
        "isri": stem.ISRIStemmer,
        "rslp": stem.RSLPStemmer,
    }
    try:
        stemmer = makers[name]()
    except LookupError as error:
        raise missing_model(name) from error
    return lru_cache(2**16)(lambda word: stemmer.stem(word) if _inflects(word) else word)


def _inflects(word: str) -> bool:
    return len(word) <= _LONGEST_WORD and word[0].isalpha() and not has_chinese(word)


@lru_cache(2**16)
def lemma_of(word: str) -> str:
    """Return the lemma of a word in its own case, which tells a name from a noun."""
    import simplemma

    # One token, such as didn't, can be two words, and the second may be the one that matters.
    if found := _CONTRACTION.fullmatch(word):
        first, second = found[1] or found[3], (found[2] or found[4]).lower()
        return f"{lemma_of(first)} {_SHORT_VERBS.get(second) or lemma_of(second)}"
    return simplemma.lemmatize(word, lang="en") if _inflects(word.lstrip("'") or word) else word


def with_stems(
    code: Language | None, language: str, name: Stemmer | None, texts: Sequence[str]
) -> list[Document]:
    stem = stemmer_for(language, name)
    return [
        Document(
            code or detect(text), [Token(text[a:b], a, b, stem=stem(form)) for form, a, b in found]
        )
        for text, found in zip(texts, token_spans(texts), strict=True)
    ]


def with_lemmas(language: Language | None, texts: Sequence[str]) -> list[Document]:
    return [
        Document(
            language or detect(text),
            [Token(text[a:b], a, b, lemma=lemma_of(half_width(text[a:b]))) for _, a, b in found],
        )
        for text, found in zip(texts, token_spans(texts), strict=True)
    ]
