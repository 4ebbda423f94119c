"""Noun and verb phrases, read off a dependency parse."""

from collections.abc import Iterator
from typing import Any

_NOUNS = ("NOUN", "PROPN", "PRON")
_OF_CHINESE_NOUN = {"compound:nn", "amod", "nummod", "det", "nmod:assmod", "name", "amod:ordmod"}
_OF_VERB = {
    *("aux", "auxpass", "neg", "advmod", "prt"),
    *("aux:modal", "aux:asp", "aux:prtmod", "advmod:rcomp", "compound:vc", "advmod:dvp"),
}


def phrase_spans(doc: Any) -> list[tuple[int, int, str]]:
    """Return (first token, token after the last, NP or VP) for phrases that do not overlap."""
    if doc.lang_ == "zh":  # spaCy has no noun chunks for it
        nouns = list(_around_heads(doc, _NOUNS, _OF_CHINESE_NOUN))
    else:
        nouns = [(chunk.start, chunk.end) for chunk in doc.noun_chunks]
    verbs = _around_heads(doc, ("VERB", "AUX"), _OF_VERB)
    spans = [*((*noun, "NP") for noun in nouns), *((*verb, "VP") for verb in verbs)]
    kept: list[tuple[int, int, str]] = []
    for span in sorted(spans, key=lambda span: (span[0], -span[1])):
        if not kept or span[0] >= kept[-1][1]:
            kept.append(span)
    return kept


def _around_heads(
    doc: Any, kinds: tuple[str, ...], relations: set[str]
) -> Iterator[tuple[int, int]]:
    """Yield the span of each head with those of its modifiers that stand next to it."""
    for head in doc:
        if head.pos_ not in kinds or (head.dep_ in relations and head.head.pos_ in kinds):
            continue
        own = {t.i for child in head.children if child.dep_ in relations for t in child.subtree}
        first = last = head.i
        while first - 1 in own:
            first -= 1
        while last + 1 in own:
            last += 1
        yield first, last + 1
