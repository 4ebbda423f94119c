"""Where the rows of a command that gives a table go: to a file, to the caller, or into memory."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

import polars as pl

from steelyard.core.files.atomic import claimed
from steelyard.core.messages import Phrase
from steelyard.core.options.checks import PathLike
from steelyard.io.folders import stacked
from steelyard.io.table import Table, free_names
from steelyard.io.writer import TableWriter, output_form

EachBatch: TypeAlias = Callable[[pl.DataFrame], None]


@dataclass
class TableOutput:
    writer: TableWriter | None
    each_batch: EachBatch | None
    rows: int = 0
    added: list[str] = field(default_factory=list)
    _kept: list[pl.DataFrame] = field(default_factory=list)

    def add(self, table: Table, added: Sequence[pl.Series], untyped: Collection[str] = ()) -> None:
        """Add a batch with its new columns, renamed where the user has one of the same name.

        Those that are `untyped` come from a file that did not tell numbers from text.
        """
        self.added = free_names([column.name for column in added], table.cells.columns)
        frame = table.cells.hstack(list(map(pl.Series.alias, added, self.added)))
        self.rows += frame.height
        if self.writer:
            named = zip(added, self.added, strict=True)
            more = {name for column, name in named if column.name in untyped}
            self.writer.add(frame, table.untyped | more)
        if self.each_batch:
            self.each_batch(frame)
        if not (self.writer or self.each_batch):
            self._kept.append(frame)

    @property
    def table(self) -> pl.DataFrame | None:
        """The rows, unless they went elsewhere: then none are kept, so any length fits."""
        return stacked(self._kept) if self._kept else None


@contextmanager
def table_output(
    out: PathLike | None,
    each_batch: EachBatch | None = None,
    *,
    force: bool,
    inputs: Iterable[Path | None],
) -> Iterator[TableOutput]:
    if out is None:
        yield TableOutput(None, each_batch)
        return
    path = Path(out).expanduser()
    output_form(path)
    with (
        claimed(path.parent, [path.name], force=force, inputs=inputs) as outputs,
        outputs.open(path.name) as file,
        TableWriter(file, path, outputs.scratch) as writer,
    ):
        yield TableOutput(writer, each_batch)


def and_wrote(text: Phrase, out: str | None) -> Phrase:
    return text + Phrase(f"Wrote {out}", f"已写出 {out}") if out else text
