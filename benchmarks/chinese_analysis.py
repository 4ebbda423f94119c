"""The Chinese analysis: its accuracy from raw text, its time and its memory.

Name the parts to run, or none for all: accuracy, posts, speed. The shipped head has learned from
the development set, so `accuracy` reads the heads that each left a fold of it out:

    .venv-deep/bin/python tools/chinese_head/build.py ../shared/data --folds build/folds
"""

import gzip
import json
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

import polars as pl
from large import measured
from public_data import DATA, path_of
from text_quality import f1, marked_names, names_in, sentences
from timing import STEELYARD, in_turns, process

from steelyard import text
from steelyard.language.encoders.catalog import CHINESE
from steelyard.language.encoders.embedding import embed
from steelyard.language.encoders.loading import load_encoder
from steelyard.text.chinese import analysis
from steelyard.text.chinese.head import load_analysis_head

FOLDS = Path(__file__).parents[1] / "build" / "folds"


def layers(places, tags, heads, relations):
    """What the CoNLL 2018 task scores: words by their places, and relations without subtypes."""
    arcs = zip(places, heads, relations, strict=True)
    return {
        "words": set(places),
        "tags": set(zip(places, tags, strict=True)),
        "UAS": {(place, places[head]) for place, head in zip(places, heads, strict=True)},
        "LAS": {(place, places[head], name.partition(":")[0]) for place, head, name in arcs},
    }


def of_treebank(written, rows):
    places = [(0, 0)]
    for row in rows:
        start = written.index(row[1], places[-1][1])
        places.append((start, start + len(row[1])))
    heads = [(int(row[6]) or int(row[0])) - 1 for row in rows]
    return layers(places[1:], [row[3] for row in rows], heads, [row[7] for row in rows])


def of_document(document):
    fields = (((t.start, t.end), t.pos, t.head or 0, t.relation or "") for t in document.tokens)
    return layers(*zip(*fields, strict=True))


def accuracy():
    treebank = list(sentences("zh", "conllu"))
    texts = [written for written, _ in treebank]
    gold = [of_treebank(*sentence) for sentence in treebank]
    for row, sentence in zip(gold, sentences("zh", "iob2"), strict=True):
        row["names"] = marked_names(*sentence)
    found = [None] * len(texts)
    heads = sorted(FOLDS.glob("*.safetensors"))
    assert heads, __doc__
    for fold, path in enumerate(heads):
        unseen = slice(fold, None, len(heads))
        with patch.object(analysis, "load_analysis_head", return_value=load_analysis_head(path)):
            parses = text.parse(texts[unseen], language="zh").documents
            pairs = zip(parses, names_in(texts[unseen], "zh"), strict=True)
        found[unseen] = [of_document(parse) | {"names": names} for parse, names in pairs]
    fast = list(map(of_document, text.tag(texts, language="zh", encoder="none").documents))
    for title, rows, names in (("Analysis", found, gold[0]), ("jieba", fast, ["words", "tags"])):
        for name in names:
            score = f1((a[name], b[name]) for a, b in zip(gold, rows, strict=True))
            print(f"{title}, {name} F1: {100 * score:.1f}")


def posts():
    """Names in microblog posts and in résumés, which the head never learned from."""
    kinds = {
        "weibo": {"PER.NAM": "PER", "ORG.NAM": "ORG", "GPE.NAM": "LOC", "LOC.NAM": "LOC"},
        "resume": {"NAME": "PER", "ORG": "ORG"},
    }
    for name, types in kinds.items():
        with gzip.open(DATA / f"spans_zh_{name}.jsonl.gz", "rt", encoding="utf-8") as file:
            rows = [row for row in map(json.loads, file) if row["split"] == "test"]
        gold = [{(a, b, types[kind]) for a, b, kind in r["label"] if kind in types} for r in rows]
        found = [
            {span for span in spans if span[2] in types.values()}
            for spans in names_in([row["text"] for row in rows], "zh")
        ]
        print(f"Names in {name}, F1: {100 * f1(zip(gold, found, strict=True)):.1f}")


def speed():
    encoder = load_encoder(CHINESE.name)
    reviews = pl.read_csv(path_of("zh_waimai_10k"))["review"]
    titles = pl.read_csv(path_of("zh_thucnews_titles"))["title"]
    for title, texts in {
        "reviews": reviews.unique(maintain_order=True).sample(1000, seed=3).to_list(),
        "titles": titles.sample(1000, seed=3).to_list(),
        "encyclopedia": [written for written, _ in sentences("zh", "conllu")],
    }.items():
        for jobs in (1, 2):
            in_turns(
                f"parse / encoding, {title}, {jobs} cores",
                lambda texts=texts, jobs=jobs: text.parse(texts, language="zh", jobs=jobs),
                lambda texts=texts, jobs=jobs: embed(encoder, texts, jobs),
                1.3,
                repeats=3,
            )
    sentence = "雷军昨天在北京发布了三款新手机。"
    parse, sentiment = (
        process(*STEELYARD, "text", name, sentence) for name in ("parse", "sentiment")
    )
    sentiment()  # which fills its cache
    in_turns("one sentence, parse / sentiment", parse, sentiment, 1.2)
    with tempfile.TemporaryDirectory() as folder:
        file = ("--file", path_of("zh_waimai_10k"), "--column", "review")
        measured("text", "parse", *file, "--out", Path(folder) / "parses.csv")
        measured("text", "tag", *file, "--encoder", "none", "--out", Path(folder) / "tags.csv")


if __name__ == "__main__":
    for part in (accuracy, posts, speed):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
