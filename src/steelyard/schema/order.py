"""Labels that are listed in one string, from lowest to highest."""

import re
from collections.abc import Iterable, Sequence
from typing import TypeAlias

import polars as pl

from steelyard.schema.labels import match_labels, numbered

Order: TypeAlias = str | Sequence[object] | None

# Commas come first, and so are used unless another separator fits the labels better.
_SEPARATORS = (",，", ";；", "、", "<＜", ",，;；、", ",，;；、<＜")


def labels_in_order(order: Order, columns: Iterable[pl.Series]) -> list[str]:
    """Split a string where that gives most of the columns' labels: <10,10-20 has two."""
    if not isinstance(order, str):
        return [str(label) for label in order or ()]
    used = sorted({label for cells in columns for label in numbered(cells)[0]})
    readings = (re.split(f"[{each}]", order) for each in _SEPARATORS)
    return max(readings, key=lambda labels: len(set(match_labels(used, labels)) - {-1}))
