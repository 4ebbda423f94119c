"""The questions that `similar` answers, and its result."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from steelyard.core.arrays import Matrix
from steelyard.core.display import figure, printable
from steelyard.core.errors import InputError
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, counted, option
from steelyard.core.options.declaring import picked
from steelyard.core.options.shared import ReadOptions, for_another_file
from steelyard.core.result import Result
from steelyard.io.output import and_wrote, table_output
from steelyard.io.reader import path_of
from steelyard.io.table import Table
from steelyard.text.inputs import (
    TextArgument,
    TextInput,
    as_string,
    needs,
    text_column_of,
    texts_in,
)
from steelyard.text.likeness.duplicates import NEIGHBOURS, leaders_of
from steelyard.text.likeness.matching import nearest_among
from steelyard.text.likeness.neighbours import search
from steelyard.text.likeness.vectors import VectorSpace, compare_rows
from steelyard.text.options import SimilarityMeasure, TextOptions
from steelyard.text.result import Match, SimilarSummary

_FILE, _AGAINST, _AMONG, _GROUPS = map(option, ("file", "against", "among", "groups"))
_ONE_QUESTION = Phrase(
    f"Give two texts; or {_FILE} with at most one of a text, {_AGAINST}, {_AMONG} and {_GROUPS}.",
    f"请给出两段文本；或给出 {_FILE}，并至多加上一段文本、{_AGAINST}、{_AMONG}、{_GROUPS} 之一。",
)
_GROUPS_RANGE = Phrase(
    f"{_GROUPS} is a cosine above 0, up to 1.", f"{_GROUPS} 是 0 到 1 之间的余弦值。"
)


@dataclass(frozen=True, repr=False)
class SimilarResult(Result[SimilarSummary]):
    table: pl.DataFrame | None

    def to_text(self) -> str:
        found = self.summary
        if found.cosine is not None:
            cosine, distance = figure(found.cosine), figure(found.distance)
            text = Phrase(
                f"cosine {cosine}, distance {distance}", f"余弦 {cosine}，距离 {distance}"
            )
        elif found.groups is not None:
            groups = len(found.groups)
            rows = sum(map(len, found.groups))
            text = Phrase(
                f"{counted(groups, 'group')} of near-duplicates, "
                f"with {rows:,} of {found.rows:,} rows.",
                f"{found.rows:,} 行中有 {rows:,} 行近似重复，分为 {groups:,} 组。",
            )
        elif found.among is not None:
            name = found.among.name
            text = Phrase(
                f"Found matches in {name} for {found.matched:,} of {counted(found.rows, 'row')}.",
                f"{found.rows:,} 行中有 {found.matched:,} 行在 {name} 中找到了匹配。",
            )
        else:
            text = Phrase(f"Compared {counted(found.rows, 'row')}.", f"已比较 {found.rows:,} 行。")
        return printable(and_wrote(text, found.out).say(self.lang))


@dataclass(frozen=True)
class SearchSettings:
    """How `similar` is to compare: its arguments, but for the texts and the question."""

    space: VectorSpace
    measure: SimilarityMeasure
    top: int
    options: TextOptions


class OtherList(NamedTuple):
    """The table to find matches in, and the model that is to rank them."""

    data: Any
    column: str | None
    sheet: str | None
    model: Any
    threshold: float | None

    def check(self) -> None:
        given = {"among_column": self.column, "among_sheet": self.sheet, "model": self.model}
        for name in (name for name in given if given[name] is not None and self.data is None):
            raise needs(option(name), _AMONG)
        if self.threshold is not None and self.model is None:
            raise needs(option("threshold"), option("model"))


def compare_texts(
    text: TextArgument,
    other: str | None,
    against: str | None,
    groups: float | None,
    among: OtherList | None,
    settings: SearchSettings,
) -> SimilarResult:
    """Make the comparison that the arguments of `similar` ask for."""
    options = settings.options
    out = options.get("out")
    lang = options.get("lang", "en")
    is_rows = options.get("lines") or among or not isinstance(text, str)
    if text is not None and options.get("file") is None and is_rows:
        # Several texts are the rows, and the other text, if there is one, is the query.
        rows = pl.concat(table.cells for table, _ in TextInput(text, options).batches())
        text = other
        other = None
        options = {**options, "file": rows}
    has_file = options.get("file") is not None
    if not isinstance(text, str | None) or not isinstance(other, str | None):
        raise InputError(Phrase("A query is one text.", "查询只能是一段文本。"))
    questions = sum(given is not None for given in (text, against, groups, among))
    if text is not None and other is not None and questions == 1 and not (has_file or out):
        TextInput(text, options)  # refuses options that need a file
        vectors = settings.space.vectors([as_string(text), as_string(other)], options)
        [cosine], [distance] = compare_rows(vectors, np.array([0]), np.array([1]))
        summary = SimilarSummary(2, None, [], None, [], float(cosine), float(distance))
        return SimilarResult(summary, lang, None)
    if not has_file or other is not None or questions > 1:
        raise InputError(_ONE_QUESTION)
    if groups is not None and not 0 < groups <= 1:
        raise InputError(_GROUPS_RANGE)

    force = options.get("force", False)
    inputs = [*map(path_of, (options.get("file"), *((among.data, among.model) if among else ())))]
    with table_output(out, options.get("each_batch"), force=force, inputs=inputs) as output:
        whole = TextInput(None, options).whole()
        search = _Search(whole, settings)
        if among:
            found = search.matches(among)
        elif groups is not None:
            found = search.near_duplicates(groups)
        elif against is not None:
            found = search.against_column(against)
        elif text is not None:
            found = search.query(as_string(text))
        else:
            found = search.neighbours()
        added = [
            pl.Series(name, column, nan_to_null=True) for name, column in found.columns.items()
        ]
        output.add(found.table, added, found.untyped)
    where = None if out is None else str(out)
    findings = [*whole.findings, *found.findings]
    summary = SimilarSummary(
        len(whole), whole.source, output.added, where, findings, **found.fields
    )
    return SimilarResult(summary, lang, output.table)


class _Found(NamedTuple):
    table: Table  # the rows to give back
    columns: dict[str, Any]  # to add to them
    fields: dict[str, Any]  # of the summary
    findings: Sequence[Finding] = ()
    untyped: Collection[str] = ()  # of the columns


@dataclass(frozen=True)
class _Search:
    """A table and its texts. It is held whole, since a term's weight depends on every row."""

    table: Table
    settings: SearchSettings

    @cached_property
    def column(self) -> str:
        return text_column_of(self.table, self.settings.options.get("column"))

    @cached_property
    def texts(self) -> list[str]:
        return texts_in(self.table, self.column)

    def against_column(self, name: str) -> _Found:
        """Compare each row's text with the text in another of its columns."""
        rows = np.arange(len(self.texts))
        vectors = self._vectors(self.texts + texts_in(self.table, name))
        cosine, distance = compare_rows(vectors, rows, rows + len(rows))
        matches = _matches(self.table.row_numbers, cosine, distance) if self._keeps_rows else None
        return _Found(self.table, {"cosine": cosine, "distance": distance}, {"matches": matches})

    def query(self, query: str) -> _Found:
        """Find the rows that are nearest to one text."""
        settings = self.settings
        vectors = self._vectors([*self.texts, query])
        last = np.array([len(self.texts)])
        [rows] = search(
            vectors[-1:], vectors[:-1], settings.top, settings.measure, settings.options
        )
        rows = rows[rows >= 0]
        cosine, distance = compare_rows(vectors, rows, last.repeat(len(rows)))
        best = self.table.take(rows)
        columns = {"row": best.row_numbers, "cosine": cosine, "distance": distance}
        return _Found(best, columns, {"matches": _matches(best.row_numbers, cosine, distance)})

    def neighbours(self) -> _Found:
        """Find every row's nearest other rows."""
        settings = self.settings
        vectors = self._vectors(self.texts)
        found = search(
            vectors, vectors, settings.top, settings.measure, settings.options, is_own=True
        )
        exists = found >= 0
        numbers = self.table.row_numbers[found]
        cosine, distance = np.full((2, *found.shape), np.nan)
        cosine[exists], distance[exists] = compare_rows(vectors, exists.nonzero()[0], found[exists])
        name, values = (
            ("cosine", cosine) if settings.measure == "cosine" else ("distance", distance)
        )
        columns: dict[str, Any] = {"row": self.table.row_numbers}
        for rank in range(found.shape[1]):
            absent = pl.Series(~exists[:, rank])
            columns[f"nearest_{rank + 1}"] = pl.Series(numbers[:, rank]).set(absent, None)
            columns[f"{name}_{rank + 1}"] = values[:, rank]
        each_row = zip(numbers, cosine, distance, exists, strict=True)
        matches = (_matches(n[e], c[e], d[e]) for n, c, d, e in each_row)
        lists = list(matches) if self._keeps_rows else None
        return _Found(self.table, columns, {"neighbours": lists})

    def near_duplicates(self, least_cosine: float) -> _Found:
        """Group the rows that have at least that cosine with the first of their group."""
        places = {text: at for at, text in enumerate(dict.fromkeys(self.texts))}
        vectors = self._vectors(list(places))
        nearest = search(vectors, vectors, NEIGHBOURS, "cosine", self.settings.options, is_own=True)
        leaders = leaders_of(list(places), vectors, nearest, least_cosine).tolist()
        members = defaultdict(list)
        for row, text in enumerate(self.texts):
            if text.strip():
                members[leaders[places[text]]].append(row)
        groups = [rows for rows in members.values() if len(rows) > 1]
        column = np.zeros(len(self.texts), dtype=np.int64)
        for number, rows in enumerate(groups, start=1):
            column[rows] = number
        fields = {"groups": [self.table.row_numbers[rows].tolist() for rows in groups]}
        return _Found(self.table, {"group": pl.Series(column).replace(0, None)}, fields)

    def matches(self, other: OtherList) -> _Found:
        """Find each row's best rows in another table."""
        settings = self.settings
        among = _table_of(other, settings.options)
        findings = list(among.findings)
        shown = ["cosine" if settings.measure == "cosine" else "distance"]
        if other.model is None:
            column = text_column_of(among, other.column, [self.column], "among_column")
            lists = self.texts, texts_in(among, column)
            found = nearest_among(
                *lists, [settings.space], settings.top, settings.measure, settings.options
            )
        else:
            # Only a model needs these, which take a while to import.
            from steelyard.model.file import as_model
            from steelyard.text.likeness.ranking import Ranker

            columns = settings.options.get("column"), other.column
            ranker = Ranker.of(as_model(other.model), self.table, among, *columns)
            found, more = ranker.matches(
                settings.space, settings.top, settings.measure, other.threshold, settings.options
            )
            findings += more
            shown.insert(0, ranker.figure)
        table, added, untyped = found.as_table(self.table, among, shown)
        fields = {
            "among": among.source,
            "matched": len(np.unique(found.rows)),
            "neighbours": found.as_lists(self.table, among) if self._keeps_rows else None,
        }
        return _Found(table, added, fields, findings, untyped)

    @property
    def _keeps_rows(self) -> bool:
        return not (self.settings.options.get("out") or self.settings.options.get("each_batch"))

    def _vectors(self, texts: list[str]) -> Matrix:
        return self.settings.space.vectors(texts, self.settings.options)


def _table_of(other: OtherList, options: TextOptions) -> Table:
    """Read a file or a table, or make a table of a list of texts."""
    data = other.data
    is_list = isinstance(data, list | tuple) and not any(isinstance(row, dict) for row in data)
    if is_list or (hasattr(data, "dtype") and not hasattr(data, "columns")):
        return TextInput(data, {}).whole()
    reading = picked(for_another_file(picked(options, ReadOptions)), TextOptions)
    return TextInput(
        None, reading | {"file": data, "column": other.column, "sheet": other.sheet}
    ).whole()


def _matches(*columns: np.ndarray) -> list[Match]:
    return list(map(Match, *(column.tolist() for column in columns)))
