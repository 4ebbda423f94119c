"""A result that is the caller's table with some columns added."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
import polars as pl

from steelyard.core.arrays import Ints
from steelyard.core.errors import InputError, speaking
from steelyard.core.messages import Phrase, option
from steelyard.core.options.checks import PathLike
from steelyard.core.result import Result
from steelyard.core.values import Progress
from steelyard.io.frames import is_pandas, to_pandas
from steelyard.io.output import EachBatch, TableOutput, table_output
from steelyard.io.reader import Data
from steelyard.io.table import Table
from steelyard.prediction.predict import records_of
from steelyard.prediction.result import PredictSummary

Predicted = TypeVar("Predicted", bound=PredictSummary)


@dataclass
class Collected:
    """The rows on their way out, and which of a data frame's they are."""

    output: TableOutput
    report: Callable[[int], None]
    given: Any  # a pandas table or Series, if that is what was given
    numbers: list[Ints] = field(default_factory=list)

    def emit(self, table: Table, added: list[pl.Series]) -> None:
        self.output.add(table, added)
        if not (self.output.writer or self.output.each_batch):
            self.numbers.append(table.row_numbers)
        self.report(self.output.rows)


@contextmanager
def collecting(
    data: Data,
    out: PathLike | None,
    each_batch: EachBatch | None,
    progress: Progress,
    stage: Phrase,
    *,
    force: bool,
    inputs: list[Path | None],
) -> Iterator[Collected]:
    given = data.copy(deep=False) if is_pandas(data) else None
    with table_output(out, each_batch, force=force, inputs=inputs) as output:
        yield Collected(output, lambda rows: progress(stage, rows, 0), given)


@dataclass(frozen=True, repr=False)
class TableResult(Result[Predicted], Generic[Predicted]):
    predictions: pl.DataFrame | None  # unless the rows went to `out` or `each_batch`
    row_numbers: Ints
    given: Any

    @staticmethod
    def fields_of(rows: Collected) -> tuple[pl.DataFrame | None, Ints, Any]:
        return (
            rows.output.table,
            np.concatenate(rows.numbers or [np.zeros(0, np.int64)]),
            rows.given,
        )

    def to_dict(self) -> dict[str, object]:
        form = super().to_dict()
        if self.predictions is not None:
            form["predictions"] = records_of(
                self._added(self.predictions), self.row_numbers if self.summary.top else None
            )
        return form

    def _added(self, table: pl.DataFrame) -> list[pl.Series]:
        return table.get_columns()[-len(self.summary.added_columns) :]

    def to_pandas(self) -> Any:
        """Return the rows as a pandas table. If one was given, its index and its types are kept."""
        with speaking(self.lang):
            if (table := self.predictions) is None:
                out, each_batch_flag = option("out"), option("each_batch")
                raise InputError(
                    Phrase(
                        f"The rows went to {out} or {each_batch_flag}, and were not kept.",
                        f"各行已交给 {out} 或 {each_batch_flag}，没有保留。",
                    )
                )
        if self.given is None:
            return to_pandas(table.get_columns())
        own = self.given.iloc[self.row_numbers - 1]
        return to_pandas(
            self._added(table), own if own.ndim > 1 else own.to_frame(table.columns[0])
        )
