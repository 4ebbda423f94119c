"""Matching two lists: each row's best rows in another table, laid side by side."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from steelyard.core.arrays import Floats, Ints
from steelyard.io.table import Table, free_names
from steelyard.text.likeness.neighbours import search
from steelyard.text.likeness.vectors import VectorSpace, compare_rows
from steelyard.text.options import SimilarityMeasure, TextOptions
from steelyard.text.result import MATCH, Match


@dataclass(frozen=True)
class Matches:
    """Pairs of a row and another table's row, in the order of the rows and then from the best."""

    rows: Ints
    others: Ints
    figures: dict[str, Floats] = field(default_factory=dict)  # by the names of `Match`'s fields

    def take(self, places: Ints) -> "Matches":
        figures = {name: values[places] for name, values in self.figures.items()}
        return Matches(self.rows[places], self.others[places], figures)

    @property
    def ranks(self) -> Ints:
        return np.arange(len(self.rows)) - self.rows.searchsorted(self.rows) + 1

    def as_lists(self, own: Table, among: Table) -> list[list[Match]]:
        lists: list[list[Match]] = [[] for _ in range(len(own))]
        figures = zip(*(values.tolist() for values in self.figures.values()), strict=True)
        numbers = among.row_numbers[self.others].tolist()
        for row, number, values in zip(self.rows.tolist(), numbers, figures, strict=True):
            lists[row].append(Match(number, **dict(zip(self.figures, values, strict=True))))
        return lists

    def as_table(
        self, own: Table, among: Table, shown: Sequence[str]
    ) -> tuple[Table, dict[str, Any], list[str]]:
        """Return a line for each match, and one for each row that has none.

        That is the first table's rows, the columns to add to them, and those that are `untyped`.
        """
        rows = np.r_[self.rows, np.setdiff1d(np.arange(len(own)), self.rows)]
        order = np.argsort(rows, kind="stable")
        places = pl.Series(order).set(pl.Series(order >= len(self.rows)), None)
        figures = {"rank": self.ranks} | {name: self.figures[name] for name in shown}
        figures["match_row"] = among.row_numbers[self.others]
        added = {"row": pl.Series(own.row_numbers[rows[order]])}
        added |= {name: pl.Series(values).gather(places) for name, values in figures.items()}
        theirs = among.cells.columns
        titles = dict(zip(theirs, free_names([MATCH + n for n in theirs], [*added]), strict=True))
        others = pl.Series(self.others).gather(places)
        added |= {title: among.column(name).gather(others) for name, title in titles.items()}
        return own.take(rows[order]), added, [titles[name] for name in among.untyped]


def nearest_among(
    own: list[str],
    among: list[str],
    spaces: Sequence[VectorSpace],
    top: int,
    measure: SimilarityMeasure,
    options: TextOptions,
) -> Matches:
    """Return each row's `top` nearest in each of the spaces, with the first space's figures."""
    count = len(own)
    by_space = [space.vectors(own + among, options) for space in spaces]
    found = np.hstack(
        [search(vectors[:count], vectors[count:], top, measure, options) for vectors in by_space]
    )
    rows, others = (found >= 0).nonzero()[0], found[found >= 0]
    once = np.sort(np.unique(rows * len(among) + others, return_index=True)[1])
    rows, others = rows[once], others[once]
    cosine, distance = compare_rows(by_space[0], rows, others + count)
    return Matches(rows, others, {"cosine": cosine, "distance": distance})
