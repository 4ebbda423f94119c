"""Text features and the search, beside jieba and scikit-learn. Needs: pip install jieba"""

import logging
import resource
import subprocess
import sys
import time

import jieba
import numpy as np
import polars as pl
from public_data import path_of
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits
from timing import fastest, report

jieba.setLogLevel(logging.ERROR)
WAIMAI = path_of("zh_waimai_10k")
NGRAMS, STRENGTHS = [(1, 1), (1, 2)], [0.1, 0.3, 1.0, 3.0]


def our_grid(table):
    """From raw texts to the best of the eight, on one core."""
    from steelyard.core.concurrency.parallel import training_threads
    from steelyard.core.recipe import Column, Grid, Recipe, Steps
    from steelyard.core.tasks import Binary
    from steelyard.features.prepared import prepare
    from steelyard.metrics.table import METRICS
    from steelyard.schema.target import Target
    from steelyard.search.problem import Problem
    from steelyard.search.running.scheduler import Resources
    from steelyard.search.selection import search

    columns, labels = (Column("review", "text"),), table["label"].to_numpy()
    target = Target("label", Binary(("0", "1"), 1), np.arange(len(table)), labels)
    prepared = prepare(columns, {"review": table["review"]})
    grid = Grid("linear_svm", {"words": NGRAMS, "C": STRENGTHS})
    recipe = Recipe(format=1, target="label", steps=Steps(characters="none"), candidates=(grid,))
    with training_threads(1) as executor:
        problem = Problem(columns, prepared, target, METRICS["macro_f1"], 0)
        return search(problem, recipe, Resources(executor)).winner.score


def jieba_words(text):
    """A plain function: scikit-learn cannot clone jieba's own, which holds a lock."""
    return jieba.lcut(text)


def their_grid(texts, labels, tokenizer):
    vectorizer = TfidfVectorizer(tokenizer=tokenizer, token_pattern=None, sublinear_tf=True)
    pipeline = Pipeline([("text", vectorizer), ("svm", LinearSVC())])
    grid = {"text__ngram_range": NGRAMS, "svm__C": STRENGTHS}
    with threadpool_limits(1):
        return GridSearchCV(pipeline, grid, scoring="f1_macro", refit=False).fit(texts, labels)


def many_texts():
    """200,000 distinct texts: the first half of one review or title, and the rest of another."""
    titles = pl.read_csv(path_of("zh_thucnews_titles"))["title"].to_list()
    texts = pl.read_csv(WAIMAI)["review"].to_list() + titles
    pairs = np.random.default_rng(0).integers(len(texts), size=(200_000, 2))
    return [texts[a][: len(texts[a]) // 2] + texts[b][len(texts[b]) // 2 :] for a, b in pairs]


def vectorize(side):
    """In a process of its own, so that its peak memory is its own."""
    if side == "ours":
        from steelyard import TextVectorizer

        vectorizer = TextVectorizer(ngram_range=(1, 2))
    else:
        vectorizer = TfidfVectorizer(tokenizer=jieba.lcut, token_pattern=None, ngram_range=(1, 2))
    texts = many_texts()
    vectorizer.fit_transform(texts[:100])
    start = time.perf_counter()
    vectorizer.fit_transform(texts)
    print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)


def run(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, check=True).stdout


def main():
    (ours, our_peak), (theirs, their_peak) = (
        map(float, run(__file__, side).split()) for side in ("ours", "theirs")
    )
    report("TextVectorizer, 200,000 texts", ours, theirs, 10)
    print(f"  peak memory: ours {our_peak:.0f} MiB, peer {their_peak:.0f} MiB")

    table = pl.read_csv(WAIMAI)
    texts, labels = table["review"].to_list(), table["label"].to_numpy()
    segmented = [" ".join(jieba.lcut(text)) for text in texts]
    ours = fastest(lambda: our_grid(table))
    inside = fastest(lambda: their_grid(texts, labels, jieba_words), 0)
    before = fastest(lambda: their_grid(segmented, labels, str.split), 0)
    report("Text grid, jieba inside", ours, inside, 30)
    report("Text grid, segmented beforehand", ours, before, 6)


if __name__ == "__main__":
    vectorize(sys.argv[1]) if sys.argv[1:] else main()
