"""The kinds of the columns that nobody has described, and what is said of those set aside."""

import re
from collections.abc import Collection

import numpy as np
import polars as pl
import scipy

from steelyard.core.arrays import Floats, Ints
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, listed, option
from steelyard.core.values import Kind
from steelyard.io.cells import tidy
from steelyard.io.numbers import holds_codes
from steelyard.io.tally import Tally
from steelyard.schema.columns import ColumnReader
from steelyard.schema.kinds import is_named_id
from steelyard.schema.labels import numbered

_CHANCE = 0.005  # that a counter which says nothing is used; it would only add noise
_BANDS = 5  # of the counter, to see a target that rises and then falls
_SERIAL_START = 1000  # from here on, numbers that go up by one are issued and not measured
_IN_ORDER = 0.99  # of steps; a sorted file may have a few rows added or corrected
_SORTED_RUNS = 0.25  # of the runs that chance gives; classes were listed in batches
_MOST_ROWS = 20_000  # a relation that needs more rows to show is too weak to matter
# The cells cannot tell row numbers from the rank that a file is sorted by, so the name must.
_RANK_NAME = re.compile(r"(?i)rank|place|position|排名|名次|排行|位次")
UNNAMED = re.compile(r"column_\d+|Unnamed: \d+|\.\.\.\d+")  # by us, by pandas and by R

IDS_LEFT_OUT = "ids-left-out"
_SPILL_SHARE = 0.1  # of rows; a column that was meant has more in it
_FEW_SPILLS = 3  # rows, in a short table


class Inference:
    """Infers the kinds that nobody stated, and reports the columns that it sets aside."""

    def __init__(self, reader: ColumnReader, target: str | None) -> None:
        self._reader = reader
        self._target = None if target is None else reader.cells(target)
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
        for finding in ids_left_out(self._ids), _counters(self._counters), _spills(self._spills):
            if finding.columns:
                self._reader.note(finding)


def ids_left_out(names: list[str]) -> Finding:
    ids = listed(names)
    keep = option("keep")
    message = Phrase(
        f"Left out as row numbers or ids: {ids}. If one measures something, put it back ({keep}).",
        f"这些列被当作行号或标识，没有使用：{ids}。如果其中有实际的测量值，请恢复使用（{keep}）。",
    )
    return Finding(IDS_LEFT_OUT, message, tuple(names))


def _counters(names: list[str]) -> Finding:
    counters = listed(names)
    drop = option("drop")
    message = Phrase(
        f"Used as numbers, though they count up as ids do: {counters}. If one only numbers the "
        f"rows, leave it out ({drop}).",
        f"这些列虽像编号一样逐一递增，仍被当作数值使用：{counters}。"
        f"如果只是行号，请将其去除（{drop}）。",
    )
    return Finding("counter-used", message, tuple(names))


def _spills(rows: dict[str, Ints]) -> Finding:
    names = listed(list(rows))
    where = Tally().plus(np.unique([row for places in rows.values() for row in places])).where
    message = Phrase(
        f"Left out, as they have no name and hardly any values: {names}. Check that no cell has "
        f"slipped sideways (row {where}).",
        f"这些列没有列名，也几乎没有值，没有使用：{names}。请检查单元格是否错位（第 {where} 行）。",
    )
    return Finding("spilled-cells", message, tuple(rows))


def as_counter(name: str, cells: pl.Series) -> Floats | None:
    """Return an id column's numbers, if it is an id only because they are consecutive."""
    if is_named_id(name) or UNNAMED.fullmatch(name):
        return None
    tidied = cells if cells.dtype.is_numeric() else tidy(cells)
    numbers = tidied.cast(pl.Float64, strict=False)
    if not numbers.count() or (tidied.dtype == pl.String and holds_codes(tidied.drop_nulls())):
        return None
    return numbers.to_numpy()


def is_a_measure(name: str, counter: Floats, target: pl.Series | None) -> bool:
    """Return whether a counter tells of the target, and not only of how the rows were listed."""
    steps, start = np.diff(counter[~np.isnan(counter)]), np.nanmin(counter)
    follows_file = bool((steps > 0).mean() > _IN_ORDER)
    # The next file's row numbers start again, so they would mislead even where they fit.
    if follows_file and not (1 < start < _SERIAL_START or _RANK_NAME.search(name)):
        return False
    if target is None:
        return follows_file
    labels, codes = numbered(target)
    amounts = pl.Series(labels).cast(pl.Float64, strict=False)
    if is_ordered := amounts.count() > len(labels) / 2:
        codes = np.r_[amounts.rank("dense").cast(pl.Int64).fill_null(0).to_numpy() - 1, -1][codes]
    known = np.flatnonzero((codes >= 0) & ~np.isnan(counter))
    codes = codes[known[np.argsort(counter[known], kind="stable")]]
    if len(np.unique(codes)) < 2 or _is_sorted(codes):
        return False
    return _is_related(codes[:: len(codes) // _MOST_ROWS + 1], is_ordered)


def _is_sorted(codes: Ints) -> bool:
    steps = np.diff(codes)
    changes = steps[steps != 0]
    shares = np.bincount(codes) / len(codes)
    if max((changes > 0).mean(), (changes < 0).mean()) >= _IN_ORDER:
        return True
    # Noise leaves lone rows among those of another class, which sorting never does.
    lone = ((steps[:-1] != 0) & (steps[1:] != 0)).sum()
    by_chance = len(codes) * (1 - (shares**2).sum())
    return bool(len(changes) < _SORTED_RUNS * by_chance and lone <= (1 - _IN_ORDER) * len(changes))


def _is_related(codes: Ints, is_ordered: bool) -> bool:
    """Test the target, in the counter's order, for a trend and for bands that differ."""
    places = np.arange(len(codes))
    if is_ordered:
        ranks = pl.Series(codes).rank().to_numpy()
        tests = [_chance(ranks, places * n // len(codes)) for n in (2, _BANDS)]
        tests.append(
            scipy.special.chdtrc(1, (len(codes) - 1) * np.corrcoef(ranks, places)[0, 1] ** 2)
        )
    else:
        tests = [_chance(places.astype(np.float64), codes)]
    return bool(min(tests) < _CHANCE)


def _chance(ranks: Floats, groups: Ints) -> float:
    """Return the p-value of the Kruskal-Wallis test."""
    sizes, sums = np.bincount(groups), np.bincount(groups, ranks - ranks.mean())
    between = (sums[sizes > 0] ** 2 / sizes[sizes > 0]).sum()
    return float(scipy.special.chdtrc((sizes > 0).sum() - 1, between / ranks.var(ddof=1)))
