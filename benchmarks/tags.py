"""Micro F1 of a default fit on the tables of tags, with rows 0, 5, 10, ... as the test.

python benchmarks/tags.py

The peer is what an expert would write: TF-IDF of words and characters, and a balanced linear SVM
for each tag. All the test rows count for both, copies of training rows too.
"""

from time import perf_counter

import polars as pl
import rjieba
from public_data import path_of
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

import steelyard

TABLES = {
    "en_intents_multilabel": ("text", "intents", ";"),
    "zh_events_multilabel": ("content", "label", "|"),
}


def expert():
    words = TfidfVectorizer(
        tokenizer=rjieba.cut, token_pattern=None, ngram_range=(1, 2), sublinear_tf=True
    )
    characters = TfidfVectorizer(analyzer="char", ngram_range=(1, 3), sublinear_tf=True)
    svms = OneVsRestClassifier(LinearSVC(class_weight="balanced"))
    return make_pipeline(make_union(words, characters), svms)


def sets(cells, separator):
    return [set(each.split(separator)) if each else set() for each in cells]


for name, (text, target, separator) in TABLES.items():
    table, is_test = pl.read_csv(path_of(name)), pl.int_range(pl.len()) % 5 == 0
    training, test = table.filter(~is_test), table.filter(is_test)
    marks = MultiLabelBinarizer().fit(sets(table[target], separator)).transform
    truth, started = marks(sets(test[target], separator)), perf_counter()
    ours = steelyard.fit(training, target, test=test).model.predict(test.select(text))
    middle = perf_counter()
    theirs = expert().fit(training[text], marks(sets(training[target], separator)))
    answers = marks(sets(ours["prediction"], separator)), theirs.predict(test[text])
    own, peer = (f1_score(truth, each, average="micro") for each in answers)
    ratio = (middle - started) / (perf_counter() - middle)
    print(f"{name:24} {own:.4f}, the expert {peer:.4f}; {ratio:.1f} times its time", flush=True)
