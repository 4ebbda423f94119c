import pytest
import typer

from steelyard.cli.app import program
from steelyard.cli.repeats import StrictCommand


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("fit t.csv --group a --group b", "--group takes one value, and was given 'a', 'b'."),
        ("fit t.csv --target a --target b", "add --task multilabel"),
        ("fit t.csv --group=a --lang zh --group b", "--group 只能有一个值"),
        ("fit t.csv --target a --refit --no-refit", "--refit and --no-refit cannot"),
        ("inspect t.csv --sheet 1 --sheet 2", "--sheet takes one value"),
        ("score t.csv --truth y --pred a --pred b", "use steelyard compare"),
        ("text cut hello --mode full --mode search", "--mode takes one value"),
    ],
)
def test_two_values_for_one_are_refused(cli, csv_file, arguments, message):
    csv_file("a,b,y\n1,0,1\n0,1,1\n", "t.csv")
    done = cli(*arguments.split())
    assert done.returncode == 2
    assert message in done.stderr


def test_the_same_value_and_repeatable_options_pass(cli):
    again = "--target target --target target --json --json --missing 98 --missing 99"
    assert cli("inspect", "sample:iris", *again.split()).returncode == 0


def test_every_command_refuses_them():
    def leaves(command):
        inner = getattr(command, "commands", None)
        return [leaf for each in inner.values() for leaf in leaves(each)] if inner else [command]

    assert {type(each) for each in leaves(typer.main.get_command(program()))} == {StrictCommand}
