"""A text's keywords, by TF-IDF or TextRank."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from math import log

import numpy as np
from scipy import sparse

from steelyard.language.detection import detect, has_chinese
from steelyard.language.document import Document, Keyword
from steelyard.language.stop_words import NO_KEYWORDS
from steelyard.language.tokenizer import Tokenizer
from steelyard.text.annotators.chinese_tags import jieba_tag
from steelyard.text.annotators.cutting import Cutter
from steelyard.text.options import KeywordMethod

FEWEST_TEXTS = 20  # fewer say less about a word than its use in the language does
_RAREST = 1e-8  # the share of running text below which wordfreq lists no word
_WINDOW = 5  # tokens; wide enough to link words across the function words between them
_DAMPING = 0.85  # PageRank's usual value
_ROUNDS = 60  # the error shrinks by the damping each round, to under 0.0001 of what it was


@dataclass(frozen=True)
class Corpus:
    texts: int
    texts_with: Mapping[str, int]

    @classmethod
    def count(cls, batches: Iterable[Sequence[str]], dictionary: tuple[str, ...]) -> "Corpus":
        texts = 0
        texts_with = Counter[str]()
        for batch in batches:
            texts += len(batch)
            for forms in Tokenizer(dictionary).words(batch):
                texts_with.update(set(forms))
        return cls(texts, texts_with)

    def idf(self, form: str) -> float:
        return log((1 + self.texts) / (1 + self.texts_with.get(form, 0))) + 1


@cache
def _frequencies(language: str) -> Mapping[str, float]:
    import wordfreq

    return wordfreq.get_frequency_dict(language)


def _general_idf(form: str) -> float:
    return -log(_frequencies("zh" if has_chinese(form) else "en").get(form, _RAREST))


@lru_cache(maxsize=2**16)
def _is_candidate(form: str) -> bool:
    if len(form) < 2 or form in NO_KEYWORDS or not any(map(str.isalpha, form)):
        return False
    # Not adverbs, conjunctions, pronouns, numbers, measure words and the like.
    return not has_chinese(form) or jieba_tag(form)[0] not in "cdefmopqruy"


def with_keywords(
    cutter: Cutter, method: KeywordMethod, top: int, corpus: Corpus | None, texts: Sequence[str]
) -> list[Document]:
    idf = corpus.idf if corpus else _general_idf
    documents = []
    for text, found in zip(texts, cutter.token_spans(texts), strict=True):
        forms = [
            token_span.form if _is_candidate(token_span.form) else None for token_span in found
        ]
        if method == "textrank":
            weights = textrank(forms)
        else:
            counts = Counter(filter(None, forms))
            weights = {form: count * idf(form) for form, count in counts.items()}
            length = sum(weight**2 for weight in weights.values()) ** 0.5
            weights = {form: weight / length for form, weight in weights.items()}
        written = {form: text[start:end] for form, start, end in reversed(found)}
        best = sorted(weights, key=lambda form: -round(weights[form], 12))[:top]
        keywords = [Keyword(written[form], weights[form]) for form in best]
        documents.append(Document(cutter.language or detect(text), keywords=keywords))
    return documents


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
