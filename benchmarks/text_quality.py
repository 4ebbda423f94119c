"""The text toolkit against public annotations. Needs the extra nlp and its models.

With the argument `encoder`, it measures what needs an encoder instead. The Chinese analysis has
chinese_analysis.py.
"""

import gzip
import logging
import sys
from itertools import accumulate, pairwise

import numpy as np
import polars as pl
from public_data import DATA, path_of
from scipy.stats import spearmanr

from steelyard import text
from steelyard.text.annotators import pipelines, stemming

TREEBANKS = {"en": "en_ewt", "zh": "zh_gsdsimp"}
ENTITY_TYPES = {"PERSON": "PER", "ORG": "ORG", "GPE": "LOC", "LOC": "LOC", "FAC": "LOC"}


def sentences(language, form):
    """Each one's text, and its tokens' fields."""
    with gzip.open(
        DATA / f"{TREEBANKS[language]}-ud-dev.{form}.gz", "rt", encoding="utf-8"
    ) as file:
        for block in file.read().strip().split("\n\n"):
            lines = block.split("\n")
            written = next(line[9:] for line in lines if line.startswith("# text = "))
            yield written, [row for line in lines if (row := line.split("\t"))[0].isdigit()]


def f1(pairs):
    hits, sizes = zip(*((len(a & b), len(a) + len(b)) for a, b in pairs), strict=True)
    return 2 * sum(hits) / sum(sizes)


def spans(words):
    return set(pairwise([0, *accumulate(len(word) for word in words if word.strip())]))


def segmentation():
    import jieba

    jieba.setLogLevel(logging.ERROR)
    texts, gold = zip(*sentences("zh", "conllu"), strict=True)
    gold = [spans(row[1] for row in rows) for rows in gold]
    ours = [each.words for each in text.cut(texts).documents]
    for name, found in (("Steelyard", ours), ("jieba", map(jieba.lcut, texts))):
        print(f"Segmentation F1, {name}: {f1(zip(gold, map(spans, found), strict=True)):.4f}")


def english_on_gold_tokens():
    from spacy.tokens import Doc

    nlp, gold = pipelines.pipeline(), [rows for _, rows in sentences("en", "conllu")]
    docs = nlp.pipe((Doc(nlp.vocab, [row[1] for row in rows]) for rows in gold), disable=["ner"])
    pairs = [
        pair for rows, doc in zip(gold, docs, strict=True) for pair in zip(rows, doc, strict=True)
    ]

    def report(title, right):
        print(f"en {title}: {np.mean([right(row, token) for row, token in pairs]):.4f}")

    def head(token):
        return 0 if token.head == token else token.head.i + 1

    def relation(name):
        return name.lower().partition(":")[0].replace("dobj", "obj")

    report("UPOS, spaCy", lambda row, token: token.pos_ == row[3])
    report("UAS", lambda row, token: head(token) == int(row[6]))
    report("LAS", lambda row, t: (head(t), relation(t.dep_)) == (int(row[6]), relation(row[7])))
    report("lemmas", lambda row, _: stemming.lemma_of(row[1]).lower() == row[2].lower())
    report("lemmas, case too", lambda row, _: stemming.lemma_of(row[1]) == row[2])


def marked_names(written, rows):
    names, end = [], 0
    for _, word, tag in rows:
        start = written.find(word, end)
        end = start + len(word)
        if tag.startswith("I-"):
            start = names.pop()[0]
        names += [(start, end, tag[2:])] * (tag != "O")
    return set(names)


def names_in(texts, language):
    return [
        {(e.start, e.end, ENTITY_TYPES[e.label]) for e in found.entities if e.label in ENTITY_TYPES}
        for found in text.entities(texts, language=language).documents
    ]


def english_entities():
    texts, tagged = zip(*sentences("en", "iob2"), strict=True)
    found = names_in(texts, "en")
    print(f"en entities F1: {f1(zip(map(marked_names, texts, tagged), found, strict=True)):.4f}")


def likeness(encoder=None):
    for language in TREEBANKS:
        path = path_of(f"{language}_stsb_dev")
        table = text.similar(
            file=path, column="sentence1", against="sentence2", encoder=encoder
        ).table
        print(f"{language} STS-B: {spearmanr(table['cosine'], table['score'].cast(float))[0]:.4f}")


def chinese_sentiment():
    """The odd rows of both sets guided the choice of the head, so these are even ones."""
    reviews = pl.read_csv(path_of("zh_waimai_10k"))[::2]
    sample = pl.concat(part.sample(1000, seed=0) for part in reviews.partition_by("label"))
    labels = text.sentiment(sample["review"]).table["sentiment"].fill_null("")
    truth = sample["label"].replace_strict({0: "neg", 1: "pos"})
    right, neutral = (labels == truth).mean(), (labels == "neutral").mean()
    print(f"zh sentiment: {right:.4f} right; {neutral:.4f} neutral")
    facts = {
        "encyclopedia sentences": [each for each, _ in sentences("zh", "conllu")][::2],
        "captions": pl.read_csv(path_of("zh_stsb_dev"))["sentence1"][:500:2],
    }
    for title, own in facts.items():
        labels = text.sentiment(own).table["sentiment"].fill_null("")
        print(f"zh sentiment, {title}: {(labels == 'neutral').mean():.4f} neutral")


if __name__ == "__main__":
    if sys.argv[1:] == ["encoder"]:
        chinese_sentiment()
        likeness("auto")
    else:
        segmentation()
        likeness()
        english_on_gold_tokens()
        english_entities()
