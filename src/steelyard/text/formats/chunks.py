"""Tags, entities and phrases in NLTK's forms and under its names."""

from collections.abc import Callable, Iterator, Sequence

from steelyard.language.document import Document, Span, Token
from steelyard.text.nltk_import import import_nltk

_TYPES = {"ORG": "ORGANIZATION", "LOC": "LOCATION", "FAC": "FACILITY"}
_MERE_NUMBERS = ("CARDINAL", "ORDINAL")


def _type(span: Span) -> str:
    return _TYPES.get(span.label or "", span.label or "")


def _chunks(document: Document) -> Iterator[tuple[str | None, list[Token]]]:
    """Yield (type, tokens) for each entity, and (None, [token]) for each other token."""
    entities = {e.start: e for e in document.entities or () if e.label not in _MERE_NUMBERS}
    tokens = document.tokens or []
    at = 0
    while at < len(tokens):
        entity = entities.get(tokens[at].start)
        first = at
        at += 1
        while entity and at < len(tokens) and tokens[at].end <= entity.end:
            at += 1
        yield _type(entity) if entity else None, tokens[first:at]


def _sexpr(document: Document) -> str:
    tree = import_nltk().Tree
    nodes = []
    for kind, tokens in _chunks(document):
        leaves = [(token.text, token.tag) for token in tokens]
        nodes.append(tree(kind, leaves) if kind else leaves[0])
    return str(tree("S", nodes))


def _iob(document: Document) -> str:
    return "\n".join(
        f"{token.text} {token.tag} " + (f"{'I' if at else 'B'}-{kind}" if kind else "O")
        for kind, tokens in _chunks(document)
        for at, token in enumerate(tokens)
    )


CHUNK_FORMS: dict[str, Callable[[Document], str]] = {
    "sexpr": _sexpr,
    "tagged": lambda document: " ".join(f"{t.text}/{t.tag}" for t in document.tokens or ()),
    "iob": _iob,
}


def phrases_by_type(documents: Sequence[Document]) -> dict[str, list[str]]:
    found: dict[str, dict[str, None]] = {}
    for document in documents:
        for span in (*(document.phrases or ()), *(document.entities or ())):
            for kind in (_type(span), *["LOCATION"] * (span.label == "GPE")):
                found.setdefault(kind, {})[span.text] = None
    return {kind: list(texts) for kind, texts in found.items() if kind not in _MERE_NUMBERS}
