"""Numba's compiler, with a cache wherever one can be kept and without one where it cannot."""

import inspect
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba

from steelyard.core.caches import can_write, user_cache

Function = TypeVar("Function", bound=Callable[..., Any])

_CONFIG: Any = numba.config
_CHOOSING = threading.Lock()


def compiled(*, fastmath: bool = False) -> Callable[[Function], Function]:
    """Compile a function on its first call. It runs without the GIL."""

    def decorate(function: Function) -> Function:
        kernel: Any = numba.njit(nogil=True, fastmath=fastmath)(function)
        with _CHOOSING:
            given = _CONFIG.CACHE_DIR
            folder = _cache_folder(Path(inspect.getfile(function)).parent, given)
            if folder is None or _CONFIG.DISABLE_JIT:
                return kernel
            _CONFIG.CACHE_DIR = folder
            try:
                kernel.enable_caching()
                kernel._cache = _OptionalCache(kernel._cache)
            except RuntimeError:  # Numba could not use the folder after all
                pass
            finally:
                _CONFIG.CACHE_DIR = given
        return kernel

    return decorate


@cache
def _cache_folder(package: Path, given: str) -> str | None:
    """Return a value for Numba's CACHE_DIR, where "" is beside the source.

    Numba's own search raises if it finds nothing, and never ends at a read-only folder on Windows.
    """
    if given and can_write(Path(given)):
        return given
    if can_write(package / "__pycache__"):
        return ""
    own = user_cache()
    return str(own / "numba") if own and can_write(own / "numba") else None


class _OptionalCache:
    """Numba's cache of one function, for which a full disk or a damaged file is only a miss."""

    def __init__(self, files: Any) -> None:
        self._files = files

    def __getattr__(self, name: str) -> Any:
        return getattr(self._files, name)

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return self._files.load_overload(signature, context)
        except Exception:  # a damaged pickle can raise anything
            with suppress(OSError):
                self._files.flush()
            return None

    def save_overload(self, signature: Any, code: Any) -> None:
        with suppress(Exception):
            self._files.save_overload(signature, code)
