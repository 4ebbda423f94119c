"""Outputs appear whole or not at all, and never replace a file unasked."""

import errno
import hashlib
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from filelock import FileLock, Timeout

from steelyard.core.errors import InputError, OutputError
from steelyard.core.messages import Phrase, remedy

# The user can mend these by choosing another path; any other is a failure of the system.
_BAD_PATH = (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOTDIR, errno.ENAMETOOLONG)
_OUT, _FORCE = remedy("out"), remedy("force")
_ELSEWHERE = Phrase(f"Choose another {_OUT}.", f"请换一个 {_OUT}。")


@dataclass(frozen=True)
class Outputs:
    """Files of one folder that are being written, in a hidden folder that this process has locked.

    There they are `writing`, then `ready` in one rename, and only then moved out. Whoever finds
    them `ready` finishes the move, so a kill never leaves two runs' files mixed for good.
    """

    folder: Path
    hidden: Path

    @property
    def kept(self) -> Path:
        """The folder for work that the same command can resume after an interruption."""
        return self.hidden / "kept"

    @property
    def scratch(self) -> Path:
        return self.hidden / "scratch"

    @contextmanager
    def open(self, name: str) -> Iterator[IO[bytes]]:
        with _write_errors(self.folder / name), (self.hidden / "writing" / name).open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())

    def write(self, files: Mapping[str, bytes]) -> None:
        for name, content in files.items():
            with self.open(name) as file:
                file.write(content)

    def move_out(self) -> None:
        for path in sorted((self.hidden / "ready").glob("*")):
            path.replace(self.folder / path.name)
        shutil.rmtree(self.hidden / "ready", ignore_errors=True)


@contextmanager
def claimed(
    folder: Path,
    names: Sequence[str],
    *,
    force: bool,
    inputs: Iterable[Path | None] = (),
    command: str = "",
) -> Iterator[Outputs]:
    """Reserve these files, yield the Outputs to write them to, and publish them at the end.

    Enter it before long work, so that a refusal costs nothing.
    A `command` that was cut short while publishing may replace its own files without `force`.
    """
    paths, inputs = [folder / name for name in names], list(inputs)
    _require_writable(paths, force=True, inputs=inputs)
    # Lone files of one folder are written side by side; two sets of files are not.
    digest = hashlib.sha256(os.fsencode(names[0])).hexdigest()[:12]
    outputs = Outputs(folder, folder / f".steelyard-{digest if len(names) == 1 else 'unfinished'}")
    publisher, writing = outputs.hidden / "publisher", outputs.hidden / "writing"
    with _locked(outputs, paths[0] if len(paths) == 1 else folder):
        try:
            with _write_errors(folder):
                force |= bool(command) and publisher.exists() and publisher.read_text() == command
                outputs.move_out()
                _require_writable(paths, force=force, inputs=inputs)
                for each in (writing, outputs.scratch):
                    shutil.rmtree(each, ignore_errors=True)
                    each.mkdir()
            yield outputs
            with _write_errors(folder):
                _require_writable(paths, force=force, inputs=inputs)
                publisher.write_text(command)
                writing.replace(outputs.hidden / "ready")
                outputs.move_out()
            shutil.rmtree(outputs.kept, ignore_errors=True)
            publisher.unlink()
        finally:
            for each in (writing, outputs.scratch):
                shutil.rmtree(each, ignore_errors=True)


def write_files(
    folder: Path, files: Mapping[str, bytes], *, force: bool, inputs: Iterable[Path | None] = ()
) -> None:
    with claimed(folder, list(files), force=force, inputs=inputs) as outputs:
        outputs.write(files)


@contextmanager
def _locked(outputs: Outputs, shown: Path) -> Iterator[None]:
    """Lock the hidden folder. The system drops a dead process's lock, so none is ever stale."""
    hidden = outputs.hidden
    made = [hidden, *(parent for parent in hidden.parents if not os.path.lexists(parent))]
    lock = FileLock(hidden / "lock", blocking=False)
    with _write_errors(shown):
        hidden.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout as error:
            raise InputError(
                Phrase(f"Another run is writing to {shown}.", f"另一次运行正在写入 {shown}。"),
                hint=Phrase(
                    f"Wait for it, or choose another {_OUT}.", f"请等待，或换一个 {_OUT}。"
                ),
            ) from error
    try:
        yield
    finally:
        # Unlinked while it is held, so that it cannot be another run's by then.
        with suppress(OSError):
            (hidden / "lock").unlink()
        lock.release()
        with suppress(OSError):
            for each in made:
                each.rmdir()


@contextmanager
def _write_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        kind = InputError if error.errno in _BAD_PATH else OutputError
        why = error.strerror or str(error)
        raise kind(Phrase(f"Cannot write {path}: {why}.", f"无法写入 {path}：{why}。")) from error


def _require_writable(paths: Iterable[Path], *, force: bool, inputs: list[Path | None]) -> None:
    sources = [source for source in inputs if source is not None and source.exists()]
    for path in paths:
        folder = next(parent for parent in path.absolute().parents if os.path.lexists(parent))
        if not folder.is_dir() or not os.access(folder, os.W_OK) or os.path.isdir(path):  # noqa: PTH112
            raise InputError(Phrase(f"Cannot write {path}.", f"无法写入 {path}。"), _ELSEWHERE)
        if any(source.resolve() in path.resolve().parents for source in sources):
            problem = Phrase(
                f"{path} would become a part of the input.", f"{path} 会成为输入的一个分片。"
            )
            raise InputError(problem, _ELSEWHERE)
        if path.exists() and any(path.samefile(source) for source in sources):
            problem = Phrase(f"{path} is an input of this command.", f"{path} 是本命令的输入文件。")
            raise InputError(problem, _ELSEWHERE)
        if os.path.lexists(path) and not force:
            hint = Phrase(
                f"Choose another {_OUT}, or add {_FORCE} to replace it.",
                f"请换一个 {_OUT}，或加上 {_FORCE} 覆盖。",
            )
            raise InputError(Phrase(f"{path} already exists.", f"{path} 已存在。"), hint)
