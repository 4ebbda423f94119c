"""What Windows refuses that other systems allow: moving an open file, and certain names."""

import errno
import os
import re
import shutil
import stat
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

IS_WINDOWS = sys.platform == "win32"

# A virus scanner or an indexer holds a new file for a moment; a person holds it for longer.
_PAUSES = (0.02, 0.05, 0.1, 0.2, 0.4, 0.8)
_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$)", re.I)
_FORBIDDEN = re.compile(r'[\x00-\x1f<>:"|?*]')


def is_reserved(name: str) -> bool:
    """Tell whether Windows would refuse this name, or take it for a device or a hidden stream."""
    return bool(_DEVICE.match(name) or _FORBIDDEN.search(name))


def is_refusal(error: BaseException) -> bool:
    """Tell whether this is the error that an open file gives. Over SMB, Unix calls it busy."""
    return isinstance(error, OSError) and error.errno in (errno.EACCES, errno.EBUSY)


def is_held_open(path: Path) -> bool:
    """Tell whether a program holds this file so that it cannot be replaced. Changes nothing."""

    def probe() -> None:
        path.rename(path)  # Windows asks the file's holders even for a move to the same name
        if os.access(path, os.W_OK):  # Unix skips that move, but a shared drive refuses this
            path.open("r+b").close()

    try:
        if path.is_file() and not path.is_symlink():
            _patiently(probe)
    except OSError as error:
        return is_refusal(error)
    return False


def move(source: Path, destination: Path) -> None:
    _patiently(lambda: source.replace(destination))


def remove_folder(folder: Path) -> None:
    """Remove what can be removed, also read-only files, which Windows does not delete."""
    shutil.rmtree(folder, ignore_errors=True)
    for path in folder.rglob("*"):
        if path.is_file() and not path.is_symlink():
            with suppress(OSError):
                path.chmod(stat.S_IREAD | stat.S_IWRITE)
    shutil.rmtree(folder, ignore_errors=True)


def _patiently(action: Callable[[], object]) -> None:
    for pause in _PAUSES:
        try:
            action()
            return
        except OSError as error:
            if not is_refusal(error):
                raise
        time.sleep(pause)
    action()
