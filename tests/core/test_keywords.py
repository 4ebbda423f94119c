"""The reading options are the same on the command line, in Python and over HTTP."""

from inspect import getdoc, signature

import pytest
import typer

import steelyard
from steelyard.cli.app import program
from steelyard.core.options.declaring import declared
from steelyard.core.options.shared import CellOptions, ReadOptions
from steelyard.server import bodies

READING = declared(ReadOptions)
COMMANDS = ["fit", "predict", "inspect", "split", "features", "score", "compare", "agree"]
FUNCTIONS = [*(name.replace("features", "feature_matrix") for name in COMMANDS), "read"]
BODIES = ["Fit", "PredictFile", "Inspect", "Score", "Compare", "Agree"]


def test_the_released_options_are_declared():
    assert READING.keys() >= {"encoding", "sheet", "decimal", "dates"}


@pytest.mark.parametrize("command", COMMANDS)
def test_the_command_line_has_them(cli, command):
    options = {
        each.name: each for each in typer.main.get_command(program()).commands[command].params
    }
    for name, (_, about) in READING.items():
        option = options[name]
        assert option.opts == [f"--{name.replace('_', '-')}"]
        assert (option.help, option.default) == (about.help, about.default)
    assert "'point', 'comma'" in cli(command, "--decimal", "dot").stderr


@pytest.mark.parametrize("function", FUNCTIONS)
def test_python_has_them(function):
    function = getattr(steelyard, function)
    for name, (kind, about) in READING.items():
        keyword = signature(function).parameters[name]
        assert keyword.kind is keyword.KEYWORD_ONLY
        assert (keyword.annotation, keyword.default) == (kind, about.default)
        assert f"{name}\n    {about.help}" in getdoc(function)


@pytest.mark.parametrize("body", [*BODIES, "PredictRows"])
def test_http_has_them(body):
    fields = getattr(bodies, body).model_json_schema()["properties"]
    expected = READING if body in BODIES else declared(CellOptions)  # rows come in no file
    found = {name: fields[name]["description"] for name in READING if name in fields}
    assert found == {name: about.help for name, (_, about) in expected.items()}
    assert fields["decimal"]["anyOf"][0]["enum"] == ["point", "comma"]
