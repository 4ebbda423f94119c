"""A published model's files, read as a `Bert`. None of them is code."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from steelyard.language.encoders.bert import Bert, Pooling
from steelyard.language.encoders.vocabulary import Vocabulary
from steelyard.language.encoders.weights import BertWeights, Dense, Layer, Norm, Quantized

CONFIG = "config.json"
TOKENIZER = "tokenizer.json"
TENSORS = "model.safetensors"
CARD = "README.md"
MODULES, _POOLING = "modules.json", "1_Pooling/config.json"
_READING, _PROMPTS = "sentence_bert_config.json", "config_sentence_transformers.json"
# What sentence-transformers adds. A plain checkpoint has none of it, and is pooled by its mean.
SETTINGS = (MODULES, _POOLING, _READING, _PROMPTS)

_POOLINGS: dict[str, Pooling] = {
    **{"mean": "mean", "mean_tokens": "mean", "cls": "cls"},
    **{"cls_token": "cls", "max": "max", "max_tokens": "max"},
}
# Where each dense layer and each norm of a `Layer` is in a checkpoint.
_DENSES = {
    "query": "attention.self.query",
    "key": "attention.self.key",
    "value": "attention.self.value",
    "merge": "attention.output.dense",
    "expand": "intermediate.dense",
    "contract": "output.dense",
}
_NORMS = {"attention_norm": "attention.output.LayerNorm", "norm": "output.LayerNorm"}


def _json(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.is_file() else {}


def _pooling(folder: Path) -> Pooling | None:
    config = _json(folder / _POOLING) or {"pooling_mode": "mean"}
    flags = [
        k.removeprefix("pooling_mode_") for k, v in config.items() if v is True and "mode" in k
    ]
    named = str(config.get("pooling_mode") or "+".join(flags))
    return _POOLINGS.get(named) if config.get("include_prompt", True) else None


def _licence(folder: Path) -> str:
    card = (folder / CARD).read_text("utf-8", "replace") if (folder / CARD).is_file() else ""
    return found[1] if (found := re.search(r"(?m)^license:[\s'\"-]*([\w.-]+)", card)) else ""


def has_berts_shape(folder: Path) -> bool:
    """Return whether its settings ask for nothing that `Bert` does not do."""
    config = _json(folder / CONFIG)
    modules = [module["type"].rpartition(".")[2] for module in _json(folder / MODULES)]
    return (
        config.get("model_type") in ("bert", "roberta")
        and config.get("hidden_act", "gelu") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
        and (config.get("dtype") or config.get("torch_dtype")) != "bfloat16"
        and not config.keys() & {"auto_map", "quantization_config"}
        and set(modules) <= {"Transformer", "Pooling", "Normalize"}
        and ("Pooling" not in modules or (folder / _POOLING).is_file())
        and _pooling(folder) is not None
    )


def read_bert(folder: Path, name: str) -> Bert:
    from safetensors import safe_open

    config, reading, prompts = (_json(folder / name) for name in (CONFIG, _READING, _PROMPTS))
    with safe_open(folder / TENSORS, "numpy") as file:
        # A model with a head keeps the encoder under its type, and old ones name their norms so.
        prefix = f"{config['model_type']}."
        keys = {
            key.removeprefix(prefix).replace(".gamma", ".weight").replace(".beta", ".bias"): key
            for key in file.keys()  # noqa: SIM118 (it is no dict)
        }
        weights = _weights_of(lambda key: file.get_tensor(keys[key]), config)
    positions = len(weights.positions)
    vocabulary = Vocabulary(
        np.fromfile(folder / TOKENIZER, np.uint8),
        len(weights.words.values),
        min(reading.get("max_seq_length") or positions, positions),
        (prompts.get("prompts") or {}).get(prompts.get("default_prompt_name"), ""),
        bool(reading.get("do_lower_case")),
    )
    return Bert(name, weights, vocabulary, _pooling(folder) or "mean", _licence(folder))


def _weights_of(tensor: Callable[[str], np.ndarray], config: dict[str, Any]) -> BertWeights:
    """Quantize the tensors that go by transformers' names."""

    def single(key: str) -> np.ndarray:
        return tensor(key).astype(np.float32, copy=False)

    def dense(key: str) -> Dense:
        weights = Quantized.of(single(f"{key}.weight"))
        if not weights.values.any():  # as a copy that was cut short leaves them
            raise ValueError(f"the weights of {key} are all zero")
        return Dense(weights, single(f"{key}.bias"))

    def norm(key: str) -> Norm:
        return Norm(single(f"{key}.weight"), single(f"{key}.bias"))

    def layer(key: str) -> Layer:
        parts: dict[str, Any] = {
            key_in_file: dense(f"{key}.{at}") for key_in_file, at in _DENSES.items()
        }
        parts |= {key_in_file: norm(f"{key}.{at}") for key_in_file, at in _NORMS.items()}
        return Layer(**parts)

    segment = single("embeddings.token_type_embeddings.weight")[0]
    # RoBERTa counts its positions from after the padding token's.
    first = config.get("pad_token_id", 1) + 1 if config["model_type"] == "roberta" else 0
    return BertWeights(
        Quantized.of(single("embeddings.word_embeddings.weight")),
        single("embeddings.position_embeddings.weight")[first:] + segment,
        norm("embeddings.LayerNorm"),
        tuple(layer(f"encoder.layer.{at}") for at in range(config["num_hidden_layers"])),
        config["num_attention_heads"],
        config.get("layer_norm_eps", 1e-12),
        fused_norm=False,
    )
