"""What a model that was chosen for new subjects still makes of those that it has seen.

Each known subject gets a random intercept: its rows' mean error, shrunk as far as one subject's
errors differ among themselves. A new subject gets none, so the tested score stands.
"""

from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs

from steelyard.audit.dependence.likeness import in_groups, likeness
from steelyard.core.recipe import Column, Steps
from steelyard.features.pipeline import Features, FeatureSpec
from steelyard.features.prepared import Categories, prepare
from steelyard.learners.history import AS_KEYS
from steelyard.learners.predictors import Lookup, keys_in
from steelyard.model.model import Model
from steelyard.model.pipeline import Pipeline
from steelyard.schema.calendar import Calendar
from steelyard.schema.columns import ColumnReader
from steelyard.schema.history import History
from steelyard.schema.measured import Measured
from steelyard.search.problem import Problem
from steelyard.search.winner import SearchResult
from steelyard.training.setup.dataset import Dataset

_MOST_TRAITS = 2
_CORRELATIONS = (0.01, 0.95)  # within a subject; at 1, a single row would make a class certain


@dataclass(frozen=True)
class SubjectColumn:
    """The column that names the subjects, and the inputs that never change within one.

    The next file may number other subjects from 1 again, so those traits must match too.
    """

    column: Column
    labels: Categories
    traits: list[str]  # the most varied first

    @classmethod
    def of(cls, dataset: Dataset, name: str) -> "SubjectColumn":
        column = Column(name, "category", optional=True)
        values = ColumnReader(dataset.table, dataset.reader.options).read(column)
        labels = prepare([column], {name: values})[name]
        assert isinstance(labels, Categories)
        subjects = labels.codes[dataset.target.rows]
        a, b = in_groups(np.arange(len(subjects)), subjects)

        def is_trait(column: Measured) -> bool:
            is_plain = column.name != name and column.kind != "text"
            return is_plain and np.array_equal(column.codes[a], column.codes[b])

        traits = sorted(filter(is_trait, dataset.measured), key=lambda c: (-c.codes.max(), c.name))
        return cls(column, labels, [trait.name for trait in traits])

    def added_to(self, problem: Problem) -> Problem:
        name = self.column.name
        columns = (*problem.without([name]).columns, self.column)
        return replace(problem, columns=columns, prepared={**problem.prepared, name: self.labels})


def with_known_subjects(
    model: Model, trained_on: Problem, subject: SubjectColumn, found: SearchResult
) -> Model:
    """Add a table of the training subjects' intercepts, which reads their column if it is there."""
    name = subject.column.name
    target = trained_on.target
    task = trained_on.task
    read = {column.name: column for column in model.read_columns}
    traits = [read[trait] for trait in subject.traits if trait in read][:_MOST_TRAITS]
    spec = FeatureSpec.of([subject.column, *traits], Steps(), AS_KEYS)
    features, matrix = Features.learn(spec, subject.added_to(trained_on).prepared, target, 0)
    names = np.array(sorted(features.firsts.values()))

    is_named = subject.labels.hashes[subject.labels.codes[target.rows]] != 0
    keys, own, rows = np.unique(
        keys_in(matrix[:, names])[is_named], return_inverse=True, return_counts=True
    )
    output = model.apply(trained_on.prepared, target.rows[is_named])
    expected = output.predicted[:, None] if output.proba is None else output.proba
    truth, predicted = (
        np.column_stack([np.bincount(own, column) / rows for column in values.T])
        for values in (task.encode(target.values[is_named]), expected)
    )
    trust = (rows / (rows + _variance_ratio(found, subject)))[:, None]
    shifts = task.unlink(predicted + trust * (truth - predicted)) - task.unlink(predicted)

    shifts = np.vstack([shifts / model.decision.scale, np.zeros(task.outputs)])
    table = History(keys, np.arange(len(shifts)), np.zeros(len(shifts)), shifts)
    lookup = Lookup(features.width, names, names[:0], Calendar(), table)
    if background := model.background:  # whose rows are to be nobody's
        cells = {**background.cells, name: ("",) * background.rows}
        background = structs.replace(background, cells=cells)
    return structs.replace(
        model,
        columns=(*(column for column in model.columns if column.name != name), subject.column),
        pipelines=(*model.pipelines, Pipeline(features, ((1.0, lookup),))),
        background=background,
    )


def _variance_ratio(found: SearchResult, subject: SubjectColumn) -> float:
    """Return the ratio of the out-of-fold errors' variance within subjects to that between them."""
    rows = found.validation.problem.target.rows
    pairs = in_groups(rows, subject.labels.codes[rows])
    correlation = np.clip(likeness(found.validation.errors, pairs).correlation, *_CORRELATIONS)
    return float((1 - correlation) / correlation)
