"""The kinds of the columns that nobody has described, and what is said of those set aside."""

from collections.abc import Collection

import numpy as np
import polars as pl

from steelyard.core.arrays import Ints
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, listed, option
from steelyard.core.values import Kind
from steelyard.io.cells import tidy
from steelyard.io.tally import Tally
from steelyard.schema.columns import ColumnReader
from steelyard.schema.counters import UNNAMED, as_counter, is_a_measure

_SPILL_SHARE = 0.1  # of rows; a column that was meant has more in it
_FEW_SPILLS = 3  # rows, in a short table


class Inference:
    """Infers the kinds that nobody stated, and reports the columns that it sets aside."""

    def __init__(self, reader: ColumnReader, target: str | None) -> None:
        self._reader, self._target = reader, None if target is None else reader.cells(target)
        self._ids: list[str] = []
        self._counters: list[str] = []
        self._spills: dict[str, Ints] = {}

    def is_spill(self, name: str, cells: pl.Series) -> bool:
        if not UNNAMED.fullmatch(name):
            return False
        rows = self._reader.table.row_numbers[tidy(cells).is_not_null().to_numpy()]
        if 0 < len(rows) <= max(_SPILL_SHARE * len(cells), min(_FEW_SPILLS, len(cells) / 3)):
            self._spills[name] = rows
        return name in self._spills

    def kind(self, name: str, kept: Collection[str]) -> Kind:
        kind = self._reader.kind_of(name)
        if kind != "id" or name in kept:
            return kind
        counter = as_counter(name, self._reader.cells(name))
        is_used = counter is not None and is_a_measure(name, counter, self._target)
        (self._counters if is_used else self._ids).append(name)
        return "number" if is_used else "id"

    def report(self) -> None:
        for finding in _ids(self._ids), _counters(self._counters), _spills(self._spills):
            if finding.columns:
                self._reader.note(finding)


def _ids(names: list[str]) -> Finding:
    ids, keep = listed(names), option("keep")
    message = Phrase(
        f"Left out as row numbers or ids: {ids}. If one measures something, put it back ({keep}).",
        f"这些列被当作行号或标识，没有使用：{ids}。如果其中有实际的测量值，请恢复使用（{keep}）。",
    )
    return Finding("ids-left-out", message, tuple(names))


def _counters(names: list[str]) -> Finding:
    counters, drop = listed(names), option("drop")
    message = Phrase(
        f"Used as numbers, though they count up as ids do: {counters}. If one only numbers the "
        f"rows, leave it out ({drop}).",
        f"这些列虽像编号一样逐一递增，仍被当作数值使用：{counters}。"
        f"如果只是行号，请将其去除（{drop}）。",
    )
    return Finding("counter-used", message, tuple(names))


def _spills(rows: dict[str, Ints]) -> Finding:
    names = listed(list(rows))
    where = Tally().plus(np.unique([row for each in rows.values() for row in each])).where
    message = Phrase(
        f"Left out, as they have no name and hardly any values: {names}. Check that no cell has "
        f"slipped sideways (row {where}).",
        f"这些列没有列名，也几乎没有值，没有使用：{names}。请检查单元格是否错位（第 {where} 行）。",
    )
    return Finding("spilled-cells", message, tuple(rows))
