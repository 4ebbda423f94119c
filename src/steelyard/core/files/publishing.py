"""Swapping finished files for earlier ones, so that two runs' files never lie side by side.

The earlier files are moved aside, a mark is made, and the new ones are moved in. A failure undoes
it all. After a kill, the next command goes back if there is no mark and on if there is one. Either
way it only fills names that are free, so it cannot overwrite what the user has saved since.
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from steelyard.core.files.windows import move, remove_folder


@dataclass(frozen=True)
class Swap:
    folder: Path
    hidden: Path

    @property
    def ready(self) -> Path:
        """The finished files. They stay here if they cannot be published."""
        return self.hidden / "ready"

    @property
    def _aside(self) -> Path:
        return self.hidden / "earlier"

    @property
    def _mark(self) -> Path:
        return self.hidden / "moving"

    def run(self, stale: Sequence[Path]) -> None:
        """Publish the finished files and remove the stale ones, or change nothing."""
        paths = [self.folder / path.name for path in sorted(self.ready.iterdir())]
        # One move is whole by itself, but on Windows it cannot replace a read-only file.
        if len(paths) == 1 and not stale and os.access(paths[0], os.W_OK):
            move(self.ready / paths[0].name, paths[0])
            remove_folder(self.ready)
            return
        try:
            for path in filter(os.path.lexists, [*paths, *stale]):
                aside = self._aside / path.relative_to(self.folder)
                aside.parent.mkdir(parents=True, exist_ok=True)
                move(path, aside)
            self._mark.touch()
            for path in paths:
                move(self.ready / path.name, path)
        except BaseException:
            with suppress(OSError):  # then it is as after a kill
                self._undo(paths)
            raise
        self.settle()
        for emptied in {path.parent for path in stale} - {self.folder}:
            with suppress(OSError):
                emptied.rmdir()

    def settle(self) -> None:
        """Complete a swap that is past its mark, or undo one that is not."""
        is_marked = self._mark.exists()
        source = self.ready if is_marked else self._aside
        for path in sorted(source.rglob("*")):
            destination = self.folder / path.relative_to(source)
            if not os.path.lexists(destination) and (path.is_symlink() or path.is_file()):
                destination.parent.mkdir(exist_ok=True)
                move(path, destination)
        remove_folder(self._aside)
        if is_marked:
            remove_folder(self.ready)
            self._mark.unlink()

    def _undo(self, paths: Sequence[Path]) -> None:
        for path in paths:
            if not (self.ready / path.name).exists():
                move(path, self.ready / path.name)
        self._mark.unlink(missing_ok=True)
        self.settle()
