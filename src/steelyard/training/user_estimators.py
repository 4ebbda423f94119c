"""A user's own estimators, put through the same folds and the same test. They are never saved."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import isfinite
from typing import Any, get_args

import numpy as np
import polars as pl
from msgspec import structs
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from steelyard.core.arrays import as_sparse
from steelyard.core.errors import require_one_of
from steelyard.core.findings import Finding
from steelyard.core.messages import Phrase
from steelyard.core.recipe import Steps
from steelyard.core.tasks import Multilabel, Regression
from steelyard.core.values import Estimate, EstimatorInput
from steelyard.evaluation.comparison import compare_pairs
from steelyard.evaluation.scores import estimate_all
from steelyard.features.pipeline import FeatureSpec
from steelyard.io.table import free_names
from steelyard.learners.predictors import dense
from steelyard.metrics.predictions import Predictions
from steelyard.schema.target import Target
from steelyard.search.problem import Problem
from steelyard.search.selection import candidate_failed
from steelyard.search.space.encoders import AUTO
from steelyard.tasks.output import ModelOutput
from steelyard.training.evaluation import Evaluation
from steelyard.training.holdout import Holdout
from steelyard.training.result import EstimatorScores
from steelyard.training.selection import Selection


@dataclass(frozen=True)
class UserEstimator:
    """A scikit-learn estimator that is given our features, or the columns as they were read."""

    name: str
    estimator: Any
    input: EstimatorInput

    def compare(
        self,
        values: Mapping[str, pl.Series],
        holdout: Holdout,
        selection: Selection,
        ours: Evaluation,
        steps: Steps,
    ) -> EstimatorScores | Finding:
        """Return its scores beside the winner's, or a finding if it fails."""
        problem, metric = selection.found.problem, selection.training.metric
        table = {name: values[name] for column in problem.columns for name in column.sources}
        # They are given embeddings only if an encoder is named: some take no negative features.
        steps = structs.replace(steps, encoder="none") if steps.encoder == AUTO else steps
        spec = selection.found.encoders.resolved(FeatureSpec.of(problem.columns, steps, {}))
        predict = partial(self._predict, spec, table)
        try:
            by_fold = [
                predict(problem.take(fold.training), problem.target.take(fold.validation))
                for fold in selection.found.folds
            ]
            fold_scores = [
                metric.measure(predictions)
                for predictions in by_fold
                if not metric.lacks(predictions)
            ]
            rows = holdout.predictions(predict)
        except Exception as error:  # the user's own code must not cost them the run
            title = Phrase(self.name, self.name)
            return candidate_failed(title, f"{type(error).__name__}: {error}")
        scores = estimate_all(rows, problem.task.scope)
        sentence = None
        if all(isinstance(side[metric.name], Estimate) for side in (scores, ours.scores)):
            [own] = free_names(["Steelyard"], [self.name])
            sentence = compare_pairs(metric, {own: ours.predictions, self.name: rows})[0].sentence
        return EstimatorScores(self.name, list(filter(isfinite, fold_scores)), scores, sentence)

    def _predict(
        self, spec: FeatureSpec, table: Mapping[str, pl.Series], training: Problem, tested: Target
    ) -> Predictions:
        known, task = training.target, training.task
        if self.input == "table":
            seen, unseen = (_as_given(table, target) for target in (known, tested))
        else:
            features, rows = training.training_set(spec, augmented=False)
            seen = rows.sparse
            unseen = as_sparse(features.apply(training.prepared, tested.rows))
            # Some estimators take no sparse matrix; without text, dense is small enough.
            if not rows.is_text.any():
                seen = seen.toarray()
                unseen = unseen.toarray()
        if isinstance(task, Regression):
            predicted = np.ravel(self._fitted(seen, known.values, known).predict(unseen))
            return ModelOutput(task, predicted, None).against(tested, training.seed)
        if isinstance(task, Multilabel):
            tags = dense(self._fitted(seen, known.values * 1, known).predict(unseen)) > 0.5
            return ModelOutput(task, tags, None).against(tested, training.seed)
        fitted = self._fitted(seen, np.array(task.classes)[known.values], known)
        number = {label: at for at, label in enumerate(task.classes)}
        predicted = np.array([number[label] for label in np.ravel(fitted.predict(unseen))])
        outputs = [number[label] for label in fitted.classes_]
        proba = None
        scores = None
        if hasattr(fitted, "predict_proba"):
            proba = np.zeros((len(predicted), len(number)))
            proba[:, outputs] = fitted.predict_proba(unseen)
        elif hasattr(fitted, "decision_function"):
            found = fitted.decision_function(unseen)
            scores = np.full((len(predicted), len(number)), -np.abs(found).max() - 1)
            scores[:, outputs] = np.c_[-found, found] if found.ndim == 1 else found
        output = ModelOutput(task, predicted, proba)
        return replace(output.against(tested, training.seed), scores=scores)

    def _fitted(self, inputs: Any, truth: np.ndarray, known: Target) -> Any:
        weighs = known.weights is not None and has_fit_parameter(self.estimator, "sample_weight")
        weights = {"sample_weight": known.relative_weights} if weighs else {}
        return clone(self.estimator).fit(inputs, truth, **weights)


def user_estimators(given: Any, input: EstimatorInput) -> list[UserEstimator]:
    """Take one estimator, a list of them, or a dict of named ones."""
    require_one_of("estimator_input", input, get_args(EstimatorInput))
    if given is not None and not isinstance(given, Mapping):
        several = given if isinstance(given, list | tuple) else [given]
        titles = free_names([type(estimator).__name__ for estimator in several], [])
        given = dict(zip(titles, several, strict=True))
    return [UserEstimator(name, estimator, input) for name, estimator in (given or {}).items()]


def _as_given(table: Mapping[str, pl.Series], target: Target) -> Any:
    """Return a Polars table or, as a vectorizer takes it, a lone column of strings as a list."""
    frame = pl.DataFrame({name: values.gather(target.rows) for name, values in table.items()})
    return frame.to_series().fill_null("").to_list() if frame.dtypes == [pl.String] else frame


def compare_estimators(
    estimators: Sequence[UserEstimator],
    values: Mapping[str, pl.Series],
    holdout: Holdout,
    selection: Selection,
    ours: Evaluation,
    steps: Steps,
) -> tuple[list[EstimatorScores], list[Finding]]:
    """Return the scores of those that ran, and a warning for each that failed."""
    results = [
        estimator.compare(values, holdout, selection, ours, steps) for estimator in estimators
    ]
    scores = [result for result in results if isinstance(result, EstimatorScores)]
    return scores, [result for result in results if isinstance(result, Finding)]
