"""Embedding many texts: each only once, side by side, and kept on the disk for the next run."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import ClassVar, Protocol

import numpy as np

from steelyard.core.concurrency.parallel import THIS_THREAD, Workers, in_order, local_threads
from steelyard.core.messages import Phrase
from steelyard.core.values import Progress, no_progress
from steelyard.language.encoders.bert import runtime_version
from steelyard.language.encoders.embedding_cache import EmbeddingCache

_STAGE = Phrase("Encoding the texts", "对文本编码")


class Encodes(Protocol):
    """An encoder of texts, or of pairs of them."""

    dtype: ClassVar[type]

    @property
    def key(self) -> str: ...
    @property
    def shape(self) -> tuple[int, int]: ...
    @property
    def has_threads(self) -> bool: ...
    def tasks(self, texts: Sequence[str], /) -> Iterator[list[str]]: ...
    def encode(self, texts: Sequence[str], /) -> np.ndarray: ...


def embed(
    encoder: Encodes,
    texts: Sequence[str],
    workers: Workers | int | None = 1,
    progress: Progress = no_progress,
    *,
    keep: bool = False,
) -> np.ndarray:
    """Return (texts, depths, width) embeddings, made by a cluster or so many threads.

    With `keep`, they are looked for on the disk and left there.
    """
    vectors = no_embeddings(encoder, len(texts))
    places = dict[str, list[int]]()
    for at, text in enumerate(texts):
        places.setdefault(text, []).append(at)
    with closing(EmbeddingCache(f"{encoder.key} {runtime_version()}" if keep else None)) as cache:
        missing = []
        for text, place in places.items():
            if len(found := cache.get(text)) == vectors[0].nbytes:
                vectors[place] = np.frombuffer(found, vectors.dtype).reshape(encoder.shape)
            else:
                missing.append(text)
        tasks = list(encoder.tasks(missing))
        done = 0
        with _workers(1 if encoder.has_threads or len(tasks) < 2 else workers) as running:
            work = ((task, task) for task in tasks)
            for task, made in in_order(running, encoder, type(encoder).encode, work):
                for text, vector in zip(task, made, strict=True):
                    vectors[places[text]] = vector
                cache.put(task, made)
                progress(_STAGE, done := done + len(task), len(missing))
    return vectors


def no_embeddings(encoder: Encodes, texts: int) -> np.ndarray:
    """Return an array for so many texts' embeddings. It takes memory only as it is filled."""
    return np.zeros((texts, *encoder.shape), encoder.dtype)


@contextmanager
def _workers(given: Workers | int | None) -> Iterator[Workers]:
    if given == 1:
        yield THIS_THREAD
    elif given is None or isinstance(given, int):
        # Threads of its own, since the caller may be one of a pool's.
        with local_threads(given) as threads:
            yield threads
    else:
        yield given
