"""Our forward pass against one written out in NumPy. tests/deep has transformers' own."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from safetensors.numpy import load_file
from scipy.spatial.distance import cosine
from scipy.special import erf, softmax

from steelyard import InputError
from steelyard.language.detection import language_of_all
from steelyard.language.encoders import embedding, embedding_cache, graph
from steelyard.language.encoders.bert import Bert
from steelyard.language.encoders.catalog import CHINESE
from steelyard.language.encoders.embedding import embed
from steelyard.language.encoders.loading import load_encoder
from steelyard.language.encoders.vocabulary import MOST_TOKENS

TEXTS = ["很好吃", "米饭不好吃 not good", "", "很慢", "饺子很好吃，面条很差，豆腐不好"]
ANY_TEXT = st.text("好不吃慢快很差 good\ud83d\0", max_size=70)


@pytest.fixture(scope="module")
def bert(tiny_bert):
    return load_encoder(str(tiny_bert))


def states(folder, tokens):
    """Each layer's states, in double precision."""
    tensors = load_file(folder / "model.safetensors")

    def dense(x, name):
        return x @ tensors[f"{name}.weight"].T + tensors[f"{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, keepdims=True)
        return x * tensors[f"{name}.LayerNorm.weight"] + tensors[f"{name}.LayerNorm.bias"]

    rows = {"word": tokens, "position": np.arange(len(tokens)), "token_type": 0}
    x = sum(tensors[f"embeddings.{name}_embeddings.weight"][at] for name, at in rows.items())
    x, found = norm(x.astype(np.float64), "embeddings"), []
    for layer in (f"encoder.layer.{at}" for at in range(4)):
        q, k, v = (
            dense(x, f"{layer}.attention.self.{name}").reshape(-1, 2, 8).swapaxes(0, 1)
            for name in ("query", "key", "value")
        )
        mixed = np.hstack(softmax(q @ k.swapaxes(1, 2) / 8**0.5, axis=2) @ v)
        x = norm(x + dense(mixed, f"{layer}.attention.output.dense"), f"{layer}.attention.output")
        inner = dense(x, f"{layer}.intermediate.dense")
        inner *= (1 + erf(inner / 2**0.5)) / 2
        found.append(x := norm(x + dense(inner, f"{layer}.output.dense"), f"{layer}.output"))
    return np.array(found)


@pytest.mark.parametrize("pooling", ["mean", "cls", "max"])
def test_the_forward_pass_with_a_models_own_pooling_and_prefix(tiny_bert, tmp_path, pooling):
    folder = shutil.copytree(tiny_bert, tmp_path / "own")
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling/config.json").write_text(json.dumps({"pooling_mode": pooling}))
    prompts = {"prompts": {"q": "query: "}, "default_prompt_name": "q"}
    (folder / "config_sentence_transformers.json").write_text(json.dumps(prompts))
    own = states(folder, [2, 22, 19, 9, 4, 6, 21, 3])  # [CLS] query : 很 好 吃 not [SEP]
    expected = {"mean": own.mean(axis=1), "cls": own[:, 0], "max": own.max(axis=1)}[pooling]
    [found] = load_encoder(str(folder)).encode(["很好吃 NOT"])
    np.testing.assert_allclose(found, expected, atol=0.06)


def test_fewer_layers_are_the_first_ones(bert):
    np.testing.assert_array_equal(bert.with_layers(2).encode(TEXTS), bert.encode(TEXTS)[:, :2])


@given(st.lists(ANY_TEXT, min_size=1, max_size=12))
def test_a_text_is_the_same_alone_and_in_any_batch(bert, texts):
    alone = np.concatenate([bert.encode([text]) for text in texts])
    assert np.isfinite(alone).all()
    np.testing.assert_array_equal(embed(bert, texts, 2), alone)


def test_a_processor_without_vnni_gives_the_same(bert, monkeypatch):
    expected = bert.encode(TEXTS)
    monkeypatch.setattr(graph, "signed_products_are_exact", lambda: False)
    np.testing.assert_array_equal(replace(bert).encode(TEXTS), expected)


@pytest.mark.parametrize("middle", [40, 900, 10**6])
def test_both_ends_of_a_long_text_count(bert, middle):
    found = bert.encode([start + "米" * middle + end for start, end in ("好好", "好差", "差好")])
    assert len({each.tobytes() for each in found}) == 3


@given(st.integers(0, 3000))
def test_windows_hold_every_token_up_to_the_limit(bert, length):
    windows = bert.vocabulary.windows(bert.vocabulary.tokens("好" * length))
    assert sum(each.count(4) for each in windows) == min(length, MOST_TOKENS)
    assert max(map(len, windows)) <= min(32, min(map(len, windows)) + 1)


def test_kept_embeddings_are_made_once_and_for_their_own_encoder(bert, tmp_path, monkeypatch):
    monkeypatch.setenv("STEELYARD_CACHE", str(tmp_path))
    first, other = (embed(each, TEXTS, keep=True) for each in (bert, replace(bert, pooling="max")))
    assert (first != other).any()
    monkeypatch.setattr(Bert, "encode", pytest.fail)
    np.testing.assert_array_equal(embed(bert, TEXTS[::-1], keep=True), first[::-1])


@pytest.mark.parametrize("cache", ["no home", "read-only", "damaged"])
def test_texts_are_embedded_without_a_cache(bert, cache, tmp_path, monkeypatch):
    monkeypatch.setattr(embedding_cache, "user_cache", lambda: None)
    (tmp_path / "embeddings.sqlite").write_text("This is no database. " * 99)
    folders = {"no home": "", "read-only": Path(os.devnull, "cache"), "damaged": tmp_path}
    monkeypatch.setenv("STEELYARD_CACHE", str(folders[cache]))
    np.testing.assert_array_equal(embed(bert, TEXTS, keep=True), bert.encode(TEXTS))


@pytest.mark.parametrize("seed", range(12))
def test_a_damaged_cache_changes_no_embedding_and_is_mended(bert, tmp_path, monkeypatch, seed):
    monkeypatch.setenv("STEELYARD_CACHE", str(tmp_path))
    texts = ["好" * (1 + n % 20) + "差" * (n // 20) for n in range(200)]
    expected, path = embed(bert, texts, keep=True), tmp_path / "embeddings.sqlite"
    content, rng = np.fromfile(path, np.uint8), np.random.default_rng(seed)
    places = rng.integers(len(content) if seed else 16, size=10 * seed + 5)
    content[places] = rng.integers(256, size=len(places))
    content.tofile(path)
    for _ in range(2):
        np.testing.assert_array_equal(embed(bert, texts, keep=True), expected)
    monkeypatch.setattr(Bert, "encode", pytest.fail)
    np.testing.assert_array_equal(embed(bert, texts, keep=True), expected)


def test_a_locked_cache_is_waited_for_once_and_kept(bert, tmp_path, monkeypatch):
    monkeypatch.setenv("STEELYARD_CACHE", str(tmp_path))
    expected = embed(bert, TEXTS, keep=True)
    with closing(sqlite3.connect(path := tmp_path / "embeddings.sqlite")) as other:
        other.execute("BEGIN EXCLUSIVE")
        cache = embedding_cache.EmbeddingCache("any")
        assert (cache.get("好"), cache._connection, path.exists()) == (b"", None, True)
        np.testing.assert_array_equal(embed(bert, TEXTS, keep=True), expected)


def test_one_runtimes_embeddings_are_not_kept_for_another(bert, tmp_path, monkeypatch):
    monkeypatch.setenv("STEELYARD_CACHE", str(tmp_path))
    embed(bert, TEXTS, keep=True)
    monkeypatch.setattr(embedding, "runtime_version", lambda: "0.1")
    monkeypatch.setattr(
        Bert, "encode", lambda bert, texts: embedding.no_embeddings(bert, len(texts))
    )
    assert not embed(bert, TEXTS, keep=True).any()


def test_the_norm_step_by_step_is_the_fused_one(bert):
    fused = replace(bert, weights=replace(bert.weights, fused_norm=True))
    np.testing.assert_allclose(bert.encode(TEXTS), fused.encode(TEXTS), atol=0.03)


@pytest.mark.usefixtures("pretrained")
def test_emoji_differ_and_widths_do_not():
    texts = ["东西到了😍", "东西到了🤮", "ＶＩＰ２", "vip2", "👍🏽", "👍"]
    glad, sick, wide, narrow, toned, plain = (
        load_encoder(CHINESE.name).encode(texts)[:, -1].astype(float)
    )
    assert cosine(glad, sick) > 0.1
    assert (wide == narrow).all()
    assert (toned == plain).all()


@pytest.mark.parametrize("name", ["model.safetensors", "tokenizer.json", "config.json"])
def test_a_file_that_was_cut_short_is_refused(tiny_bert, tmp_path, name):
    folder = shutil.copytree(tiny_bert, tmp_path / "cut")
    (folder / name).write_bytes((folder / name).read_bytes()[:-20])
    with pytest.raises(InputError, match="Cannot load the encoder"):
        load_encoder(str(folder))


def test_the_runtime_keeps_no_telemetry(tiny_bert, tmp_path):
    command = ["-m", "steelyard", "text", "similar", "好", "差", "--encoder", tiny_bert]
    env = {k: v for k, v in os.environ.items() if not k.startswith(("ORT_", "XDG_"))}
    subprocess.run([sys.executable, *command], env=env | {"HOME": str(tmp_path)}, check=True)
    assert not list(tmp_path.rglob("*icrosoft*"))


@pytest.mark.parametrize(
    ("expected", "texts"),
    [
        ("zh", ["很好吃", "送餐太慢了", "iPhone 很好用", "666", "東西不錯", "還可以", "ok"]),
        ("en", ["The parcel came late", "card not working", "refund", "123", ""]),
        ("en", ["Smith, Mr. John Henry", "Brown, Miss. Alice", "Novak, Mr. Ivan"]),
        ("en", ["123", ""]),
        ("other", ["El pedido llegó tarde y frío", "No me gusta nada", "Muy buena atención"]),
        ("other", ["Das Paket kam viel zu spät an", "Die Ware war in Ordnung"]),
        ("other", ["Barangnya bagus dan pengiriman cepat", "Saya tidak suka warnanya"]),
        ("other", ["とても美味しかったです", "配達が遅いです"]),
        ("other", ["很好吃", "送餐太慢了", "The parcel came late", "It was cold"]),
    ],
)
def test_a_columns_language(expected, texts):
    assert language_of_all(texts) == expected
