"""An encoder that is a folder: its digest, and finding it again. Saved models depend on both."""

import hashlib
import os
import unicodedata
from functools import lru_cache
from pathlib import Path, PureWindowsPath

_DIGEST_LENGTH = 64  # a commit on the hub has 40
_CLUTTER = ("desktop.ini", "thumbs.db")  # Windows adds these unasked; others' start with a dot


def is_digest(revision: str) -> bool:
    return len(revision) == _DIGEST_LENGTH


def anchored(name: str, base: Path = Path()) -> str:
    """Return a folder's full path, looking in `base` first. Any other name stays as it is."""
    path = os.path.expanduser(name)  # noqa: PTH111  (Path's method raises if there is no home)
    folders = (
        candidate
        for candidate in (base / path, Path(path))
        if name != "none" and _is_folder(candidate)
    )
    return next((os.path.abspath(folder) for folder in folders), name)  # noqa: PTH100  (keeps links)


def _is_folder(path: Path) -> bool:
    return os.path.isdir(path)  # noqa: PTH112  (Path's method raises on a forbidden path)


def holds_encoder(folder: Path) -> bool:
    return any(os.path.isfile(folder / name) for name in ("modules.json", "config.json"))  # noqa: PTH113


def places_of(name: str) -> list[Path]:
    """Return the encoders at a saved path and, in case it has moved here, at the path's ends."""
    path = PureWindowsPath(name)  # which splits at either slash
    parts = path.parts[bool(path.anchor) :]
    places = [Path(name), *(Path(*parts[start:]) for start in range(len(parts)))]
    return [place.absolute() for place in dict.fromkeys(places) if holds_encoder(place)]


def digest_of(folder: Path) -> str:
    """Return a digest of the files' names and contents that is the same on every platform."""
    named = {
        unicodedata.normalize("NFC", "/".join(parts)): path
        for parts, path in _files(folder).items()
        if not any(part.startswith(".") or part.lower() in _CLUTTER for part in parts)
    }
    entries = (
        name.encode(errors="surrogatepass") + b"\0" + content_digest(named[name])
        for name in sorted(named)
    )
    return hashlib.sha256(b"".join(entries)).hexdigest()


def has_digest(folder: Path, digest: str) -> bool:
    if digest_of(folder) == digest:
        return True
    # 0.1.0 took the contents alone, in the order of its platform: Windows ignores case.
    files = _files(folder)
    orders = (sorted(files), sorted(files, key=lambda parts: [part.lower() for part in parts]))
    contents = (b"".join(content_digest(files[parts]) for parts in order) for order in orders)
    return any(hashlib.sha256(content).hexdigest() == digest for content in contents)


def _files(folder: Path) -> dict[tuple[str, ...], Path]:
    return {path.relative_to(folder).parts: path for path in folder.rglob("*") if path.is_file()}


def content_digest(path: Path) -> bytes:
    status = path.stat()
    return _read_digest(path.absolute(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(maxsize=1024)
def _read_digest(path: Path, *version: int) -> bytes:
    """Read each version of a file once, though every fold asks."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
