"""`features`: the feature matrix of a whole table, and its file."""

import io
from contextlib import nullcontext
from math import inf
from pathlib import Path

import numpy as np
import polars as pl

from steelyard.core.arrays import Ints, Matrix, as_sparse
from steelyard.core.concurrency.parallel import single_threaded_arithmetic, thread_count
from steelyard.core.errors import InputError
from steelyard.core.findings import Finding
from steelyard.core.messages import Advice, Phrase, listed, option
from steelyard.core.values import no_progress
from steelyard.features.pipeline import Features, FeatureSpec
from steelyard.features.prepared import on_threads, prepare
from steelyard.io.table import free_names
from steelyard.io.writer import table_bytes
from steelyard.search.space.encoders import Encoders
from steelyard.training.setup.dataset import Dataset, require_features

_MOST_DENSE_CELLS = 50_000_000  # 400 MB, and several times that as text


def make_features(dataset: Dataset) -> tuple[Matrix, list[str], list[Finding]]:
    """Learn every step from all the rows, and return the matrix, its names and any findings."""
    require_features(dataset)
    columns, recipe = dataset.inputs.columns, dataset.recipe
    prepared = prepare(columns, dataset.inputs.values, on_threads(thread_count(None)))
    encoders = Encoders(prepared, dataset.target.rows, inf, None, no_progress)
    spec = encoders.resolved(FeatureSpec.of(columns, recipe.steps, {}))
    methods = {spec.whole.select, spec.whole.reduce, *(steps.encoder for *_, steps in spec.columns)}
    # The guard imports scikit-learn, which takes longer than the other steps on a small table.
    with nullcontext() if methods == {"none"} else single_threaded_arithmetic():
        steps, matrix = Features.learn(spec, prepared, dataset.target, recipe.seed or 0)
    unused = sorted(steps.columns - {step.column for step in steps.steps if step.width})
    text = option("kind", "COL=text")
    message = Phrase(
        f"No label or term recurs in {listed(unused)}, so it makes no features. If it holds short "
        f"texts, give {text}.",
        f"{listed(unused)} 中没有重复出现的取值或词，因此不产生特征。如果是短文本，请用 {text}。",
        Advice("kind", tuple(f"{name}=text" for name in unused)),
    )
    findings = [Finding("no-features", message, tuple(unused))] if unused else []
    return (
        as_sparse(matrix).astype(np.float64, copy=False),
        free_names(steps.names(prepared), []),
        findings,
    )


def matrix_bytes(matrix: Matrix, titles: list[str], rows: Ints, path: Path) -> bytes:
    if path.suffix.lower() == ".npz":
        buffer = io.BytesIO()
        # The members that scipy.sparse.load_npz reads, and two more.
        parts = {"data": matrix.data, "indices": matrix.indices, "indptr": matrix.indptr}
        np.savez_compressed(
            buffer, format="csr", shape=matrix.shape, names=titles, rows=rows, **parts
        )
        return buffer.getvalue()
    if np.prod(matrix.shape) > _MOST_DENSE_CELLS:
        size = "{:,} × {:,}".format(*matrix.shape)
        raise InputError(
            Phrase(f"A table of {size} cells is too large.", f"{size} 个单元格的表格太大了。"),
            hint=Phrase("Write .npz, which stays sparse.", "请写成 .npz，它能保持稀疏。"),
        )
    [row] = free_names(["row"], titles)
    columns = dict(zip(titles, matrix.toarray().T, strict=True))
    return table_bytes(pl.DataFrame({row: rows, **columns}), path)
