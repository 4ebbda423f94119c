"""A stand-in for scikit-learn's TfidfVectorizer that segments Chinese."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from steelyard.core.arrays import Matrix
from steelyard.core.concurrency.parallel import thread_count
from steelyard.core.errors import require_one_of
from steelyard.core.recipe import Steps, checked
from steelyard.features.prepared import Texts, Unit, on_threads
from steelyard.features.text import Terms
from steelyard.io.decoding import word_list


class TextVectorizer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turn Chinese and English texts into TF-IDF vectors, as scikit-learn's TfidfVectorizer does.

    One-character words and punctuation are kept, and the columns are not in alphabetical order.

    Parameters
    ----------
    lowercase
        It must stay True: text is always put in lower case.
    analyzer
        "word" or "char".
    ngram_range
        The shortest and the longest run of words or characters to count.
    stop_words
        Words to leave out; or "english", "chinese" or "built-in" for Steelyard's list of both.
    min_df, max_df
        The fewest and the most texts that may hold a term: a count, or a share if a float.
    max_features
        Keep only this many terms, those that the most texts hold.
    binary, sublinear_tf
        Take 1, or 1 + ln count, in place of a term's count.
    norm
        Scale each row to unit "l1" or "l2" length, or not at all if None.
    use_idf, smooth_idf
        Whether rare terms weigh more, and whether as if one more text held every term.
    dictionary
        Words to keep whole: a list, or a file in jieba's format.
    stem
        For English words: "porter", "snowball" or "lemma".

    Examples
    --------
    >>> vectorizer = steelyard.TextVectorizer().fit(["饭菜很香", "饭菜太咸"])
    >>> vectorizer.transform(["饭菜"]).nnz
    1
    """

    def __init__(
        self,
        *,
        lowercase: bool = True,
        analyzer: str = "word",
        ngram_range: tuple[int, int] = (1, 1),
        stop_words: str | Sequence[str] | None = None,
        min_df: float = 1,
        max_df: float = 1.0,
        max_features: int | None = None,
        binary: bool = False,
        norm: str | None = "l2",
        use_idf: bool = True,
        smooth_idf: bool = True,
        sublinear_tf: bool = False,
        dictionary: Sequence[str] | str | Path | None = None,
        stem: str | None = None,
    ) -> None:
        self.lowercase = lowercase
        self.analyzer = analyzer
        self.ngram_range = ngram_range
        self.stop_words = stop_words
        self.min_df = min_df
        self.max_df = max_df
        self.max_features = max_features
        self.binary = binary
        self.norm = norm
        self.use_idf = use_idf
        self.smooth_idf = smooth_idf
        self.sublinear_tf = sublinear_tf
        self.dictionary = dictionary
        self.stem = stem

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def fit(self, raw_documents: Iterable[str], y: Any = None) -> "TextVectorizer":
        """Learn the terms and their weights from the texts `raw_documents`. y is ignored."""
        require_one_of("analyzer", self.analyzer, ("word", "char"))
        unit: Unit = "words" if self.analyzer == "word" else "characters"
        texts = _texts(raw_documents)
        rows = np.arange(len(texts.texts))
        fewest, most = (
            n if isinstance(n, Integral) else n * len(rows) for n in (self.min_df, self.max_df)
        )
        step = Terms.learn("", texts, rows, unit, self._steps(unit, fewest), most)
        if not step.width:
            raise ValueError(
                "empty vocabulary; no term is left after min_df, max_df and stop_words"
            )
        weights = step.weights if self.use_idf else np.ones(step.width)
        self.step_ = replace(step, weights=weights, binary=self.binary)
        self.idf_ = step.weights
        # Making a string of every term would take longer than all the rest, so that waits.
        self._learned_from: Texts | None = texts
        for lazy in ("_names", "vocabulary_"):
            self.__dict__.pop(lazy, None)
        return self

    def _steps(self, unit: Unit, fewest: float) -> Steps:
        stops, words = self.stop_words, self.dictionary
        if not self.lowercase:
            raise ValueError("TextVectorizer always puts text in lower case.")
        if isinstance(stops, str):
            require_one_of("stop_words", stops, ("english", "chinese", "built-in"))
        wanted = {
            "words": "none",
            unit: tuple(map(int, self.ngram_range)),
            "idf": "smooth" if self.smooth_idf else "plain",
            "sublinear": bool(self.sublinear_tf),
            "text_norm": self.norm or "none",
            "min_texts": max(int(np.ceil(fewest)), 1),
            "max_terms": int(self.max_features or 2**31 - 1),
            "stop_words": "built-in" if isinstance(stops, str) else _words(stops),
            "dictionary": word_list(Path(words))
            if isinstance(words, str | Path)
            else _words(words),
            "stem": self.stem or "none",
        }
        return checked(wanted, Steps, "TextVectorizer")

    def transform(self, raw_documents: Iterable[str]) -> Matrix:
        """Return a sparse matrix with a row for each of the texts `raw_documents`."""
        check_is_fitted(self)
        return self._apply(_texts(raw_documents))

    def fit_transform(self, raw_documents: Iterable[str], y: Any = None) -> Matrix:
        """Learn from the texts `raw_documents` and return their matrix. y is ignored."""
        texts = self.fit(raw_documents)._learned_from
        assert texts is not None
        return self._apply(texts)

    def _apply(self, texts: Texts) -> Matrix:
        return sparse.csr_matrix(self.step_.apply(texts, np.arange(len(texts.texts))))

    @cached_property
    def _names(self) -> list[str]:
        check_is_fitted(self)
        texts = self._learned_from
        self._learned_from = None
        assert texts is not None
        return self.step_.terms(texts)

    @cached_property
    def vocabulary_(self) -> dict[str, int]:
        return {name: at for at, name in enumerate(self._names)}

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the terms in the order of the columns. `input_features` is ignored."""
        return np.array(self._names, dtype=object)

    def inverse_transform(self, X: Matrix) -> list[np.ndarray]:
        """Return the terms of each row of the matrix X."""
        names = self.get_feature_names_out()
        rows = sparse.csr_array(X)
        return [names[part] for part in np.split(rows.indices, rows.indptr[1:-1])]

    def __getstate__(self) -> dict[str, Any]:
        """Pickle the terms, and not the training texts."""
        if hasattr(self, "step_"):
            _ = self._names
        return super().__getstate__()


def _words(given: Iterable[str] | None) -> tuple[str, ...]:
    return () if given is None else tuple(sorted(map(str, given)))


def _texts(documents: Iterable[str]) -> Texts:
    if isinstance(documents, str):
        raise ValueError("Iterable over raw text documents expected, string object received.")
    texts = list(documents)
    if not all(isinstance(text, str) for text in texts):
        raise ValueError("Every document must be a string; fill in the blank ones.")
    return Texts(texts, on_threads(thread_count(None)))
