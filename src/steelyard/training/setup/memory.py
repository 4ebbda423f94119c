"""What a fit will need of the memory, estimated before it starts."""

import os
import sys
from contextlib import suppress
from pathlib import Path

import polars as pl
import psutil

from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, remedy
from steelyard.io.folders import parts_of
from steelyard.schema.inputs import by_source
from steelyard.search.problem import ENTRIES, ENTRIES_A_CHARACTER
from steelyard.training.setup.dataset import Dataset

# From the peaks in benchmarks/large.py. An entry is a feature of a row that is not zero.
_BYTES_AN_ENTRY = 70
_BYTES_A_TEXT_ENTRY = 45
_BYTES_A_SCORE = 24
_BYTES_A_ROW = 200
# Past this, the tested and the saved model are trained in turn, however much memory there is.
_AMPLE = 4 * 2**30
_SIDE_BY_SIDE = 3.5  # times one model's memory, since each one's members also train at once
_CONTAINERS_LIMIT = (
    Path("/sys/fs/cgroup/memory.max"),
    Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"),
)


def bytes_to_train(dataset: Dataset) -> float:
    """Estimate the memory for one model of all the rows, beyond the table itself."""
    columns = dataset.inputs.columns
    values = dataset.inputs.values
    rows = len(dataset.table)
    classes = len(dataset.target.task.classes)
    characters = sum(
        texts.str.len_chars().cast(pl.Int64).sum()
        for texts in by_source([column for column in columns if column.has_texts], values).values()
    )
    entries = rows * sum(ENTRIES.get(column.kind, 0) for column in columns)
    return float(
        entries * _BYTES_AN_ENTRY
        + int(characters) * ENTRIES_A_CHARACTER * _BYTES_A_TEXT_ENTRY
        + rows * (_BYTES_A_ROW + classes * _BYTES_A_SCORE)
    )


def bytes_free() -> float:
    """Return the least that the machine, a container and `ulimit` leave to this process."""
    used = psutil.Process().memory_info()
    free = [psutil.virtual_memory().available]
    for path in _CONTAINERS_LIMIT:
        with suppress(OSError, ValueError):
            free.append(int(path.read_text()) - used.rss)
    if sys.platform == "linux":
        import resource

        for kind, taken in ((resource.RLIMIT_AS, used.vms), (resource.RLIMIT_DATA, used.data)):
            limit = resource.getrlimit(kind)[0]
            free += [limit - taken] * (limit != resource.RLIM_INFINITY)
    return max(min(free), 0)


def require_memory_to_read(path: Path | None) -> None:
    """Refuse a file at once if twice its size is not free: no form takes less once it is read."""
    files = [] if path is None else parts_of(path) if os.path.isdir(path) else [path]  # noqa: PTH112
    size = sum(file.stat().st_size for file in files if os.path.isfile(file))  # noqa: PTH113
    if path and 2 * size > (free := bytes_free()):
        need, have = f"{2 * size / 2**30:.1f} GiB", f"{free / 2**30:.1f} GiB"
        raise InputError(
            Phrase(
                f"Reading {path.name} needs {need} of memory or more, and {have} is free.",
                f"读取 {path.name} 至少需要 {need} 内存，而可用的只有 {have}。",
            ),
            hint=Phrase(
                "Keep fewer rows, or use a larger machine.", "请减少行数，或换一台内存更大的机器。"
            ),
        )


def require_memory(dataset: Dataset) -> None:
    needed = bytes_to_train(dataset)
    rows = len(dataset.table)
    if needed > (free := bytes_free()):
        need, have = f"{needed / 2**30:.1f} GiB", f"{free / 2**30:.1f} GiB"
        fewer = int(0.8 * rows * free / needed)
        drop = remedy("drop")
        raise InputError(
            Phrase(
                f"Training on {rows:,} rows needs about {need} of memory, and {have} is free.",
                f"用 {rows:,} 行训练约需 {need} 内存，而可用的只有 {have}。",
            ),
            hint=Phrase(
                f"Keep about {fewer:,} rows, leave out long texts or other columns ({drop}), or "
                "use a larger machine.",
                f"请只保留约 {fewer:,} 行、去除长文本或其他列（{drop}），或换一台内存更大的机器。",
            ),
        )


def fits_twice(dataset: Dataset) -> bool:
    """Return whether there is the memory to train two models at once."""
    needed = bytes_to_train(dataset)
    return 2 * needed < _AMPLE and _SIDE_BY_SIDE * needed < bytes_free()
