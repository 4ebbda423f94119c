"""Files that requests know only by a random id: uploads, and what is made from them."""

import re
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from steelyard.core.files.windows import is_reserved
from steelyard.core.messages import Phrase
from steelyard.server.errors import RefusalError, no_room

ID = r"^[0-9a-f]{24}$"

_KEPT_SECONDS = 24 * 3600  # long enough for a day's work, without hoarding users' data
_MOST_BYTES = 2 * 2**30  # room for ten of the largest uploads
_MOST_FILES = 1000  # each new file lists them all, which must stay quick
_NOT_IN_A_NAME = re.compile(r'[\x00-\x1f\x7f-\x9f<>:"|?*\u202a-\u202e\u2066-\u2069\ud800-\udfff]')


def now() -> str:
    return datetime.now(UTC).isoformat()


def new_id() -> str:
    return secrets.token_hex(12)


def safe_name(given: str) -> str:
    """Return the last part of a path, made valid on any system. A long name keeps its ending."""
    name = _NOT_IN_A_NAME.sub("_", re.split(r"[/\\]", given)[-1])[-50:].strip(". ")
    return f"_{name}" if is_reserved(name) else name or "table"


class FileStore:
    def __init__(self, folder: Path) -> None:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        self._folder = folder

    @contextmanager
    def new(self, name: str) -> Iterator[Path]:
        """Yield a path to write to. Its folder's name is its id."""
        self._make_room()
        path = self._folder / new_id() / safe_name(name)
        try:
            path.parent.mkdir()
            yield path
        except BaseException as error:
            shutil.rmtree(path.parent, ignore_errors=True)
            if isinstance(error, OSError):
                raise no_room(error) from error
            raise

    def path(self, id: str) -> Path:
        for path in (self._folder / id).glob("[!.]*") if re.fullmatch(ID, id) else ():
            return path
        problem = Phrase("The file is not on the server any more.", "服务器上已没有这个文件。")
        raise RefusalError(404, problem, Phrase("Upload it again.", "请重新上传。"))

    def _make_room(self) -> None:
        found = []
        for path in self._folder.glob("*/[!.]*"):
            with suppress(OSError):  # another request may be making room too
                found.append((path.stat().st_mtime, path.stat().st_size, path))
        total = 0
        for count, (written, size, path) in enumerate(sorted(found, reverse=True)):
            total += size
            if total > _MOST_BYTES or count >= _MOST_FILES or written < time.time() - _KEPT_SECONDS:
                shutil.rmtree(path.parent, ignore_errors=True)
