"""Whether a row with no marks has no values, or has not been marked yet.

Learning from an unmarked row would teach a model to miss things.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from steelyard.audit.evidence import MOST, SOME
from steelyard.core.arrays import Bools, Ints
from steelyard.core.recipe import BlankMeaning
from steelyard.extraction.reading.lookup import IndexedText, ValueLookup
from steelyard.extraction.reading.marking import Marking
from steelyard.extraction.reading.marks import TextMarks
from steelyard.extraction.reading.searching import plain

_BY_CHANCE = 1e-3
_ROWS_LOOKED_AT = 1000
_FEWEST_KNOWN = 3  # rows; a marker overlooks a value now and then


def unmarked_rows(
    marking: Marking, texts: Sequence[str], blank: BlankMeaning | None, *, in_progress: bool
) -> Bools:
    """`in_progress` says that some rows are known to await marking."""
    is_blank = marking.is_blank
    is_empty = np.array([not own.marks and not own.lost for own in marking.rows])
    is_empty[[*marking.unreadable]] = False
    if blank == "no-tag":
        return marking.is_untouched
    if is_empty.all():
        return is_empty if in_progress else is_blank
    others_say_none = is_blank.any() and (is_empty & ~is_blank).any()
    if blank == "unlabelled" or others_say_none:
        return is_blank

    def look_unmarked(rows: Bools) -> bool:
        empty = np.flatnonzero(rows & [bool(text.strip()) for text in texts])
        if len(empty) < _FEWEST_KNOWN:
            return False
        in_empty, in_filled = _known_shares(empty, np.flatnonzero(~is_empty), marking, texts)
        return in_empty >= max(in_filled / 2, SOME, _FEWEST_KNOWN / len(empty))

    is_unreached = _run_at_end(is_empty)
    # doccano writes [] for both, so a run of those needs more to show that it is unmarked.
    is_unreached &= bool(in_progress or is_blank.any() or look_unmarked(is_unreached))
    if (in_progress and not is_unreached.any()) or look_unmarked(is_blank & ~is_unreached):
        return is_blank
    return marking.is_untouched | is_unreached


def unreached_by_field(
    marking: Marking, field: str, texts: Sequence[str], rows: Ints
) -> tuple[Ints, bool]:
    """Return the last of these rows if a field is blank in too many, and whether it was left off.

    It was not if the sheet is sorted by that field, or if its usual values are not in those rows.
    """
    own = [TextMarks([mark for mark in row.marks if mark.field == field]) for row in marking.rows]
    is_empty = np.array([not own[row].marks for row in rows])
    if is_empty.all():
        return rows[:0], False
    last = rows[_run_at_end(is_empty)]
    filled = rows[~is_empty]
    values = [plain(texts[row][slice(*own[row].marks[0][:2])]) for row in filled]
    if not len(last) or _is_sorted(values):
        return last, False
    in_last, in_filled = _known_shares(last, filled, replace(marking, rows=own), texts)
    return last, in_filled < SOME or in_last >= in_filled / 2


def _is_sorted(values: Sequence[str]) -> bool:
    """Chinese Excel sorts by pinyin, which is nearly the order of GB 18030."""
    for encoding in ("utf-8", "gb18030"):
        rises = np.mean([a <= b for a, b in pairwise(v.encode(encoding) for v in values)] or [True])
        if not 1 - MOST < rises < MOST:
            return True
    return False


def _run_at_end(is_empty: Bools) -> Bools:
    """Mark the last empty rows, if they are too many for chance. Markers work from the top."""
    reached = np.flatnonzero(~is_empty)[-1] + 1
    usual = (is_empty[:reached].sum() + 1) / (reached + 2)
    return (np.arange(len(is_empty)) >= reached) & (usual ** (len(is_empty) - reached) < _BY_CHANCE)


def _known_shares(
    empty: Ints, filled: Ints, marking: Marking, texts: Sequence[str]
) -> tuple[float, float]:
    """Return the shares of the empty and the filled rows that have a value of another row's."""
    empty, filled = (rows[:: len(rows) // _ROWS_LOOKED_AT + 1].tolist() for rows in (empty, filled))
    indexed = {row: IndexedText.of(texts[row]) for row in (*empty, *filled)}
    lookup = ValueLookup([indexed[row] for row in filled], [marking.rows[row] for row in filled])

    def has_known_value(row: int) -> bool:
        text = indexed[row]
        own = [*map(text.value, (*marking.rows[row].marks, *marking.rows[row].repeats))]
        values = map(text.value, lookup.marks(text))
        return any(lookup.counts[value] > own.count(value) for value in values)

    return sum(map(has_known_value, empty)) / len(empty), sum(map(has_known_value, filled)) / len(
        filled
    )
