"""Whether the reported score holds on fresh rows. Run by traps.py."""

from itertools import islice, product
from statistics import median
from typing import NamedTuple

import numpy as np
import pandas as pd
from fitting import changes, fit, fresh_score, real_table
from synthetic import TRAPS

import steelyard

F1_SLACK = 0.03
RMSE_SLACK = 1.15


class Run(NamedTuple):
    """A run that was refused keeps the defaults, and so counts as a miss."""

    audit: str
    reported: float = np.nan
    bad_end: float = np.nan
    fresh: float = np.nan
    holds: bool = False
    in_order: bool = False  # by time or, where no column tells it, in blocks
    regression: bool = False


def run(name_and_seed):
    name, seed = name_and_seed
    table, fresh = TRAPS[name].make(np.random.default_rng(seed))
    try:
        result = fit(table)
        truth = fresh_score(result, fresh)
    except steelyard.SteelyardError as error:
        return Run(f"REFUSED: {error}")
    regression = result.task == "regression"
    score = result.metrics["rmse" if regression else "macro_f1"]
    bad_end = score.high if regression else score.low
    if bad_end is None:  # with no interval, the figure itself must hold
        bad_end = score.value
    holds = truth <= RMSE_SLACK * bad_end if regression else truth >= bad_end - F1_SLACK
    audit = "; ".join(changes(result)[0]) or "no change"
    is_in_order = bool(result.split.time or result.split.blocks)
    return Run(audit, score.value, bad_end, truth, holds, is_in_order, regression)


def share(title, passed):
    if passed:
        print(f"{title}: {sum(passed)} of {len(passed)}, {np.mean(passed):.0%} (target 90%)")


def traps(pool, given):
    names, timelines, others = given.traps or list(TRAPS), [], []
    results = pool.map(run, product(names, given.seeds))
    print(f"{'Medians over the seeds':26}reported  bad end    fresh  holds  the audit's changes")
    for name in names:
        runs = list(islice(results, len(given.seeds)))
        (timelines if TRAPS[name].timeline else others).extend(runs)
        figures = np.median([(each.reported, each.bad_end, each.fresh) for each in runs], axis=0)
        marks = "".join("+" if each.holds else "-" for each in runs)
        audits = pd.Series([each.audit for each in runs]).value_counts()
        said = " | ".join(f"{count}x {audit}" for audit, count in audits.items())
        print(f"{name:25}{''.join(f'{each:9.4g}' for each in figures)}  {marks:5}  {said}")
    share("Without a timeline, the fresh score holds", [each.holds for each in others])
    share("With a timeline, split by time or in blocks", [each.in_order for each in timelines])
    if ratios := [each.fresh / each.reported for each in timelines if each.regression]:
        print(
            f"With a timeline, median fresh RMSE over reported: {median(ratios):.2f} (target 1.5)"
        )


def real_split(name_and_renamed):
    """Judge a split by the rows that it tests, whichever column the audit names."""
    name, renamed = name_and_renamed
    table, options = real_table(name)
    shown = table
    if renamed:
        names = {old: f"c{n}" for n, old in enumerate(table.columns, 1)}
        shown, options["target"] = table.rename(columns=names), names[options["target"]]
    result = fit(shown, search=False, **options)
    if name == "parkinsons_updrs":
        # Few subjects are all tested, fold by fold, so the test rows alone would show nothing.
        parts = steelyard.split(shown, **options).table.drop(*shown.columns)
        placed = parts.with_columns(subject=table["subject#"].to_numpy()).unique()
        right = result.split.group and placed["subject"].is_unique().all()
    else:
        rows = result.test_predictions["row"].to_numpy()
        tested = table.index.isin(rows - 2)  # row 1 is the header
        days = pd.to_datetime(table["dteday"], format="%m/%d/%y")
        right = result.split.time and days[tested].min() >= days[~tested].max()
    return (
        f"{name + (', renamed' if renamed else ''):27}{'right' if right else 'WRONG'}"
        f"  group: {result.split.group}  time: {result.split.time}"
    )


def splits(pool, _):
    for line in pool.map(real_split, product(["parkinsons_updrs", "bike_hours"], [False, True])):
        print(line)
