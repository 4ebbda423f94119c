"""Error and CPU time on eight tables, beside AutoGluon's best preset and Steelyard 0.1.0.

python benchmarks/tables.py [NAME ...] [--effort NAME] [--offset N] [--verbose]

The peers' errors are recorded, for the test rows 0, 5, 10 and so on. AutoGluon 1.6.3 ran its preset
best_quality_v150 for 150 s on one core, optimizing that error. Another --offset tests other rows,
and then there is no peer to compare with.
"""

import argparse
import time
from statistics import geometric_mean

import numpy as np
from public_data import AUDITED, SETS, whole
from sklearn.metrics import log_loss, roc_auc_score, root_mean_squared_error

import steelyard

AUTOGLUON_SECONDS = 150
PEERS = {  # AutoGluon's error, and 0.1.0's
    "german_credit": (0.2318, 0.2407),
    "credit_status": (0.1478, 0.1467),
    "hpc_jobs": (0.4087, 0.3437),
    "leaves": (0.1574, 0.0916),
    "la_homes": (1_036_108, 1_315_158),
    "ames_housing": (25_740, 26_534),
    "doctor_visits": (5.980, 5.973),
    "wine_quality_white": (0.5915, 0.5892),
}


def error(model, test, target):
    """1 - ROC AUC for two classes, log loss for more, and RMSE for an amount."""
    predicted, truth = model.predict(test.drop(columns=target)), test[target]
    if not model.classes:
        return root_mean_squared_error(truth, predicted["prediction"])
    labels = sorted(model.classes)
    proba = predicted.select([f"proba_{each}" for each in labels]).to_numpy()
    if len(labels) == 2:
        return 1 - roc_auc_score(truth.astype(str) == labels[1], proba[:, 1])
    return log_loss(truth.astype(str), proba, labels=labels)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("names", nargs="*", default=list(PEERS))
    parser.add_argument("--effort")
    parser.add_argument("--offset", type=int, default=0)
    parser.add_argument("--verbose", action="store_true")
    given, ratios, times = parser.parse_args(), [], []
    for name in given.names:
        data_set = (SETS | AUDITED)[name]
        table, task = whole(name, data_set), "regression" if data_set.regression else None
        tested = np.arange(len(table)) % 5 == given.offset
        start = time.process_time()
        result = steelyard.fit(
            table[~tested], data_set.target, task=task, effort=given.effort, jobs=1
        )
        times.append(time.process_time() - start)
        own = error(result.model, table[tested], data_set.target)
        line = f"{name:20} error {own:12.4f}  {times[-1]:5.1f} CPU s"
        if name in PEERS and not given.offset:
            ratios.append(own / min(PEERS[name]))
            line += f"  {ratios[-1]:.3f} of the better peer's"
        print(line, result.summary.model.settings if given.verbose else "", flush=True)
    if ratios:
        share = np.mean(times) / AUTOGLUON_SECONDS
        print(f"Geometric mean {geometric_mean(ratios):.3f}, in {share:.2f} of AutoGluon's time")


if __name__ == "__main__":
    main()
