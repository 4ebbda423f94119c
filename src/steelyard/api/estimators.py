"""The search as a scikit-learn classifier and regressor."""

import dataclasses
from typing import Any, Literal

import numpy as np
import polars as pl
from msgspec.structs import replace
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import assert_all_finite, check_is_fitted, validate_data

from steelyard.audit.copies import find_copies, with_copies
from steelyard.core.arrays import Floats, Targets
from steelyard.core.errors import require_one_of
from steelyard.core.parallel import local_executor, thread_count
from steelyard.core.recipe import Column
from steelyard.core.tasks import Binary, Multiclass, Regression
from steelyard.features.prepared import on_threads, prepare
from steelyard.io.reader import read_table
from steelyard.metrics.checks import default_positive
from steelyard.metrics.table import METRICS, metrics_for
from steelyard.schema.columns import ColumnReader
from steelyard.schema.inputs import read_by_schema
from steelyard.schema.target import Target, choose_positive
from steelyard.search.problem import Problem
from steelyard.search.scheduler import Resources
from steelyard.search.selection import search
from steelyard.training.config import wished_recipe
from steelyard.training.dataset import plan_inputs, with_groups_or_times
from steelyard.training.fit import deadline_after


class _Searching(BaseEstimator):  # type: ignore[misc]
    """Runs the search on all the rows that it is given. Testing is left to the caller."""

    def __init__(
        self,
        *,
        metric: str | None = None,
        recipe: str | None = None,
        folds: int | None = None,
        budget: float | None = None,
        encoder: str | None = None,
        n_jobs: int | None = None,
        random_state: int | None = None,
    ) -> None:
        self.metric = metric
        self.recipe = recipe
        self.folds = folds
        self.budget = budget
        self.encoder = encoder
        self.n_jobs = n_jobs
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _reader(self, X: Any, *, reset: bool) -> ColumnReader:
        """X is a table of any kinds, a list of texts, or an array of numbers."""
        if _is_texts(X):
            columns = [pl.Series([each if isinstance(each, str) else None for each in X])]
        elif hasattr(X, "columns"):
            validate_data(self, X, reset=reset, skip_check_array=True)
            columns = read_table(X).cells.get_columns()
        else:
            numbers = validate_data(
                self, X, reset=reset, dtype=np.float64, ensure_all_finite="allow-nan"
            )
            columns = [pl.Series(each, nan_to_null=True) for each in numbers.T]
        if reset:
            self.columns_ = [each.name or f"x{at}" for at, each in enumerate(columns)]
        frame = pl.DataFrame(dict(zip(self.columns_, columns, strict=True)))
        return ColumnReader(read_table(frame))

    def _search(self, X: Any, reader: ColumnReader, target: Target) -> None:
        options = {"folds": self.folds, "budget": self.budget, "encoder": self.encoder}
        recipe = wished_recipe(self.recipe, needs_target=False, seed=self.random_state, **options)
        deadline = deadline_after(recipe.budget)
        if recipe.positive is not None and target.task.positive is not None:
            chosen = choose_positive(
                target.task.classes, np.bincount(target.values), str(recipe.positive), "y"
            )
            target = dataclasses.replace(target, task=Binary(target.task.classes, chosen))
        target = with_groups_or_times(reader, target, recipe.split)
        if hasattr(X, "columns"):
            # The caller has chosen the columns, so none is left out for looking like an id.
            keep = [
                name for name in self.columns_ if name != recipe.split.group and not recipe.columns
            ]
            inputs = plan_inputs(reader, recipe, None, (), keep)
            columns, values = inputs.columns, inputs.values
        else:
            kind: Literal["text", "number"] = "text" if _is_texts(X) else "number"
            steps = recipe.columns[0].steps if recipe.columns and kind == "text" else {}
            columns = tuple(Column(name, kind, steps=steps) for name in self.columns_)
            values = read_by_schema(reader, columns)
        metric = self.metric or recipe.metric or target.task.default_metric()
        require_one_of("metric", metric, list(metrics_for(target.task.scope)))
        recipe = replace(
            recipe, blend=recipe.candidates is None if recipe.blend is None else recipe.blend
        )
        jobs = self.n_jobs if self.n_jobs and self.n_jobs > 0 else None
        prepared = prepare(columns, values, on_threads(thread_count(jobs)))
        target = with_copies(target, find_copies(columns, values))
        problem = Problem(columns, prepared, target, METRICS[metric], recipe.seed or 0)
        with local_executor(jobs) as executor:
            choice, _ = search(problem, recipe, Resources(executor, deadline=deadline))
            self.model_ = choice.train(problem)
        self.candidates_ = list(choice.scores.values())

    def _answers(self, X: Any) -> tuple[Targets, Floats | None]:
        check_is_fitted(self)
        reader, model = self._reader(X, reset=False), self.model_
        prepared = prepare(model.columns, read_by_schema(reader, model.columns))
        return model.apply(prepared, np.arange(len(reader.table)))


def _is_texts(X: Any) -> bool:
    flat = isinstance(X, list | tuple) or len(getattr(X, "shape", ())) == 1
    return flat and any(isinstance(each, str) for each in X)


def _one_target_a_row(y: Any, reader: ColumnReader) -> np.ndarray:
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    y = column_or_1d(y, warn=True)
    assert_all_finite(y, input_name="y")
    check_consistent_length(y, reader.table.row_numbers)
    if len(y) < 3:
        raise ValueError(f"Cross-validation needs 3 rows; got n_samples={len(y)}.")
    return y


class SteelyardClassifier(ClassifierMixin, _Searching):  # type: ignore[misc]
    """`predict` gives the likeliest class, as scikit-learn expects.

    With two classes, `threshold_` is the tuned threshold on the probability of `positive_`.
    """

    def fit(self, X: Any, y: Any) -> "SteelyardClassifier":
        reader = self._reader(X, reset=True)
        y = _one_target_a_row(y, reader)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("The target has only 1 class.")
        names, rows = tuple(map(str, self.classes_)), np.arange(len(y))
        if len(names) == 2:
            target = Target(
                "y", Binary(names, default_positive(names, np.bincount(codes))), rows, codes
            )
        else:
            target = Target("y", Multiclass(names), rows, codes)
        self._search(X, reader, target)
        self.threshold_ = self.model_.decision.threshold
        positive = self.model_.decision.positive
        self.positive_ = None if positive is None else self.classes_[positive]
        return self

    def predict_proba(self, X: Any) -> Floats:
        return np.asarray(self._answers(X)[1])

    def predict(self, X: Any) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


class SteelyardRegressor(RegressorMixin, _Searching):  # type: ignore[misc]
    def fit(self, X: Any, y: Any) -> "SteelyardRegressor":
        reader = self._reader(X, reset=True)
        values = _one_target_a_row(y, reader).astype(np.float64)
        self._search(X, reader, Target("y", Regression(), np.arange(len(values)), values))
        return self

    def predict(self, X: Any) -> Floats:
        return self._answers(X)[0]
