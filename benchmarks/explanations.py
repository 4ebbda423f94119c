"""Explanations of the default ensemble, beside `shap`'s model-agnostic explainer.

python benchmarks/explanations.py [NAME ...]

The truth is each column's Shapley value against all the training rows, from an order and its
reverse for each of many of them. An error is the length of the difference over the truth's length.
`shap` has its defaults, and gets the model as a function of row numbers, one a column: so it is not
charged for reading cells. Last, `predict --reasons 3` on 10,000 rows is timed beside `fit`.
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import shap
from public_data import AUDITED, SETS, halves, path_of, whole
from timing import STEELYARD, in_turns, process

import steelyard
from steelyard.features.prepared import prepare
from steelyard.model.explanation.hybrids import column_features, columns_of, owners_of
from steelyard.schema.columns import ColumnReader

TABLES = SETS | AUDITED
ROWS_CHECKED, ROWS_TIMED, REFERENCES = 12, 200, 2500


def by_row_numbers(model, table):
    """Return the link's outputs, as a function of the row that each input's cell comes from."""
    prepared = prepare(model.columns, model.read(ColumnReader.open(table, {})))
    parts = []
    for each in model.pipelines:
        inputs = np.array([model.inputs.index(name) for name in columns_of(each.features)])
        matrix = column_features(each.features, prepared, np.arange(len(table)))
        parts.append((each, matrix, inputs[owners_of(each.features)]))

    def function(cells):
        cells = cells.astype(int)
        raw = sum(p.scores(np.take_along_axis(m, cells[:, own], axis=0)) for p, m, own in parts)
        return model.decision.expected(model.decision.calibrate(raw))

    return function


def truth_of(function, row, references, columns, rng):
    ranks = np.array([rng.permutation(columns) for _ in references])
    ranks, references = np.r_[ranks, columns - 1 - ranks], np.tile(references, 2)[:, None]
    values = [function(np.where(ranks < step, row, references)) for step in range(columns + 1)]
    gains = np.diff(np.stack(values, axis=1), axis=1)
    return np.take_along_axis(gains, ranks[:, :, None], axis=1).mean(axis=0)


def beside_shap(name):
    data_set, rng = TABLES[name], np.random.default_rng(0)
    training, test = halves(name, data_set)
    task = {"task": "regression"} if data_set.regression else {}
    model, test = (
        steelyard.fit(training, data_set.target, **task).model,
        test.sample(frac=1, random_state=0),
    )
    table = whole(name, data_set).loc[[*training.index, *test.index]]
    function, columns = by_row_numbers(model, table), len(model.inputs)
    rows = len(training) + np.arange(ROWS_CHECKED)
    classes = model.decision.task.explained(
        proba=None, answers=function(np.tile(rows[:, None], columns)).argmax(axis=1)
    )
    if model.task == "multiclass":
        answers = model.predict(test[:ROWS_CHECKED])["prediction"].cast(str)
        classes = np.array([*map(model.classes.index, answers)])

    def explained(effects):
        return effects.reshape(ROWS_CHECKED, columns, -1)[np.arange(ROWS_CHECKED), :, classes]

    count = REFERENCES * 13 // columns  # a short table's rows are each walked in several orders
    references = np.tile(rng.permutation(len(training))[:count], max(count // len(training), 1))
    truth = explained(np.array([truth_of(function, row, references, columns, rng) for row in rows]))

    def error(effects):
        return np.linalg.norm(effects - truth) / np.linalg.norm(truth)

    errors, seconds = [], []
    for seed in range(3):  # each draws its own 100 background rows
        background = np.tile(rng.permutation(len(training))[:100, None], columns).astype(float)
        explainer = shap.Explainer(function, background, seed=seed)
        cells = np.tile(rows[:, None], columns).astype(float)
        explainer(cells[:1], silent=True)
        start = time.perf_counter()
        errors.append(error(explained(explainer(cells, silent=True).values)))
        seconds.append((time.perf_counter() - start) / ROWS_CHECKED)

    steelyard.explain(model, test[:1], jobs=1)
    start = time.perf_counter()
    found = steelyard.explain(model, test[:ROWS_TIMED], jobs=1).predictions
    ours = (time.perf_counter() - start) / len(found)
    effects = found[[f"effect_{each}" for each in model.inputs]].to_numpy()[:ROWS_CHECKED]
    print(
        f"{name:20} {columns} columns: error {error(effects):.3f} against {np.mean(errors):.3f}; "
        f"{1000 * ours:.1f} ms a row against {1000 * min(seconds):.0f}, {min(seconds) / ours:.0f}x",
        flush=True,
    )


def beside_fit():
    with TemporaryDirectory() as folder:
        rows, data = Path(folder, "rows.csv"), path_of("credit_status")
        table = whole("credit_status", TABLES["credit_status"])
        table.sample(10_000, replace=True, random_state=0).to_csv(rows, index=False)
        fit = process(*STEELYARD, "fit", data, "--target", "Status", "--out", folder, "--force")
        predict = ["predict", Path(folder, "model.steelyard"), rows, "--reasons", 3]
        fit()
        in_turns("Reasons for 10,000 rows, over the fit", process(*STEELYARD, *predict), fit, 1, 3)


for name in sys.argv[1:] or [
    "credit_status",
    "german_credit",
    "hpc_jobs",
    "penguins",
    "wine_quality_white",
    "ames_housing",
]:
    beside_shap(name)
beside_fit()
