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
        with_text = rows & [bool(text.strip()) for text in texts]
        return _hold_values(np.flatnonzero(with_text), np.flatnonzero(~is_empty), marking, texts)

    is_unreached = _run_at_end(is_empty)
    # doccano writes [] for both, so a run of those needs more to show that it is unmarked.
    is_unreached &= bool(in_progress or is_blank.any() or look_unmarked(is_unreached))
    if (in_progress and not is_unreached.any()) or look_unmarked(is_blank & ~is_unreached):
        return is_blank
    return marking.is_untouched | is_unreached


def _run_at_end(is_empty: Bools) -> Bools:
    """Mark the last empty rows, if they are too many for chance. Markers work from the top."""
    reached = np.flatnonzero(~is_empty)[-1] + 1
    usual = (is_empty[:reached].sum() + 1) / (reached + 2)
    return (np.arange(len(is_empty)) >= reached) & (usual ** (len(is_empty) - reached) < _BY_CHANCE)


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
