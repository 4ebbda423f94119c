import pytest


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("STEELYARD_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def tiny(tmp_path):
    """The folder of a small untrained encoder that only the library can run: it has no GELU."""
    from sentence_transformers import SentenceTransformer
    from transformers import BertConfig, BertModel, BertTokenizer

    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *"好不吃慢快很"]
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1}
    config = BertConfig(vocab_size=len(words), num_hidden_layers=1, hidden_act="relu", **sizes)
    BertModel(config).save_pretrained(tmp_path / "bert")
    BertTokenizer({word: at for at, word in enumerate(words)}).save_pretrained(tmp_path / "bert")
    SentenceTransformer(str(tmp_path / "bert")).save(str(tmp_path / "project" / "tiny"))
    return tmp_path / "project" / "tiny"
