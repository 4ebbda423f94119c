"""A document's analysis as lines for a terminal, cells for a table, and CoNLL-U."""

from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter

import polars as pl

from steelyard.core.display import figure, printable
from steelyard.core.messages import Lang, Phrase
from steelyard.language.document import Document, Sentiment, Span, Token


def _by_token(show: Callable[[Token], object]) -> Callable[[Document], str]:
    return lambda document: " ".join(str(show(token)) for token in document.tokens or ())


def _spans(spans: Sequence[Span] | None, label: str | None = None) -> str:
    return "; ".join(span.text for span in spans or () if label in (None, span.label))


def _dependencies(document: Document) -> str:
    tokens = document.tokens or []
    return "; ".join(f"{t.relation}({tokens[t.head or 0].text}, {t.text})" for t in tokens)


def _definitions(document: Document) -> str:
    return "; ".join(
        f"{t.text}: {t.senses[0].definition}" for t in document.tokens or () if t.senses
    )


# The columns that each command adds to a table.
_COLUMNS: dict[str, Callable[[Document], str | float | None]] = {
    "words": _by_token(lambda token: "_".join(token.text.split())),
    "sentences": lambda d: "\n".join(
        " ".join(sentence.text.split()) for sentence in d.sentences or ()
    ),
    "ngrams": lambda document: _spans(document.ngrams),
    "stems": _by_token(lambda token: token.stem),
    "lemmas": _by_token(lambda token: token.lemma),
    "tags": _by_token(lambda token: f"{token.text}/{token.tag}"),
    "universal_tags": _by_token(lambda token: f"{token.text}/{token.pos}"),
    "dependencies": _dependencies,
    "noun_phrases": lambda document: _spans(document.phrases, "NP"),
    "verb_phrases": lambda document: _spans(document.phrases, "VP"),
    "entities": lambda d: "; ".join(f"{entity.text}/{entity.label}" for entity in d.entities or ()),
    "keywords": lambda document: "; ".join(keyword.text for keyword in document.keywords or ()),
    "sentiment": attrgetter("sentiment.label"),
    "sentiment_pos": attrgetter("sentiment.pos"),
    "sentiment_class": attrgetter("sentiment.prediction"),
    "definitions": _definitions,
}


def table_column(name: str, documents: Sequence[Document]) -> pl.Series:
    dtype = pl.Float64 if name == "sentiment_pos" else pl.String
    return pl.Series(name, list(map(_COLUMNS[name], documents)), dtype)


def document_lines(command: str, document: Document, lang: Lang) -> list[str]:
    """Return what a command prints for a document, with control characters spelled out."""
    return list(map(printable, _lines(command, document, lang)))


def _lines(command: str, document: Document, lang: Lang) -> Iterator[str]:
    tokens = document.tokens or []
    if command == "parse":
        yield from _trees(document)
    elif command == "define":
        yield from _senses(tokens, lang)
    elif document.sentiment:
        yield _sentiment_line(document.sentiment, lang)
    elif document.keywords is not None:
        yield from (f"{figure(keyword.weight)}  {keyword.text}" for keyword in document.keywords)
    elif command in ("phrases", "entities"):
        spans = document.phrases or document.entities or []
        width = max((len(span.label or "") for span in spans), default=0)
        yield from (f"{span.label:{width}}  {span.text}" for span in spans)
    elif document.ngrams is not None:
        yield from (span.text for span in document.ngrams)
    elif document.sentences is not None:
        yield from (
            " ".join(tokens[at].text for at in places) for places in document.tokens_by_sentence
        )
    else:
        names = {"stem": ["stems"], "lemma": ["lemmas"], "tag": ["tags", "universal_tags"]}
        yield from (str(_COLUMNS[name](document)) for name in names.get(command, ["words"]))


def _sentiment_line(found: Sentiment, lang: Lang) -> str:
    if found.reason:
        return (Phrase("No answer:", "无法判断：") + found.reason).say(lang)
    own = f"{found.prediction}; " if found.prediction else ""
    return f"{found.label} ({own}pos {figure(found.pos)}, neg {figure(found.neg)})"


def _senses(tokens: list[Token], lang: Lang) -> Iterator[str]:
    for token in tokens:
        yield token.text
        if not token.senses:
            yield "  " + Phrase("Not in WordNet.", "WordNet 未收录。").say(lang)
        for number, sense in enumerate(token.senses or (), start=1):
            yield f"{number:3}. {sense.pos}  {sense.definition}"
            for title, words in (
                (Phrase("Synonyms:", "同义词："), sense.synonyms),
                (Phrase("Hypernyms:", "上位词："), sense.hypernyms),
            ):
                if words:
                    yield f"     {title.say(lang)} {', '.join(words)}"


def _trees(document: Document) -> Iterator[str]:
    tokens = document.tokens or []
    below: dict[int | None, list[int]] = {}
    for at, token in enumerate(tokens):
        below.setdefault(None if token.head == at else token.head, []).append(at)
    # A stack, since a long list of clauses makes a tree deeper than Python's recursion.
    stack = [(root, "", "") for root in reversed(below.get(None, []))]
    while stack:
        at, branch, indent = stack.pop()
        yield f"{branch}{tokens[at].text}  {tokens[at].pos} {tokens[at].relation}"
        for order, child in enumerate(reversed(below.get(at, []))):
            fork, stem = ("├─ ", "│  ") if order else ("└─ ", "   ")
            stack.append((child, indent + fork, indent + stem))


def conllu(documents: Sequence[Document]) -> str:
    lines = []
    count = 0
    for document in documents:
        tokens = document.tokens or []
        for sentence, places in zip(
            document.sentences or (), document.tokens_by_sentence, strict=True
        ):
            count += 1
            lines += [f"# sent_id = {count}", f"# text = {printable(sentence.text)}"]
            for at in places:
                token = tokens[at]
                number = at - places.start + 1
                head = 0 if token.head == at else (token.head or 0) - places.start + 1
                joined = at + 1 < len(tokens) and tokens[at + 1].start == token.end
                fields = (number, printable(token.text), "_", token.pos, token.tag, "_", head)
                rest = (token.relation, "_", "SpaceAfter=No" if joined else "_")
                lines.append("\t".join(map(str, (*fields, *rest))))
            lines.append("")
    return "".join(f"{line}\n" for line in lines)
