"""The search as a scikit-learn classifier and regressor."""

import warnings
from typing import Any

import numpy as np
import polars as pl
from msgspec.structs import replace
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import assert_all_finite, check_is_fitted, validate_data

from steelyard.core.arrays import Floats, Targets
from steelyard.core.messages import spelled_for
from steelyard.core.recipe import Column, EffortName
from steelyard.core.tasks import Binary, Multilabel, Regression, Task, task_of
from steelyard.core.values import Kind
from steelyard.io.reader import read_table
from steelyard.metrics import exact_match
from steelyard.metrics.checks import default_positive
from steelyard.metrics.inputs.tag_arrays import holds_tags, tag_matrices
from steelyard.schema.columns import ColumnReader
from steelyard.schema.inputs import Inputs, read_by_schema
from steelyard.schema.target import Target
from steelyard.splits.columns import with_groups_or_times
from steelyard.tasks.output import ModelOutput
from steelyard.tasks.reading.labels import choose_positive
from steelyard.tasks.reading.tags import free_separator
from steelyard.training.fit import train_without_test
from steelyard.training.setup.config import default_encoder, resolve_recipe
from steelyard.training.setup.dataset import Dataset, dataset_of


class _Searching(BaseEstimator):  # type: ignore[misc]
    """Searches and trains on the rows that it is given. Testing is left to the caller."""

    def __init__(
        self,
        *,
        metric: str | None = None,
        recipe: str | None = None,
        folds: int | None = None,
        effort: EffortName | None = None,
        budget: float | None = None,
        encoder: str | None = None,
        n_jobs: int | None = None,
        random_state: int | None = None,
    ) -> None:
        self.metric = metric
        self.recipe = recipe
        self.folds = folds
        self.effort = effort
        self.budget = budget
        self.encoder = encoder
        self.n_jobs = n_jobs
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _reader(self, X: Any, *, reset: bool) -> ColumnReader:
        """Read a table of any kinds, a list of texts, or an array of numbers."""
        if _is_texts(X):
            columns = [pl.Series([cell if isinstance(cell, str) else None for cell in X])]
        elif hasattr(X, "columns"):
            validate_data(self, X, reset=reset, skip_check_array=True)
            columns = read_table(X).cells.get_columns()
        else:
            numbers = validate_data(
                self, X, reset=reset, dtype=np.float64, ensure_all_finite="allow-nan"
            )
            columns = [pl.Series(column, nan_to_null=True) for column in numbers.T]
        if reset:
            self.columns_ = [column.name or f"x{at}" for at, column in enumerate(columns)]
        frame = pl.DataFrame(dict(zip(self.columns_, columns, strict=True)))
        return ColumnReader(read_table(frame))

    def _search(self, X: Any, reader: ColumnReader, task: Task, y: Targets) -> None:
        names = ("metric", "folds", "effort", "budget", "encoder")
        options = {name: getattr(self, name) for name in names}
        options |= {"seed": self.random_state, "usual_encoder": default_encoder()}
        recipe = resolve_recipe(self.recipe, needs_target=False, **options)
        recipe = replace(
            recipe, target="", tag_columns=None, keep=(), weak=None
        )  # y is no column of X
        if task.positive is not None and recipe.positive is not None:
            wanted = str(recipe.positive)
            rows = task.class_rows(y)
            task = Binary(task.classes, choose_positive(task.classes, rows, wanted, "y"))
        target = Target("y", task, np.arange(len(y)), y)
        if hasattr(X, "columns"):
            # The caller has chosen the columns, so none is left out for looking like an id.
            keep = [] if recipe.columns else [n for n in self.columns_ if n != recipe.split.group]
            dataset = dataset_of(reader, recipe, target, keep=keep)
        else:
            kind: Kind = "text" if _is_texts(X) else "number"
            steps = recipe.columns[0].steps if recipe.columns and kind == "text" else {}
            columns = tuple(Column(name, kind, steps=steps) for name in self.columns_)
            inputs = Inputs(columns, read_by_schema(reader, columns), [])
            target = with_groups_or_times(reader, target, recipe.split)
            dataset = Dataset(reader, recipe, target, inputs)
        jobs = self.n_jobs if self.n_jobs and self.n_jobs > 0 else None
        self.model_, found = train_without_test(dataset, jobs)
        for finding in found.findings:
            if finding.code.startswith("encoder-"):
                with spelled_for("python"):
                    warnings.warn(finding.message.en, stacklevel=3)
        self.candidates_ = list(found.scores.values())

    def _run(self, X: Any) -> ModelOutput:
        check_is_fitted(self)
        return self.model_.run_on(self._reader(X, reset=False))


def _is_texts(X: Any) -> bool:
    flat = isinstance(X, list | tuple) or len(getattr(X, "shape", ())) == 1
    return flat and any(isinstance(cell, str) for cell in X)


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
    """Steelyard's search as a scikit-learn classifier, trained on all the rows that it is given.

    Parameters
    ----------
    metric, recipe, folds, effort, budget, encoder
        As in `steelyard.fit`.
    n_jobs
        The number of cores to use, which changes no result. Default: all.
    random_state
        Seeds all that is random. Default: 0.

    Attributes
    ----------
    classes_
        The classes, in the order of `predict_proba`'s columns.
    positive_, threshold_
        Of two classes, the positive one and the tuned threshold on its probability. `predict`
        gives the likeliest class, as scikit-learn expects.

    Examples
    --------
    >>> reviews = steelyard.read("sample:reviews")
    >>> classifier = steelyard.SteelyardClassifier().fit(reviews["review"], reviews["label"])
    >>> classifier.predict_proba(["很好吃"]).shape
    (1, 2)
    """

    threshold_: Any

    def fit(self, X: Any, y: Any) -> "SteelyardClassifier":
        """Learn the classes y from X: a table, a list of texts or an array of numbers.

        For tags, y is a matrix of 0 and 1, or a set of tags for each row.
        """
        reader = self._reader(X, reset=True)
        if y is not None and holds_tags(y):
            tags, [marks] = tag_matrices(y)
            check_consistent_length(marks, reader.table.row_numbers)
            self.classes_ = np.array(tags)
            names = tuple(map(str, tags))
            self._search(X, reader, Multilabel(names, separator=free_separator(names)), marks)
            self.threshold_ = np.array(self.model_.decision.tuning.tag_thresholds)
            self.positive_ = None
            return self
        y = _one_target_a_row(y, reader)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("The target has only 1 class.")
        names = tuple(map(str, self.classes_))
        positive = default_positive(names, np.bincount(codes)) if len(names) == 2 else None
        self._search(X, reader, task_of(names, positive), codes)
        decision = self.model_.decision
        self.threshold_ = decision.tuning.threshold
        self.positive_ = None if (at := decision.task.positive) is None else self.classes_[at]
        return self

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the share of the rows of X that get just their class, or just their tags."""
        if not holds_tags(y):
            return float(super().score(X, y, sample_weight))
        answers = [set(self.classes_[marks > 0].tolist()) for marks in self.predict(X)]
        return exact_match(y, answers, weights=sample_weight)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def predict_proba(self, X: Any) -> Floats:
        """Return the probability of each of `classes_`, for each row of X."""
        return np.asarray(self._run(X).proba)

    def predict(self, X: Any) -> np.ndarray:
        """Return the likeliest class for each row of X or, for tags, a matrix of 0 and 1."""
        output = self._run(X)
        if isinstance(output.task, Multilabel):
            return output.predicted.astype(np.int64)
        return self.classes_[np.argmax(np.asarray(output.proba), axis=1)]


class SteelyardRegressor(RegressorMixin, _Searching):  # type: ignore[misc]
    """Steelyard's search as a scikit-learn regressor, trained on all the rows that it is given.

    Parameters
    ----------
    metric, recipe, folds, effort, budget, encoder
        As in `steelyard.fit`.
    n_jobs
        The number of cores to use, which changes no result. Default: all.
    random_state
        Seeds all that is random. Default: 0.

    Examples
    --------
    >>> table = steelyard.read("sample:diabetes")
    >>> regressor = steelyard.SteelyardRegressor().fit(table.drop("target"), table["target"])
    >>> regressor.predict(table.drop("target").head(3)).shape
    (3,)
    """

    def fit(self, X: Any, y: Any) -> "SteelyardRegressor":
        """Learn the amounts y from X: a table, a list of texts or an array of numbers."""
        reader = self._reader(X, reset=True)
        self._search(X, reader, Regression(), _one_target_a_row(y, reader).astype(np.float64))
        return self

    def predict(self, X: Any) -> Floats:
        """Return the predicted amount for each row of X."""
        return self._run(X).predicted
