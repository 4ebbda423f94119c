"""Finding an encoder's folder again. What needs sentence-transformers is in tests/deep."""

import hashlib
import shutil
import sys
from pathlib import Path, PurePosixPath, PureWindowsPath
from types import SimpleNamespace

import pytest

from steelyard import InputError
from steelyard.language.encoders import library
from steelyard.language.encoders.folders import anchored, digest_of, has_digest, places_of

# Case, and a slash against other marks, put these in a different order on each platform.
NAMES = ["README.md", "config.json", "1_Pooling/config.json", "1_Pooling-old/a", "1_Pooling0", "Z"]


@pytest.fixture
def folder(tmp_path):
    for name in NAMES:
        (path := tmp_path / "encoders" / "mini" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(name)
    return tmp_path / "encoders" / "mini"


def test_the_digest_is_of_names_and_contents_in_one_fixed_order(folder):
    entries = (n.encode() + b"\0" + hashlib.sha256(n.encode()).digest() for n in sorted(NAMES))
    assert digest_of(folder) == hashlib.sha256(b"".join(entries)).hexdigest()


def test_what_a_file_manager_adds_is_no_change_but_an_edit_is(folder):
    digest = digest_of(folder)
    (folder / ".git").mkdir()
    for name in (".DS_Store", "1_Pooling/Thumbs.db", "desktop.ini", ".git/index"):
        (folder / name).write_text("clutter")
    assert has_digest(folder, digest)
    (folder / "config.json").write_text("edited")
    assert not has_digest(folder, digest)


@pytest.mark.parametrize("platform", [PurePosixPath, PureWindowsPath])
def test_the_first_releases_digest_is_accepted_from_any_platform(folder, platform):
    assert sorted(NAMES, key=PurePosixPath) != sorted(NAMES, key=PureWindowsPath)
    contents = (hashlib.sha256(name.encode()).digest() for name in sorted(NAMES, key=platform))
    old = hashlib.sha256(b"".join(contents)).hexdigest()
    assert has_digest(folder, old)
    (folder / "Z").write_text("edited")
    assert not has_digest(folder, old)


def test_a_folder_gets_its_full_path_and_a_name_stays(folder, monkeypatch):
    monkeypatch.chdir(folder.parent)
    Path("none").mkdir()
    assert anchored("mini") == anchored("../encoders/mini") == str(folder)
    assert anchored("encoders/mini", folder.parent.parent) == str(folder)
    assert [anchored(name) for name in ("none", "someone/mini")] == ["none", "someone/mini"]


@pytest.mark.parametrize(
    "saved", ["encoders/mini", r"encoders\mini", r"D:\work\encoders\mini", "/gone/encoders/mini"]
)
def test_a_folder_that_moved_with_its_project_is_found(folder, tmp_path, monkeypatch, saved):
    monkeypatch.chdir(tmp_path)
    assert places_of(saved) == [folder]
    shutil.rmtree(folder)
    assert places_of(saved) == []


def test_a_sentence_transformers_that_trusts_folders_is_refused(folder, monkeypatch):
    old = SimpleNamespace(__version__="5.7.0", SentenceTransformer=pytest.fail)
    monkeypatch.setitem(sys.modules, "sentence_transformers", old)
    monkeypatch.setattr(library, "require_extra", lambda *_: None)
    with pytest.raises(InputError, match=r"5\.7\.0 would run any code.*6 or later.*pip install"):
        library.LibraryEncoder.of(str(folder), digest_of(folder))
