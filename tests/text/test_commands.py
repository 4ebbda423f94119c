"""What the functions of `steelyard.text` have in common."""

import doctest
import inspect
import subprocess
import sys

import pytest
from typer.main import get_command

import steelyard
from steelyard import text
from steelyard.cli.text import app

FUNCTIONS = [name for name in text.__all__ if name.islower()]
COMMANDS = get_command(app).commands


@pytest.mark.parametrize("name", FUNCTIONS)
def test_help_has_every_parameter_and_a_true_example(name):
    function = getattr(text, name)
    entries = function.__doc__.partition("\nParameters\n")[2].partition("\nReturns\n")[0]
    named = {line for line in entries.splitlines() if line.isidentifier()}
    assert named == set(inspect.signature(function).parameters)
    [examples] = doctest.DocTestFinder().find(function, globs={"steelyard": steelyard})
    assert examples.examples
    assert doctest.DocTestRunner().run(examples).failed == 0


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_has_its_functions_options_and_defaults(name):
    keywords = inspect.signature(getattr(text, name)).parameters.values()
    expected = {k.name: k.default for k in keywords if k.name not in ("each_batch", "progress")}
    assert {each.name: each.default for each in COMMANDS[name].params} == expected | {"json": False}


def test_an_option_of_another_command_is_refused():
    with pytest.raises(TypeError, match="stop_words"):
        text.tag("好吃", stop_words="built-in")


def test_the_command_line_starts_without_the_heavy_libraries():
    code = "import sys, steelyard.cli, steelyard.text; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"polars", "scipy", "numba", "rjieba"} & set(loaded)
