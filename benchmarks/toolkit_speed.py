"""Segmenting 20 MB beside jieba, and the nearest 10 of 100,000 texts beside scikit-learn."""

import resource
import sys
import time

import jieba
import numpy as np
from sklearn.neighbors import NearestNeighbors
from text_speed import many_texts, run
from timing import fastest, report

from steelyard import text

ROWS = 100_000


def segmenting():
    texts = many_texts()
    texts += [each[-1:] + each[1:] for each in texts]
    texts = texts[: np.searchsorted(np.cumsum([len(each.encode()) for each in texts]), 20e6)]
    jieba.initialize()
    theirs = fastest(lambda: [jieba.lcut(each) for each in texts], 0)
    for jobs in (1, 2):
        ours = fastest(lambda jobs=jobs: text.word_lists(texts, jobs=jobs))
        report(f"Segmenting 20 MB, {jobs} of the cores", ours, theirs, 15)


def neighbours(side):
    """In a process of its own, so that its peak memory is its own. The peer gets our vectors."""
    import polars as pl

    from steelyard.text.likeness.vectors import VectorSpace

    table = pl.DataFrame({"text": [each[:40] for each in many_texts()[:ROWS]]})
    text.similar(file=table.head(20))
    vectors = None if side == "ours" else VectorSpace().vectors(table["text"].to_list(), print)
    start = time.perf_counter()
    if side == "ours":
        mean = text.similar(file=table, top=10).table["cosine_10"].fill_null(0).mean()
    else:
        search = NearestNeighbors(n_neighbors=10, algorithm="brute", metric="cosine", n_jobs=-1)
        mean = 1 - search.fit(vectors).kneighbors()[0][:, -1].mean()
    seconds, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(seconds, peak / 1024, mean)


if __name__ == "__main__":
    if sys.argv[1:] in (["ours"], ["theirs"]):
        sys.exit(neighbours(sys.argv[1]))
    segmenting()
    ours, theirs = ([*map(float, run(__file__, side).split())] for side in ("ours", "theirs"))
    assert np.isclose(ours[2], theirs[2])
    report("Nearest 10 of 100,000 texts", ours[0], theirs[0], 3)
    print(f"  peak memory: ours {ours[1]:.0f} MiB, peer {theirs[1]:.0f} MiB")
