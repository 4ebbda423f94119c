"""How a file's offsets count, judged by how well each way fits the words of its texts."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import accumulate, islice
from typing import NamedTuple

from steelyard.core.messages import Phrase
from steelyard.extraction.reading.cells import WrittenSpan
from steelyard.extraction.reading.searching import SearchedText, Stretch, plain
from steelyard.language.detection import has_chinese

_SPANS_TO_JUDGE = 500
# How well a span fits. Chinese has no spaces, so jieba's words give a weaker sign.
MISSES, _CUTS_CHINESE_WORD, FITS = 0, 2, 3
CLEAR_GAIN = 2  # so one weak sign alone moves nothing
_CLEAR_GAIN_OF_SHIFT = 8  # more than the few endings that a marker may leave out, such as 市 and 区
_CLEAR_MISFIT = 12  # more spans that do not fit than do, in a run of rows
_USUAL_FIT = 0.6  # of the spans; jieba agrees with the markers of Chinese more often than this

Rows = Sequence[tuple[SearchedText, Sequence[WrittenSpan]]]


class Counting(NamedTuple):
    """A way to count: each character's width, and what to add to a start and to an end."""

    how: Phrase
    width: Callable[[str], int] | None = None
    shifts: tuple[int, int] = (0, 0)

    def stretches(self, text: str, spans: Sequence[WrittenSpan]) -> list[Stretch | None]:
        """Return None for a span that is empty, or not in the text."""
        counts = [0, *accumulate(map(self.width, text))] if self.width else range(len(text) + 1)
        found = list[Stretch | None]()
        for span in spans:
            written = [sum(pair) for pair in zip(span.offsets or (0, 0), self.shifts, strict=True)]
            start, end = (bisect_left(counts, offset) for offset in written)
            is_inside = start < end < len(counts) and [counts[start], counts[end]] == written
            found.append((start, end) if is_inside else None)
        return found


CHARACTERS = Counting(Phrase("count characters", "按字符计数"))
UTF_16 = Counting(
    Phrase("count an emoji as two (UTF-16 units)", "把一个表情符号算作两位（UTF-16）"),
    lambda character: 1 + (character > "\uffff"),
)
COUNTINGS = (
    UTF_16,
    Counting(Phrase("count bytes of UTF-8", "按 UTF-8 字节计数"), lambda c: len(c.encode())),
    Counting(Phrase("count a line break as one", "把换行算作一位"), lambda c: c != "\r"),
    Counting(Phrase("count a line break as two", "把换行算作两位"), lambda c: 1 + (c == "\n")),
    Counting(Phrase("end at a span's last character", "以最后一个字符为终点"), shifts=(0, 1)),
    Counting(Phrase("count from 1", "从 1 开始计数"), shifts=(-1, 0)),
    Counting(Phrase("count from 1", "从 1 开始计数"), shifts=(-1, -1)),
)


def fit_of(text: SearchedText, span: WrittenSpan, stretch: Stretch | None) -> int:
    if stretch is None:
        return MISSES
    start, end = stretch
    if span.value is not None:
        return FITS if is_at(span.value, text.text[start:end]) else MISSES
    if not text.is_whole(start, end):
        return MISSES
    if not has_chinese(text.text[start:end]):
        return FITS
    is_bare = text.text[start].isalnum() and text.text[end - 1].isalnum()
    return FITS if is_bare and {start, end} <= text.word_edges else _CUTS_CHINESE_WORD


def is_at(value: str, found: str) -> bool:
    return plain(found) in (plain(value), plain(value.replace("\\n", "")))  # as Label Studio has it


def fits_of(text: SearchedText, spans: Sequence[WrittenSpan], counting: Counting) -> list[int]:
    stretches = counting.stretches(text.text, spans)
    return [fit_of(text, *pair) for pair in zip(spans, stretches, strict=True)]


def gain_of(rows: Rows, counting: Counting) -> float | None:
    """Return how much better it fits than counting characters does; None if they are the same."""
    moved = (
        (text, span, before, after)
        for text, spans in rows
        for span, before, after in zip(
            spans,
            CHARACTERS.stretches(text.text, spans),
            counting.stretches(text.text, spans),
            strict=True,
        )
        if before != after
    )
    gains = defaultdict[object, list[int]](list)
    fitting = list[bool]()
    for at, (text, span, before, after) in enumerate(islice(moved, _SPANS_TO_JUDGE)):
        # A shift that takes in the same character again and again has shown it only once.
        is_weak = before and after and not counting.width and span.value is None
        taken_in = is_weak and after and text.text[after[0] if counting.shifts[0] else after[1] - 1]
        fit = fit_of(text, span, after)
        gains[taken_in or at].append(fit - fit_of(text, span, before))
        fitting.append(fit == FITS)
    if not fitting:
        return None
    gain = sum(sum(own) / len(own) for own in gains.values())
    return gain if sum(fitting) >= _USUAL_FIT * len(fitting) else min(gain, 0)


def counting_of(rows: Rows, others: Sequence[Counting]) -> Counting:
    """Return the way of counting that clearly fits best."""
    gains = {counting: gain_of(rows, counting) or 0 for counting in others}
    clear = [c for c in gains if gains[c] >= (CLEAR_GAIN if c.width else _CLEAR_GAIN_OF_SHIFT)]
    return max(clear, key=gains.__getitem__, default=CHARACTERS)


def misfitting_run(rows: Rows, countings: Sequence[Counting]) -> slice:
    """Return the run of rows in which most clearly most spans cut words (Kadane's algorithm)."""
    worst, most = slice(0), _CLEAR_MISFIT - 1
    start = excess = 0
    for at, ((text, spans), counting) in enumerate(zip(rows, countings, strict=True)):
        if excess <= 0:
            start, excess = at, 0
        bare = [span for span in spans if span.value is None]
        excess += sum(-1 if fit == FITS else 1 for fit in fits_of(text, bare, counting))
        if excess > most:
            worst, most = slice(start, at + 1), excess
    return worst
