"""Time and peak memory on large files, each command in a process of its own.

Name the parts to run, or none for all: score, predict, table, text.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from public_data import path_of

PART_ROWS = 1_000_000


# A child starts with its parent's peak, so a small process stands in between.
MEASURING = """
import os, subprocess, sys
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(usage.ru_maxrss)
sys.exit(bool(status))
"""


def measured(*arguments):
    """Seconds and GiB."""
    command = [sys.executable, "-c", MEASURING, sys.executable, "-m", "steelyard"]
    start = time.perf_counter()
    done = subprocess.run([*command, *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    seconds, peak = time.perf_counter() - start, int(done.stdout) / 2**20
    shown = " ".join(Path(str(each)).name for each in arguments[:5])
    print(f"  {shown}: {seconds:.0f} s, {peak:.2f} GiB", flush=True)
    return np.array([seconds, peak])


def table(rows, seed=0):
    rng = np.random.default_rng(seed)
    numbers, shops = rng.normal(size=(rows, 12)).round(4), rng.zipf(1.3, rows) % 2000
    regions = rng.integers(12, size=(3, rows))
    odds = (
        numbers[:, 0] * numbers[:, 1]
        + np.sin(2 * numbers[:, 2])
        + numbers[:, 3]
        + np.cos(shops)
        + regions[0] % 3
    )
    return pl.DataFrame(numbers).with_columns(
        *(
            ("r" + pl.Series(each).cast(pl.String)).alias(f"region_{at}")
            for at, each in enumerate(regions)
        ),
        shop="0" + pl.Series(shops).cast(pl.String),
        y=pl.Series(rng.logistic(size=rows) < odds - 1).cast(pl.Int8),
    )


def texts(rows):
    """Each joins the halves of two real reviews of one class."""
    reviews, rng = pl.read_csv(path_of("zh_waimai_10k")), np.random.default_rng(0)
    parts = []
    for own in reviews.partition_by("label"):
        a, b = (own["review"].gather(rng.integers(len(own), size=rows // 2)) for _ in range(2))
        joined = a.str.head(a.str.len_chars() // 2 + 1) + b.str.tail(b.str.len_chars() // 2 + 1)
        parts.append(pl.DataFrame({"review": joined, "y": own["label"][0]}))
    return pl.concat(parts).sample(fraction=1, shuffle=True, seed=0)


def score(folder):
    rng, rows = np.random.default_rng(0), 30_000_000
    signal = rng.normal(size=rows)
    columns = {
        "y": signal + rng.normal(size=rows) > 0,
        "p": 1 / (1 + np.exp(-signal)),
        "amount": signal + rng.normal(size=rows),
        "estimate": signal,
    }
    pl.DataFrame(columns).write_parquet(path := folder / "scores.parquet")
    measured("score", path, "--truth", "y", "--proba", "p")
    measured("score", path, "--truth", "amount", "--pred", "estimate")
    print("score on 30 million rows: under 1.2 GiB is the target")


def predict(folder):
    table(5000).write_parquet(folder / "train.parquet")
    recipe = folder / "boosted.toml"
    recipe.write_text('format = 1\ntarget = "y"\n[[candidates]]\nlearner = "lightgbm"\n')
    measured("fit", folder / "train.parquet", "--recipe", recipe, "--out", folder)
    for form in ("csv", "parquet"):
        peaks = []
        for millions in (1, 10):
            frame = pl.concat([table(PART_ROWS).lazy()] * millions)
            getattr(frame, f"sink_{form}")(path := folder / f"{millions}-million.{form}")
            out = ("--out", folder / f"out.{form}", "--force")
            peaks.append(measured("predict", folder / "model.steelyard", path, *out)[1])
        print(f"predict, {form}: {peaks[1] / peaks[0]:.2f}x the memory (at most 1.2x)")


def fit(folder, make):
    found = []
    for rows in (100_000, 1_000_000):
        make(rows).write_csv(path := folder / f"{make.__name__}-{rows}.csv")
        found.append(measured("fit", path, "--target", "y", "--out", folder, "--force"))
    print(
        "fit: {:.1f}x the time and {:.1f}x the memory (at most 12x, and 8 GiB)".format(
            *found[1] / found[0]
        )
    )


if __name__ == "__main__":
    parts = {
        "score": score,
        "predict": predict,
        "table": lambda at: fit(at, table),
        "text": lambda at: fit(at, texts),
    }
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))
