"""Long and wide tables, beside the libraries that one would otherwise call.

Name the parts to run, or none for all: predict, score, wide.
"""

import pickle
import sys
import tempfile
from functools import partial
from pathlib import Path

import lightgbm
import numpy as np
import polars as pl
from large import table
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from timing import STEELYARD, fastest, in_turns, process

import steelyard

TREES = 300
PEER = """
import pickle, sys
import polars as pl
booster, types = pickle.load(open(sys.argv[1], "rb"))
rows = pl.read_csv(sys.argv[2], schema_overrides=dict.fromkeys(types, pl.String))
codes = rows.cast(types, strict=False).select(pl.all().to_physical().cast(pl.Float64))
p = booster.predict(codes.to_numpy())
rows = rows.with_columns(prediction=(p >= 0.5).astype(int), proba_0=1 - p, proba_1=p)
rows.write_csv(sys.argv[3])
"""


def predict(folder):
    known, recipe = table(20_000), folder / "boosted.toml"
    recipe.write_text(f'format = 1\n[[candidates]]\nlearner = "lightgbm"\ngrid.rounds = {TREES}\n')
    steelyard.fit(known, "y", recipe=recipe, folds=2, out=folder)
    types = {c.name: pl.Enum(c.unique().sort()) for c in known if c.dtype == pl.String}
    codes = known.drop("y").cast(types).select(pl.all().to_physical().cast(pl.Float64))
    settings = {"objective": "binary", "feature_fraction": 0.6, "verbosity": -1}
    rows = lightgbm.Dataset(codes.to_numpy(), known["y"].to_numpy())
    (folder / "peer").write_bytes(pickle.dumps((lightgbm.train(settings, rows, TREES), types)))

    table(1_000_000, seed=1).drop("y").write_csv(new := folder / "new.csv")
    out, model = folder / "out.csv", folder / "model.steelyard"
    ours = process(*STEELYARD, "predict", model, new, "--out", out, "--force")
    theirs = process(sys.executable, "-c", PEER, folder / "peer", new, out)
    in_turns("predict, a million rows", ours, theirs, 0.5)


def score(folder):
    rng = np.random.default_rng(0)
    truth = rng.random(10_000_000) < 0.5
    proba = expit(rng.normal(size=len(truth)) + truth - 0.5)
    frame = pl.DataFrame({"truth": truth.astype(np.int64), "proba": proba})
    frame.write_parquet(parquet := folder / "scores.parquet")
    frame.write_csv(csv := folder / "scores.csv")
    for name, data in {"Parquet": parquet, "CSV": csv, "a data frame": frame}.items():
        ours = partial(steelyard.score, data, "truth", proba="proba")
        in_turns(
            f"score, 10 million rows, {name}", ours, partial(roc_auc_score, truth, proba), 1, 3
        )


def wide(folder):
    rng, rows = np.random.default_rng(0), 500
    frame = pl.DataFrame(
        {f"amount{at}": rng.normal(size=rows).round(3) for at in range(2400)}
        | {f"count{at}": rng.poisson(4, rows) for at in range(300)}
        | {f"colour{at}": rng.choice(["red", "green", "blue"], rows) for at in range(300)}
    )
    frame.write_csv(path := folder / "wide.csv")
    seconds = fastest(partial(steelyard.inspect, path), 2)
    print(
        f"inspect, 3,000 columns: {seconds:.1f} s, {1000 * seconds / frame.width:.1f} ms a column"
    )


if __name__ == "__main__":
    parts = {"predict": predict, "score": score, "wide": wide}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))
