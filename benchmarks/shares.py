"""Shares from a model and from checked rows, and learning from weak labels.

python benchmarks/shares.py [model] [checked] [weak]
"""

import sys
from functools import partial

import numpy as np
import polars as pl
from public_data import path_of
from sklearn.metrics import f1_score

import steelyard
from steelyard.metrics.intervals import wilson
from steelyard.quantification.label_shift import Reference

SETS = ("zh_waimai_10k", "en_emobank", "zh_thucnews_titles")
SHARES = np.linspace(0.05, 0.95, 10)
ROWS, CHECKED, FRESH = 800, 100, 1600


def texts(name, seed):
    """Return a set in random order, as `text` and a `label` of yes or no."""
    table = pl.read_csv(path_of(name))
    text, is_yes = {
        "zh_waimai_10k": ("review", pl.col("label") == 0),
        "en_emobank": ("text", pl.when((pl.col("V") - 3).abs() > 0.15).then(pl.col("V") < 3)),
        "zh_thucnews_titles": ("title", pl.col("label").rank("dense") % 3 == 0),
    }[name]
    table = table.select(text=text, label=is_yes).drop_nulls().unique("text", maintain_order=True)
    table = table.with_columns(
        pl.when("label").then(pl.lit("yes")).otherwise(pl.lit("no")).alias("label")
    )
    return table.sample(fraction=1, shuffle=True, seed=seed)


def with_share(table, share, rng):
    """Draw rows with replacement, so that any share can be had."""
    yes = round(share * ROWS)
    places = [
        rng.choice(np.flatnonzero((table["label"] == label).to_numpy()), count)
        for label, count in (("yes", yes), ("no", ROWS - yes))
    ]
    return table[rng.permutation(np.concatenate(places))]


def biased(labels, rng):
    """A machine that is 88% right, and errs five times as often on "no" as on "yes"."""
    is_yes = (labels == "yes").to_numpy()
    rates = np.where(is_yes, 1, 5)
    is_wrong = rng.random(len(labels)) < 0.12 * rates / rates.mean()
    return pl.Series(np.where(is_yes != is_wrong, "yes", "no"))


def first_checked(table):
    return table.with_columns(pl.when(pl.int_range(pl.len()) < CHECKED).then("label"))


def from_a_model():
    for name in SETS:
        results = []
        for seed in (11, 12, 13):
            table = texts(name, seed)
            rng = np.random.default_rng(seed)
            model = steelyard.fit(table[:ROWS], "label").model
            fresh = model.predict(table[ROWS : ROWS + FRESH])
            # What `shares` does for each week, without encoding the same texts again.
            known = Reference(model.out_of_fold.proba, model.out_of_fold.truth, is_calibrated=True)
            for true in SHARES.repeat(10):
                week = with_share(fresh, true, rng)
                found = known.shares_of(week["proba_no", "proba_yes"].to_numpy())
                counted = (week["prediction"] == "yes").mean()
                holds = found.low[1] <= true <= found.high[1]
                results.append((abs(counted - true), abs(found.values[1] - true), holds))
        counting, ours, held = np.mean(results, axis=0)
        print(
            f"{name:20} error {ours:.1%}, counting's {counting:.1%}: {ours / counting:.2f}; "
            f"{held:.0%} of {len(results)} intervals hold",
            flush=True,
        )


def from_checked_rows():
    rng = np.random.default_rng(0)
    table = texts("zh_waimai_10k", 0)
    results = []
    for true in SHARES.repeat(100):
        rows = with_share(table, true, rng)
        rows = first_checked(rows.with_columns(guess=biased(rows["label"], rng)))
        found = steelyard.shares(rows, pred="guess", truth="label").shares[1]
        alone = (rows["label"] == "yes").mean()
        interval = wilson(alone, CHECKED)
        width = (found.high - found.low) / (interval.high - interval.low)
        errors = abs(found.value - true), abs(alone - true), abs(found.counted - true)
        results.append((found.low <= true <= found.high, width, *errors))
    held, width, ours, alone, counting = np.mean(results, axis=0)
    print(
        f"{held:.1%} of {len(results)} intervals hold, at {width:.2f} of the checked rows' width. "
        f"Error {ours:.1%}; theirs {alone:.1%}; counting's {counting:.1%}"
    )


def from_weak_labels():
    fit = partial(steelyard.fit, encoder="none")
    for name in SETS:
        results = []
        for seed in range(31, 35):
            table = texts(name, seed)
            fresh = table[ROWS : ROWS + FRESH]
            rows = table[:ROWS]
            rows = first_checked(
                rows.with_columns(guess=biased(rows["label"], np.random.default_rng(seed)))
            )
            fits = (
                fit(rows, "label", weak="guess"),
                fit(rows.drop("guess"), "label"),
                fit(rows.drop("label"), "guess", test_share=0.2),
            )
            scores = [
                f1_score(fresh["label"], run.model.predict(fresh)["prediction"], average="macro")
                for run in fits
            ]
            reported = fits[0].metrics["macro_f1"]
            results.append([*scores, reported.low <= scores[0] <= reported.high])
            print("  ", np.round(results[-1], 3), flush=True)
        both, people, machine, held = np.mean(results, axis=0)
        print(
            f"{name:20} macro F1 {both:.3f}; people's alone {people:.3f}; the machine's alone "
            f"{machine:.3f}; {held:.0%} of the intervals hold",
            flush=True,
        )


if __name__ == "__main__":
    parts = {"model": from_a_model, "checked": from_checked_rows, "weak": from_weak_labels}
    for part in sys.argv[1:] or parts:
        parts[part]()
