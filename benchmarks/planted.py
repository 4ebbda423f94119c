"""Faults planted in the public sets, and the intervals on clean data. Run by traps.py."""

from functools import partial

import numpy as np
import polars as pl
from public_data import SETS, TABLES, whole
from sklearn.metrics import f1_score

import steelyard

ROWS = 1500  # of each set, drawn at random
IDS = {"PassengerId"}


def with_faults(table, data_set, rng):
    """Each trap's table."""
    y, rows = table[data_set.target], len(table)
    level = y.to_numpy() if data_set.regression else y.rank("dense").to_numpy() - 1.0
    amount = (level * rng.uniform(20, 900, rows)).round()
    recoded = 1.13 * level if data_set.regression else np.char.add("code ", level.astype(str))
    twice = pl.concat([table, table]).drop(IDS, strict=False)
    traps = {
        "pasted twice": twice,
        "pasted, new ids": twice.with_columns(record=pl.int_range(2 * rows) + 70_001),
        "recoded target": table.with_columns(status=recoded),
        "sorted row number": table.with_columns(n=y.rank("ordinal")),
    }
    if data_set.text:
        respelled = " " + pl.col(data_set.text).str.to_uppercase() + "!!"
        traps["near-copies"] = pl.concat(
            [table, table.with_columns(respelled.alias(data_set.text))]
        )
    if data_set.regression:
        part = (level * rng.uniform(0.2, 0.8, rows)).round(2)
        traps["parts of a sum"] = table.with_columns(paid=part, owed=level - part)
        traps["two leaks"] = table.with_columns(fee=0.03 * level, gross=recoded)
    else:
        closed = pl.Series(np.where(level > 0, rng.normal(size=rows), np.nan), nan_to_null=True)
        traps["amount of one class"] = table.with_columns(refund=amount)
        traps["pattern of blanks"] = table.with_columns(closed=closed)
        traps["two leaks"] = table.with_columns(refund=amount, closed=closed)
    return traps


def summary_of_fit(data_set, table):
    task = "regression" if data_set.regression else None
    return steelyard.fit(table, data_set.target, task=task, jobs=1).summary


def planted(pool, _):
    held = []
    for name in [*TABLES, "zh_waimai_10k", "en_sms_spam"]:
        data_set, rng = SETS[name], np.random.default_rng(0)
        table = pl.from_pandas(whole(name, data_set))
        table = table[np.sort(rng.permutation(len(table))[:ROWS])]

        tables = with_faults(table, data_set, rng)
        clean, *others = pool.map(partial(summary_of_fit, data_set), [table, *tables.values()])
        score = clean.metrics[clean.metric]
        lost = [
            c.name for c in clean.columns if not c.used and c.distinct > 1 and c.name not in IDS
        ]
        print(f"{name}: {score.value:.4g} ({score.low:.4g} to {score.high:.4g}); left out: {lost}")
        for trap, result in zip(tables, others, strict=True):
            # Another column draws other test rows, so both scores have their own luck.
            other = result.metrics[clean.metric]
            held.append(other.low <= score.high and score.low <= other.high)
            print(f"  {trap:22}{other.value:10.4g}  {'' if held[-1] else 'FOOLED'}", flush=True)
    print(f"Intervals that overlap the clean run's: {sum(held)} of {len(held)}")


def flips(*_):
    data_set, rng = SETS["zh_thucnews_titles"], np.random.default_rng(0)
    table = pl.from_pandas(whole("zh_thucnews_titles", data_set))
    classes, codes = np.unique(table["label"].to_numpy(), return_inverse=True)
    flipped = rng.random(len(table)) < 0.05
    codes = (codes + flipped * rng.integers(1, len(classes), len(table))) % len(classes)
    suspects = steelyard.fit(table.with_columns(label=classes[codes].astype(str)), "label").suspects
    print(
        f"Flipped rows among the top 500 suspects: {flipped[suspects['row'][:500] - 1].mean():.1%}"
    )


def synthetic(rng, rows):
    x = rng.normal(size=(rows, 5))
    y = x[:, 0] + x[:, 1] * x[:, 2] + rng.normal(size=rows) > 0.6
    return pl.DataFrame(x).with_columns(y=y.astype(int))


def holds(seed):
    """The tested model's true score is its score on 30,000 more rows."""
    rng = np.random.default_rng(seed)
    result = steelyard.fit(synthetic(rng, 400), "y", seed=seed, refit=False, jobs=1)
    more, score = result.model.predict(synthetic(rng, 30_000)), result.metrics["macro_f1"]
    return score.low <= f1_score(more["y"], more["prediction"], average="macro") <= score.high


def honesty(pool, _):
    print(f"Intervals that hold the true score: {sum(pool.map(holds, range(100)))} of 100")
