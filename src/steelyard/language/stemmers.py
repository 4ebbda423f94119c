"""The English stemmers that models and `text stem` share. Saved models depend on their stems."""

from collections.abc import Callable
from typing import Literal

from steelyard.core.recipe import Stemming
from steelyard.language.detection import has_chinese
from steelyard.language.porter import porter_stem

# A name in a model file keeps its meaning for good. Plain "porter" and "snowball" are those of
# 0.1.0, which took only ASCII words, and whose Porter had no amendments.
SavedStemmer = Literal["none", "lemma", "porter", "snowball", "porter-2", "snowball-2"]
CURRENT_STEMMERS: dict[Stemming, SavedStemmer] = {
    "none": "none",
    "lemma": "lemma",
    "porter": "porter-2",
    "snowball": "snowball-2",
}
_LONGEST_WORD = 100  # anything longer is no word, and would only slow the stemmers


def inflects(word: str) -> bool:
    return len(word) <= _LONGEST_WORD and word[0].isalpha() and not has_chinese(word)


def english_stemmer(name: SavedStemmer) -> Callable[[str], str]:
    """Return a function of a token in lower case, which threads may share."""
    if name == "none":
        return str
    stem, takes = {
        "lemma": (_lemma, str.isascii),
        "porter": (_original_porter, str.isascii),
        "snowball": (_snowball, str.isascii),
        "porter-2": (porter_stem, inflects),
        "snowball-2": (_snowball, inflects),
    }[name]
    return lambda word: stem(word) if takes(word) else word


def _lemma(word: str) -> str:
    import simplemma

    return simplemma.lemmatize(word, lang="en").lower()


# snowballstemmer.stemmer() would hand over to PyStemmer, of whatever version is installed.
def _snowball(word: str) -> str:
    from snowballstemmer.english_stemmer import EnglishStemmer

    return EnglishStemmer().stemWord(word)


def _original_porter(word: str) -> str:
    from snowballstemmer.porter_stemmer import PorterStemmer

    return PorterStemmer().stemWord(word)
