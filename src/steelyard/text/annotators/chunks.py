"""Noun and verb phrases, read off a dependency parse."""

from collections.abc import Callable, Iterator, Sequence

from steelyard.language.document import Document, Span, Token

_OF_CHINESE_NOUN = {"compound", "nmod", "amod", "nummod", "clf", "det", "flat:name", "flat:foreign"}
_OF_VERB = {"aux", "aux:pass", "auxpass", "neg", "advmod", "prt"}


def phrases_of(text: str, parsed: Document) -> list[Span]:
    """Return phrases that do not overlap. English comes with its noun phrases."""
    tokens = parsed.tokens or []
    if parsed.language == "zh":
        spans = [
            *_around_heads(text, tokens, "NP", _is_chinese_noun, _modifies_chinese_noun),
            *_around_heads(text, tokens, "VP", _is_chinese_verb, _modifies_chinese_verb),
        ]
    else:
        verbs = _around_heads(text, tokens, "VP", _is_verb, _modifies_verb)
        spans = [*(parsed.phrases or ()), *verbs]
    kept = list[Span]()
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if not kept or span.start >= kept[-1].end:
            kept.append(span)
    return kept


def _is_verb(token: Token) -> bool:
    return token.pos in ("VERB", "AUX")


def _modifies_verb(token: Token) -> bool:
    return token.relation in _OF_VERB


def _is_chinese_noun(token: Token) -> bool:
    """A suffix, such as 员 in 服务员, is the head of its noun."""
    return token.pos in ("NOUN", "PROPN", "PRON", "X") or token.tag == "SFN"


def _modifies_chinese_noun(token: Token) -> bool:
    return token.relation in _OF_CHINESE_NOUN or token.tag == "PFA"


def _is_chinese_verb(token: Token) -> bool:
    """An adjective is a predicate by itself, as in 菜很新鲜."""
    return _is_verb(token) or (token.pos == "ADJ" and token.relation != "amod")


def _modifies_chinese_verb(token: Token) -> bool:
    """The treebank cuts 成为 and 位于 in two, and calls the second part a marker."""
    is_second_part = token.relation == "mark" and token.pos == "VERB"
    return _modifies_verb(token) or is_second_part or token.relation == "compound:ext"


def _around_heads(
    text: str,
    tokens: Sequence[Token],
    label: str,
    is_head: Callable[[Token], bool],
    is_modifier: Callable[[Token], bool],
) -> Iterator[Span]:
    """Yield the span of each head with those of its modifiers that stand next to it."""

    def is_within_modifier(at: int, head: int) -> bool:
        while 0 <= at < len(tokens) and (parent := tokens[at].head or 0) != at:
            if parent == head:
                return is_modifier(tokens[at])
            at = parent
        return False

    for at, head in enumerate(tokens):
        if not is_head(head) or (is_modifier(head) and is_head(tokens[head.head or 0])):
            continue
        first = last = at
        while is_within_modifier(first - 1, at):
            first -= 1
        while is_within_modifier(last + 1, at):
            last += 1
        start, end = tokens[first].start, tokens[last].end
        yield Span(text[start:end], start, end, label)
