"""Models of pairs against the prototype, and matching two lists beside RapidFuzz.

python benchmarks/pairs.py [accuracy] [no-pair] [matching] [speed]
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from large import measured
from public_data import path_of
from rapidfuzz import fuzz, process, utils
from timing import STEELYARD, in_turns
from timing import process as in_a_process

import steelyard

SEEDS = (1, 2, 3)
ROWS = 20_000
SCORERS = (fuzz.ratio, fuzz.WRatio, fuzz.token_sort_ratio, fuzz.token_set_ratio)
# The best of the prototype's figures on each set.
PROTOTYPE = {
    "zh_stsb_dev": ("r2", 0.746),
    "en_stsb_dev": ("r2", 0.813),
    "pairs_zh_oppo": ("roc_auc", 0.801),
    "pairs_en_amazon_google": ("roc_auc", 0.895),
}
# The peer keeps each row's best of cdist's default scorer, a block of rows at a time.
PEER = """
import sys, numpy as np, polars as pl
from rapidfuzz import process
own, among = (pl.read_csv(path) for path in sys.argv[1:3])
texts, others = own["text"].to_list(), among["text"].to_list()
blocks = (texts[at : at + 2000] for at in range(0, len(texts), 2000))
best = np.concatenate([process.cdist(block, others, workers=-1).argmax(axis=1) for block in blocks])
own.with_columns(match=among["text"].gather(best)).write_csv(sys.argv[3])
"""


def table_of(name):
    return pl.read_csv(path_of(name))


def accuracy():
    """A score of 0 to 5 is right above 4 for identical texts, and under 2 for unrelated ones."""
    for name, (metric, prototype) in PROTOTYPE.items():
        table = table_of(name)
        a, b, target = table.columns
        scores, rights = [], []
        for seed in SEEDS:
            fit = steelyard.fit(table, target, seed=seed)
            scores.append(fit.metrics[metric].value)
            same, unrelated = (
                fit.model.predict({a: table[a], b: second})["prediction"]
                for second in (table[a], table[b].shuffle(seed))
            )
            high, low = (4, 2) if metric == "r2" else (0.5, 0.5)
            rights.append([(same > high).mean(), (unrelated < low).mean()])
        identical, unrelated = np.min(rights, axis=0)
        print(
            f"{name:24} {metric} {np.mean(scores):.3f} (prototype {prototype}); at worst "
            f"{identical:.1%} of identical pairs right, and {unrelated:.1%} of unrelated ones",
            flush=True,
        )


def no_pair():
    table = table_of("en_clothing_reviews")
    fit = partial(steelyard.fit, table, "Recommended IND")
    ours, without = fit(), fit(pair="none")
    is_same = ours.test_predictions.equals(without.test_predictions)
    print(f"en_clothing_reviews: pairs {ours.summary.pairs}, the same predictions: {is_same}")
    in_turns("Default fit, over --pair none", fit, partial(fit, pair="none"), 1.05, repeats=3)


def first_right(pairs, own, other, model=None):
    """Return, for each way to match, whether each text that has a true match gets one first."""
    among = table_of("pairs_en_amazon_google")[other].unique().sort().to_list()
    texts, truths = pairs.filter(y=1).group_by(own).agg(other).sort(own).to_dict().values()
    found = steelyard.text.similar(texts, among=among, top=1)
    firsts = {"wording": found.table["match_text"]}
    if model:
        found = steelyard.text.similar(texts, among=among, top=1, model=model, threshold=0)
        firsts["model"] = found.table["match_text"]
    for scorer in () if model else SCORERS:
        scores = process.cdist(texts, among, scorer=scorer, processor=utils.default_process)
        firsts[scorer.__name__] = [among[at] for at in scores.argmax(axis=1)]
    return pl.DataFrame(
        {
            title: [first in true for first, true in zip(own, truths.to_list(), strict=True)]
            for title, own in firsts.items()
        }
    )


def matching():
    pairs = table_of("pairs_en_amazon_google")
    for own, other in ("ab", "ba"):
        rights = first_right(pairs, own, other)
        print(
            f"The true match first, for {len(rights)} of {own}:", rights.mean().row(0, named=True)
        )
    # Half of the Amazon products train the model, and the others are matched.
    halves = []
    for seed in SEEDS:
        held = pairs["a"].unique().sort().sample(fraction=0.5, seed=seed)
        is_held = pairs["a"].is_in(held.to_list())
        model = steelyard.fit(pairs.filter(~is_held), "y").model
        halves.append(first_right(pairs.filter(is_held), "a", "b", model))
    print("For products that the model never saw:", pl.concat(halves).mean().row(0, named=True))


def long_lists(language):
    """No real list is so long, so each text joins the halves of two real ones."""
    name, column = (
        ("goodbooks_books", "title") if language == "en" else ("zh_thucnews_titles", "title")
    )
    texts = table_of(name)[column].drop_nulls().to_list()
    if language == "products":
        texts = pl.concat(table_of("pairs_en_amazon_google")["a", "b"]).unique().sort().to_list()
    drawn = np.random.default_rng(0).integers(len(texts), size=(2 * ROWS, 2))
    joined = [texts[a][: len(texts[a]) // 2] + texts[b][len(texts[b]) // 2 :] for a, b in drawn]
    return joined[:ROWS], joined[ROWS:]


def speed():
    for language in ("products", "en", "zh"):
        own, among = long_lists(language)
        in_turns(
            f"Matching {ROWS:,}, {language}, in Python",
            partial(steelyard.text.similar, own, among=among),
            partial(process.cdist, own, among, workers=-1),
            0.5,
            repeats=3,
        )
        with tempfile.TemporaryDirectory() as folder:
            a, b, out = (Path(folder, f"{name}.csv") for name in ("a", "b", "out"))
            for path, texts in ((a, own), (b, among)):
                pl.DataFrame({"text": texts}).write_csv(path)
            ours = (
                *STEELYARD,
                "text",
                "similar",
                "--file",
                a,
                "--among",
                b,
                "--out",
                out,
                "--force",
            )
            peer = in_a_process(sys.executable, "-c", PEER, a, b, out)
            in_turns("  as whole processes", in_a_process(*ours), peer, 0.5, repeats=3)
            measured(*ours[len(STEELYARD) :])


if __name__ == "__main__":
    parts = {"accuracy": accuracy, "no-pair": no_pair, "matching": matching, "speed": speed}
    for part in sys.argv[1:] or parts:
        parts[part]()
