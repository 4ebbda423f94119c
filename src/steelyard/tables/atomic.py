"""Outputs appear whole or not at all, and never replace a file unasked."""

import errno
import os
import uuid
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from steelyard.errors import InputError, OutputError
from steelyard.phrase import Phrase

_USERS_TO_FIX = (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOTDIR, errno.ENAMETOOLONG)


def require_writable(
    paths: Iterable[Path], *, force: bool, inputs: Iterable[Path | None] = ()
) -> None:
    """Call it before long work, so that a refusal costs nothing."""
    sources = [source for source in inputs if source is not None and source.exists()]
    elsewhere = Phrase("Choose another --out.", "请换一个 --out。")
    for path in paths:
        folder = next(parent for parent in path.absolute().parents if os.path.lexists(parent))
        if not folder.is_dir() or not os.access(folder, os.W_OK) or os.path.isdir(path):  # noqa: PTH112
            raise InputError(Phrase(f"Cannot write {path}.", f"无法写入 {path}。"), elsewhere)
        if not os.path.lexists(path):
            continue
        if path.exists() and any(path.samefile(source) for source in sources):
            raise InputError(
                Phrase(f"{path} is an input of this command.", f"{path} 是本命令的输入文件。"),
                elsewhere,
            )
        if not force:
            raise InputError(
                Phrase(f"{path} already exists.", f"{path} 已存在。"),
                hint=Phrase(
                    "Choose another --out, or add --force to replace it.",
                    "请换一个 --out，或加上 --force 覆盖。",
                ),
            )


def write_files(
    files: Mapping[Path, bytes], *, force: bool, inputs: Iterable[Path | None] = ()
) -> None:
    """Every file is on the disk, under a hidden name, before the first takes its real one."""
    inputs, staged = list(inputs), {}
    require_writable(files, force=force, inputs=inputs)
    try:
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            staged[path] = path.with_name(f".steelyard-{uuid.uuid4().hex}.part")
            with staged[path].open("xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        # Another run may have finished meanwhile.
        require_writable(files, force=force, inputs=inputs)
        for path, hidden in staged.items():
            hidden.replace(path)
    except OSError as error:
        kind = InputError if error.errno in _USERS_TO_FIX else OutputError
        raise kind(
            Phrase(
                f"Cannot write {path}: {error.strerror}.", f"无法写入 {path}：{error.strerror}。"
            )
        ) from error
    finally:
        for hidden in staged.values():
            with suppress(OSError):
                hidden.unlink()
