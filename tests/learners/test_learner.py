"""What a learner declares is what it gets."""

import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

import steelyard
from steelyard import InputError
from steelyard.core.tasks import Regression
from steelyard.learners import linear, views
from steelyard.learners.catalog import LEARNERS
from steelyard.learners.learner import Size
from steelyard.learners.training_set import TrainingSet


@pytest.fixture
def on_numbers(monkeypatch, csv_file):
    """A recipe with a learner that reads only numbers, and the matrices that it was shown."""
    shown = []

    def fit(rows, *, alpha):
        shown.append(rows.matrix)
        return linear.fit_ridge(rows, alpha=alpha)

    def numbers(columns, settings):
        return [each for each in columns if each.kind == "number"]

    learner = replace(linear.RIDGE, name="own", function=fit, reads=numbers, view=views.DENSE)
    monkeypatch.setitem(LEARNERS, "own", learner)
    return csv_file('format = 1\n[[candidates]]\nlearner = "own"\n', "own.toml"), shown


def test_a_pipeline_of_some_columns_is_trained_saved_and_explained(on_numbers, table_for, tmp_path):
    (recipe, shown), table = on_numbers, table_for("regression")
    result = steelyard.fit(table, "y", recipe=recipe, out=tmp_path / "run")
    assert {(type(each), each.shape[1]) for each in shown} == {(np.ndarray, 2)}
    assert {each.name for each in result.importance if each.loss > 1e-12} == {"amount"}

    path = tmp_path / "run" / "model.steelyard"
    alone = steelyard.fit(table.select("amount", "y"), "y", recipe=recipe).model
    found, expected = (each.predict(table)["prediction"] for each in (steelyard.load(path), alone))
    np.testing.assert_allclose(found, expected)
    with zipfile.ZipFile(path) as archive:
        assert json.loads(archive.read("manifest.json"))["format"] == 3


def test_a_learner_with_nothing_to_read_is_refused(on_numbers, table_for):
    with pytest.raises(InputError, match="own can read none of the columns"):
        steelyard.fit(table_for("regression").drop("amount"), "y", recipe=on_numbers[0])


@pytest.mark.parametrize("stored", [np.array, sparse.csr_array])
@pytest.mark.parametrize(
    ("view", "filled", "is_dense"),
    [
        (views.SPARSE, 1, False),
        (views.DENSE, 0.05, True),
        (views.FASTER, 0.05, False),
        (views.FASTER, 0.5, True),
        (replace(views.DENSE, most_dense_cells=100), 1, False),
    ],
)
def test_a_view_changes_the_form_and_not_the_values(stored, view, filled, is_dense):
    values = sparse.random_array((40, 10), density=filled, rng=0).toarray()
    rows = TrainingSet(stored(values), np.arange(40.0), Regression(), np.zeros(10, bool), 0)
    matrix = view.of(rows)[0].matrix
    assert isinstance(matrix, np.ndarray) == is_dense
    np.testing.assert_array_equal(matrix if is_dense else matrix.toarray(), values)


@pytest.mark.parametrize("name", [name for name in LEARNERS if name != "guess"])
def test_work_grows_with_the_rows(name):
    learner = LEARNERS[name]
    settings = {key: each.default for key, each in learner.settings.items()}
    small, large = (
        learner.work(Size(rows, 1, numbers=20, encoding=9), settings) for rows in (100, 10**4)
    )
    assert 0 < small < large


@pytest.mark.parametrize(
    ("name", "settings", "spread"), [("rbf_svm", {}, 0), ("lightgbm", {"row_share": 0.001}, 1)]
)
def test_no_support_rows_and_no_drawn_rows_are_no_failure(name, settings, spread):
    x, learner = np.random.default_rng(0).normal(size=(60, 2)), LEARNERS[name]
    rows = TrainingSet(x, 7 + spread * x[:, 0], Regression(), np.zeros(2, bool), 0)
    defaults = {key: each.default for key, each in learner.settings.items()}
    [fitted] = learner.fit(rows, [defaults | settings])
    assert fitted.apply(x)[:, 0] == pytest.approx(rows.targets, abs=1e-9 + 2 * spread)
