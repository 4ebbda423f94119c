"""A tokenizer's settings: a user's dictionary, stop words, and stems or lemmas."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from steelyard.language import tokens
from steelyard.recipe import Part, Stemming

_TEXTS_AT_ONCE = 4000


class Tokenizer(Part, frozen=True):
    dictionary: tuple[str, ...] = ()
    stop_words: tuple[str, ...] = ()
    stem: Stemming = "none"

    def segment(self, raw: Sequence[str], threads: int = 1) -> list[str]:
        """Each text as its normalized tokens, separated by spaces."""
        starts = range(0, len(raw), _TEXTS_AT_ONCE)
        batches = (tokens.normalize(raw[start : start + _TEXTS_AT_ONCE]) for start in starts)
        with ThreadPoolExecutor(threads) as pool:
            done = pool.map(lambda batch: tokens.segment(batch, self.dictionary), batches)
            texts = [text for batch in done for text in batch]
        if not self.stop_words and self.stem == "none":
            return texts
        stops, stem = frozenset(tokens.normalize(self.stop_words)), _stemmer(self.stem)
        kept = cache(lambda word: "" if word in stops else stem(word) if word.isascii() else word)
        return [" ".join(map(kept, text.split())) for text in texts]


def _stemmer(name: Stemming) -> Callable[[str], str]:
    """For English. NLTK has the same stemmers, but importing it imports scikit-learn."""
    if name == "none":
        return str
    if name == "lemma":
        import simplemma

        return lambda word: simplemma.lemmatize(word, lang="en").lower()
    import snowballstemmer

    return snowballstemmer.stemmer("porter" if name == "porter" else "english").stemWord
