import hashlib
import io
import json
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from msgspec.structs import replace
from polars.testing import assert_frame_equal

import steelyard
from steelyard import ModelFileError
from steelyard.model.file import MODEL_FORMAT, model_bytes

FIXTURES = Path(__file__).parent.parent / "fixtures"
SAVED = sorted(FIXTURES.glob("format-*/*.steelyard"))
TREES = FIXTURES / "format-1" / "lightgbm.steelyard"


def edited(member, edit, resign=True):
    with zipfile.ZipFile(TREES) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members[member] = edit(members[member])
    if resign:
        digests = {name: hashlib.sha256(content).hexdigest() for name, content in members.items()}
        members["checksums.json"] = json.dumps(digests)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def test_a_reloaded_model_predicts_exactly_the_same(fitted, table_for, task, csv_file):
    model = fitted(task).model
    reloaded = steelyard.load(csv_file(model_bytes(model), "model.steelyard"))
    assert reloaded.predict(table_for(task)).equals(model.predict(table_for(task)))
    assert model_bytes(reloaded) == model_bytes(model)


def test_there_is_a_fixture_of_every_format():
    assert {path.parent.name for path in SAVED} == {f"format-{n + 1}" for n in range(MODEL_FORMAT)}


@pytest.mark.parametrize("path", SAVED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_saved_models_still_give_their_answers(path):
    expected = pl.read_csv(path.with_suffix(".csv"))
    found = steelyard.load(path).predict(path.parent / "rows.csv")[expected.columns]
    # Another processor may round one of an encoder's states to the next of its 255 steps.
    assert_frame_equal(
        found, expected, rel_tol=1e-9, abs_tol=0.01 if path.stem == "encoder" else 1e-8
    )


@pytest.mark.slow
@pytest.mark.parametrize("path", sorted(FIXTURES.glob("format-*/*.toml")), ids=lambda p: p.stem)
def test_saved_recipes_still_run(path):
    result = steelyard.fit(path.parent / "rows.csv", recipe=path)
    saved = steelyard.load(path.with_suffix(".steelyard")).columns
    assert [replace(each, legacy=False) for each in saved] == list(result.model.columns)


def test_the_file_holds_only_json_and_plain_arrays():
    with zipfile.ZipFile(TREES) as archive:
        arrays = set(archive.namelist()) - {"manifest.json", "checksums.json"}
        assert json.loads(archive.read("manifest.json"))["format"] == 1
        kinds = {np.load(archive.open(name), allow_pickle=False).dtype.kind for name in arrays}
    assert kinds <= set("fiu")


def test_a_newer_format_says_to_upgrade(csv_file):
    newer = edited("manifest.json", lambda _: b'{"format": 99, "steelyard": "9.0", "novel": 1}')
    with pytest.raises(ModelFileError, match=r"format 99.*Upgrade Steelyard to '9\.0'"):
        steelyard.load(csv_file(newer))


def pickled(_):
    buffer = io.BytesIO()
    np.save(buffer, np.array([{}], dtype=object))
    return buffer.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        lambda: b"",
        lambda: b"a,b\n1,2\n",
        lambda: TREES.read_bytes()[:-40],
        lambda: edited("manifest.json", lambda text: text.replace(b"city", b"town"), resign=False),
        lambda: edited("manifest.json", lambda text: text.replace(b"one-of-k", b"os.system")),
        lambda: edited("manifest.json", lambda text: text.replace(b'"category"', b'"number"')),
        lambda: edited("arrays/0.npy", lambda content: content[:-8]),
        lambda: edited("arrays/0.npy", pickled),
    ],
)
def test_damage_gets_a_clear_error(csv_file, content):
    with pytest.raises(ModelFileError, match="damaged, or is not a Steelyard model"):
        steelyard.load(csv_file(content()))


@pytest.mark.slow
def test_predict_imports_neither_scikit_learn_nor_lightgbm():
    rows = TREES.parent / "rows.csv"
    command = [sys.executable, "-X", "importtime", "-m", "steelyard", "predict", TREES, rows]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "polars" in imported
    assert not imported & {"sklearn", "lightgbm"}
