"""Which columns a model is given, and a summary of each."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl
from msgspec.structs import replace

from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, option, quoted
from steelyard.core.options.checks import missing_codes
from steelyard.core.recipe import Column
from steelyard.core.spellings import merge_spellings
from steelyard.core.values import Kind, Value
from steelyard.io.cells import as_text, tidy, with_a_value
from steelyard.io.numbers import holds_codes
from steelyard.schema.columns import ColumnReader
from steelyard.schema.inference import Inference
from steelyard.schema.kinds import holds_numbers, infer_kind
from steelyard.schema.missing import without_codes

_MOST_LABELS_JOINED = 10_000  # merging spellings is a Python loop, too slow for a mere summary
_DROPPED = Phrase("set aside on request", "按要求不作为输入")
_CONSTANT = Phrase("the same in every row", "每一行都相同")
_SPILLED = Phrase("it has no name, and hardly any values", "没有列名，也几乎没有值")
_UNUSABLE = {
    "id": Phrase("it only identifies rows", "只是行的标识"),
    "empty": Phrase("it has no values", "没有任何值"),
}


class ColumnSummary(Value, frozen=True):
    name: str
    kind: Kind
    used: bool
    missing: int
    distinct: int
    summary: str
    reason: Phrase | None = None  # why it is not used


class PairSummary(Value, frozen=True):
    name: str
    columns: tuple[str, ...]
    ordered: bool


def pairs_among(columns: Sequence[Column]) -> list[PairSummary]:
    return [PairSummary(pair.name, pair.sources, pair.ordered) for pair in columns if pair.of]


@dataclass(frozen=True)
class Inputs:
    columns: tuple[Column, ...]  # those that are used
    values: dict[str, pl.Series]
    summaries: list[ColumnSummary]  # all but the target


def choose_inputs(
    reader: ColumnReader,
    target: str | None,
    drop: Sequence[str] = (),
    keep: Sequence[str] = (),
    stated: Sequence[Column] | None = None,
    kinds: Mapping[str, Kind] | None = None,
) -> Inputs:
    """Choose and read the inputs. A kind is inferred unless in `kinds` or `stated` by a recipe.

    The target's codes for missing values are found with theirs, and kept by the reader.
    """
    table = reader.table
    chosen = {table.find(name): kind for name, kind in (kinds or {}).items()}
    dropped, kept = {table.locate(name) for name in drop}, {table.find(name) for name in keep}
    given = {table.find(column.name): column for column in stated or ()}
    _refuse_conflicts(target, dropped, kept | given.keys() | chosen.keys(), kept)
    given = {
        name: column
        for name, column in given.items()
        if chosen.get(name, column.kind) == column.kind
    }
    if stated is not None:
        dropped |= set(table.cells.columns) - given.keys() - kept - chosen.keys()

    typed = {}
    summaries = {}
    inferred = Inference(reader, target)
    for name in table.cells.columns:
        if name == target:
            continue
        cells = reader.cells(name)
        kind = given[name].kind if name in given else chosen.get(name)
        if kind is None and name not in dropped | kept and inferred.is_spill(name, cells):
            summaries[name] = _summarize(name, tidy(cells), infer_kind(name, cells), _SPILLED)
            continue
        kind = kind or (infer_kind(name, cells) if name in dropped else inferred.kind(name, kept))
        if kind == "id" and name in kept:
            kind = _kind_of_kept_id(cells)
        if reason := _UNUSABLE.get(kind) or (_DROPPED if name in dropped else None):
            summaries[name] = _summarize(name, tidy(cells), kind, reason)
            continue
        column = replace(given[name], name=name) if name in given else reader.describe(name, kind)
        column = replace(column, missing=missing_codes(column.missing))
        typed[name] = column, reader.read(column)

    inferred.report()
    columns = []
    values = {}
    for name, (column, read) in without_codes(reader, typed, target).items():
        reason = _CONSTANT if read.n_unique() == 1 and len(read) > 1 else None
        shown = tidy(read) if column.kind == "text" else read
        summaries[name] = _summarize(name, shown, column.kind, reason)
        if reason is None:
            columns.append(column)
            values[name] = read
    return Inputs(
        tuple(columns), values, [summaries[n] for n in table.cells.columns if n != target]
    )


def read_by_schema(
    reader: ColumnReader, columns: Sequence[Column], known: Mapping[str, Sequence[str]] = {}
) -> dict[str, pl.Series]:
    """Read another file's columns as the training file's were, whose labels may be `known`."""
    blanks = {
        column.name: pl.repeat(None, len(reader.table), dtype=pl.String, eager=True)
        for column in columns
        if column.optional and not reader.table.has(column.name)
    }
    columns = [column for column in columns if column.name not in blanks]
    found = {name: reader.table.find(name) for column in columns for name in column.sources}
    uses = Counter(found.values())
    for wanted, name in found.items():
        # With MEASURE and Measure among the inputs, neither may stand in for the other.
        if name != wanted and uses[name] > 1:
            hint = Phrase("The model needs it.", "模型需要这一列。")
            raise reader.table.no_column(wanted, hint)
    return {
        column.name: reader.read(column, known.get(column.name, ())) for column in columns
    } | blanks


def by_source(columns: Sequence[Column], values: Mapping[str, pl.Series]) -> dict[str, pl.Series]:
    """Return the values under the table's own names, with each pair taken apart."""
    sides = {
        name: side
        for column in columns
        if column.of
        for name, side in zip(column.of, values[column.name].struct.unnest(), strict=True)
    }
    return sides | {column.name: values[column.name] for column in columns if not column.of}


def _refuse_conflicts(
    target: str | None, dropped: set[str], wanted: set[str], kept: set[str]
) -> None:
    if target is not None and target in dropped | wanted:
        problem = Phrase(f"{quoted(target)} is the target.", f"{quoted(target)} 是目标列。")
        hint = Phrase(
            "It cannot also be an input, kept or dropped.", "它不能再作为输入保留或去除。"
        )
        raise InputError(problem, hint)
    if both := dropped & kept:
        name = quoted(min(both))
        drop = option("drop")
        keep = option("keep")
        raise InputError(
            Phrase(f"{name} is both dropped and kept.", f"{name} 既被去除又被保留。"),
            hint=Phrase(f"Choose {drop} or {keep}.", f"请在 {drop} 和 {keep} 中选择一个。"),
        )


def _kind_of_kept_id(cells: pl.Series) -> Kind:
    valued = with_a_value(tidy(cells))
    return "number" if holds_numbers(valued) and not holds_codes(valued) else "text"


def _summarize(name: str, values: pl.Series, kind: Kind, reason: Phrase | None) -> ColumnSummary:
    present = values.drop_nulls() if values.has_nulls() else values
    if kind == "category" and present.n_unique() <= _MOST_LABELS_JOINED:
        present = present.replace(merge_spellings(dict(present.rename("x").value_counts().rows())))
    if present.is_empty():
        summary = ""
    elif present.dtype.is_numeric():
        summary = f"{present.min():.10g} … {present.max():.10g}"  # type: ignore[str-bytes-safe]
    elif present.dtype.is_temporal():
        summary = " … ".join(as_text(present.sort().gather([0, -1])))
    elif kind == "category":
        counts = present.rename("label").value_counts(name="rows")
        commonest = counts.sort(["rows", "label"], descending=[True, False]).head(3)
        summary = ", ".join(f"{label[:30]} ({rows:,})" for label, rows in commonest.iter_rows())
    else:
        summary = present[0][:60]
    return ColumnSummary(
        name, kind, reason is None, values.null_count(), present.n_unique(), summary, reason
    )
