"""Whether the audit leaves clean tables alone. Run by traps.py."""

from statistics import geometric_mean

import numpy as np
from fitting import REAL, changes, fit, fresh_score, real_table
from synthetic import clean_table

import steelyard

INDEPENDENT = [name for name in REAL if name not in ("parkinsons_updrs", "bike_hours")]


def held_out_error(table, fresh, options):
    result = fit(table, **options)
    score = fresh_score(result, fresh, options["target"])
    return score if result.task == "regression" else 1 - score


def check(case):
    """Return a line on a public set or a seed's table, whether it changed, and the error ratio."""
    if case in REAL:
        (table, options), about = real_table(case), case
        tested = np.arange(len(table)) % 5 == 0
        halves = table[~tested], table[tested]
    else:
        table, fresh, about = clean_table(case)
        halves, options, about = (table, fresh), {"target": "y"}, f"seed {case} ({about})"
    try:
        said, undo = changes(fit(table, search=False, **options))
        if not undo:
            return f"unchanged  {about}", False, None
        default, undone = (held_out_error(*halves, options | more) for more in ({}, undo))
    except steelyard.SteelyardError as error:
        return f"REFUSED    {about}: {error}", True, None
    line = f"CHANGED    {about}: {'; '.join(said)}. Error {default:.4g}; undone {undone:.4g}"
    return line, True, default / undone if default and undone else None


def harm(pool, given):
    cases = [*(INDEPENDENT if given.sets is None else given.sets), *given.clean]
    changed, ratios = [], []
    for case, (line, is_changed, ratio) in zip(cases, pool.map(check, cases), strict=True):
        print(line)
        changed += [case] * is_changed
        ratios += [ratio] if ratio else []
    for title, kind in (("Public sets", str), ("Synthetic tables", int)):
        named, count = ([c for c in each if isinstance(c, kind)] for each in (changed, cases))
        print(f"{title} changed or refused: {len(named)} of {len(count)} {named}")
    print(f"In all: {len(changed) / len(cases):.1%} (target: 3% without cause)")
    if ratios:
        print(f"Their error over that with the changes undone: {geometric_mean(ratios):.3f}")
