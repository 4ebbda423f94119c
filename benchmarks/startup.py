"""Whole processes on small files, beside the least that any could take; and the first fit.

Name the parts to run, or none for all: commands, predict, first.
"""

import sys
import tempfile
from pathlib import Path

import polars as pl
from msgspec.structs import replace
from public_data import path_of
from timing import STEELYARD, in_turns, process

import steelyard
from steelyard.model.file import model_bytes

ROWS = 1000
TARGETS = {
    "credit_status": "Status",
    "zh_waimai_10k": "label",
    "en_clothing_reviews": "Recommended IND",
}
IMPORTING = process(sys.executable, "-c", "import numpy, polars")
MEMBERS = {
    "logistic": "",
    "lightgbm": "grid.rounds = 300",
    "forest": "",
    "rbf_svm": "",
    "network": "grid.epochs = 5",  # the time to predict does not depend on it
}


def shuffled(name):
    return pl.read_csv(path_of(name), infer_schema=False).sample(fraction=1, shuffle=True, seed=0)


def beside_importing(title, *arguments, target=3):
    (command := process(*STEELYARD, *arguments))()  # which fills any caches
    in_turns(title, command, IMPORTING, target, repeats=7)


def commands(folder):
    shuffled("credit_status").head(ROWS).write_csv(table := folder / "table.csv")
    shuffled("en_clothing_reviews").head(ROWS).write_csv(texts := folder / "texts.csv")
    pl.concat([shuffled("scores_two_class")] * 2).write_csv(scores := folder / "scores.csv")
    scoring = ("score", scores, "--truth", "truth", "--proba", "Class1")
    label, out = TARGETS["credit_status"], ("--out", folder / "out", "--force")
    beside_importing("inspect, numbers and categories", "inspect", table)
    beside_importing("inspect, with English text", "inspect", texts)
    beside_importing("score", *scoring)
    beside_importing("score --out, which draws charts", *scoring, *out, target=None)
    beside_importing("inspect --target", "inspect", table, "--target", label, target=None)


def blend(rows, target, folder):
    """A model with a member of each shape, whatever the search would choose."""
    models, recipe = [], folder / "recipe.toml"
    for learner, grid in MEMBERS.items():
        recipe.write_text(f'format = 1\n[[candidates]]\nlearner = "{learner}"\n{grid}\n')
        models.append(steelyard.fit(rows, target, recipe=recipe, folds=2, split="random").model)
    return replace(models[0], pipelines=tuple(p for each in models for p in each.pipelines))


def predict(folder):
    model, new = folder / "model.steelyard", folder / "new.csv"
    for name, target in TARGETS.items():
        rows = shuffled(name)
        rows.head(ROWS).write_csv(new)
        model.write_bytes(model_bytes(blend(rows.slice(ROWS, ROWS), target, folder)))
        out = ("--out", folder / "out.csv", "--force")
        beside_importing(f"predict, {name}", "predict", model, new, *out)


def first(folder):
    for name in ("credit_status", "zh_waimai_10k"):
        shuffled(name).head(ROWS).write_csv(path := folder / "train.csv")
        fit = (*STEELYARD, "fit", path, "--target", TARGETS[name], "--out", folder, "--force")
        fit += ("--encoder", "none")  # whose own cache would flatter the second

        def with_an_empty_cache(fit=fit):
            process(*fit, NUMBA_CACHE_DIR=tempfile.mkdtemp(dir=folder))()

        (again := process(*fit, NUMBA_CACHE_DIR=str(folder / "kept")))()
        in_turns(f"first fit over second, {name}", with_an_empty_cache, again, 1.5, repeats=3)


if __name__ == "__main__":
    parts = {"commands": commands, "predict": predict, "first": first}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))
