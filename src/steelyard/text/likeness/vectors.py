"""Texts as vectors, and how alike two of them are."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from steelyard.core.arrays import Floats, Ints, Matrix
from steelyard.core.concurrency.parallel import thread_count
from steelyard.core.recipe import IdfForm, TermWeighting
from steelyard.core.values import no_progress
from steelyard.features.ngrams import count_ngrams
from steelyard.features.text import inverse_frequency
from steelyard.language.detection import has_chinese
from steelyard.language.encoders.catalog import MULTILINGUAL
from steelyard.language.encoders.embedding import embed
from steelyard.language.encoders.loading import Encoder, load_encoder
from steelyard.language.tokenizer import Tokenizer
from steelyard.language.tokens import is_word
from steelyard.metrics.weighting import ratio
from steelyard.text.options import TermUnit, TextOptions

_PAIRS_AT_ONCE = 20_000  # both rows of each pair are copied, so this bounds the memory


@dataclass(frozen=True)
class VectorSpace:
    terms: TermUnit = "characters"
    weighting: TermWeighting = "tf-idf"
    idf: IdfForm = "smooth"
    tokenizer: Tokenizer = Tokenizer()  # noqa: RUF009 (it is frozen)
    encoder: str | Encoder | None = None

    @property
    def has_encoder(self) -> bool:
        return self.encoder not in (None, "", "none")

    def vectors(self, texts: Sequence[str], options: TextOptions) -> Matrix:
        """Return a row for each text. TF-IDF and embeddings have unit length; counts do not."""
        if self.has_encoder:
            return self._embedded(texts, options)
        return self._counted(texts, thread_count(options.get("jobs")))

    def _embedded(self, texts: Sequence[str], options: TextOptions) -> Matrix:
        progress = options.get("progress") or no_progress
        encoder = self.encoder
        if not isinstance(encoder, Encoder):
            # Two texts of any languages can be compared only by one encoder that knows both.
            name = MULTILINGUAL.name if encoder == "auto" else str(encoder)
            encoder = load_encoder(name, progress)
        # A model leaves nothing of the texts on the disk.
        is_named = encoder is not self.encoder
        embeddings = embed(encoder, texts, options.get("jobs"), progress, keep=is_named)
        vectors = embeddings[:, -1].astype(np.float64)
        vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
        return vectors * np.array([bool(text.strip()) for text in texts])[:, None]

    def _counted(self, texts: Sequence[str], threads: int) -> Matrix:
        terms_of = cache(self._terms_of)
        units = [" ".join(map(terms_of, words)) for words in self.tokenizer.words(texts, threads)]
        counts = count_ngrams(units, (1, 1), by_words=True)
        rows = np.arange(len(texts))
        if self.weighting != "tf-idf":
            form = int(self.weighting == "counts")
            return counts.weighted(rows, counts.keys, np.ones(len(counts.keys)), form, 0)
        weights = inverse_frequency(self.idf, len(texts), counts.texts_with(rows))
        return counts.weighted(rows, counts.keys, weights, 1 if self.terms == "words" else 2, 2)

    def _terms_of(self, token: str) -> str:
        """Return a word, or a Chinese word's characters, or another's trigrams with marked ends."""
        if unicodedata.category(token[0]).startswith("P") and not is_word(token):
            return ""  # punctuation is no term, though an emoji is
        if self.terms == "words":
            return token
        if has_chinese(token):
            return " ".join(token)
        marked = f"<{token}>"
        return " ".join(marked[at : at + 3] for at in range(len(token)))


def squared_lengths(vectors: Matrix) -> Floats:
    return np.asarray((vectors * vectors).sum(axis=1)).ravel()


def compare_rows(vectors: Matrix, a: Ints, b: Ints) -> tuple[Floats, Floats]:
    """Return each pair's cosine and Euclidean distance. An empty text's cosine is 0."""
    lengths = squared_lengths(vectors)
    products = [np.zeros(0)]
    for at in range(0, len(a), _PAIRS_AT_ONCE):
        pairs = vectors[a[at : at + _PAIRS_AT_ONCE]] * vectors[b[at : at + _PAIRS_AT_ONCE]]
        products.append(np.asarray(pairs.sum(axis=1)).ravel())
    product = np.concatenate(products)
    # Rounded, so that equal texts are exactly alike.
    cosine = ratio(product, np.sqrt(lengths[a] * lengths[b]), otherwise=0).round(12)
    return cosine, np.sqrt((lengths[a] + lengths[b] - 2 * product).round(12).clip(min=0))
