"""What the worker's process is asked to do. Each operation calls what the command line would."""

from collections.abc import Sequence
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

import steelyard
from steelyard.core.arrays import Ints
from steelyard.core.errors import InputError
from steelyard.core.findings import Finding
from steelyard.core.messages import Lang
from steelyard.core.options.declaring import picked
from steelyard.core.options.shared import FileOptions, ReadOptions
from steelyard.io.cells import as_text
from steelyard.io.numbers import in_multiples
from steelyard.io.reader import read_batches, read_table
from steelyard.io.table import Table
from steelyard.io.writer import table_bytes
from steelyard.labelling.corrections import merge_labels, with_label_column
from steelyard.text.result import MATCH

_ROWS_PREVIEWED = 20
_MOST_REVIEWED = 500  # more than anyone reviews at a sitting


def _table(data: Path, options: dict[str, Any]) -> Table:
    target = options.get("target")
    return read_table(data, picked(options, ReadOptions), expected=[target] if target else [])


def finding_form(finding: Finding, lang: Lang) -> dict[str, Any]:
    """Return a finding's JSON, with the options that it advises."""
    advice = [advice._asdict() for advice in finding.advice]
    said = {"code": finding.code, "message": finding.message.say(lang)}
    return said | {"columns": [*finding.columns], "severity": finding.severity, "advice": advice}


def command(
    name: str, arguments: list[Any], options: dict[str, Any], report: bool = False
) -> tuple[dict[str, Any], dict[str, bytes]]:
    """Return the JSON form of a public function's result, and the files that it makes."""
    result = attrgetter(name)(steelyard)(*arguments, **options)
    form = result.to_dict()
    files = {"report.html": result.to_html().encode()} if report else {}
    if name == "inspect":
        form["findings"] = [finding_form(finding, result.lang) for finding in result.findings]
    for method, table in result.consensus.items() if name == "agree" else ():
        files[f"consensus-{method}.csv"] = table_bytes(table, Path("consensus.csv"))
    return form, files


def analyse_column(name: str, options: dict[str, Any]) -> dict[str, Any]:
    """Run a text command on a table, and return its JSON with the first rows that it wrote."""
    if "among" in options:  # which has its own way of being read
        path, reading = options["among"]
        options = options | {"among": read_table(path, picked(reading, ReadOptions))}
    form, _ = command(f"text.{name}", [None], options)
    matched = [MATCH + options["among_column"]] if "among_column" in options else []
    shown = [*dict.fromkeys([options["column"], *matched, *form["added_columns"]])]
    return form | {"preview": first_rows(options["out"], shown, only="among" not in options)}


def first_rows(out: Path, first: list[str], only: bool = False) -> list[list[list[str | None]]]:
    """Return the top of a table that a command wrote, with these columns first."""
    reading: FileOptions = {} if out.suffix == ".parquet" else {"header": 1}
    cells = next(read_batches(out, reading, rows=_ROWS_PREVIEWED)).cells
    others = [] if only else [column for column in cells.columns if column not in first]
    return _cells(cells, [name for name in first if name in cells.columns] + others)


def sheets_in(data: Path) -> list[str]:
    """Return a workbook's sheets, with the one that looks like the data first."""
    try:
        table = next(read_batches(data))
    except InputError as error:
        if not error.advice:
            raise
        return []  # it is said when the table is first used, and can then be mended
    others = (
        a.value or () for finding in table.findings for a in finding.advice if a.option == "sheet"
    )
    return [table.source.sheet, *next(others, ())] if table.source.sheet else []


class Outline(NamedTuple):
    columns: list[str]
    rows: Ints  # their numbers


def outline(data: Path, options: dict[str, Any]) -> Outline:
    table = _table(data, options)
    return Outline(table.cells.columns, table.row_numbers)


def keeps_labels(data: Path, old: dict[str, Any], new: dict[str, Any], rows: list[int]) -> bool:
    """Return whether a new way of reading has the same labelled rows, and their column."""
    before, after = (_table(data, options) for options in (old, new))
    was, now = (table.cells.filter(np.isin(table.row_numbers, rows)) for table in (before, after))
    if was.shape != now.shape or before.has(old["target"]) != after.has(old["target"]):
        return False
    return old.get("encoding") != new.get("encoding") or all(
        as_text(a.alias("")).equals(as_text(b.alias(""))) for a, b in zip(was, now, strict=True)
    )


def _cells(frame: pl.DataFrame, names: Sequence[str]) -> list[list[list[str | None]]]:
    """Return each row as pairs of a name and a cell, since a JSON object has no order."""
    columns = [as_text(frame.get_column(name).alias("")).to_list() for name in names]
    return [
        [[*pair] for pair in zip(names, row, strict=True)] for row in zip(*columns, strict=True)
    ]


def suggest(data: Path, options: dict[str, Any]) -> dict[str, Any]:
    """Return the JSON of `suggest`, with each row's cells and its reason as a key."""
    result = steelyard.suggest(data, **options)
    found = result.suggestions
    inputs = [name for name in found.cells.columns if name != result.summary.target]
    rows = zip(found.to_dicts(result.lang), found.reasons, _cells(found.cells, inputs), strict=True)
    suggestions = [row | {"why": why, "cells": cells} for row, why, cells in rows]
    return result.to_dict() | {"suggestions": suggestions}


def suspects(path: Path, target: str, multiple: str | None) -> list[dict[str, Any]]:
    """Read a fit's suspect labels, whose own three columns come first.

    Amounts are written with their `multiple`, which may be empty, as they are to be typed.
    """
    if path.read_bytes().count(b"\n") < 2:
        return []
    frame = read_table(path, {"header": 1}).cells.head(_MOST_REVIEWED)
    own = frame.columns[:3]
    others = [column for column in frame.columns[3:] if column != target]
    if multiple is not None:
        guesses, labels = (frame[name].cast(pl.Float64, strict=False) for name in (own[1], target))
        frame = frame.with_columns(
            in_multiples(guesses.round_sig_figs(4), multiple),
            in_multiples(labels, multiple).fill_null(frame[target]),
        )
    return [
        {"row": int(row), "suggested": guess, "label": label, "why": "suspect", "cells": cells}
        for (row, guess, label), cells in zip(
            frame[[*own[:2], target]].iter_rows(), _cells(frame, others), strict=True
        )
    ]


def labelled_rows(data: Path, options: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the rows that were last given a label, each with the label that stands."""
    table, target = with_label_column(_table(data, options), options["target"], may_add=True)
    places = {number: at for at, number in enumerate(table.row_numbers.tolist())}
    given = [entry for entry in options["labels"].entries if entry.label and entry.row in places]
    standing = {entry.row: entry for entry in given}
    latest = [entry for entry in given if standing[entry.row] is entry][::-1][:_MOST_REVIEWED]
    rows = table.cells[[places[entry.row] for entry in latest]]
    cells = _cells(rows, [column for column in table.cells.columns if column != target])
    return [
        entry._asdict() | {"cells": row_cells}
        for entry, row_cells in zip(latest, cells, strict=True)
    ]


def export(data: Path, options: dict[str, Any], out: Path) -> None:
    """Write the table with the labels that it was given."""
    table, target = with_label_column(_table(data, options), options["target"], may_add=True)
    merged = merge_labels(table, target, [options["labels"]]).table
    out.write_bytes(table_bytes(merged.cells, out, merged.untyped, percentages=merged.percentages))
