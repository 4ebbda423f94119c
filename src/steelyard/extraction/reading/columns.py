"""Whether some columns mark values in a text, and which column holds that text."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np
import polars as pl

from steelyard.audit.evidence import HALF
from steelyard.extraction.reading.cells import WrittenSpan
from steelyard.extraction.reading.marking import holds_lists, written_rows
from steelyard.extraction.reading.marks import RowIssues
from steelyard.extraction.reading.searching import SearchedText, plain
from steelyard.io.cells import as_text
from steelyard.io.table import Table
from steelyard.model.extractor import texts_in
from steelyard.schema.kinds import infer_kind, is_named_id

_ROWS_LOOKED_AT = 200
_MOST_CANDIDATES = 10  # the columns with the longest cells
_FITTING = 0.8  # of the values; people also make slips, and tidy what they copy
_NEARLY_ALL = 0.95
_FEWEST_VALUES = 6  # fewer different ones are classes, which texts may well mention


def _marked_sample(table: Table, columns: Sequence[str]) -> Table:
    is_filled = np.zeros(len(table), bool)
    for name in columns:
        is_filled |= (~as_text(table.column(name)).is_in(["", "[]"])).fill_null(False).to_numpy()
    rows = np.flatnonzero(is_filled)
    return table.take(rows[:: len(rows) // _ROWS_LOOKED_AT + 1])


def _candidates(table: Table, excluded: Collection[str]) -> list[str]:
    """Return the columns that may hold the texts, longest first."""
    lengths = {
        name: table.column(name).str.len_chars().sum()
        for name, kind in table.cells.schema.items()
        if kind == pl.String and name not in excluded and not is_named_id(name)
    }
    longest = sorted(lengths, key=lambda name: -lengths[name])[:_MOST_CANDIDATES]
    return [n for n in longest if lengths[n] and not holds_lists(texts_in(table, n))]


def _fit(span: WrittenSpan, text: SearchedText) -> float:
    """Offsets that lie inside a text fit it nearly, and those of whole words fully."""
    if span.value is not None or span.offsets is None:
        return text.holds(span.value or "")
    start, end = span.offsets
    return (end <= len(text.text.encode())) * (0.99 + 0.01 * text.is_whole(start, end))


def _mean_fit(sample: Table, columns: Sequence[str], texts: Sequence[str]) -> float:
    searched = [*map(SearchedText, texts)]
    rows = zip(written_rows(sample, columns, searched, RowIssues()), searched, strict=True)
    found = [_fit(span, text) for row, text in rows for span in row.spans]
    return sum(found) / max(len(found), 1)


def text_column(
    table: Table, columns: Sequence[str], excluded: Collection[str] = ()
) -> tuple[str | None, bool]:
    """Return the column that these columns' marks fit best, and whether they fit it well."""
    sample = _marked_sample(table, columns)
    names = _candidates(sample if len(sample) else table, {*columns, *excluded})
    fits = {name: _mean_fit(sample, columns, texts_in(sample, name)) for name in names}
    best = max(fits, key=fits.__getitem__, default=None)
    return best, best is not None and fits[best] >= _FITTING


def holds_offsets(table: Table, column: str) -> bool:
    return _are_offsets(_marked_sample(table, [column]), column)


def _are_offsets(sample: Table, column: str) -> bool:
    """A list of lists of numbers alone is something else, such as boxes in a picture."""
    if not holds_lists(texts_in(sample, column)):
        return False
    rows = written_rows(sample, [column], [], RowIssues())
    spans = [span for row in rows for span in row.spans]
    typed = [s for s in spans if s.offsets and s.field != column and not s.field.isdigit()]
    return 2 * len(typed) > len(spans)


def is_extraction(table: Table, columns: Sequence[str], excluded: Collection[str] = ()) -> bool:
    """Return whether some targets mark values, and are no classes, tags or amounts."""
    sample = _marked_sample(table, columns)
    if len(columns) == 1 and _are_offsets(sample, columns[0]):
        return True
    cells = [cell for name in columns for cell in texts_in(sample, name) if cell.strip()]
    are_lists = holds_lists(cells)
    if not are_lists and len({*map(plain, cells)}) < _FEWEST_VALUES:
        return False
    if len(columns) == 1 and infer_kind(columns[0], sample.column(columns[0])) == "number":
        return False
    text, fits = text_column(table, columns, excluded)
    if text is None or not fits:
        return False
    if are_lists:
        return True
    # A short label, such as a grade, is in other rows' texts too.
    shuffled = texts_in(sample.take(np.random.default_rng(0).permutation(len(sample))), text)
    if _mean_fit(sample, columns, shuffled) > HALF:
        return False
    if len(columns) > 1:
        return True
    # Texts often mention their tags, but not always.
    values = {plain(part) for cell in cells for part in re.split("[;；,，、|]", cell)}
    may_be_tags = 2 * len(values) < len(cells)
    if may_be_tags and _mean_fit(sample, columns, texts_in(sample, text)) < _NEARLY_ALL:
        return False
    return not _is_pasted(sample, columns[0], text)


def _is_pasted(table: Table, column: str, text: str) -> bool:
    """Return whether a class was put before or after its texts, as in "[Sport] ..." or "... #joy".

    A district after its city's name is no such thing, though it too has one place in all of them.
    """
    pairs = zip(texts_in(table, column), texts_in(table, text), strict=True)
    rows = [(v.strip().lower(), t.strip().lower()) for v, t in pairs]
    if sum(value == whole for value, whole in rows) >= _FITTING * len(rows):
        return True
    if 2 * len({value for value, _ in rows}) >= len(rows):
        return False  # classes have many rows each
    for step in (1, -1):
        frames = Counter[str]()
        for value, whole in rows:
            frame, found, rest = whole[::step].partition(value[::step] or whole)
            if found and not rest[:1].isalnum() and not frame.replace(" ", "").isalnum():
                frames[frame] += 1
        if max(frames.values(), default=0) >= _FITTING * len(rows):
            return True
    return False
