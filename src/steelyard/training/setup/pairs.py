"""Adding to the inputs the pairs of columns that are named, or whose likeness tells."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import polars as pl
from msgspec import structs

from steelyard.audit.evidence import ENOUGH, TIMES
from steelyard.core.errors import InputError
from steelyard.core.findings import Finding
from steelyard.core.messages import Advice, Phrase, option, quoted
from steelyard.core.options.checks import PairsGiven
from steelyard.core.recipe import Column, Recipe
from steelyard.io.cells import as_text
from steelyard.io.table import Table, free_names
from steelyard.language.detection import language_of_all
from steelyard.language.encoders.catalog import MULTILINGUAL
from steelyard.language.encoders.loading import Encoder, load_encoder
from steelyard.language.encoders.vocabulary import tokens_about
from steelyard.schema.columns import ColumnReader
from steelyard.schema.inference import IDS_LEFT_OUT, ids_left_out
from steelyard.schema.inputs import ColumnSummary, Inputs
from steelyard.schema.kinds import is_named_id
from steelyard.schema.target import Target

Sides = tuple[str, str]

_MOST_COLUMNS = 40  # the most varied; every two of them are screened
_MOST_PAIRS = 10


def named_pairs(table: Table, given: PairsGiven) -> list[Sides] | None:
    """Return the pairs in "a,b", in ("a", "b") or in a list of those. "none" gives no pairs."""
    if given is None:
        return None
    entries = list[str | Sequence[str]]([given] if isinstance(given, str) else given)
    if entries == ["none"]:
        return []
    if len(entries) == 2 and all(isinstance(name, str) and table.has(name) for name in entries):
        entries = [list(map(str, entries))]
    pairs = {frozenset(sides): sides for sides in (_sides(table, entry) for entry in entries)}
    return list(pairs.values())


def _sides(table: Table, entry: str | Sequence[str]) -> Sides:
    named: Sequence[str] = entry
    if isinstance(entry, str):
        # A column's own name may hold a comma.
        cuts = [(entry[: m.start()], entry[m.end() :]) for m in re.finditer("[,，]", entry)]
        named = next((cut for cut in cuts if all(map(table.has, cut))), cuts[0] if cuts else ())
    if len(sides := tuple(dict.fromkeys(map(table.find, named)))) != 2:
        given = quoted(entry if isinstance(entry, str) else ",".join(entry))
        raise InputError(
            Phrase(f"{given} is not a pair of columns.", f"{given} 不是一对列。"),
            Phrase(
                f"Give two different columns, as in {option('pair', 'a,b')}.",
                f"请给出两个不同的列，例如 {option('pair', 'a,b')}。",
            ),
        )
    return sides[0], sides[1]


def without_pairs(recipe: Recipe) -> Recipe:
    """Return a recipe with its pairs' columns as texts, and no candidates that were for pairs."""
    if not recipe.columns or not any(column.of for column in recipe.columns):
        return recipe
    sides = {name: Column(name, "text") for column in recipe.columns for name in column.of or ()}
    columns = sides | {column.name: column for column in recipe.columns if not column.of}
    return structs.replace(recipe, columns=tuple(columns.values()), candidates=None)


@dataclass(frozen=True)
class Pairing:
    """A table whose inputs have been chosen. `dropped` are the columns that the user left out."""

    reader: ColumnReader
    recipe: Recipe
    target: Target
    inputs: Inputs
    dropped: Collection[str]

    def with_pairs(self, named: Sequence[Sides] | None, *, infers: bool) -> Inputs:
        """Return the inputs with the `named` pairs, or else the recipe's, or else any that tell."""
        recipe = self.recipe
        if named is not None:
            for name in (name for sides in named for name in sides):
                self._require_usable(name)
            return self._added([self._pair(sides) for sides in named])
        if recipe.columns is not None:
            stated = (self._located(column) for column in recipe.columns if column.of)
            usable = [pair for pair in stated if not {*pair.sources} & {*self.dropped}]
            return self._added(usable, keeps_sides=True)
        # A recipe's own candidates were written for the columns as they stand.
        may_infer = infers and recipe.candidates is None and self.target.task.is_supervised
        return self._added(list(self._inferred()) if may_infer else [])

    def _require_usable(self, name: str) -> None:
        if name == self.target.name or name in self.dropped:
            raise InputError(
                Phrase(
                    f"{quoted(name)} is the target or is left out, so it cannot be in a pair.",
                    f"{quoted(name)} 是目标列或已被去除，不能用于配对。",
                )
            )

    def _located(self, pair: Column) -> Column:
        first, second = map(self.reader.table.find, pair.sources)
        return structs.replace(pair, of=(first, second))

    def _texts(self, name: str) -> pl.Series:
        return as_text(self.reader.cells(name))

    def _pair(self, sides: Sides) -> Column:
        from steelyard.audit.pairing import order_matters  # which only a table of pairs waits for

        first, second = map(self._texts, sides)
        is_ordered = order_matters(first, second, self.target, self._encoder_across(sides))
        [name] = free_names([" ~ ".join(sides)], self.reader.table.cells.columns)
        return Column(name, "pair", of=sides, ordered=is_ordered)

    def _inferred(self) -> Iterator[Column]:
        columns = sorted(filter(self._may_pair, self.inputs.summaries), key=lambda c: -c.distinct)
        worded = [column for column in columns if _is_worded(column)][:_MOST_COLUMNS]
        if len(worded) < 2 or len(self.target.rows) < ENOUGH:
            return
        pairs = [self._pair(sides) for sides in self._telling(worded)]
        yield from pairs
        # Two records side by side also have their postcodes, prices and dates of birth compared.
        if any(not pair.ordered for pair in pairs):
            paired = {name for pair in pairs for name in pair.sources}
            rest = [column for column in columns if column.name not in paired][:_MOST_COLUMNS]
            yield from map(self._pair, self._telling(rest) if len(rest) > 1 else ())

    def _may_pair(self, column: ColumnSummary) -> bool:
        """Ids that resemble each other tell how the file was put together, and would be a leak."""
        is_read = column.used or column.kind == "id" or column.name == self.recipe.split.group
        is_key = is_named_id(column.name) or (column.kind == "id" and self._is_figures(column.name))
        is_wanted = column.name in self.recipe.keep or not is_key
        return is_read and is_wanted and column.name not in self.dropped

    def _is_figures(self, name: str) -> bool:
        """Return whether a column holds only short numbers, as a counter does."""
        return bool(self._texts(name).str.contains(r"^[0-9]{1,6}$").all())

    def _telling(self, columns: Sequence[ColumnSummary]) -> list[Sides]:
        from steelyard.audit.pairing import Screening

        names = [column.name for column in self.inputs.summaries if column in columns]
        screening = Screening({name: self._texts(name) for name in names}, self.target)
        candidates = list(combinations(names, 2))
        found = screening.telling(candidates, screening.by_wording())
        for sides in () if found else candidates:
            if encoder := self._encoder_across(sides):
                found += screening.telling([sides], screening.by_meaning(encoder, sides))
        return sorted(found[:_MOST_PAIRS], key=candidates.index)

    def _encoder_across(self, sides: Sides) -> Encoder | None:
        """Return an encoder for texts of like length in two languages, which share no wording."""
        kinds = {column.kind for column in self.inputs.summaries if column.name in sides}
        if (
            kinds != {"text"}
            or self.recipe.steps.encoder == "none"
            or self.recipe.effort == "quick"
        ):
            return None
        texts = [self._texts(name).drop_nulls().to_list() for name in sides]
        fewer, more = sorted(map(tokens_about, texts))
        if more > TIMES * fewer or len({*map(language_of_all, texts)}) == 1:
            return None
        name = self.recipe.steps.encoder
        try:
            return load_encoder(MULTILINGUAL.name if name == "auto" else name)
        except InputError:  # which the search meets too, and reports
            return None

    def _added(self, pairs: Sequence[Column], *, keeps_sides: bool = False) -> Inputs:
        """Unless their order matters, two columns are read only as a pair."""
        if not pairs:
            return self.inputs
        inputs = self.inputs
        paired = {name for pair in pairs for name in pair.sources}
        apart = {name for pair in pairs if pair.ordered or keeps_sides for name in pair.sources}
        columns = [column for column in inputs.columns if column.name not in paired - apart]
        values = {column.name: inputs.values[column.name] for column in columns}
        values |= {pair.name: self.reader.read(pair) for pair in pairs}
        summaries = [
            structs.replace(column, used=True, reason=None) if column.name in paired else column
            for column in inputs.summaries
        ]
        self.reader.findings[:] = [*map(_compared, pairs), *self._still_true(paired)]
        return Inputs((*columns, *pairs), values, summaries)

    def _still_true(self, paired: Collection[str]) -> Iterator[Finding]:
        for finding in self.reader.findings:
            if finding.code != IDS_LEFT_OUT:
                yield finding
            elif left := [name for name in finding.columns if name not in paired]:
                yield ids_left_out(left)


def _is_worded(column: ColumnSummary) -> bool:
    is_label = column.kind in ("category", "id") and column.distinct >= ENOUGH
    return column.kind == "text" or is_label


def _compared(pair: Column) -> Finding:
    first, second = map(quoted, pair.sources)
    none = option("pair", "none")
    fact = Phrase(f"The model compares {first} with {second}.", f"模型会比较 {first} 和 {second}。")
    order = Phrase("Swapping them changes no answer.", "两者互换不会改变任何结果。")
    if pair.ordered:
        order = Phrase("It also reads each on its own.", "它也会分别读取这两列。")
    otherwise = Phrase(
        f"If they are no pair, use {none}.",
        f"如果它们不是一对，请使用 {none}。",
        Advice("pair", "none"),
    )
    return Finding("pair", fact + order + otherwise, pair.sources)
