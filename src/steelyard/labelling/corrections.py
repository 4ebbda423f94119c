"""Laying new labels over a table's labels. The table's own file is never changed."""

import difflib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

import numpy as np
import polars as pl

from steelyard.core.arrays import Bools, Ints
from steelyard.core.errors import InputError
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, counted, quoted
from steelyard.io.cells import as_text, tidy
from steelyard.io.reader import Data, read_table
from steelyard.io.table import Table, loosely
from steelyard.labelling.given import GivenLabel, GivenLabels
from steelyard.labelling.matching import matched_rows
from steelyard.labelling.sheet import REASONS, own_columns
from steelyard.schema.labels import as_labels, places_in

_A_SLIP = 0.8  # how alike a name must be to a column's to be taken for a typing mistake

LabelSource: TypeAlias = Data | GivenLabels
LabelSources: TypeAlias = LabelSource | Sequence[LabelSource]


def label_sources(given: LabelSources) -> list[LabelSource]:
    """Take one table, which may be a list of rows, or several."""
    if isinstance(given, GivenLabels):
        return [given] if given.has_labels else []
    if isinstance(given, list | tuple) and not any(isinstance(item, Mapping) for item in given):
        return list(given)
    return [] if given is None else [given]


class _Round(NamedTuple):
    """One round of labelling, by the rows' places in the table."""

    rows: Ints
    labels: pl.Series
    is_chosen: Bools | None  # for being hard; None in a review of suspect labels
    skipped: Sequence[int]
    empty: int  # the count of rows that were offered and left empty
    file: str | None = None


@dataclass(frozen=True)
class Merged:
    table: Table
    chosen: Bools  # the rows whose labels are there because a model found them hard
    uncorrected: pl.Series  # the labels, but for the changes in lists of suspects
    skipped: frozenset[int] = frozenset()  # rows that were suggested, and left empty
    has_suggestions: bool = False

    def labels(self, target: str) -> pl.Series:
        return as_text(self.table.column(target))


def with_label_column(table: Table, name: str, *, may_add: bool) -> tuple[Table, str]:
    """Find the target. A table that nobody has labelled yet need not have its column."""
    if not may_add:
        return table, table.find(name)
    present = [*map(loosely, table.cells.columns)]
    alike = difflib.get_close_matches(loosely(name), present, cutoff=_A_SLIP)
    if any(abs(len(column) - len(loosely(name))) < 2 for column in alike):
        return table, table.find(name)
    message = Phrase(
        f"{table.source.name} has no column {quoted(name)}, so it was taken to have no labels yet.",
        f"{table.source.name} 中没有 {quoted(name)} 列，因此视为还没有任何标签。",
    )
    cells = table.cells.hstack([pl.Series(name, [None] * len(table), pl.String)])
    findings = (*table.findings, Finding("no-labels-yet", message))
    return replace(table, cells=cells, findings=findings), name


def merge_labels(table: Table, target: str, sources: Sequence[LabelSource]) -> Merged:
    """Apply the labels in order, so that a later one wins. An empty cell changes nothing."""
    merged = Merged(table, np.zeros(len(table), dtype=bool), as_text(table.column(target)))
    for source in sources:
        if isinstance(source, GivenLabels):
            rounds = _rounds_given(table, source)
        else:
            rounds = [_read_sheet(merged.table, target, source)]
        for labelled in rounds:
            merged = _apply(merged, target, labelled)
    return merged


def _rounds_given(table: Table, given: GivenLabels) -> list[_Round]:
    """Return the answers to suggestions and then the reviews, if each has any label."""
    places = {number: at for at, number in enumerate(table.row_numbers.tolist())}
    entries = [entry for entry in given.entries if entry.row in places and entry.label is not None]
    # One that holds only invisible marks is a skip, as it would be in a sheet.
    is_blank = tidy(pl.Series([entry.label for entry in entries], dtype=pl.String)).is_null()
    entries = [
        e._replace(label="") if blank else e for e, blank in zip(entries, is_blank, strict=True)
    ]
    answers = [entry for entry in entries if entry.label and entry.why != "suspect"]
    reviews = [entry for entry in entries if entry.label and entry.why == "suspect"]
    skipped = [places[e.row] for e in entries if e.label == "" and e.why != "suspect"]

    def columns(filled: list[GivenLabel]) -> tuple[Ints, pl.Series]:
        return np.array([places[e.row] for e in filled]), pl.Series([e.label for e in filled])

    rounds = []
    if answers:
        is_chosen = np.array([entry.why != "random" for entry in answers])
        rounds.append(_Round(*columns(answers), is_chosen, skipped, len(skipped)))
    if reviews:
        rounds.append(_Round(*columns(reviews), None, (), 0))
    return rounds


def _read_sheet(table: Table, target: str, data: Data) -> _Round:
    row, _, why = own_columns(table)
    whole = read_table(data, {}, expected=[row, target])
    is_filled = tidy(whole.column(whole.find(target))).is_not_null().to_numpy()
    sheet = whole.take(np.flatnonzero(is_filled))
    is_suggested = sheet.has(why) and sheet.locate(why) not in table.cells.columns
    if is_suggested and not len(sheet):
        raise _nothing_filled_in(sheet, target)
    rows = matched_rows(table, sheet, target)
    labels = as_text(sheet.column(sheet.find(target)))
    _require_one_label(sheet, target, rows, labels)
    file = sheet.source.name if sheet.path else None
    empty = len(whole) - len(sheet)
    if not is_suggested:
        return _Round(rows, labels, None, (), empty, file)
    marks = tidy(pl.Series([REASONS["random"].en, REASONS["random"].zh]))
    is_random = tidy(sheet.column(sheet.locate(why))).is_in([*marks]).fill_null(False)
    numbers = as_labels(whole.column(whole.locate(row)).filter(~is_filled))
    skipped = places_in(pl.Series(table.row_numbers).cast(pl.String), numbers).tolist()
    return _Round(rows, labels, ~is_random.to_numpy(), skipped, empty, file)


def _apply(merged: Merged, target: str, new: _Round) -> Merged:
    table = merged.table
    labels = merged.labels(target)
    before = as_labels(labels.gather(new.rows))
    is_changed = before.ne_missing(as_labels(new.labels)).to_numpy()

    def changed(column: pl.Series) -> pl.Series:
        return column.clone().scatter(new.rows[is_changed], new.labels.filter(is_changed))

    if new.is_chosen is not None:
        chosen = merged.chosen.copy()
        chosen[new.rows] = new.is_chosen
        skipped = merged.skipped | {*new.skipped}
        merged = Merged(table, chosen, changed(merged.uncorrected), skipped, has_suggestions=True)
    added = int(before.is_null().sum())
    finding = _applied(new.file, added, int(is_changed.sum()) - added, new.empty)
    labels = changed(labels).alias(target)
    cells = pl.DataFrame([labels if column.name == target else column for column in table.cells])
    untyped = table.untyped | {target} if table.column(target).dtype.is_numeric() else table.untyped
    table = replace(table, cells=cells, findings=(*table.findings, finding), untyped=untyped)
    return replace(merged, table=table)


def _require_one_label(sheet: Table, target: str, rows: Ints, labels: pl.Series) -> None:
    pairs = pl.DataFrame({"row": rows, "label": as_labels(labels)})
    sheet.place(target, np.arange(len(sheet))).refuse(
        pairs.select(pl.col("label").n_unique().over("row") > 1).to_series().to_numpy(),
        Phrase("labels a row that is also given another label", "标注的行还被给出了另一个标签"),
    )


def _nothing_filled_in(sheet: Table, target: str) -> InputError:
    where = sheet.source.name
    name = quoted(target)
    return InputError(
        Phrase(f"{where} has no label in column {name}.", f"{where} 的 {name} 列中没有任何标签。"),
        hint=Phrase(
            "Fill that column in, and save the file. The guesses are never taken as labels.",
            "请填写该列并保存文件。模型的猜测不会被当作标签。",
        ),
    )


def _applied(file: str | None, added: int, changed: int, empty: int) -> Finding:
    where = Phrase(file, file + " ") if file else Phrase("Labelling", "后来的标注")
    message = Phrase(
        f"{where:en} added {counted(added, 'label')} and changed {changed:,}.",
        f"{where:zh}新增了 {added:,} 个标签，修改了 {changed:,} 个。",
    )
    if empty:
        message += Phrase(
            f"It leaves {counted(empty, 'row')} empty.", f"其中有 {empty:,} 行未填写。"
        )
    return Finding("labels-applied", message)
