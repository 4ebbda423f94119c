"""Labels that were given one at a time, as the sheets that they would have made."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from steelyard.io.table import Table
from steelyard.labelling.corrections import with_label_column
from steelyard.labelling.sheet import Why, sheet_of

Origin = Why | Literal["suspect"]


class GivenLabel(NamedTuple):
    row: int  # as a spreadsheet numbers it
    label: str | None  # empty if the row was skipped, and None if the label was taken back
    why: Origin
    version: int = 0  # how often the row's label has been set


def reviews_among(given: Sequence[GivenLabel]) -> set[int]:
    """Return the rows whose suspect labels have been confirmed or corrected."""
    return {each.row for each in given if each.why == "suspect" and each.label}


def sheets_of(table: Table, target: str, given: Sequence[GivenLabel]) -> list[pl.DataFrame]:
    """Return a sheet of suggestions and one of corrected suspects, if each has any rows."""
    (table, target), sheets = with_label_column(table, target, may_add=True), []
    places = {number: at for at, number in enumerate(table.row_numbers.tolist())}
    for are_suspects in (False, True):
        own = [
            g
            for g in given
            if (g.label or (g.label == "" and not are_suspects))
            and g.row in places
            and (g.why == "suspect") == are_suspects
        ]
        rows, labels = (
            np.array([places[g.row] for g in own], int),
            pl.Series(target, [g.label or None for g in own], pl.String),
        )
        reasons = ["uncertain" if g.why == "suspect" else g.why for g in own]
        sheet = sheet_of(table, target, rows, labels, reasons, "en")
        sheet = sheet.replace_column(sheet.width - 3, labels)
        if labels.count():
            sheets.append(sheet[:, :-2] if are_suspects else sheet)
    return sheets
