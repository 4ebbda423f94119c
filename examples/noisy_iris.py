"""Iris with 800 columns of noise: a linear SVM's precision-recall curve for each class.

python examples/noisy_iris.py [FOLDER]
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.datasets import load_iris
from sklearn.model_selection import train_test_split
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

import steelyard

iris, rng = load_iris(), np.random.RandomState(0)
noisy = np.c_[iris.data, rng.randn(150, 800)]
species = iris.target_names[iris.target]
seen, unseen, known, truth = train_test_split(noisy, species, test_size=0.5, random_state=rng)

svm = OneVsRestClassifier(SVC(kernel="linear", C=1)).fit(seen, known)
classes = svm.classes_.tolist()
scores = pl.DataFrame(svm.decision_function(unseen), schema=classes).with_columns(truth=truth)
result = steelyard.score(scores, "truth", score=classes)

for pr, roc in zip(result.detail.precision_recall, result.detail.roc, strict=True):
    print(f"{pr.label or 'micro':10}  average precision {pr.area:.4f}  ROC AUC {roc.area:.4f}")
picture = Path(sys.argv[1] if sys.argv[1:] else ".") / "noisy-iris.svg"
picture.write_text(result.charts["precision-recall"].svg, "utf-8")
