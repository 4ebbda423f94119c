"""Batches of predictions, gathered into one sample."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from tempfile import TemporaryFile
from typing import IO, Any

import numpy as np

from steelyard.core.errors import OutputError
from steelyard.core.messages import Phrase
from steelyard.evaluation.results import Mistake
from steelyard.metrics.blocks import BLOCKS, BlockSample
from steelyard.metrics.predictions import Predictions, Sample
from steelyard.metrics.ranking import Objective
from steelyard.tasks.mistakes import MISTAKES


class Accumulator:
    """Holds the rows that it is given or, with a scratch file, spills them there.

    However the rows are divided among calls and accumulators, the point estimates are the same.
    A group must have one number in all batches, which for spilled rows is under `BLOCKS`.
    """

    def __init__(self, scratch: IO[bytes] | None = None, seed: int = 0) -> None:
        self._scratch = scratch
        self._rng = np.random.default_rng([seed, 1])
        self._loaders: list[Callable[[], Predictions]] = []
        self._first_rows: list[Predictions] = []
        self._worst: list[tuple[float, Mistake]] = []
        self._rows = 0

    def add(self, rows: Predictions, mistakes: Sequence[tuple[float, Mistake]] = ()) -> None:
        """Add a batch, with its worst mistakes as (size, mistake) pairs."""
        self._first_rows.append(rows.take(np.arange(1)))
        self._loaders.append(self._stored(rows))
        self._count(len(rows), mistakes)

    def merge(self, other: "Accumulator") -> None:
        """Add all the batches of another accumulator, which must keep its rows in the same way."""
        self._first_rows += other._first_rows
        self._loaders += other._loaders
        self._count(other._rows, other._worst)

    @property
    def mistakes(self) -> list[Mistake]:
        return [mistake for _, mistake in self._worst]

    def sample(self, objectives: Sequence[Objective] = ()) -> Sample:
        """Return all the rows. Spilled ones can be measured while the scratch file is open."""
        if self._scratch is not None:
            return BlockSample(self._first_rows[0], self._loaders, self._rows, objectives)
        first, *others = parts = [load() for load in self._loaders]
        if not others:
            return first
        joined: dict[str, Any] = {
            name: np.concatenate([getattr(part, name) for part in parts]) for name in first.arrays
        }
        return replace(first, **joined)

    def _count(self, rows: int, mistakes: Sequence[tuple[float, Mistake]]) -> None:
        self._rows += rows
        self._worst = sorted([*self._worst, *mistakes], key=lambda pair: -pair[0])[:MISTAKES]

    def _stored(self, rows: Predictions) -> Callable[[], Predictions]:
        """Return a function that gives the rows back."""
        if self._scratch is None:
            return lambda: rows
        blocks = self._rng.integers(BLOCKS, size=len(rows)) if rows.groups is None else rows.groups
        arrays = rows.arrays | {"groups": blocks}
        readers = {name: _spilled(values, self._scratch) for name, values in arrays.items()}
        form = self._first_rows[-1]
        return lambda: replace(form, **{name: read() for name, read in readers.items()})


def _spilled(values: np.ndarray, file: IO[bytes]) -> Callable[[], Any]:
    """Write an array column by column. It is mapped back, so only the columns in use are read."""
    # Whole numbers are classes or blocks, of which there are a thousand at most.
    stored = np.asfortranarray(values, np.int16 if values.dtype.kind == "i" else values.dtype)
    file.write(bytes(-file.seek(0, 2) % 8))  # NumPy is slow on arrays that are not aligned
    mapped = partial(np.memmap, file, stored.dtype, "r", file.tell(), stored.shape, "F")
    file.write(stored.T.data)
    file.flush()
    dtype = values.dtype
    return lambda: np.asarray(mapped(), dtype)


@contextmanager
def scratch_file() -> Iterator[IO[bytes]]:
    """Open a file that the system deletes even if the process is killed."""
    try:
        with TemporaryFile(prefix="steelyard-") as file:
            yield file
    except OSError as error:
        raise OutputError(
            Phrase(f"Cannot write temporary files: {error}.", f"无法写入临时文件：{error}。"),
            hint=Phrase(
                "Set TMPDIR to a folder with more room.", "请把 TMPDIR 设为空间更大的文件夹。"
            ),
        ) from error
