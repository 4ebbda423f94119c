"""Finished tasks, kept on the disk so that an interrupted search can go on where it stopped."""

import hashlib
import zipfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from steelyard.search.running.folds import FoldResult, FoldRunner, FoldTask


@dataclass
class Checkpoints:
    folder: Path
    data: str  # a digest of all that a task reads
    resumed: int = 0

    def load(self, fold_runner: FoldRunner, task: FoldTask) -> FoldResult | None:
        try:
            with self._path(fold_runner, task).open("rb") as file, np.load(file) as kept:
                found = FoldResult([*kept["raw"]], (*kept["losses"].tolist(),), kept["seconds"][()])
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
            return None  # absent, or cut off by the interruption: a zip has a checksum
        self.resumed += 1
        return found

    def save(self, fold_runner: FoldRunner, task: FoldTask, result: FoldResult) -> None:
        path = self._path(fold_runner, task)
        try:
            self.folder.mkdir(exist_ok=True)
            with path.open("wb") as file:
                np.savez(file, raw=result.raw, losses=result.losses, seconds=result.seconds)
        except OSError:  # a full disk costs only the chance to resume
            with suppress(OSError):
                path.unlink()

    def _path(self, fold_runner: FoldRunner, task: FoldTask) -> Path:
        digest = hashlib.sha256(f"{self.data}{task!r}".encode())
        fold = fold_runner.folds[task.place]
        for part in (fold.training, fold.validation):
            digest.update(hashlib.sha256(fold_runner.problem.target.rows[part].tobytes()).digest())
        return self.folder / f"{digest.hexdigest()[:32]}.npz"
