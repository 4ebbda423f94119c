"""Offsets as other tools count them, mended to count a text's characters from 0."""

from collections.abc import Callable, Sequence
from functools import partial

from steelyard.core.messages import Phrase
from steelyard.extraction.reading.cells import WrittenSpan
from steelyard.extraction.reading.counting import (
    CHARACTERS,
    CLEAR_GAIN,
    MISSES,
    UTF_16,
    Counting,
    Rows,
    counting_of,
    fits_of,
    gain_of,
    is_at,
    misfitting_run,
)
from steelyard.extraction.reading.marks import RowIssue, RowIssues, TextMarks
from steelyard.extraction.reading.searching import SearchedText, Stretch
from steelyard.metrics.spans.tally import Mark

_MENDED = Phrase("They were mended.", "已作修正。")
_MOVED = RowIssue(
    "offsets-mended",
    Phrase("offsets miss the value that is written beside them", "的位置与所附的文字不符"),
    Phrase("The value's nearest occurrence was marked.", "已改为标注该文字最近的一处。"),
)
_TRIMMED = RowIssue(
    "offsets-mended", Phrase("a span begins or ends with a space", "的片段首尾带有空格"), _MENDED
)
_MISPLACED = RowIssue(
    "offsets-unsure",
    Phrase("most spans begin or end inside a word", "的片段大多起止于词的中间"),
    Phrase(
        "Check that the offsets count characters from 0, and end after the last.",
        "请核对位置是否按字符从 0 计数，且终点在最后一个字符之后。",
    ),
    "warning",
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


def placed_marks(
    rows: Rows, others: Sequence[Counting], issues: RowIssues
) -> tuple[list[TextMarks], Counting]:
    """Find each row's spans in its text, and return the way in which the file mostly counts."""
    usual = counting_of(rows, others)
    countings = [usual] * len(rows)
    # Files are merged, so a run of rows may count in another way.
    run = misfitting_run(rows, countings)
    if run.stop:
        countings[run] = [counting_of(rows[run], others)] * len(rows[run])
        run = misfitting_run(rows, countings)
    gain = gain_of(rows, UTF_16) if usual is CHARACTERS and UTF_16 in others else None
    is_unsure = gain is not None and 0 <= gain < CLEAR_GAIN
    found = []
    for place, (text, spans) in enumerate(rows):
        counting = _best_for_row(text, spans, countings[place])
        stretches = counting.stretches(text.text, spans)
        note = partial(issues.add, place=place)
        if stretches != CHARACTERS.stretches(text.text, spans):
            what = Phrase(f"the offsets {counting.how.en}", f"的位置{counting.how.zh}")
            note(RowIssue("offsets-mended", what, _MENDED))
        elif is_unsure and stretches != UTF_16.stretches(text.text, spans):
            note(_UNSURE)
        marks, lost = set[Mark](), list[tuple[str, str]]()
        for span, stretch in zip(spans, stretches, strict=True):
            if mended := _mended(text, span, stretch, note):
                marks.add(Mark(*mended, span.field))
                if place in range(len(rows))[run]:
                    note(_MISPLACED, example=text.text[slice(*mended)])
            else:
                lost.append((span.field, str(span)))
        found.append(TextMarks(sorted(marks), lost=lost))
    return found, usual


def _best_for_row(text: SearchedText, spans: Sequence[WrittenSpan], usual: Counting) -> Counting:
    """A lone row with an emoji may plainly count otherwise than the rest."""
    if usual not in (CHARACTERS, UTF_16) or max(text.text, default="") <= "\uffff":
        return usual
    return min((usual, CHARACTERS, UTF_16), key=lambda how: MISSES in fits_of(text, spans, how))


def _mended(
    text: SearchedText, span: WrittenSpan, stretch: Stretch | None, note: Callable[[RowIssue], None]
) -> Stretch | None:
    start, end = stretch or (0, 0)
    found = text.text[start:end]
    if span.value is not None and not is_at(span.value, found):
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
