"""Downloading an encoder's files: from where an earlier try stopped, and checked by their digests.

The hub's own client starts again from zero, checks only the size, and leaves a mirror for Xet.
"""

import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from filelock import FileLock

from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase, quoted
from steelyard.core.values import Notice, Progress, no_progress
from steelyard.language.encoders import hub
from steelyard.language.encoders.folders import content_digest
from steelyard.language.encoders.hub_cache import SHA256, HubFile

_MEGABYTE = 10**6


def fetch(files: Sequence[HubFile], progress: Progress = no_progress) -> None:
    """Download those of a model's files that are missing or damaged."""
    missing = [file for file in files if not file.is_intact()]
    found = [hub.require_file(file.name, file.commit, file.file) for file in missing]
    megabytes = round(sum(about.size or 0 for about in found) / _MEGABYTE)
    show = _announce(files[0].name, megabytes, progress)
    before = 0
    for file, about in zip(missing, found, strict=True):
        _download(file, about, partial(show, before))
        before += about.size or 0


def is_offered(file: HubFile) -> bool:
    """Return whether the model has this file. A hub that fails to say raises an error."""
    if file.is_absent or file.path.exists():
        return not file.is_absent
    if hub.metadata(file.name, file.commit, file.file) is None:
        file.mark_absent()
    return not file.is_absent


def _announce(name: str, megabytes: int, progress: Progress) -> Callable[[int, int], None]:
    """Say what is downloaded. Return what shows the bytes of the files before, and of this one."""
    notice = Notice(
        f"Downloading the encoder {quoted(name, 200)}, {megabytes} MB, once only",
        f"正在下载编码器 {quoted(name, 200)}（{megabytes} MB，只需一次）",
    )
    shown = -1

    def show(before: int, size: int) -> None:
        nonlocal shown
        if megabytes and (done := (before + size) // _MEGABYTE) != shown:
            shown = done
            progress(notice, min(shown, megabytes), megabytes)

    if megabytes and progress is no_progress:
        print(notice.en, file=sys.stderr)
    show(0, 0)
    return show


def _download(file: HubFile, about: Any, show: Callable[[int], None]) -> None:
    # The hub tags a large file with its SHA-256.
    expected = file.digest or (about.etag if SHA256.fullmatch(about.etag or "") else None)
    try:
        file.part.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(file.part.with_suffix(".lock")):
            for _ in range(2):  # the first may have gone on from a damaged part
                if file.is_intact():  # another process has just fetched it
                    return
                _complete(file, about.size, show)
                digest = content_digest(file.part).hex()
                if expected in (None, digest) and about.size in (None, file.part.stat().st_size):
                    return file.keep(file.part, digest)
                file.part.unlink()
    except OSError as error:
        room = Phrase(
            "Make room, or set HF_HOME to another folder.",
            "请腾出空间，或把 HF_HOME 设为别的文件夹。",
        )
        raise hub.unavailable(file.name, error, room) from error
    damaged = Phrase(f"{file.file} arrived damaged twice", f"{file.file} 两次下载的内容都已损坏")
    raise hub.unavailable(file.name, damaged, hub.connection_hint())


def _complete(file: HubFile, size: int | None, show: Callable[[int], None]) -> None:
    """Try again for as long as each try gets further, and a few times when it does not."""
    import httpx2

    file.part.touch()
    waits = iter(hub.WAITS)
    furthest = file.part.stat().st_size
    while True:
        try:
            return _append(file, size, show)
        except httpx2.HTTPError as error:
            if file.part.stat().st_size > furthest:
                waits = iter(hub.WAITS)
                furthest = file.part.stat().st_size
                continue
            may_pass = isinstance(error, httpx2.TransportError) or hub.is_busy(error)
            if not may_pass or (wait := next(waits, None)) is None:
                raise _cut_short(file, error) from error
            time.sleep(wait)


def _append(file: HubFile, size: int | None, show: Callable[[int], None]) -> None:
    from huggingface_hub import constants, get_session, hf_hub_url
    from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

    start = file.part.stat().st_size if size else 0
    if size and start >= size:
        return
    headers = build_hf_headers(token=hub.token_for(file.name)) | {"Accept-Encoding": "identity"}
    headers |= {"Range": f"bytes={start}-"} if start else {}
    url = hf_hub_url(file.name, file.file, revision=file.commit)
    seconds = constants.HF_HUB_DOWNLOAD_TIMEOUT
    with get_session().stream("GET", url, headers=headers, timeout=seconds) as response:
        if start and response.status_code == 416:  # the mirror cannot go on from there
            file.part.write_bytes(b"")
            return _append(file, size, show)
        response.raise_for_status()
        with file.part.open("ab" if response.status_code == 206 else "wb") as part:
            for chunk in response.iter_bytes():
                part.write(chunk)
                show(part.tell())
                if size and part.tell() > size:
                    break
    return None


def _cut_short(file: HubFile, error: Exception) -> InputError:
    why = f"HTTP {status}" if (status := hub.status_of(error)) else type(error).__name__
    cause = Phrase(
        f"the download of {file.file} stopped ({why})", f"{file.file} 的下载中断了（{why}）"
    )
    again = Phrase("The next try goes on from there.", "下次会从中断处继续。")
    return hub.unavailable(file.name, cause, again + hub.connection_hint())
