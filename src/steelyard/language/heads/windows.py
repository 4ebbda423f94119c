"""A text of any length as overlapping windows of units, each short enough for an encoder."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from steelyard.language.heads.token_states import Unit, most_pieces, units_of

MOST_PIECES = 400  # in a window
_MARGINS = 12  # the margin at a cut is one part in so many of a window
_UNITS_A_TASK = 2500  # about a second of encoding
_CLITIC = re.compile(r"(?<=\w)['’][a-z]+$")


class Window(NamedTuple):
    """Some of a text's units. Those in a margin are only context: a neighbour owns them."""

    text_number: int
    text: str
    units: list[Unit]
    owned: range  # of its units. A span belongs to the window that owns its middle.


def markable_units(text: str) -> list[Unit]:
    """Return the units, with an ending such as 's apart from the name before it."""
    if "'" not in text and "’" not in text:
        return units_of(text)
    units = list[Unit]()
    for unit in units_of(text):
        if ending := _CLITIC.search(unit.text):
            cut = unit.start + ending.start()
            units.append(unit._replace(text=text[unit.start : cut], end=cut))
            units.append(Unit(ending[0], cut, unit.end, False))
        else:
            units.append(unit)
    return units


def windows_of(texts: Sequence[str], most: int = MOST_PIECES) -> list[Window]:
    """Return the windows of some texts, shortest first. None has more than `most` pieces."""
    windows = (w for number, text in enumerate(texts) for w in _windows(number, text, most))
    return sorted(windows, key=lambda window: len(window.units))


def _windows(number: int, text: str, most: int) -> Iterator[Window]:
    units = markable_units(text)
    if len(text) <= most and units:
        yield Window(number, text, units, range(len(units)))
        return
    before = [0, *accumulate(most_pieces(unit.text) for unit in units)]
    margin = most // _MARGINS
    first = 0
    while first < len(units):
        start = bisect_left(before, before[first] - margin)
        stop = bisect_right(before, before[start] + most) - 1
        last = stop if stop == len(units) else bisect_right(before, before[stop] - margin) - 1
        last = max(last, first + 1)
        yield Window(number, text, units[start:stop], range(first - start, last - start))
        first = last


def in_tasks(windows: Sequence[Window]) -> Iterator[slice]:
    """Divide windows, which come shortest first, into runs that need little padding."""
    start = 0
    for at, window in enumerate(windows):
        if (at - start) * len(window.units) > _UNITS_A_TASK:
            yield slice(start, at)
            start = at
    if windows:
        yield slice(start, len(windows))
