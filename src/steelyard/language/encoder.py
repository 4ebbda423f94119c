"""Sentence embeddings from a pretrained model, computed once and kept on the disk."""

import hashlib
import os
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from platformdirs import user_cache_path

from steelyard.core.arrays import Floats
from steelyard.core.errors import InputError, require_extra
from steelyard.core.messages import Phrase, quoted

_TEXTS_AT_ONCE = 1024  # each batch is saved, so an interrupted run loses no more than this


def _unavailable(name: str, error: Exception) -> InputError:
    cause = quoted(str(error).partition("\n")[0], 160)
    return InputError(
        Phrase(
            f"Cannot load the encoder {quoted(name, 200)}: {cause}.",
            f"无法加载编码器 {quoted(name, 200)}：{cause}。",
        ),
        hint=Phrase(
            "Give a sentence-transformers model's full name or folder.",
            "请给出 sentence-transformers 模型的全名或所在文件夹。",
        ),
    )


@lru_cache(maxsize=4)
def revision_of(name: str) -> str:
    """Return the model's current commit on the hub or, for a folder, a digest of its files."""
    require_extra("deep", "sentence_transformers")
    if Path(name).is_dir():
        digest = hashlib.sha256()
        for path in sorted(each for each in Path(name).rglob("*") if each.is_file()):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(name, "config.json")).parent.name
    except Exception as error:  # the hub's client has many kinds, for names and for networks
        raise _unavailable(name, error) from error


@lru_cache(maxsize=1)
def _load(name: str, revision: str) -> Any:
    require_extra("deep", "sentence_transformers")
    from sentence_transformers import SentenceTransformer
    from transformers.utils import logging

    logging.disable_progress_bar()
    local = Path(name).is_dir()
    try:
        if local and revision_of(name) != revision:
            raise ValueError("its files have changed since the model was trained")
        # It takes a GPU where there is one.
        return SentenceTransformer(
            name, revision=None if local else revision, trust_remote_code=False
        )
    except Exception as error:
        raise _unavailable(name, error) from error


def embed(
    texts: Sequence[str], name: str, revision: str, advance: Callable[[int, int], None]
) -> Floats:
    """Return a unit vector for each text, from the cache where it has one."""
    folder = Path(os.environ.get("STEELYARD_CACHE") or user_cache_path("steelyard"))
    folder.mkdir(parents=True, exist_ok=True)
    keys = {text: hashlib.sha256(f"{name}\0{revision}\0{text}".encode()).digest() for text in texts}
    with closing(sqlite3.connect(folder / "embeddings.sqlite", timeout=60)) as cache:
        cache.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
        select = "SELECT vector FROM vectors WHERE key = ?"
        found = {text: cache.execute(select, (key,)).fetchone() for text, key in keys.items()}
        # Texts of like length waste the least on padding.
        missing = sorted((text for text in found if found[text] is None), key=len)
        for start in range(0, len(missing), _TEXTS_AT_ONCE):
            advance(start, len(missing))
            batch = missing[start : start + _TEXTS_AT_ONCE]
            vectors = _load(name, revision).encode(batch, batch_size=64, normalize_embeddings=True)
            for text, vector in zip(batch, vectors, strict=True):
                found[text] = (vector.astype("<f4").tobytes(),)
            with cache:
                insert = "INSERT OR REPLACE INTO vectors VALUES (?, ?)"
                cache.executemany(insert, [(keys[text], *found[text]) for text in batch])
    return np.array([np.frombuffer(found[text][0], "<f4") for text in texts], dtype=np.float64)
