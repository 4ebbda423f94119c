"""One marker's or one model's marks in every row: from a column of spans, or a column a field."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from steelyard.core.arrays import Bools
from steelyard.core.messages import Phrase
from steelyard.extraction.reading.cells import (
    Annotation,
    WrittenSpan,
    annotations_in,
    is_structured,
)
from steelyard.extraction.reading.counting import CHARACTERS, COUNTINGS, Counting
from steelyard.extraction.reading.marks import RowIssue, RowIssues, TextMarks
from steelyard.extraction.reading.offsets import placed_marks
from steelyard.extraction.reading.searching import SearchedText, plain
from steelyard.extraction.reading.values import (
    Contexts,
    contexts_of,
    located,
    says_none,
    split_cells,
)
from steelyard.io.table import Table, loosely
from steelyard.metrics.spans.tally import Mark
from steelyard.model.extractor import texts_in

_SEVERAL = RowIssue(
    "several-annotations",
    Phrase("there are several markers' annotations", "有多位标注者的结果"),
    Phrase(
        "The ground truth was used, or else the last.",
        "已采用标为 ground truth 的，否则取最后一份。",
    ),
)
_REPEATED = RowIssue(
    "repeated-values",
    Phrase("a value occurs more than once in its text", "的值在文本中不止出现一次"),
    Phrase("Any of its occurrences counts as right.", "找到其中任何一处都算对。"),
)


@dataclass(frozen=True)
class WrittenRow:
    spans: Sequence[WrittenSpan] = ()
    is_blank: bool = False
    is_untouched: bool = False  # the file says that nobody has marked it
    unreadable: str | None = None


@dataclass(frozen=True)
class Marking:
    rows: Sequence[TextMarks]
    is_blank: Bools
    is_untouched: Bools
    unreadable: dict[int, str]  # cells, by their rows' places
    issues: RowIssues
    counting: Counting

    @property
    def fields(self) -> list[str]:
        marked = (mark.field for own in self.rows for mark in own.marks)
        return sorted({*marked, *(field for own in self.rows for field, _ in own.lost)})


def holds_lists(cells: Sequence[str]) -> bool:
    """Return whether a column holds spans of any fields, and not one field's values."""
    filled = [cell for cell in cells if cell.strip() and not says_none(cell, SearchedText(""))]
    return 2 * sum(map(is_structured, filled or cells)) > len(filled)


def written_rows(
    table: Table,
    columns: Sequence[str],
    texts: Sequence[SearchedText],
    issues: RowIssues,
    separator: str | None = None,
    fields: Sequence[str | None] | None = None,
) -> list[WrittenRow]:
    """`fields` are those of columns of values, if not their own names. None is for any field."""
    by_column = []
    for column, field in zip(columns, fields or columns, strict=True):
        cells = [cell.strip() for cell in texts_in(table, column)]
        if field is None or holds_lists(cells):
            by_column.append(_of_lists(cells, field or column, issues))
        else:
            by_column.append(_of_values(cells, field, texts, separator))
    return [
        WrittenRow(
            [span for cell in row for span in cell.spans],
            all(cell.is_blank for cell in row),
            all(cell.is_untouched for cell in row),
            next((cell.unreadable for cell in row if cell.unreadable), None),
        )
        for row in zip(*by_column, strict=True)
    ]


def _of_values(
    cells: Sequence[str], field: str, texts: Sequence[SearchedText], separator: str | None
) -> list[WrittenRow]:
    kept = ["" if says_none(*pair) else pair[0] for pair in zip(cells, texts, strict=True)]
    return [
        WrittenRow([WrittenSpan(field, None, value) for value in values], not plain(cell))
        for cell, values in zip(cells, split_cells(kept, texts, separator), strict=True)
    ]


def _of_lists(cells: Sequence[str], column: str, issues: RowIssues) -> list[WrittenRow]:
    parsed = [annotations_in(cell, column) for cell in cells]
    # In Label Studio's full export, [] is a task that has no annotation.
    names_raters = any(a.rater is not None for annotations in parsed for a in annotations or ())
    rows = []
    for place, (cell, annotations) in enumerate(zip(cells, parsed, strict=True)):
        if annotations is None:
            is_empty = not cell or says_none(cell, SearchedText(""))
            rows.append(WrittenRow(is_blank=not cell, unreadable=None if is_empty else cell))
        elif names_raters and annotations in ([], [Annotation([])]):
            rows.append(WrittenRow(is_blank=True, is_untouched=True))
        else:
            rows.append(WrittenRow(annotations[-1].spans if annotations else ()))
            if len(annotations) > 1:
                issues.add(_SEVERAL, place)
    return rows


def read_marking(
    table: Table,
    columns: Sequence[str],
    texts: Sequence[str] | None,
    *,
    separator: str | None = None,
    fields: Sequence[str | None] | None = None,
    known: Sequence[str] = (),
    countings: Sequence[Counting] = COUNTINGS,
) -> Marking:
    """Without texts, offsets are taken as they are. Fields are spelled as `known` ones are."""
    issues = RowIssues()
    searched = [*map(SearchedText, texts or [""] * len(table))]
    written = _spelled_alike(
        written_rows(table, columns, searched, issues, separator, fields), known
    )
    offsets = [[span for span in row.spans if span.offsets] for row in written]
    if texts is None:
        placed, counting = [*map(_as_written, offsets)], CHARACTERS
    else:
        placed, counting = placed_marks([*zip(searched, offsets, strict=True)], countings, issues)
    rows = _with_values(written, searched, placed)
    for place, own in enumerate(rows):
        for mark in own.repeats:
            issues.add(_REPEATED, place, searched[place].text[mark.start : mark.end])
    return Marking(
        rows,
        np.array([row.is_blank for row in written]),
        np.array([row.is_untouched for row in written]),
        {place: row.unreadable for place, row in enumerate(written) if row.unreadable},
        issues,
        counting,
    )


def _spelled_alike(rows: Sequence[WrittenRow], known: Sequence[str]) -> list[WrittenRow]:
    """Take ORG and Org for one field."""
    written = dict.fromkeys(span.field for row in rows for span in row.spans)
    usual = {loosely(field): field for field in reversed([*known, *written])}
    spelled = {field: usual[loosely(field)] for field in written}
    return [
        replace(row, spans=[s._replace(field=spelled[s.field]) for s in row.spans]) for row in rows
    ]


def _as_written(spans: Sequence[WrittenSpan]) -> TextMarks:
    marks = {Mark(*(span.offsets or (0, 0)), span.field) for span in spans}
    lost = {mark for mark in marks if not 0 <= mark.start < mark.end}
    return TextMarks(sorted(marks - lost), lost=[(m.field, str([*m])) for m in sorted(lost)])


def _with_values(
    written: Sequence[WrittenRow], texts: Sequence[SearchedText], placed: Sequence[TextMarks]
) -> list[TextMarks]:
    """The values that occur once show what usually stands beside each field, for the others."""
    values = [
        [span for span in row.spans if not span.offsets and not says_none(str(span), text)]
        for row, text in zip(written, texts, strict=True)
    ]
    rows = [*zip(values, texts, placed, strict=True)]
    found = [located(*row, Contexts()) if row[0] else row[2] for row in rows]
    contexts = Contexts()
    for own, text, spans in zip(found, texts, values, strict=True):
        for mark in own.marks if spans and not own.repeats else ():
            contexts.update(contexts_of(mark, text.text))
    return [
        located(*row, contexts) if len(row[0]) > 1 or own.repeats else own
        for row, own in zip(rows, found, strict=True)
    ]
