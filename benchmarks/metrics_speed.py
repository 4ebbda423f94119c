"""The metrics' speed beside their peers'. Needs: pip install scors rapidstats"""

import numpy as np
import polars as pl
import rapidstats
import scors
from scipy.special import expit
from sklearn import metrics as sk
from timing import fastest, report

import steelyard
from steelyard import metrics
from steelyard.metrics import weighting

rng = np.random.default_rng(0)
truth = rng.random(10_000_000) < 0.5
scores = expit(rng.normal(size=len(truth)) + truth - 0.5)

peers = (scors.roc_auc, rapidstats.metrics.roc_auc)
report(
    "ROC AUC, 10 million rows",
    fastest(lambda: metrics.roc_auc(truth, scores)),
    min(fastest(lambda peer=peer: peer(truth, scores), 2) for peer in peers),
    3,
)
report(
    "AUC, average precision and KS, 10 million rows",
    fastest(lambda: metrics.ranking_metrics(truth, scores)),
    fastest(
        lambda: (sk.roc_auc_score(truth, scores), sk.average_precision_score(truth, scores)), 1
    ),
    20,
)
actual, predicted = rng.integers(10, size=(2, len(truth)))
report(
    "Confusion matrix, 10 million rows, 10 classes",
    fastest(lambda: metrics.confusion_matrix(actual, predicted)),
    fastest(lambda: sk.confusion_matrix(actual, predicted)),
    15,
)


def all_of_score(table):
    weighting._draws.cache_clear()  # or a warm run would not pay for its resamples
    return steelyard.score(table, "truth", proba="proba").to_dict()


small = pl.DataFrame({"truth": truth.astype(np.int64), "proba": scores})[:100_000]
bootstrap = rapidstats.Bootstrap(iterations=1000, seed=0)
report(
    "All of score, 100,000 rows",
    fastest(lambda: all_of_score(small)),
    fastest(lambda: bootstrap.roc_auc(small["truth"], small["proba"]), 1),
    10,
)
