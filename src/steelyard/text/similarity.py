"""`steelyard text similar`: two texts, a query, every row's nearest, or near-duplicates."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from steelyard.audit.near_copies import joined_by
from steelyard.core.arrays import Ints, Matrix
from steelyard.core.display import figure, printable
from steelyard.core.errors import InputError
from steelyard.core.messages import Lang, Phrase, counted
from steelyard.core.parallel import local_threads
from steelyard.core.result import Result
from steelyard.core.values import no_progress
from steelyard.io.folders import joined_parts
from steelyard.io.output import and_wrote, table_output
from steelyard.io.reader import path_of
from steelyard.io.table import Table
from steelyard.text.inputs import Options, TextArgument, TextInput, as_string, texts_in
from steelyard.text.neighbours import Measure, nearest
from steelyard.text.result import Match, SimilarSummary
from steelyard.text.vectors import VectorSpace, compare_rows

_LINKS_A_TEXT = 20
# The table, the columns to add to it, and the summary's own fields.
_Found = tuple[Table, dict[str, Any], dict[str, Any]]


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
            groups, rows = len(found.groups), sum(map(len, found.groups))
            text = Phrase(
                f"{counted(groups, 'group')} of near-duplicates, "
                f"with {rows:,} of {found.rows:,} rows.",
                f"{found.rows:,} 行中有 {rows:,} 行近似重复，分为 {groups:,} 组。",
            )
        else:
            text = Phrase(f"Compared {counted(found.rows, 'row')}.", f"已比较 {found.rows:,} 行。")
        return printable(and_wrote(text, found.out).say(self.lang))


@dataclass(frozen=True)
class Asked:
    text: TextArgument
    other: str | None
    against: str | None
    groups: float | None
    top: int


def liken(space: VectorSpace, measure: Measure, asked: Asked, options: Options) -> SimilarResult:
    text, other, has_file = asked.text, asked.other, options.get("file") is not None
    if text is not None and not has_file and (options.get("lines") or not isinstance(text, str)):
        # Several texts are the rows, and any other is the query.
        rows = pl.concat(table.cells for table, _ in TextInput(text, options).batches())
        text, other, has_file, options = other, None, True, {**options, "file": rows}
    if not isinstance(text, str | None) or not isinstance(other, str | None):
        raise InputError(Phrase("A query is one text.", "查询只能是一段文本。"))
    ways = sum(each is not None for each in (text, asked.against, asked.groups))
    if (
        not has_file
        and text is not None
        and other is not None
        and ways == 1
        and not options.get("out")
    ):
        TextInput(text, options)  # for its checks
        return _compare_two(space, [as_string(text), as_string(other)], options.get("lang", "en"))
    if not has_file or other is not None or ways > 1:
        raise InputError(
            Phrase(
                "Give two texts; or --file with at most one of a text, --against and --groups.",
                "请给出两段文本；或给出 --file，并至多加上一段文本、--against、--groups 之一。",
            )
        )
    if asked.groups is not None and not 0 < asked.groups <= 1:
        raise InputError(
            Phrase("--groups is a cosine above 0, up to 1.", "--groups 是 0 到 1 之间的余弦值。")
        )
    likening = Likening(space, measure, options)
    if asked.groups is not None:
        return likening.run(partial(likening.groups, asked.groups))
    if asked.against is not None:
        return likening.run(partial(likening.columns, asked.against))
    if text is not None:
        return likening.run(partial(likening.query, as_string(text), asked.top))
    return likening.run(partial(likening.neighbours, asked.top))


def _compare_two(space: VectorSpace, texts: list[str], lang: Lang) -> SimilarResult:
    vectors = space.vectors(texts, lambda *_: None)
    [cosine], [distance] = compare_rows(vectors, np.array([0]), np.array([1]))
    summary = SimilarSummary(2, None, [], None, [], float(cosine), float(distance))
    return SimilarResult(summary, lang, None)


@dataclass(frozen=True)
class Likening:
    """The ways to ask about a file, which is held whole: every row weighs on every term."""

    space: VectorSpace
    measure: Measure
    options: Options

    def run(self, ask: Callable[[Table, list[str]], _Found]) -> SimilarResult:
        options = self.options
        out, sources = options.get("out"), [path_of(options.get("file"))]
        with table_output(
            out, options.get("each_batch"), force=options.get("force", False), inputs=sources
        ) as output:
            tables, batches = zip(
                *TextInput(None, {**self.options, "lines": True}).batches(), strict=True
            )
            whole = joined_parts(tables)
            table, added, fields = ask(whole, [text for batch in batches for text in batch])
            output.add(table, [pl.Series(n, v, nan_to_null=True) for n, v in added.items()])
        where = None if out is None else str(out)
        summary = SimilarSummary(
            len(whole), whole.source, output.added, where, list(whole.findings), **fields
        )
        return SimilarResult(summary, options.get("lang", "en"), output.table)

    def columns(self, other: str, table: Table, texts: list[str]) -> _Found:
        rows = np.arange(len(texts))
        vectors = self._vectors(texts + texts_in(table, other))
        cosine, distance = compare_rows(vectors, rows, rows + len(rows))
        matches = _matches(table.row_numbers, cosine, distance) if self._lists else None
        return table, {"cosine": cosine, "distance": distance}, {"matches": matches}

    def query(self, query: str, top: int, table: Table, texts: list[str]) -> _Found:
        vectors, own = self._vectors([*texts, query]), np.array([len(texts)])
        [rows] = self._nearest(vectors, own, top)
        rows = rows[rows >= 0]
        cosine, distance = compare_rows(vectors, rows, own.repeat(len(rows)))
        numbers = table.row_numbers[rows]
        best = replace(table, cells=table.cells[rows], row_numbers=numbers)
        added = {"row": numbers, "cosine": cosine, "distance": distance}
        return best, added, {"matches": _matches(numbers, cosine, distance)}

    def neighbours(self, top: int, table: Table, texts: list[str]) -> _Found:
        vectors, rows = self._vectors(texts), np.arange(len(texts))
        found = self._nearest(vectors, rows, top)
        exists, added = found >= 0, dict[str, Any](row=table.row_numbers)
        cosine, distance = np.full((2, *found.shape), np.nan)
        cosine[exists], distance[exists] = compare_rows(vectors, exists.nonzero()[0], found[exists])
        numbers = table.row_numbers[found]
        name, values = ("cosine", cosine) if self.measure == "cosine" else ("distance", distance)
        for at in range(found.shape[1]):
            added[f"nearest_{at + 1}"] = pl.Series(numbers[:, at]).set(
                pl.Series(~exists[:, at]), None
            )
            added[f"{name}_{at + 1}"] = values[:, at]
        each_row = zip(numbers, cosine, distance, exists, strict=True)
        lists = [_matches(n[e], c[e], d[e]) for n, c, d, e in each_row] if self._lists else None
        return table, added, {"neighbours": lists}

    def groups(self, least: float, table: Table, texts: list[str]) -> _Found:
        """Texts are joined through any chain of pairs with at least that cosine."""
        places = {text: at for at, text in enumerate(dict.fromkeys(texts))}
        vectors = self._vectors(list(places))
        found = replace(self, measure="cosine")._nearest(
            vectors, np.arange(len(places)), _LINKS_A_TEXT
        )
        a, b = (found >= 0).nonzero()[0], found[found >= 0]
        linked = compare_rows(vectors, a, b)[0] >= least
        family = joined_by(len(places), a[linked], b[linked])[[places[text] for text in texts]]
        members = (
            pl.DataFrame({"family": family, "at": np.arange(len(texts))})
            .filter(pl.Series([bool(text.strip()) for text in texts]))
            .group_by("family", maintain_order=True)
            .agg("at")
            .filter(pl.col("at").list.len() > 1)["at"]
            .to_list()
        )
        group = np.zeros(len(texts), dtype=np.int64)
        for number, rows in enumerate(members, start=1):
            group[rows] = number
        groups = [table.row_numbers[rows].tolist() for rows in members]
        return table, {"group": pl.Series(group).replace(0, None)}, {"groups": groups}

    @property
    def _lists(self) -> bool:
        """Whether the rows stay in the result."""
        return not (self.options.get("out") or self.options.get("each_batch"))

    def _advance(self, stage: Phrase) -> Callable[[int, int], None]:
        return partial(self.options.get("progress") or no_progress, stage)

    def _vectors(self, texts: list[str]) -> Matrix:
        return self.space.vectors(texts, self._advance(Phrase("Encoding the texts", "对文本编码")))

    def _nearest(self, vectors: Matrix, queries: Ints, top: int) -> Ints:
        top, advance = (
            max(min(top, vectors.shape[0] - 1), 1),
            self._advance(Phrase("Comparing", "比较")),
        )
        with local_threads(self.options.get("jobs")) as threads:
            return nearest(vectors, queries, top, self.measure, threads, advance)


def _matches(*columns: np.ndarray) -> list[Match]:
    return list(map(Match, *(each.tolist() for each in columns)))
