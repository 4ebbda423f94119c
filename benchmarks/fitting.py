"""Fits for the audit's benchmarks. Tables go through CSV files, as a user's do."""

from pathlib import Path
from tempfile import TemporaryDirectory

from public_data import AUDITED, SETS, whole
from sklearn.metrics import f1_score, root_mean_squared_error

import steelyard

REAL = SETS | AUDITED
# The audit comes before the search, so the cheapest learner shows what it decides.
NO_SEARCH = 'format = 1\n[[candidates]]\nlearner = "guess"\n'


def real_table(name):
    """Return a public set, and the options that say what to predict."""
    data_set = REAL[name]
    task = "regression" if data_set.regression else None
    return whole(name, data_set), {"target": data_set.target, "task": task}


def fit(table, target="y", *, search=True, **options):
    with TemporaryDirectory() as folder:
        data, recipe = Path(folder, "table.csv"), Path(folder, "recipe.toml")
        table.to_csv(data, index=False)
        recipe.write_text(NO_SEARCH)
        return steelyard.fit(data, target, recipe=None if search else recipe, jobs=1, **options)


def fresh_score(result, fresh, target="y"):
    """The saved model's RMSE or macro F1, by scikit-learn."""
    with TemporaryDirectory() as folder:
        data = Path(folder, "fresh.csv")
        fresh.drop(columns=target).to_csv(data, index=False)
        predicted = result.model.predict(data)["prediction"].to_numpy()
    truth = fresh[target].to_numpy()
    if result.task == "regression":
        return root_mean_squared_error(truth, predicted)
    if truth.dtype.kind in "if":
        truth, predicted = truth.astype(float), predicted.astype(float)
    return f1_score(truth.astype(str), predicted.astype(str), average="macro")


def changes(result):
    """Return how the audit changed the split or the table, and the options that undo that."""
    split, said, undo = result.split, [], {}
    if split.audited:
        said += [f"{by} {on}" for by, on in (("group", split.group), ("time", split.time)) if on]
        said += ["blocks"] * split.blocks
    if split.oversampled_rows:
        said.append(f"{split.oversampled_rows} oversampled rows")
    if split.audited or split.oversampled_rows:
        undo["split"] = "random"

    ordinary = {c.name for c in result.columns if c.kind in ("id", "empty") or c.distinct <= 1}
    lost = {c.name for c in result.columns if not c.used} - ordinary
    for finding in result.findings:
        if finding.code == "leak":
            lost.update(finding.columns)
        if "missing-code" in finding.code:
            said.append(f"codes in {', '.join(finding.columns)}")
            undo["missing"] = "none"
    if lost:
        said.append(f"lost or masked {', '.join(sorted(lost))}")
        undo["keep"] = sorted(lost)
    return said, undo
