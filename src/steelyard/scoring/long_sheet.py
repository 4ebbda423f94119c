"""The truth and the answers of a file that is too long to hold, a batch at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from steelyard.core.arrays import Ints
from steelyard.core.findings import Finding
from steelyard.io.cells import as_text
from steelyard.io.table import Table
from steelyard.schema.columns import ColumnReader
from steelyard.schema.labels import places_in
from steelyard.schema.target import MOST_CLASSES, Target, missing_target, too_many_labels
from steelyard.scoring.columns import AnswerSheet, Columns

_MINIATURE_ROWS = 100_000
_MOST_SPELLINGS = 10 * MOST_CLASSES


@dataclass(frozen=True)
class LongSheet:
    """A first pass counts the labels. The task and classes are then those of a miniature of the
    file, which has each label about as often, so that they are found just as for a short file."""

    batches: Callable[[], Iterator[Table]]
    reader: ColumnReader
    target: Target  # of the miniature
    spellings: pl.Series
    codes: Ints  # each spelling's class, or -1

    @classmethod
    def open(
        cls,
        batches: Callable[[], Iterator[Table]],
        reader: ColumnReader,
        truth: str,
        model: Columns,
        find_truth: Callable[[AnswerSheet], Target],
    ) -> "LongSheet":
        truth = reader.table.find(truth)
        counted = _count_labels(batches(), [truth, *filter(None, [model.pred])])
        own, *others = map(_in_miniature, counted)
        cells = {truth: own["label"]}
        for each in others:
            labels = (
                each["label"]
                if len(each) <= len(own)
                else each["label"].unique(maintain_order=True)
            )
            repeated = np.resize(labels.to_numpy(), len(own)) if len(labels) else [""] * len(own)
            cells[model.pred or ""] = pl.Series(repeated, dtype=pl.String)
        small = replace(reader.table, cells=pl.DataFrame(cells), row_numbers=own["row"].to_numpy())
        looker = ColumnReader(small, reader.options)
        target = find_truth(AnswerSheet.of(looker))
        if target.task.classes and len(counted[0]) >= _MOST_SPELLINGS:
            raise too_many_labels(len(counted[0]))
        reader.findings.extend(each for each in looker.findings if each.code == "labels-merged")
        spellings, codes = counted[0]["label"], np.full(len(counted[0]) + 1, -1)
        if target.task.classes:
            codes[places_in(spellings, own["label"].gather(target.rows))] = target.values
        return cls(batches, reader, target, spellings, codes)

    def parts(self) -> Iterator[tuple[AnswerSheet, Target]]:
        """Once they have all been taken, the reader has the findings of the whole file."""
        name, unusable, examples = self.target.name, 0, pl.Series(dtype=pl.String)
        for table in self.batches():
            reader = self.reader.following(table)
            if self.target.task.classes:
                values = self.codes[places_in(self.spellings, as_text(table.column(name)))]
                usable = values >= 0
            else:
                values = reader.read(reader.describe(name, "number")).to_numpy()
                usable = ~np.isnan(values)
            unusable += len(table) - int(usable.sum())
            more = as_text(table.column(name).filter(~usable))
            examples = pl.concat([examples, more]).unique(maintain_order=True).head(10)
            yield (
                AnswerSheet.of(reader),
                replace(self.target, rows=np.flatnonzero(usable), values=values[usable]),
            )
        missing: Sequence[Finding] = [missing_target(name, examples, unusable)] * (unusable > 0)
        self.reader.findings[:0] = [*table.findings, *missing]


def _count_labels(batches: Iterator[Table], names: list[str]) -> list[pl.DataFrame]:
    """Per column: each spelling, its rows and its first row. A column of amounts is cut short."""
    schema = {"label": pl.String, "rows": pl.Int64, "row": pl.Int64}
    counted = [pl.DataFrame(schema=schema) for _ in names]
    for table in batches:
        for at, name in enumerate(names):
            if len(counted[at]) < _MOST_SPELLINGS:
                own = pl.DataFrame({"label": table.column(name), "row": table.row_numbers})
                own = own.group_by("label").agg(
                    rows=pl.len().cast(pl.Int64), row=pl.col("row").min()
                )
                own = own.with_columns(label=as_text(own["label"])).drop_nulls()
                merged = (
                    pl.concat([counted[at], own])
                    .group_by("label")
                    .agg(pl.sum("rows"), pl.min("row"))
                )
                counted[at] = merged.sort("row").head(_MOST_SPELLINGS)
        if len(counted[0]) >= _MOST_SPELLINGS:
            break
    return counted


def _in_miniature(counted: pl.DataFrame) -> pl.DataFrame:
    """Rare labels keep their counts, and a commoner label stays the commoner."""
    rows = counted["rows"].to_numpy()
    scaled = np.maximum(rows * min(_MINIATURE_ROWS / max(rows.sum(), 1), 1), np.minimum(rows, 3))
    commoner = counted["rows"].rank("dense").to_numpy() * (rows > 3) * (len(rows) <= 20)
    return counted[np.repeat(np.arange(len(rows)), np.ceil(scaled).astype(np.int64) + commoner)]
