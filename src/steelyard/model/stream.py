"""The one path from the batches of a table to a model's columns, for any number of rows."""

from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from steelyard.core.concurrency.parallel import THIS_THREAD, Workers, in_order, one_blas_thread
from steelyard.io.folders import stacked
from steelyard.io.table import free_names
from steelyard.model.answers import Answered, Rows, answer
from steelyard.model.core import ModelCore
from steelyard.model.drift import DriftReport
from steelyard.model.explanation.explainer import Explainer
from steelyard.model.request import Request
from steelyard.schema.columns import ColumnReader

_BATCH_WORK = 1e9  # so that a short file still fills every core, and shows its progress
_MOST_ROWS = 20_000
_PIECES_A_TEXT = 10


@dataclass(frozen=True)
class _Job:
    """What each worker holds."""

    model: ModelCore
    request: Request
    explainer: Explainer | None
    jobs: int | None

    def run(self, rows: Rows) -> Answered:
        return answer(self.model, self.request, rows, self.explainer, self.jobs)


@dataclass
class AnswerStream:
    """Answers batches in order, and counts as it goes. `jobs` is the threads that encode texts."""

    model: ModelCore
    request: Request
    explainer: Explainer | None
    workers: Workers = THIS_THREAD
    jobs: int | None = 1
    rows: int = 0  # that were read
    counts: Any = 0  # of those: the rows that were given each class
    overruled: int = 0  # of those given: answers that are not the likeliest class
    drift: DriftReport = field(default_factory=DriftReport)

    def of(
        self, readers: Iterable[ColumnReader]
    ) -> Iterator[tuple[Rows, Answered, list[pl.Series]]]:
        """Yield each batch with its answers, and the columns to add to it."""
        batches: Iterable[Rows] = (
            Rows(reader.table, self.model.read(reader)) for reader in readers
        )
        top = self.request.top
        given = 0
        if top:
            batches = [self._best(batches, top)]
        job = _Job(self.model, self.request, self.explainer, self.jobs)
        for rows, found in self._run(job, batches, counts=not top):
            table = rows.table
            ranks = [pl.Series("rank", given + 1 + np.arange(len(table)))] if top else []
            added = [*found.output.columns(beside=()), *ranks, *found.extras]
            names = free_names([column.name for column in added], table.cells.columns)
            given = given + len(table)
            self.overruled = self.overruled + int(found.output.overruled.sum())
            yield rows, found, list(map(pl.Series.alias, added, names))

    def _run(
        self, job: _Job, batches: Iterable[Rows], *, counts: bool
    ) -> Iterator[tuple[Rows, Answered]]:
        work = ((part, part) for batch in batches for part in _parts(job, batch))
        # BLAS's own threads would only spin beside the workers.
        with one_blas_thread() if job.explainer and self.workers.width > 1 else nullcontext():
            for rows, found in in_order(self.workers, job, _Job.run, work):
                if counts:
                    self.rows += len(rows.table)
                    self.counts += found.output.task.class_rows(found.output.predicted)
                    self.drift += found.drift.numbered(rows.table.row_numbers)
                yield rows, found

    def _best(self, batches: Iterable[Rows], top: int) -> Rows:
        """Keep the rows that stand highest so far. Of equals, the earlier stay."""
        kept = list[Rows]()
        rank_keys = np.zeros(0)
        plain = _Job(self.model, Request(), None, self.jobs)
        for rows, found in self._run(plain, batches, counts=True):
            rank_keys = np.r_[rank_keys, self.request.rank_key(found.output)]
            best = np.argsort(-rank_keys, kind="stable")[:top]
            kept = [_joined([*kept, rows]).take(best)]
            rank_keys = rank_keys[best]
        return kept[0]


def _parts(job: _Job, rows: Rows) -> Iterator[Rows]:
    count = len(rows.table)
    size = _MOST_ROWS
    if job.explainer:
        work = job.explainer.columns.work + _PIECES_A_TEXT * job.model.work
        size = int(np.clip(_BATCH_WORK / work, 1, size))
    if count <= size:
        yield rows
    else:
        yield from (rows.take(np.arange(at, min(at + size, count))) for at in range(0, count, size))


def _joined(parts: list[Rows]) -> Rows:
    cells = stacked([part.table.cells for part in parts])
    numbers = np.concatenate([part.table.row_numbers for part in parts])
    values = {name: pl.concat([part.values[name] for part in parts]) for name in parts[0].values}
    return Rows(replace(parts[-1].table, cells=cells, row_numbers=numbers), values)
