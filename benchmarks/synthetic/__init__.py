"""Synthetic tables, each with fresh rows that tell the truth. The target is always `y`.

`TRAPS[name].make(rng)` gives a table on which a random split flatters, and its fresh rows.
`clean_table(seed)` gives a table of independent rows, which the audit should leave alone.
"""

import runpy
from collections.abc import Callable
from typing import NamedTuple

from public_data import DATA

from synthetic import copies, groups, leaks, timelines
from synthetic.clean import clean_table

__all__ = ["TRAPS", "clean_table"]


class Trap(NamedTuple):
    make: Callable  # from a NumPy generator to two pandas tables
    timeline: bool


_SHARED = runpy.run_path(DATA.parent / "tools" / "traps.py")["TRAPS"]
TRAPS = {
    **{make.__name__: Trap(make, make.__name__.startswith("time_")) for make in _SHARED},
    **{make.__name__: Trap(make, False) for make in (*groups.TRAPS, *copies.TRAPS, *leaks.TRAPS)},
    **{make.__name__: Trap(make, True) for make in timelines.TRAPS},
}
