"""`steelyard text similar`: two texts, a query, every row's nearest, or near-duplicates."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from steelyard.audit.near_copies import joined_by
from steelyard.core.arrays import Ints, Matrix
from steelyard.core.concurrency.parallel import local_threads
from steelyard.core.display import figure, printable
from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, counted, option
from steelyard.core.result import Result
from steelyard.core.values import no_progress
from steelyard.io.folders import joined_parts
from steelyard.io.output import and_wrote, table_output
from steelyard.io.reader import path_of
from steelyard.io.table import Table
from steelyard.text.inputs import TextArgument, TextInput, as_string, texts_in
from steelyard.text.neighbours import nearest
from steelyard.text.options import SimilarityMeasure, TextOptions
from steelyard.text.result import Match, SimilarSummary
from steelyard.text.vectors import VectorSpace, compare_rows

_LINKS_A_TEXT = 20  # bounds the memory; a larger group still holds together through chains
_FILE, _AGAINST, _GROUPS = map(option, ("file", "against", "groups"))
_ONE_QUESTION = Phrase(
    f"Give two texts; or {_FILE} with at most one of a text, {_AGAINST} and {_GROUPS}.",
    f"请给出两段文本；或给出 {_FILE}，并至多加上一段文本、{_AGAINST}、{_GROUPS} 之一。",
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
        else:
            text = Phrase(f"Compared {counted(found.rows, 'row')}.", f"已比较 {found.rows:,} 行。")
        return printable(and_wrote(text, found.out).say(self.lang))


def compare_texts(
    text: TextArgument,
    other: str | None,
    against: str | None,
    groups: float | None,
    top: int,
    space: VectorSpace,
    measure: SimilarityMeasure,
    options: TextOptions,
) -> SimilarResult:
    """Make the comparison that the arguments of `similar` ask for."""
    has_file = options.get("file") is not None
    out = options.get("out")
    lang = options.get("lang", "en")
    if text is not None and not has_file and (options.get("lines") or not isinstance(text, str)):
        # Several texts are the rows, and the other text, if there is one, is the query.
        rows = pl.concat(table.cells for table, _ in TextInput(text, options).batches())
        text = other
        other = None
        has_file = True
        options = {**options, "file": rows}
    if not isinstance(text, str | None) or not isinstance(other, str | None):
        raise InputError(Phrase("A query is one text.", "查询只能是一段文本。"))
    questions = sum(given is not None for given in (text, against, groups))
    if text is not None and other is not None and questions == 1 and not (has_file or out):
        TextInput(text, options)  # refuses options that need a file
        vectors = space.vectors([as_string(text), as_string(other)], options)
        [cosine], [distance] = compare_rows(vectors, np.array([0]), np.array([1]))
        summary = SimilarSummary(2, None, [], None, [], float(cosine), float(distance))
        return SimilarResult(summary, lang, None)
    if not has_file or other is not None or questions > 1:
        raise InputError(_ONE_QUESTION)
    if groups is not None and not 0 < groups <= 1:
        raise InputError(_GROUPS_RANGE)

    force = options.get("force", False)
    inputs = [path_of(options.get("file"))]
    with table_output(out, options.get("each_batch"), force=force, inputs=inputs) as output:
        tables, batches = zip(*TextInput(None, {**options, "lines": True}).batches(), strict=True)
        whole = joined_parts(tables)
        search = _Search(whole, list(chain.from_iterable(batches)), space, options)
        if groups is not None:
            found = search.near_duplicates(groups)
        elif against is not None:
            found = search.against_column(against)
        elif text is not None:
            found = search.query(as_string(text), top, measure)
        else:
            found = search.neighbours(top, measure)
        added = [
            pl.Series(name, column, nan_to_null=True) for name, column in found.columns.items()
        ]
        output.add(found.table, added)
    where = None if out is None else str(out)
    summary = SimilarSummary(
        len(whole), whole.source, output.added, where, list(whole.findings), **found.fields
    )
    return SimilarResult(summary, lang, output.table)


class _Found(NamedTuple):
    table: Table  # the rows to give back
    columns: dict[str, Any]  # to add to them
    fields: dict[str, Any]  # of the summary


@dataclass(frozen=True)
class _Search:
    """A table and its texts. It is held whole, since a term's weight depends on every row."""

    table: Table
    texts: list[str]
    space: VectorSpace
    options: TextOptions

    def against_column(self, name: str) -> _Found:
        """Compare each row's text with the text in another of its columns."""
        rows = np.arange(len(self.texts))
        vectors = self._vectors(self.texts + texts_in(self.table, name))
        cosine, distance = compare_rows(vectors, rows, rows + len(rows))
        matches = _matches(self.table.row_numbers, cosine, distance) if self._keeps_rows else None
        return _Found(self.table, {"cosine": cosine, "distance": distance}, {"matches": matches})

    def query(self, query: str, top: int, measure: SimilarityMeasure) -> _Found:
        """Find the rows that are nearest to one text."""
        vectors = self._vectors([*self.texts, query])
        last = np.array([len(self.texts)])
        [rows] = self._nearest(vectors, last, top, measure)
        rows = rows[rows >= 0]
        cosine, distance = compare_rows(vectors, rows, last.repeat(len(rows)))
        best = self.table.take(rows)
        columns = {"row": best.row_numbers, "cosine": cosine, "distance": distance}
        return _Found(best, columns, {"matches": _matches(best.row_numbers, cosine, distance)})

    def neighbours(self, top: int, measure: SimilarityMeasure) -> _Found:
        """Find every row's nearest other rows."""
        vectors = self._vectors(self.texts)
        found = self._nearest(vectors, np.arange(len(self.texts)), top, measure)
        exists = found >= 0
        numbers = self.table.row_numbers[found]
        cosine, distance = np.full((2, *found.shape), np.nan)
        cosine[exists], distance[exists] = compare_rows(vectors, exists.nonzero()[0], found[exists])
        name, values = ("cosine", cosine) if measure == "cosine" else ("distance", distance)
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
        """Group the rows that are joined by any chain of pairs with at least that cosine."""
        places = {text: at for at, text in enumerate(dict.fromkeys(self.texts))}
        vectors = self._vectors(list(places))
        found = self._nearest(vectors, np.arange(len(places)), _LINKS_A_TEXT, "cosine")
        a, b = (found >= 0).nonzero()[0], found[found >= 0]
        linked = compare_rows(vectors, a, b)[0] >= least_cosine
        component = joined_by(len(places), a[linked], b[linked]).tolist()
        members = defaultdict(list)
        for row, text in enumerate(self.texts):
            if text.strip():
                members[component[places[text]]].append(row)
        groups = [rows for rows in members.values() if len(rows) > 1]
        column = np.zeros(len(self.texts), dtype=np.int64)
        for number, rows in enumerate(groups, start=1):
            column[rows] = number
        fields = {"groups": [self.table.row_numbers[rows].tolist() for rows in groups]}
        return _Found(self.table, {"group": pl.Series(column).replace(0, None)}, fields)

    @property
    def _keeps_rows(self) -> bool:
        return not (self.options.get("out") or self.options.get("each_batch"))

    def _progress(self, stage: Phrase) -> Callable[[int, int], None]:
        return partial(self.options.get("progress") or no_progress, stage)

    def _vectors(self, texts: list[str]) -> Matrix:
        return self.space.vectors(texts, self.options)

    def _nearest(self, vectors: Matrix, rows: Ints, top: int, measure: SimilarityMeasure) -> Ints:
        top = max(min(top, vectors.shape[0] - 1), 1)
        advance = self._progress(Phrase("Comparing", "比较"))
        with local_threads(self.options.get("jobs")) as threads:
            return nearest(vectors, rows, top, measure, threads, advance)


def _matches(*columns: np.ndarray) -> list[Match]:
    return list(map(Match, *(column.tolist() for column in columns)))
