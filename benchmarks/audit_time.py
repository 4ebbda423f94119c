"""The audit's time, by the stages that `fit` reports. Run by traps.py.

The stages also prepare the columns, so these times are upper bounds. Fits run one at a time.
"""

import time
from contextlib import suppress
from itertools import pairwise

import numpy as np
import pandas as pd
from fitting import fit, real_table
from synthetic.draws import days_after

AUDIT_STAGES = ("Preparing the columns", "Looking for leaks")
TIMED = ["penguins", "titanic", "credit_status", "ames_housing", "en_sms_spam"]
TIMED += ["parkinsons_updrs", "bike_hours"]


class AuditOver(Exception):
    """Stops a fit whose search is not wanted."""


def timed(table, *, stop=False, **options):
    """Return the seconds in the audit, and in the whole fit."""
    marks = []

    def progress(stage, *_):
        marks.append((stage.say("en"), time.perf_counter()))
        if stop and len(marks) > 1 and marks[-2][0] == AUDIT_STAGES[-1] != marks[-1][0]:
            raise AuditOver

    with suppress(AuditOver):
        fit(table, progress=progress, **options)
    total = time.perf_counter() - marks[0][1]
    assert {stage for stage, _ in marks} >= set(AUDIT_STAGES), "A stage was renamed."
    spans = (end - start for (stage, start), (_, end) in pairwise(marks) if stage in AUDIT_STAGES)
    return sum(spans), total


def table_of(rows, shape):
    rng = np.random.default_rng(0)
    x, who, day = rng.normal(size=(rows, 10)), np.arange(rows) // 5, np.arange(rows) * 2000 // rows
    table = pd.DataFrame(x.round(3)).add_prefix("x").assign(shop=rng.choice(list("ABCDEF"), rows))
    score = x[:, 0] + x[:, 1] * x[:, 2] + rng.normal(size=rows)
    if shape == "subjects":
        table = table.assign(who=who, height=rng.normal(170, 9, rows).round(2)[who])
        score += rng.normal(0, 3, rows)[who]
    if shape == "timeline":
        table["day"] = days_after("2018-01-01", day)
        score += np.cumsum(rng.normal(0, 0.3, 2000))[day]
    if shape == "text":
        letters = np.array([chr(0x4E00 + n) for n in range(500)])
        table["note"] = rng.choice(letters, (rows, 24)).view("U24")[:, 0]
    return table.assign(y=(score > np.median(score)).astype(int))


def warm_up():
    """Keep imports and the loading of dictionaries out of the times."""
    fit(table_of(200, "text"))


def share(_, given):
    warm_up()
    shares = []
    for name in given.sets or TIMED:
        table, options = real_table(name)
        audit, total = timed(table, **options)
        shares.append(audit / total)
        print(f"{name:20} audit {audit:6.2f} s of {total:6.1f} s  {shares[-1]:.0%}")
    print(f"The audit's share: median {np.median(shares):.0%}, most {max(shares):.0%} (target 25%)")


def growth(_, given):
    warm_up()
    for shape in ("independent", "subjects", "timeline", "text"):
        seconds = []
        for rows in given.rows:
            seconds.append(timed(table_of(rows, shape), stop=True)[0])
            print(f"{shape:12}{rows:9,} rows {seconds[-1]:7.2f} s")
        if len(seconds) > 1:
            power = np.log(seconds[-1] / seconds[-2]) / np.log(given.rows[-1] / given.rows[-2])
            print(f"{shape:12}in the last step, time grows as rows^{power:.2f} (target about 1)")
