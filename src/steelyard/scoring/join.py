"""Matching the rows of two tables by an id."""

import numpy as np
import polars as pl

from steelyard.core.arrays import Ints
from steelyard.core.errors import InputError
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase, counted, listed, quoted
from steelyard.io.table import Table
from steelyard.metrics.checks import Place
from steelyard.schema.labels import as_labels, places_in


def match_by_id(left: Table, right: Table, name: str) -> tuple[Ints, list[Finding]]:
    """Return each left row's place on the right, or -1, and findings on the unmatched ids."""
    ours, theirs = _ids(left, name), _ids(right, name)
    matched = places_in(theirs, ours)
    if (matched < 0).all():
        raise InputError(
            Phrase(
                f"No {quoted(name)} is in both files: {left.source.name} has {_some(ours)} and "
                f"{right.source.name} has {_some(theirs)}.",
                f"两个文件没有共同的 {quoted(name)}：{left.source.name} 中是 {_some(ours)}，"
                f"{right.source.name} 中是 {_some(theirs)}。",
            )
        )
    lonely = (
        (ours.filter(matched < 0), left, right),
        (theirs.filter(~np.isin(np.arange(len(theirs)), matched)), right, left),
    )
    return matched, [_unmatched(name, *side) for side in lonely if len(side[0])]


def _some(ids: pl.Series) -> str:
    return listed(ids.head(11).to_list(), 10)


def _ids(table: Table, name: str) -> pl.Series:
    ids = as_labels(table.column(table.find(name)))
    where = table.source.name
    blank = Phrase(f"has no {quoted(name)}", f"没有 {quoted(name)}")
    Place(where, table.row_numbers).refuse(ids.is_null().to_numpy(), blank)
    repeated = ids.filter(ids.is_duplicated()).unique(maintain_order=True)
    if len(repeated):
        raise InputError(
            Phrase(
                f"{where} has {counted(len(repeated), 'repeated id')}: {_some(repeated)}.",
                f"{where} 中有 {len(repeated):,} 个重复的标识：{_some(repeated)}。",
            ),
            hint=Phrase("Each id must stand for one row.", "每个标识只能对应一行。"),
        )
    return ids


def _unmatched(name: str, ids: pl.Series, table: Table, other: Table) -> Finding:
    here = table.source.name
    there = other.source.name
    message = Phrase(
        f"Left out {counted(len(ids), 'id')} of {here} that {there} lacks: {_some(ids)}.",
        f"{here} 中有 {len(ids):,} 个标识不在 {there} 中，已略去：{_some(ids)}。",
    )
    return Finding("unmatched-ids", message, (name,), "warning")
