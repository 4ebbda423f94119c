"""Matching two lists with a model of pairs, which ranks each row's candidates."""

import re
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from msgspec import structs

from steelyard.core.arrays import Bools, Floats, Ints
from steelyard.core.concurrency.parallel import in_order, local_threads, one_blas_thread
from steelyard.core.errors import InputError
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, option, quoted
from steelyard.core.options.checks import require_share
from steelyard.core.recipe import Column
from steelyard.core.values import no_progress
from steelyard.io.table import Table, loosely
from steelyard.model.model import Model
from steelyard.schema.columns import ColumnReader
from steelyard.schema.written.sides import paired
from steelyard.tasks.output import ModelOutput
from steelyard.text.inputs import text_column_of, texts_in
from steelyard.text.likeness.matching import Matches, nearest_among
from steelyard.text.likeness.vectors import VectorSpace
from steelyard.text.options import SimilarityMeasure, TextOptions
from steelyard.text.result import MATCH

_STAGE = Phrase("Matching", "匹配")
_CANDIDATES = 10  # for each row; on real lists, more hardly ever hold the match
_PAIRS_AT_ONCE = 4000
_PROBES = ("The red kettle 红色水壶 12", "Buy jazz vinyl now 爵士唱片到货 740")


@dataclass(frozen=True)
class Ranker:
    """A model, and the column of either table that each of its inputs is taken from."""

    model: Model
    own: Table
    among: Table
    of_own: dict[str, str]
    of_among: dict[str, str]

    @classmethod
    def of(
        cls, model: Model, own: Table, among: Table, column: str | None, among_column: str | None
    ) -> "Ranker":
        """The two columns that are given count only for a model of one pair."""
        _require_pairs(model)
        of_own = dict[str, str]()
        of_among = dict[str, str]()
        for pair in model.pairs:
            if len(model.pairs) == 1:
                mine, theirs = _lone_pair(pair, own, among, column, among_column)
            else:
                mine, theirs = _by_name(pair, own, among)
            of_own.update([mine])
            of_among.update([theirs])
        for name in (name for name in model.inputs if name not in of_own | of_among):
            other = name if among.has(name) else name.removeprefix(MATCH)
            if among.has(other) and not own.has(name):
                of_among[name] = among.find(other)
            else:
                of_own[name] = own.find(name)
        return cls(model, own, among, of_own, of_among)

    @property
    def figure(self) -> str:
        return "probability" if self.model.classes else "prediction"

    def matches(
        self,
        space: VectorSpace,
        top: int,
        measure: SimilarityMeasure,
        threshold: float | None,
        options: TextOptions,
    ) -> tuple[Matches, list[Finding]]:
        """Return each row's best candidates that the model takes for a match."""
        if self.model.classes:
            require_share("threshold", threshold, ends="[]")
        spaces = [space]
        if not space.has_encoder:  # a match may have none of its row's words
            spaces += [VectorSpace(encoder=encoder) for encoder in self.model.encoders.values()][:1]
        own = self._searched(self.own, self.of_own)
        among = self._searched(self.among, self.of_among)
        each = max(_CANDIDATES // len(spaces), top)
        candidates = nearest_among(own, among, spaces, each, measure, options)
        readers = ColumnReader(self.own), ColumnReader(self.among)
        values = self._typed(*readers)
        scores, is_match, sign = self._judged(values, candidates, options)
        if threshold is not None:
            is_match = sign * scores >= sign * threshold
        order = np.lexsort((-sign * scores, candidates.rows))
        ranked = replace(candidates, figures=candidates.figures | {self.figure: scores})
        ranked = ranked.take(order[is_match[order]])
        findings = [finding for reader in readers for finding in reader.all_findings]
        return ranked.take(np.flatnonzero(ranked.ranks <= top)), findings

    def _searched(self, table: Table, columns: dict[str, str]) -> list[str]:
        """A row is searched by all its compared cells together."""
        sides = dict.fromkeys(name for pair in self.model.pairs for name in pair.sources)
        cells = [texts_in(table, columns[name]) for name in sides if name in columns]
        return [" ".join(row) for row in zip(*cells, strict=True)]

    def _typed(self, own: ColumnReader, among: ColumnReader) -> "_Values":
        """Read each table's columns once, as the training file's were."""
        texts = dict[str, pl.Series]()
        typed = {}
        for reader, columns in ((own, self.of_own), (among, self.of_among)):
            for pair in self.model.pairs:
                texts |= {n: reader.side(columns[n], pair) for n in pair.sources if n in columns}
            for column in (column for column in self.model.required if column.name in columns):
                located = structs.replace(column, name=columns[column.name])
                typed[column.name] = reader.read(
                    located, self.model.known_labels.get(column.name, ())
                )
        return _Values(self.model, texts, typed, {*self.of_own})

    def _judged(
        self, values: "_Values", candidates: Matches, options: TextOptions
    ) -> tuple[Floats, Bools, int]:
        """Return each candidate's score, whether it is a match, and 1 if higher is more alike."""
        count = len(candidates.rows)
        if not count:
            return np.zeros(0), np.zeros(0, dtype=bool), 1
        label, sign = self._match_class(
            values.of(candidates.rows[[0, 0]], candidates.others[[0, 0]])
        )
        progress = options.get("progress") or no_progress
        parts = (slice(at, at + _PAIRS_AT_ONCE) for at in range(0, count, _PAIRS_AT_ONCE))
        work = ((at, values.of(candidates.rows[at], candidates.others[at])) for at in parts)
        scores, is_match = np.zeros(count), np.ones(count, dtype=bool)
        with local_threads(options.get("jobs")) as threads, one_blas_thread():
            for part, output in in_order(threads, self.model, Model.run, work):
                scores[part] = _expected(output)[:, label]
                if self.model.classes:
                    is_match[part] = output.predicted == label
                progress(_STAGE, min(part.stop, count), count)
        return scores, is_match, sign

    def _match_class(self, values: dict[str, pl.Series]) -> tuple[int, int]:
        """Return the class that means a match, and the way that its score goes with likeness.

        The labels may be called anything, so the model is asked about a copy and an unlike text.
        """
        probe = paired(pl.Series([_PROBES[0]] * 2), pl.Series(_PROBES))
        probes = {pair.name: probe for pair in self.model.pairs}
        same, unlike = _expected(self.model.run(values | probes))
        label = int((same - unlike).argmax())
        return label, -1 if same[label] < unlike[label] else 1


@dataclass(frozen=True)
class _Values:
    """The model's inputs, each with as many rows as the table that it is from."""

    model: Model
    texts: dict[str, pl.Series]
    typed: dict[str, pl.Series]
    own: set[str]

    def of(self, rows: Ints, others: Ints) -> dict[str, pl.Series]:
        """Return those of some pairs of rows."""

        def taken(columns: dict[str, pl.Series], name: str) -> pl.Series:
            return columns[name].gather(rows if name in self.own else others)

        blank = pl.repeat(None, len(rows), dtype=pl.String, eager=True)
        values = {column.name: blank for column in self.model.columns if column.optional}
        values |= {name: taken(self.typed, name) for name in self.typed}
        for pair in self.model.pairs:
            values[pair.name] = paired(*(taken(self.texts, name) for name in pair.sources))
        return values


def _expected(output: ModelOutput) -> Floats:
    return output.predicted[:, None] if output.proba is None else output.proba


def _require_pairs(model: Model) -> None:
    if model.pairs and not model.decision.task.separator:
        return
    fit = option("command", "fit")
    pair = option("pair")
    raise InputError(
        Phrase(
            "Matching needs a model that compares two texts, and gives a class or an amount.",
            "匹配需要一个会比较两段文本、并给出类别或数值的模型。",
        ),
        Phrase(
            f"Train one with {fit}, on labelled pairs. If need be, name their columns ({pair}).",
            f"请用 {fit} 在有标注的配对上训练。如果它没有比较任何列，请指明这两列（{pair}）。",
        ),
    )


Source = tuple[str, str]  # a model's input, and the table's column that it is taken from


def _lone_pair(
    pair: Column, own: Table, among: Table, column: str | None, among_column: str | None
) -> tuple[Source, Source]:
    """The tables' columns need not have the names that the model knows."""
    first, second = pair.sources
    if column is None and among_column is None and (found := _named(pair, own, among)):
        return found
    mine = text_column_of(own, column, [first, second])
    likely = [second, second.removeprefix(MATCH), first, mine]
    theirs = text_column_of(among, among_column, likely, "among_column")
    if mine == second or (theirs == first and mine != first):
        first, second = second, first
    return (first, mine), (second, theirs)


def _by_name(pair: Column, own: Table, among: Table) -> tuple[Source, Source]:
    if found := _named(pair, own, among):
        return found
    first, second = map(quoted, pair.sources)
    has_own = any(_column_for(name, pair, own) for name in pair.sources)
    lacking = (among if has_own else own).source.name
    raise InputError(
        Phrase(
            f"The model compares {first} with {second}, and {lacking} has no column for that.",
            f"模型要比较 {first} 和 {second}，但 {lacking} 中没有相应的列。",
        ),
        Phrase("Give one of those names to a column of each.", "请在两个文件中各用其中一个列名。"),
    )


def _named(pair: Column, own: Table, among: Table) -> tuple[Source, Source] | None:
    for mine, theirs in (pair.sources, pair.sources[::-1]):
        found = _column_for(mine, pair, own), _column_for(theirs, pair, among)
        if found[0] and found[1]:
            return (mine, found[0]), (theirs, found[1])
    return None


def _column_for(side: str, pair: Column, table: Table) -> str | None:
    """Return the column of that name, or else the longest that is a part of it, as of name_a."""
    for name in filter(table.has, (side, side.removeprefix(MATCH))):
        return table.find(name)

    def is_part(name: str) -> bool:
        is_word = len(name) > 1 and name in re.split(r"[\W_]+", loosely(side))
        return is_word or all(name in loosely(source) for source in pair.sources)

    return max(
        (name for name in table.cells.columns if is_part(loosely(name))), key=len, default=None
    )
