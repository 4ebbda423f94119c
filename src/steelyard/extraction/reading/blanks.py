"""Whether a row with no marks has no values, or has not been marked yet.

Learning from an unmarked row would teach a model to miss things.
"""

from collections.abc import Sequence

import numpy as np

from steelyard.audit.evidence import SOME
from steelyard.core.arrays import Bools, Ints
from steelyard.core.recipe import BlankMeaning
from steelyard.extraction.reading.lookup import IndexedText, ValueLookup
from steelyard.extraction.reading.marking import Marking

_BY_CHANCE = 1e-3
_ROWS_LOOKED_AT = 1000
_FEWEST_KNOWN = 3  # rows; a marker overlooks a value now and then


def unmarked_rows(
    marking: Marking, texts: Sequence[str], blank: BlankMeaning | None, *, in_progress: bool
) -> Bools:
    """`in_progress` says that some rows are known to await marking."""
    is_empty = np.array([not own.marks and not own.lost for own in marking.rows])
    is_blank = marking.is_blank
    if blank == "no-tag":
        return marking.is_untouched
    has_text = np.array([bool(text.strip()) for text in texts])
    empty, filled = np.flatnonzero(is_empty & has_text), np.flatnonzero(~is_empty)
    if not len(filled):
        return is_empty if in_progress else is_blank
    if not len(empty):
        return is_blank if blank else marking.is_untouched

    # Markers work from the top, so a long run at the end is what they have not reached.
    is_last = np.arange(len(texts)) > filled[-1]
    usual = (is_empty[~is_last].sum() + 1) / (filled[-1] + 3)
    ends_in_run = usual ** is_last.sum() < _BY_CHANCE
    if blank or (is_blank.any() and (is_empty & ~is_blank).any()):  # others say outright: none
        return is_blank
    if ends_in_run:
        # doccano writes [] for both.
        last = empty[is_last[empty]]
        is_pending = in_progress or is_blank.any() or _hold_values(last, filled, marking, texts)
        others = empty[~is_last[empty] & is_blank[empty]]
        if _hold_values(others, filled, marking, texts):
            return is_blank
        return marking.is_untouched | (is_last & is_pending)
    if in_progress or _hold_values(empty[is_blank[empty]], filled, marking, texts):
        return is_blank
    return marking.is_untouched


def _hold_values(empty: Ints, filled: Ints, marking: Marking, texts: Sequence[str]) -> bool:
    """Return whether empty rows have known values at least half as often as filled rows do."""
    if len(empty) < _FEWEST_KNOWN:
        return False
    empty, filled = (rows[:: len(rows) // _ROWS_LOOKED_AT + 1].tolist() for rows in (empty, filled))
    indexed = {row: IndexedText.of(texts[row]) for row in (*empty, *filled)}
    lookup = ValueLookup([indexed[row] for row in filled], [marking.rows[row] for row in filled])

    def has_known_value(row: int) -> bool:
        text = indexed[row]
        own = [*map(text.value, (*marking.rows[row].marks, *marking.rows[row].repeats))]
        values = map(text.value, lookup.marks(text))
        return any(lookup.counts[value] > own.count(value) for value in values)

    in_empty, in_filled = (sum(map(has_known_value, rows)) for rows in (empty, filled))
    is_common = in_empty >= max(_FEWEST_KNOWN, SOME * len(empty))
    return is_common and in_empty / len(empty) >= in_filled / len(filled) / 2
