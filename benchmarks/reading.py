"""Reading and typing a clean 200 MB CSV file, beside polars.read_csv."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from timing import fastest

import steelyard

MEGABYTES = 200


def orders(rows):
    rng = np.random.default_rng(0)
    words = pl.Series(["这家店", "很好吃，", "不贵", "送餐太慢", "good, ", "not bad ", "下次再来"])
    phrases = [words.gather(rng.integers(len(words), size=rows)) for _ in range(6)]
    return pl.DataFrame(
        {
            "id": np.arange(rows),
            **{f"amount{at}": rng.normal(100, 30, rows).round(2 + at) for at in range(5)},
            **{f"count{at}": rng.poisson(10**at, rows) for at in range(3)},
            "gappy": pl.Series(rng.normal(size=rows).round(3)).scatter(range(0, rows, 9), None),
            "city": rng.choice(["北京", "上海", "成都", "New York"], rows),
            "day": np.datetime64("2020-01-01") + rng.integers(0, 2000, rows),
            "review": pl.select(pl.concat_str(phrases)).to_series(),
            "label": rng.choice(["yes", "no"], rows),
        }
    )


def numbers(rows):
    return pl.DataFrame(np.random.default_rng(0).normal(size=(rows, 20)).round(5))


def main():
    with tempfile.TemporaryDirectory() as folder:
        for make in (orders, numbers):
            path = Path(folder) / "table.csv"
            rows = MEGABYTES * 10**6 * 1000 // len(make(1000).write_csv().encode())
            make(rows).write_csv(path)
            assert steelyard.read(path).shape == pl.read_csv(path).shape
            # In turns, so that both meet the same state of the machine.
            times = [
                [fastest(partial(read, path), 0) for read in (steelyard.read, pl.read_csv)]
                for _ in range(7)
            ]
            ours, theirs = np.median(times, axis=0)
            print(
                f"{make.__name__}, {path.stat().st_size / 1e6:.0f} MB: {ours:.2f} s, "
                f"{ours / theirs:.1f}x the {theirs:.2f} s of polars.read_csv (at most 3x)"
            )


if __name__ == "__main__":
    main()
