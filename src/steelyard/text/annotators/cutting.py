"""Texts to documents of tokens, sentences and n-grams."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from steelyard.language.detection import detect, has_chinese
from steelyard.language.document import Document, Language, Span, Token
from steelyard.language.offsets import TokenSpan, token_spans
from steelyard.language.sentences import sentence_spans
from steelyard.language.tokens import is_word, segmenter, token_forms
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
        found = token_spans(texts, self.dictionary)
        if self.mode in ("full", "search"):
            widen = _full_mode if self.mode == "full" else _search_mode
            jieba = segmenter(self.dictionary)[0]
            found = [list(widen(pieces, jieba)) for pieces in found]
        return list(map(self._document, texts, found))

    def with_words_of(
        self, analyse: Callable[[Sequence[str]], list[Document]], texts: Sequence[str]
    ) -> list[Document]:
        """Take the words that an analysis finds, in place of jieba's."""
        documents = []
        for text, analysed in zip(texts, analyse(texts), strict=True):
            pairs = zip(token_forms(analysed.words), analysed.tokens or (), strict=True)
            found = [TokenSpan(form, token.start, token.end) for form, token in pairs]
            documents.append(replace(self._document(text, found), caveat=analysed.caveat))
        return documents

    def _document(self, text: str, found: list[TokenSpan]) -> Document:
        sentences = ngrams = None
        if self.sentences:
            sentences = [Span(text[start:end], start, end) for start, end in sentence_spans(text)]
        tokens = [
            Token(text[start:end], start, end)
            for form, start, end in found
            if form not in self.stop_words
        ]
        if self.ngrams:
            ngrams = list(_ngrams(text, tokens, self.ngrams))
        return Document(self.language or detect(text), tokens, sentences, ngrams)


def _ngrams(text: str, tokens: list[Token], length: int) -> Iterator[Span]:
    """Yield the runs of words that cross neither punctuation nor a blank line."""
    run: deque[Token] = deque(maxlen=length)
    for token in tokens:
        if not is_word(token.text) or (run and text.count("\n", run[-1].end, token.start) > 1):
            run.clear()
        run.extend([token] * is_word(token.text))
        if len(run) == length:
            yield Span(" ".join(word.text for word in run), run[0].start, token.end)


def _is_plain_chinese(token: TokenSpan) -> bool:
    return len(token.form) == token.end - token.start and all(map(has_chinese, token.form))


def _search_mode(found: list[TokenSpan], jieba: Any) -> Iterator[TokenSpan]:
    """Yield each token, after the dictionary's words of two or three characters inside it."""
    for token in found:
        for length in range(2, min(len(token.form), 4) * _is_plain_chinese(token)):
            for at in range(len(token.form) - length + 1):
                if jieba.has_word(word := token.form[at : at + length]):
                    yield TokenSpan(word, token.start + at, token.start + at + length)
        yield token


def _full_mode(found: list[TokenSpan], jieba: Any) -> Iterator[TokenSpan]:
    """Yield every dictionary word, and the characters that are in none."""
    run: list[TokenSpan] = []
    for token in [*found, TokenSpan(" ", -1, -1)]:
        if run and not (_is_plain_chinese(token) and token.start == run[-1].end):
            yield from _every_word(
                "".join(token_span.form for token_span in run), run[0].start, jieba
            )
            run = []
        if _is_plain_chinese(token):
            run.append(token)
        elif token.start >= 0:
            yield token


def _every_word(run: str, offset: int, jieba: Any) -> Iterator[TokenSpan]:
    # rjieba names the words but not their places, and names every single character too.
    words = {word for word in jieba.cut_all(run) if len(word) > 1}
    lengths = sorted({len(word) for word in words})
    covered = 0
    for at in range(len(run)):
        here = [n for n in lengths if at + n <= len(run) and run[at : at + n] in words]
        for length in here or [1] * (at >= covered):
            yield TokenSpan(run[at : at + length], offset + at, offset + at + length)
            covered = max(covered, at + length)
