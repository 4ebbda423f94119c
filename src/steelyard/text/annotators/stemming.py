"""Stems, and lemmas by simplemma. Chinese words have neither, and stay."""

import re
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import get_args

from steelyard.core.errors import InputError, require_one_of
from steelyard.core.messages import Phrase
from steelyard.language.detection import detect
from steelyard.language.document import Document, Language, Token
from steelyard.language.offsets import token_spans
from steelyard.language.stemmers import CURRENT_STEMMERS, english_stemmer, inflects
from steelyard.language.tokens import half_width
from steelyard.text.annotators.downloads import missing_model
from steelyard.text.nltk_import import import_nltk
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
    if language in ("english", "chinese") and (name == "porter" or name == "snowball"):
        return lru_cache(2**16)(english_stemmer(CURRENT_STEMMERS[name]))
    stem = _nltk_stemmer(language, name)
    return lru_cache(2**16)(lambda word: stem(word) if inflects(word) else word)


def _nltk_stemmer(language: str, name: Stemmer) -> Callable[[str], str]:
    import_nltk()
    from nltk import stem

    if name == "snowball":
        # A new one for each word: the Arabic one remembers what it found in the last.
        return lambda word: stem.SnowballStemmer(language).stem(word)
    makers = {"lancaster": stem.LancasterStemmer, "isri": stem.ISRIStemmer}
    try:
        return makers.get(name, stem.RSLPStemmer)().stem
    except LookupError as error:
        raise missing_model(name) from error


@lru_cache(2**16)
def lemma_of(word: str) -> str:
    """Return the lemma of a word in its own case, which tells a name from a noun."""
    import simplemma

    # One token, such as didn't, can be two words, and the second may be the one that matters.
    if found := _CONTRACTION.fullmatch(word):
        first, second = found[1] or found[3], (found[2] or found[4]).lower()
        return f"{lemma_of(first)} {_SHORT_VERBS.get(second) or lemma_of(second)}"
    return simplemma.lemmatize(word, lang="en") if inflects(word.lstrip("'") or word) else word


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
