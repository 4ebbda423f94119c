"""A blind comparison of two versions' Chinese analyses, on 100 reviews, posts and news sentences.

chinese_reading.py answers > new.json     and again, in the other version, to old.json
chinese_reading.py sheet new.json old.json > sheet.txt
chinese_reading.py tally verdicts.txt     whose lines are such as: 17 A, 18 B, or 19 T for a tie
"""

import json
import random
import sys
from collections import Counter
from pathlib import Path

import polars as pl
from public_data import DATA

from steelyard import text

SEED = 11
SOURCES = (
    ("zh_waimai_10k.csv", "review", 22),
    ("spans_zh_cosmetics.jsonl.gz", "text", 12),
    ("spans_zh_weibo.jsonl.gz", "text", 18),
    ("pairs_zh_oppo.csv.gz", "a", 15),
    ("zh_thucnews_titles.csv.gz", "title", 18),
    ("zh_events_multilabel.csv.gz", "content", 15),
)


def sentences():
    rng = random.Random(SEED)
    chosen = []
    for name, column, count in SOURCES:
        read = pl.read_ndjson if "jsonl" in name else pl.read_csv
        texts = read(DATA / name)[column].drop_nulls()
        chosen += rng.sample(sorted({row.strip() for row in texts if 8 <= len(row) <= 42}), count)
    rng.shuffle(chosen)
    return chosen


def sides_of_the_new():
    rng = random.Random(SEED)
    return [rng.choice("AB") for _ in range(sum(count for *_, count in SOURCES))]


def described(tagged, parsed, named):
    tags = (f"{token.text}/{token.pos}" for token in tagged.tokens)
    arcs = (
        f"{token.text}({token.relation}→{parsed.tokens[token.head].text})"
        for token in parsed.tokens
        if token.pos != "PUNCT"
    )
    names = "; ".join(f"{name.text}/{name.label}" for name in named.entities) or "none"
    return f"  tags: {' '.join(tags)}\n  parse: {' '.join(arcs)}\n  entities: {names}"


def answers():
    texts = sentences()
    found = (command(texts).documents for command in (text.tag, text.parse, text.entities))
    print(json.dumps(list(map(described, *found))))


def sheet(*paths):
    new, old = (json.loads(Path(path).read_text()) for path in paths)
    rows = zip(sentences(), sides_of_the_new(), new, old, strict=True)
    for number, (sentence, side, *analyses) in enumerate(rows, start=1):
        a, b = analyses if side == "A" else reversed(analyses)
        print(f"{number}. {sentence}\n A\n{a}\n B\n{b}\n")


def tally(path):
    verdicts = [line.split()[1] for line in Path(path).read_text("utf-8").splitlines()]
    pairs = zip(verdicts, sides_of_the_new(), strict=True)
    print(Counter("tie" if said == "T" else "new" if said == new else "old" for said, new in pairs))


if __name__ == "__main__":
    {"answers": answers, "sheet": sheet, "tally": tally}[sys.argv[1]](*sys.argv[2:])
