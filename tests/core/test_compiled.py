import errno
import os
import sys
import tempfile
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

import numba
import pytest

from steelyard.core import caches, compiled

SOURCE = """
from steelyard.core.compiled import compiled

@compiled()
def twice(x):
    return 2 * x
"""


@pytest.fixture
def kernel(tmp_path, monkeypatch):
    """Defines the same kernel afresh, as a new process would."""
    (tmp_path / "package").mkdir()
    (source := tmp_path / "package" / "kernel.py").write_text(SOURCE)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setattr(compiled, "user_cache", lambda: tmp_path / "home")

    def define():
        spec = spec_from_file_location("kernel", source)
        monkeypatch.setitem(sys.modules, "kernel", module := module_from_spec(spec))
        spec.loader.exec_module(module)
        return module.twice

    return define


def is_cached(kernel):
    assert kernel()(2) == 4
    again = kernel()
    assert again(3) == 6
    return bool(again.stats.cache_hits)


def test_the_cache_is_beside_the_source(kernel, tmp_path):
    assert is_cached(kernel)
    assert list((tmp_path / "package" / "__pycache__").glob("*.nbi"))


def test_a_read_only_install_uses_the_users_cache(kernel, tmp_path, monkeypatch):
    """On Windows, tempfile would try the read-only folder for hours."""
    forbidden, touch, temporary = tmp_path / "package", Path.touch, tempfile.TemporaryFile

    def refuse(path, **options):
        if path.is_relative_to(forbidden):
            raise PermissionError(errno.EACCES, "Access is denied")
        touch(path, **options)

    def hang(dir):
        assert not Path(dir).is_relative_to(forbidden)
        return temporary(dir=dir)

    monkeypatch.setattr(Path, "touch", refuse)
    monkeypatch.setattr(tempfile, "TemporaryFile", hang)
    assert is_cached(kernel)
    assert list((tmp_path / "home").rglob("*.nbi"))
    assert numba.config.CACHE_DIR == ""


def test_numbas_own_setting_comes_first(kernel, tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "chosen"))
    assert is_cached(kernel)
    assert list((tmp_path / "chosen").rglob("*.nbi"))


def test_a_full_disk_costs_only_the_cache(kernel, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "replace", full)
    assert not is_cached(kernel)


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_a_damaged_cache_is_made_again(kernel, tmp_path, pattern):
    kernel()(1)
    [file] = tmp_path.rglob(pattern)
    file.write_bytes(file.read_bytes()[:9])
    assert is_cached(kernel)


def test_a_cache_folder_is_never_relative_to_the_working_folder(monkeypatch):
    monkeypatch.setattr(caches, "user_cache_path", lambda name: Path("~/.cache", name))
    assert caches.user_cache() is None
