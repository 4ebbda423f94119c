"""Embeddings on the disk, by a text's hash. A damaged, locked or full cache costs only time."""

import hashlib
import os
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from steelyard.core.caches import can_write, user_cache

_MOST_TEXTS_KEPT = 300_000  # 1 to 2 GB; the oldest give way
_SECONDS_TO_WAIT = 1  # another process writes a batch in far less
_NO_DAMAGE = ("BUSY", "LOCKED", "FULL", "READONLY", "CANTOPEN", "IOERR", "PERM")


class EmbeddingCache:
    """After any failure it does nothing more, but for deleting a file that is damaged."""

    def __init__(self, encoder: str | None) -> None:
        self._encoder = encoder
        self._connection: sqlite3.Connection | None = None
        given = os.environ.get("STEELYARD_CACHE")
        if encoder and (folder := Path(given) if given else user_cache()) and can_write(folder):
            self._path = folder / "embeddings.sqlite"
            self._connect()
            if not self._connection and not self._path.exists():
                self._connect()

    def _connect(self) -> None:
        with self._guarded():
            self._connection = sqlite3.connect(self._path, timeout=_SECONDS_TO_WAIT)
            table = "vectors (key BLOB PRIMARY KEY, vector BLOB)"
            self._connection.execute(f"CREATE TABLE IF NOT EXISTS {table}")

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, UnicodeError) as error:
            self.close()
            if not any(code in getattr(error, "sqlite_errorname", "") for code in _NO_DAMAGE):
                with suppress(OSError):
                    self._path.unlink()

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def _key(self, text: str) -> bytes:
        return hashlib.sha256(f"{self._encoder}\0{text}".encode(errors="surrogatepass")).digest()

    def get(self, text: str) -> bytes:
        """Return a text's embedding, or nothing."""
        select = "SELECT CAST(vector AS BLOB) FROM vectors WHERE key = ?"
        key = self._key(text)
        with self._guarded():
            row = self._connection and self._connection.execute(select, (key,)).fetchone()
            if row and row[0] and row[0] == _sealed(key, vector := row[0][:-4]):
                return vector
        return b""

    def put(self, texts: Sequence[str], vectors: np.ndarray) -> None:
        if not self._connection:
            return
        keys = map(self._key, texts)
        rows = [(k, _sealed(k, vector.tobytes())) for k, vector in zip(keys, vectors, strict=True)]
        oldest = "DELETE FROM vectors WHERE rowid <= (SELECT max(rowid) FROM vectors) - ?"
        with self._guarded(), self._connection:
            self._connection.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)
            self._connection.execute(oldest, (_MOST_TEXTS_KEPT,))


def _sealed(key: bytes, vector: bytes) -> bytes:
    """Add a checksum, since SQLite keeps none. It covers the key, in case the index is damaged."""
    return vector + zlib.crc32(vector, zlib.crc32(key)).to_bytes(4)
