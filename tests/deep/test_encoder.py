"""Our encoders against the libraries' own. These need the extra named deep: make test-deep."""

import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.preprocessing import normalize

import steelyard
from steelyard.language.encoders.bert import Bert
from steelyard.language.encoders.catalog import ENGLISH, PUBLISHED
from steelyard.language.encoders.embedding import embed
from steelyard.language.encoders.loading import load_encoder

pytestmark = pytest.mark.filterwarnings("default")

FIXTURES = Path(__file__).parent / "format-1"
TEXTS = [
    *("很好吃", "等了两个小时，饭都凉了，再也不点了！", "央行宣布下调存款准备金率0.5个百分点", ""),
    *("far too slow", "I can't find my card's PIN. Where is it?", "El pedido llegó frío 😡"),
    "The committee met on Tuesday to discuss the budget, and agreed on nothing at all. " * 5,
]


def cosines(ours, theirs):
    """Of the differences from the mean, since any two of a BERT's vectors are much alike."""
    ours, theirs = (normalize(each - each.mean(axis=0)) for each in (ours.astype(float), theirs))
    return (ours * theirs).sum(axis=1)


@pytest.mark.parametrize("name", PUBLISHED)
def test_the_forward_pass_is_that_of_transformers(name):
    from transformers import AutoModel, AutoTokenizer

    known, ours = PUBLISHED[name], load_encoder(name)
    tokenizer = AutoTokenizer.from_pretrained(name, revision=known.revision)
    model, expected = AutoModel.from_pretrained(name, revision=known.revision).eval(), []
    for text in TEXTS:
        spelled = text.translate(str.maketrans(ours.vocabulary.spellings))
        given = tokenizer(
            (known.prefix + (spelled.lower() if known.lowercase else spelled)).strip(),
            return_tensors="pt",
        )
        assert ours.vocabulary.windows(ours.vocabulary.tokens(text)) == given.input_ids.tolist()
        states = model(**given, output_hidden_states=True).hidden_states
        expected.append([states[depth][0].mean(dim=0).detach().numpy() for depth in (3, 6, 9, 12)])
    found = ours.encode(TEXTS)
    for depth in range(4):
        own = cosines(found[:, depth], np.array(expected)[:, depth])
        assert own.mean() > 0.97
        assert own.min() > 0.93


@pytest.mark.parametrize("name", PUBLISHED)
def test_how_a_text_was_saved_changes_no_token(name):
    tokens = load_encoder(name).vocabulary.tokens
    assert tokens(" cafe\u0301\u00a0很好\r\nok ") == tokens("café 很好\nok")


def test_a_copy_of_a_default_encoder_is_read_as_the_original(tmp_path):
    from huggingface_hub import hf_hub_download

    for file in ("config.json", "tokenizer.json", "model.safetensors"):
        shutil.copy(hf_hub_download(ENGLISH.name, file, revision=ENGLISH.revision), tmp_path)
    assert load_encoder(str(tmp_path)).key == load_encoder(ENGLISH.name).key


def test_any_model_of_that_shape_is_run_as_sentence_transformers_runs_it():
    from sentence_transformers import SentenceTransformer

    ours = load_encoder(name := "sentence-transformers/all-MiniLM-L6-v2")
    assert isinstance(ours, Bert)
    found = normalize(ours.encode(TEXTS)[:, -1].astype(float))
    assert cosines(found, SentenceTransformer(name).encode(TEXTS)).min() > 0.97


def test_another_architecture_is_run_by_the_library(tiny):
    from sentence_transformers import SentenceTransformer

    expected = SentenceTransformer(str(tiny)).encode(TEXTS, normalize_embeddings=True)
    np.testing.assert_allclose(embed(load_encoder(str(tiny)), TEXTS)[:, 0], expected, atol=1e-5)


def test_a_model_of_format_1_with_an_encoder_still_gives_its_answers():
    expected = pl.read_csv(FIXTURES / "encoder.csv")
    found = steelyard.load(FIXTURES / "encoder.steelyard").predict(expected.select("note"))
    assert_frame_equal(found, expected, abs_tol=1e-4)


def test_a_folder_without_a_model_is_named(tmp_path):
    with pytest.raises(steelyard.InputError, match="Cannot load the encoder"):
        steelyard.fit("sample:reviews", "label", encoder=str(tmp_path))
