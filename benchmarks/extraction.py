"""Default extractors on the six sets of spans: accuracy against a CRF, intervals, and speed.

python benchmarks/extraction.py [accuracy] [speed]. The CRF needs python-crfsuite.
"""

import gzip
import json
import re
import sys
import tempfile
from pathlib import Path

import numpy as np
import pycrfsuite
from large import measured
from public_data import DATA
from seqeval.metrics.sequence_labeling import get_entities
from timing import STEELYARD, in_turns, process

import steelyard
from steelyard.language.encoders.embedding import embed

SEEDS = (11, 12, 13)
# The prototype's F1 by the number of examples. In English it is that with bert-base-cased.
PROTOTYPE = {
    "zh_resume": {200: 92.2, 1000: 95.0},
    "zh_cosmetics": {200: 80.7, 1000: 85.3},
    "zh_weibo": {200: 60.7, 1000: 68.1},
    "en_ai": {200: 68.7},
    "en_music": {200: 74.1},
    "en_wnut": {200: None, 1000: 48.5},
}
ENCODING = """
import json, sys
from steelyard.language.encoders.embedding import embed
from steelyard.language.encoders.loading import load_encoder
texts = [json.loads(line)["text"] for line in open(sys.argv[2], encoding="utf-8")]
embed(load_encoder(sys.argv[1]), texts, None)
"""


def drawn(name, count, seed):
    """Return some training rows at random, and the first 500 test rows."""
    with gzip.open(DATA / f"spans_{name}.jsonl.gz", "rt", encoding="utf-8") as file:
        rows = list(map(json.loads, file))
    training, test = (
        [{"text": row["text"], "label": row["label"]} for row in rows if row["split"] == part]
        for part in ("train", "test")
    )
    chosen = np.random.default_rng(seed).permutation(len(training))[:count]
    return [training[at] for at in chosen], test[:500]


def f1(rows, answers):
    truth = {(at, *span) for at, row in enumerate(rows) for span in row["label"]}
    found = {(at, *span) for at, spans in enumerate(answers) for span in spans}
    return 200 * len(truth & found) / (len(truth) + len(found))


def crf_features(tokens):
    """Words or characters, their pairs and their shapes, in a window of five."""
    words = ["^", "^", *(token[0].lower() for token in tokens), "$", "$"]
    shapes = [
        re.sub(r"\d+", "0", re.sub("[a-z]+", "a", re.sub("[A-Z]+", "A", t[0]))) for t in tokens
    ]
    shapes = ["^", "^", *(shape if shape.isascii() else "x" for shape in shapes), "$", "$"]
    return [
        [f"w{d}={words[at + d]}" for d in range(5)]
        + [f"s{d}={shapes[at + d]}" for d in range(5)]
        + [f"p{d}={words[at + d]}|{words[at + d + 1]}" for d in range(4)]
        + [f"end={words[at + 2][-3:]}"]
        for at in range(len(tokens))
    ]


def crf_answers(training, test, pattern):
    trainer = pycrfsuite.Trainer(
        params={"c1": 0.05, "c2": 0.01, "max_iterations": 100}, verbose=False
    )
    for row in training:
        tokens = list(re.finditer(pattern, row["text"]))
        tags = ["O"] * len(tokens)
        for start, end, kind in row["label"]:
            for at, token in enumerate(tokens):
                if start <= token.start() < end:
                    tags[at] = f"{'B' if token.start() == start else 'I'}-{kind}"
        trainer.append(crf_features(tokens), tags)
    with tempfile.TemporaryDirectory() as folder:
        trainer.train(path := str(Path(folder) / "crf"))
        tagger = pycrfsuite.Tagger()
        tagger.open(path)
        for row in test:
            tokens = list(re.finditer(pattern, row["text"]))
            spans = get_entities(tagger.tag(crf_features(tokens)))
            yield [(tokens[first].start(), tokens[last].end(), kind) for kind, first, last in spans]
        tagger.close()


def one_run(name, count, seed):
    training, test = drawn(name, count, seed)
    texts = [row["text"] for row in test]
    fit, quick = (steelyard.fit(training, "label", effort=effort) for effort in (None, "quick"))
    ours, wording = (
        f1(test, map(json.loads, result.model.predict(texts)["prediction"]))
        for result in (fit, quick)
    )
    crf = f1(test, crf_answers(training, test, r"\S" if name.startswith("zh") else r"\S+"))
    said = fit.metrics["span_f1"]
    low, high = 100 * said.low, 100 * said.high
    print(
        f"  {name} {count}, draw {seed}: {ours:.1f}; "
        f"reported {100 * said.value:.1f} ({low:.1f}-{high:.1f})",
        flush=True,
    )
    return ours, wording, crf, low <= ours <= high


def accuracy():
    leads, ratios, held = [], [], {200: 0, 1000: 0}
    for name, by_count in PROTOTYPE.items():
        for count, prototype in by_count.items():
            runs = np.array([one_run(name, count, seed) for seed in SEEDS])
            ours, wording, crf, _ = runs.mean(axis=0)
            print(
                f"{name} {count}: ours {ours:.1f}, prototype {prototype}, "
                f"quick {wording:.1f}, CRF {crf:.1f}"
            )
            leads += [ours - prototype] if prototype else []
            ratios += [(100 - ours) / (100 - crf)] * (count == 200)
            held[count] += int(runs[:, 3].sum())
    print(f"Lead over the prototype: {np.mean(leads):+.1f} on average, {min(leads):+.1f} at least")
    print(f"Error over the CRF's at 200: {np.exp(np.log(ratios).mean()):.2f} (at most 0.60)")
    print(
        f"Intervals that hold: {held[200]} of 18 at 200 (16 or more), {held[1000]} of 12 at 1,000"
    )


def speed():
    for name in ("zh_resume", "zh_cosmetics", "en_wnut"):
        training, _ = drawn(name, 1000, 4)
        texts = [row["text"] for row in training]
        with tempfile.TemporaryDirectory() as folder:
            data, run = Path(folder) / "marked.jsonl", Path(folder) / "run"
            data.write_text("\n".join(map(json.dumps, training)), "utf-8")
            fit = ("fit", data, "--target", "label", "--out", run, "--force")
            measured(*fit)
            model = steelyard.load(run / "model.steelyard")
            [encoder] = model.pretrained
            encode = process(sys.executable, "-c", ENCODING, encoder.name, data)
            predict = process(*STEELYARD, "predict", run / "model.steelyard", data)

            def embedding(encoder=encoder, texts=texts):
                embed(encoder, texts, None)

            embedding()
            in_turns(f"{name}, fit, processes", process(*STEELYARD, *fit), encode, 4, 1)
            in_turns(
                f"{name}, fit, in Python",
                lambda r=training: steelyard.fit(r, "label"),
                embedding,
                4,
                1,
            )
            in_turns(f"{name}, predict, processes", predict, encode, 1.2, 3)
            in_turns(
                f"{name}, predict, in Python",
                lambda m=model, t=texts: m.predict(t),
                embedding,
                1.2,
                3,
            )


if __name__ == "__main__":
    for part in (accuracy, speed):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
