"""A user's own estimator, put through the same folds and the same test. It is never saved."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from sklearn.base import clone

from steelyard.features.pipeline import FeatureSpec
from steelyard.metrics.predictions import Predictions
from steelyard.schema.target import Target
from steelyard.search.problem import Problem


@dataclass(frozen=True)
class UserEstimator:
    """It is given our features or, if there is a `table`, the columns as they were read."""

    estimator: Any
    spec: FeatureSpec
    table: Mapping[str, pl.Series] | None

    def answers(self, training: Problem, tested: Target) -> Predictions:
        known = training.target
        if self.table is None:
            features, rows = training.training_set(self.spec)
            seen, unseen = rows.matrix, features.apply(training.prepared, tested.rows)
            # Some estimators take no sparse matrix; without text, dense is small enough.
            if not rows.is_text.any():
                seen, unseen = seen.toarray(), unseen.toarray()
        else:
            seen, unseen = (_as_given(self.table, each) for each in (known, tested))
        labels = np.array(known.task.classes)
        fitted = clone(self.estimator).fit(
            seen, labels[known.values] if known.task.classes else known.values
        )
        predicted, proba, scores = np.ravel(fitted.predict(unseen)), None, None
        if known.task.classes:
            number = {label: at for at, label in enumerate(known.task.classes)}
            predicted = np.array([number[label] for label in predicted])
            outputs = [number[label] for label in fitted.classes_]
            if hasattr(fitted, "predict_proba"):
                proba = np.zeros((len(predicted), len(labels)))
                proba[:, outputs] = fitted.predict_proba(unseen)
            elif hasattr(fitted, "decision_function"):
                found = fitted.decision_function(unseen)
                scores = np.full((len(predicted), len(labels)), -np.abs(found).max() - 1)
                scores[:, outputs] = np.c_[-found, found] if found.ndim == 1 else found
        rows_found = Predictions.of(tested.task, tested.values, predicted, proba, training.seed)
        return replace(rows_found, scores=scores)


def _as_given(table: Mapping[str, pl.Series], target: Target) -> Any:
    """A lone column of strings as a list, which is what a vectorizer takes; else a Polars table."""
    frame = pl.DataFrame({name: values.gather(target.rows) for name, values in table.items()})
    return frame.to_series().fill_null("").to_list() if frame.dtypes == [pl.String] else frame
