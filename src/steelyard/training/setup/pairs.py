"""Adding to the inputs the pairs of columns that are named, or whose likeness tells."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from statistics import mode

import polars as pl
from msgspec import structs

from steelyard.audit.evidence import ENOUGH, TIMES
from steelyard.core.errors import InputError
from steelyard.core.findings import Finding
from steelyard.core.messages import Advice, Phrase, option, quoted, remedy
from steelyard.core.options.checks import PairsGiven
from steelyard.core.recipe import Column, Recipe, sides_beside
from steelyard.io.cells import as_text, spread_sample
from steelyard.io.table import Table, free_names
from steelyard.language.detection import detect
from steelyard.language.document import Language
from steelyard.language.encoders.catalog import MULTILINGUAL
from steelyard.language.encoders.loading import Encoder, load_encoder
from steelyard.language.encoders.vocabulary import tokens_about
from steelyard.schema.columns import ColumnReader
from steelyard.schema.inference import IDS_LEFT_OUT, ids_left_out
from steelyard.schema.inputs import ColumnSummary, Inputs
from steelyard.schema.kinds import is_named_id
from steelyard.schema.target import Target

Sides = tuple[str, str]

PAIR = "pair"  # the code of its findings
_MOST_COLUMNS = 40  # the most varied; every two of them are screened
_MOST_PAIRS = 10
_ROWS_LOOKED_AT = 300
_SHORT_FIGURES = r"^[0-9]{1,6}$"  # as a counter has
_CODE = r"^[!-~]+$"
_LONG_FIGURES = r"^[0-9]{7,}$"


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


def without_pairs(recipe: Recipe, reader: ColumnReader) -> Recipe:
    """Return a recipe with its pairs' columns apart, and no candidates that were for pairs."""
    if not recipe.columns or not any(column.of for column in recipe.columns):
        return recipe
    sides = (reader.table.find(side.name) for side in sides_beside(recipe.columns))
    apart = [reader.describe(name, reader.kind_of(name)) for name in sides]
    others = [column for column in recipe.columns if not column.of]
    return structs.replace(recipe, columns=(*apart, *others), candidates=None)


def added_by_matching(table: Table) -> list[str]:
    """Return the columns that matching adds, if this table is its output, labelled."""
    if not all(map(table.has, ("row", "rank", "match_row"))):
        return []
    names = ("row", "rank", "cosine", "distance", "probability", "prediction", "match_row")
    return [table.locate(name) for name in names if table.has(name)]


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
        return self._added(self._inferred() if may_infer else [])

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

    def _pair(self, sides: Sides, *, keeps_sides: bool = False) -> Column:
        from steelyard.audit.pairing import order_matters  # which only a table of pairs waits for

        [name] = free_names([" ~ ".join(sides)], self.reader.table.cells.columns)
        pair = Column(name, "pair", of=sides, missing=self.reader.missing)
        first, second = (self.reader.side(side, pair) for side in sides)
        is_ordered = keeps_sides or order_matters(
            first, second, self.target, self._encoder_across(sides)
        )
        return structs.replace(pair, ordered=is_ordered)

    def _inferred(self) -> list[Column]:
        columns = sorted(filter(self._may_pair, self.inputs.summaries), key=lambda c: -c.distinct)
        worded = [column for column in columns if self._is_worded(column)][:_MOST_COLUMNS]
        if len(worded) < 2 or len(self.target.rows) < ENOUGH:
            return []
        found = self._informative(worded)
        paired = {name for sides in found for name in sides}
        # Two cities or two amounts among other columns are an ordinary table's, and stay inputs.
        is_ordinary = any(column.name not in paired for column in self.inputs.columns) and all(
            column.kind in ("category", "number") for column in worded if column.name in paired
        )
        pairs = [self._pair(sides, keeps_sides=is_ordinary) for sides in found]
        # Two records side by side also have their postcodes, prices and dates of birth compared.
        rest = [column for column in columns if column.name not in paired][:_MOST_COLUMNS]
        if len(rest) > 1 and any(not pair.ordered for pair in pairs):
            pairs += map(self._pair, self._informative(rest))
        return pairs

    def _is_worded(self, column: ColumnSummary) -> bool:
        """Return whether a column holds texts, names or codes, such as phone numbers."""
        if column.kind == "text" or column.distinct < ENOUGH:
            return column.kind == "text"
        is_code = column.kind == "number" and self._all_match(column.name, _LONG_FIGURES)
        return is_code or column.kind in ("category", "id")

    def _may_pair(self, column: ColumnSummary) -> bool:
        """Ids that resemble each other tell how the file was put together, and would be a leak."""
        is_read = column.used or column.kind == "id" or column.name == self.recipe.split.group
        is_counter = column.kind == "id" and self._all_match(column.name, _SHORT_FIGURES)
        is_key = is_counter or (is_named_id(column.name) and self._all_match(column.name, _CODE))
        is_wanted = column.name in self.recipe.keep or not is_key
        return is_read and is_wanted and column.name not in self.dropped

    def _all_match(self, name: str, pattern: str) -> bool:
        return bool(
            as_text(self.reader.cells(name).head(_ROWS_LOOKED_AT)).str.contains(pattern).all()
        )

    def _informative(self, columns: Sequence[ColumnSummary]) -> list[Sides]:
        from steelyard.audit.pairing import Screening

        names = [column.name for column in self.inputs.summaries if column in columns]
        screening = Screening({name: self._texts(name) for name in names}, self.target)
        candidates = list(combinations(names, 2))
        found = screening.informative(candidates, screening.by_wording())
        for sides in () if found else filter(self._are_in_two_languages, candidates):
            if encoder := self._encoder_across(sides):
                found += screening.informative([sides], screening.by_meaning(encoder, sides))
            elif self.recipe.effort == "quick":
                self.reader.note(_not_compared(sides))
        return sorted(found[:_MOST_PAIRS], key=candidates.index)

    @cached_property
    def _languages(self) -> dict[str, tuple[Language, float]]:
        """Each text column's script, and its texts' mean length in tokens."""
        names = (column.name for column in self.inputs.summaries if column.kind == "text")
        samples = {n: spread_sample(self._texts(n).drop_nulls(), _ROWS_LOOKED_AT) for n in names}
        return {
            name: (mode(map(detect, texts)), tokens_about(texts.to_list()) / len(texts))
            for name, texts in samples.items()
            if len(texts)
        }

    def _are_in_two_languages(self, sides: Sides) -> bool:
        """Such texts share no wording. If they are of like length, they may share their meaning."""
        if not {*sides} <= self._languages.keys():
            return False
        languages, lengths = zip(*(self._languages[name] for name in sides), strict=True)
        return languages[0] != languages[1] and max(lengths) <= TIMES * min(lengths)

    def _encoder_across(self, sides: Sides) -> Encoder | None:
        name = self.recipe.steps.encoder
        if name == "none" or self.recipe.effort == "quick" or not self._are_in_two_languages(sides):
            return None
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


def still_compared(findings: Sequence[Finding], left_out: Collection[str]) -> list[Finding]:
    """Return the findings but for those of pairs that read a column which was left out since."""
    return [f for f in findings if f.code != PAIR or not {*f.columns} & {*left_out}]


def _not_compared(sides: Sides) -> Finding:
    first, second = map(quoted, sides)
    standard = remedy("effort", "standard")
    message = Phrase(
        f"{first} and {second} are in different languages, which a quick fit cannot compare. If "
        f"the target depends on their likeness, use {standard}.",
        f"{first} 和 {second} 的语言不同，快速训练无法比较它们。如果目标取决于两者是否相似，"
        f"请使用 {standard}。",
    )
    return Finding(PAIR, message, sides)


def _compared(pair: Column) -> Finding:
    first, second = map(quoted, pair.sources)
    none = option("pair", "none")
    fact = Phrase(f"The model compares {first} with {second}.", f"模型会比较 {first} 和 {second}。")
    order = Phrase("Swapping them changes no answer.", "两者互换不会改变任何结果。")
    if pair.ordered:
        order = Phrase("It also reads each on its own.", "它也会分别读取这两列。")
    otherwise = Phrase(
        f"To compare nothing, use {none}.",
        f"如果不想比较，请使用 {none}。",
        Advice("pair", "none"),
    )
    return Finding(PAIR, fact + order + otherwise, pair.sources)
