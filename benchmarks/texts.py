"""Error on the five text sets beside the expert recipe's, with few training rows and with all.

python benchmarks/texts.py [NAME ...] [--rows N ...] [--draws N ...] [--effort NAME] [--beside]

The test rows are 0, 5, 10 and so on. Both sides train on the same random draw of the others, and 0
rows means all of them. Error is 1 - macro F1, or RMSE.

--beside instead fits en_clothing_reviews on its texts, on its other columns, and on both.
"""

import argparse
import runpy
import time
import warnings
from statistics import geometric_mean

import numpy as np
from public_data import AUDITED, EXPERT, SETS, TEXTS, halves, whole
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import KFold, cross_val_score

import steelyard


def expert(training, test, data_set):
    """The expert's script has its own split, so its parts are put together here in its way."""
    script, y = runpy.run_path(EXPERT), training[data_set.target].to_numpy()
    features = script["text_features"]()
    matrix = features.fit_transform(training[data_set.text].fillna(""))
    metric = "neg_root_mean_squared_error" if data_set.regression else "f1_macro"
    folds = KFold(3, shuffle=True, random_state=0)
    with warnings.catch_warnings(action="ignore"):
        best = max(
            script["candidates"](True, data_set.regression, len(y)),
            key=lambda model: cross_val_score(model, matrix, y, cv=folds, scoring=metric).mean(),
        )
        return best.fit(matrix, y).predict(features.transform(test[data_set.text].fillna("")))


def compare(name, rows, draw, given):
    data_set = SETS[name]
    training, test = halves(name, data_set)
    training = training.sample(rows, random_state=draw) if rows else training
    start = time.perf_counter()
    result = steelyard.fit(
        training,
        data_set.target,
        task="regression" if data_set.regression else None,
        effort=given.effort,
        encoder=given.encoder,
        jobs=given.jobs,
    )
    seconds = time.perf_counter() - start
    answers = result.model.predict(test)["prediction"]
    ours, theirs = (
        data_set.score(test[data_set.target], each)
        for each in (answers, expert(training, test, data_set))
    )
    print(
        f"{name:20} {rows or 'all':>5}  ours {ours:.4f}  expert {theirs:.4f}  {seconds:5.0f} s",
        result.summary.model.learner,
        result.summary.model.settings,
        flush=True,
    )
    return data_set.error(ours), data_set.error(theirs)


def beside():
    """Each fifth of the rows is tested in turn, since the set is small."""
    table, target = whole(name := "en_clothing_reviews", AUDITED[name]), AUDITED[name].target
    texts, part = ["Title", "Review Text"], np.arange(len(table)) % 5
    others = table.columns.difference([*texts, target]).tolist()
    for title, dropped in (("both", []), ("texts", others), ("other columns", texts)):
        proba, answers = np.zeros((2, len(table)))
        for tested in (part == each for each in range(5)):
            model = steelyard.fit(table[~tested], target, drop=dropped).model
            proba[tested], answers[tested] = model.predict(table[tested])["proba_1", "prediction"]
        truth = table[target]
        print(
            f"{title:14} macro F1 {AUDITED[name].score(truth, answers):.4f}  AUC "
            f"{roc_auc_score(truth, proba):.4f}  log loss {log_loss(truth, proba):.4f}",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("names", nargs="*", default=TEXTS)
    parser.add_argument("--rows", nargs="+", type=int, default=[200, 2000, 0])
    parser.add_argument("--draws", nargs="+", type=int, default=[0])
    parser.add_argument("--beside", action="store_true")
    parser.add_argument("--effort")
    parser.add_argument("--encoder")
    parser.add_argument("--jobs", type=int)
    given = parser.parse_args()
    if given.beside:
        return beside()
    for rows in given.rows:
        draws = given.draws if rows else [0]
        errors = [np.mean([compare(n, rows, d, given) for d in draws], axis=0) for n in given.names]
        ratios = [ours / theirs for ours, theirs in errors]
        each = ", ".join(f"{ratio:.3f}" for ratio in ratios)
        print(f"Error over the expert's: {each}; geometric mean {geometric_mean(ratios):.3f}")


if __name__ == "__main__":
    main()
