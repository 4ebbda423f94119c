"""Sentence embeddings from a pretrained model, computed once and kept on the disk if possible."""

import hashlib
import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from steelyard.core.arrays import Floats
from steelyard.core.caches import can_write, user_cache
from steelyard.core.errors import MissingPartError, missing_extra, require_extra
from steelyard.core.messages import Phrase
from steelyard.language import encoder_folder as folders
from steelyard.language import encoder_hub as hub

_TEXTS_AT_ONCE = 1024  # each batch is saved, so an interrupted run loses no more than this
_SAFE_RELEASE = 6  # of sentence-transformers. Earlier ones run the code in any local folder.


def revision_of(name: str) -> str:
    """Return a folder's digest, or the commit of the copy in the cache, or else the hub's."""
    require_extra("deep", "sentence_transformers")
    folder = Path(folders.anchored(name))
    if not folder.is_absolute():
        return _commit(name)
    if not folders.holds_encoder(folder):
        raise hub.unavailable(name, Phrase("no model is there", "该位置没有模型"))
    try:
        return folders.digest_of(folder)
    except OSError as error:
        raise hub.unavailable(name, error) from error


@lru_cache(maxsize=4)
def _commit(name: str) -> str:
    return hub.cached_commit(name) or hub.current_commit(name)


@lru_cache(maxsize=1)
def _load(name: str, revision: str) -> Any:
    load = _loader()
    if folders.is_digest(revision):
        folder = _saved_folder(folders.anchored(name), revision)
        try:
            return load(str(folder), local_files_only=True)
        except Exception as error:  # the libraries have many kinds
            raise hub.unavailable(name, error) from error
    if Path(folders.anchored(name)).is_absolute():
        raise hub.unavailable(
            name,
            Phrase("a folder has the same name", "有一个文件夹与它同名"),
            Phrase("Run the command from another folder.", "请在其他文件夹中运行该命令。"),
        )
    if hub.cached_commit(name, revision):
        with suppress(Exception):  # as when a download was cut short
            return load(name, revision=revision, local_files_only=True)
    hub.require_download(name, revision)
    try:
        return load(name, revision=revision)
    except Exception as error:
        raise hub.unavailable(name, error, hub.NAME_HINT + hub.CONNECTION_HINT) from error


def _loader() -> Callable[..., Any]:
    """Return a function that loads a model and runs none of its code. It takes any GPU."""
    require_extra("deep", "sentence_transformers")
    import sentence_transformers

    found = sentence_transformers.__version__
    if int(found.partition(".")[0]) < _SAFE_RELEASE:
        raise MissingPartError(
            Phrase(
                f"sentence-transformers {found} would run any code in an encoder's folder, so "
                f"Steelyard needs {_SAFE_RELEASE} or later.",
                f"sentence-transformers {found} 会运行编码器文件夹中的任意代码，"
                f"因此需要 {_SAFE_RELEASE} 或更高版本。",
            ),
            missing_extra("deep").hint,
        )
    from transformers.utils import logging

    logging.disable_progress_bar()
    return partial(sentence_transformers.SentenceTransformer, trust_remote_code=False)


def _saved_folder(name: str, digest: str) -> Path:
    places = folders.places_of(name)
    for place in places:
        with suppress(OSError):
            if folders.has_digest(place, digest):
                return place
    changed = Phrase(
        "its files have changed since the model was trained", "其文件在训练之后已被改动"
    )
    raise hub.unavailable(
        name,
        changed if places else Phrase("its folder is missing", "找不到它的文件夹"),
        Phrase(
            "Put the original folder back, or a copy of it in the working folder.",
            "请把原来的文件夹放回原处，或复制一份到当前文件夹。",
        ),
    )


@contextmanager
def _saved_vectors() -> Iterator[sqlite3.Connection]:
    """Open the cache, or an empty one in memory if there is nowhere to keep it."""
    given = os.environ.get("STEELYARD_CACHE")
    folder, cache = Path(given) if given else user_cache(), None
    if folder and can_write(folder):
        with suppress(sqlite3.Error):
            cache = sqlite3.connect(folder / "embeddings.sqlite", timeout=60)
    with closing(cache or sqlite3.connect(":memory:")) as opened:
        yield opened


def embed(
    texts: Sequence[str], name: str, revision: str, advance: Callable[[int, int], None]
) -> Floats:
    """Return a unit vector for each text, from the cache where it has one."""
    # A digest says which encoder it is, wherever its folder may be.
    source = "" if folders.is_digest(revision) else name
    keys = {
        text: hashlib.sha256(f"{source}\0{revision}\0{text}".encode()).digest() for text in texts
    }
    found: dict[str, Any] = dict.fromkeys(keys)
    with _saved_vectors() as cache:
        # A cache that is damaged, locked or on a full disk costs only time.
        with suppress(sqlite3.Error):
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
            with suppress(sqlite3.Error), cache:
                insert = "INSERT OR REPLACE INTO vectors VALUES (?, ?)"
                cache.executemany(insert, [(keys[text], *found[text]) for text in batch])
    return np.array([np.frombuffer(found[text][0], "<f4") for text in texts], dtype=np.float64)
