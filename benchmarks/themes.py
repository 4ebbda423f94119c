"""Themes against the labels of public texts, and beside BERTopic.

python benchmarks/themes.py PEER_PYTHON [quality] [speed]

PEER_PYTHON is the Python of an environment with BERTopic, which is given the multilingual MiniLM's
embeddings. Rows that either leaves over count as one theme.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from public_data import path_of
from sklearn.metrics import normalized_mutual_info_score as nmi
from timing import spent

import steelyard
from steelyard.language.encoders.catalog import MULTILINGUAL
from steelyard.language.encoders.embedding import embed
from steelyard.language.encoders.loading import load_encoder

SEEDS = (3, 4, 5)  # others chose the settings
ROWS, TIMED_ROWS = 2000, 20_000
# The column of texts, that of labels, and the NMI to reach when the count is given.
SETS = {
    "zh_thucnews_titles": ("title", "label", 0.65),
    "en_banking77": ("text", "category", 0.78),
    "zh_events_multilabel": ("content", "label", None),
}


def drawn(name, seed, rows):
    text, label, _ = SETS[name]
    table = pl.read_csv(path_of(name)).select(text=text, label=label)
    return table[np.random.default_rng(seed).permutation(len(table))[:rows]]


def by_bertopic(python, tables):
    """All in one process, in their order, so that only the first waits for Numba to compile."""
    encoder = load_encoder(MULTILINGUAL.name)
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{at:02}.npz") for at in range(len(tables))]
        for path, table in zip(paths, tables, strict=True):
            texts = table["text"].to_list()
            vectors = embed(encoder, texts, None, keep=True)[:, -1].astype(np.float32)
            np.savez(path, texts=np.array(texts), embeddings=vectors)
        subprocess.run([python, Path(__file__).with_name("bertopic_peer.py"), folder], check=True)
        return [json.loads(path.with_suffix(".json").read_text()) for path in paths]


def quality(python):
    tables = {(name, seed): drawn(name, seed, ROWS) for name in SETS for seed in SEEDS}
    peers = by_bertopic(python, [*tables.values()])
    for ((name, seed), table), peer in zip(tables.items(), peers, strict=True):
        labels, topics = table["label"], np.array(peer["topics"])
        found = steelyard.themes(table, column="text")
        line = (
            f"{name:21} {seed}  NMI {nmi(labels, found.table['theme']):.3f}"
            f" ({len(found.themes)} themes, {found.left_over.share:.1%} left)"
            f"  BERTopic {nmi(labels, topics):.3f}"
            f" ({topics.max() + 1}, {(topics < 0).mean():.1%})"
        )
        if target := SETS[name][2]:
            given = steelyard.themes(table, column="text", count=labels.n_unique()).table["theme"]
            line += f"  given the count {nmi(labels, given):.3f} ({target})"
        print(line, flush=True)


def speed(python):
    """Both are warm and have their embeddings. Ours also reads them, and writes its files."""
    table = drawn("zh_thucnews_titles", 0, TIMED_ROWS)
    steelyard.themes(table, column="text")
    with tempfile.TemporaryDirectory() as out:
        wall, cpu = spent(lambda: steelyard.themes(table, column="text", out=out))
    _, peer = by_bertopic(python, [table[:5000], table])
    seconds = peer["seconds"]
    print(
        f"{TIMED_ROWS:,} texts: {wall:.1f} s / {seconds:.1f} s = {wall / seconds:.2f}x;"
        f"  processor {cpu:.1f} s / {peer['cpu']:.1f} s = {cpu / peer['cpu']:.2f}x  (at most 0.5x)"
    )


if __name__ == "__main__":
    for part in sys.argv[2:] or ("quality", "speed"):
        {"quality": quality, "speed": speed}[part](sys.argv[1])
