"""Encoding beside sentence-transformers, on the same cores. Needs the extra deep.

python benchmarks/encoding.py [speed] [fit]

speed  each default encoder, on every eighth text of a public set
fit    a whole default fit with no saved embeddings, beside the library's encoding alone
"""

import os
import sys
import tempfile
from pathlib import Path

import polars as pl
from large import measured
from public_data import SETS, path_of
from sentence_transformers import SentenceTransformer
from timing import report, spent

from steelyard.language.encoders.catalog import CHINESE, ENGLISH, MULTILINGUAL
from steelyard.language.encoders.embedding import embed
from steelyard.language.encoders.loading import load_encoder


def texts_of(name):
    return pl.read_csv(path_of(name))[SETS[name].text].fill_null("").to_list()


def library_seconds(published, texts):
    model = SentenceTransformer(published.name, revision=published.revision, device="cpu")
    model.encode(texts[:32])
    return spent(lambda: model.encode(texts, prompt=published.prefix))[0]


def compare(published, name):
    texts, encoder = [*dict.fromkeys(texts_of(name))][::8], load_encoder(published.name)
    embed(encoder, texts[:32])
    ours = spent(lambda: embed(encoder, texts, None))[0]
    report(published.name.partition("/")[2], ours, library_seconds(published, texts), 2)


def speed():
    compare(CHINESE, "zh_thucnews_titles")
    compare(ENGLISH, "en_banking77")
    compare(MULTILINGUAL, "zh_waimai_10k")


def fit():
    load_encoder(CHINESE.name)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["STEELYARD_CACHE"] = folder
        options = ("--target", "label", "--out", Path(folder, "run"))
        ours, _ = measured("fit", path_of("zh_waimai_10k"), *options)
    report("fit, and encoding alone", ours, library_seconds(CHINESE, texts_of("zh_waimai_10k")), 1)


if __name__ == "__main__":
    for part in sys.argv[1:] or ("speed", "fit"):
        {"speed": speed, "fit": fit}[part]()
