"""With a real pretrained encoder. These need the extra named deep: make test-deep."""

import json
import re
import zipfile

import numpy as np
import polars as pl
import pytest

import steelyard
from steelyard.language import encoder
from steelyard.model.file import model_bytes

NAME = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

pytestmark = pytest.mark.filterwarnings("default")


def test_embeddings_are_the_librarys_and_are_computed_once(monkeypatch):
    from sentence_transformers import SentenceTransformer

    texts, revision = ["很好吃", "far too slow", "", "很好吃"], encoder.revision_of(NAME)
    ours = encoder.embed(texts, NAME, revision, lambda *_: None)
    expected = SentenceTransformer(NAME).encode(texts, normalize_embeddings=True)
    np.testing.assert_allclose(ours, expected, atol=1e-5)
    monkeypatch.setattr(encoder, "_load", pytest.fail)
    np.testing.assert_array_equal(
        encoder.embed(texts[::-1], NAME, revision, pytest.fail), ours[::-1]
    )


def test_a_model_with_an_encoder(tmp_path):
    result = steelyard.fit("sample:reviews", "label", encoder=NAME)
    assert (
        result.metrics["roc_auc"].value
        > steelyard.fit("sample:reviews", "label").metrics["roc_auc"].value
    )
    (path := tmp_path / "model").write_bytes(model_bytes(result.model))
    with zipfile.ZipFile(path) as archive:
        step = json.loads(archive.read("manifest.json"))["model"]["pipelines"][0]["features"][
            "steps"
        ][-1]
    assert step["encoder"] == NAME
    assert re.fullmatch("[0-9a-f]{40}", step["revision"])
    # No English word was in the training rows.
    english = pl.DataFrame({"review": ["Delicious, I love it", "Terrible, cold and late"]})
    found = steelyard.load(path).predict(english)
    assert found.equals(result.model.predict(english))
    assert found["prediction"].to_list() == ["好评", "差评"]


def test_a_folder_without_a_model_is_named(tmp_path):
    with pytest.raises(steelyard.InputError, match="Cannot load the encoder"):
        steelyard.fit("sample:reviews", "label", encoder=str(tmp_path))


def test_chinese_sentiment_gets_negation_right():
    texts = ["不喜欢", "我不开心", "还不错", "不好吃", "好吃", "这本书有三百页", "great"]
    found = steelyard.text.sentiment(texts).table["sentiment"].to_list()
    assert found == ["neg", "neg", "pos", "neg", "pos", "neutral", "pos"]


def test_likeness_by_meaning():
    table = pl.DataFrame({"t": ["股票今天大跌", "The meal was delicious", "", "明天有雨"]})
    found = steelyard.text.similar("饭菜很好吃", file=table, encoder=NAME).matches
    assert found[0].row == 2
    assert found[0].cosine > 0.8
    assert 3 not in [each.row for each in found]
