"""Texts to documents of tokens, sentences and n-grams."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from steelyard.language.detection import detect, has_chinese
from steelyard.language.document import Document, Language, Span, Token
from steelyard.language.offsets import Piece, pieces
from steelyard.language.sentences import sentence_spans
from steelyard.language.tokens import is_word, segmenter
from steelyard.text.options import CutMode


@dataclass(frozen=True)
class Cutter:
    language: Language | None = None
    dictionary: tuple[str, ...] = ()
    stop_words: frozenset[str] = frozenset()  # normalized
    mode: CutMode = "precise"
    sentences: bool = False
    ngrams: int | None = None

    def __call__(self, texts: Sequence[str]) -> list[Document]:
        return [self._document(*each) for each in zip(texts, self.pieces(texts), strict=True)]

    def pieces(self, texts: Sequence[str]) -> list[list[Piece]]:
        found = pieces(texts, self.dictionary)
        if self.mode != "precise":
            widen, known = _full if self.mode == "full" else _search, segmenter(self.dictionary)[0]
            found = [list(widen(each, known)) for each in found]
        if self.stop_words:
            found = [[p for p in each if p.form not in self.stop_words] for each in found]
        return found

    def _document(self, text: str, found: list[Piece]) -> Document:
        sentences = ngrams = None
        if self.sentences:
            sentences = [Span(text[start:end], start, end) for start, end in sentence_spans(text)]
        tokens = [Token(text[start:end], start, end) for _, start, end in found]
        if self.ngrams:
            ngrams = list(_ngrams(text, tokens, self.ngrams))
        return Document(self.language or detect(text), tokens, sentences, ngrams)


def _ngrams(text: str, tokens: list[Token], length: int) -> Iterator[Span]:
    """None reaches across punctuation or a blank line."""
    run: deque[Token] = deque(maxlen=length)
    for token in tokens:
        if not is_word(token.text) or (run and text.count("\n", run[-1].end, token.start) > 1):
            run.clear()
        run.extend([token] * is_word(token.text))
        if len(run) == length:
            yield Span(" ".join(word.text for word in run), run[0].start, token.end)


def _is_plain_chinese(piece: Piece) -> bool:
    return len(piece.form) == piece.end - piece.start and all(map(has_chinese, piece.form))


def _search(found: list[Piece], known: Any) -> Iterator[Piece]:
    """Before each long word, the words of two and three characters inside it."""
    for piece in found:
        for length in range(2, min(len(piece.form), 4) * _is_plain_chinese(piece)):
            for at in range(len(piece.form) - length + 1):
                if known.has_word(word := piece.form[at : at + length]):
                    yield Piece(word, piece.start + at, piece.start + at + length)
        yield piece


def _full(found: list[Piece], known: Any) -> Iterator[Piece]:
    """Every dictionary word, and the characters that are in none."""
    run: list[Piece] = []
    for piece in [*found, Piece(" ", -1, -1)]:
        if run and not (_is_plain_chinese(piece) and piece.start == run[-1].end):
            yield from _every_word("".join(each.form for each in run), run[0].start, known)
            run = []
        if _is_plain_chinese(piece):
            run.append(piece)
        elif piece.start >= 0:
            yield piece


def _every_word(run: str, offset: int, known: Any) -> Iterator[Piece]:
    # rjieba names the words but not their places, and names every single character too.
    words = {word for word in known.cut_all(run) if len(word) > 1}
    lengths, covered = sorted({len(word) for word in words}), 0
    for at in range(len(run)):
        here = [n for n in lengths if at + n <= len(run) and run[at : at + n] in words]
        for length in here or [1] * (at >= covered):
            yield Piece(run[at : at + length], offset + at, offset + at + length)
            covered = max(covered, at + length)
