"""spaCy's pipelines: English tags, and in both languages parses, phrases and entities."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import cache, partial
from importlib.util import find_spec
from itertools import groupby
from typing import Any, Literal

from steelyard.core.errors import require_extra
from steelyard.language.detection import detect, has_chinese
from steelyard.language.document import Document, Language, Span, Token
from steelyard.language.sentences import passages, sentence_spans
from steelyard.text.annotators.chinese_tags import jieba_tag, universal_tag
from steelyard.text.annotators.chunks import phrase_spans
from steelyard.text.annotators.downloads import PIPELINES, missing_model

SpacyJob = Literal["tag", "parse", "phrases", "entities"]

_UNNEEDED = {"tag": ["parser", "ner"], "parse": ["ner"], "phrases": ["ner"], "entities": ["parser"]}
_PASSAGE_CHARACTERS = 2000  # the parser's memory grows with the length of what it is given
_PASSAGES_AT_ONCE = 32  # larger batches also take more memory
_LOCK = threading.Lock()


@cache
def pipeline(language: str) -> Any:
    require_extra("nlp", "spacy")
    if not find_spec(PIPELINES[language]):
        raise missing_model(PIPELINES[language])
    import spacy

    return spacy.load(PIPELINES[language], exclude=["lemmatizer"])


def is_installed(language: str) -> bool:
    return bool(find_spec("spacy") and find_spec(PIPELINES[language]))


def tags_of_words(runs: Sequence[list[str]]) -> list[list[dict[str, Any]]]:
    """Tag runs of English words that stand inside Chinese sentences."""
    from spacy.tokens import Doc

    with _LOCK, (nlp := pipeline("en")).memory_zone():
        docs = nlp.pipe([Doc(nlp.vocab, words) for words in runs], disable=_UNNEEDED["tag"])
        return [[_tags(token) for token in doc] for doc in docs]


def with_spacy(job: SpacyJob, language: Language | None, texts: Sequence[str]) -> list[Document]:
    """Annotate texts with spaCy. Any script but Chinese gets the English pipeline."""
    documents = [
        Document(
            language or detect(text),
            tokens=[],
            sentences=[] if job == "parse" else None,
            phrases=[] if job == "phrases" else None,
            entities=[] if job == "entities" else None,
        )
        for text in texts
    ]
    wanted = [
        (text[start:end], code, document, start)
        for text, document in zip(texts, documents, strict=True)
        for start, end, code in _passages_by_language(text, language, document.language)
    ]
    with _LOCK, ExitStack() as stack:
        parsed = {}
        for code in {pair[1] for pair in wanted}:
            nlp = pipeline(code)
            # Without the zone, the vocabulary would keep every word that it has met.
            stack.enter_context(nlp.memory_zone())
            own = map(partial(_tokenized, nlp), [pair[0] for pair in wanted if pair[1] == code])
            parsed[code] = nlp.pipe(own, disable=_UNNEEDED[job], batch_size=_PASSAGES_AT_ONCE)
        for passage, code, document, offset in wanted:
            _add(document, next(parsed[code]), passage, offset)
    return documents


def _passages_by_language(
    text: str, asked: Language | None, overall: Language
) -> Iterator[tuple[int, int, str]]:
    """Yield (start, end, language) passages. A sentence with no letters follows the text."""

    def code_of(span: tuple[int, int]) -> str:
        sentence = text[slice(*span)]
        own = asked or (detect(sentence) if any(map(str.isalpha, sentence)) else overall)
        return "zh" if own == "zh" else "en"

    for code, group in groupby(sentence_spans(text), code_of):
        spans = list(group)
        first = spans[0][0]
        for start, end in passages(text[first : spans[-1][1]], _PASSAGE_CHARACTERS):
            yield first + start, first + end, code


def _tags(token: Any) -> dict[str, Any]:
    """Return a token's tags: jieba's for a Chinese word that the English model was given."""
    if token.lang_ == "zh" or not has_chinese(token.text):
        return {"pos": token.pos_, "tag": token.tag_}
    return {"pos": universal_tag(token.text, jieba_tag(token.text)), "tag": jieba_tag(token.text)}


def _tokenized(nlp: Any, passage: str) -> Any:
    """Tokenize a passage with no tokens of white space, which the models seldom saw."""
    from spacy.tokens import Doc

    words = [token.text for token in nlp.make_doc(" ".join(passage.split())) if not token.is_space]
    return Doc(nlp.vocab, words)


def _bounds(doc: Any, passage: str) -> Iterator[tuple[int, int]]:
    end = 0
    for token in doc:
        start = passage.index(token.text, end)
        end = start + len(token.text)
        yield start, end


def _add(document: Document, doc: Any, passage: str, offset: int) -> None:
    """Add a parsed passage to whichever lists the document has."""
    assert document.tokens is not None
    bounds = list(_bounds(doc, passage))
    before = len(document.tokens)

    def span(first: int, stop: int, label: str | None = None) -> Span:
        start, end = bounds[first][0], bounds[stop - 1][1]
        return Span(passage[start:end], offset + start, offset + end, label)

    parsed = document.sentences is not None
    document.tokens.extend(
        Token(
            token.text,
            offset + start,
            offset + end,
            **_tags(token),
            head=before + token.head.i if parsed else None,
            relation=token.dep_.lower() if parsed else None,
        )
        for token, (start, end) in zip(doc, bounds, strict=True)
    )
    if document.sentences is not None:
        document.sentences.extend(span(sent.start, sent.end) for sent in doc.sents)
    if document.entities is not None:
        document.entities.extend(span(ent.start, ent.end, ent.label_) for ent in doc.ents)
    if document.phrases is not None:
        document.phrases.extend(span(*found) for found in phrase_spans(doc))
