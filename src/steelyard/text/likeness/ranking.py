"""Matching two lists with a model of pairs, which ranks each row's candidates."""

import re
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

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
from steelyard.io.cells import as_text
from steelyard.io.table import Table
from steelyard.model.model import Model
from steelyard.schema.columns import ColumnReader, paired
from steelyard.tasks.output import ModelOutput
from steelyard.text.inputs import text_column_of, texts_in
from steelyard.text.likeness.matching import Matches, nearest_among
from steelyard.text.likeness.vectors import VectorSpace
from steelyard.text.options import SimilarityMeasure, TextOptions

_STAGE = Phrase("Matching", "匹配")
_CANDIDATES = 10  # for each row; on real lists, more hardly ever hold the match
_PAIRS_AT_ONCE = 4000
_ROWS_PROBED = 50
_SIDE_MARK = re.compile(r"^[\W_]+|[\W_]+$")  # left of name_a and name_b, once a and b are gone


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
            table, taken = (
                (among, of_among) if among.has(name) and not own.has(name) else (own, of_own)
            )
            taken[name] = table.find(name)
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
            texts |= {name: as_text(reader.cells(found)) for name, found in columns.items()}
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
        label, sign = self._sense_of_alike(values, candidates)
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

    def _sense_of_alike(self, values: "_Values", candidates: Matches) -> tuple[int, int]:
        """Return the class that means a match, and the way that its score goes with likeness.

        The labels may be called anything, so the model is asked about texts and their own copies.
        """
        some = np.linspace(0, len(candidates.rows) - 1, _ROWS_PROBED).astype(np.int64)
        rows, others = candidates.rows[some], candidates.others[some]
        same = _expected(self.model.run(values.of(rows, others, as_copies=True)))
        unrelated = _expected(self.model.run(values.of(rows, np.roll(others, _ROWS_PROBED // 2))))
        rise = (same - unrelated).mean(axis=0)
        label = int(rise.argmax())
        return label, -1 if rise[label] < 0 else 1


@dataclass(frozen=True)
class _Values:
    """The model's inputs, each with as many rows as the table that it is from."""

    model: Model
    texts: dict[str, pl.Series]
    typed: dict[str, pl.Series]
    own: set[str]

    def of(self, rows: Ints, others: Ints, *, as_copies: bool = False) -> dict[str, pl.Series]:
        """Return those of some pairs of rows. `as_copies` pairs a row's texts with themselves."""

        def taken(columns: dict[str, pl.Series], name: str) -> pl.Series:
            return columns[name].gather(rows if name in self.own else others)

        blank = pl.repeat(None, len(rows), dtype=pl.String, eager=True)
        values = {column.name: blank for column in self.model.columns if column.optional}
        values |= {name: taken(self.typed, name) for name in self.typed}
        for pair in self.model.pairs:
            first, second = (taken(self.texts, name) for name in pair.sources)
            values[pair.name] = paired(first, first if as_copies else second)
        return values


def _expected(output: ModelOutput) -> Floats:
    return output.predicted[:, None] if output.proba is None else output.proba


def _require_pairs(model: Model) -> None:
    if model.pairs and not model.decision.task.separator:
        return
    fit = option("command", "fit")
    raise InputError(
        Phrase(
            "Matching needs a model that compares two texts, and gives a class or an amount.",
            "匹配需要一个会比较两段文本、并给出类别或数值的模型。",
        ),
        Phrase(
            f"Train one with {fit}, on pairs that are labelled as a match or not.",
            f"请用 {fit} 在标注了是否匹配的配对上训练一个。",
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
    theirs = text_column_of(among, among_column, [second, first, mine], "among_column")
    if mine == second or (theirs == first and mine != first):
        first, second = second, first
    return (first, mine), (second, theirs)


def _by_name(pair: Column, own: Table, among: Table) -> tuple[Source, Source]:
    if found := _named(pair, own, among):
        return found
    first, second = map(quoted, pair.sources)
    names = own.source.name, among.source.name
    raise InputError(
        Phrase(
            f"The model compares {first} with {second}, which {names[0]} and {names[1]} lack.",
            f"模型要比较 {first} 和 {second}，但 {names[0]} 和 {names[1]} 中没有这两列。",
        ),
        Phrase("Give one of those names to a column of each.", "请在两个文件中各用其中一个列名。"),
    )


def _named(pair: Column, own: Table, among: Table) -> tuple[Source, Source] | None:
    """Look for the pair's two names, or in both tables for what they share, as name_a has name."""
    first, second = pair.sources
    for mine, theirs in ((first, second), (second, first)):
        if own.has(mine) and among.has(theirs):
            return (mine, own.find(mine)), (theirs, among.find(theirs))
    start, _, size = SequenceMatcher(None, first, second).find_longest_match()
    name = _SIDE_MARK.sub("", first[start : start + size])
    if own.has(name) and among.has(name):
        return (first, own.find(name)), (second, among.find(name))
    return None
