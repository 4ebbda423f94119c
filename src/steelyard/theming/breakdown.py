"""Themes by the slices of another column."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

from steelyard.core.arrays import Bools, Ints
from steelyard.splits.slices import Slices
from steelyard.theming.result import Standout, ThemeBreakdown, ThemeSlice

_FALSE_ALARMS = 0.05  # the chance of any standout where the slices are alike


def break_down(
    slices: Slices, names: Sequence[str], themes: Ints, has_text: Bools
) -> ThemeBreakdown:
    """`themes` has each row's place in `names`, or one more if it is left over."""
    counts = np.zeros((len(slices.labels), len(names) + 1), dtype=np.int64)
    is_counted = has_text & (slices.codes >= 0)
    np.add.at(counts, (slices.codes[is_counted], themes[is_counted]), 1)
    labels = [label for label, row in zip(slices.labels, counts, strict=True) if row.any()]
    counts = counts[counts.any(axis=1)]
    parts = [
        ThemeSlice(label, int(row.sum()), row.tolist())
        for label, row in zip(labels, counts, strict=True)
    ]
    standouts = _standouts(counts, labels, names) if len(labels) > 1 else []
    return ThemeBreakdown(slices.column, slices.unit, slices.is_ordered, parts, standouts)


def _standouts(counts: Ints, labels: Sequence[str], names: Sequence[str]) -> list[Standout]:
    """Fisher's exact test of each cell, one-sided and with Bonferroni's correction."""
    total, sizes = counts.sum(), counts.sum(axis=1, keepdims=True)
    own = counts[:, :-1]
    chances = stats.hypergeom.sf(own - 1, total, own.sum(axis=0), sizes)
    shares, elsewhere = own / sizes, (own.sum(axis=0) - own) / (total - sizes)
    cells = sorted(map(tuple, np.argwhere(chances < _FALSE_ALARMS / own.size)), key=chances.item)
    return [
        Standout(names[cell[1]], labels[cell[0]], float(shares[cell]), float(elsewhere[cell]))
        for cell in cells
    ]
