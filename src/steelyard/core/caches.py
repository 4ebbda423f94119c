"""Where results can be kept between runs. There may be nowhere, and that must stop nothing."""

import os
import uuid
from pathlib import Path

from platformdirs import user_cache_path


def has_home() -> bool:
    """Return whether ~ is a place. If not, libraries take it for a name in the working folder."""
    return os.path.expanduser("~") != "~"  # noqa: PTH111  (Path's method would raise)


def user_cache() -> Path | None:
    """Return the user's own cache folder. A shared one will not do: others could fill it."""
    try:
        folder = user_cache_path("steelyard")
    except (RuntimeError, OSError, KeyError, ValueError):  # each platform's "no home folder"
        return None
    return folder if folder.is_absolute() else None


def can_write(folder: Path) -> bool:
    """Make the folder if need be, and try a file in it."""
    # On Windows, os.access ignores permissions, and tempfile answers a refusal with 2**31 retries.
    probe = folder / f"{uuid.uuid4().hex[:16]}.tmp"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        probe.touch(exist_ok=False)
        probe.unlink()
    except OSError:
        return False
    return True
