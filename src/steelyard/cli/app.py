"""The program and its list of commands."""

from collections.abc import Callable
from functools import cache
from typing import Annotated

import typer

import steelyard
from steelyard.cli import measuring, modelling, options, serving, themes
from steelyard.cli.repeats import StrictCommand

_COMMANDS: tuple[Callable[..., None], ...] = (
    *(modelling.fit, modelling.predict, modelling.explain, modelling.suggest),
    *(measuring.score, measuring.compare, measuring.agree, measuring.shares, themes.themes),
    *(modelling.inspect, modelling.split, modelling.features, modelling.charts, serving.serve),
)


def top(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Steelyard (杆秤): from a labelled spreadsheet to a model and a number you can trust.

    Try: steelyard fit sample:reviews --target label
    """
    if version:
        print(f"steelyard {steelyard.__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())


def program(first_word: str = "") -> typer.Typer:
    """Return the program. Building every command is slow, so one that is named stands alone."""
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    app.callback(invoke_without_command=True)(top)
    named = [command for command in _COMMANDS if command.__name__ == first_word]
    for command in named or _COMMANDS:
        app.command(cls=StrictCommand)(_with_options(command))
    if not named:
        from steelyard.cli import text

        app.add_typer(text.app, name="text")
    return app


@cache  # it changes the command's signature, which can be done only once
def _with_options(command: Callable[..., None]) -> Callable[..., None]:
    return options.with_parameters(command, options.parameters_of(command))
