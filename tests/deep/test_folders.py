"""An encoder in a folder: it is found again, and none of its code is run."""

import json
import shutil

import msgspec
import polars as pl
import pytest

import steelyard
from steelyard.language.encoders import library
from steelyard.language.encoders.folders import digest_of
from steelyard.model.file import model_bytes

pytestmark = pytest.mark.filterwarnings("default")


@pytest.fixture
def model(tiny, quick_recipe, monkeypatch):
    monkeypatch.chdir(tiny.parent)
    return steelyard.fit("sample:reviews", "label", encoder="tiny", recipe=quick_recipe()).model


def predict(model, text):
    library._load.cache_clear()
    return model.predict(pl.DataFrame({"review": [text]}))["prediction"].item()


def test_a_model_finds_its_folder_from_anywhere_and_after_a_move(
    model, tiny, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    assert predict(model, "很好吃，从别处") in model.classes
    shutil.move(tiny.parent, tmp_path / "moved")
    with pytest.raises(steelyard.InputError, match="its folder is missing"):
        predict(model, "很好吃，搬走了")
    monkeypatch.chdir(tmp_path / "moved")
    assert predict(model, "很好吃，搬走了") in model.classes
    (tmp_path / "moved" / "tiny" / "README.md").write_text("edited")
    with pytest.raises(steelyard.InputError, match="its files have changed"):
        predict(model, "很好吃，改过了")


def edit(path, change):
    content = json.loads(path.read_text("utf-8"))
    change(content)
    path.write_text(json.dumps(content))


def as_a_module(folder):
    edit(folder / "modules.json", lambda modules: modules[-1].update(type="marking.Marker"))


def as_the_architecture(folder):
    classes = {"AutoConfig": "marking.Marker", "AutoModel": "marking.Marker"}
    edit(folder / "config.json", lambda config: config.update(model_type="x", auto_map=classes))
    trust = {key: {"trust_remote_code": True} for key in ("model_kwargs", "config_kwargs")}
    edit(folder / "sentence_bert_config.json", lambda config: config.update(trust))


@pytest.mark.parametrize("plant", [as_a_module, as_the_architecture])
def test_predict_runs_no_code_from_the_folder_that_a_model_names(model, tiny, tmp_path, plant):
    marker = tmp_path / "marker"
    (tiny / "marking.py").write_text(f"open({str(marker)!r}, 'w').close()\nclass Marker: ...\n")
    plant(tiny)
    # Whoever made the model file can put the folder's own digest in it.
    for each in model.encoders.values():
        msgspec.structs.force_setattr(each, "revision", digest_of(tiny))
    (path := tmp_path / "model.steelyard").write_bytes(model_bytes(model))
    with pytest.raises(steelyard.InputError) as refusal:
        predict(steelyard.load(path), "很好吃，带着代码")
    assert not marker.exists()
    assert "code" in str(refusal.value).rpartition(str(tiny))[2]
