"""`steelyard split`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

import numpy as np
import polars as pl

from steelyard.audit.copies import about_copies, find_copies, with_copies
from steelyard.core.arrays import Ints
from steelyard.core.atomic import write_files
from steelyard.core.display import printable
from steelyard.core.keywords import ReadOptions, public
from steelyard.core.messages import Lang, Phrase
from steelyard.core.options import Names, PathLike, names
from steelyard.core.result import Result
from steelyard.core.values import TaskName
from steelyard.io.output import and_wrote
from steelyard.io.reader import Data
from steelyard.io.table import free_names
from steelyard.io.writer import table_bytes
from steelyard.schema.inputs import choose_inputs
from steelyard.schema.target import Target
from steelyard.splits.schemes import held_out, validation_folds
from steelyard.splits.stratified import Fold
from steelyard.training.config import wished_recipe
from steelyard.training.dataset import open_goal, with_groups_or_times
from steelyard.training.result import SplitFileSummary


@dataclass(frozen=True, repr=False)
class SplitResult(Result[SplitFileSummary]):
    table: pl.DataFrame

    def to_dict(self) -> dict[str, object]:
        added = self.table.get_columns()[-len(self.summary.added_columns) :]
        listed = (
            {}
            if self.summary.out
            else {"assignments": pl.DataFrame(added).to_dict(as_series=False)}
        )
        return super().to_dict() | listed

    def to_text(self) -> str:
        found = self.summary
        text = Phrase(
            f"{found.training_rows:,} training rows in {found.folds} folds; "
            f"{found.test_rows:,} test rows.",
            f"{found.training_rows:,} 个训练行，分为 {found.folds} 折；"
            f"{found.test_rows:,} 个测试行。",
        )
        return printable(and_wrote(text, found.out).say(self.lang))


@public
def split(
    data: Data,
    target: str | None = None,
    *,
    out: PathLike | None = None,
    task: TaskName | None = None,
    drop: Names = None,
    keep: Names = None,
    group: str | None = None,
    time: str | None = None,
    folds: int | None = None,
    recipe: PathLike | None = None,
    seed: int | None = None,
    force: bool = False,
    lang: Lang = "en",
    **reading: Unpack[ReadOptions],
) -> SplitResult:
    """The table with the part and the fold that `fit` would give each row."""
    options = {"target": target, "task": task, "group": group, "time": time, "folds": folds}
    wished = wished_recipe(recipe, needs_target=False, seed=seed, **options)
    reader, goal = open_goal(data, wished, reading)
    table, how, seed = reader.table, wished.split, wished.seed or 0
    goal = with_groups_or_times(reader, goal, how)
    left_out = [*names(drop), *filter(None, [how.group])]
    inputs = choose_inputs(
        reader, goal.name or None, left_out, [*wished.keep, *names(keep)], wished.columns
    )
    if inputs.columns:
        goal = with_copies(goal, find_copies(inputs.columns, inputs.values))

    tests, columns = held_out(goal, how, seed), dict[str, pl.Series]()
    for at, test in enumerate(tests, start=1):
        training, suffix = goal.take(test.training), f"_outer_{at}" if how.outer_folds else ""
        inner = validation_folds(training, how, seed)
        parts = np.full(len(table), None, dtype=object)
        parts[training.rows], parts[goal.rows[test.validation]] = "train", "test"
        if how.validation_share and len(inner) == 1:
            parts[training.rows[inner[0].validation]] = "validation"
        columns[f"split{suffix}"] = pl.Series(parts.tolist(), dtype=pl.String)
        rounds = _rounds(inner, 1 if how.time else how.repeats)
        for repeat, each in enumerate(rounds, start=1):
            name = f"fold_{repeat}" if len(rounds) > 1 else "fold"
            columns[name + suffix] = _fold_numbers(len(table), training, each)
    added = free_names(list(columns), table.cells.columns)
    cells = table.cells.hstack([c.alias(n) for n, c in zip(added, columns.values(), strict=True)])
    if out is not None:
        path = Path(out).expanduser()
        content = table_bytes(cells, path, table.untyped)
        write_files(path.parent, {path.name: content}, force=force, inputs=[table.path])
    sizes: tuple[Ints, Ints] = tests[-1].training, tests[-1].validation
    findings = [*about_copies(goal), *table.findings, *reader.findings]
    summary = SplitFileSummary(
        len(table),
        len(sizes[0]),
        len(sizes[1]),
        len(rounds[0]),
        added,
        None if out is None else str(out),
        findings,
    )
    return SplitResult(summary, lang, cells)


def _rounds(folds: list[Fold], repeats: int) -> list[list[Fold]]:
    each = len(folds) // repeats
    return [folds[at * each : (at + 1) * each] for at in range(repeats)]


def _fold_numbers(rows: int, training: Target, folds: list[Fold]) -> pl.Series:
    """The fold that validates each row, from 1; 0 for a training row that none does."""
    numbers = np.full(rows, -1)
    numbers[training.rows] = 0
    for at, fold in enumerate(folds, start=1):
        numbers[training.rows[fold.validation]] = at
    return pl.Series(numbers).replace(-1, None)
