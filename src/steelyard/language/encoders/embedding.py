"""Embedding many texts: each only once, side by side, and kept on the disk for the next run."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

import numpy as np

from steelyard.core.concurrency.parallel import THIS_THREAD, Workers, in_order, local_threads
from steelyard.core.messages import Phrase
from steelyard.core.values import Progress, no_progress
from steelyard.language.encoders.bert import Bert, runtime_version
from steelyard.language.encoders.embedding_cache import EmbeddingCache
from steelyard.language.encoders.loading import Encoder

_STAGE = Phrase("Encoding the texts", "对文本编码")
_TOKENS_A_TASK = 2500  # about a second of work, which is all that an interrupted run loses
_TEXTS_A_TASK = 1024  # for a library, which has threads of its own or a GPU


def embed(
    encoder: Encoder,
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
        tasks = list(_tasks(encoder, missing))
        done = 0
        with _workers(workers if isinstance(encoder, Bert) and len(tasks) > 1 else 1) as running:
            work = ((task, task) for task in tasks)
            for task, made in in_order(running, encoder, type(encoder).encode, work):
                for text, vector in zip(task, made, strict=True):
                    vectors[places[text]] = vector
                cache.put(task, made)
                progress(_STAGE, done := done + len(task), len(missing))
    return vectors


def no_embeddings(encoder: Encoder, texts: int) -> np.ndarray:
    """Return an array for so many texts' embeddings. It takes memory only as it is filled."""
    return np.zeros(
        (texts, *encoder.shape), np.float16 if isinstance(encoder, Bert) else np.float32
    )


def _tasks(encoder: Encoder, texts: list[str]) -> Iterator[list[str]]:
    """Group texts of like length, which fill the batches best."""
    is_bert = isinstance(encoder, Bert)
    units = encoder.vocabulary.tokens if isinstance(encoder, Bert) else str
    lengths = {text: len(units(text)) + 2 for text in texts}
    task = list[str]()
    size = 0
    for text in sorted(texts, key=lengths.__getitem__):
        task.append(text)
        size += lengths[text] if is_bert else 1
        if size >= (_TOKENS_A_TASK if is_bert else _TEXTS_A_TASK):
            yield task
            task = []
            size = 0
    if task:
        yield task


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
