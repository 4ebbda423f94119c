"""What `suggest` saves, whether the score after it holds, and how the forecast of labels does.

python benchmarks/labelling.py rounds [--seeds 0 1 2]
python benchmarks/labelling.py forecast
python benchmarks/labelling.py speed

rounds: 100 random labels and three suggested rounds of 100, against 550 random labels. Both are
fitted by default and scored on the same 2,000 rows, which are kept out of the table.
forecast: fit 400 random labels, add as many as the report says, and see what score that reaches.
speed: two rounds from the command line on 10,000 texts, starting with an empty cache. Then the
second again, in a process that is already running, as the server's is.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import timeit
from functools import partial
from pathlib import Path
from time import perf_counter

import numpy as np
import polars as pl
from public_data import path_of
from sklearn.metrics import accuracy_score, f1_score

import steelyard

TABLES = {
    "zh_thucnews_titles": ("title", "label"),
    "zh_waimai_10k": ("review", "label"),
    "en_banking77": ("text", "category"),
}
FRESH, POOL = 2000, 10_000


def drawn(name, seed):
    """Return the pool, whose order alone depends on the seed, and the fresh rows."""
    text, label = TABLES[name]
    table = pl.read_csv(path_of(name), infer_schema=False).select(text=text, label=label)
    table = table.unique("text", keep="first", maintain_order=True).sample(
        fraction=1, shuffle=True, seed=99
    )
    return table[FRESH : FRESH + POOL].sample(fraction=1, shuffle=True, seed=seed), table[:FRESH]


def begun(pool, labels):
    return pool.with_columns(label=pl.when(pl.int_range(pl.len()) < labels).then("label"))


def on_fresh(fit, fresh):
    answers = fit.model.predict(fresh.select("text"))["prediction"].cast(pl.String)
    return f1_score(fresh["label"], answers, average="macro"), accuracy_score(
        fresh["label"], answers
    )


def rounds(seeds):
    gaps, held = [], []
    for name in TABLES:
        for seed in seeds:
            (pool, fresh), sheets = drawn(name, seed), []
            for _ in range(3):
                sheet = steelyard.suggest(begun(pool, 100), "label", labels=sheets, seed=seed).table
                sheets.append(sheet.with_columns(label=pool["label"].gather(sheet["row"] - 1)))
            fit = steelyard.fit(begun(pool, 100), "label", labels=sheets, seed=seed)
            ours, peer = (
                on_fresh(fit, fresh),
                on_fresh(steelyard.fit(pool[:550], "label", seed=seed), fresh),
            )
            told = fit.metrics["macro_f1"], fit.metrics["accuracy"]
            gaps.append(np.subtract(ours, peer))
            held.append([t.low <= own <= t.high for t, own in zip(told, ours, strict=True)])
            for title, own, other, t in zip(
                ("macro F1", "accuracy"), ours, peer, told, strict=True
            ):
                print(
                    f"{name:20} {seed} {title} {own:.3f}, 550 random {other:.3f}; "
                    f"reported {t.value:.3f} ({t.low:.3f} to {t.high:.3f})",
                    flush=True,
                )
    print(
        f"Lead over 550 random labels, in macro F1 and accuracy: {np.mean(gaps, axis=0).round(4)}"
    )
    print(f"Intervals that held, of {len(held)}: {np.sum(held, axis=0)}")


def forecast(seeds):
    for name in TABLES:
        for seed in seeds:
            pool, fresh = drawn(name, seed)
            fit = steelyard.fit(pool[:400], "label", seed=seed, refit=False)
            told, start = fit.metrics["macro_f1"].value, on_fresh(fit, fresh)[0]
            for each in fit.label_forecast[1:2]:
                later = steelyard.fit(
                    pool[: 400 + each.more_labels], "label", seed=seed, test=fresh
                )
                print(
                    f"{name:20} {seed} {each.more_labels:5} more labels: forecast gain "
                    f"{each.score - told:.3f}, real {later.metrics['macro_f1'].value - start:.3f}",
                    flush=True,
                )


def speed(_):
    for name in TABLES:
        with tempfile.TemporaryDirectory() as scratch:
            (pool, _), folder, seconds = drawn(name, 0), Path(scratch), []
            os.environ["STEELYARD_CACHE"] = scratch
            begun(pool, 100).write_csv(folder / "rows.csv")
            command = [
                sys.executable,
                "-m",
                "steelyard",
                "suggest",
                "rows.csv",
                "--target",
                "label",
            ]
            for more in (["--out", "1.csv"], ["--out", "2.csv", "--labels", "1.csv"]):
                started = perf_counter()
                subprocess.run([*command, *more], cwd=folder, check=True, capture_output=True)
                seconds.append(perf_counter() - started)
                sheet = pl.read_csv(folder / more[1])
                sheet.with_columns(label=pool["label"].gather(sheet["row"] - 2)).write_csv(
                    folder / more[1]
                )
            again = partial(
                steelyard.suggest, folder / "rows.csv", "label", labels=folder / "1.csv"
            )
            first, later, running = *seconds, timeit.repeat(again, number=1, repeat=2)[1]
            print(
                f"{name:20} first {first:.1f} s, later {later / first:.3f} of that, "
                f"and {running / first:.3f} in a running process",
                flush=True,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("work", choices=["rounds", "forecast", "speed"])
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    arguments = parser.parse_args()
    globals()[arguments.work](arguments.seeds)
