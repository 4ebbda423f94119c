"""Outputs appear whole or not at all, and never replace a file unasked."""

import errno
import hashlib
import os
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from steelyard.core.errors import InputError, OutputError, SteelyardError
from steelyard.core.files import windows
from steelyard.core.files.publishing import Swap
from steelyard.core.files.stale import stale_after
from steelyard.core.messages import Phrase, quoted, remedy
from steelyard.core.options.checks import PathLike

# The user can mend these by choosing another path; any other is a failure of the system.
_BAD_PATH = (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOTDIR, errno.ENAMETOOLONG)
_OUT, _FORCE = remedy("out"), remedy("force")
_ELSEWHERE = Phrase(f"Choose another {_OUT}.", f"请换一个 {_OUT}。")


@dataclass(frozen=True)
class Outputs:
    """Files of one folder that are being written, in a hidden one that this process has locked."""

    folder: Path
    hidden: Path

    @property
    def kept(self) -> Path:
        """The folder for work that the same command can resume after an interruption."""
        return self.hidden / "kept"

    @property
    def scratch(self) -> Path:
        return self.hidden / "scratch"

    @property
    def writing(self) -> Path:
        return self.hidden / "writing"

    @contextmanager
    def open(self, name: str) -> Iterator[IO[bytes]]:
        with _write_errors(self.folder / name), (self.writing / name).open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
            if sys.platform == "darwin":  # whose fsync stops at the disk's own cache
                import fcntl

                with suppress(OSError):  # as on a network drive
                    fcntl.fcntl(file.fileno(), fcntl.F_FULLFSYNC)

    def write(self, files: Mapping[str, bytes]) -> None:
        for name, content in files.items():
            with self.open(name) as file:
                file.write(content)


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
    A `command` that was cut short while publishing may replace its own files without `force`,
    as long as nobody has changed them.
    """
    paths, sources = [folder / name for name in names], [p for p in inputs if p and p.exists()]
    _require_writable(paths, sources)
    # Lone files of one folder are written side by side; two sets of files are not.
    digest = hashlib.sha256(os.fsencode(names[0])).hexdigest()[:12]
    outputs = Outputs(folder, folder / f".steelyard-{digest if len(names) == 1 else 'unfinished'}")
    swap = Swap(folder, outputs.hidden)
    receipt = outputs.hidden / "publisher"
    shown = paths[0] if len(paths) == 1 else folder

    def check() -> list[Path]:
        """Refuse now what could not be replaced, and return the files that will be stale."""
        _require_writable(paths, sources)
        if not force:
            signed = receipt.read_bytes().split() if command and receipt.exists() else []
            _require_absent(paths, command, signed)
        stale = [p for p in stale_after(paths) if force and not any(map(p.samefile, sources))]
        _require_closed([*paths, *stale])
        return stale

    with _locked(outputs, shown):
        try:
            with _write_errors(shown):
                swap.settle()
                check()
                for path in (outputs.writing, outputs.scratch):
                    windows.remove_folder(path)
                    path.mkdir(exist_ok=True)
            yield outputs
            with _write_errors(shown):
                windows.remove_folder(swap.ready)
                windows.move(outputs.writing, swap.ready)
            with _pointing_to(swap.ready, names), _write_errors(shown):
                stale = check()
                if command:
                    with receipt.open("ab") as file:
                        file.writelines(_signed(p, command) + b"\n" for p in swap.ready.iterdir())
                swap.run(stale)
            windows.remove_folder(outputs.kept)
            with suppress(OSError):
                receipt.unlink()
        finally:
            for path in (outputs.writing, outputs.scratch):
                windows.remove_folder(path)


def write_files(
    folder: Path, files: Mapping[str, bytes], *, force: bool, inputs: Iterable[Path | None] = ()
) -> None:
    with claimed(folder, list(files), force=force, inputs=inputs) as outputs:
        outputs.write(files)


def require_closed(out: PathLike | None, *names: str) -> None:
    """Refuse an open file, or folder with these files, ahead of work that claims it only later."""
    if out is not None:
        path = Path(out).expanduser()
        paths = [path / name for name in names] or [path]
        _require_closed([*paths, *stale_after(paths)])


@contextmanager
def _locked(outputs: Outputs, shown: Path) -> Iterator[None]:
    """Lock the hidden folder. The system drops a dead process's lock, so none is ever stale."""
    from filelock import FileLock, Timeout  # which a command that only prints need not wait for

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
        try:
            (hidden / "lock").unlink()
        except OSError:  # Windows deletes no open file, so neither will it delete another run's
            lock.release()
            with suppress(OSError):
                (hidden / "lock").unlink()
        lock.release()
        with suppress(OSError):
            for path in made:
                path.rmdir()


@contextmanager
def _write_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if windows.is_refusal(error) and error.filename2:  # of a move, which names both ends
            ends = (Path(error.filename2), Path(error.filename))
            raise _held_open([min(ends, key=lambda end: len(end.parts))]) from error
        kind = InputError if error.errno in _BAD_PATH else OutputError
        why = error.strerror or str(error)
        raise kind(Phrase(f"Cannot write {path}: {why}.", f"无法写入 {path}：{why}。")) from error


@contextmanager
def _pointing_to(ready: Path, names: Sequence[str]) -> Iterator[None]:
    """Say where the finished work is, if it cannot be published."""
    try:
        yield
    except SteelyardError as error:
        place = ready / names[0] if len(names) == 1 else ready
        kept = Phrase(f"The new output is kept in {place}.", f"新的输出已保存在 {place}。")
        raise type(error)(error.message + kept, error.hint) from error


def _require_writable(paths: Iterable[Path], sources: Sequence[Path]) -> None:
    for path in paths:
        for name in filter(windows.is_reserved, path.parts[bool(path.anchor) :]):
            if windows.IS_WINDOWS:
                problem = Phrase(
                    f"Windows does not allow the name {quoted(name)}.",
                    f"Windows 不允许使用名称 {quoted(name)}。",
                )
                raise InputError(problem, _ELSEWHERE)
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


def _require_absent(paths: Iterable[Path], command: str, signed: Collection[bytes]) -> None:
    for path in filter(os.path.lexists, paths):
        if not (signed and path.is_file() and _signed(path, command) in signed):
            hint = Phrase(
                f"Choose another {_OUT}, or add {_FORCE} to replace it.",
                f"请换一个 {_OUT}，或加上 {_FORCE} 覆盖。",
            )
            raise InputError(Phrase(f"{path} already exists.", f"{path} 已存在。"), hint)


def _signed(path: Path, command: str) -> bytes:
    """Return a digest that says that this command wrote this content under this name."""
    with path.open("rb") as file:
        content = hashlib.file_digest(file, "sha256").digest()
    return hashlib.sha256(os.fsencode(command + path.name) + content).hexdigest().encode()


def _require_closed(paths: Iterable[Path]) -> None:
    if held := list(filter(windows.is_held_open, paths)):
        raise _held_open(held)


def _held_open(paths: Sequence[Path]) -> InputError:
    files = ", ".join(map(str, paths))
    them = "it" if len(paths) == 1 else "them"
    return InputError(
        Phrase(
            f"Cannot replace {files}: another program, such as Excel, seems to have {them} open.",
            f"无法替换 {files}：文件似乎已被其他程序（如 Excel）打开。",
        ),
        hint=Phrase(
            f"Close {them} and run the command again, or choose another {_OUT}.",
            f"请关闭后重新运行命令，或换一个 {_OUT}。",
        ),
    )
