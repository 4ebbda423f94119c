"""A text's keywords, by TF-IDF or TextRank."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from math import log

import numpy as np
from scipy import sparse

from steelyard.language.detection import detect, has_chinese
from steelyard.language.document import Document, Keyword, Language
from steelyard.language.tokens import words
from steelyard.text.annotators.terms import TermFinder
from steelyard.text.options import KeywordMethod

FEWEST_TEXTS = 20  # fewer say less about a word than its use in the language does
_RAREST = 1e-8  # the share of running text below which wordfreq lists no word
_WINDOW = 5  # tokens; wide enough to link words across the function words between them
_DAMPING = 0.85  # PageRank's usual value
_ROUNDS = 60  # the error shrinks by the damping each round, to under 0.0001 of what it was


@dataclass
class Corpus:
    texts: int = 0
    texts_with: Counter[str] = field(default_factory=Counter)

    @classmethod
    def count(cls, batches: Iterable[Sequence[str]], finder: TermFinder) -> "Corpus":
        corpus = cls()
        for batch in batches:
            for forms in finder.forms(batch):
                corpus.add(forms)
        return corpus

    def add(self, forms: set[str]) -> None:
        """Count one more text, which has these terms."""
        self.texts += 1
        self.texts_with.update(forms)

    def idf(self, form: str) -> float:
        return log((1 + self.texts) / (1 + self.texts_with.get(form, 0))) + 1


@cache
def _frequencies(language: str) -> Mapping[str, float]:
    import wordfreq

    return wordfreq.get_frequency_dict(language)


@lru_cache(maxsize=2**16)
def general_idf(form: str) -> float:
    """A phrase counts as its rarest word."""
    frequencies = _frequencies("zh" if has_chinese(form) else "en")
    parts = [form] if form in frequencies else words(form)
    return -log(min(frequencies.get(part, _RAREST) for part in parts))


def with_keywords(
    finder: TermFinder,
    language: Language | None,
    method: KeywordMethod,
    top: int,
    corpus: Corpus | None,
    texts: Sequence[str],
) -> list[Document]:
    idf = corpus.idf if corpus else general_idf
    documents = []
    for text, (terms, tokens) in zip(texts, finder.located(texts), strict=True):
        if method == "textrank":
            starting_at = {term.first: term.form for term in terms}
            weights = textrank([starting_at.get(at) for at in range(len(tokens))])
        else:
            counts = Counter(term.form for term in terms)
            weights = {form: count * idf(form) for form, count in counts.items()}
            length = sum(weight**2 for weight in weights.values()) ** 0.5
            weights = {form: weight / length for form, weight in weights.items()}
        written = {
            form: text[tokens[first].start : tokens[stop - 1].end]
            for form, first, stop in reversed(terms)
        }
        best = sorted(weights, key=lambda form: -round(weights[form], 12))[:top]
        keywords = [Keyword(_plain(written[form]), weights[form]) for form in best]
        documents.append(Document(language or detect(text), keywords=keywords))
    return documents


def _plain(written: str) -> str:
    """A phrase may span a line's end, or begin outside a quotation and end inside it."""
    return " ".join(re.sub('["“”]', "", written).split())


def textrank(forms: Sequence[str | None]) -> dict[str, float]:
    """Rank words by PageRank over their neighbours (Mihalcea and Tarau 2004). The best gets 1."""
    places = {form: at for at, form in enumerate(dict.fromkeys(filter(None, forms)))}
    if not places:
        return {}
    codes = np.array([places[form] if form else -1 for form in forms])
    a = np.concatenate([codes[:-gap] for gap in range(1, _WINDOW)])
    b = np.concatenate([codes[gap:] for gap in range(1, _WINDOW)])
    linked = (a >= 0) & (b >= 0) & (a != b)
    ends = np.r_[a[linked], b[linked]], np.r_[b[linked], a[linked]]
    links = sparse.csr_array((np.ones(len(ends[0])), ends), shape=(len(places),) * 2)
    ranks, outgoing = np.ones(len(places)), np.maximum(links.sum(axis=1), 1)
    for _ in range(_ROUNDS):
        ranks = 1 - _DAMPING + _DAMPING * (links @ (ranks / outgoing))
    return dict(zip(places, (ranks / ranks.max()).tolist(), strict=True))
