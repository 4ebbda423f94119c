"""`steelyard split`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

import polars as pl
from msgspec import structs

from steelyard.core.display import printable
from steelyard.core.files.atomic import require_closed, write_files
from steelyard.core.messages import Lang, Phrase
from steelyard.core.options.checks import Names, PathLike
from steelyard.core.options.declaring import public
from steelyard.core.options.shared import SplitFileOptions
from steelyard.core.result import Result
from steelyard.io.output import and_wrote
from steelyard.io.reader import Data
from steelyard.io.writer import table_bytes
from steelyard.training.commands.assignment import assign_rows
from steelyard.training.result import SplitFileSummary
from steelyard.training.setup.config import resolve_recipe
from steelyard.training.setup.dataset import read_dataset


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
        if outer := found.outer_folds:
            text = (
                Phrase(f"{outer} outer folds. In the last:", f"{outer} 个外层折。最后一个有：")
                + text
            )
        return printable(and_wrote(text, found.out).say(self.lang))


@public
def split(
    data: Data,
    target: Names = None,
    *,
    out: PathLike | None = None,
    recipe: PathLike | None = None,
    seed: int | None = None,
    force: bool = False,
    lang: Lang = "en",
    **options: Unpack[SplitFileOptions],
) -> SplitResult:
    """Give each row the part and the fold that `fit` would give it.

    Parameters
    ----------
    data
        A path, "sample:NAME", or a Polars, pandas or Arrow table.
    target
        A column whose classes, or whose range of values, every part should share alike.
    out
        A file to write the table to, such as a .csv or an .xlsx.
    task, separator, blank, drop, keep, kind, split, group, time, test_share, folds, recipe
        As in `fit`.
    **options
        Those that it shares with other commands, such as `task` and `encoding`.

    Returns
    -------
    SplitResult
        `.table` has the table's columns, then `split` (train or test) and `fold`.

    Examples
    --------
    >>> result = steelyard.split("sample:iris", target="target")
    >>> result.training_rows, result.test_rows, result.folds
    (120, 30, 5)
    """
    require_closed(out)
    resolved = resolve_recipe(recipe, needs_target=False, target=target, seed=seed, **options)
    resolved = structs.replace(resolved, positive=None)
    dataset = read_dataset(data, resolved, options)
    table, summary = assign_rows(dataset, None if out is None else str(out))
    if out is not None:
        path = Path(out).expanduser()
        source = dataset.table
        content = table_bytes(table, path, source.untyped)
        write_files(path.parent, {path.name: content}, force=force, inputs=[source.path])
    return SplitResult(summary, lang, table)
