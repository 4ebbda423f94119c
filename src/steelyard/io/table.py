"""A table as it was read: the user's cells, untouched, and where they came from."""

import difflib
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import polars as pl

from steelyard.core.arrays import Ints
from steelyard.core.errors import InputError
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, listed, quoted
from steelyard.core.values import Value
from steelyard.io.cells import nameless
from steelyard.metrics.checks import Place

RECALCULATE = Phrase(
    "Open the workbook in a spreadsheet program, and save it again.",
    "请用电子表格软件打开工作簿，再保存一次。",
)


class Source(Value, frozen=True):
    """How a table was read."""

    name: str
    form: str
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None


@dataclass(frozen=True)
class Table:
    cells: pl.DataFrame
    source: Source
    row_numbers: Ints  # as a spreadsheet shows them
    findings: tuple[Finding, ...] = ()
    # Columns of strings in which the file did not tell numbers from text.
    untyped: frozenset[str] = frozenset()
    path: Path | None = None
    is_batch: bool = False
    parts: tuple[tuple[int, str], ...] = ()  # of a folder: the rows before each, and its name
    unsaved: frozenset[str] = frozenset()  # columns of formulas that were saved without values
    percentages: frozenset[str] = frozenset()  # a workbook's columns that show 0.3 as 30%

    def __len__(self) -> int:
        return self.cells.height

    def column(self, name: str) -> pl.Series:
        return nameless(self.cells.get_column(name))

    def take(self, places: Ints) -> "Table":
        return replace(self, cells=self.cells[places], row_numbers=self.row_numbers[places])

    def place(self, name: str, rows: Ints) -> Place:
        """Return where some rows of a column are, for an error about them."""
        where = f"{self.source.name} ({quoted(name)})"
        return Place(where, self.row_numbers[rows], self.is_batch, self.parts)

    def find(self, name: str) -> str:
        """Return the column that goes by this name, for a caller that needs its values."""
        if (name := self.locate(name)) in self.unsaved:
            where = self.source.name
            problem = Phrase(
                f"Column {quoted(name)} of {where} holds formulas that were saved without values.",
                f"{where} 中的 {quoted(name)} 列是公式，但没有保存计算结果。",
            )
            raise InputError(problem, RECALCULATE)
        return name

    def has(self, name: str) -> bool:
        """Return whether any column goes by this name, but for case, width or space."""
        return loosely(name) in self._loose_names

    def locate(self, name: str) -> str:
        """Return the column of this name, or else the one that differs in case, width or space."""
        name = str(name)
        if name in self._exact_names:
            return name
        alike = self._loose_names.get(loosely(name), [])
        if len(alike) == 1:
            return alike[0]
        raise self.no_column(name, suggest(name, self.cells.columns, alike))

    def no_column(self, name: str, hint: Phrase) -> InputError:
        where = self.source.name
        wanted = quoted(name)
        problem = Phrase(f"No column {wanted} in {where}.", f"{where} 中没有 {wanted} 这一列。")
        return InputError(problem, hint)

    @cached_property
    def _exact_names(self) -> frozenset[str]:
        return frozenset(self.cells.columns)

    @cached_property
    def _loose_names(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name in self.cells.columns:
            names.setdefault(loosely(name), []).append(name)
        return names


def loosely(name: str) -> str:
    """Return a name without its differences of case, width and spacing."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def suggest(wanted: str, names: Sequence[str], alike: Sequence[str] = ()) -> Phrase:
    if close := alike or difflib.get_close_matches(wanted, names, n=1):
        return Phrase(f"Did you mean {listed(close)}?", f"是不是 {listed(close)}？")
    if not names:
        return Phrase("It has none.", "其中没有任何列。")
    return Phrase(f"It has {listed(names, 12)}.", f"现有的是 {listed(names, 12)}。")


def free_names(wanted: Sequence[str], taken: Sequence[str]) -> list[str]:
    """Return each name as it is, or with the first suffix (_2, _3, ...) that makes it new."""
    used = set(taken)
    reserved = set(wanted)
    names = []
    suffixes = dict.fromkeys(wanted, 1)
    for name in wanted:
        free = name
        while free in used or (free != name and free in reserved):
            suffixes[name] += 1
            free = f"{name}_{suffixes[name]}"
        used.add(free)
        names.append(free)
    return names
