"""The program and its list of commands."""

from typing import Annotated

import typer

import steelyard
from steelyard.cli import measuring, modelling, options, serving, text
from steelyard.cli.repeats import StrictCommand

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.callback(invoke_without_command=True)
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


for command in (
    *(modelling.fit, modelling.predict, measuring.score, measuring.compare, measuring.agree),
    *(modelling.inspect, modelling.split, modelling.features, modelling.charts, serving.serve),
):
    app.command(cls=StrictCommand)(options.with_parameters(command, options.parameters_of(command)))
app.add_typer(text.app, name="text")
