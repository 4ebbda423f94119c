"""Offsets as other tools count them, mended to count a text's characters from 0."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from itertools import accumulate, islice
from typing import NamedTuple

from steelyard.core.messages import Phrase
from steelyard.extraction.reading.cells import WrittenSpan
from steelyard.extraction.reading.marks import RowIssue, RowIssues, TextMarks
from steelyard.extraction.reading.searching import SearchedText, Stretch, plain
from steelyard.language.detection import has_chinese
from steelyard.metrics.spans.tally import Mark

_ROWS_TO_JUDGE = 200
# How well a span fits. Chinese has no spaces, so jieba's words give a weaker sign.
_MISSES, _CUTS_CHINESE_WORD, _FITS = 0, 2, 3
_CLEAR_GAIN = 2  # so one weak sign alone moves nothing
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

_MENDED = Phrase("They were mended.", "已作修正。")
_MOVED = RowIssue(
    "offsets-mended",
    Phrase("offsets miss the value that is written beside them", "的位置与所附的文字不符"),
    Phrase("The value's nearest occurrence was marked.", "已改为标注该文字最近的一处。"),
)
_TRIMMED = RowIssue(
    "offsets-mended", Phrase("a span begins or ends with a space", "的片段首尾带有空格"), _MENDED
)
_UNSURE = RowIssue(
    "offsets-unsure",
    Phrase(
        "an emoji comes before a span, and may have been counted as two", "的片段之前有表情符号"
    ),
    Phrase(
        "Nothing shows which, so it was counted as one. Check these spans.",
        "无法判断它被算作一位还是两位，已按一位处理，请核对这些片段。",
    ),
    "warning",
)


def counting_of(rows: Rows, others: Sequence[Counting]) -> tuple[Counting, bool]:
    """Return the way of counting that clearly fits best, and whether the rows could tell."""
    gains = {CHARACTERS: _CLEAR_GAIN - 1}
    could_tell = True
    for counting in others:
        moved = (row for row in rows if _stretches(row, counting) != _stretches(row, CHARACTERS))
        fits = [
            (_fit(text, span, before), _fit(text, span, after))
            for text, spans in islice(moved, _ROWS_TO_JUDGE)
            for span, before, after in zip(
                spans,
                CHARACTERS.stretches(text.text, spans),
                counting.stretches(text.text, spans),
                strict=True,
            )
            if before != after
        ]
        gain = sum(after - before for before, after in fits)
        if sum(after == _FITS for _, after in fits) >= _USUAL_FIT * len(fits):
            gains[counting] = gain
        if counting is UTF_16:
            could_tell = not fits or not 0 <= gain < _CLEAR_GAIN
    best = max(gains, key=gains.__getitem__)
    return best, could_tell or best is not CHARACTERS


def _stretches(row: tuple[SearchedText, Sequence[WrittenSpan]], how: Counting) -> object:
    return how.stretches(row[0].text, row[1])


def _fit(text: SearchedText, span: WrittenSpan, stretch: Stretch | None) -> int:
    if stretch is None:
        return _MISSES
    start, end = stretch
    if span.value is not None:
        return _FITS if _is_at(span.value, text.text[start:end]) else _MISSES
    if not text.is_whole(start, end):
        return _MISSES
    if not has_chinese(text.text[start:end]):
        return _FITS
    is_bare = text.text[start].isalnum() and text.text[end - 1].isalnum()
    return _FITS if is_bare and {start, end} <= text.word_edges else _CUTS_CHINESE_WORD


def _is_at(value: str, found: str) -> bool:
    return plain(found) in (plain(value), plain(value.replace("\\n", "")))  # as Label Studio has it


def placed_marks(
    rows: Rows, others: Sequence[Counting], issues: RowIssues
) -> tuple[list[TextMarks], Counting]:
    """Find each row's spans in its text, and return the way in which the file counts."""
    usual, could_tell = counting_of(rows, others)
    found = []
    for place, (text, spans) in enumerate(rows):
        as_written = CHARACTERS.stretches(text.text, spans)
        stretches = _best_for_row(text, spans, usual)
        if stretches != as_written:
            how = usual.how if stretches == usual.stretches(text.text, spans) else UTF_16.how
            what = Phrase(f"the offsets {how.en}", f"的位置{how.zh}")
            issues.add(RowIssue("offsets-mended", what, _MENDED), place)
        elif not could_tell and UTF_16.stretches(text.text, spans) != as_written:
            issues.add(_UNSURE, place)
        marks, lost = set[Mark](), list[tuple[str, str]]()
        for span, stretch in zip(spans, stretches, strict=True):
            if mended := _mended(text, span, stretch, lambda issue: issues.add(issue, place)):  # noqa: B023
                marks.add(Mark(*mended, span.field))
            else:
                lost.append((span.field, str(span)))
        found.append(TextMarks(sorted(marks), lost=lost))
    return found, usual


def _best_for_row(
    text: SearchedText, spans: Sequence[WrittenSpan], usual: Counting
) -> list[Stretch | None]:
    """Files are merged, so a row with an emoji may plainly count otherwise than the rest."""
    if usual not in (CHARACTERS, UTF_16) or max(text.text, default="") <= "\uffff":
        return usual.stretches(text.text, spans)

    def misses(stretches: list[Stretch | None]) -> bool:
        return _MISSES in (_fit(text, *pair) for pair in zip(spans, stretches, strict=True))

    return min((how.stretches(text.text, spans) for how in (usual, CHARACTERS, UTF_16)), key=misses)


def _mended(
    text: SearchedText, span: WrittenSpan, stretch: Stretch | None, note: Callable[[RowIssue], None]
) -> Stretch | None:
    start, end = stretch or (0, 0)
    found = text.text[start:end]
    if span.value is not None and not _is_at(span.value, found):
        written = (span.offsets or (0, 0))[0]
        nearest = min(text.places(span.value), key=lambda p: abs(p[0] - written), default=None)
        if nearest:
            note(_MOVED)
        return nearest
    if not found.strip():
        return None
    if found != found.strip():
        note(_TRIMMED)
    return end - len(found.lstrip()), start + len(found.rstrip())
