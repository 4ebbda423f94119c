"""A tokenizer's settings: a user's dictionary, stop words, and stems or lemmas."""

import gc
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from steelyard.core.recipe import Part, Stemming
from steelyard.language import tokens

_TEXTS_AT_ONCE = 1000
T = TypeVar("T")


class Tokenizer(Part, frozen=True):
    dictionary: tuple[str, ...] = ()
    stop_words: tuple[str, ...] = ()
    stem: Stemming = "none"

    def words(self, raw: Sequence[str], threads: int = 1) -> list[list[str]]:
        """Each text's normalized tokens."""
        # Lists of strings form no cycles, yet searching them for some takes a third of the time.
        pauses = gc.isenabled() and len(raw) > _TEXTS_AT_ONCE
        try:
            if pauses:
                gc.disable()
            return _in_batches(self._words, raw, threads)
        finally:
            if pauses:
                gc.enable()

    def segment(self, raw: Sequence[str], threads: int = 1) -> list[str]:
        """The same, separated by spaces, which takes far less memory."""
        return _in_batches(lambda batch: list(map(" ".join, self._words(batch))), raw, threads)

    def _words(self, raw: Sequence[str]) -> list[list[str]]:
        texts = tokens.segment(tokens.normalize(raw), self.dictionary)
        if not self.stop_words and self.stem == "none":
            return texts
        stops, stem = frozenset(tokens.normalize(self.stop_words)), _stemmer(self.stem)
        kept = cache(lambda word: "" if word in stops else stem(word) if word.isascii() else word)
        return [list(filter(None, map(kept, text))) for text in texts]


def _in_batches(
    work: Callable[[Sequence[str]], list[T]], raw: Sequence[str], threads: int
) -> list[T]:
    batches = [raw[start : start + _TEXTS_AT_ONCE] for start in range(0, len(raw), _TEXTS_AT_ONCE)]
    if threads == 1 or len(batches) == 1:
        return [text for batch in batches for text in work(batch)]
    with ThreadPoolExecutor(threads) as pool:
        return [text for batch in pool.map(work, batches) for text in batch]


def _stemmer(name: Stemming) -> Callable[[str], str]:
    """For English. NLTK has the same stemmers, but importing it imports scikit-learn."""
    if name == "none":
        return str
    if name == "lemma":
        import simplemma

        return lambda word: simplemma.lemmatize(word, lang="en").lower()
    import snowballstemmer

    return snowballstemmer.stemmer("porter" if name == "porter" else "english").stemWord
