import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.special import expit

from steelyard.core.tasks import Binary, Multiclass, Regression, Unsupervised, task_of
from steelyard.metrics.table import metrics_for

TASKS = [Regression(), Binary(("no", "yes"), 1), Multiclass(("a", "b", "c"))]
SCORES = arrays(np.float64, (6, 3), elements=st.floats(-1e6, 1e6))


@pytest.mark.parametrize("task", TASKS, ids=lambda task: task.name)
def test_a_task_names_only_metrics_that_suit_it(task):
    defaults = {task.default_metric(**{how: True}) for how in ("ranked", "paired")}
    named = {task.default_metric(), task.loss, task.squared_loss, *defaults}
    assert named <= metrics_for(task.scope).keys()
    assert type(task_of(task.classes, task.positive)) is type(task)


@pytest.mark.parametrize("task", TASKS, ids=lambda task: task.name)
@given(scores=SCORES)
def test_deciding_on_encoded_answers_gives_them_back(task, scores):
    scores = scores[:, : task.outputs]
    answers = task.decide(task.link(scores))
    np.testing.assert_array_equal(task.decide(task.encode(answers)), answers)
    np.testing.assert_array_equal(task.scores_of(task.logits(scores)), scores)
    assert not task.errors(answers, answers).any()


@given(scores=SCORES)
def test_the_binary_link_is_the_logistic_function(scores):
    proba = TASKS[1].link(scores[:, :1])
    np.testing.assert_allclose(proba, expit(np.c_[-scores[:, 0], scores[:, 0]]), atol=1e-15)


def test_a_threshold_is_on_the_positive_class():
    proba = np.array([[0.3, 0.7], [0.29, 0.71]])
    assert Binary(("bad", "good"), 0).decide(proba, 0.3).tolist() == [0, 1]


def test_labels_are_numbers_only_if_that_loses_nothing():
    assert Multiclass(("1", "2", "10")).labels(np.array([2])).to_list() == [10]
    assert Multiclass(("01", "2", "10")).labels(np.array([2])).to_list() == ["10"]


def test_rows_with_no_target_are_one_stratum():
    assert not Unsupervised().strata(np.arange(50.0)).any()
