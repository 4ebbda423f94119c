"""Each function of measuring documents its parameters, and has an example that runs."""

import doctest
import inspect

import pytest

import steelyard
from steelyard import metrics

FUNCTIONS = [each for _, each in inspect.getmembers(metrics, inspect.isfunction)]


@pytest.mark.parametrize(
    "function",
    [*FUNCTIONS, steelyard.score, steelyard.compare, steelyard.agree],
    ids=lambda function: function.__name__,
)
def test_parameters_result_and_example(function):
    text = inspect.getdoc(function)
    entries, returns, _ = text.partition("\nParameters\n")[2].partition("\nReturns\n")
    named = {name.lstrip("*") for line in entries.splitlines() for name in line.split(", ")}
    assert returns
    assert named >= set(inspect.signature(function).parameters)
    examples = doctest.DocTestParser().get_doctest(text, {}, function.__name__, None, 0)
    assert any(each.want for each in examples.examples)
    assert doctest.DocTestRunner().run(examples).failed == 0
