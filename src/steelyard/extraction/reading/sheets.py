"""Sheets with a column for each field: written with some marks filled in, and read back."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from steelyard.core.arrays import Bools
from steelyard.core.errors import InputError
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, counted, quoted
from steelyard.extraction.reading.examples import Examples, broken_rows
from steelyard.extraction.reading.marking import holds_lists, read_marking
from steelyard.extraction.reading.marks import TextMarks
from steelyard.extraction.reading.searching import plain
from steelyard.io.reader import Data, read_table
from steelyard.io.table import Table, free_names
from steelyard.labelling.matching import matched_rows
from steelyard.labelling.sheet import REASONS, own_columns
from steelyard.metrics.spans.tally import Marks
from steelyard.model.extractor import BETWEEN_VALUES, texts_in

_NOT_TICKED = {"", "0", "no", "n", "false", "否"}


def without_targets(table: Table, targets: Sequence[str]) -> Table:
    kept = [column for column in table.cells if column.name not in targets]
    return replace(table, cells=pl.DataFrame(kept))


def checked_column(inputs: Table) -> str:
    return free_names(["checked"], inputs.cells.columns)[0]


def field_columns(examples: Examples) -> dict[str, str]:
    """Return each field's column in a sheet. A field that has one in the table keeps it."""
    table = examples.table
    fields = [name for name in examples.targets if not holds_lists(texts_in(table, name))]
    fields = list(dict.fromkeys([*fields, *examples.fields]))
    inputs = without_targets(table, examples.targets)
    taken = [*inputs.cells.columns, *own_columns(inputs), checked_column(inputs), "probability"]
    return dict(zip(fields, free_names(fields, taken), strict=True))


def field_cells(
    columns: Mapping[str, str], texts: Sequence[str], marks: Sequence[Marks]
) -> list[pl.Series]:
    def cell(field: str, text: str, own: Marks) -> str | None:
        return BETWEEN_VALUES.join(text[m.start : m.end] for m in own if m.field == field) or None

    rows = list(zip(texts, marks, strict=True))
    return [
        pl.Series(name, [cell(field, *row) for row in rows], pl.String)
        for field, name in columns.items()
    ]


def is_marking_sheet(table: Table, data: Data) -> bool:
    sheet = read_table(data)
    suggested = own_columns(table)[1]
    if not (sheet.has(checked_column(table)) and sheet.has(suggested)):
        return False
    return holds_lists(texts_in(sheet, suggested))


def with_sheet(examples: Examples, data: Data, separator: str | None) -> Examples:
    """Lay a sheet of suggestions, or of suspect labels, over the examples."""
    inputs = without_targets(examples.table, examples.targets)
    row, suggested, why = own_columns(inputs)
    sheet = read_table(data, {}, expected=[row])
    rows = matched_rows(inputs, sheet, "")
    texts = [examples.texts[place] for place in rows]
    columns = field_columns(examples)
    if not any(map(sheet.has, columns.values())):  # it may have the spans themselves
        columns = {examples.targets[0]: examples.targets[0]}
    names = [*map(sheet.find, columns.values())]
    is_suggestion = sheet.has(why) and sheet.has(suggested)
    before: Sequence[TextMarks] = [examples.marks[place] for place in rows]
    if is_suggestion:
        before = read_marking(sheet, [sheet.find(suggested)], texts, countings=()).rows
    as_written = field_cells(columns, texts, [own.marks for own in before])
    is_edited = np.any(
        [_differ(texts_in(sheet, cells.name), cells) for cells in as_written], axis=0
    )
    is_done = _checked(sheet, checked_column(inputs), is_edited) if is_suggestion else is_edited

    unchecked = int((~is_done).sum())
    marking = read_marking(
        sheet, names, texts, separator=separator, fields=[*columns], known=examples.fields
    )
    after = [
        new if edited else old
        for new, old, edited in zip(marking.rows, before, is_edited, strict=True)
    ]
    is_done[broken_rows(replace(marking, rows=after), sheet, int(is_done.sum()), examples.text)] = (
        False
    )
    marks, tested, chosen = list(examples.marks), list(examples.tested), set(examples.chosen)
    random = {plain(REASONS["random"].en), plain(REASONS["random"].zh)}
    reasons = texts_in(sheet, why) if is_suggestion else []
    for at in np.flatnonzero(is_done).tolist():
        place = int(rows[at])
        marks[place] = after[at]
        if is_suggestion or place not in examples.rows:
            tested[place] = after[at]
            is_fair = is_suggestion and plain(reasons[at]) in random
            (chosen.discard if is_fair else chosen.add)(place)
    findings = [
        _applied(sheet.source.name, int(is_done.sum()), unchecked, is_suggestion),
        *marking.issues.findings(sheet, names),
    ]
    return replace(
        examples,
        marks=marks,
        tested=tested,
        chosen=chosen,
        rows=np.union1d(examples.rows, rows[is_done]),
        findings=[*examples.findings, *findings],
    )


def _differ(cells: Sequence[str], written: pl.Series) -> list[bool]:
    return [
        plain(a).lstrip("'") != plain(b or "").lstrip("'")
        for a, b in zip(cells, written, strict=True)
    ]


def _checked(sheet: Table, column: str, is_edited: Bools) -> Bools:
    """A guess that nobody has looked at is no label.

    Without ticks, a person is taken to have worked down the sheet as far as the last change.
    """
    ticks = texts_in(sheet, column) if sheet.has(column) else [""] * len(sheet)
    is_ticked = np.array([plain(tick) not in _NOT_TICKED for tick in ticks])
    if is_ticked.any():
        return is_ticked | is_edited
    if is_edited.any():
        return np.arange(len(sheet)) <= np.flatnonzero(is_edited)[-1]
    name = sheet.source.name
    raise InputError(
        Phrase(f"No row of {name} is changed or ticked.", f"{name} 中没有任何一行被修改或勾选。"),
        Phrase(
            f"Correct the guesses, and put an x under {quoted(column)} in each row that you "
            "have read.",
            f"请改正模型的猜测，并在看过的每一行的 {quoted(column)} 列填上 x。",
        ),
    )


def _applied(name: str, done: int, left: int, is_suggestion: bool) -> Finding:
    if not is_suggestion:
        message = Phrase(
            f"{name} corrected {counted(done, 'row')}. They are trained on as corrected and tested "
            "as they were, since correcting only what a model disputes would flatter it.",
            f"{name} 更正了 {done:,} 行。训练时用更正后的标注，测试时仍用原有的，"
            "因为只更正模型存疑之处会使得分虚高。",
        )
    else:
        message = Phrase(
            f"{name} added {counted(done, 'marked row')}.", f"{name} 新增了 {done:,} 个已标注的行。"
        )
        if left:
            message += Phrase(
                f"Left out {counted(left, 'row')} that nobody seems to have checked.",
                f"另有 {left:,} 行看来还没有核对，已略去。",
            )
    return Finding("labels-applied", message)
