"""spaCy's English pipeline: tags, parses, noun phrases and entities."""

import re
import threading
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.util import find_spec
from typing import Any

import rjieba

from steelyard.core.errors import require_extra
from steelyard.language.detection import has_chinese
from steelyard.language.document import Document, Span, Token
from steelyard.language.tokens import CHINESE_RUN, is_word
from steelyard.text.annotators import downloads
from steelyard.text.chinese.jieba_tags import jieba_tag, universal_tag

LONGEST_PASSAGE = 2000  # characters; the parser's memory grows with the length of what it is given
_UNNEEDED = {"tag": ["parser", "ner"], "parse": ["ner"], "phrases": ["ner"], "entities": ["parser"]}
_PASSAGES_AT_ONCE = 32  # larger batches also take more memory
_LOCK = threading.Lock()


@cache
def pipeline() -> Any:
    require_installed()
    import spacy

    return spacy.load(downloads.PIPELINE, exclude=["lemmatizer"])


def is_installed() -> bool:
    return bool(find_spec("spacy") and find_spec(downloads.PIPELINE))


def require_installed() -> None:
    require_extra("nlp", "spacy")
    if not is_installed():
        raise downloads.missing_model(downloads.PIPELINE)


def tags_of_words(runs: Sequence[list[str]]) -> list[list[dict[str, Any]]]:
    """Tag runs of English words that stand inside Chinese sentences."""
    from spacy.tokens import Doc

    with _LOCK, (nlp := pipeline()).memory_zone():
        docs = nlp.pipe([Doc(nlp.vocab, words) for words in runs], disable=_UNNEEDED["tag"])
        return [[_tags(token) for token in doc] for doc in docs]


def english_documents(command: str, passages: Sequence[str]) -> list[Document]:
    """Find what the command needs. `phrases` holds the noun phrases."""
    # Without the zone, the vocabulary would keep every word that it has met.
    with _LOCK, (nlp := pipeline()).memory_zone():
        tokenized = (_tokenized(nlp, passage) for passage in passages)
        docs = nlp.pipe(tokenized, disable=_UNNEEDED[command], batch_size=_PASSAGES_AT_ONCE)
        return [_document(command, *pair) for pair in zip(docs, passages, strict=True)]


def _tags(token: Any) -> dict[str, Any]:
    """Return a token's tags: jieba's for what the model has never seen, as Chinese and emoji."""
    is_strange_mark = not (token.text.isascii() or is_word(token.text) or token.pos_ == "PUNCT")
    if not (has_chinese(token.text) or is_strange_mark):
        return {"pos": token.pos_, "tag": token.tag_}
    return {"pos": universal_tag(token.text, jieba_tag(token.text)), "tag": jieba_tag(token.text)}


def _tokenized(nlp: Any, passage: str) -> Any:
    """Tokenize a passage with no tokens of white space, which the models seldom saw."""
    from spacy.tokens import Doc

    spaced = re.sub(CHINESE_RUN, lambda run: f" {' '.join(rjieba.cut(run[0]))} ", passage)
    words = [token.text for token in nlp.make_doc(" ".join(spaced.split())) if not token.is_space]
    return Doc(nlp.vocab, words)


def _tokens(doc: Any, passage: str) -> Iterator[Token]:
    end = 0
    for token in doc:
        start = passage.index(token.text, end)
        end = start + len(token.text)
        relation = token.dep_.lower()
        yield Token(token.text, start, end, **_tags(token), head=token.head.i, relation=relation)


def _document(command: str, doc: Any, passage: str) -> Document:
    tokens = list(_tokens(doc, passage))

    def span(found: Any) -> Span:
        start, end = tokens[found.start].start, tokens[found.end - 1].end
        return Span(passage[start:end], start, end, found.label_ or None)

    return Document(
        "en",
        tokens,
        sentences=list(map(span, doc.sents)) if command == "parse" else None,
        entities=list(map(span, doc.ents)) if command == "entities" else None,
        phrases=list(map(span, doc.noun_chunks)) if command == "phrases" else None,
    )
