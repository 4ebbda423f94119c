"""A tokenizer's settings: a user's dictionary, stop words, and stems or lemmas."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from steelyard.core.recipe import Part
from steelyard.language import tokens
from steelyard.language.stemmers import SavedStemmer, english_stemmer

_TEXTS_AT_ONCE = 1000  # spreads the cost of a call to rjieba, yet leaves work for every thread


class Tokenizer(Part, frozen=True):
    dictionary: tuple[str, ...] = ()
    stop_words: tuple[str, ...] = ()
    stem: SavedStemmer = "none"

    def words(self, raw: Sequence[str], threads: int = 1) -> list[list[str]]:
        """Return each text's normalized tokens."""
        # Piling up new lists makes the garbage collector search all that came before, which adds
        # half to the time. So the lists are all made first, while there is nothing in them.
        found: list[list[str]] = [[] for _ in raw]

        def fill(batch: slice) -> None:
            for empty, words in zip(found[batch], self._words(raw[batch]), strict=True):
                empty.extend(words)

        _in_batches(fill, len(raw), threads)
        return found

    def segment(self, raw: Sequence[str], threads: int = 1) -> list[str]:
        """Return each text's tokens joined by spaces, which takes far less memory than lists."""
        found = [""] * len(raw)

        def fill(batch: slice) -> None:
            found[batch] = map(" ".join, self._words(raw[batch]))

        _in_batches(fill, len(raw), threads)
        return found

    def _words(self, raw: Sequence[str]) -> list[list[str]]:
        texts = tokens.segment(tokens.normalize(raw), self.dictionary)
        if not self.stop_words and self.stem == "none":
            return texts
        stops = frozenset(tokens.normalize(self.stop_words))
        stem = english_stemmer(self.stem)
        kept = cache(lambda word: "" if word in stops else stem(word))
        return [list(filter(None, map(kept, text))) for text in texts]


def _in_batches(work: Callable[[slice], None], count: int, threads: int) -> None:
    batches = [slice(start, start + _TEXTS_AT_ONCE) for start in range(0, count, _TEXTS_AT_ONCE)]
    with ThreadPoolExecutor(threads) as pool:  # which starts no thread until it is given work
        list((map if threads == 1 or len(batches) == 1 else pool.map)(work, batches))
