"""`steelyard features`."""

import io
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

import numpy as np
import polars as pl

from steelyard.core.arrays import Ints, Matrix
from steelyard.core.atomic import claimed
from steelyard.core.display import printable
from steelyard.core.errors import InputError
from steelyard.core.keywords import ReadOptions, public
from steelyard.core.messages import Lang, Phrase
from steelyard.core.options import Names, PathLike, names
from steelyard.core.parallel import local_executor, thread_count
from steelyard.core.result import Result
from steelyard.core.values import TaskName
from steelyard.features.pipeline import Features, FeatureSpec
from steelyard.features.prepared import on_threads, prepare
from steelyard.io.output import and_wrote
from steelyard.io.reader import Data
from steelyard.io.table import free_names
from steelyard.io.writer import table_bytes
from steelyard.training.config import wished_recipe
from steelyard.training.dataset import open_goal, plan_inputs
from steelyard.training.result import FeaturesSummary

MOST_DENSE_CELLS = 50_000_000


@dataclass(frozen=True, repr=False)
class FeaturesResult(Result[FeaturesSummary]):
    matrix: Matrix
    names: list[str]
    row_numbers: Ints

    def to_dict(self) -> dict[str, object]:
        return super().to_dict() | {"names": self.names}

    def to_text(self) -> str:
        found = self.summary
        text = Phrase(
            f"{found.rows:,} rows of {found.features:,} features; {found.nonzero:,} are not zero.",
            f"{found.rows:,} 行，{found.features:,} 个特征；非零值 {found.nonzero:,} 个。",
        )
        return printable(and_wrote(text, found.out).say(self.lang))


@public
def feature_matrix(
    data: Data,
    target: str | None = None,
    *,
    out: PathLike | None = None,
    task: TaskName | None = None,
    drop: Names = None,
    keep: Names = None,
    recipe: PathLike | None = None,
    encoder: str | None = None,
    seed: int | None = None,
    force: bool = False,
    lang: Lang = "en",
    **reading: Unpack[ReadOptions],
) -> FeaturesResult:
    """The feature matrix and its names, with every step learned from all the rows."""
    with ExitStack() as stack:
        options = {"target": target, "task": task, "encoder": encoder, "seed": seed}
        wished = wished_recipe(recipe, needs_target=False, **options)
        reader, goal = open_goal(data, wished, reading)
        table, path = reader.table, None if out is None else Path(out).expanduser()
        outputs = path and stack.enter_context(
            claimed(path.parent, [path.name], force=force, inputs=[table.path])
        )
        inputs = plan_inputs(reader, wished, goal.name or None, names(drop), names(keep))

        prepared = prepare(inputs.columns, inputs.values, on_threads(thread_count(None)))
        spec = FeatureSpec.of(inputs.columns, wished.steps, {})
        with local_executor(1):
            steps, matrix = Features.learn(spec, prepared, goal, wished.seed or 0)
        titles, rows = free_names(steps.names(prepared), []), table.row_numbers[goal.rows]
        if path and outputs:
            outputs.write({path.name: _matrix_bytes(matrix, titles, rows, path)})
    findings = [*table.findings, *reader.findings]
    summary = FeaturesSummary(
        len(rows),
        len(titles),
        matrix.nnz,
        inputs.summaries,
        None if path is None else str(path),
        findings,
    )
    return FeaturesResult(summary, lang, matrix, titles, rows)


def _matrix_bytes(matrix: Matrix, titles: list[str], rows: Ints, path: Path) -> bytes:
    if path.suffix.lower() == ".npz":
        buffer = io.BytesIO()
        # The members that scipy.sparse.load_npz reads, and two more.
        parts = {"data": matrix.data, "indices": matrix.indices, "indptr": matrix.indptr}
        np.savez_compressed(
            buffer, format="csr", shape=matrix.shape, names=titles, rows=rows, **parts
        )
        return buffer.getvalue()
    if np.prod(matrix.shape) > MOST_DENSE_CELLS:
        size = "{:,} × {:,}".format(*matrix.shape)
        raise InputError(
            Phrase(f"A table of {size} cells is too large.", f"{size} 个单元格的表格太大了。"),
            hint=Phrase("Write .npz, which stays sparse.", "请写成 .npz，它能保持稀疏。"),
        )
    [row] = free_names(["row"], titles)
    columns = dict(zip(titles, matrix.toarray().T, strict=True))
    return table_bytes(pl.DataFrame({row: rows, **columns}), path)
